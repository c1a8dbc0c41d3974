/** A plan writes sets and lists alike. Only a provider's schema tells where the order of items means something. */

import type { Context } from "../../base/context.ts";
import type { BlockSchema, ValueType } from "../../formats/provider-schema.ts";
import type { Value } from "../../hcl/stack-view.ts";
import type { PlanJson } from "../../plan/json.ts";
import { hasUnknown, isMap, itemsOf } from "../../plan/values.ts";
import { withUnknowns } from "../../plan/view.ts";
import { folderOf, type Stack } from "../../stacks/stack.ts";
import { providerLoader } from "./providers.ts";

/** Gives each change of the plan its `open_lists`, where the schema is at hand. */
export async function noteOpenLists(
  context: Context,
  stack: Stack,
  { resource_changes = [] }: PlanJson,
): Promise<void> {
  const load = providerLoader(context, stack.engine);
  for (const entry of resource_changes) {
    const values = withUnknowns(entry.change.after, entry.change.after_unknown);
    if (entry.mode !== "managed" || !entry.provider_name || !mayBeReordered(values)) continue;
    const provider = await load({ source: entry.provider_name, directory: folderOf(stack) });
    const schema = "reason" in provider ? undefined : provider.type("resource", entry.type);
    if (schema) entry.open_lists = [...new Set(listsIn(values, typeOfBlock(schema, [values]), ""))];
  }
}

function mayBeReordered(value: Value): boolean {
  if (Array.isArray(value) && value.length > 1) return hasUnknown(value);
  return typeof value === "object" && value !== null && Object.values(value).some(mayBeReordered);
}

/** Without the blocks that no instance has: a schema can be vast. */
function typeOfBlock({ attributes, blocks }: BlockSchema, instances: Value[]): ValueType {
  const nested = [...blocks].flatMap(([name, { nesting, content }]): [string, ValueType][] => {
    const inner = instances.flatMap((instance) => (isMap(instance) ? itemsOf(instance[name]) : []));
    if (inner.length === 0 || nesting === "map") return [];
    const type = typeOfBlock(content(), inner);
    return [[name, nesting === "list" || nesting === "set" ? [nesting, type] : type]];
  });
  return ["object", Object.fromEntries([...[...attributes].map(([name, { type }]) => [name, type]), ...nested])];
}

function listsIn(value: Value, type: ValueType | undefined, path: string): string[] {
  if (typeof type !== "object" || !mayBeReordered(value)) return [];
  if (type[0] === "tuple") return [path];
  if (Array.isArray(value) && type[0] !== "object")
    return [...(type[0] === "list" ? [path] : []), ...value.flatMap((item) => listsIn(item, type[1], path))];
  return Object.entries(isMap(value) ? value : {}).flatMap(([key, item]) =>
    listsIn(item, type[0] === "object" ? type[1][key] : type[1], `${path}.${key}`),
  );
}
