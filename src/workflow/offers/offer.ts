/** A plan on the ledger. Whatever an approver is shown of it is first checked against the digest that they sign. */

import { existsSync } from "node:fs";
import type { Context } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { inputError, refusal, type TfgateError } from "../../base/errors.ts";
import { doesNothing } from "../../checks/guards/effect.ts";
import { altersCriteria } from "../../checks/lasting/rulings.ts";
import { longCodeOf, matchesCode, type State, standingApprovals, waitingPlan } from "../../engine/state.ts";
import { JournalEntry } from "../../formats/events.ts";
import { readStored, StoredOffer } from "../../formats/ledger.ts";
import type { PlanRecord, StackSettings } from "../../formats/records.ts";
import { isTerraformFile } from "../../hcl/module.ts";
import { readChain } from "../../project/journal/chain.ts";
import { stateOf } from "../../project/journal/replay.ts";
import { digestIn, folderFor, type Ledger, readEntry } from "../../project/ledger/ledger.ts";
import { localPath } from "../../project/paths.ts";
import { isHidden } from "../../stacks/list.ts";
import { nameOfStack, type Stack } from "../../stacks/stack.ts";
import { changedInputs } from "../plans/freshness.ts";

export interface Offer extends StoredOffer {
  folder: string;
  stack: string;
  settings: StackSettings;
  code: string;
  state: State;
  plan: PlanRecord;
  commit: string;
  /** The protected branch when a pipeline planned. A terminal's plan has none. */
  base?: string;
}

export type JobOffer = Offer & { base: string };

export function isOfJob(offer: Offer | undefined): offer is JobOffer {
  return offer?.base !== undefined;
}

/** It was planned against outputs that other plans have yet to give. */
export function isForecast({ plan }: Pick<Offer, "plan">): boolean {
  return plan.binding.change?.after !== undefined;
}

/** The plans that a forecast comes after. Undefined if the ledger lacks one. */
export async function upstreamsOf(context: Context, ledger: Ledger, { plan }: Offer): Promise<JobOffer[] | undefined> {
  const upstreams: JobOffer[] = [];
  for (const { stack, digest } of plan.binding.change?.after ?? []) {
    const upstream = await readJobOffer(context, ledger, folderFor(stack, digest));
    if (!upstream) return undefined;
    upstreams.push(upstream);
  }
  return upstreams;
}

export const REPLAN = "Run the plan pipeline again for this stack, and have the new plan signed.";

export function swappedPlan(cause: string): TfgateError {
  return refusal("plan/swapped", cause, `Find out who wrote it to the ledger. ${REPLAN}`);
}

/** Undefined unless every part is the one that the digest was made from. */
export function openOffer(digest: string, stored: StoredOffer): Offer | undefined {
  const state = stateOfJournal(stored.journal);
  const [plan, stack] = [state && waitingPlan(state), state?.stack];
  const origin = plan?.binding.change ?? plan?.binding.shared;
  if (!state || !plan || !origin || !stack) return undefined;
  const { binding } = plan;
  const shown = binding.change ? binding : binding.shared;
  const { dossier, values, generated } = stored;
  const isSound = [
    standingApprovals(state, "validate").length === 0 && !state.spent.includes(digest),
    plan.digest === digest && digestOfData(binding) === digest,
    digestOfData(dossier) === shown?.dossier && digestOfData(dossier.files) === binding.inputs,
    (values && digestOfData(values)) === shown?.values,
    !values || rowsOf(values) === rowsOf(dossier.summary),
    digestOfData(plan.data_stores) === digestOfData(dossier.summary.data_stores_lost),
    stack.directory === binding.directory && stack.workspace === binding.identity.workspace,
    generated.every((file) => mayTravel(file) && file in dossier.files),
    !binding.change || (dossier.keyed_files ?? []).every((file) => generated.includes(file)),
  ].every(Boolean);
  if (!isSound) return undefined;
  const name = nameOfStack(stack);
  const place = { folder: folderFor(name, digest), stack: name, code: longCodeOf(digest) };
  return { ...stored, commit: origin.commit, base: binding.change?.base, ...place, settings: stack, state, plan };
}

function rowsOf({ changes }: { changes: readonly { action: string; address: string }[] }): string {
  return JSON.stringify(changes.map(({ action, address }) => [action, address]));
}

export async function readOffer(context: Context, ledger: Ledger, folder: string): Promise<Offer | undefined> {
  const stored = readStored(StoredOffer, await readEntry(context, ledger, folder, "offer.json"));
  const offer = stored && openOffer(digestIn(folder), stored);
  return offer?.folder === folder ? offer : undefined;
}

/** Of a pipeline, which alone can apply what it has not planned itself. */
export async function readJobOffer(context: Context, ledger: Ledger, folder: string): Promise<JobOffer | undefined> {
  const offer = await readOffer(context, ledger, folder);
  return isOfJob(offer) ? offer : undefined;
}

export function foldersByCode({ plans }: Ledger, code: string): string[] {
  return [...plans].flatMap(([folder, files]) =>
    files.has("offer.json") && matchesCode(digestIn(folder), code) ? folder : [],
  );
}

export async function offerByCode(context: Context, ledger: Ledger, code: string): Promise<Offer> {
  const [folder, ...others] = foldersByCode(ledger, code);
  if (!folder || others.length > 0) {
    const message = `${folder ? "Several plans have" : "No plan has"} the code "${code}".`;
    throw inputError(
      "approval/wrong-code",
      message,
      "Copy the whole code from the pipeline's comment, or from `tfgate status`.",
    );
  }
  const offer = await readOffer(context, ledger, folder);
  if (offer) return offer;
  throw swappedPlan(`The record of the plan ${code} does not match its digest.`);
}

/** Whether this checkout made the plan, and can apply it. */
export function holdsPlan(root: string, id: string, digest: string): boolean {
  return existsSync(localPath(root, "deliveries", id, "plans", `${digest}.tfplan`));
}

export function stackIn(root: string, { state, settings }: Offer): Stack {
  return { ...settings, root, engine: state.engine };
}

/** The inputs under `root` that are not those of the plan. */
export function differingInputs(context: Context, root: string, { state, dossier, generated }: Offer): string[] {
  return changedInputs({ context, root, state }, dossier).filter((file) => !generated.includes(file));
}

export function isEmpty({ dossier: { summary, lasting, awaited_by } }: Pick<Offer, "dossier">): boolean {
  return doesNothing(summary) && !altersCriteria(lasting) && !awaited_by;
}

/** Code never travels with a plan, nor does anything hidden but the lock file: those must be in the commit. */
export function mayTravel(file: string): boolean {
  return !isTerraformFile(file) && !isHidden(file);
}

/** Undefined unless it is a whole journal, of a delivery whose id can name a folder. */
export function stateOfJournal(journal: string): State | undefined {
  const { entries, damage } = readChain(Buffer.from(journal));
  const state = !damage && entries.every((entry) => JournalEntry.safeParse(entry).success) && stateOf(entries);
  return state && /^\w[\w-]*$/.test(state.id) ? state : undefined;
}
