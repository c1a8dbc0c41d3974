/** The reviews under a comment's table, within the room that a forge gives. */

import type { OfferStatus } from "../review.ts";
import { renderError } from "../text/findings.ts";
import { besidesChanges, sideEffectRows } from "../text/review.ts";
import { blocks, styleFor } from "../text/style.ts";
import { type Entry, foldStacks, reviewText } from "./fold.ts";
import { codeBlock, codes } from "./parts.ts";

const PLAIN = styleFor({}, {});
const LEAST_DETAIL_BYTES = 400;
const FRAME_BYTES = 2500;
/** More would bury the request's conversation. */
const MOST_OPEN = 3;

/** Among equals, the order stays. */
export function gravestFirst(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((left, right) => gravityOf(right) - gravityOf(left));
}

function gravityOf({ offer }: Entry): number {
  if (!offer) return 5;
  const { summary, data_stores } = offer.plan;
  const isOpening = offer.access?.gained.some(({ concern }) => concern);
  return [summary.counts.destroy, data_stores.length, besidesChanges(summary).length, isOpening].filter(Boolean).length;
}

/** One for each stack, or for several that change alike. */
export function detailsOf(entries: readonly Entry[], mostBytes: number): string[] {
  const room = mostBytes - FRAME_BYTES;
  const groups = foldStacks(entries, Math.floor(room / (LEAST_DETAIL_BYTES + FRAME_BYTES)));
  const shares = sharesOf(groups, room);
  return groups.map((group, index) => renderGroup(group, shares[index] ?? 0, index < MOST_OPEN));
}

/** Equal, but that the lines of what an apply runs get their room first. */
function sharesOf(groups: readonly Entry[][], room: number): number[] {
  let spare = room - groups.length * (LEAST_DETAIL_BYTES + FRAME_BYTES);
  const claims = groups.map((group) => {
    const lines = new Set(offersOf(group).map(({ plan }) => sideEffectRows(plan.summary, PLAIN)));
    const claim = Math.min(spare, Buffer.byteLength(codeBlock([...lines].join("\n"), Infinity)));
    spare -= claim;
    return claim;
  });
  return claims.map((claim) => LEAST_DETAIL_BYTES + FRAME_BYTES + claim + spare / groups.length);
}

function renderGroup(group: readonly Entry[], mostBytes: number, isOpen: boolean): string {
  const title = `${codes(group.map(({ stack }) => stack))}${group.length > 1 ? " change alike" : ""}`;
  const [opening, closing] = [`<details${isOpen ? " open" : ""}><summary>${title}</summary>`, "</details>"];
  const room = mostBytes - Buffer.byteLength(opening + closing) - 6;
  const problems = group.map(({ problem }) => problem && renderError(problem, PLAIN));
  const offers = offersOf(group);
  const whole = blocks(...problems, reviewText(offers, PLAIN));
  // The findings come last, and values must not crowd them out.
  const isTooLong = offers.length > 0 && Buffer.byteLength(codeBlock(whole, Infinity)) > room;
  const bare = offers.map((offer) => ({ ...offer, changes: undefined, output_changes: undefined }));
  return blocks(opening, codeBlock(isTooLong ? blocks(...problems, reviewText(bare, PLAIN)) : whole, room), closing);
}

/** A problem already says why a plan's signatures do not count. */
function offersOf(group: readonly Entry[]): OfferStatus[] {
  return group.flatMap(({ offer, problem }) => (offer ? { ...offer, lapses: problem ? [] : offer.lapses } : []));
}
