/** Which approvals count. That is asked when one is given, again when it is used, and by an auditor. */

import type { Context } from "../../base/context.ts";
import { type Problem, TfgateError } from "../../base/errors.ts";
import type { Approval } from "../../formats/records.ts";
import type { ApprovalPolicy } from "./approval-policy.ts";
import { afterMailmap } from "./people.ts";
import { isAmong, signApproval, signedAt, verifyApproval } from "./signatures.ts";

export interface Terms {
  /** The top of the repository, or a copy of it, whose allowed signers count. */
  root: string;
  policy: ApprovalPolicy;
  /** What the signatures are for, if not for a plan. */
  gate?: string;
  requesters: readonly string[];
  /** Those whom git names now: a change may be committed after its plan was made. */
  authors?(): Promise<string[]>;
  /** Lends the terms from before the change, which an emergency must meet too. None were committed, if undefined. */
  before?<Result>(work: (terms: Terms | undefined) => Promise<Result>): Promise<Result>;
  /** Lends the terms of origin's default branch, which must be met too, where they differ from this checkout's. */
  latest?<Result>(work: (terms: Terms) => Promise<Result>): Promise<Result | undefined>;
}

export const BY_LATEST =
  "That is by the rules and signers on origin's default branch, which differ from this checkout's.";

/** An unsigned approval has its time from the journal. */
type Given = Approval & { at?: string };

export interface Lapse extends Problem {
  approval: Given;
}

const HOUR_MS = 3_600_000;

/** Gives a new approval its expiry and its signature, and refuses it if it would not count beside the `others`. */
export async function completeApproval(
  context: Context,
  plain: Approval,
  { terms, others, key }: { terms: Terms; others: readonly Given[]; key?: string },
): Promise<Approval> {
  const { signed, expires_after_hours: hours } = terms.policy;
  const expiry = hours && { expires_at: new Date(context.now().getTime() + hours * HOUR_MS).toISOString() };
  const dated = { ...plain, ...expiry };
  if (plain.emergency && terms.policy.emergency.length === 0) throw new TfgateError("refused", notNamed(plain));
  const approval =
    signed || key || plain.emergency ? await signApproval(context, dated, terms.gate ?? "validate", key) : dated;
  const lapse = (await lapsesAmong(context, [...others, approval], terms)).find((each) => each.approval === approval);
  if (lapse) throw new TfgateError("refused", lapse);
  return approval;
}

/** The approvals that do not count, each with its cause. One person counts once, with any number of keys and names. */
export async function lapsesAmong(context: Context, approvals: readonly Given[], terms: Terms): Promise<Lapse[]> {
  const lapses: Lapse[] = [];
  const counting: string[] = [];
  const isGuarded = ({ through }: Given): boolean => !terms.policy.self_approval || through?.standing !== undefined;
  const barred = approvals.some(isGuarded) ? [...terms.requesters, ...((await terms.authors?.()) ?? [])] : [];
  for (const approval of approvals) {
    const signer = await personBehind(context, approval, terms);
    const names = "names" in signer ? signer.names : [];
    const remedy = "Have another person approve.";
    let problem = "names" in signer ? expiryOf(approval, terms.policy, context.now()) : signer;
    if (approval.emergency) {
      problem ??= await emergencyProblem(context, approval, terms, names);
    } else if (isGuarded(approval) && isAmong(barred, [...names, ...(await afterMailmap(context, names))])) {
      const message = `${approval.approver} asked for this change or wrote a part of it, and may not approve it.`;
      const orPass = isAmong(terms.policy.emergency, names) ? ' In an emergency, add --emergency "the reason".' : "";
      problem = { code: "approval/own-change", message, remedy: remedy + orPass };
    } else if (isAmong(counting, names)) {
      problem ??= { code: "approval/same-person", message: `${approval.approver} has approved already.`, remedy };
    }
    if (problem) lapses.push({ ...problem, approval });
    else counting.push(...names);
  }
  const left = withoutLapsed(approvals, lapses);
  const later = left.length > 0 ? await terms.latest?.((latest) => lapsesAmong(context, left, latest)) : undefined;
  return [...lapses, ...(later ?? []).map((lapse) => ({ ...lapse, message: `${lapse.message} ${BY_LATEST}` }))];
}

export function withoutLapsed<Each extends Given>(approvals: readonly Each[], lapses: readonly Lapse[]): Each[] {
  return approvals.filter((each) => !lapses.some(({ approval }) => approval === each));
}

async function emergencyProblem(
  context: Context,
  approval: Given,
  { policy, before }: Terms,
  names: readonly string[],
): Promise<Problem | undefined> {
  if (!isAmong(policy.emergency, names) || !approval.signed) return notNamed(approval, policy.emergency);
  const isNew = await before?.(async (terms) => !terms || (await lapsesAmong(context, [approval], terms)).length > 0);
  if (!isNew) return undefined;
  return {
    code: "emergency/not-allowed",
    message: `Before this change, the committed rules and signers did not let ${approval.approver} approve in an emergency.`,
    remedy: "Have someone approve whom they named then. A new name is merged in a change of its own.",
  };
}

function notNamed({ approver }: Approval, named: readonly string[] = []): Problem {
  return {
    code: "emergency/not-allowed",
    message: `No rule lets ${approver} approve this stack's plans in an emergency.`,
    remedy:
      named.length > 0
        ? `Ask one of ${named.join(", ")}.`
        : "Have it approved as usual. A team names who may under approvers.NAME.emergency in .tfgate/config.yaml.",
  };
}

async function personBehind(
  context: Context,
  approval: Given,
  { root, policy, gate = "validate" }: Terms,
): Promise<{ names: string[] } | Problem> {
  if (approval.through && (!policy.inAdvance || approval.emergency)) {
    const message = `The approval of ${approval.approver} was given for something else than this plan.`;
    return { code: "approval/bad-signature", message, remedy: "Have this plan approved." };
  }
  if (approval.signed) return verifyApproval(context, approval, { gate, root, at: context.now() });
  if (!policy.signed) return { names: [approval.approver] };
  const message = `The approval of ${approval.approver} is not signed, and here only a signature counts.`;
  return { code: "approval/unsigned", message, remedy: "Approve again, with --key FILE." };
}

/** The earlier of its own expiry and the policy's, which may have been shortened since. A standing one has only its own. */
function expiryOf(approval: Given, policy: ApprovalPolicy, now: Date): Problem | undefined {
  const { expires_after_hours = Infinity } = approval.through?.standing ? {} : policy;
  const given = Date.parse(signedAt(approval) ?? approval.at ?? now.toISOString());
  const end = Math.min(given + expires_after_hours * HOUR_MS, Date.parse(approval.expires_at ?? "") || Infinity);
  if (now.getTime() < end) return undefined;
  const message = `The approval of ${approval.approver} expired at ${new Date(end || 0).toISOString()}.`;
  return { code: "approval/expired", message, remedy: "Have it approved again." };
}
