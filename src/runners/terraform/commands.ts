import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseJson } from "../../base/digest.ts";
import { type TfgateError, toolError } from "../../base/errors.ts";
import { type Finding, isError } from "../../base/finding.ts";
import { portablePath, readCache, readText, writeAtomically } from "../../base/system/files.ts";
import type { RunResult } from "../../base/system/process.ts";
import type { PlanIntent } from "../../formats/plan-request.ts";
import { type PlanJson, withExactIntegers } from "../../plan/json.ts";
import { withSensitiveOutputs } from "../../plan/remote-states.ts";
import { redact, secretsOf } from "../../plan/secrets/redact.ts";
import { folderOf } from "../../stacks/stack.ts";
import { UNFORMATTED } from "../engine.ts";
import { type Diagnostic, diagnosticsIn, isInterruption, messagesIn, progressOf } from "../messages.ts";
import {
  type ApplyOptions,
  type ApplyOutcome,
  type Outcome,
  type PlanOutcome,
  type PlanRun,
  type TestOutcome,
  UNSAVED_STATE,
} from "../runner.ts";
import { runApply } from "./apply.ts";
import {
  earlyVarFileFlags,
  findingsOf,
  lockWaitSeconds,
  outcomeOf,
  patiently,
  runEngine,
  type Session,
  varFileFlags,
} from "./session.ts";

export async function validate(session: Session): Promise<Outcome> {
  const variables = earlyVarFileFlags(session.stack);
  const result = await runEngine(session, ["validate", "-json", ...variables]);
  return outcomeOf(session, result, { diagnostics: reportedBy(result) });
}

/** `validate` prints one document, and the other commands a stream of messages. */
export function reportedBy(result: RunResult): Diagnostic[] {
  return documentIn<{ diagnostics?: Diagnostic[] }>(result.stdout)?.diagnostics ?? diagnosticsIn(result);
}

export async function plan(session: Session, { file, intent, trial, locks }: PlanRun): Promise<PlanOutcome> {
  const unsaved = unsavedState(session);
  if (unsaved.length > 0) return { ok: false, findings: unsaved, hasChanges: false };
  const asked = [...(trial ? ["-refresh=false"] : []), ...(intent ? intentFlags(intent) : [])];
  const attempt = (flags: string[]): Promise<PlanOutcome> => planOnce(session, file, [...asked, ...flags]);
  // Planning again costs nothing, and the lock may be a dead run's.
  const seconds = Math.ceil(lockWaitSeconds(session.context.env) / 4);
  return locks ? patiently(session, seconds, attempt) : attempt(["-lock=false"]);
}

function intentFlags({ destroy, refresh_only, targets = [], replace = [] }: PlanIntent): string[] {
  return [
    ...(destroy ? ["-destroy"] : []),
    ...(refresh_only ? ["-refresh-only"] : []),
    ...targets.map((address) => `-target=${address}`),
    ...replace.map((address) => `-replace=${address}`),
  ];
}

/** The engine saves a plan that failed, too, so the file gets its name only after a success. */
async function planOnce(session: Session, file: string, more: string[]): Promise<PlanOutcome> {
  const draft = `${file}.${randomUUID()}.draft`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, "", { mode: 0o600 });
  try {
    const flags = ["-json", "-input=false", "-detailed-exitcode", `-out=${draft}`, ...more];
    const result = await runEngine(session, ["plan", ...flags, ...varFileFlags(session.stack)]);
    const ok = result.code === 0 || result.code === 2;
    const outcome = outcomeOf(ok ? session : await knowingSecretsOf(session, draft), result, { ok });
    if (ok) {
      chmodSync(draft, 0o600);
      renameSync(draft, file);
    }
    return { ...outcome, hasChanges: result.code === 2 };
  } finally {
    rmSync(draft, { force: true });
  }
}

export async function show(session: Session, planFile?: string): Promise<unknown> {
  const variables = earlyVarFileFlags(session.stack);
  const result = await runEngine(session, [
    "show",
    "-json",
    "-no-color",
    ...variables,
    ...(planFile ? [planFile] : []),
  ]);
  const document = result.code === 0 ? documentIn(withExactIntegers(result.stdout)) : undefined;
  if (document)
    return planFile ? withSensitiveOutputs(document as PlanJson, session.stack.sensitiveUpstream) : document;
  const { findings } = outcomeOf(session, { ...result, stdout: "" }, { ok: false });
  if (!planFile) throw unreachable(findings);
  const message = `The saved plan cannot be read. ${findings[0]?.summary}`;
  throw toolError("terraform/unreadable-plan", message, "Make a new plan with `tfgate plan`.");
}

export async function apply(session: Session, options: ApplyOptions): Promise<ApplyOutcome> {
  const { code, interrupted } = await runApply(session, options);
  const careful = code === 0 || interrupted ? session : await knowingSecretsOf(session, options.file);
  return { ...readApply(careful, options.logFile, code === 0), interrupted };
}

/** With no exit code to go by, the closing summary tells: the engine prints it only once the state is saved. */
export function readApply(session: Session, logFile: string, exitedWell?: boolean): ApplyOutcome {
  const log = readText(logFile) ?? "";
  const messages = messagesIn(log);
  const prose = log.replace(/^\{.*$/gm, "");
  const findings = [...findingsOf(session, diagnosticsIn({ stdout: log, stderr: prose })), ...unsavedState(session)];
  const hasError = findings.some(isError);
  const ok = exitedWell ?? (!hasError && messages.some(({ changes }) => changes && changes.operation !== "plan"));
  if (!ok && !hasError) {
    const summary = `${session.stack.engine} stopped before the apply was complete, and gave no cause.`;
    const fix = `Read ${portablePath(session.context.cwd, logFile)}.`;
    findings.push({ code: "terraform/apply-stopped", severity: "error", summary, fix });
  }
  const { completed, ...progress } = progressOf(messages);
  for (const step of completed) step.id &&= redact(step.id, session.secrets);
  const interrupted = !ok && (!hasError || messages.some(isInterruption));
  return { ok, findings, interrupted, completed, ...progress };
}

/** The engine refuses to overwrite another lineage or a newer state. */
export async function pushUnsavedState(session: Session, keepAs: string): Promise<Outcome> {
  const path = join(session.directory, UNSAVED_STATE);
  if (!holdsState(path)) return { ok: true, findings: [] };
  const result = await runEngine(session, ["state", "push", "-no-color", ...earlyVarFileFlags(session.stack), path]);
  if (result.code !== 0) {
    const explained = diagnosticsIn(result);
    const bare: Diagnostic = { severity: "error", summary: "state push failed", detail: result.stderr };
    return { ok: false, findings: findingsOf(session, explained.length > 0 ? explained : [bare]) };
  }
  writeAtomically(keepAs, readFileSync(path), { mode: 0o600 });
  rmSync(path);
  return { ok: true, findings: [] };
}

export async function test(session: Session, filter?: string): Promise<TestOutcome> {
  const flags = [...(filter ? [`-filter=${filter}`] : []), ...varFileFlags(session.stack)];
  const result = await runEngine(session, ["test", "-json", ...flags]);
  const summary = messagesIn(result.stdout).findLast((message) => message.test_summary)?.test_summary;
  const counts = { passed: summary?.passed ?? 0, failed: (summary?.failed ?? 0) + (summary?.errored ?? 0) };
  const outcome = outcomeOf(session, result);
  if (!outcome.ok || counts.passed > 0) return { ...outcome, ...counts };
  const none: Finding = {
    code: "terraform/no-tests",
    severity: "error",
    summary: filter ? `No test ran from ${filter}.` : "No test ran.",
    fix: "Add a run block to a .tftest.hcl file in the module or its tests folder, and name it from the module.",
  };
  return { ok: false, findings: [...outcome.findings, none], ...counts };
}

export async function stateVersion(session: Session): Promise<{ lineage: string; serial: number } | undefined> {
  const variables = earlyVarFileFlags(session.stack);
  const result = await runEngine(session, ["state", "pull", "-no-color", ...variables]);
  if (result.code === 0 && !result.stdout.trim()) return undefined;
  const state = result.code === 0 ? documentIn<{ lineage?: string; serial?: number }>(result.stdout) : undefined;
  if (state) return state.lineage ? { lineage: state.lineage, serial: state.serial ?? 0 } : undefined;
  const detail = result.stderr || `exit code ${result.code}`;
  throw unreachable(findingsOf(session, [{ severity: "error", summary: "state pull failed", detail }]));
}

export function unreachable(findings: Finding[]): TfgateError {
  const cause = findings.find(isError);
  const remedy = cause?.fix ?? "Check the backend's settings, your credentials and the network, then try again.";
  return toolError("backend/unreachable", `The state cannot be read. ${cause?.summary ?? ""}`, remedy, findings);
}

/** The engine would ignore this file, and plan to create its resources a second time. */
export function unsavedState({ context, directory }: Session): Finding[] {
  const path = join(directory, UNSAVED_STATE);
  if (!holdsState(path)) return [];
  const summary = "An apply could not save its state to the backend, so only this file knows what it created.";
  const file = portablePath(context.cwd, path);
  const fix = "Once the backend works, a person runs `tfgate recover --push-state`. Do not delete or commit the file.";
  return [{ code: "backend/unsaved-state", severity: "error", summary, fix, file }];
}

/** On a full disk the engine leaves the file empty or cut short. */
function holdsState(path: string): boolean {
  return readCache(path) !== undefined;
}

/** A provider's error may quote a value that only the plan marks as sensitive. */
async function knowingSecretsOf(session: Session, planFile: string): Promise<Session> {
  const { stdout } = await runEngine(session, ["show", "-json", ...earlyVarFileFlags(session.stack), planFile]);
  const plan = await withSensitiveOutputs((documentIn(stdout) ?? {}) as PlanJson, session.stack.sensitiveUpstream);
  return { ...session, secrets: [...session.secrets, ...secretsOf(plan)] };
}

/** Warnings may come before the document. */
function documentIn<Document>(output: string): Document | undefined {
  return parseJson<Document>(output.slice(output.search(/^\{/m)));
}

/** Always on the user's own files. */
export async function format(session: Session, write: boolean, files: readonly string[] = []): Promise<Outcome> {
  const { context, stack } = session;
  const result = await runEngine(session, [
    "fmt",
    "-no-color",
    ...(write ? [] : ["-check"]),
    ...files.map((file) => `./${file}`),
  ]);
  const outcome = outcomeOf(session, result, { ok: result.code === 0 || result.code === UNFORMATTED });
  const unformatted = (write ? [] : result.stdout.split("\n").filter(Boolean)).map(
    (name): Finding => ({
      code: "terraform/unformatted",
      severity: "error",
      summary: "The file is not in the canonical format.",
      fix: `Run \`${stack.engine} fmt\` in ${portablePath(context.cwd, folderOf(stack))}.`,
      file: portablePath(context.cwd, join(folderOf(stack), name)),
    }),
  );
  return { ok: result.code === 0, findings: [...outcome.findings, ...unformatted] };
}
