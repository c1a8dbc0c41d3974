/** The outputs that a plan will leave. A state cannot hold what is not known yet, so a marker takes its place. */

import { digestOfData } from "../base/digest.ts";
import { UNKNOWN, type Value } from "../hcl/stack-view.ts";
import type { ChangeJson, OutputJson, PlanJson } from "./json.ts";
import { hasUnknown, isMap, mapValues } from "./values.ts";
import { withUnknowns } from "./view.ts";

export const MARKER = "tfgate0unknown0";
const MARKERS = new RegExp(`[\\da-f]*${MARKER}`, "gi");

export function holdsMarker(data: unknown): boolean {
  return (JSON.stringify(data) ?? "").toLowerCase().includes(MARKER);
}

export function withoutMarkers(text: string): string {
  return text.replace(MARKERS, "(known after apply)");
}

export function changedOutputs({ output_changes = {} }: PlanJson): Map<string, ChangeJson> {
  return new Map(Object.entries(output_changes).filter(([, { actions }]) => actions.join() !== "no-op"));
}

/** As a state and `output -json` hold them. No two markers are equal, and another `seed` gives others, of another length. */
export function outputsAfter(plan: PlanJson, seed: string): Record<string, OutputJson> {
  const outputs = new Map(Object.entries(plan.prior_state?.values?.outputs ?? {}));
  let count = 0;
  const marked = (value: Value): unknown => {
    if (value === UNKNOWN) return digestOfData([seed, count++]).slice(0, 12 + (seed.length % 32)) + MARKER;
    if (Array.isArray(value)) return value.map(marked);
    return isMap(value) ? mapValues(value, marked) : value;
  };
  for (const [name, { after, after_unknown, after_sensitive }] of Object.entries(plan.output_changes ?? {})) {
    const planned = withUnknowns(after, after_unknown);
    const value = marked(planned);
    // A plan gives the type only of what is wholly known.
    const { type = typeOf(value), sensitive } = (!hasUnknown(planned) && plan.planned_values?.outputs?.[name]) || {};
    if (value === null) outputs.delete(name);
    else outputs.set(name, { value, type, sensitive: Boolean(sensitive || after_sensitive) });
  }
  return Object.fromEntries(outputs);
}

function typeOf(value: unknown): unknown {
  if (Array.isArray(value)) return ["tuple", value.map(typeOf)];
  if (isMap(value)) return ["object", mapValues(value, typeOf)];
  return value === null ? "dynamic" : typeof value === "boolean" ? "bool" : typeof value;
}
