/** A waiver needs the approvals that a plan of its stack needs. They lie on the ledger. */

import { digestOfData } from "../../base/digest.ts";
import { readText } from "../../base/system/files.ts";
import type { Approval } from "../../formats/records.ts";
import type { Waiver } from "../../formats/waivers.ts";
import { cached } from "../../project/cache.ts";
import { ENDED, filesIn, folderFor } from "../../project/ledger/ledger.ts";
import { workspacePath } from "../../project/paths.ts";
import type { ApprovalPolicy } from "../gates/approval-policy.ts";
import { lapsesAmong, type Terms, withoutLapsed } from "../gates/lapses.ts";
import { SIGNERS_FILE, signaturesIn } from "../gates/signatures.ts";
import type { Archive } from "../trail/copies.ts";
import { WAIVER_GATE, WAIVERS } from "../trail/waivers.ts";

export interface Standing {
  counting: Approval[];
  missing: number;
  /** It was revoked, and git has put it back. */
  isEnded: boolean;
}

/** Its own last day stands in the place of an approval's expiry. */
export function termsOfWaiver(root: string, { by }: Waiver, policy: ApprovalPolicy): Terms {
  return {
    root,
    policy: { ...policy, expires_after_hours: undefined, emergency: [] },
    requesters: [by],
    gate: WAIVER_GATE,
  };
}

export function standingOf({ context, ledger }: Archive, waiver: Waiver, terms: Terms): Promise<Standing> {
  const digest = digestOfData(waiver);
  const folder = folderFor(WAIVERS, digest);
  const today = context.now().toISOString().slice(0, 10);
  const signers = readText(workspacePath(terms.root, SIGNERS_FILE));
  const inputs = [digest, filesIn(ledger, folder), terms.policy, signers, today];
  return cached(terms.root, `waiver-${digest.slice(0, 16)}`, inputs, async () => {
    const ownWord: Approval = { digest, approver: waiver.by, method: "terminal", words: "" };
    const given = [...(await signaturesIn(context, ledger, folder)), ownWord];
    const lapses = await lapsesAmong(context, given, terms);
    const counting = withoutLapsed(given, lapses);
    const missing = Math.max(0, terms.policy.count - counting.length);
    return { counting, missing, isEnded: filesIn(ledger, folder).includes(ENDED) };
  });
}
