/** The two statuses of a request's commit, which branch protection can require. */

import { abridged, counted } from "../base/wording.ts";
import type { Publication } from "./review.ts";

export interface CommitStatus {
  name: string;
  state: "success" | "pending" | "failure";
  text: string;
}

/** Nobody can sign for a merge queue's commit, so there a missing signature fails instead of waiting. */
export function statusesOf({ stacks }: Pick<Publication, "stacks">, { isQueued = false } = {}): CommitStatus[] {
  const offers = stacks.flatMap(({ offer }) => offer ?? []);
  const stopped = stacks.flatMap(({ stack, offer }) => (offer ? [] : stack));
  const waiting = offers.flatMap(({ stack, approvals_missing }) => (approvals_missing > 0 ? stack : []));
  const total = (name: "add" | "change" | "destroy"): number =>
    offers.reduce((sum, { plan }) => sum + plan.summary.counts[name], 0);
  const planned = `${counted(offers.length, "stack")}: +${total("add")} ~${total("change")} -${total("destroy")}`;
  const signers = [...new Set(offers.flatMap(({ approved_by }) => approved_by))];
  const unsigned = [...waiting, ...stopped];
  return [
    stopped.length > 0
      ? { name: "tfgate/plan", state: "failure", text: `No plan to sign for ${abridged(stopped)}` }
      : { name: "tfgate/plan", state: "success", text: offers.length > 0 ? planned : "No stack changes" },
    {
      name: "tfgate/signatures",
      ...(unsigned.length > 0
        ? { state: isQueued ? "failure" : "pending", text: `Signatures are missing for ${abridged(unsigned)}` }
        : { state: "success", text: signers.length > 0 ? `Signed by ${abridged(signers)}` : "None is needed" }),
    },
  ];
}
