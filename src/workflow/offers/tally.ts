/** The signatures that the ledger holds for a plan, and which of them count. */

import type { Context } from "../../base/context.ts";
import { askGit, fetchCommit } from "../../base/system/git.ts";
import { stillMissing } from "../../engine/state.ts";
import type { Approval } from "../../formats/records.ts";
import { loadConfig } from "../../project/config.ts";
import { isRevoked, type JobLedger, type Ledger } from "../../project/ledger/ledger.ts";
import { approvalPolicy } from "../gates/approval-policy.ts";
import { withRulesOf } from "../gates/earlier-rules.ts";
import { type Lapse, lapsesAmong, type Terms, withoutLapsed } from "../gates/lapses.ts";
import { peopleIn } from "../gates/people.ts";
import { signaturesIn } from "../gates/signatures.ts";
import { byDigests, type HiddenJudge } from "./alike.ts";
import { signedInAdvance } from "./in-advance.ts";
import { isOfJob, type JobOffer, type Offer, swappedPlan } from "./offer.ts";

export interface Tally {
  counting: Approval[];
  lapses: Lapse[];
  /** Why what was signed in advance does not hold for this plan. */
  notes: string[];
  required: number;
  missing: number;
}

/** Of a pipeline's plan: the protected branch as it is now, and as it was when the plan was made. */
export type Judges = readonly [now: Terms, ...then: Terms[]];

type Signable = Pick<Offer, "folder" | "plan">;

/**
 * Both must agree: once a change is merged, the protected branch holds the signers and waivers that it added. A
 * terminal's plan is judged by this checkout, as its apply will be by its own.
 */
export async function withJudges<Result>(
  context: Context,
  { ledger, offer, requesters = [] }: { ledger: Ledger | JobLedger; offer: Offer; requesters?: string[] },
  work: (judges: Judges) => Promise<Result>,
): Promise<Result> {
  const { binding } = offer.plan;
  const barred = [...(binding.requesters ?? []), ...requesters];
  const termsAt = async (root: string): Promise<Terms> => ({
    root,
    policy: { ...approvalPolicy(await loadConfig(root), offer.state, binding), signed: true },
    requesters: barred,
  });
  if (!isOfJob(offer)) return work([await termsAt(context.cwd)]);
  const mainline = "protected" in ledger ? ledger.protected : "";
  const history = await askGit(context, context.cwd, "rev-list", "--first-parent", mainline);
  if (!history?.split("\n").includes(offer.base)) {
    throw swappedPlan(`The plan ${offer.code} names a base, ${offer.base}, that the protected branch never was.`);
  }
  barred.push(...(await authorsOf(context, mainline, offer)));
  return withRulesOf(context, mainline, (now) =>
    withRulesOf(context, offer.base, async (then) => work([await termsAt(now), await termsAt(then)])),
  );
}

/** Not the plan job's word. A squash may credit people whom no commit of the request named. */
async function authorsOf(context: Context, mainline: string, { base, commit, dossier }: JobOffer): Promise<string[]> {
  const paths = Object.keys(dossier.files).flatMap((file) => (/^(\.\.\/|\/)|\n/.test(file) ? [] : `:(literal)${file}`));
  // A forge may drop a request's commits after the merge.
  const isKept = await fetchCommit(context, commit).then(
    () => true,
    () => false,
  );
  const merged = await peopleIn(context, [mainline, `^${base}`], { paths, creditedOnly: isKept });
  return isKept ? [...(await peopleIn(context, [commit, `^${base}`])), ...merged] : merged;
}

/** Revoked ones too. */
export async function approvalsOf(context: Context, ledger: Ledger, offer: Signable): Promise<Approval[]> {
  return confirming(await signaturesIn(context, ledger, offer.folder), offer);
}

function confirming(given: readonly Approval[], { plan }: Signable): Approval[] {
  return given.filter(({ confirmed }) => plan.data_stores.every((address) => confirmed?.includes(address)));
}

/** Where a pipeline's plan lacks signatures of its own, those that were given in advance count too. */
export async function tallyOfOffer(
  context: Context,
  { ledger, offer, judges }: { ledger: Ledger; offer: Offer; judges: Judges },
  judgeHidden: HiddenJudge = byDigests,
): Promise<Tally> {
  const own = await tallyOf(context, ledger, offer, judges);
  if (own.missing === 0 || !isOfJob(offer) || offer.plan.binding.failing) return own;
  const roots = judges.map(({ root }) => root);
  const { approvals, notes } = await signedInAdvance(context, { ledger, offer, roots, judgeHidden });
  const all = approvals.length > 0 ? await tallyOf(context, ledger, offer, judges, approvals) : own;
  const isNews = ({ code, approval }: Lapse): boolean =>
    !approval.through || (all.missing > 0 && code !== "approval/same-person");
  return { ...all, lapses: all.lapses.filter(isNews).map(withItsRule), notes: all.missing > 0 ? notes : [] };
}

/** For a caller that has no other use for the judges. */
export function judgedTally(
  context: Context,
  ledger: Ledger | JobLedger,
  offer: Offer,
  judgeHidden?: HiddenJudge,
): Promise<Tally> {
  return withJudges(context, { ledger, offer }, (judges) =>
    tallyOfOffer(context, { ledger, offer, judges }, judgeHidden),
  );
}

function withItsRule(lapse: Lapse): Lapse {
  const name = lapse.approval.through?.standing;
  return name ? { ...lapse, message: `The standing approval ${name} does not count. ${lapse.message}` } : lapse;
}

/** An emergency approval counts only where the others are not enough. */
export async function tallyOf(
  context: Context,
  ledger: Ledger,
  offer: Signable,
  judges: Judges,
  inAdvance: readonly Approval[] = [],
): Promise<Tally> {
  const given = [...(await approvalsOf(context, ledger, offer)), ...confirming(inAdvance, offer)];
  const lapses: Lapse[] = given
    .filter((approval) => isRevoked(ledger, offer.folder, approval))
    .map((approval) => {
      const message = `The approval of ${approval.approver} was revoked.`;
      return { approval, code: "approval/revoked", message, remedy: "Have it approved again." };
    });
  const counting = (): Approval[] => withoutLapsed(given, lapses);
  for (const terms of judges) lapses.push(...(await lapsesAmong(context, counting(), terms)));
  const required = Math.max(offer.plan.approvals_required, ...judges.map(({ policy }) => policy.count));
  const ordinary = counting().filter(({ emergency }) => !emergency);
  const isEnough = stillMissing(ordinary, required, offer.plan) === 0;
  const counted = isEnough ? ordinary : counting().filter(({ emergency }) => emergency || !offer.plan.binding.failing);
  return { counting: counted, lapses, notes: [], required, missing: stillMissing(counted, required, offer.plan) };
}
