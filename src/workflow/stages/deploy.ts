import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { withStep } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { messageOf, type TfgateError, toolError } from "../../base/errors.ts";
import { type Finding, isError } from "../../base/finding.ts";
import { isWithin, portablePath, readCache, readText, readTyped, writeAtomically } from "../../base/system/files.ts";
import { abridged, counted } from "../../base/wording.ts";
import { decisionsIn } from "../../checks/sensors/sensors.ts";
import { adviceFor, next } from "../../engine/next.ts";
import { outOfTurn } from "../../engine/preconditions.ts";
import { hasDocuments, isApplied } from "../../engine/state.ts";
import type { CriterionResult, Identity, Stray } from "../../formats/records.ts";
import { expand } from "../../hcl/expand.ts";
import { type StackView, UNKNOWN } from "../../hcl/stack-view.ts";
import { forTeam } from "../../plan/secrets/disclosure.ts";
import { withoutSecretKeys } from "../../plan/secrets/keys.ts";
import { redact, redactKnown } from "../../plan/secrets/redact.ts";
import { viewOfPlan, viewOfState } from "../../plan/view.ts";
import { sectionsOf } from "../../project/markdown-sections.ts";
import {
  type Failure,
  type Occasion,
  recordDecisions,
  recordDeploy,
  recordFailure,
  recordResolution,
} from "../../project/memory/feedback.ts";
import type { ApplyOutcome, Runner } from "../../runners/runner.ts";
import { noticingGaps } from "../../sandbox/findings.ts";
import { requireConsent } from "../consent/consent.ts";
import { type Delivery, forTheRecord, stopStage } from "../delivery/delivery.ts";
import { offerLearnings } from "../delivery/documents.ts";
import { applyFiles, planFiles, requireDossier } from "../delivery/plan-files.ts";
import { fileOf, type Reading } from "../delivery/reading.ts";
import { asRecorded, sourceWords } from "../delivery/record.ts";
import { codeOfDelivery, snapshotOf } from "../delivery/snapshot.ts";
import { bindingOf, despiteAbort, runnerOf } from "../delivery/stack.ts";
import { keepLasting, undecidedFaults } from "../lasting/keep.ts";
import { changedInputs } from "../plans/freshness.ts";
import { knownStrays, madeBy, missingFrom } from "../recovery/strays.ts";
import { progressText } from "../recovery/unsettled.ts";
import { checkCriteria, criterionFindings } from "../tasks/verdicts.ts";
import { leftOut, remainingChanges } from "./second-plan.ts";

const AFTER_APPLY_REMEDY =
  'Check again with `tfgate submit`. Or a person sends it back with `tfgate reopen build`, or lets it go on with `tfgate approve --exception "the reason"`.';

/** After the apply: a second plan must have no changes. FEEDBACK gets a failure, its end, and a design that worked. */
export async function runDeploy(delivery: Delivery): Promise<void> {
  const { context, root, state } = delivery;
  if (!isApplied(state)) throw outOfTurn(state, "stage/out-of-order", "The approved plan is not applied yet.");
  keepLasting(delivery);
  const isEdited = state.plan && changedInputs(delivery, requireDossier(delivery, state.plan)).length > 0;
  if (isEdited) await requireConsent(delivery, snapshotOf(delivery));
  const file = planFiles(delivery, "second").plan;
  const notTried: Finding[] = [];
  const runner = noticingGaps(await runnerOf(delivery), notTried);
  // Only the apply can tell of a deletion that was not tried.
  if (state.target === "sandbox") runner.readApply(applyFiles(delivery, state.apply?.digest ?? "").log);
  const remaining = await withStep(
    context.io,
    "second plan",
    () => remainingChanges(runner, file, state.intent),
    (found) => (found.some(isError) ? { status: "failed" } : { detail: found.length > 0 ? "settled" : "no changes" }),
  );
  const findings = remaining.filter(isError);
  await delivery.run({ type: "note", event: { type: "drift_checked", drift: findings.length > 0 } });

  const { add = 0, change = 0, destroy = 0 } = state.plan?.counts ?? {};
  const entry = {
    ...occasionOf(delivery),
    action: actionOf(delivery),
    blastRadius: `${counted(add + change + destroy, "resource")} in ${state.stack?.directory}`,
  };
  const expected = `${add} added, ${change} changed, ${destroy} destroyed, and then no changes`;
  if (findings.length > 0) {
    const key = `${state.plan?.digest} unsettled`;
    await recordFailure(root, { ...entry, key, stage: "Deploy", expected, findings, view: sourceView(delivery) });
    const message = "The plan was applied, but a second plan is not empty.";
    const doubt = state.target === "sandbox" ? " The emulator may keep a value differently from the cloud." : "";
    await stopStage(delivery, {
      code: "deploy/not-settled",
      message: message + doubt,
      remedy: AFTER_APPLY_REMEDY,
      findings,
    });
  }
  const notes = forTheRecord([...(await leftOut(runner, file, state.intent)), ...remaining, ...notTried]);
  const fix = state.tasks.findLast(({ check }) => check.kind === "rework")?.evidence?.note;
  await recordResolution(root, { at: entry.at, pipelineId: state.pipelineId, fix, view: sourceView(delivery) });
  if (hasDocuments(state)) {
    const patterns = state.driver.kind === "blueprint" ? [`The ${state.driver.name} blueprint`] : [];
    const actual = notes.length > 0 ? "As planned" : "As planned; the second plan has no changes";
    await recordDeploy(root, { ...entry, key: `${state.plan?.digest} deployed`, expected, actual, patterns });
  }
  const digest = digestOfData(["deployed", state.plan?.digest]);
  await delivery.run({ type: "submit", stage: "deploy", digest, documents: {}, notes });
}

/** Every criterion must hold on the real state. Unknown is no pass here either. */
export async function runClose(delivery: Delivery): Promise<void> {
  const { context, root, state } = delivery;
  context.io.notify({ type: "stage", stage: "close" });
  const findings = [
    ...criterionFindings(state, state.design ? await criteriaOnState(delivery) : []),
    ...(await undecidedFaults(delivery, () => stateView(delivery))),
  ];
  if (findings.length > 0) {
    const message = `The plan was applied, but ${counted(findings.length, "criterion does", "criteria do")} not hold on the state.`;
    await stopStage(delivery, { code: "close/criteria-unmet", message, remedy: AFTER_APPLY_REMEDY, findings });
  }
  const decisions = decisionsIn(sectionsOf(readTyped(fileOf(delivery, "design.md")) ?? ""));
  if (decisions.length > 0) await recordDecisions(root, { ...occasionOf(delivery), decisions });
  await offerLearnings(delivery);
  const digest = digestOfData(["closed", state.plan?.digest]);
  await delivery.run({ type: "submit", stage: "close", digest, documents: {}, notes: [] });
}

async function stateView(delivery: Delivery): Promise<StackView> {
  return viewOfState(await (await runnerOf(delivery)).show(), codeOfDelivery(delivery));
}

function criteriaOnState(delivery: Delivery): Promise<CriterionResult[]> {
  const check = async (): Promise<CriterionResult[]> => checkCriteria(delivery, "state", await stateView(delivery));
  return withStep(delivery.context.io, "criteria on the state", check, (results) => {
    const held = results.filter(({ verdict }) => verdict === "pass").length;
    const isMet = results.every(({ verdict, not_tried }) => verdict === "pass" || not_tried);
    return { status: isMet ? "success" : "failed", detail: `${held} of ${results.length} hold` };
  });
}

/** What each request in flight says when the apply is interrupted. */
const CANCELLED = /context canceled|execution halted|operation canceled/i;

/**
 * Records how an apply ended. A failure goes into FEEDBACK, sends the delivery back to Build, and is returned. The
 * journal is written last, and all before it can be repeated, so a crash in here is recovered like any other.
 */
export async function finishApply(delivery: Delivery, reported: ApplyOutcome): Promise<TfgateError | undefined> {
  const digest = delivery.state.apply?.digest ?? "";
  const planJson = readCache(planFiles(delivery, digest).json);
  const plan = planJson ? viewOfPlan(planJson, codeOfDelivery(delivery)) : undefined;
  const { identity, held } = await readBack(delivery, reported);
  const outcome = reported.ok ? reported : await withoutSecrets(delivery, reported, plan, held);
  const told = withoutSecretKeys(outcome, plan, planJson);
  const { ok, interrupted, failed, unfinished } = told;
  const completed = told.completed.map(({ address, action }) => ({ address, action }));
  const errors = told.findings.filter(isError).filter(({ summary }) => !(interrupted && CANCELLED.test(summary)));
  const result = { ok, completed, failed, unfinished, findings: asRecorded(delivery, forTheRecord(errors)), identity };
  if (ok) {
    await delivery.run({ type: "finish_apply", result });
    return undefined;
  }

  const made = madeBy(outcome, plan, delivery.state.plan?.binding.identity.sandbox);
  const candidates = new Map([...(await knownStrays(delivery)), ...made].map((stray) => [stray.address, stray]));
  const strays = withoutSecretKeys(missingFrom(held, [...candidates.values()]), plan, planJson);
  const ending = interrupted ? "The apply was interrupted." : "The apply failed.";
  const blastRadius = progressText(delivery.state, told) + straysText(strays, held);
  const lessons = await rememberFailure(delivery, {
    blastRadius,
    ...(interrupted ? { findings: [], actual: ending } : { findings: errors }),
  });
  const wasKilled = errors.some(({ code }) => code === "terraform/apply-stopped");
  const lock = wasKilled ? ["If it still holds the state's lock, the next plan says how to free it."] : [];
  const account = [ending, blastRadius, ...lock, ...lessons].join(" ");
  const wayOut = beyondTheSandbox(delivery, errors);
  const causes = result.findings.slice(0, 3).map(({ summary }) => summary);
  const diagnosis = [account, ...causes, wayOut].filter(Boolean).join("\n");
  // Where the code is not at fault, the diagnosis asks for no change to it.
  const inputs = interrupted || errors.every(isAboutBackend) ? undefined : snapshotOf(delivery).digest;
  await delivery.run({ type: "finish_apply", result, inputs, account, diagnosis, strays });
  const remedy = strays.length > 0 ? "`tfgate recover` shows the way on." : adviceFor(next(delivery.state));
  return toolError("apply/failed", account, wayOut ?? remedy, errors);
}

/** No edit helps where only the emulator is at fault. */
function beyondTheSandbox({ id }: Delivery, errors: readonly Finding[]): string | undefined {
  if (errors.length === 0 || errors.some(({ code }) => code !== "sandbox/not-emulated")) return undefined;
  return `The sandbox can plan this but not apply it, so it is not deployed. End it here with \`tfgate abandon\`; then \`tfgate deliver --from ${id}\` takes the work to the real target.`;
}

function isAboutBackend({ code }: Finding): boolean {
  return code.startsWith("backend/");
}

async function withoutSecrets(
  delivery: Delivery,
  outcome: ApplyOutcome,
  plan: StackView | undefined,
  held: StackView | undefined,
): Promise<ApplyOutcome> {
  const secrets = [...(plan?.secrets ?? []), ...(held?.secrets ?? [])];
  const completed = outcome.completed.map((step) => ({ ...step, id: step.id && redact(step.id, secrets) }));
  const { log } = applyFiles(delivery, delivery.state.apply?.digest ?? "");
  return despiteAbort(delivery.context, async (context) => {
    const steady = { ...delivery, context };
    const reread = await runnerOf(steady)
      .then((runner) => failureWithoutSecrets(runner, log, secrets))
      .catch(() => undefined);
    const findings = reread ?? outcome.findings;
    if (reread && held && !findings.some(isAboutBackend)) return { ...outcome, completed, findings };
    // With no state to say what the apply generated, any unknown word of a resource's error may be a secret.
    const source = await sourceWords(steady);
    const fix = `The whole message, which may hold secrets, is in ${portablePath(context.cwd, log)}.`;
    const guarded = findings.map((finding) => {
      const summary = redact(finding.summary, secrets);
      const shown = finding.code === "terraform/error" ? forTeam(summary, source) : summary;
      return { ...finding, summary: shown, ...(shown !== summary && { fix }) };
    });
    return { ...outcome, completed, findings: guarded };
  });
}

/** The end of an apply is recorded even when the backend cannot be read. */
function readBack(delivery: Delivery, { ok }: ApplyOutcome): Promise<{ identity?: Identity; held?: StackView }> {
  return despiteAbort(delivery.context, async (context) => {
    const runner = await runnerOf({ ...delivery, context });
    const identity = await runner.identity();
    const planned = delivery.state.plan?.binding.identity;
    // After a crash the code may name another backend, whose state says nothing about this apply.
    if (identity.backend !== planned?.backend) return {};
    return { identity, held: ok ? undefined : viewOfState(await runner.show()) };
  }).catch(() => ({}));
}

function straysText(strays: readonly Stray[], held: StackView | undefined): string {
  if (strays.length === 0) return "";
  const names = abridged(
    strays.map(({ address }) => address),
    3,
  );
  return held ? ` May exist outside the state: ${names}.` : ` The state cannot be read, and may lack: ${names}.`;
}

/** The journal must learn of the failure even when FEEDBACK.md cannot be written. */
async function rememberFailure(
  delivery: Delivery,
  failure: Pick<Failure, "findings" | "actual" | "blastRadius">,
): Promise<string[]> {
  try {
    const { earlierFixes, propagated } = await recordFailure(delivery.root, {
      ...occasionOf(delivery),
      ...failure,
      key: `${delivery.state.apply?.digest} failed`,
      stage: "Deploy",
      action: actionOf(delivery),
      view: sourceView(delivery),
    });
    return [
      ...earlierFixes.map((fix) => `This error came before, and was fixed by: ${fix}`),
      ...propagated.map(({ pitfall, drafted }) => {
        const check = drafted ? `; a person makes its check binding with \`tfgate lessons confirm ${pitfall}\`` : "";
        return `It is now the pitfall ${pitfall} in FEEDFORWARD.md${check}.`;
      }),
    ];
  } catch (error) {
    return [`FEEDBACK.md could not be written: ${messageOf(error)}`];
  }
}

/** The fields of the engine's log that hold its prose, and values. */
const QUOTES_VALUES = /^(?:@message|summary|detail|output|statement|code|id_value|value)$/;

/**
 * What an apply generates is known only from the state that it leaves. So its log is cleaned then, and read again: the
 * findings of the first reading are wrapped and cut, and may hold a secret in part.
 */
export function failureWithoutSecrets(runner: Runner, logFile: string, secrets: readonly string[]): Finding[] {
  const clean = (line: string): string => {
    try {
      return JSON.stringify(JSON.parse(line), (name, value) =>
        typeof value === "string" && QUOTES_VALUES.test(name) ? redactKnown(value, secrets) : value,
      );
    } catch {
      return redactKnown(line, secrets);
    }
  };
  const log = readText(logFile) ?? "";
  const cleaned = log.replace(/^.+$/gm, clean);
  if (cleaned !== log) writeAtomically(logFile, cleaned, { mode: 0o600 });
  return runner.readApply(logFile).findings;
}

// A delivery in the words that the shared memory records.

function occasionOf(reading: Reading): Omit<Occasion, "action" | "blastRadius"> {
  const { project, environment } = bindingOf(reading);
  const { pipelineId, target } = reading.state;
  return { at: reading.context.now(), project, environment, pipelineId, sandbox: target === "sandbox" };
}

export function actionOf(reading: Reading): string {
  return `Applied the approved plan of ${bindingOf(reading).directory} (${reading.id})`;
}

/** The memory is committed, so what a variables file says that is not committed counts as unknown. */
function sourceView(reading: Reading): StackView | undefined {
  const { context, root } = reading;
  const tree = codeOfDelivery(reading);
  const isPrivate = (path: string): boolean =>
    !isWithin(root, path) ||
    spawnSync("git", ["check-ignore", "-q", path], { cwd: root, env: context.env }).status === 0;
  const unknown = tree?.varFiles
    .filter(({ file }) => isPrivate(resolve(context.cwd, file.name)))
    .flatMap(({ body }) => body.attributes.map(({ name }) => [name, UNKNOWN]));
  return tree && expand(tree, { variables: Object.fromEntries(unknown ?? []) });
}
