/** The same change in several environments is told once, and then what each has besides. Nothing is left out. */

import type { Finding } from "../../base/finding.ts";
import { abridged } from "../../base/wording.ts";
import type { ShownOutput } from "../../formats/changes.ts";
import { groupBy } from "../../plan/values.ts";
import { type OfferStatus, type Publication, type ReviewedChange, shownRows } from "../review.ts";
import type { Layout } from "../text/changes.ts";
import { aroundChanges, changeRows, contextBlocks, planBlocks, targetRows } from "../text/review.ts";
import { type Block, blocks, type Style, section, table } from "../text/style.ts";

export type Entry = Publication["stacks"][number];
type Row = ReviewedChange | ShownOutput;

const LAPSES = "Signatures that do not count";
const MOST_NAMES = 20;

/** Stacks go together while half of each one's rows have something that all share. At most `most` groups are begun. */
export function foldStacks(entries: readonly Entry[], most: number): Entry[][] {
  const groups: { entries: Entry[]; shared: [fact: string, row: string][]; mostRows: number }[] = [];
  for (const entry of entries) {
    const rows = entry.offer && !entry.problem ? rowsOf(entry.offer) : [];
    const own = new Map(rows.flatMap((row) => factsOf(row).map((fact) => [fact, keyOf(row)] as const)));
    const group = groups.find(({ shared, mostRows }) => {
      const common = new Set(shared.flatMap(([fact, row]) => (own.has(fact) ? row : [])));
      return common.size > 0 && 2 * common.size >= Math.max(mostRows, rows.length);
    });
    if (group) {
      group.entries.push(entry);
      group.shared = group.shared.filter(([fact]) => own.has(fact));
      group.mostRows = Math.max(group.mostRows, rows.length);
    } else if (groups.length < most) groups.push({ entries: [entry], shared: [...own], mostRows: rows.length });
  }
  return groups.map((group) => group.entries);
}

export function reviewText(given: readonly OfferStatus[], style: Style): string {
  const offers = withCommonFindings(given);
  const [first] = offers;
  if (!first) return "";
  const elsewhere = `\`tfgate ci show ${offers.length > 1 ? "CODE" : first.code}\``;
  const layout: Layout = { style, elsewhere, withoutValues: `The values do not fit here: ${elsewhere} has them.` };
  const planOf = ({ plan, var_files }: OfferStatus): OfferStatus["plan"] => ({ ...plan, var_files });
  if (offers.length === 1)
    return blocks(...planBlocks(first, planOf(first), layout), section(LAPSES, first.lapses, style));
  const once = (partsOf: (offer: OfferStatus) => Block[]): Block[] => toldOnce(offers, offers.map(partsOf));
  const around = (offer: OfferStatus): ReturnType<typeof aroundChanges> =>
    aroundChanges({ ...offer, summary: offer.plan.summary }, layout);
  const { shared, own } = split(offers.map(rowsOf));
  const linesOf = (rows: Row[]): string =>
    changeRows(
      rows.filter((row) => "address" in row),
      rows.filter((row) => "name" in row),
      layout,
    );
  const besides = own.map(linesOf);
  return blocks(
    ...once((offer) => around(offer).before),
    shared.length > 0 && `In each of them\n${linesOf(shared)}`,
    ...byText(offers, besides).map(([text, names]) => `Besides, in ${names}\n${text}`),
    ...once((offer) => [...around(offer).after, ...contextBlocks(offer, planOf(offer), layout, [])]),
    table(
      "Applies to",
      rowsToldOnce(offers, (offer) => targetRows(planOf(offer), offer)),
      style,
    ),
    table(
      LAPSES,
      rowsToldOnce(offers, ({ lapses }) => lapses.map((lapse) => [lapse])),
      style,
    ),
  );
}

function rowsOf(offer: OfferStatus): Row[] {
  const { changes, outputs } = shownRows(offer, offer.plan.summary);
  return [...changes, ...outputs];
}

/** All that a row says, but for its values. */
function keyOf(row: Row): string {
  return JSON.stringify({ ...row, values: undefined, warned: undefined });
}

/** One for each value, or else for the row as a whole. */
function factsOf(row: Row): string[] {
  const key = keyOf(row);
  return row.values.length > 0 ? row.values.map((value) => key + JSON.stringify(value)) : [key];
}

/** What all of the lists have, down to single values, and what is left of each. */
function split(lists: readonly Row[][]): { shared: Row[]; own: Row[][] } {
  const common = inAll(lists.map((rows) => rows.flatMap(factsOf)));
  const part =
    (isShared: boolean) =>
    (row: Row): Row[] => {
      const belongs = factsOf(row).map((fact) => common.has(fact) === isShared);
      return belongs.includes(true) ? [{ ...row, values: row.values.filter((_value, at) => belongs[at]) }] : [];
    };
  return { shared: (lists[0] ?? []).flatMap(part(true)), own: lists.map((rows) => rows.flatMap(part(false))) };
}

/** The keys that each list has exactly once. */
function inAll(lists: readonly string[][]): Set<string> {
  const singles = lists.flatMap((keys) =>
    [...groupBy(keys, (key) => key)].flatMap(([key, { length }]) => (length === 1 ? key : [])),
  );
  return new Set(
    [...groupBy(singles, (key) => key)].flatMap(([key, { length }]) => (length === lists.length ? key : [])),
  );
}

/** Each part once if all stacks have it alike, and otherwise with the stacks that have it. */
function toldOnce(offers: readonly OfferStatus[], parts: readonly Block[][]): Block[] {
  return (parts[0] ?? []).flatMap((part, index) => {
    const texts = parts.map((own) => own[index] || "");
    if (texts.every((text) => text === texts[0])) return part;
    return byText(offers, texts).map(([text, names]) => `In ${names}:${/^\s/.test(text) ? "\n" : " "}${text}`);
  });
}

/** Each row once, followed by the stacks that have it unless all do. Those of one label stay together. */
function rowsToldOnce(offers: readonly OfferStatus[], rowsFor: (offer: OfferStatus) => string[][]): string[][] {
  const all = offers.flatMap((offer) => rowsFor(offer).map((row) => ({ row, stack: offer.stack })));
  const told = [...groupBy(all, ({ row }) => row.join()).values()].map((alike) => {
    const [label = "", ...rest] = alike[0]?.row ?? [];
    const where =
      alike.length < offers.length
        ? ` (${abridged(
            alike.map(({ stack }) => stack),
            MOST_NAMES,
          )})`
        : "";
    return rest.length > 0 ? [label, rest.join(" ") + where] : [label + where];
  });
  return [...groupBy(told, ([label]) => label).values()].flat();
}

function byText(offers: readonly OfferStatus[], texts: readonly string[]): [text: string, names: string][] {
  const groups = groupBy(offers.keys(), (index) => texts[index] ?? "");
  groups.delete("");
  const namesOf = (indexes: number[]): string[] => indexes.map((index) => offers[index]?.stack ?? "");
  return [...groups].map(([text, indexes]) => [text, abridged(namesOf(indexes), MOST_NAMES)]);
}

/** Environments that are copies of each other have one finding in several files. The first stands for all. */
function withCommonFindings(offers: readonly OfferStatus[]): OfferStatus[] {
  const firsts = new Map<string, Finding>();
  const common = (finding: Finding): Finding => {
    const key = JSON.stringify([finding.code, finding.severity, finding.address ?? finding.file, finding.summary]);
    if (!firsts.has(key)) firsts.set(key, finding);
    return firsts.get(key) ?? finding;
  };
  if (offers.length === 1) return [...offers];
  return offers.map((offer) => ({ ...offer, plan: { ...offer.plan, findings: offer.plan.findings.map(common) } }));
}
