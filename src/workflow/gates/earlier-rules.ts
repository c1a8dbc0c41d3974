/** The rules and signers as they once were, by git. `context.cwd` holds `.tfgate/`. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../base/context.ts";
import { readText, withTemporaryFolder, writeAtomically } from "../../base/system/files.ts";
import { askGit, copyTree, textOf, withCopyOf } from "../../base/system/git.ts";
import { PROTECTED } from "../../project/ledger/ledger.ts";
import { type Repository, repositoryAt } from "../../project/ledger/repository.ts";
import { POLICY_PATHS, STANDING_FOLDER, WORKSPACE_FOLDER, workspacePath } from "../../project/paths.ts";
import { SIGNERS_FILE } from "./signatures.ts";

const RULE_PATHS = ["config.yaml", "config.yml", SIGNERS_FILE, "rules", "packs", STANDING_FOLDER].map(
  (name) => `${WORKSPACE_FOLDER}/${name}`,
);

const OF_ORIGIN = ["HEAD", "main", "master"].map((name) => `refs/remotes/origin/${name}`);
const OF_CLONE = ["refs/heads/main", "refs/heads/master", "HEAD"];

/** The tip of the default branch, as far as this clone knows it. */
export async function mainlineOf(context: Context): Promise<string | undefined> {
  const repository = await repositoryAt(context, context.cwd);
  return repository && ((await mainlineOfOrigin(repository)) ?? firstOf(repository, OF_CLONE));
}

/** Git and tfgate each fetch it, and either may have done so last. */
async function mainlineOfOrigin(repository: Repository): Promise<string | undefined> {
  const { context, refs } = repository;
  const [tracked, fetched] = [firstOf(repository, OF_ORIGIN), refs.get(PROTECTED)];
  if (!tracked || !fetched || tracked === fetched) return tracked ?? fetched;
  return askGit(context, context.cwd, "rev-list", "-1", "--date-order", fetched, tracked);
}

function firstOf({ refs }: Repository, names: readonly string[]): string | undefined {
  return names.map((name) => refs.get(name)).find(Boolean);
}

/** The commits on the way to `tip` that changed a rule or a signer, newest first. */
export async function ruleChanges(context: Context, tip: string): Promise<{ commit: string; time: number }[]> {
  const log = await askGit(context, context.cwd, "rev-list", "--first-parent", "--timestamp", tip, "--", ...RULE_PATHS);
  return Array.from(log?.matchAll(/(\d+) (\w+)/g) ?? [], ([, seconds, commit = ""]) => ({
    commit,
    time: Number(seconds) * 1000,
  }));
}

/** Lends `work` a folder with a commit's `.tfgate/`. */
export function withRulesOf<Result>(
  context: Context,
  commit: string,
  work: (root: string) => Promise<Result>,
): Promise<Result> {
  return withCopyOf(context, { commit: `${commit}:./`, paths: POLICY_PATHS }, work);
}

/** Lends `work` those of origin's default branch. Undefined, with nothing lent, where this checkout has the same. */
export async function withLatestRules<Result>(
  context: Context,
  work: (root: string) => Promise<Result>,
): Promise<Result | undefined> {
  const repository = await repositoryAt(context, context.cwd);
  const commit = repository && (await mainlineOfOrigin(repository));
  const differing = commit && (await askGit(context, context.cwd, "diff", "--name-only", commit, "--", ...RULE_PATHS));
  if (!differing) return undefined;
  return withTemporaryFolder(async (root) => {
    await layOut(context, root, commit, []);
    return work(root);
  });
}

export interface Rules {
  /** A folder that holds them. */
  root: string;
  /** Absent where none had been committed yet. The folder then has only the earliest signers that are known. */
  commit?: string;
}

/** Those of the default branch at a time, or at one of its commits that was known by then, if that is later. */
export type RulesAt = (moment: { at?: string; commit?: string; mainline?: string }) => Promise<Rules>;

export function withEarlierRules<Result>(
  context: Context,
  work: (rulesAt: RulesAt) => Promise<Result>,
): Promise<Result> {
  return withTemporaryFolder(async (folder) => {
    const tip = await mainlineOf(context);
    const changes = tip ? await ruleChanges(context, tip) : [];
    const line = tip && (await askGit(context, context.cwd, "rev-list", "--first-parent", tip));
    const depths = new Map(line?.split("\n").map((commit, depth) => [commit, depth]));
    return work(async ({ at = "", commit = "", mainline = "" }) => {
      const known = Math.min(...[commit, mainline].map((each) => depths.get(each) ?? Infinity));
      // Git counts whole seconds, and a commit of the same second may have come after.
      const index = changes.findIndex(
        (change) => change.time + 1000 <= Date.parse(at) || Number(depths.get(change.commit)) >= known,
      );
      const then = changes[index]?.commit;
      const root = join(folder, then ?? "uncommitted");
      if (!existsSync(root)) await layOut(context, root, then, index < 0 ? changes : changes.slice(0, index));
      return { root, commit: then };
    });
  });
}

/** People sign first and commit afterwards, so the first list of signers also holds for the time before it. */
async function layOut(
  context: Context,
  root: string,
  commit: string | undefined,
  later: readonly { commit: string }[],
): Promise<void> {
  const isThere = commit && (await askGit(context, context.cwd, "rev-parse", `${commit}:./${WORKSPACE_FOLDER}`));
  if (isThere) await copyTree(context, `${commit}:./`, root, POLICY_PATHS);
  const file = workspacePath(root, SIGNERS_FILE);
  let signers = readText(file);
  for (const each of later.toReversed())
    signers ??= await textOf(context, `${each.commit}:./${WORKSPACE_FOLDER}/${SIGNERS_FILE}`);
  writeAtomically(file, signers ?? readText(workspacePath(context.cwd, SIGNERS_FILE)) ?? "");
}
