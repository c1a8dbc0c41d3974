/** For an audit: whether what was signed in advance covered a plan, as far as the ledger shows without the plan key. */

import type { Context } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { objectionTo } from "../../checks/standing.ts";
import { readStored, StoredEnd } from "../../formats/ledger.ts";
import type { Approval } from "../../formats/records.ts";
import type { Applied } from "../../formats/trail.ts";
import { ENDED, folderFor, readEntry, waitingBefore } from "../../project/ledger/ledger.ts";
import type { RulesAt } from "../gates/earlier-rules.ts";
import { shownDifference } from "../offers/alike.ts";
import { readJobOffer } from "../offers/offer.ts";
import { folderOfRule, standingAt } from "../standing/in-force.ts";
import { openArchive } from "./copies.ts";

export async function faultInAdvance(
  context: Context,
  { stack, plan, at }: Applied,
  { through: { digest, standing } = { digest: "" } }: Approval,
  rulesAt: RulesAt,
): Promise<string | undefined> {
  const { ledger } = await openArchive(context, context.cwd);
  const offer = await readJobOffer(context, ledger, folderFor(stack, plan));
  if (!offer) return "the ledger lacks that plan";
  if (!standing) {
    const folder = folderFor(stack, digest);
    const earlier = waitingBefore(ledger, offer).includes(folder) && (await readJobOffer(context, ledger, folder));
    return earlier ? shownDifference(earlier, offer) : "the signed plan was not waiting";
  }
  const { rule } = standingAt((await rulesAt({ commit: offer.base })).root, standing) ?? {};
  if (!rule?.stacks.includes(stack) || digestOfData(rule) !== digest)
    return `the protected branch had no standing approval ${standing} for this stack before the change`;
  const end = readStored(StoredEnd, await readEntry(context, ledger, folderOfRule(rule), ENDED));
  return end && end.at < at ? `${standing} had been revoked` : objectionTo(rule, offer);
}
