/** Whether a value is what an earlier one became, once the unknown parts of that were known. */

import { UNKNOWN, type Value } from "../hcl/stack-view.ts";
import { groupBy, hasUnknown, isEmpty, isMap } from "./values.ts";

interface Place {
  /** The names that lead here, as in `lists`. */
  path: string;
  /** Where items are known to keep their order. */
  lists: ReadonlySet<string>;
  /** Within a block that held an unknown, the older SDK writes "not set" now as null, and now as an empty value. */
  isLoose?: boolean;
}

export function fulfils(forecast: Value, real: Value, place: Place = { path: "", lists: new Set() }): boolean {
  if (forecast === UNKNOWN || forecast === real) return true;
  const { path, lists, isLoose = false } = place;
  if (forecast === null || real === null) return isLoose && isBlank(forecast) && isBlank(real);
  if (isMap(forecast) && isMap(real)) {
    const keys = Object.keys(forecast);
    const holds = (key: string): boolean =>
      Object.hasOwn(real, key) && fulfils(at(forecast, key), at(real, key), { ...place, path: `${path}.${key}` });
    return keys.length === Object.keys(real).length && keys.every(holds);
  }
  if (!Array.isArray(forecast) || !Array.isArray(real) || forecast.length !== real.length) return false;
  const fits = (item: Value, other: Value): boolean =>
    fulfils(item, other, { ...place, isLoose: isLoose || (isMap(item) && hasUnknown(item)) });
  if (forecast.every((item, index) => fits(item, at(real, index)))) return true;
  const mayBeSet = forecast.length > 1 && !lists.has(path) && isInSetOrder(forecast) && isInSetOrder(real);
  return mayBeSet && hasUnknown(forecast) && pairsOff(forecast, real, fits);
}

function isBlank(value: Value): boolean {
  return isEmpty(value) || value === false || value === 0;
}

function at(value: Value, step: string | number): Value {
  return typeof value === "object" && value && Object.hasOwn(value, step)
    ? ((value as Record<string, Value>)[step] ?? null)
    : null;
}

/** A plan writes sets and lists alike, but a set always in one order. What is in any other is a list. */
function isInSetOrder(items: readonly Value[]): boolean {
  return items.slice(1).every((next, index) => {
    const item = items[index] ?? null;
    if (next === UNKNOWN || next === null) return true;
    // A set holds values of one type.
    if (item === UNKNOWN || item === null || typeof item !== typeof next) return false;
    return typeof item === "object" ? orderOf(item, next) !== "after" : item < next;
  });
}

/** The engines sort the blocks of a set by their text, with the arguments in the order of their names. */
function orderOf(one: Value, other: Value): "before" | "after" | "untold" | undefined {
  if (one === other) return undefined;
  if (typeof one !== typeof other || one === null || other === null) return "untold";
  if (typeof one !== "object") return `${JSON.stringify(one)};` < `${JSON.stringify(other)};` ? "before" : "after";
  const stepsOf = (value: Value): string[] =>
    isMap(value) ? Object.keys(value).sort() : Object.keys(value as Value[]);
  if (stepsOf(one).join() !== stepsOf(other).join()) return "untold";
  for (const step of stepsOf(one)) {
    const order = orderOf(at(one, step), at(other, step));
    if (order) return order;
  }
  return undefined;
}

/** For each item. A set that takes more is told as different, so that no plan can make this slow. */
const MOST_TRIES = 64;

/** Whether each item has a partner of its own. One that finds none free takes another's, if that one can move on. */
function pairsOff(forecast: Value[], real: Value[], fits: (item: Value, other: Value) => boolean): boolean {
  let tries = MOST_TRIES * (forecast.length + MOST_TRIES);
  const candidates = new Map<number, { all: number[]; free: number[] }>();
  for (const alike of groupBy(forecast.keys(), (index) => JSON.stringify(knownPaths(at(forecast, index)))).values()) {
    tries -= real.length;
    if (tries < 0) return false;
    const paths = knownPaths(at(forecast, alike[0] ?? 0));
    const keyOf = (item: Value): string => JSON.stringify(paths.map((path) => outlineOf(path.reduce(at, item))));
    const groups = groupBy(real.keys(), (index) => keyOf(at(real, index)));
    const byKey = new Map([...groups].map(([key, all]) => [key, { all, free: all.toReversed() }]));
    for (const index of alike) candidates.set(index, byKey.get(keyOf(at(forecast, index))) ?? { all: [], free: [] });
  }
  const partners = new Map<number, number>();
  const seat = (index: number, seen: Set<number>): boolean => {
    const { all = [], free = [] } = candidates.get(index) ?? {};
    const suits = (other: number): boolean => tries-- > 0 && fits(at(forecast, index), at(real, other));
    const isVacated = (other: number): boolean => {
      if (tries-- < 0 || seen.has(other) || seen.size > MOST_TRIES || !suits(other)) return false;
      return seat(partners.get(other) ?? index, seen.add(other));
    };
    while (partners.has(free.at(-1) ?? -1)) free.pop();
    const partner = free.findLast((other) => suits(other) && !partners.has(other)) ?? all.find(isVacated);
    if (partner !== undefined) partners.set(partner, index);
    return partner !== undefined;
  };
  return forecast.every((_item, index) => seat(index, new Set()));
}

/** The places in an item that are wholly known, and that no new order of a set within it can move. */
function knownPaths(value: Value): string[][] {
  if (!hasUnknown(value)) return [[]];
  const steps = isMap(value) || (Array.isArray(value) && value.length === 1) ? Object.keys(value).sort() : [];
  return steps.flatMap((step) => knownPaths(at(value, step)).map((path) => [step, ...path]));
}

/** Equal for values that differ only in how they write "not set". */
function outlineOf(value: Value): unknown {
  if (isBlank(value)) return null;
  if (Array.isArray(value)) return value.map(outlineOf);
  return isMap(value)
    ? Object.keys(value)
        .sort()
        .map((key) => [key, outlineOf(at(value, key))])
    : value;
}
