/** The cloud roles and the protected environment that a stack has in a pipeline. */

import { join } from "node:path";
import type { Context, Environment } from "../base/context.ts";
import { inputError, messageOf, toolError } from "../base/errors.ts";
import { proxiedFetch } from "../base/system/fetch.ts";
import { withTemporaryFolder, writeAtomically } from "../base/system/files.ts";
import type { Config } from "../formats/config/index.ts";
import { groupBy } from "../plan/values.ts";
import type { ListedStack } from "../stacks/list.ts";
import { nameOfStack, type StackPlace } from "../stacks/stack.ts";
import { rulesCovering } from "./gates/approval-policy.ts";

export const DEFAULT_ENVIRONMENT = "tfgate-apply";

/** GitHub's tokens last five minutes. */
const RENEWAL_MS = 60_000;
const TIMEOUT_MS = 30_000;

/** Each of these would outrank the role. */
const OTHER_AWS_CREDENTIALS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE"];

export function environmentOf(config: Config, stack: StackPlace): string {
  return settingOf(config, stack, "environment") ?? DEFAULT_ENVIRONMENT;
}

/** Each with the earlier ones whose stacks its own depend on or follow. Of two that need each other, one cannot wait. */
export function environmentsInOrder(config: Config, stacks: readonly ListedStack[]): Map<string, string[]> {
  const placed = new Map(stacks.map((stack) => [stack.name, environmentOf(config, stack)]));
  const members = groupBy(stacks, (stack) => environmentOf(config, stack));
  const [seen, ordered] = [new Set<string>(), new Map<string, string[]>()];
  const visit = (environment: string): void => {
    if (seen.has(environment)) return;
    seen.add(environment);
    const earlier = (members.get(environment) ?? []).flatMap(({ depends_on, follows = [] }) =>
      depends_on.concat(follows),
    );
    const needed = [...new Set(earlier.flatMap((name) => placed.get(name) ?? []))];
    for (const each of needed) visit(each);
    ordered.set(
      environment,
      needed.filter((each) => ordered.has(each)),
    );
  };
  for (const environment of members.keys()) visit(environment);
  return ordered;
}

/** There is no stricter of two roles, so rules that cover one stack must agree. */
function settingOf(
  config: Config,
  stack: StackPlace,
  name: "environment" | "plan_role" | "apply_role",
): string | undefined {
  const naming = rulesCovering(config, stack).filter(([, rule]) => rule[name]);
  if (new Set(naming.map(([, rule]) => rule[name])).size <= 1) return naming[0]?.[1][name];
  const message = `The rules ${naming.map(([rule]) => rule).join(" and ")} cover ${nameOfStack(stack)}, and differ in ${name}.`;
  throw inputError("file/invalid", message, `Under approvers in .tfgate/config.yaml, leave ${name} in one of them.`);
}

/** Runs `work` with the role of the stack's rule, or else the pipeline's own. Outside a forge's job it changes nothing. */
export async function withRole<Result>(
  context: Context,
  { config, stack, purpose }: { config: Config; stack: StackPlace; purpose: "plan" | "apply" },
  work: (context: Context) => Promise<Result>,
): Promise<Result> {
  const { env } = context;
  if (!(env.GITHUB_ACTIONS || env.GITLAB_CI || env.ACTIONS_ID_TOKEN_REQUEST_URL || env.TFGATE_AWS_TOKEN))
    return work(context);
  const named = settingOf(config, stack, `${purpose}_role`);
  const isOfAws = named?.startsWith("arn:");
  // Azure's provider and backend fetch or are given their own tokens.
  const azure = named && !isOfAws ? { ARM_CLIENT_ID: named, ARM_USE_OIDC: "true" } : {};
  const role = isOfAws ? named : env[`TFGATE_AWS_${purpose.toUpperCase()}_ROLE`];
  const withVariables = (more: Environment): Promise<Result> =>
    work({ ...context, env: { ...env, ...azure, ...more } });
  if (!role) return withVariables({});
  return withTokenFile(context, (file) =>
    withVariables({
      ...Object.fromEntries(OTHER_AWS_CREDENTIALS.map((name) => [name, undefined])),
      AWS_ROLE_ARN: role,
      AWS_ROLE_SESSION_NAME: `tfgate-${purpose}`,
      AWS_WEB_IDENTITY_TOKEN_FILE: file,
    }),
  );
}

/** AWS's libraries read the file again whenever their credentials run out, so an apply can outlast those. */
function withTokenFile<Result>(context: Context, work: (file: string) => Promise<Result>): Promise<Result> {
  return withTemporaryFolder(async (folder) => {
    const file = join(folder, "token");
    let isOver = false;
    const renew = async (): Promise<void> => {
      const token = await identityToken(context);
      if (!isOver) writeAtomically(file, token, { mode: 0o600 });
    };
    await renew();
    // The last token is still good for some tries.
    const timer = setInterval(() => renew().catch(() => {}), RENEWAL_MS);
    try {
      return await work(file);
    } finally {
      isOver = true;
      clearInterval(timer);
    }
  });
}

/** GitLab gives one token, which lasts as long as the job may. */
async function identityToken({ env }: Context): Promise<string> {
  if (env.TFGATE_AWS_TOKEN) return env.TFGATE_AWS_TOKEN;
  const remedy = "Give the job `id-token: write` on GitHub, or the ID token TFGATE_AWS_TOKEN on GitLab.";
  try {
    if (!env.ACTIONS_ID_TOKEN_REQUEST_URL) throw new Error("the forge offers none");
    const url = new URL(env.ACTIONS_ID_TOKEN_REQUEST_URL);
    url.searchParams.set("audience", "sts.amazonaws.com");
    const response = await (await proxiedFetch(env))(url, {
      headers: { authorization: `Bearer ${env.ACTIONS_ID_TOKEN_REQUEST_TOKEN}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
    return ((await response.json()) as { value: string }).value;
  } catch (error) {
    throw toolError("ci/no-token", `This job has no OIDC token for its AWS role: ${messageOf(error)}.`, remedy);
  }
}
