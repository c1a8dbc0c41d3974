/** Putting a waiver, its signatures and its end on the ledger. */

import type { Context } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { refusal } from "../../base/errors.ts";
import { longCodeOf } from "../../engine/state.ts";
import type { Approval } from "../../formats/records.ts";
import type { Waiver } from "../../formats/waivers.ts";
import { isShared, loadConfig } from "../../project/config.ts";
import { ENDED, entryFor, folderFor } from "../../project/ledger/ledger.ts";
import type { Addition } from "../../project/ledger/write.ts";
import type { WaiverStatus } from "../../report/review.ts";
import { completeApproval, type Terms } from "../gates/lapses.ts";
import { type Assent, plainApproval } from "../gates/plan-approvals.ts";
import { type Archive, openArchive } from "../trail/copies.ts";
import { record } from "../trail/record.ts";
import { WAIVERS } from "../trail/waivers.ts";
import { policyOfWaivers } from "./in-force.ts";
import { standingOf, termsOfWaiver } from "./standing.ts";

export async function termsFor(root: string, waiver: Waiver): Promise<Terms> {
  return termsOfWaiver(root, waiver, await policyOfWaivers(root, await loadConfig(root), waiver.directory));
}

export function filesOfWaiver(waiver: Waiver, approval?: Approval): Addition["files"] {
  const folder = folderFor(WAIVERS, digestOfData(waiver));
  return {
    [`${folder}/waiver.json`]: { version: 1, waiver },
    ...(approval && { [`${folder}/${entryFor("approval", approval)}`]: { version: 1, approval } }),
  };
}

export function filesOfEnds(context: Context, waivers: readonly Waiver[], reason: string): Addition["files"] {
  const end = { version: 1, by: context.actor.name, at: context.now().toISOString(), reason };
  const ends = waivers.map((waiver) => ({
    ...filesOfWaiver(waiver),
    [`${folderFor(WAIVERS, digestOfData(waiver))}/${ENDED}`]: end,
  }));
  return Object.assign({}, ...ends);
}

export async function statusOfWaiver(context: Context, root: string, waiver: Waiver): Promise<WaiverStatus> {
  const { counting, missing } = await standingOf(
    await openArchive(context, root),
    waiver,
    await termsFor(root, waiver),
  );
  return {
    waiver,
    code: longCodeOf(digestOfData(waiver)),
    approved_by: counting.map(({ approver }) => approver),
    approvals_missing: missing,
    is_shared: isShared(root, await loadConfig(root)),
  };
}

/** Repeating it changes nothing. */
export async function signWaiver(archive: Archive, waiver: Waiver, assent: Assent): Promise<WaiverStatus> {
  const { context } = archive;
  const terms = await termsFor(context.cwd, waiver);
  const { counting: others, isEnded } = await standingOf(archive, waiver, terms);
  if (isEnded)
    throw refusal("waiver/not-found", `The waiver ${waiver.id} has ended.`, "Make a new one with `tfgate waive`.");
  const plain = plainApproval(context, digestOfData(waiver), assent);
  if (!others.some(({ approver }) => approver === plain.approver)) {
    const signed = { ...terms, policy: { ...terms.policy, signed: true } };
    const approval = await completeApproval(context, plain, {
      terms: signed,
      others: others.filter((other) => other.signed),
      key: assent.key,
    });
    await record(context, { message: `Approve the waiver ${waiver.id}`, files: filesOfWaiver(waiver, approval) });
  }
  return statusOfWaiver(context, context.cwd, waiver);
}
