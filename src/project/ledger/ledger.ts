/**
 * The branch that carries plans, approvals, applies and waivers between people and jobs. It holds no code and no
 * pipeline, so a push to it starts nothing. Each subject has a folder, STACK-KEY/DIGEST, and files are only ever added.
 * It is read from its history and not from its last tree, so that deleting a record or a revocation undoes nothing.
 */

import type { Context } from "../../base/context.ts";
import { sha256 } from "../../base/digest.ts";
import { messageOf, type TfgateError, toolError } from "../../base/errors.ts";
import { git } from "../../base/system/git.ts";
import type { Approval } from "../../formats/records.ts";
import { type Repository, repositoryAt, versionsUpTo } from "./repository.ts";

export const BRANCH = "tfgate-ledger";

/** The branch as tfgate last fetched it, as git did, and what this clone has added and not pushed. */
export const REFS = {
  fetched: "refs/tfgate/ledger",
  tracked: `refs/remotes/origin/${BRANCH}`,
  unsent: "refs/tfgate/unsent",
} as const;

/** The remote's default branch, as tfgate last fetched it. */
export const PROTECTED = "refs/tfgate/protected";

export const CLAIM = "claim.json";
/** Of a terminal's plan that was replaced or given up. */
export const WITHDRAWN = "withdrawn.json";
/** Of a waiver or a standing approval that was revoked or replaced. */
export const ENDED = "ended.json";

export interface Ledger {
  /** Of the remote's branch, as it was last fetched. */
  tip?: string;
  /** By folder, the last to be offered or claimed last: the blob of each file. */
  plans: Map<string, Map<string, string>>;
}

export interface JobLedger extends Ledger {
  /** The commit at which the remote's default branch stands. */
  protected: string;
}

/** All that this clone has of the ledger. It asks no remote. */
export async function readLedger(repository: Repository | undefined): Promise<Ledger> {
  return repository ? ledgerOn(repository, ["fetched", "tracked", "unsent"]) : { plans: new Map() };
}

/** The remote's, with the commit of its default branch. */
export async function fetchLedger(context: Context): Promise<JobLedger> {
  const repository = await fetched(context);
  return { ...(await ledgerOn(repository, ["fetched"])), protected: repository.refs.get(PROTECTED) ?? "" };
}

/** Brings the remote's branch here, with its default branch. `context.cwd` holds `.tfgate/`. */
export async function fetched(context: Context): Promise<Repository> {
  // Patterns, since the branch may not exist yet, and the remote's HEAD may name none.
  const wanted = [`+HEAD*:${PROTECTED}*`, `+refs/heads/${BRANCH}*:${REFS.fetched}*`];
  const flags = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"];
  const unreachable = (cause: string): TfgateError =>
    toolError(
      "git/failed",
      cause,
      "Plans, signatures and records are kept on the remote origin. Check that `git fetch origin` works here.",
    );
  await git(context, ["fetch", ...flags, "origin", ...wanted]).catch((error) => {
    context.signal.throwIfAborted();
    throw unreachable(messageOf(error));
  });
  const repository = await repositoryAt(context, context.cwd);
  if (repository) return repository;
  throw unreachable("This is no git repository.");
}

/** One repository can hold several `.tfgate/`, whose stacks have the same names. */
export function scopeOf({ prefix }: Pick<Repository, "prefix">): string {
  return prefix && `in-${sha256(prefix).slice(0, 16)}/`;
}

export async function ledgerOn(repository: Repository, names: readonly (keyof typeof REFS)[]): Promise<Ledger> {
  const path = new RegExp(`^${scopeOf(repository)}(\\w{16}/\\w{64})/([\\w.-]+)$`);
  const plans: Ledger["plans"] = new Map();
  const walked = new Set<string>();
  for (const name of names) {
    const tip = name === "tracked" ? trackedTip(repository) : repository.refs.get(REFS[name]);
    if (!tip || walked.has(tip)) continue;
    walked.add(tip);
    for (const version of await versionsUpTo(repository, { name, tips: [tip] })) {
      const [, folder, file = ""] = path.exec(version.path) ?? [];
      if (!folder || !version.blob) continue;
      const files = plans.get(folder) ?? new Map<string, string>();
      if (files.has(file)) continue;
      if (file === CLAIM) plans.delete(folder);
      plans.set(folder, files.set(file, version.blob));
    }
  }
  return { tip: repository.refs.get(REFS.fetched), plans };
}

/** A copy for an auditor may have its remote under another name, or be a mirror. */
export function trackedTip({ refs }: Repository): string | undefined {
  return refs.get(REFS.tracked) ?? [...refs].findLast(([ref]) => ref.endsWith(`/${BRANCH}`))?.[1];
}

export function keyOfStack(name: string): string {
  return sha256(name).slice(0, 16);
}

export function folderFor(stack: string, digest: string): string {
  return `${keyOfStack(stack)}/${digest}`;
}

export function digestIn(folder: string): string {
  return folder.slice(folder.indexOf("/") + 1);
}

export function foldersOf({ plans }: Ledger, stack: string): string[] {
  const key = keyOfStack(stack);
  return [...plans.keys()].filter((folder) => folder.startsWith(key));
}

export function filesIn({ plans }: Ledger, folder: string, prefix = ""): string[] {
  return [...(plans.get(folder)?.keys() ?? [])].filter((name) => name.startsWith(prefix));
}

/** A pipeline's apply of the plan has started, whatever came of it. */
export function isClaimed(ledger: Ledger, folder: string): boolean {
  return filesIn(ledger, folder).includes(CLAIM);
}

/** So has anyone's. A terminal claims nothing: its plan is on one machine only. */
export function isSpent(ledger: Ledger, folder: string): boolean {
  return isClaimed(ledger, folder) || filesIn(ledger, folder, "result").length > 0;
}

/** The stack's folders between a plan's and the last apply before it, the newest first. */
export function waitingBefore(ledger: Ledger, { stack, folder }: { stack: string; folder: string }): string[] {
  const folders = foldersOf(ledger, stack);
  const before = folders.includes(folder) ? folders.slice(0, folders.indexOf(folder)) : folders;
  return before.slice(before.findLastIndex((each) => isSpent(ledger, each)) + 1).reverse();
}

/** Named by what was signed, so that a copy under another name is as revoked as the original. */
export function entryFor(kind: "approval" | "revoked" | "review", { signed }: Approval): string {
  return `${kind}-${sha256(signed?.statement ?? "").slice(0, 32)}.json`;
}

export function isRevoked(ledger: Ledger, folder: string, approval: Approval): boolean {
  return filesIn(ledger, folder).includes(entryFor("revoked", approval));
}

export async function readEntry(context: Context, { plans }: Ledger, folder: string, name: string): Promise<string> {
  const blob = plans.get(folder)?.get(name);
  return blob ? git(context, ["cat-file", "blob", blob]) : "";
}
