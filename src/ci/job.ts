/** A pipeline's job works under the signers, settings, policies and waivers of the protected branch. */

import type { Context } from "../base/context.ts";
import { isTfgateError, refusal } from "../base/errors.ts";
import { git } from "../base/system/git.ts";
import { atRoot, POLICY_PATHS, WORKSPACE_FOLDER } from "../project/paths.ts";
import { unstoppable } from "../workflow/delivery/stack.ts";

/** A job is no person, and the key to the plans is not for the programs that it starts. */
export function asPipeline(context: Context): Context {
  const env = { ...context.env, TFGATE_PLAN_KEY: undefined };
  return { ...atRoot(context), env, actor: { kind: "tfgate", name: "pipeline" } };
}

/** Puts a commit's policy in place of the checkout's while `work` runs. Afterwards `.tfgate/` is as it was. */
export async function underPolicyOf<Result>(
  context: Context,
  commit: string,
  work: () => Promise<Result>,
): Promise<Result> {
  if (await git(context, ["status", "--porcelain", "--untracked-files=all", "--", WORKSPACE_FOLDER])) {
    const message = `${WORKSPACE_FOLDER}/ has uncommitted changes, which this command would discard.`;
    throw refusal("ci/uncommitted", message, "Commit them, or run it in a fresh clone.");
  }
  const restore = ["restore", "--staged", "--worktree"];
  try {
    await git(context, [...restore, `--source=${commit}`, "--", ...POLICY_PATHS]);
    return await work();
  } finally {
    await git(unstoppable(context), [...restore, "--source=HEAD", "--", WORKSPACE_FOLDER]);
    await git(unstoppable(context), ["clean", "-d", "--force", "--quiet", "--", WORKSPACE_FOLDER]);
  }
}

/** Of variables that list things with spaces between them. */
export function wordsOf(...texts: (string | undefined)[]): string[] {
  return [...new Set(texts.join(" ").match(/(?:[^\s"]|"[^"]*")+/g))];
}

/** For a step whose failure must not hide what the job did. */
export async function orWarn(context: Context, what: string, work: () => Promise<unknown>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!isTfgateError(error)) throw error;
    context.io.notify({ type: "message", level: "warning", text: `${what} ${error.message} ${error.remedy}` });
  }
}
