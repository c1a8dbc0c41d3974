import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Context } from "../../base/context.ts";
import { digestOfData, parseJson } from "../../base/digest.ts";
import { inputError, isTfgateError, messageOf, type TfgateError, toolError } from "../../base/errors.ts";
import { type Finding, isError } from "../../base/finding.ts";
import { portablePath, writeAtomically } from "../../base/system/files.ts";
import { askGit } from "../../base/system/git.ts";
import { withLock } from "../../base/system/lock.ts";
import { isOffline } from "../../base/system/network.ts";
import type { RunResult } from "../../base/system/process.ts";
import { oneLine, shellWord, shortened } from "../../base/wording.ts";
import type { ModuleTree } from "../../hcl/module.ts";
import type { OutputJson, PlanJson } from "../../plan/json.ts";
import { holdsMarker, withoutMarkers } from "../../plan/outputs.ts";
import { withSensitiveInputs } from "../../plan/remote-states.ts";
import { redact, redactKnown, secretsOf } from "../../plan/secrets/redact.ts";
import { mapTexts } from "../../plan/values.ts";
import { readModuleTree, readSource, sourceInPlace } from "../../stacks/module-files.ts";
import { isOnThisMachine, runsAtInit, sensitiveValues, VARIABLE_PREFIX } from "../../stacks/source.ts";
import { folderOf } from "../../stacks/stack.ts";
import { describeSource } from "../../stacks/terragrunt/module.ts";
import {
  CACHE_FOLDER,
  readUnit,
  settingsOfBackend,
  statesInCache,
  type Unit,
  withDependencies,
} from "../../stacks/terragrunt/unit.ts";
import { ensureTools } from "../../toolchain/install.ts";
import type { Diagnostic } from "../messages.ts";
import {
  dataFolder,
  type Fetched,
  type Outcome,
  type Peek,
  type Resolved,
  type Runner,
  UNSAVED_STATE,
  type WorkingStack,
} from "../runner.ts";
import { openStack } from "../terraform/open.ts";
import { peek } from "../terraform/peek.ts";
import { howToKnow, requireNoForecast, upstreamsOf } from "../upstreams.ts";
import { type OutputsSeen, objectToMocks, outputsUsed, readOutputs } from "./dependencies.ts";
import { foreseenOutputs, objectToMarkers, withDerivedMarked } from "./forecast.ts";
import { type EngineCall, type Reply, runTerragrunt } from "./handover.ts";
import {
  backendSettingsOf,
  clearCache,
  digestsOfCall,
  downloadOf,
  hideCache,
  stackAt,
  varFilesOf,
} from "./working-copy.ts";

const LONGEST_WAIT_MS = 20 * 60_000;

/** The unit as Terragrunt put it together. */
interface Prepared {
  call: EngineCall;
  runner: Runner;
  resolved: Resolved;
  /** The sensitive outputs that it read. */
  secrets: unknown[];
}

export async function openUnit(context: Context, stack: WorkingStack, options = {}): Promise<Runner> {
  await ensureTools(context, ["terragrunt"]);
  const folder = folderOf(stack);
  const { moduleFolder = folder } = readUnit(context.cwd, folder);
  const opened: Runner[] = [];
  const open = async (within: Context, copy: WorkingStack): Promise<Runner> => {
    const runner = await openStack(within, copy, options);
    opened.push(runner);
    return runner;
  };
  /** For what needs no Terragrunt. */
  const plainAt = (path: string): Promise<Runner> => open(context, stackAt(stack, path, [], []));
  const plain = await plainAt(moduleFolder);
  const runnerFor = ({ cwd, env }: EngineCall, varFiles: string[], init: EngineCall): Promise<Runner> =>
    open({ ...context, env }, stackAt(stack, cwd, varFiles, backendSettingsOf(init)));
  const treeOf = ({ cwd }: EngineCall, { varFiles }: Unit): ModuleTree => {
    const source = sourceInPlace(stackAt(stack, cwd, varFiles, []));
    return readModuleTree(cwd, { ...source, cwd: context.cwd, dataFolder: dataFolder(stack) });
  };
  const assembled = (call: EngineCall, unit: Unit): Fetched["assembled"] => ({
    tree: treeOf(call, unit),
    env: call.env,
    download: unit.remote && downloadOf(unit, call),
  });
  let preparing: Promise<Prepared> | undefined;
  let latest: Prepared | undefined;

  async function prepareAnew(): Promise<Prepared> {
    const { result, findings } = await handOver(context, stack, ["init"], async (call, unit, seen, sensitive) => {
      const runner = await runnerFor(call, unit.varFiles, call);
      const used = outputsUsed(unit, seen);
      const outputs = used.map(([name, value]) => [name, digestOfData(value)]);
      const secrets = used.flatMap(([, value]) => (sensitive.has(value) && !holdsMarker(value) ? [value] : []));
      const digests = Object.fromEntries([...outputs, ...digestsOfCall(unit, call, stack)]);
      // Now, so that Terragrunt finds the lock file to copy back, and its hooks follow a real `init`.
      await runner.initialise();
      const resolved = { digests, env: call.env, assembled: () => assembled(call, unit) };
      return { ok: true, call, runner, resolved, secrets };
    });
    if (findings[0]) throw toolError(findings[0].code, findings[0].summary, findings[0].fix ?? "");
    latest = result;
    return result;
  }
  const prepared = (): Promise<Prepared> => {
    preparing ??= prepareAnew().catch((error: unknown) => {
      preparing = undefined;
      throw error;
    });
    return preparing;
  };
  const inCopy = async (): Promise<Runner> => (await prepared()).runner;

  /** A finding names the file that a person can edit, not Terragrunt's copy of it. */
  function located<Result extends Outcome>(outcome: Result, more: Finding[] = []): Result {
    const findings = withoutValues(outcome.findings, latest?.secrets ?? []).map((finding) => {
      if (!finding.file || !latest) return finding;
      const inner = relative(latest.call.cwd, resolve(context.cwd, finding.file));
      const own = [folder, moduleFolder].map((base) => join(base, inner)).find((path) => existsSync(path));
      return own ? { ...finding, file: portablePath(context.cwd, own) } : finding;
    });
    return { ...outcome, ok: outcome.ok && !more.some(isError), findings: [...findings, ...more] };
  }

  const withUnsavedState = (): Promise<Runner> => {
    const file = statesInCache(folder).find((path) => basename(path) === UNSAVED_STATE);
    return file ? plainAt(dirname(file)) : Promise.resolve(plain);
  };

  return {
    ...plain,
    stack,
    modules: () => (latest?.runner ?? plain).modules(),
    resolved: async () => (await prepared()).resolved,
    initialise: async () => void (await prepared()),
    // Only Terragrunt knows the environment of the next plan.
    warm: async () => {},
    async fetch() {
      const { result } = await handOver(context, stack, ["init"], async (call, unit) => {
        if (runsAtInit(treeOf(call, unit)) && !runsAtInit(readSource(context, sourceInPlace(stack)))) {
          const message = "A terraform block that only Terragrunt can read runs a program, before anyone could see it.";
          throw inputError("plan/code-unseen", message, "Write that block in a generate block with known contents.");
        }
        const fetched = await (await runnerFor(call, unit.varFiles, call)).fetch();
        return { ...fetched, assembled: assembled(call, unit) };
      });
      return result;
    },
    validate: async () => located(await (await inCopy()).validate()),
    async plan(given) {
      if (given.locks) {
        await inTurn(context, stack, async () => clearCache(folder));
        preparing = undefined;
      }
      const { call: init } = await prepared();
      const args = given.intent?.destroy ? ["plan", "-destroy"] : ["plan"];
      const { result, findings } = await handOver(context, stack, args, async (call, _unit, seen) => {
        const extra = { ...call, args: call.args.filter((word) => !args.includes(word)) };
        const env = holdsMarker([...seen]) ? withDerivedMarked(call.env, init.env) : call.env;
        return (await runnerFor({ ...call, env }, varFilesOf(extra, stack), init)).plan(given);
      });
      return located(result, findings);
    },
    async show(planFile) {
      const { runner, secrets } = await prepared();
      const document = await runner.show(planFile);
      return planFile ? withSensitiveInputs(document as PlanJson, secrets) : document;
    },
    awaitLock: async () => (await inCopy()).awaitLock(),
    async apply(given) {
      requireNoForecast(context);
      const { call: init } = await prepared();
      // The variables are those that were held against the plan, whatever a command gives by now.
      const checked = Object.fromEntries(Object.entries(init.env).filter(([name]) => name.startsWith(VARIABLE_PREFIX)));
      let hasStarted = false;
      try {
        const args = ["apply", resolve(context.cwd, given.file)];
        const { result, findings } = await handOver(context, stack, args, async (call, unit) => {
          hasStarted = true;
          return (await runnerFor({ ...call, env: { ...call.env, ...checked } }, unit.varFiles, init)).apply(given);
        });
        return located(result, findings);
      } catch (error) {
        if (hasStarted || !isTfgateError(error)) throw error;
        // As when a hook objects. The log is what tells how an apply ended.
        const diagnostic: Diagnostic = { severity: "error", summary: error.message };
        writeAtomically(resolve(context.cwd, given.logFile), `${JSON.stringify({ diagnostic })}\n`, { mode: 0o600 });
        return plain.readApply(given.logFile);
      }
    },
    async unsavedState() {
      const runner = await withUnsavedState();
      return runner === plain ? [] : runner.unsavedState();
    },
    pushUnsavedState: async (keepAs) => (await inCopy()).pushUnsavedState(keepAs),
    test: async (filter) => located(await (await inCopy()).test(filter)),
    identity: async () => (await inCopy()).identity(),
    async close() {
      await Promise.all(opened.map((runner) => runner.close()));
      // What Terragrunt generated may hold outputs that no state has yet.
      if (upstreamsOf(context).length > 0) clearCache(folder);
    },
  };
}

/** This comes before a person's consent, so Terragrunt is asked only where it would run no program of the unit's. */
export async function peekAtUnit(context: Context, stack: WorkingStack, tree: ModuleTree): Promise<Peek> {
  if (tree.findings.some(({ code }) => /^(syntax\/|reference\/missing-module)/.test(code))) {
    const faults = tree.findings.filter(isError);
    throw inputError("plan/check-failed", "The unit cannot be read.", "Correct each, then run `tfgate plan`.", faults);
  }
  const { remoteState } = readUnit(context.cwd, folderOf(stack));
  const path = remoteState?.values.backend === "local" && settingsOfBackend(remoteState).path;
  if (typeof path === "string" && isAbsolute(path)) return peek(context, stack, tree);
  if (tree.unit?.().programs.length) return { state: { stamp: "unread", providers: [] } };
  await ensureTools(context, [stack.engine, "terragrunt"]);
  const { result } = await handOver(context, stack, ["init"], async (call, unit) => {
    const copy = stackAt(stack, call.cwd, unit.varFiles, backendSettingsOf(call));
    return {
      ok: true,
      found: await peek({ ...context, env: call.env }, copy, readSource(context, sourceInPlace(copy))),
    };
  });
  return result.found;
}

function inTurn<Result>(
  { signal }: Context,
  { workFolder }: WorkingStack,
  work: () => Promise<Result>,
): Promise<Result> {
  mkdirSync(workFolder, { recursive: true, mode: 0o700 });
  return withLock(join(workFolder, "terragrunt.lock"), work, { waitMs: LONGEST_WAIT_MS, signal });
}

/**
 * Runs a command through Terragrunt, with `work` in the engine's place, once. It throws if Terragrunt stops before that,
 * or would hand over a mock. `findings` tell of a hook that failed after it.
 */
async function handOver<Result extends { ok: boolean }>(
  context: Context,
  stack: WorkingStack,
  args: string[],
  work: (call: EngineCall, unit: Unit, seen: OutputsSeen, sensitive: ReadonlySet<unknown>) => Promise<Result>,
): Promise<{ result: Result; findings: Finding[] }> {
  const unit = readUnit(context.cwd, folderOf(stack));
  const units = withDependencies(unit);
  requireReachable(context, units);
  await requireOwnCaches(context, stack.root, units);
  for (const { folder } of units) hideCache(folder);
  const seen: OutputsSeen = new Map();
  const sensitive = new Set<unknown>();
  const backends = new Map<string, string[]>();
  let own: Promise<Result> | undefined;

  async function answer(call: EngineCall): Promise<Reply> {
    const [command] = call.args;
    if (command === "output") {
      const other = stackAt(
        { ...stack, var_files: [], backend_config: [] },
        call.cwd,
        [],
        backends.get(call.cwd) ?? [],
      );
      const reply =
        foreseenOutputs(context, stack.root, call, args[0] ?? "") ??
        (await readOutputs(context, { ...other, workspace: "default" }, call));
      const outputs = Object.entries(parseJson<Record<string, OutputJson>>(reply.stdout ?? "") ?? {});
      for (const [, output] of outputs) if (output.sensitive) sensitive.add(output.value);
      if (reply.code === 0) seen.set(call.cwd, Object.fromEntries(outputs.map(([name, { value }]) => [name, value])));
      return reply;
    }
    if (!call.args.includes(MARK)) {
      backends.set(call.cwd, backendSettingsOf(call));
      return command === "init" ? { code: 0 } : { code: 1, stderr: `tfgate does not run ${command} for Terragrunt.` };
    }
    if (own) return { code: 1 };
    const objection = objectToMocks(unit, seen, false) ?? objectToMarkers(context, unit, call);
    const handed = { ...call, args: call.args.filter((word) => word !== MARK) };
    own = objection ? Promise.reject(objection) : work(handed, unit, seen, sensitive);
    return { code: (await own).ok ? 0 : 1 };
  }

  const [command = "", ...rest] = args;
  const request = { folder: unit.folder, engine: stack.engine, args: [command, MARK, ...rest] };
  // An apply that was interrupted still has an outcome, which must be recorded.
  const ended = await inTurn(context, stack, () =>
    runTerragrunt(context, request, (call) => answer(call).catch((error) => ({ code: 1, stderr: messageOf(error) }))),
  ).catch((error: unknown) => (own && command === "apply" ? undefined : Promise.reject(error)));
  if (!own) throw objectToMocks(unit, seen, true) ?? failure(context, stack, ended, seen, sensitive);
  const result = await own;
  if (!result.ok || !ended || ended.code === 0) return { result, findings: [] };
  const { code, message, remedy } = failure(context, stack, ended, seen, sensitive);
  // The apply itself is done, and must be recorded as such.
  if (command !== "apply") return { result, findings: [{ code, severity: "error", summary: message, fix: remedy }] };
  const summary = `The apply succeeded, and a hook after it did not. ${message}`;
  context.io.notify({ type: "message", level: "warning", text: summary });
  return { result, findings: [{ code, severity: "warning", summary, fix: "Do by hand what the hook left undone." }] };
}

/** Tells the unit's own call from those for its dependencies. No engine gets it. */
const MARK = "-tfgate";

function failure(
  context: Context,
  stack: WorkingStack,
  ended: RunResult | undefined,
  seen: OutputsSeen,
  sensitive: ReadonlySet<unknown>,
): TfgateError {
  const secrets = sensitiveValues(readSource(context, sourceInPlace(stack)), context.env);
  const said = shortened(
    oneLine(redact(withoutValues(withoutMarkers(ended?.stderr ?? ""), [...sensitive]), secrets)),
    1500,
  );
  const message =
    ended?.code === 0 ? "Terragrunt skips this unit: an exclude block says so." : `Terragrunt failed: ${said}`;
  const remedy = holdsMarker([...seen])
    ? `Correct that, unless it needs a value that is not known yet. ${howToKnow(context)}`
    : "Correct that, then run the same command again.";
  return toolError("terraform/terragrunt-failed", message, remedy);
}

/** The engine gets a dependency's sensitive output as any other variable, and quotes it in its errors. */
function withoutValues<Data>(data: Data, sensitive: readonly unknown[]): Data {
  const secrets = secretsOf(sensitive.map((value) => ({ value, sensitive: true })));
  return secrets.length > 0 ? mapTexts(data, (text) => redactKnown(text, secrets)) : data;
}

/** Terragrunt would run a copy that arrived in a commit, in place of the code that a person saw. */
async function requireOwnCaches(context: Context, root: string, units: Unit[]): Promise<void> {
  const caches = units.map(({ folder }) => portablePath(root, join(folder, CACHE_FOLDER)));
  const present = caches.filter((cache) => existsSync(join(root, cache)));
  if (present.length === 0 || !(await askGit(context, root, "ls-files", "--", ...present))) return;
  const remedy = `Run \`git rm -r --cached --ignore-unmatch ${present.map(shellWord).join(" ")}\`, and add ${CACHE_FOLDER} to .gitignore.`;
  throw inputError("usage/invalid", `git tracks files in ${CACHE_FOLDER}.`, remedy);
}

function requireReachable({ env }: Context, units: Unit[]): void {
  const mapped = (env.TG_SOURCE_MAP ?? "").split(",").map((pair) => pair.split("="));
  const isLocal = (address: string): boolean => {
    const target = mapped.find(([from]) => from && address.startsWith(`${from}//`))?.[1] ?? address;
    return isAbsolute(target) || isOnThisMachine(target);
  };
  const far = isOffline(env) && units.find(({ remote }) => remote && !(remote.address && isLocal(remote.address)));
  if (!far) return;
  throw inputError(
    "terraform/module-unavailable",
    `TFGATE_OFFLINE forbids the download of a module from ${describeSource(far.remote?.address)}.`,
    "Unset TFGATE_OFFLINE, or map the source to a folder with TG_SOURCE_MAP.",
  );
}
