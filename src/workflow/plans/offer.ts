import { readFileSync, renameSync } from "node:fs";
import { digestOfData, keyedDigest, sha256 } from "../../base/digest.ts";
import { homeFolder, isWithin, writeAtomically } from "../../base/system/files.ts";
import type { Dossier } from "../../formats/dossier.ts";
import type { Identity, Obstacle, PlanBinding } from "../../formats/records.ts";
import { type ModuleNode, nodesOf } from "../../hcl/module.ts";
import type { Values } from "../../hcl/stack-view.ts";
import { requirePlan } from "../../plan/json.ts";
import { runsOf } from "../../plan/runs.ts";
import { effectOf } from "../../plan/sameness.ts";
import { viewOfPlan } from "../../plan/view.ts";
import { localPath } from "../../project/paths.ts";
import { sourceOfStack } from "../../runners/runners.ts";
import { gitTop } from "../../stacks/disk.ts";
import { readSource } from "../../stacks/module-files.ts";
import { type Place, readsOf } from "../../stacks/reads.ts";
import { filesBeside, inputFiles } from "../../stacks/snapshot.ts";
import { suppliedAfresh } from "../../stacks/source.ts";
import { type Delivery, forTheRecord } from "../delivery/delivery.ts";
import { planFiles, saveDossier } from "../delivery/plan-files.ts";
import type { Reading } from "../delivery/reading.ts";
import { snapshotOf } from "../delivery/snapshot.ts";
import { bindingOf, fetchedCodeOf, runnerOf, stackOf, workingStackOf } from "../delivery/stack.ts";
import { approvalPolicy } from "../gates/approval-policy.ts";
import { type Origin, requestersOf } from "../gates/authors.ts";
import { emergencyObstacle } from "../gates/emergency.ts";
import type { GuardedPlan } from "../guard.ts";
import { shareOffer, teamViewOf } from "../offers/share.ts";
import { keepPicture } from "../show/picture.ts";
import { makePrivateRecord } from "./freshness.ts";
import { recordOfUnit } from "./unit.ts";
import { keepValues, valuesFor } from "./values.ts";

export interface Assessed {
  /** The plan's file. */
  draft: string;
  planJson: unknown;
  identity: Identity;
  dossier: Dossier;
  guarded: GuardedPlan;
  /** The policies that it fails, where an emergency can pass them. */
  held?: Obstacle;
}

/** Binds a plan to all that its approval covers, and opens the gate for that digest. Gives what still holds it. */
export async function offerPlan(delivery: Delivery, assessed: Assessed, origin: Origin): Promise<Obstacle | undefined> {
  const { change } = origin;
  const { draft, planJson, identity, guarded, held } = assessed;
  const { state, context } = delivery;
  const policy = approvalPolicy(delivery.config, state, { change });
  const tree = readSource(context, sourceOfStack(stackOf(delivery)));
  const coverage = coverageOf(delivery, planJson);
  const inputs = snapshotOf(delivery, coverage.files);
  const dossier: Dossier = {
    ...assessed.dossier,
    version: 2,
    findings: [...assessed.dossier.findings, ...policy.notes],
    files: inputs.files,
    keyed_files: inputs.keyed,
    covers_repository: coverage.repository,
  };
  const values = await valuesFor(delivery, guarded, dossier, change);
  const teamView = change ? undefined : await teamViewOf(delivery, { dossier, guarded, policy });
  const record = {
    ...makePrivateRecord(delivery, tree, coverage, { inPipeline: change !== undefined }),
    ...(await recordOfUnit(delivery, tree)),
  };
  const [json, recordText] = [JSON.stringify(planJson), JSON.stringify(record)];
  const { directory, var_files } = bindingOf(delivery);
  const binding: PlanBinding = {
    version: 2,
    pipeline_id: state.pipelineId,
    target: state.target,
    directory,
    var_files,
    fresh_variables: suppliedAfresh(tree, context.env),
    intent: state.intent,
    identity,
    plan_file: keyedDigest(record.key, sha256(readFileSync(draft))),
    plan_json: keyedDigest(record.key, sha256(json)),
    private_record: sha256(recordText),
    inputs: inputs.digest,
    dossier: digestOfData(dossier),
    values: digestOfData(values),
    planned_at: context.now().toISOString(),
    requesters: await requestersOf(delivery, inputs, origin),
    change: change && {
      ...change,
      providers: await providersOf(delivery),
      effect: { key: keyedDigest(record.key, "key"), digest: keyedDigest(record.key, digestOfEffect(planJson)) },
    },
    shared: teamView?.shared,
    failing: held?.findings.map(({ code, address }) => ({ code, address })),
  };
  const digest = digestOfData(binding);
  const files = planFiles(delivery, digest);
  renameSync(draft, files.plan);
  writeAtomically(files.json, json, { mode: 0o600 });
  writeAtomically(files.inputs, recordText, { mode: 0o600 });
  saveDossier(delivery, digest, dossier);
  keepValues(delivery, digest, values);
  await keepPicture(delivery, { plan: { digest, binding }, dossier, planJson, tree: fetchedCodeOf(delivery) });
  const { counts, data_stores_lost: data_stores } = dossier.summary;
  const plan = { digest, binding, counts, data_stores, approvals_required: policy.count };
  const obstacle = held && emergencyObstacle(held, plan, policy);
  await delivery.run({
    type: "submit",
    stage: "validate",
    ...{ digest, documents: {}, notes: [], plan, dossier },
    obstacle: obstacle && { ...obstacle, findings: forTheRecord(obstacle.findings) },
  });
  if (teamView) await shareOffer(delivery, digest, teamView);
  return obstacle;
}

/** A stack need not have a lock file, which would tell. */
async function providersOf(reading: Reading): Promise<string[]> {
  const { providers } = await (await runnerOf(reading)).fetch();
  return providers.map(({ address, version }) => `${address} ${version}`).sort();
}

/** Not keyed, so it is for comparing, and never stored. */
export function digestOfEffect(planJson: unknown): string {
  return digestOfData(effectOf(requirePlan(planJson)));
}

// All that the apply of a plan can read, which is what its approval must cover.

/** The paths are absolute. */
export interface Coverage {
  /** The files that the code names, with the plan's values. */
  files: string[];
  /** Folders in which it can read any file. */
  open: string[];
  /** Where those lie, and what else can be read: a change, a new file or a missing one there voids the plan. */
  places: Place[];
  /** The same within the modules that `init` fetched. */
  fetched: Place[];
  /** A script runs, or a path is not known, so the places include the whole repository. */
  repository: boolean;
}

/** Of providers other than the clouds', whose scripts run on their own machines. */
const RUNS_A_PROGRAM = /^(?!aws_|azurerm_|google_).*(shell|script|exec|command|external|ansible)/;

export function coverageOf(reading: Reading, planJson: unknown): Coverage {
  const { context, root } = reading;
  const stack = workingStackOf(reading);
  const tree = fetchedCodeOf(reading);
  if (!tree) return { files: [], open: [], places: [], fetched: [], repository: false };
  const plan = requirePlan(planJson);
  const { resources } = viewOfPlan(plan);
  const variables = Object.entries(plan.variables ?? {}).map(([name, { value }]) => [name, value ?? null]);
  const reads = readsOf(tree, {
    home: homeFolder(context.env),
    workspace: stack.workspace,
    variables: Object.fromEntries(variables) as Values,
    known: resources,
  });
  const runsProgram =
    runsOf(plan, asOwn(tree)).some(({ kind, type }) =>
      kind === "provisioner" ? type === "local-exec" : kind === "hook" || RUNS_A_PROGRAM.test(type),
    ) ||
    resources.some(({ mode, action, type }) => mode === "managed" && action !== "no-op" && RUNS_A_PROGRAM.test(type));
  const repository = reads.anywhere || runsProgram;
  const open = repository ? [...reads.open, gitTop(root) ?? root] : reads.open;
  const paths = [
    ...open,
    ...nodesOf(tree).flatMap(({ installed, path }) => (installed ? path : [])),
    ...(runsProgram ? reads.inCommands : []),
  ];
  const all = [...reads.named, ...paths.map((path) => ({ path }))];
  const places = [...new Map(all.map((place) => [JSON.stringify(place), place])).values()];
  const isFetched = ({ path }: Place): boolean => isWithin(localPath(root), path);
  return {
    // In a pipeline, what an earlier step built for a script must travel with the plan.
    files: [...inputFiles(tree, reads), ...(runsProgram ? filesBeside(tree) : [])].filter(
      (path) => !isFetched({ path }),
    ),
    open: open.filter((path) => !isFetched({ path })),
    places: places.filter((place) => !isFetched(place)),
    fetched: places.filter(isFetched),
    repository,
  };
}

/** The modules that `init` fetched for this plan are as sure a source as the user's own. */
function asOwn(node: ModuleNode): ModuleNode {
  const children = new Map([...node.children].map(([name, child]) => [name, asOwn(child)]));
  return { ...node, installed: false, children };
}
