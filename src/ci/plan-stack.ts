/** A job's plan of one stack, from the checkout to what is put on the ledger. */

import { readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Context } from "../base/context.ts";
import { isTfgateError, type Problem, refusal } from "../base/errors.ts";
import { remedyOf, valuesFor } from "../base/remedy.ts";
import { portablePath } from "../base/system/files.ts";
import { git } from "../base/system/git.ts";
import { abridged } from "../base/wording.ts";
import { approvalCodeOf } from "../engine/state.ts";
import type { PlannedStack } from "../formats/ledger.ts";
import { intentOf, requestFrom, requestOfIntent } from "../formats/plan-request.ts";
import type { JobOrigin, PlanRecord } from "../formats/records.ts";
import { type PlanJson, requirePlan } from "../plan/json.ts";
import { loadConfig } from "../project/config.ts";
import { openDeliveryOf, readState } from "../project/deliveries.ts";
import { journalPath } from "../project/journal/snapshot.ts";
import { fetchLedger, foldersOf, isClaimed, type JobLedger, keyOfStack } from "../project/ledger/ledger.ts";
import type { Addition } from "../project/ledger/write.ts";
import type { ListedStack } from "../stacks/list.ts";
import { varFilesWithFresh } from "../stacks/source.ts";
import { nameOfStack } from "../stacks/stack.ts";
import { planFiles, requireDossier } from "../workflow/delivery/plan-files.ts";
import { type Reading, readDelivery } from "../workflow/delivery/reading.ts";
import { codeOfDelivery } from "../workflow/delivery/snapshot.ts";
import { bindingOf } from "../workflow/delivery/stack.ts";
import type { Delivered } from "../workflow/gates/authors.ts";
import { isEmpty, mayTravel, type Offer, readJobOffer } from "../workflow/offers/offer.ts";
import { plan } from "../workflow/plan.ts";
import { keptValues } from "../workflow/plans/values.ts";
import { withRole } from "../workflow/roles.ts";
import { targetOf } from "../workflow/start.ts";
import { underPolicyOf } from "./job.ts";
import { parcelSealer } from "./parcel.ts";
import { pullResults, requireSavedState } from "./results.ts";

export interface PlanOrder {
  ledger: JobLedger;
  stack: ListedStack;
  change: JobOrigin;
  requesters: string[];
  allowDestroy: string[];
  /** The apply job makes a forecast again: it has its role by then, and knows the change's authors. */
  isAgain?: boolean;
  sandbox?: boolean;
  /** Called once the delivery has its plan. The delivery is gone when this job's plan ends. */
  onPlanned?(delivery: string): Promise<unknown> | undefined;
}

/** `json` holds secrets in clear, and never leaves the job. */
export type Planned = PlannedStack & { json?: PlanJson };

export function planStack(context: Context, order: PlanOrder): Promise<Planned> {
  const { change, stack, isAgain, sandbox } = order;
  const work = (within: Context): Promise<Planned> => planInDelivery(within, order);
  const withItsRole = async (): Promise<Planned> =>
    isAgain || sandbox
      ? work(context)
      : withRole(context, { config: await loadConfig(context.cwd), stack, purpose: "plan" }, work);
  return underPolicyOf(context, change.base, () =>
    withItsRole().catch((error: unknown) => stopped(context, stack, error)),
  );
}

export function filesOfPlan(
  { folder }: Offer,
  { offer, sealed }: Extract<Planned, { sealed: string }>,
): Addition["files"] {
  return { [`${folder}/offer.json`]: offer, [`${folder}/plan.age`]: sealed };
}

/** A plan that fails only policies is stored all the same, where an emergency may pass it. */
async function stopped(context: Context, stack: ListedStack, error: unknown): Promise<Planned> {
  if (!isTfgateError(error)) throw error;
  const problem = { findings: [], ...error.toJSON(), remedy: remedyInPipeline(error, stack) };
  const open = await openDeliveryOf(context.cwd, stack);
  const reading = open?.gate ? await readDelivery(context, { delivery: open.id }) : undefined;
  const plan = reading?.state.plan;
  if (!reading || !plan?.binding.failing || !error.remedy.includes(approvalCodeOf(plan)))
    return { version: 1, problem };
  return packed(reading, plan, parcelSealer(context.cwd)).then(
    (result) => ({ ...result, problem }),
    (cause: unknown) => stopped(context, stack, cause),
  );
}

/** A delivery that came with the change is carried on, so that its criteria and its intent hold here too. */
async function planInDelivery(context: Context, order: PlanOrder): Promise<Planned> {
  const { ledger, stack, change, requesters, allowDestroy, isAgain, sandbox } = order;
  const root = context.cwd;
  const seal = parcelSealer(root);
  await requireSavedState(context, ledger, stack.name);
  await pullResults(context, ledger, foldersOf(ledger, stack.name), { onlyDelivered: true });
  const open = await openDeliveryOf(root, stack);
  if (open && open.target !== targetOf({ sandbox })) {
    const remedy = `Run \`tfgate abandon --delivery ${open.id}\`, and commit its folder.`;
    throw refusal("delivery/target-fixed", `The open delivery ${open.id} has another target than this job.`, remedy);
  }
  const earlier = open && (await readState(root, open.id)).intent;
  if (open && earlier?.given) {
    const message = `The open delivery ${open.id} was planned with values from a command line, which no pipeline has.`;
    const remedy = `Put them in a file or in the job's environment. Run \`tfgate abandon --delivery ${open.id}\`, and commit its folder.`;
    throw refusal("ci/uncommitted", message, remedy);
  }
  const inStack = (file: string): string => join(root, stack.directory, file);
  const lastClaimed = foldersOf(ledger, stack.name).findLast((folder) => isClaimed(ledger, folder));
  const report = await plan(context, {
    directory: stack.directory,
    workspace: stack.workspace,
    ...requestFrom(({ setting }) => setting && stack[setting].map(inStack)),
    ...requestOfIntent(intentOf({ allowDestroy }, earlier)),
    sandbox,
    origin: {
      change,
      engine: lastClaimed ? (await readJobOffer(context, ledger, lastClaimed))?.state.engine : undefined,
      delivered: isAgain ? undefined : deliveredBy,
      requesters,
    },
  });
  const reading = await readDelivery(context, report);
  await order.onPlanned?.(report.delivery);
  if (report.offer && reading.state.plan) return packed(reading, reading.state.plan, seal);
  throw refusal("stage/out-of-order", `The delivery ${report.delivery} is not ready for a plan.`, report.next.advice);
}

async function packed(reading: Reading, plan: PlanRecord, seal: ReturnType<typeof parcelSealer>): Promise<Planned> {
  const { context, root, id } = reading;
  const { backend, sandbox } = plan.binding.identity;
  if (!sandbox && backend.startsWith("local:") && !isAbsolute(backend.slice("local:".length))) {
    const message = "The state would be a file in the job's checkout, and be lost when the job ends.";
    throw refusal("ci/local-state", message, "Give the stack a backend, such as s3 or azurerm, then push again.");
  }
  const dossier = requireDossier(reading, plan);
  const listed = async (...args: string[]): Promise<Set<string>> => new Set((await git(context, args)).split("\0"));
  const [tracked, edited] = [await listed("ls-files", "-z"), await listed("diff", "--name-only", "-z", "HEAD")];
  const generated = Object.keys(dossier.files).filter((file) => !tracked.has(file) || edited.has(file));
  const stray = generated.filter((file) => !mayTravel(file));
  if (stray.length > 0) {
    const message = `The plan reads what the commit does not hold: ${abridged(stray)}.`;
    throw refusal("ci/uncommitted", message, "Commit that, so that an approver can see it.");
  }
  const saved = planFiles(reading, plan.digest);
  const tree = codeOfDelivery(reading);
  // The apply job writes its own.
  const afresh = tree ? [...varFilesWithFresh(tree).keys()].map((path) => portablePath(root, path)) : [];
  const json = readFileSync(saved.json, "utf8");
  const sealed = await seal({
    version: 1,
    plan: readFileSync(saved.plan, "base64"),
    json,
    record: readFileSync(saved.inputs, "utf8"),
    files: Object.fromEntries(
      generated
        .filter((file) => !afresh.includes(file))
        .map((file) => [file, readFileSync(join(root, file), "base64")]),
    ),
  });
  const journal = readFileSync(journalPath(root, id), "utf8");
  return {
    version: 1,
    digest: plan.digest,
    offer: { version: 1, journal, dossier, values: keptValues(reading, plan), generated },
    sealed,
    json: requirePlan(JSON.parse(json)),
  };
}

/** A job's delivery is gone when the job ends, so the remedy is something to commit. */
function remedyInPipeline({ code, remedy }: Problem, { directory }: ListedStack): string {
  const byHand = (steps: string): string => `In your clone, ${steps}. Then commit .tfgate/deliveries/, and push.`;
  if (code === "plan/code-unseen")
    return `In your clone, run \`tfgate plan ${directory}\` and approve that code. Merge .tfgate/consents.yaml in a request of its own, then run this pipeline again.`;
  if (code === "plan/state-lost")
    return byHand(`if the change is meant, run \`tfgate ci pull\` and \`tfgate plan ${directory} --accept-state\``);
  if (code === "plan/lacks-delivery")
    return `Merge the default branch into this one, and push. Or, if undoing it is meant: ${byHand(`run \`tfgate plan ${directory} --accept-state\``)}`;
  if (code === "plan/outside-state")
    return byHand("run `tfgate ci pull` and `tfgate recover`, and follow what that says");
  const { actions } = remedyOf(remedy);
  const trailers = valuesFor("--allow-destroy", actions).map((address) => `"Allow-Destroy: ${address}"`);
  if (trailers.length > 0) return `If the destruction is meant, end a commit's message with ${trailers.join(", ")}.`;
  const replans = actions.filter(({ words: [verb, flag = "--delivery"] }) => verb === "plan" && flag === "--delivery");
  return replans.reduce((text, { command }) => text.replace(`run \`${command}\``, "push again"), remedy);
}

/**
 * What only the ledger knows to be delivered: code whose plan had no changes, and so was never applied; and, for a
 * stack that has had no apply, the last of each other stack.
 */
async function deliveredBy(reading: Reading): Promise<{ own: Delivered[]; others: Delivered[] }> {
  const { context, state } = reading;
  const ledger = await fetchLedger(context);
  const read = async (folders: Iterable<string>, counts: (offer: Offer) => boolean): Promise<Delivered[]> => {
    const delivered: Delivered[] = [];
    for (const folder of folders) {
      const offer = await readJobOffer(context, ledger, folder);
      if (offer?.state.target !== state.target || !counts(offer)) continue;
      delivered.push({ files: offer.dossier.files, plannedAt: offer.plan.binding.planned_at });
    }
    return delivered;
  };
  const stack = nameOfStack(bindingOf(reading));
  const folders = foldersOf(ledger, stack);
  const applied = folders.findLastIndex((folder) => isClaimed(ledger, folder));
  const claimed = applied < 0 ? [...ledger.plans.keys()].filter((folder) => isClaimed(ledger, folder)) : [];
  const lastOfEach = new Map(claimed.map((folder) => [folder.slice(0, keyOfStack(stack).length), folder]));
  return { own: await read(folders.slice(applied + 1), isEmpty), others: await read(lastOfEach.values(), () => true) };
}
