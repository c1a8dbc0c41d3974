/** What a request is told of its plans and signatures: one comment, and two statuses. */

import { posix } from "node:path";
import type { Context } from "../base/context.ts";
import { digestOfData, sha256 } from "../base/digest.ts";
import { inputError, isTfgateError, type Problem } from "../base/errors.ts";
import { type Findings, reportOf } from "../base/finding.ts";
import { namesIn } from "../base/system/files.ts";
import { askGit, git } from "../base/system/git.ts";
import { isOffline } from "../base/system/network.ts";
import { readStored, StoredRun } from "../formats/ledger.ts";
import { fetchLedger, filesIn, folderFor, type JobLedger, readEntry } from "../project/ledger/ledger.ts";
import type { Addition } from "../project/ledger/write.ts";
import { atRoot } from "../project/paths.ts";
import { listStacks } from "../project/stacks.ts";
import { COMMENT_MARKER, renderComment } from "../report/comment/plans.ts";
import { allFindings, type Publication } from "../report/review.ts";
import { mainFileAmong } from "../report/sarif.ts";
import { statusesOf } from "../report/statuses.ts";
import { REPLAN, readJobOffer } from "../workflow/offers/offer.ts";
import { describeOffer } from "../workflow/offers/sign.ts";
import { stacks } from "../workflow/stacks.ts";
import { withDependants } from "./chains.ts";
import { currentOffer, type Survey } from "./due.ts";
import { type Forge, forgeOf, forgeVariablesFor } from "./forge.ts";
import { asPipeline, orWarn } from "./job.ts";

/** No stack has this name. */
const REQUESTS = "/requests";

const NOT_PLANNED = {
  code: "ci/not-planned",
  message: "No plan was made from the code as it would be merged.",
  remedy: "Bring the request up to date with the default branch, and have the new plan signed.",
  findings: [],
};

function folderOfRequest(request: number): string {
  return folderFor(REQUESTS, sha256(String(request)));
}

async function lastRun(context: Context, ledger: JobLedger, request: number): Promise<StoredRun | undefined> {
  const folder = folderOfRequest(request);
  return readStored(StoredRun, await readEntry(context, ledger, folder, filesIn(ledger, folder).at(-1) ?? ""));
}

/** None where it says nothing new, or where the request has never changed a stack. */
export async function filesOfRun(
  context: Context,
  ledger: JobLedger,
  request: number,
  run: StoredRun,
): Promise<Addition["files"]> {
  const last = await lastRun(context, ledger, request);
  if (last ? digestOfData(last) === digestOfData(run) : run.stacks.length + run.remarks.length === 0) return {};
  return { [`${folderOfRequest(request)}/run-${context.now().getTime()}.json`]: run };
}

/** With the signatures as they are now. A plan that fails a policy is stopped until it has an emergency approval. */
export async function publicationOf(context: Context, ledger: JobLedger, run: StoredRun): Promise<Publication> {
  const entries: Publication["stacks"] = [];
  for (const { stack, digest, problem } of run.stacks) {
    const stored = digest && (await readJobOffer(context, ledger, folderFor(stack, digest)));
    const offer = stored ? await describeOffer(context, ledger, stored).catch(asProblem) : undefined;
    if (!offer || "remedy" in offer) entries.push({ stack, problem: offer ?? problem ?? NOT_PLANNED });
    else entries.push(problem && offer.approvals_missing > 0 ? { stack, problem } : { stack, offer });
  }
  const { commit, target, remarks } = run;
  const found = entries.map(({ offer, problem }) => problem ?? allFindings(offer?.plan));
  const ok = entries.every(({ offer }) => offer);
  return { ...reportOf({ unchecked: remarks }, ...found), ok, commit, target, stacks: entries, remarks };
}

function asProblem(error: unknown): Problem {
  if (isTfgateError(error) && error.kind === "refused") return { ...error.toJSON(), remedy: REPLAN };
  throw error;
}

/** Each finding with a file, which is one of its stack's where it has none of its own. */
export async function placedFindings(context: Context, { stacks: entries, unchecked }: Publication): Promise<Findings> {
  const root = atRoot(context).cwd;
  const directories = new Map((await listStacks(root)).stacks.map(({ name, directory }) => [name, directory]));
  const findings = entries.flatMap(({ stack, offer, problem }) => {
    const directory = directories.get(stack) ?? ".";
    const file = posix.join(directory, mainFileAmong(namesIn(posix.join(root, directory))));
    return (problem?.findings ?? allFindings(offer?.plan).findings).map((each) => ({
      ...each,
      file: each.file ?? file,
    }));
  });
  return { findings, unchecked };
}

/** In a pipeline. One that was set up without the right to set statuses still gets its comment. */
export async function tellRequest(context: Context, publication: Publication): Promise<void> {
  const forge = forgeOf(context);
  if (!forge?.request && !forge?.isQueued) return;
  await orWarn(context, "The statuses were not set.", () => setStatuses(forge, publication));
  if (!forge.request || forge.isQueued) return;
  // A request that has never had anything to review gets no comment.
  const isBlank = publication.stacks.length + publication.remarks.length === 0;
  if (!isBlank || (await lastRun(context, await fetchLedger(atRoot(context)), forge.request)))
    await forge.comment(forge.request, renderComment(publication, forge.mostBytes), COMMENT_MARKER);
}

async function setStatuses(forge: Forge, publication: Publication): Promise<void> {
  const { target } = publication;
  if (target) for (const status of statusesOf(publication, forge)) await forge.setStatus(target, status);
}

export interface StatusOfRequest extends Pick<Publication, "ok" | "stacks"> {
  /** Of a merge queue's commit, which is not merged unless all is signed. */
  is_queued: boolean;
}

/** In a pipeline: brings the comment and the statuses up to date with the signatures. It plans nothing. */
export async function ciStatus(outer: Context, { sandbox }: { sandbox?: boolean } = {}): Promise<StatusOfRequest> {
  const context = asPipeline(outer);
  const forge = forgeOf(context);
  if (!forge?.request && !forge?.isQueued) {
    const remedy = "In a clone, `tfgate ci show CODE` lists a plan's signatures.";
    throw inputError("usage/invalid", "This is no job of a request or a merge queue.", remedy);
  }
  const ledger = await fetchLedger(context);
  const run = forge.isQueued
    ? await runOfQueue({ context, ledger, sandbox }, forge)
    : await lastRun(context, ledger, forge.request ?? 0);
  if (!run) return { ok: true, stacks: [], is_queued: false };
  const publication = await publicationOf(context, ledger, run);
  await tellRequest(context, publication);
  const ok = statusesOf(publication).every(({ state }) => state === "success");
  return { ok, stacks: publication.stacks, is_queued: forge.isQueued };
}

/** The plans that the apply job would take, were this commit merged. */
async function runOfQueue(survey: Survey, forge: Forge): Promise<StoredRun> {
  const { context, ledger } = survey;
  const commit = await git(context, ["rev-parse", "HEAD"]);
  const changed = new Set((await stacks(context, { changed: ledger.protected })).stacks.map(({ name }) => name));
  const entries: StoredRun["stacks"] = [];
  for (const { name: stack } of withDependants((await listStacks(context.cwd)).stacks, changed)) {
    const plan = (await currentOffer(survey, stack))?.plan;
    if (changed.has(stack) || plan?.binding.change?.after) entries.push({ stack, digest: plan?.digest });
  }
  return { version: 1, commit, target: forge.targetFor(commit), stacks: entries, remarks: [] };
}

/** After a person has signed or revoked. A push to the ledger starts no pipeline, so their own token must do. */
export async function refreshStatuses(outer: Context, request: number): Promise<void> {
  const context = atRoot(outer);
  const origin = isOffline(context.env) ? undefined : await askGit(context, context.cwd, "remote", "get-url", "origin");
  const forge =
    forgeOf(context) ??
    forgeOf({ ...context, env: { ...context.env, ...forgeVariablesFor(origin ?? "", context.env) } });
  if (!forge) {
    const text = `To update the status of request ${request}: on GitHub, review it or comment "tfgate"; on GitLab, run its job tfgate-signatures.`;
    return context.io.notify({ type: "message", level: "info", text });
  }
  await orWarn(context, "The request's statuses were not updated.", async () => {
    const ledger = await fetchLedger(context);
    const run = await lastRun(context, ledger, request);
    if (run) await setStatuses(forge, await publicationOf(context, ledger, run));
  });
}
