/** Reading, signing and revoking a plan on the ledger, in any clone. */

import type { Context } from "../../base/context.ts";
import { refusal, TfgateError } from "../../base/errors.ts";
import { askGit, fetchCommit, withCopyOf } from "../../base/system/git.ts";
import { abridged } from "../../base/wording.ts";
import { hidesDataLoss } from "../../checks/guards/effect.ts";
import { policyFacts } from "../../clouds/facts.ts";
import { requirePerson } from "../../engine/preconditions.ts";
import { isRepeat, requirePlanApproval } from "../../engine/rules/gates.ts";
import type { Approval } from "../../formats/records.ts";
import {
  entryFor,
  fetchLedger,
  filesIn,
  isRevoked,
  isSpent,
  type JobLedger,
  type Ledger,
  readLedger,
  WITHDRAWN,
  waitingBefore,
} from "../../project/ledger/ledger.ts";
import { repositoryAt } from "../../project/ledger/repository.ts";
import { append } from "../../project/ledger/write.ts";
import { atRoot } from "../../project/paths.ts";
import {
  comparePlans,
  type OfferStatus,
  type OfferView,
  reviewedValues,
  reviewOf,
  type Since,
} from "../../report/review.ts";
import { changedFiles } from "../../stacks/snapshot.ts";
import { requireWords } from "../delivery/record.ts";
import { withRulesOf } from "../gates/earlier-rules.ts";
import { completeApproval, lapsesAmong } from "../gates/lapses.ts";
import { type Assent, plainApproval } from "../gates/plan-approvals.ts";
import { requestOf } from "../gates/request.ts";
import { isSameName } from "../gates/signatures.ts";
import { criteriaOf } from "../status.ts";
import { passOverHidden } from "./alike.ts";
import { hasSignatures, isOfSameRequest, signedInAdvance } from "./in-advance.ts";
import {
  differingInputs,
  isEmpty,
  isOfJob,
  type JobOffer,
  type Offer,
  offerByCode,
  REPLAN,
  readJobOffer,
  swappedPlan,
} from "./offer.ts";
import { approvalsOf, judgedTally, type Tally, tallyOf, tallyOfOffer, withJudges } from "./tally.ts";

export interface Revocation {
  /** Whose approval. By default, everyone's. */
  approver?: string;
  reason?: string;
}

export function viewOfOffer(offer: Offer): OfferView {
  const { stack, code, commit, base, dossier, state } = offer;
  const { digest, binding, approvals_required } = offer.plan;
  const generated = binding.shared?.uncommitted ?? offer.generated;
  const { var_files = [], ...plan } = reviewOf(dossier, offer.plan);
  return {
    ...{ stack, code, digest, commit, base, generated },
    request_number: binding.change?.request,
    after: binding.change?.after?.map((each) => each.stack),
    requesters: binding.requesters ?? [],
    request: requestOf(state),
    var_files,
    ...(offer.values && reviewedValues(dossier.summary, offer.values)),
    approvals_required: isEmpty(offer) ? 0 : approvals_required,
    plan,
    criteria: criteriaOf({ ...state, criteria: { plan: dossier.criteria } }),
  };
}

export function statusOfOffer(ledger: Ledger, offer: Offer, tally: Tally): OfferStatus {
  const { counting, lapses, notes, required, missing } = tally;
  const needsNobody = isOfJob(offer) && isEmpty(offer);
  const emergency = counting.find((approval) => approval.emergency);
  return {
    ...viewOfOffer(offer),
    approvals_required: needsNobody ? 0 : required,
    approvals_missing: needsNobody ? 0 : missing,
    approved_by: [...new Set(counting.map(({ approver }) => approver))],
    ...(emergency?.emergency && { emergency: { by: emergency.approver, reason: emergency.emergency } }),
    in_advance: counting.flatMap(({ approver: by, through }) => (through ? { by, through } : [])),
    lapses: [...new Set([...lapses.map(({ message }) => message), ...notes])],
    spent: isSpent(ledger, offer.folder),
  };
}

export async function describeOffer(context: Context, ledger: Ledger, offer: Offer): Promise<OfferStatus> {
  const tally = await judgedTally(context, ledger, offer);
  const since = isOfJob(offer) ? await sinceEarlierOffer(context, ledger, offer) : undefined;
  return { ...statusOfOffer(ledger, offer, tally), since };
}

/** Of the same request, or of a commit that this one's follows. The last that was signed, or else the last. */
async function sinceEarlierOffer(context: Context, ledger: Ledger, offer: JobOffer): Promise<Since | undefined> {
  const waiting = waitingBefore(ledger, offer);
  const isSigned = (folder: string): boolean => hasSignatures(ledger, folder);
  const own = (await askGit(context, context.cwd, "rev-list", offer.commit, `^${offer.base}`))?.split("\n") ?? [];
  const hasRequest = offer.plan.binding.change?.request !== undefined;
  for (const folder of [...waiting.filter(isSigned), ...waiting.filter((each) => !isSigned(each))]) {
    const earlier = await readJobOffer(context, ledger, folder);
    if (!earlier || !(hasRequest ? isOfSameRequest(earlier, offer) : own.includes(earlier.commit))) continue;
    const { code, dossier, plan } = earlier;
    const files = changedFiles(dossier.files, offer.dossier.files);
    return {
      code,
      at: plan.binding.planned_at,
      reviewed: isSigned(folder),
      requests: [],
      files,
      plan: comparePlans(earlier, offer),
    };
  }
  return undefined;
}

async function fetchedOffer(context: Context, code: string): Promise<{ ledger: JobLedger; offer: Offer }> {
  const ledger = await fetchLedger(context);
  return { ledger, offer: await offerByCode(context, ledger, code) };
}

/** The summary belongs to the digest; and the inputs that a pipeline's digest names are those of the commit. */
export async function verifiedOffer(context: Context, code: string): Promise<{ ledger: Ledger; offer: Offer }> {
  const { ledger, offer } = await fetchedOffer(context, code);
  if (!isOfJob(offer)) return { ledger, offer };
  const { commit } = offer;
  await fetchCommit(context, commit);
  const differing = await withCopyOf(context, { commit }, async (root) => differingInputs(context, root, offer));
  if (differing.length === 0) return { ledger, offer };
  throw swappedPlan(`The plan ${offer.code} was not made from the commit that it names: ${abridged(differing)}.`);
}

/** Verifies a plan on the ledger, signs it, and pushes the signature. Repeating it changes nothing. */
export async function signOffer(outer: Context, options: Assent & { code: string }): Promise<OfferStatus> {
  requirePerson(outer.actor, "approve");
  const context = atRoot(outer);
  const { ledger, offer } = await verifiedOffer(context, options.code);
  requireWaiting(ledger, offer);
  if (hidesDataLoss(offer.dossier.summary, policyFacts())) throw swappedPlan("Its summary hides a loss of data.");
  const plain = plainApproval(context, offer.plan.digest, options);
  requirePlanApproval(offer.plan, plain);
  return withJudges(context, { ledger, offer }, async (judges) => {
    const [now, then] = judges;
    const statusOn = async (latest: Ledger): Promise<OfferStatus> =>
      statusOfOffer(latest, offer, await tallyOfOffer(context, { ledger: latest, offer, judges }));
    // Whoever signed in advance can still sign this very plan, which the apply job may ask for.
    const { counting: others } = await tallyOf(context, ledger, offer, judges);
    if (others.some((given) => isRepeat(plain, given))) return statusOn(ledger);
    const approval = await completeApproval(outer, plain, { terms: now, others, key: options.key });
    const [lapse] = then ? await lapsesAmong(context, [approval], then) : [];
    if (lapse) throw new TfgateError("refused", { ...lapse, remedy: `That was so when the plan was made. ${REPLAN}` });
    await append(context, ledger, {
      message: `Approve ${offer.code} of ${offer.stack}`,
      files: { [`${offer.folder}/${entryFor("approval", approval)}`]: { version: 1, approval } },
    });
    // Others may have signed meanwhile.
    return statusOn(await readLedger(await repositoryAt(context, context.cwd)));
  });
}

/** Needs no signature: it can only keep a plan from being applied. */
export async function revokeOffer(
  outer: Context,
  options: Revocation & { code: string },
): Promise<{ revoked: string[]; request_number?: number }> {
  requirePerson(outer.actor, "revoke an approval");
  const context = atRoot(outer);
  const { ledger, offer } = await fetchedOffer(context, options.code);
  requireWaiting(ledger, offer);
  const own = (await approvalsOf(context, ledger, offer)).filter((each) => !isRevoked(ledger, offer.folder, each));
  const standing = [...own, ...(isOfJob(offer) ? await possibleInAdvance(context, ledger, offer) : [])];
  const meant = standing.filter((each) => isSameName(each.approver, options.approver ?? each.approver));
  if (meant.length === 0) {
    const names = abridged([...new Set(standing.map(({ approver }) => approver))]);
    const remedy = names ? `With --approver, name one of: ${names}.` : "There is nothing to take back.";
    throw refusal("approval/missing", `The plan has no approval of ${options.approver ?? "anyone"}.`, remedy);
  }
  const record = { version: 1, by: context.actor.name, reason: requireWords(options.reason ?? "Revoked.", "reason") };
  await append(context, ledger, {
    message: `Revoke approval of ${offer.code} of ${offer.stack}`,
    files: Object.fromEntries(meant.map((approval) => [`${offer.folder}/${entryFor("revoked", approval)}`, record])),
    recheck: (latest) => requireWaiting(latest, offer),
  });
  const revoked = [...new Set(meant.map(({ approver }) => approver))];
  return { revoked, request_number: offer.plan.binding.change?.request };
}

/** All that the apply job might count. */
async function possibleInAdvance(context: Context, ledger: JobLedger, offer: JobOffer): Promise<Approval[]> {
  return withRulesOf(context, ledger.protected, async (root) => {
    const inquiry = { ledger, offer, roots: [root], judgeHidden: passOverHidden };
    return (await signedInAdvance(context, inquiry)).approvals;
  });
}

export function requireWaiting(ledger: Ledger, offer: Offer): void {
  const { folder, code } = offer;
  const replan = isOfJob(offer) ? "run the plan pipeline again for this stack" : "plan it again";
  if (isSpent(ledger, folder)) {
    const message = `An apply of the plan ${code} has already started, and its approvals are spent.`;
    throw refusal("approval/spent", message, `If anything is left to do, ${replan}.`);
  }
  if (isOfJob(offer) || !filesIn(ledger, folder).includes(WITHDRAWN)) return;
  throw refusal(
    "plan/stale",
    `The plan ${code} was replaced or given up.`,
    "Pull, if this checkout still shows its gate. `tfgate status` lists what waits for you.",
  );
}
