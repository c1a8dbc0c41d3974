/** The words for what was asked, and for who reviewed it. */

import { longCodeOf } from "../engine/state.ts";
import type { Through } from "../formats/records.ts";
import type { Asked } from "./review.ts";

export const MOST_OF_A_REQUEST = 1200;
export const DROPPED = "Requirements dropped since the last decision";

export function titleOfAsked({ relayed_by }: Asked): string {
  return relayed_by ? `Request, as ${relayed_by} passed it on` : "Request";
}

export function droppedText({ text, now }: Asked["dropped"][number]): string {
  return now ? `${text} (now: ${now})` : text;
}

export function titleOfReview(reviewer: string | undefined): string {
  return reviewer ? `Independent review, by ${reviewer}` : "Review, not known to be independent";
}

/** What a signature was given for, where that was not the plan itself. */
export function throughText({ digest, forecast, standing }: Through): string {
  return standing
    ? `by the standing approval ${standing}`
    : `for the ${forecast ? "forecast" : "earlier plan"} ${longCodeOf(digest)}`;
}
