import { closeSync, existsSync, mkdirSync, openSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Context, withStep } from "../base/context.ts";
import { canonicalJson } from "../base/digest.ts";
import { asTfgateError, isTfgateError, refusal, TfgateError } from "../base/errors.ts";
import { isError } from "../base/finding.ts";
import { syncFolder, withTemporaryFolder, writeAtomically } from "../base/system/files.ts";
import { markOf } from "../base/system/lock.ts";
import { abridged } from "../base/wording.ts";
import { doesAsShown } from "../checks/guards/effect.ts";
import { identityChange } from "../checks/guards/lost-state.ts";
import { adviceFor, next } from "../engine/next.ts";
import { requireApprovedPlan } from "../engine/preconditions.ts";
import { isApplied } from "../engine/state.ts";
import type { PlanRecord } from "../formats/records.ts";
import { outputsRead } from "../hcl/outputs-read.ts";
import { blockAddress } from "../plan/address.ts";
import { requirePlan } from "../plan/json.ts";
import { type Outputs, remoteStatesIn } from "../plan/remote-states.ts";
import type { Selection } from "../project/deliveries.ts";
import { keepInRecord, spentMarker } from "../project/machine.ts";
import { type Delivery, exclusively, withDelivery } from "./delivery/delivery.ts";
import { keepCode } from "./delivery/earlier-code.ts";
import { applyFiles, discardPlans, planFiles, requireDossier, stalePlan } from "./delivery/plan-files.ts";
import { readQuestionsFile } from "./delivery/questions.ts";
import type { Reading } from "./delivery/reading.ts";
import { snapshotOf } from "./delivery/snapshot.ts";
import { runnerOf } from "./delivery/stack.ts";
import { mainlineOf } from "./gates/earlier-rules.ts";
import { unpassedErrors } from "./gates/emergency.ts";
import { requireApprovals, withdrawRevoked } from "./gates/plan-approvals.ts";
import { checkoutOf, takeSignatures } from "./offers/share.ts";
import {
  requireFreshInputs,
  requireFreshModules,
  requireFreshVariables,
  requireNoneWrittenSince,
  requireSavedPlan,
} from "./plans/freshness.ts";
import { requireGiven } from "./plans/given.ts";
import { coverageOf } from "./plans/offer.ts";
import { lastUnchanged } from "./plans/unchanged.ts";
import { requireSameUnit } from "./plans/unit.ts";
import { knownStrays, lostApplies, requireNoneRunning } from "./recovery/strays.ts";
import { requireSettledApply } from "./recovery/unsettled.ts";
import { runGuards } from "./stages/assess.ts";
import { finishApply, runClose, runDeploy } from "./stages/deploy.ts";
import { type StatusReport, statusReport } from "./status.ts";

export interface ApplyOptions extends Selection {
  /** Runs once every check has passed, just before the approval is spent. If it throws, nothing is applied. */
  claim?(delivery: Delivery, planFile: string): Promise<void>;
}

/** Applies the approved plan, once; then plans again, and closes the delivery if its criteria hold. */
export async function apply(context: Context, { claim, ...selection }: ApplyOptions = {}): Promise<StatusReport> {
  const unchanged = await lastUnchanged(context, selection);
  if (unchanged) return unchanged;
  return withDelivery(context, selection, (delivery) =>
    exclusively(delivery, async () => {
      requireSettledApply(delivery);
      // An answer that was changed since the approval voids the plan that was made from it.
      if (!delivery.state.outcome) await readQuestionsFile(delivery);
      await takeSignatures(delivery);
      const { state } = delivery;
      const isUnchecked = state.stage === "deploy" && isApplied(state) && !state.stages.deploy.obstacle;
      if (!isUnchecked) await applyOnce(delivery, requireApprovedPlan(state), claim);
      await settleDeploy(delivery);
      return statusReport(delivery);
    }),
  );
}

export async function settleDeploy(delivery: Delivery): Promise<void> {
  if (delivery.state.stage === "deploy") await runDeploy(delivery);
  if (delivery.state.stage === "close") await runClose(delivery);
}

async function applyOnce(delivery: Delivery, plan: PlanRecord, claim: ApplyOptions["claim"]): Promise<void> {
  const { context } = delivery;
  await requireUnspent(delivery, plan);
  const bytes = await withStep(context.io, "the plan is the approved one", () => requireApplicable(delivery, plan));
  context.signal.throwIfAborted();

  // Terraform reads a copy of the bytes that were checked, so that a later swap of the file changes nothing.
  const files = applyFiles(delivery, plan.digest);
  const runner = await runnerOf(delivery);
  try {
    writeAtomically(files.plan, bytes, { mode: 0o600 });
    // For the second plan. The apply itself has providers of its own.
    await runner.warm();
    const isReal = delivery.state.target === "real";
    const [checkout, mainline] = isReal
      ? await Promise.all([
          checkoutOf(delivery, requireDossier(delivery, plan).files),
          mainlineOf({ ...context, cwd: delivery.root }),
        ])
      : [];
    // What came with a pipeline's plan is in no commit, and its signers were told so.
    const uncommitted = (!plan.binding.change && Boolean(checkout?.uncommitted.length)) || undefined;
    await claim?.(delivery, files.plan);
    keepCode(delivery, "applied");
    await spend(delivery, plan);
    await delivery.run({ type: "start_apply", digest: plan.digest, commit: checkout?.commit, uncommitted, mainline });
  } catch (error) {
    rmSync(files.plan, { force: true });
    throw error;
  }
  const onSpawn = (pid: number): void => {
    try {
      writeAtomically(files.engine, JSON.stringify(markOf(pid)), { durable: true });
      keepEngine(delivery, plan, pid);
    } catch {
      // The apply is running and must be watched. After a crash, `recover` would ask a person instead.
    }
  };
  const failure = await runner
    .apply({ file: files.plan, logFile: files.log, onSpawn })
    .then((outcome) => finishApply(delivery, outcome))
    .catch((thrown: unknown) => {
      const error = asTfgateError(thrown);
      const remedy = `${error.kind === "waiting" ? "" : "Once the cause is removed, "}\`tfgate recover\` says how far the apply got, and how to go on.`;
      throw new TfgateError(error.kind, { ...error.toJSON(), remedy });
    });
  if (failure) throw failure;
}

/** No earlier verdict is trusted: the digest is checked again, part by part, and the guards run again. */
async function requireApplicable(delivery: Delivery, plan: PlanRecord): Promise<Buffer> {
  requireGiven(delivery);
  const runner = await runnerOf(delivery);
  const inputs = snapshotOf(delivery);
  requireFreshInputs(delivery, plan);
  await requireApprovals(delivery, plan);
  const { bytes, json, record } = requireSavedPlan(delivery, plan);
  if (inputs.tree) requireFreshVariables(delivery, inputs.tree, plan);
  await requireSameUnit(delivery, inputs.tree, record);
  await requireSameState(delivery, plan);
  // With no state yet, only the plan itself tells whether the key is the right one.
  if (isEncrypted(bytes)) await runner.show(planFiles(delivery, plan.digest).plan).catch(wrongKey);
  await requireSameUpstream(delivery, json);
  const { report, summary } = await runGuards(delivery, json, inputs);
  if (!doesAsShown(requireDossier(delivery, plan).summary, summary)) {
    const cause = "The plan does more than its approvers were shown.";
    throw plan.binding.change
      ? refusal("plan/swapped", cause, "Find out who changed the plan job, then run `tfgate plan`.")
      : stalePlan(cause);
  }
  // Again: the wait for the lock may have been long, and a data source may have built an archive anew.
  requireFreshInputs(delivery, plan);
  if (record) requireFreshModules(delivery, record);
  else if (!plan.binding.change) requireNoneWrittenSince(delivery, plan, coverageOf(delivery, json).places);
  const errors = unpassedErrors(delivery.state, report.findings);
  if (errors.length === 0) return bytes;
  const remedy = "Correct each, then run `tfgate plan`.";
  throw refusal("plan/guards-failed", "A guard that held when the plan was made no longer does.", remedy, errors);
}

/** Whoever holds the lock may be changing the state, so that is read after they have let go. */
async function requireSameState(delivery: Delivery, { binding: { identity: planned } }: PlanRecord): Promise<void> {
  const runner = await runnerOf(delivery);
  const { ok, findings } = await runner.awaitLock();
  const now = await runner.identity();
  const change = identityChange(planned, now);
  const hasMovedOn =
    now.state?.lineage === planned.state?.lineage && (now.state?.serial ?? 0) > (planned.state?.serial ?? 0);
  if (hasMovedOn && now.backend === planned.backend) discardPlans(delivery);
  if (change) throw stalePlan(change);
  const [cause] = findings.filter(isError);
  if (ok || !cause) return;
  const remedy = `${cause.fix ?? "Correct that."} The approval stands: run \`tfgate apply\` again.`;
  throw refusal(cause.code, `The apply cannot start. ${cause.summary}`, remedy);
}

function wrongKey(error: unknown): never {
  const remedy =
    "Give the passphrase or the key that the plan was made with. The approval stands: run `tfgate apply` again.";
  throw isTfgateError(error) ? refusal("apply/variables", error.message, remedy) : error;
}

/** A plan is a zip archive, unless OpenTofu encrypted it. */
function isEncrypted(plan: Buffer): boolean {
  return plan.toString("latin1", 0, 1) === "{";
}

// A saved plan holds what it read of other stacks' outputs, and Terraform applies it whatever they are by then.

/** Refuses a plan once an output that it read through `terraform_remote_state` has changed, or cannot be read. */
async function requireSameUpstream(reading: Reading, planJson: unknown): Promise<void> {
  const planned = remoteStatesIn(requirePlan(planJson));
  if (planned.size === 0) return;
  const current = await withStep(reading.context.io, "other stacks' outputs", () => readAgain(reading));
  const modules = (await runnerOf(reading)).modules();
  const changed = [...planned].flatMap(([address, then]) => {
    const now = current.get(address);
    if (!now) return [address];
    const differing = Object.keys({ ...then, ...now }).filter(
      (name) => canonicalJson(then[name]) !== canonicalJson(now[name]),
    );
    if (differing.length === 0) return [];
    const names = blockAddress(address).split(".");
    const calls = names.slice(0, -3).filter((_name, index) => index % 2 === 1);
    const read = outputsRead(modules, calls.join("."), names.at(-1) ?? "");
    return differing.filter((name) => read?.has(name) ?? true).map((name) => `${address}.outputs.${name}`);
  });
  if (changed.length > 0)
    throw stalePlan(`Another stack's output changed after the plan was made: ${abridged(changed)}.`);
}

/** By a plan, since only the stack's own code has the settings, credentials and keys that open those states. */
async function readAgain(reading: Reading): Promise<Map<string, Outputs>> {
  const { targets } = reading.state.intent;
  const runner = await runnerOf(reading);
  const planJson = await withTemporaryFolder(async (folder) => {
    const file = join(folder, "upstream.tfplan");
    const { ok, findings } = await runner.plan({
      file,
      trial: true,
      intent: { destroy: false, allow_destroy: [], targets },
    });
    if (ok) return runner.show(file);
    const message = "This plan read other stacks' outputs, and the stack cannot be planned from them as they are now.";
    const remedy = "If a state was only out of reach, apply again. Otherwise correct each, and make a new plan.";
    throw refusal("plan/stale", message, remedy, findings.filter(isError));
  }, runner.stack.workFolder);
  return remoteStatesIn(requirePlan(planJson));
}

// Whether an approval is still there to be used, by this machine's record, which no git command can change.

async function requireUnspent(delivery: Delivery, plan: PlanRecord): Promise<void> {
  requireNoneRunning(delivery);
  if (existsSync(spentMarker(delivery.context.env, plan.digest))) throw alreadySpent();
  const revoked = await withdrawRevoked(delivery);
  if (delivery.state.stage === "validate") {
    const message = `The approval of ${abridged(revoked)} was taken back on this machine, although the journal had lost that.`;
    throw refusal("approval/revoked", message, adviceFor(next(delivery.state)));
  }
  // An apply that is cut off may never write the state, so the serial does not show it.
  const strays = (await knownStrays(delivery)).filter(({ sandbox }) => sandbox === plan.binding.identity.sandbox);
  const creates = (address: string): boolean =>
    requireDossier(delivery, plan).summary.changes.some((each) => each.address === address && each.action === "create");
  if (lostApplies(delivery).length > 0 || strays.some(({ address }) => creates(address)))
    throw stalePlan("Since this plan was made, another apply of the stack was cut off.");
}

/** Of any number of callers, one succeeds. */
export async function spend({ context: { env } }: Delivery, { digest }: PlanRecord): Promise<void> {
  const marker = spentMarker(env, digest);
  mkdirSync(dirname(marker), { recursive: true, mode: 0o700 });
  try {
    closeSync(openSync(marker, "wx"));
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? alreadySpent() : error;
  }
  syncFolder(dirname(marker));
}

/** So that an engine that outlives both its tfgate and a `git clean` is still known to run. */
function keepEngine({ context: { env } }: Delivery, { digest }: PlanRecord, pid: number): void {
  keepInRecord(spentMarker(env, digest), markOf(pid));
}

function alreadySpent(): TfgateError {
  const message = "An apply of this plan has already started on this machine, although the journal does not show it.";
  return refusal("approval/spent", message, "Run `tfgate plan`, and have the new plan approved.");
}
