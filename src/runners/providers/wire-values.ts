/** A resource's values as a provider reads them: MessagePack, with every attribute present and of the schema's type. */
import { ExtData, encode } from "@msgpack/msgpack";
import { canonicalJson } from "../../base/digest.ts";
import { LIMITS } from "../../base/limits.ts";
import type { BlockSchema, NestedBlockSchema, ValueType } from "../../formats/provider-schema.ts";
import { asBoolean, asNumber, asString, exact } from "../../hcl/evaluate/convert.ts";
import { compareText, INVALID, invalid, UNDECIDED } from "../../hcl/evaluate/datum.ts";
import { UNKNOWN, type Value, type Values } from "../../hcl/stack-view.ts";
import { hasUnknown, isMap, mapValues } from "../../plan/values.ts";

export const UNKNOWN_ON_WIRE: ExtData = new ExtData(0, Uint8Array.of(0));

/** Throws where the values do not show what `validate` would send. */
export function encodeValues(values: Values, schema: BlockSchema): Uint8Array {
  return encode(onWire(blockOf(values, schema)), { maxDepth: LIMITS.nesting });
}

function onWire(value: Value): unknown {
  if (value === UNKNOWN) return UNKNOWN_ON_WIRE;
  if (Array.isArray(value)) return value.map(onWire);
  return isMap(value) ? mapValues(value, onWire) : value;
}

function fieldIn(object: Values, name: string): Value | undefined {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

function blockOf(values: Value, { attributes, blocks }: BlockSchema): Values {
  if (!isMap(values)) throw new Error("One of its nested blocks is no object.");
  if (Object.hasOwn(values, "dynamic") && !attributes.has("dynamic") && !blocks.has("dynamic"))
    throw new Error("Its dynamic blocks are written in JSON.");
  return Object.fromEntries([
    ...[...attributes].map(([name, { type }]) => [name, attributeOf(fieldIn(values, name) ?? null, type)]),
    ...[...blocks].map(([name, nested]) => [name, nestedOf(fieldIn(values, name) ?? [], nested)]),
  ]);
}

function nestedOf(written: Value, { nesting, content }: NestedBlockSchema): Value {
  if (written === UNKNOWN) return written;
  const items = Array.isArray(written) ? written : [written];
  if (nesting === "map")
    return mapValues<Value, Value>(Object.assign({}, ...items), (item) => blockOf(item, content()));
  const blocks = items.map((item) => blockOf(item, content()));
  if (nesting === "single") return blocks[0] ?? null;
  if (nesting === "group") return blocks[0] ?? blockOf({}, content());
  return nesting === "set" ? setOf(blocks) : blocks;
}

/** A value of the wrong type is for the module's own rules to find. */
function attributeOf(value: Value, type: ValueType): Value {
  try {
    return conformed(value, type);
  } catch (thrown) {
    if (thrown === INVALID || thrown === UNDECIDED) return UNKNOWN;
    throw thrown;
  }
}

function conformed(value: Value, type: ValueType): Value {
  if (value === null || value === UNKNOWN) return value;
  if (type === "string") return asString(value).normalize();
  if (type === "number") return exact(asNumber(value));
  if (type === "bool") return asBoolean(value);
  // It would have to carry its type, and our values do not tell a list from a tuple.
  if (type === "dynamic") return UNKNOWN;
  if (type[0] === "map" || type[0] === "object") {
    if (!isMap(value)) return invalid();
    if (type[0] === "map") return mapValues(value, (item) => conformed(item, type[1]));
    return mapValues(type[1] as Record<string, ValueType>, (field, name) =>
      conformed(fieldIn(value, name) ?? null, field),
    );
  }
  if (!Array.isArray(value)) return invalid();
  if (type[0] === "tuple") return type[1].map((item, index) => conformed(value[index] ?? null, item));
  const items = value.map((item) => conformed(item, type[1]));
  return type[0] === "set" ? setOf(items) : items;
}

/** The engine merges equal members, and a provider rejects a set that repeats one. Sorted, equal sets look alike. */
function setOf(items: readonly Value[]): Value[] {
  const known = new Map<string, Value>(
    items.filter((item) => !hasUnknown(item)).map((item) => [canonicalJson(item), item]),
  );
  const sorted = [...known].sort(([left], [right]) => compareText(left, right));
  return [...sorted.map(([, item]) => item), ...items.filter(hasUnknown)];
}
