/** Planning a stack against the outputs that other stacks' plans will give. Such a plan is a forecast. */

import { changedOutputs } from "../plan/outputs.ts";
import type { ListedStack, StackList } from "../stacks/list.ts";
import { outputsTaken } from "../stacks/neighbours.ts";
import type { Upstream } from "./upstreams.ts";

export { foreseeing, type Upstream } from "./upstreams.ts";

/** From source alone, and true where that cannot tell. A dependency that is only declared reads nothing. */
export async function readsChangedOutputs(
  list: StackList,
  dependant: ListedStack,
  upstream: Upstream,
): Promise<boolean> {
  const changed = changedOutputs(upstream.plan);
  if (changed.size === 0) return false;
  const reads = await outputsTaken(list, dependant, upstream.stack);
  return reads === "any" || reads.some((name) => changed.has(name));
}
