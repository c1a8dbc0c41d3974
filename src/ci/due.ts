/** Which plan on the ledger belongs to this checkout, and which stacks an apply job must settle. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../base/context.ts";
import { sha256 } from "../base/digest.ts";
import { isTfgateError } from "../base/errors.ts";
import { askGit, git } from "../base/system/git.ts";
import { readStored, StoredLook, StoredResult } from "../formats/ledger.ts";
import {
  filesIn,
  folderFor,
  foldersOf,
  isClaimed,
  type JobLedger,
  readEntry,
  waitingBefore,
} from "../project/ledger/ledger.ts";
import { append } from "../project/ledger/write.ts";
import type { ListedStack } from "../stacks/list.ts";
import { passOverHidden } from "../workflow/offers/alike.ts";
import { mayHaveInAdvance } from "../workflow/offers/in-advance.ts";
import {
  differingInputs,
  isEmpty,
  type JobOffer,
  readJobOffer,
  stateOfJournal,
  upstreamsOf,
} from "../workflow/offers/offer.ts";
import { judgedTally } from "../workflow/offers/tally.ts";
import { stacks } from "../workflow/stacks.ts";
import { targetOf } from "../workflow/start.ts";

export interface Survey {
  context: Context;
  ledger: JobLedger;
  sandbox?: boolean;
}

/** By stack, in the order of their applies: those of its files that changed. */
export type Due = Map<string, string[]>;

/** No stack has this name. */
const LOOKS = "/looks";
const LOOK = "look.json";

/** A new plan of the same code replaces the last. One from before the last apply says nothing of today's state. */
export async function currentOffer(survey: Survey, stack: string): Promise<JobOffer | undefined> {
  const { context, ledger, sandbox } = survey;
  for (const folder of foldersOf(ledger, stack).reverse()) {
    const offer = await readJobOffer(context, ledger, folder);
    if (offer?.state.target !== targetOf({ sandbox })) continue;
    if (isOfCheckout(context, offer) && (await followsCheckout(survey, offer))) return offer;
    if (isClaimed(ledger, folder)) break;
  }
  return undefined;
}

function isOfCheckout(context: Context, offer: JobOffer): boolean {
  const { directory, var_files, backend_config = [] } = offer.settings;
  const hasSettings = [...var_files, ...backend_config].every((file) => existsSync(join(context.cwd, directory, file)));
  return hasSettings && differingInputs(context, context.cwd, offer).length === 0;
}

/** A forecast's own code may be the protected branch's long before the change that it foresees is merged. */
export async function followsCheckout({ context, ledger }: Survey, offer: JobOffer): Promise<boolean> {
  return (await upstreamsOf(context, ledger, offer))?.every((upstream) => isOfCheckout(context, upstream)) ?? false;
}

/** Its apply ended, and a second plan was empty. */
export async function wasApplied({ context, ledger }: Survey, { folder }: JobOffer): Promise<boolean> {
  const result = readStored(StoredResult, await readEntry(context, ledger, folder, "result.json"));
  return result !== undefined && stateOfJournal(result.journal)?.drift === false;
}

/** Whether a stack is as this checkout has it, so that those which depend on it can go on. */
export async function isSettled(survey: Survey, stack: string): Promise<boolean> {
  const offer = await currentOffer(survey, stack);
  return offer !== undefined && (isEmpty(offer) || wasApplied(survey, offer));
}

/** Those that changed in this push or in one whose run never started, and those with a plan that waits. */
export async function dueStacks(survey: Survey, all: readonly ListedStack[], since = ""): Promise<Due> {
  const changedSince = async (changed: string | undefined): Promise<Due> => {
    const found = changed ? (await stacks(survey.context, { changed })).stacks : [];
    return new Map(found.map(({ name, changed_files = [] }) => [name, changed_files]));
  };
  // A run that no push started has no commit before it, or one of zeros.
  const pushed = await changedSince(/[^0]/.test(since) ? since : undefined);
  const missed = await changedSince(await lastLook(survey));
  const due: Due = new Map();
  for (const { name } of all) {
    const isDue =
      pushed.has(name) ||
      (await hasWaitingPlan(survey, name, due)) ||
      (missed.has(name) && !(await isSettled(survey, name)));
    if (isDue) due.set(name, pushed.get(name) ?? missed.get(name) ?? []);
  }
  return due;
}

/** One that was signed only after its merge or whose run was dropped, or a forecast that comes after a stack that is due. */
async function hasWaitingPlan(survey: Survey, stack: string, due: Due): Promise<boolean> {
  const { context, ledger } = survey;
  const waiting = waitingBefore(ledger, { stack, folder: "" });
  const offer = waiting.length > 0 && (await currentOffer(survey, stack));
  if (!offer || !waiting.includes(offer.folder)) return false;
  if (filesIn(ledger, offer.folder, "approval-").length > filesIn(ledger, offer.folder, "revoked-").length) return true;
  if (isEmpty(offer)) return false;
  if (offer.plan.binding.change?.after?.some((upstream) => due.has(upstream.stack))) return true;
  if (!mayHaveInAdvance(context.cwd, ledger, offer)) return false;
  return judgedTally(context, ledger, offer, passOverHidden).then(
    ({ missing }) => missing === 0,
    // Anyone can push a plan that names a false base, and that must not stop every apply.
    (error: unknown) => (isTfgateError(error) && error.kind === "refused" ? false : Promise.reject(error)),
  );
}

// GitHub drops a queued run when another comes. So each run leaves its commit on the ledger, and the next looks at all
// that changed since.

/** Not this commit's own, since each environment's job must find the same. */
async function lastLook({ context, ledger }: Survey): Promise<string | undefined> {
  const own = folderOfLook(await git(context, ["rev-parse", "HEAD"]));
  const folder = foldersOf(ledger, LOOKS).findLast((each) => each !== own);
  const look = folder && readStored(StoredLook, await readEntry(context, ledger, folder, LOOK));
  return look ? askGit(context, context.cwd, "merge-base", look.commit, "HEAD") : undefined;
}

/** A run that found nothing to do need not be remembered, once there is one to look back to. */
export async function rememberLook({ context, ledger }: Survey, due: Due): Promise<void> {
  const commit = await git(context, ["rev-parse", "HEAD"]);
  const looks = foldersOf(ledger, LOOKS);
  if (looks.includes(folderOfLook(commit)) || (looks.length > 0 && due.size === 0)) return;
  const files = { [`${folderOfLook(commit)}/${LOOK}`]: { version: 1, commit } };
  await append(context, ledger, { message: `Look at ${commit}`, files });
}

function folderOfLook(commit: string): string {
  return folderFor(LOOKS, sha256(commit));
}
