/** Which stacks a run of the plan pipeline looks at, and which of them one job must plan in turn. */

import type { Context } from "../base/context.ts";
import type { Unchecked } from "../base/finding.ts";
import { groupBy } from "../plan/values.ts";
import type { JobLedger } from "../project/ledger/ledger.ts";
import { listStacks } from "../project/stacks.ts";
import { type ListedStack, type StackList, stacksNamed } from "../stacks/list.ts";
import { stacks } from "../workflow/stacks.ts";
import { wordsOf } from "./job.ts";

export interface Scope {
  list: StackList;
  /** Those that a run started by hand names in TFGATE_STACKS, or else those that the change touches. */
  touched: Set<string>;
  /** With all that depend on them, which are planned if an output that they read changes. In the order of their applies. */
  stacks: ListedStack[];
  unchecked: Unchecked[];
}

export async function scopeOfRun(context: Context, ledger: JobLedger): Promise<Scope> {
  const list = await listStacks(context.cwd);
  const named = wordsOf(context.env.TFGATE_STACKS).flatMap((name) => stacksNamed(list.stacks, name));
  const asked =
    named.length > 0 ? { stacks: named, unchecked: [] } : await stacks(context, { changed: ledger.protected });
  const touched = new Set(asked.stacks.map(({ name }) => name));
  return { list, touched, stacks: withDependants(list.stacks, touched), unchecked: asked.unchecked };
}

/** `all` is in the order of the applies, and so is the result. */
export function withDependants(all: readonly ListedStack[], names: ReadonlySet<string>): ListedStack[] {
  const reached = new Set(names);
  for (const { name, depends_on } of all) if (depends_on.some((each) => reached.has(each))) reached.add(name);
  return all.filter(({ name }) => reached.has(name));
}

/** A plan's outputs may be secret, so they never leave their job: stacks that are linked stay together, in order. */
export function chainsOf(linked: readonly ListedStack[]): ListedStack[][] {
  const heads = new Map<string, string>();
  const headOf = (name: string): string => {
    const head = heads.get(name) ?? name;
    if (head !== name) heads.set(name, headOf(head));
    return heads.get(name) ?? name;
  };
  for (const { name, depends_on } of linked) {
    const [first = name, ...others] = depends_on.filter((each) => heads.has(each)).map(headOf);
    for (const other of [name, ...others]) heads.set(other, first);
  }
  return [...groupBy(linked, ({ name }) => headOf(name)).values()];
}
