import { appendFileSync, existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Context } from "../base/context.ts";
import { inputError, isTfgateError, type Problem, refusal, TfgateError } from "../base/errors.ts";
import { isWithin, readText, writeAtomically } from "../base/system/files.ts";
import { withCopyOf } from "../base/system/git.ts";
import { shellWord } from "../base/wording.ts";
import { withEdits } from "../checks/lasting/rulings.ts";
import { requirePerson } from "../engine/preconditions.ts";
import { isApplied } from "../engine/state.ts";
import { readStored, StoredClaim, StoredResult, UnsavedState } from "../formats/ledger.ts";
import { loadConfig } from "../project/config.ts";
import { journalPath } from "../project/journal/snapshot.ts";
import { updateLasting } from "../project/lasting.ts";
import {
  CLAIM,
  fetchLedger,
  filesIn,
  foldersOf,
  isClaimed,
  type JobLedger,
  type Ledger,
  readEntry,
} from "../project/ledger/ledger.ts";
import { append } from "../project/ledger/write.ts";
import { atRoot, workspacePath } from "../project/paths.ts";
import { listStacks } from "../project/stacks.ts";
import { writeViews } from "../project/views.ts";
import { unsavedStateFile } from "../runners/runners.ts";
import { criteriaFileOf } from "../stacks/criteria-file.ts";
import { saveDossier } from "../workflow/delivery/plan-files.ts";
import { requireWords } from "../workflow/delivery/record.ts";
import { type Offer, readJobOffer, stackIn, stateOfJournal } from "../workflow/offers/offer.ts";
import { keepValues } from "../workflow/plans/values.ts";
import { recover } from "../workflow/recover.ts";
import { environmentOf, withRole } from "../workflow/roles.ts";
import { asPipeline } from "./job.ts";
import { unsealed } from "./parcel.ts";

export interface Pulled {
  pulled: string[];
  /** Deliveries that went on here in another way than in the pipeline. They are left alone. */
  diverged: string[];
}

/** Brings the journals and the feedback of the pipeline's applies into this checkout. */
export async function ciPull(outer: Context): Promise<Pulled> {
  const context = atRoot(outer);
  const ledger = await fetchLedger(context);
  return pullResults(context, ledger, [...ledger.plans.keys()]);
}

export async function pullResults(
  context: Context,
  ledger: Ledger,
  folders: readonly string[],
  { onlyDelivered = false } = {},
): Promise<Pulled> {
  const report: Pulled = { pulled: [], diverged: [] };
  for (const folder of folders) {
    const result = readStored(StoredResult, await readEntry(context, ledger, folder, "result.json"));
    const state = result && stateOfJournal(result.journal);
    if (!state || (onlyDelivered && !state.outcome)) continue;
    const local = readText(journalPath(context.cwd, state.id))?.replaceAll("\r\n", "\n") ?? "";
    const offer = !local.startsWith(result.journal) && (await readJobOffer(context, ledger, folder));
    if (!offer || !result.journal.startsWith(offer.journal)) continue;
    const continues = result.journal.startsWith(local);
    report[continues ? "pulled" : "diverged"].push(state.id);
    if (!continues) continue;
    placeDelivery(context, { ...offer, journal: result.journal });
    writeViews(context.cwd, state);
    appendFileSync(feedbackFile(context.cwd), result.feedback);
    // A plan job must leave the file as the commit has it.
    const edits = !onlyDelivered && isApplied(state) && offer.dossier.lasting?.edits;
    const file = criteriaFileOf(offer.settings);
    if (edits && isStackHere(context.cwd, file))
      updateLasting(context.cwd, file, (entries) => withEdits(entries, edits));
  }
  return report;
}

function isStackHere(root: string, file: string): boolean {
  const path = resolve(root, file);
  return isWithin(root, path) && existsSync(dirname(path));
}

export function placeDelivery(context: Context, { state, journal, plan, dossier, values }: Offer): void {
  writeAtomically(journalPath(context.cwd, state.id), journal);
  saveDossier({ context, root: context.cwd, id: state.id, ambiguous: false, state }, plan.digest, dossier);
  if (values) keepValues({ root: context.cwd, id: state.id }, plan.digest, values);
}

export function feedbackFile(root: string): string {
  return workspacePath(root, "FEEDBACK.md");
}

// A state that the backend did not take would go with the job's runner. The ledger keeps it, and the stack waits.

export const KEPT_STATE = "unsaved.age";
const SETTLED = "settled.json";

export interface CiRestoreOptions {
  stack: string;
  /** A file with an age key. A job has TFGATE_PLAN_KEY instead. */
  identity?: string;
  /** The job's artifact, where the ledger did not get the state. */
  file?: string;
  /** A person's reason to go on without restoring anything. */
  setAside?: string;
  /** Of the job that asks. One of another environment than the stack's does nothing. */
  environment?: string;
}

export interface Restoration {
  stack: string;
  outcome: "restored" | "set_aside" | "elsewhere";
}

/** `artifact` is where the job left the state, if the ledger lacks it. */
export function unsavedState(stack: string, artifact?: string): Problem {
  const command = `tfgate ci restore ${shellWord(stack)}`;
  const restore = artifact
    ? `Download this job's artifact. Once the backend works, run \`${command} --identity KEY-FILE --file ARTIFACT-FILE\` in any clone; without --identity, that puts it on the ledger, for the apply pipeline to restore.`
    : `Once the backend works, start the apply pipeline by hand with ${stack} as its restore input, or run \`${command} --identity KEY-FILE\` in any clone.`;
  return {
    code: "ci/unsaved-state",
    message: `An apply of ${stack} could not save its state to the backend. It is kept, encrypted, ${artifact ? `only in ${artifact}` : "on the ledger"}.`,
    remedy: `${restore} To go on without it, a person runs \`${command} --set-aside "the reason"\`.`,
  };
}

/** A plan would offer to create again what the last apply made. An apply of the plan in `except` is refused as spent. */
export async function requireSavedState(context: Context, ledger: Ledger, stack: string, except = ""): Promise<void> {
  const folder = await unsettledApply(context, ledger, stack);
  if (!folder) return;
  if (filesIn(ledger, folder).includes(KEPT_STATE)) throw new TfgateError("refused", unsavedState(stack));
  if (folder === except) return;
  const command = `tfgate ci restore ${shellWord(stack)}`;
  throw refusal(
    "ci/apply-unsettled",
    `An apply of ${stack} has started and has not recorded its end, so the state may lack what it made.`,
    `If its job still runs, wait for it. If the job left a state as an artifact, run \`${command} --file ARTIFACT-FILE\`. Otherwise look for resources outside the state, and run \`${command} --set-aside "what you found"\`. Then run this job again.`,
  );
}

/** The folder of the stack's last apply, if that left a state or no word at all, and nobody has dealt with it. */
async function unsettledApply(context: Context, ledger: Ledger, stack: string): Promise<string | undefined> {
  const folder = foldersOf(ledger, stack).findLast((each) => isClaimed(ledger, each));
  const files = folder ? filesIn(ledger, folder) : [];
  if (!folder || files.includes(SETTLED)) return undefined;
  if (files.includes(KEPT_STATE)) return folder;
  if (files.includes("result.json")) return undefined;
  return readStored(StoredClaim, await readEntry(context, ledger, folder, CLAIM))?.holds_stack ? folder : undefined;
}

/** Writes the state that a pipeline's apply could not save to the backend, or sets it aside. Either frees the stack. */
export async function ciRestore(outer: Context, options: CiRestoreOptions): Promise<Restoration> {
  requirePerson(outer.actor, "restore a state, or set it aside");
  const { stack, setAside } = options;
  const context = { ...asPipeline(outer), actor: outer.actor };
  const ledger = await fetchLedger(context);
  const listed = options.environment && (await listStacks(context.cwd)).stacks.find(({ name }) => name === stack);
  if (listed && environmentOf(await loadConfig(context.cwd), listed) !== options.environment)
    return { stack, outcome: "elsewhere" };
  const folder = await unsettledApply(context, ledger, stack);
  if (!folder) {
    const remedy = "Name the stack as the job's output does. If you did, it is free already: plan it again.";
    throw inputError("ci/nothing-to-restore", `No apply of "${stack}" has left a state to restore.`, remedy);
  }
  const reason = setAside === undefined ? undefined : requireWords(setAside, "reason");
  if (reason === undefined) await restore(outer, context, { ledger, folder }, options);
  const outcome = reason === undefined ? "restored" : "set_aside";
  await append(context, await fetchLedger(context), {
    message: `${reason === undefined ? "Restore" : "Set aside"} the unsaved state of ${stack}`,
    files: { [`${folder}/${SETTLED}`]: { version: 1, outcome, by: context.actor.name, reason } },
  });
  return { stack, outcome };
}

async function restore(
  outer: Context,
  context: Context,
  { ledger, folder }: { ledger: JobLedger; folder: string },
  { stack, identity, file }: CiRestoreOptions,
): Promise<void> {
  const wayOut = `a person runs \`tfgate ci restore ${shellWord(stack)} --set-aside "the reason"\``;
  const sealed = file ? textIn(outer, file) : await readEntry(context, ledger, folder, KEPT_STATE);
  const offer = await readJobOffer(context, ledger, folder);
  if (!offer || !sealed.startsWith("-----BEGIN AGE ")) {
    const remedy = `Give the .age file of the job's artifact with --file. If there is none, ${wayOut}.`;
    throw inputError("ci/nothing-to-restore", `${file ?? "The ledger"} holds no state of that apply.`, remedy);
  }
  const key = identity ? textIn(outer, identity) : outer.env.TFGATE_PLAN_KEY;
  if (!key) {
    const files = { [`${folder}/${KEPT_STATE}`]: sealed };
    if (file) await append(context, ledger, { message: `Keep the unsaved state of ${stack}`, files });
    throw new TfgateError("waiting", unsavedState(stack));
  }
  const kept = readStored(UnsavedState, await unsealed(sealed, key, `The state of ${stack}`));
  if (kept?.plan !== offer.plan.digest) {
    const remedy = `Give the artifact of the job that applied ${offer.code} with --file. If there is none, ${wayOut}.`;
    throw refusal("ci/nothing-to-restore", "That is not the state of this stack's last apply.", remedy);
  }
  const role = { config: await loadConfig(context.cwd), stack: offer.settings, purpose: "apply" } as const;
  await withRole(context, role, (within) => push(within, ledger, offer, kept.state)).catch((error: unknown) => {
    if (!isTfgateError(error) || !error.code.startsWith("backend/")) throw error;
    const remedy = `Remove the cause, then run this command again. If the backend has a newer state, ${wayOut}.`;
    throw new TfgateError(error.kind, { ...error.toJSON(), remedy });
  });
}

/** In a copy of the protected branch: the clone may be on any branch, and gets no state in clear among its files. */
function push(context: Context, ledger: JobLedger, offer: Offer, state: string): Promise<void> {
  return withCopyOf(context, { commit: ledger.protected }, async (cwd) => {
    const path = unsavedStateFile(stackIn(cwd, offer));
    placeDelivery({ ...context, cwd }, offer);
    writeAtomically(path, state, { mode: 0o600 });
    await recover({ ...context, cwd }, { delivery: offer.state.id, pushState: true });
    if (existsSync(path)) throw refusal("backend/push-failed", "What was kept is not a whole state.", "");
  });
}

function textIn({ cwd }: Context, file: string): string {
  const text = readText(resolve(cwd, file));
  if (text) return text;
  throw inputError("usage/no-file", `There is no file "${file}", or it is empty.`, "Give its path from here.");
}
