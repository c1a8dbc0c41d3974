import { withStep } from "../../base/context.ts";
import { inputError, isTfgateError, TfgateError } from "../../base/errors.ts";
import { type Finding, isError } from "../../base/finding.ts";
import { didYouMean } from "../../base/suggest.ts";
import { counted } from "../../base/wording.ts";
import { doesNothing } from "../../checks/guards/effect.ts";
import { hasAgent } from "../../engine/state.ts";
import type { Identity } from "../../formats/records.ts";
import type { ReviewResult } from "../../formats/review.ts";
import { blockAddress, coversAddress } from "../../plan/address.ts";
import { configuredIn, type PlanJson, requirePlan } from "../../plan/json.ts";
import { loadConfig } from "../../project/config.ts";
import { readWaivers } from "../../project/waivers.ts";
import { allFindings } from "../../report/review.ts";
import type { Outcome } from "../../runners/runner.ts";
import { SCANNERS } from "../../runners/scanners/scanners.ts";
import type { Snapshot } from "../../stacks/snapshot.ts";
import { requireConsent } from "../consent/consent.ts";
import { type Delivery, forTheRecord, stopStage } from "../delivery/delivery.ts";
import { offerLearnings } from "../delivery/documents.ts";
import { outgrowsLightPath } from "../delivery/light.ts";
import { discardPlans, planFiles } from "../delivery/plan-files.ts";
import { asRecorded } from "../delivery/record.ts";
import { snapshotOf } from "../delivery/snapshot.ts";
import { runnerOf } from "../delivery/stack.ts";
import { approvalPolicy } from "../gates/approval-policy.ts";
import type { Origin } from "../gates/authors.ts";
import { type Holder, holderFor, isSameFault } from "../gates/emergency.ts";
import type { GuardedPlan } from "../guard.ts";
import { requireKnownState } from "../history/known-state.ts";
import { allLacking, requireNothingUndone } from "../history/undone.ts";
import { holdToLasting } from "../lasting/judge.ts";
import { isEmpty } from "../offers/offer.ts";
import { offerPlan } from "../plans/offer.ts";
import { requireNoDuplicates } from "../recovery/strays.ts";
import { ensureScanners } from "../review/scans.ts";
import { review } from "../review.ts";
import { excuseFiles, formatInPlace, instantCheck, requireUnedited } from "../tasks/run-check.ts";
import { movedAtGate } from "../trail/notice.ts";
import { exchange } from "../trail/record.ts";
import { assessPlan, runGuards, stopShowing, withPlanShown } from "./assess.ts";

const DRAFT = "draft";
const CORRECT_EACH = "Correct each, then run `tfgate plan`.";

interface Validation {
  acceptState?: boolean;
  origin?: Origin;
  /** Whether a plan with no changes is offered too. */
  offersEmpty: boolean;
}

/** Makes the plan, runs the review and the guards on it, and opens the gate for exactly that plan. */
export async function runValidate(
  delivery: Delivery,
  { acceptState = false, origin = {}, offersEmpty }: Validation,
): Promise<"offered" | "unchanged" | "outgrown"> {
  discardPlans(delivery);
  await offerLearnings(delivery);
  const holder = holderFor(approvalPolicy(delivery.config, delivery.state, origin));
  const exchanged = exchangeLedger(delivery, origin);
  // Their signatures may be on it.
  if ((await readWaivers(delivery.root).catch(() => [])).length > 0) await exchanged;
  const before = await soundInputs(delivery, holder);
  await requireConsent(delivery, before);
  const identity = await reachBackend(delivery);
  await exchanged;
  const history = await requireKnownState(delivery, identity, acceptState);
  const moved = await movedAtGate(delivery, identity, history);

  const work = [reviewAndPlan(delivery, origin, holder), allLacking(delivery, identity, history)] as const;
  // So that nothing is left running on a failure, and the plan's is the one that is told.
  await Promise.allSettled(work);
  const [{ result, planJson }, lacking] = await Promise.all(work);
  const inputs = requireUnedited(delivery, before);
  await requireNothingUndone(delivery, lacking, planJson);
  const strays = await requireNoDuplicates(delivery, identity, planJson);
  const { dossier, guarded } = await assessPlan(delivery, { planJson, inputs, identity, review: result, holder });
  requireAddressesExist(delivery, guarded, requirePlan(planJson));
  dossier.lasting = await holdToLasting(delivery, guarded, { planJson, history, base: origin.change?.base });
  const held = holder.held();
  const isIdle = isEmpty({ dossier });
  if (held && isIdle) await stopShowing(delivery, guarded, held);
  if (!offersEmpty && isIdle && moved.length === 0) return "unchanged";
  // A pipeline's plan is for those who sign it, and has no agent to write documents.
  if (!origin.change && !held && (await outgrowsLightPath(delivery, guarded))) return "outgrown";
  const shown = allFindings(dossier).findings;
  const unshown = held?.findings.filter((finding) => !shown.some((each) => isSameFault(each, finding))) ?? [];
  dossier.findings.unshift(...moved, ...asRecorded(delivery, forTheRecord(unshown), guarded.view.secrets));
  dossier.findings.push(...asRecorded(delivery, strays));
  const draft = planFiles(delivery, DRAFT).plan;
  const obstacle = await offerPlan(delivery, { draft, identity, planJson, dossier, guarded, held }, origin);
  if (obstacle) throw await withPlanShown(delivery, guarded, new TfgateError("refused", obstacle));
  return "offered";
}

/** Beside the first steps of a plan, which meet an interruption themselves. A job has just fetched the ledger. */
async function exchangeLedger({ context, root, state }: Delivery, { change }: Origin): Promise<void> {
  if (state.target === "real" && !change) await exchange({ ...context, cwd: root }).catch(() => {});
}

/** The engines pass over an address that names nothing, so a slip would read as "nothing to change there". */
function requireAddressesExist(
  { state: { intent } }: Delivery,
  { view, summary }: GuardedPlan,
  { configuration }: PlanJson,
): void {
  const addresses = view.resources.map(({ address }) => address);
  const { replace = [], targets = [], destroy, refresh_only } = intent;
  // Beside other changes, a target may be a block that is read or has no instances.
  const blocks = doesNothing(summary) ? [] : [...configuredIn(configuration?.root_module ?? {})].map(([name]) => name);
  const isWritten = (target: string): boolean => blocks.some((block) => coversAddress(blockAddress(target), block));
  // A refresh and a destroy do not list what they leave alone.
  const sought = destroy || refresh_only ? [] : targets.filter((target) => !isWritten(target));
  const stray =
    replace.find((address) => !addresses.includes(address)) ??
    sought.find((pattern) => !addresses.some((address) => coversAddress(pattern, address)));
  if (stray === undefined) return;
  const message = `The plan has no ${replace.includes(stray) ? "resource instance" : "resource"} ${stray}.${didYouMean(stray, [...addresses, ...blocks])}`;
  throw inputError("usage/invalid", message, "Plan again with the stack's directory, and the right address.");
}

/** The inputs, once they pass the instant check. What an agent wrote is formatted for it. */
export async function soundInputs(delivery: Delivery, holder?: Holder): Promise<Snapshot> {
  const { state } = delivery;
  const checked = snapshotOf(delivery);
  await requireSoundCode(delivery, holder);
  if (!hasAgent(state)) return checked;
  requireUnedited(delivery, checked);
  // Whatever keeps fmt from running is told by the review.
  await formatInPlace(delivery).catch((error: unknown) => {
    if (!isTfgateError(error) || error.kind === "waiting") throw error;
  });
  return snapshotOf(delivery);
}

/** What a destroy removes need not meet the policies. */
export async function requireSoundCode(delivery: Delivery, holder?: Holder): Promise<void> {
  const blocks = ({ code }: Finding): boolean =>
    !delivery.state.intent.destroy || /^(syntax|schema|reference|limit|task)\//.test(code);
  const errors = (await instantCheck(delivery, { beforePlan: true })).filter(isError).filter(blocks);
  if (errors.length === 0) return;
  const message = `The instant check found ${counted(errors.length, "error")}.`;
  const obstacle = { code: "plan/check-failed", message, remedy: CORRECT_EACH, findings: errors };
  if (!holder?.holds(obstacle)) await stopStage(delivery, obstacle);
}

async function reachBackend(delivery: Delivery): Promise<Identity> {
  try {
    return await withStep(
      delivery.context.io,
      "backend",
      async () => {
        const runner = await runnerOf(delivery);
        await runner.warm();
        return runner.identity();
      },
      ({ backend }) => ({ detail: backend }),
    );
  } catch (error) {
    if (!isTfgateError(error) || error.kind === "waiting") throw error;
    return stopStage(delivery, { findings: [], ...error.toJSON() }, error.kind);
  }
}

async function reviewAndPlan(
  delivery: Delivery,
  { change }: Origin,
  holder: Holder,
): Promise<{ result: ReviewResult; planJson: unknown }> {
  const { context, root, state } = delivery;
  await ensureScanners(context, await loadConfig(root));
  const runner = await runnerOf(delivery);
  const file = planFiles(delivery, DRAFT).plan;
  let planJson: unknown;
  const plan = async (): Promise<Outcome> => {
    // A job can be cancelled at any moment. A state that moved on meanwhile is noticed by its serial.
    const outcome = await runner.plan({ file, intent: state.intent, locks: !change });
    if (outcome.ok) planJson = await runner.show(file);
    return outcome;
  };
  const result = await review(context, {
    root,
    runner,
    iteration: state.reviewRounds + 1,
    pipelineId: state.pipelineId,
    // A pipeline's job ends with its comment, and would take a late scan with it.
    leavesAdvice: !change,
    plan,
    excuseFormat: (findings) => excuseFiles(delivery, findings),
  });
  if (result.passed) return { result, planJson };

  const failed = result.checks.filter(({ status }) => status === "failed");
  const unrun = result.checks.filter((check) => check.status === "not_run" && !check.advisory);
  if (failed.length > 0) {
    const findings = failed.flatMap((check) => check.findings.filter(isError));
    const outage = findings.find(({ code }) => code.startsWith("backend/"));
    if (outage?.fix)
      return stopStage(delivery, { code: outage.code, message: outage.summary, remedy: outage.fix, findings: [] });
    const message = `The review failed at ${failed.map(({ step }) => step).join(", ")}.`;
    const obstacle = { code: "plan/review-failed", message, remedy: CORRECT_EACH, findings };
    if (planJson === undefined) return stopStage(delivery, obstacle);
    const byScanners = failed.every(({ step }) => Object.hasOwn(SCANNERS, step));
    if (byScanners && unrun.length === 0 && holder.holds(obstacle)) return { result, planJson };
    return stopShowing(delivery, await runGuards(delivery, planJson, snapshotOf(delivery)), obstacle);
  }
  const reasons = unrun.map(
    ({ step, unchecked }) => `${step} did not run: ${unchecked[0]?.reason ?? "no reason was given"}`,
  );
  const remedy =
    "`tfgate doctor` says what is wrong, and `tfgate setup` installs what is missing. Then run `tfgate plan`.";
  return stopStage(
    delivery,
    { code: "plan/review-incomplete", message: reasons.join(" "), remedy, findings: [] },
    "tool",
  );
}
