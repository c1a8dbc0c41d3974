import type { StatusReport } from "../../formats/status.ts";
import type { Waiver } from "../../formats/waivers.ts";
import { waiverScope } from "../../report/text/findings.ts";
import { renderStatus } from "../../report/text/status.ts";
import { revokeApproval } from "../../workflow/approve.ts";
import { revokeOffer } from "../../workflow/offers/sign.ts";
import { revokeWaiver } from "../../workflow/waive.ts";
import { DELIVERY_OPTION, defineCommand, REVOCATION_OPTIONS } from "../command.ts";
import { withStatusesRefreshed } from "../terminal/statuses.ts";

/** As the ledger's plans have it. No finding's code looks so. */
const PLAN_CODE = /^[0-9a-f]{6,64}$/i;

export const command = defineCommand({
  name: "revoke",
  summary:
    "Take back a plan's approvals; by its code, your own in any clone; or a waiver, by its id or its finding's code",
  operands: "approval|CODE|WAIVER",
  options: {
    ...REVOCATION_OPTIONS,
    address: { help: "Only the waiver for this address", value: "ADDRESS" },
    ...DELIVERY_OPTION,
  },
  async run(context, { operands: [target = ""], options }): Promise<StatusReport | { revoked: (Waiver | string)[] }> {
    if (target === "approval") return revokeApproval(context, options);
    if (!PLAN_CODE.test(target)) return revokeWaiver(context, { ...options, target });
    const approver = options.approver ?? context.actor.name;
    return withStatusesRefreshed(context, await revokeOffer(context, { ...options, approver, code: target }));
  },
  render(result, style) {
    if (!("revoked" in result)) return renderStatus(result, style);
    const named = (each: Waiver | string): string =>
      typeof each === "string" ? `the approval of ${each}` : `${each.id}: ${waiverScope(each)}`;
    return result.revoked.map((each) => `${style.bold("Revoked")} ${named(each)}.`).join("\n");
  },
});
