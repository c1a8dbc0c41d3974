import { type Resource, UNKNOWN, type Value, type Values } from "../hcl/stack-view.ts";

export function isMap(value: unknown): value is Values {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The items of a list, unknown ones too. Anything else is one item, and nothing is none. */
export function itemsOf(value: Value | undefined): Value[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

/** The instances of a nested block. Unknown ones are left out. */
export function blocksOf(value: Value | undefined): Values[] {
  return itemsOf(value).filter(isMap);
}

/** The known strings in arguments that each hold one string or a list. */
export function stringsOf(...values: (Value | undefined)[]): string[] {
  return values.flat().filter((value) => typeof value === "string");
}

/** The known strings at any depth. */
export function leavesOf(value: Value | undefined): string[] {
  return typeof value === "object" && value ? Object.values(value).flatMap(leavesOf) : stringsOf(value);
}

export function hasUnknown(value: Value | undefined): boolean {
  if (typeof value !== "object" || value === null) return value === UNKNOWN;
  return Object.values(value).some(hasUnknown);
}

/** Providers write "not set" in all these ways. */
export function isEmpty(value: Value | undefined): boolean {
  if (value === undefined || value === null || value === "") return true;
  return typeof value === "object" && Object.keys(value).length === 0;
}

/** Deep equality, which is UNKNOWN only when the known parts are all equal. */
export function equal(left: Value, right: Value): boolean | typeof UNKNOWN {
  if (left === UNKNOWN || right === UNKNOWN) return UNKNOWN;
  if (typeof left !== "object" || typeof right !== "object" || !left || !right) return left === right;
  const keys = Object.keys(left);
  if (Array.isArray(left) !== Array.isArray(right) || keys.length !== Object.keys(right).length) return false;
  let result: boolean | typeof UNKNOWN = true;
  for (const key of keys) {
    const same = Object.hasOwn(right, key) && equal((left as Values)[key] ?? null, (right as Values)[key] ?? null);
    if (same === false) return false;
    if (same === UNKNOWN) result = UNKNOWN;
  }
  return result;
}

export const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** The object or list that a string holds as JSON, as policy documents and container definitions do. */
export function embeddedJson(text: string): Value | undefined {
  const first = text.trimStart()[0];
  if (first !== "{" && first !== "[") return undefined;
  try {
    return JSON.parse(text) as Value;
  } catch {
    return undefined;
  }
}

/** Whether Terraform still manages the resource after apply. */
export function remains({ mode, action }: Resource): boolean {
  return mode === "managed" && action !== "delete" && action !== "forget";
}

/** In a plan, an argument that the provider computes is unknown too, though the author left it out. */
export function isWritten({ references, lines }: Resource, argument: string): boolean {
  return argument in (lines ?? references);
}

/** The first that is a text and not empty. */
export function textOf(...values: (Value | undefined)[]): string | undefined {
  return stringsOf(...values).find(Boolean);
}

export function mapValues<Item, Result>(
  object: Readonly<Record<string, Item>>,
  change: (item: Item, key: string) => Result,
): Record<string, Result> {
  return Object.fromEntries(Object.entries(object).map(([key, item]) => [key, change(item, key)]));
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** JSON data, with each string in it changed. What stays the same is not copied. */
export function mapTexts<Data>(data: Data, change: (text: string) => string): Data {
  if (typeof data === "string") return change(data) as Data;
  if (typeof data !== "object" || data === null) return data;
  let copy: Data = data;
  for (const key in data) {
    const item = mapTexts(data[key], change);
    if (item === data[key]) continue;
    if (copy === data) copy = (Array.isArray(data) ? [...data] : { ...data }) as Data;
    copy[key] = item;
  }
  return copy;
}

/** Source may spell a bool as a string, which Terraform converts. */
export function isTrue(value: Value | undefined): boolean {
  return value === true || value === "true";
}

/** A pattern is a whole name, or the start of some followed by `*`. */
export function matchesAny(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
}
