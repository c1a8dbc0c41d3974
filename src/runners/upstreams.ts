/** The plans of other stacks that a context carries, for the runners that are opened with it. */

import type { Context } from "../base/context.ts";
import { refusal } from "../base/errors.ts";
import { abridged } from "../base/wording.ts";
import type { StackSettings } from "../formats/records.ts";
import type { Value } from "../hcl/stack-view.ts";
import { hasMark } from "../plan/change.ts";
import type { PlanJson } from "../plan/json.ts";
import { changedOutputs } from "../plan/outputs.ts";
import { nameOfStack } from "../stacks/stack.ts";

/** A stack of this repository, and the `show -json` of its plan, which may itself be a forecast. */
export interface Upstream {
  stack: StackSettings;
  plan: PlanJson;
}

const UPSTREAMS = Symbol("upstreams");

type Foreseeing = Context & { [UPSTREAMS]?: readonly Upstream[] };

/** A runner that is opened with this context plans a real target as if those plans were applied, and never applies. */
export function foreseeing(context: Context, upstreams: readonly Upstream[]): Context {
  return { ...context, [UPSTREAMS]: upstreams.filter(({ plan }) => changedOutputs(plan).size > 0) } as Foreseeing;
}

/** Those whose outputs change. */
export function upstreamsOf(context: Context): readonly Upstream[] {
  return (context as Foreseeing)[UPSTREAMS] ?? [];
}

export function requireNoForecast(context: Context): void {
  if (!(context as Foreseeing)[UPSTREAMS]) return;
  const message = "This plan is a forecast from outputs that other stacks do not have yet, and is never applied.";
  throw refusal("plan/stale", message, "Apply those stacks, then plan this one again.");
}

/** The way out where a stack cannot be planned from values that are not known yet. */
export function howToKnow(context: Context): string {
  const isOpen = ({ plan }: Upstream): boolean =>
    Object.values(plan.output_changes ?? {}).some(({ after_unknown }) => hasMark((after_unknown ?? null) as Value));
  const names = upstreamsOf(context).flatMap((upstream) => (isOpen(upstream) ? nameOfStack(upstream.stack) : []));
  return `Some outputs of ${abridged(names)} are not known until it is applied. Merge that change first, in a request of its own.`;
}
