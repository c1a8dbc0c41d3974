/** A forge gives a job one protected environment, so the apply pipeline has a job for each. */

import type { Context } from "../base/context.ts";
import { loadConfig } from "../project/config.ts";
import { fetchLedger } from "../project/ledger/ledger.ts";
import { listStacks } from "../project/stacks.ts";
import { type ListedStack, stacksNamed } from "../stacks/list.ts";
import { environmentsInOrder } from "../workflow/roles.ts";
import { dueStacks, rememberLook } from "./due.ts";
import { asPipeline } from "./job.ts";

/** Those that have a stack to settle, or that of the stack which TFGATE_RESTORE names. */
export async function ciEnvironments(
  outer: Context,
  { since, sandbox }: { since?: string; sandbox?: boolean } = {},
): Promise<{ environments: string[] }> {
  const context = asPipeline(outer);
  const [config, { stacks }] = [await loadConfig(context.cwd), await listStacks(context.cwd)];
  const restored = context.env.TFGATE_RESTORE;
  const of = (wanted: ListedStack[]): { environments: string[] } => ({
    environments: [...environmentsInOrder(config, wanted).keys()],
  });
  if (restored) return of(stacksNamed(stacks, restored));
  const survey = { context, ledger: await fetchLedger(context), sandbox };
  const due = await dueStacks(survey, stacks, since);
  if (due.size === 0) await rememberLook(survey, due);
  return of(stacks.filter(({ name }) => due.has(name)));
}
