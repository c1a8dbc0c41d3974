/** Signatures that were given before a pipeline's plan was made: for an earlier plan like it, or as a standing approval. */

import type { Context } from "../../base/context.ts";
import { abridged } from "../../base/wording.ts";
import type { Approval } from "../../formats/records.ts";
import { filesIn, isRevoked, type Ledger, waitingBefore } from "../../project/ledger/ledger.ts";
import { standingNames } from "../../project/standing.ts";
import { signaturesIn } from "../gates/signatures.ts";
import { standingFor } from "../standing/in-force.ts";
import { differenceFrom, type HiddenJudge, resolves } from "./alike.ts";
import { type JobOffer, readJobOffer } from "./offer.ts";

export interface InAdvance {
  /** Their signatures are not verified yet. */
  approvals: Approval[];
  /** Why others do not hold for this plan. */
  notes: string[];
}

interface Inquiry {
  ledger: Ledger;
  offer: JobOffer;
  /** Each holds a `.tfgate/` of the protected branch: as it is now, and as it was before the change. */
  roots: readonly string[];
  judgeHidden: HiddenJudge;
}

/** A quick look, for callers that go through many stacks. */
export function mayHaveInAdvance(root: string, ledger: Ledger, offer: Pick<JobOffer, "stack" | "folder">): boolean {
  return standingNames(root).length > 0 || waitingBefore(ledger, offer).some((folder) => hasSignatures(ledger, folder));
}

export async function signedInAdvance(context: Context, inquiry: Inquiry): Promise<InAdvance> {
  const { ledger, offer, roots } = inquiry;
  const found = [await carried(context, inquiry), await standingFor(context, { ledger, offer, roots })];
  const all: InAdvance = { approvals: [], notes: found.flatMap(({ notes }) => notes) };
  for (const approval of found.flatMap(({ approvals }) => approvals)) {
    if (await isTakenBack(context, inquiry, approval))
      all.notes.push(`The approval of ${approval.approver} was revoked.`);
    else all.approvals.push(approval);
  }
  return all;
}

async function carried(context: Context, { ledger, offer, judgeHidden }: Inquiry): Promise<InAdvance> {
  const found: InAdvance = { approvals: [], notes: [] };
  for (const folder of waitingBefore(ledger, offer)) {
    const given = (await signaturesIn(context, ledger, folder)).filter(({ emergency }) => !emergency);
    const earlier = given.length > 0 && (await readJobOffer(context, ledger, folder));
    if (!earlier) continue;
    const difference = await differenceFrom(context, { ledger, earlier, offer }, judgeHidden);
    const through = { digest: earlier.plan.digest, ...(resolves(offer, earlier) && { forecast: true as const }) };
    if (!difference) found.approvals.push(...given.map((each) => ({ ...each, digest: offer.plan.digest, through })));
    else if (found.notes.length === 0 && isOfSameRequest(earlier, offer)) {
      const names = abridged([...new Set(given.map(({ approver }) => approver))]);
      found.notes.push(`${names} signed the plan ${earlier.code}, which does not cover this one: ${difference}.`);
    }
  }
  return found;
}

/** No later push brings it back. A standing approval is taken back only from that one request. */
async function isTakenBack(context: Context, { ledger, offer }: Inquiry, approval: Approval): Promise<boolean> {
  for (const folder of [offer.folder, ...waitingBefore(ledger, offer)]) {
    if (!isRevoked(ledger, folder, approval)) continue;
    const there = approval.through?.standing && (await readJobOffer(context, ledger, folder));
    if (!there || isOfSameRequest(there, offer)) return true;
  }
  return false;
}

export function isOfSameRequest(one: JobOffer, other: JobOffer): boolean {
  return one.plan.binding.change?.request === other.plan.binding.change?.request;
}

export function hasSignatures(ledger: Ledger, folder: string): boolean {
  return filesIn(ledger, folder, "approval-").length > 0;
}
