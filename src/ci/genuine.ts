/** A change can edit the job that plans it. So the job that applies reads the plan file itself, and believes only that. */

import { basename, join, resolve, sep } from "node:path";
import { unzipSync } from "fflate";
import { canonicalJson } from "../base/digest.ts";
import { refusal } from "../base/errors.ts";
import { isWithin, portablePath } from "../base/system/files.ts";
import { fetchCommit, git, withCopyOf } from "../base/system/git.ts";
import { abridged } from "../base/wording.ts";
import { doesAsShown } from "../checks/guards/effect.ts";
import type { PlanValues } from "../formats/changes.ts";
import { toValue } from "../hcl/evaluate/datum.ts";
import { evaluateOrUnknown } from "../hcl/evaluate/evaluate.ts";
import { Meter } from "../hcl/evaluate/scope.ts";
import type { Module } from "../hcl/module.ts";
import { parseExpressionText } from "../hcl/parse.ts";
import { UNKNOWN } from "../hcl/stack-view.ts";
import { attributeOf, type Expression, stringOf } from "../hcl/syntax.ts";
import { requirePlan } from "../plan/json.ts";
import { WORKSPACE_FOLDER } from "../project/paths.ts";
import { readCode } from "../runners/runners.ts";
import type { ListedStack } from "../stacks/list.ts";
import { isLocalSource } from "../stacks/module-files.ts";
import type { Delivery } from "../workflow/delivery/delivery.ts";
import type { Reading } from "../workflow/delivery/reading.ts";
import { snapshotOf } from "../workflow/delivery/snapshot.ts";
import { runnerOf } from "../workflow/delivery/stack.ts";
import { unpassedErrors } from "../workflow/gates/emergency.ts";
import type { GuardedPlan } from "../workflow/guard.ts";
import { excessOver } from "../workflow/offers/alike.ts";
import { isForecast, type JobOffer, REPLAN, swappedPlan } from "../workflow/offers/offer.ts";
import type { Judges } from "../workflow/offers/tally.ts";
import { coverageOf, digestOfEffect } from "../workflow/plans/offer.ts";
import { areSameValues, valuesFor } from "../workflow/plans/values.ts";
import { runGuards } from "../workflow/stages/assess.ts";
import { requireHonestCriteria } from "./lasting.ts";
import { archiveOf } from "./plan-archive.ts";

const COPIES = "tfconfig/m-";

/** What the ledger says of a plan file. */
export interface Claimed {
  offer: JobOffer;
  stack: ListedStack;
  judges: Judges;
  /** Where it counts on what was signed in advance: its stored JSON, and the earlier plans with theirs. */
  inAdvance?: { json: string; earlier: { offer: JobOffer; json: string }[] };
}

/**
 * The plan file holds the commit's code and variables, does what its signers were shown, and passes the guards as each
 * judge has them.
 */
export async function requireGenuine(delivery: Delivery, claimed: Claimed, file: string): Promise<void> {
  const { offer, stack, judges } = claimed;
  const inputs = snapshotOf(delivery);
  await requireCommittedCode(delivery, offer, file);
  const json = await (await runnerOf(delivery)).show(file);
  await requireCommittedVariables(delivery, stack, json);
  await requireCommittedFiles(delivery, offer, json);
  await requireAsCompared(delivery, claimed, json);
  for (const { root } of judges) {
    const guarded = await runGuards({ ...delivery, root }, json, inputs);
    const values = await requireAsShown(delivery, offer, guarded);
    // Nobody read this very plan, so what let it pass without a reader is worked out again.
    const shown = { summary: offer.dossier.summary, values: offer.values };
    const excess = claimed.inAdvance && excessOver(shown, { summary: guarded.summary, values });
    if (excess) throw swappedPlan(`The plan ${offer.code} does more than its record says: ${excess}.`);
    await requireHonestCriteria(delivery, offer, { planJson: json, view: guarded.view });
    const errors = unpassedErrors(delivery.state, guarded.report.findings);
    if (errors.length === 0) continue;
    const message = "The plan fails a guard of the protected branch, as it is now or as it was before this change.";
    throw refusal("plan/guards-failed", message, `Correct each. ${REPLAN}`, errors);
  }
}

async function requireAsShown(delivery: Delivery, offer: JobOffer, guarded: GuardedPlan): Promise<PlanValues> {
  const values = await valuesFor(delivery, guarded, offer.dossier, offer.plan.binding.change);
  const hasItsValues = !offer.values || areSameValues(offer.values, values);
  if (hasItsValues && doesAsShown(offer.dossier.summary, guarded.summary)) return values;
  throw swappedPlan(`The plan ${offer.code} does not do what its signers were shown.`);
}

/** The plans were compared by their stored JSON. That must be the plan file's, and what a forecast's signers saw. */
async function requireAsCompared(delivery: Delivery, { offer, inAdvance }: Claimed, json: unknown): Promise<void> {
  if (!inAdvance) return;
  if (digestOfEffect(json) !== digestOfEffect(JSON.parse(inAdvance.json)))
    throw swappedPlan(`The JSON that is stored for ${offer.code} is not that of its plan.`);
  for (const { offer: earlier, json: signed } of inAdvance.earlier) {
    await requireCommittedFiles(delivery, earlier, json);
    if (isForecast(earlier))
      await requireAsShown(delivery, earlier, await runGuards(delivery, JSON.parse(signed), snapshotOf(delivery)));
  }
}

/** The dossier binds the files that it lists. Whatever else the apply can read must be as the signed commit has it. */
async function requireCommittedFiles(delivery: Delivery, offer: JobOffer, json: unknown): Promise<void> {
  const { context, root } = delivery;
  const { files, open } = coverageOf(delivery, json);
  const unlisted = new Set(
    files.map((file) => portablePath(root, file)).filter((file) => !(file in offer.dossier.files)),
  );
  if (unlisted.size + open.length === 0) return;
  await fetchCommit(context, offer.commit);
  const paths = [offer.commit, "HEAD", "--", ".", `:(exclude)${WORKSPACE_FOLDER}`];
  const differing = (await git(context, ["diff", "--name-only", "--no-renames", "-z", ...paths])).split("\0");
  const read = differing.filter(
    (file) => file && (unlisted.has(file) || open.some((folder) => isWithin(folder, join(root, file)))),
  );
  if (read.length === 0) return;
  throw refusal(
    "plan/stale",
    `The apply can read these files, and they are not those of the signed commit: ${abridged(read)}.`,
    REPLAN,
  );
}

/** A plan file is a zip archive with a copy of each module, and the apply runs those copies. */
async function requireCommittedCode(delivery: Delivery, { code }: JobOffer, file: string): Promise<void> {
  const runner = await runnerOf(delivery);
  const modules = runner.modules();
  const root = modules.get("");
  // The sandbox plans a rewritten copy.
  if (delivery.state.target !== "real" || !root) return;
  const copies = new Map<string, Map<string, string>>();
  const { "tfconfig/modules.json": manifest, ...archive } = unzipSync(await archiveOf(delivery, file, root), {
    filter: ({ name }) => name.startsWith("tfconfig/"),
  });
  for (const [path, bytes] of Object.entries(archive)) {
    const key = path.slice(COPIES.length, path.lastIndexOf("/"));
    copies.set(key, (copies.get(key) ?? new Map()).set(basename(path), Buffer.from(bytes).toString()));
  }
  const differs = (key: string): boolean => {
    const [own, copy] = [modules.get(key)?.files ?? [], copies.get(key) ?? new Map()];
    return own.length !== copy.size || own.some(({ file: { name, text } }) => copy.get(basename(name)) !== text);
  };
  // The folder is what `path.module` gives during the apply. That of a fetched module is each job's own.
  const placeOf = (path: string): string => (path.includes(join(sep, WORKSPACE_FOLDER, sep)) ? "fetched" : path);
  const listed: { Key: string; Dir: string }[] = JSON.parse(manifest ? Buffer.from(manifest).toString() : "[]");
  const moved = listed.find(
    ({ Key, Dir }) =>
      placeOf(resolve(delivery.context.cwd, modules.get("")?.directory ?? "", Dir)) !==
      placeOf(resolve(delivery.context.cwd, modules.get(Key)?.directory ?? "")),
  );
  const key = [...modules.keys(), ...copies.keys()].find(differs) ?? moved?.Key;
  if (key === undefined) return;
  if (!isFetched(modules, key)) throw swappedPlan(`The plan ${code} was made from other code than its record names.`);
  throw refusal(
    "ci/foreign-module",
    `In the plan ${code}, module.${key.replaceAll(".", ".module.")} is not what its source gives now.`,
    `Either the source has moved on, so pin it to a version or a commit; or the plan job was changed, so find out by whom. ${REPLAN}`,
  );
}

/** Whether a call on the way to the module has a remote source. */
function isFetched(modules: ReadonlyMap<string, Module>, key: string): boolean {
  return key.split(".").some((name, index, calls) => {
    const call = modules.get(calls.slice(0, index).join("."))?.calls.get(name);
    return call && !isLocalSource(stringOf(attributeOf(call.body, "source")?.value));
  });
}

/** Enough for the largest file that is parsed. */
const STEPS = 50_000_000;

/**
 * Each variable of the plan has the value of the commit's var files; or, where they set none, its default or this job's
 * own TF_VAR_. A plan holds values as they were given, before any conversion to their type.
 */
async function requireCommittedVariables(reading: Reading, stack: ListedStack, json: unknown): Promise<void> {
  const { context, state } = reading;
  const { variables = {}, configuration } = requirePlan(json);
  if (Object.keys(variables).length === 0) return;
  // The checkout also holds the files that came with the plan.
  const committed = await withCopyOf(context, { commit: "HEAD" }, async (root) => {
    const tree = readCode({ cwd: root }, { ...stack, root, engine: state.engine });
    // A unit's inputs come first, and reach the engine through its environment.
    return tree?.varFiles.slice(tree.unit ? 1 : 0) ?? [];
  });
  const { env } = (await (await runnerOf(reading)).resolved?.()) ?? context;
  const written = new Map(committed.flatMap(({ body }) => body.attributes.map(({ name, value }) => [name, value])));
  // The plan's code is known to be the commit's by now, so these are the commit's defaults.
  const declared = configuration?.root_module?.variables;
  const allowedFor = (name: string): unknown[] => {
    if (written.has(name)) return [evaluated(written.get(name))];
    const given = env[`TF_VAR_${name}`];
    return [declared?.[name]?.default, ...(given === undefined ? [] : [given, evaluated(parseExpressionText(given))])];
  };
  const foreign = Object.entries(variables)
    .filter(([name, { value = null }]) => !allowedFor(name).some((each) => isSame(each, value)))
    .map(([name]) => name);
  if (foreign.length === 0) return;
  throw refusal(
    "ci/foreign-variable",
    `The plan was made with a value that neither the commit nor this job gives: ${abridged(foreign.map((name) => `var.${name}`))}.`,
    `If the plan job has TF_VAR_${foreign[0]}, give this job the same, and run it again. If the value is in a var file, commit it and list it under stacks in .tfgate/config.yaml. Otherwise, find out who changed the plan job. ${REPLAN}`,
  );
}

function evaluated(expression: Expression | undefined): unknown {
  const value =
    expression && toValue(evaluateOrUnknown(expression, { lookUp: () => UNKNOWN, meter: new Meter(STEPS) }));
  return value === UNKNOWN ? undefined : value;
}

/** A plan's long integers are read as their digits, and those of a var file as rounded numbers. */
function isSame(allowed: unknown, planned: unknown): boolean {
  const text = normalised(planned);
  const rounded = text?.replace(/"(-?\d{16,})"/g, (_quoted, digits) => String(Number(digits)));
  return [text, rounded].includes(normalised(allowed));
}

/** The engines normalise every string. */
function normalised(value: unknown): string | undefined {
  return value === undefined ? undefined : canonicalJson(value).normalize("NFC");
}
