import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { unzipSync } from "fflate";
import type { Context } from "../../base/context.ts";
import { inputError, type TfgateError, toolError } from "../../base/errors.ts";
import { type Finding, isError } from "../../base/finding.ts";
import { withTemporaryFolder } from "../../base/system/files.ts";
import type { Account } from "../../clouds/cloud.ts";
import { listed } from "../../clouds/facts.ts";
import type { Identity } from "../../formats/records.ts";
import type { Module } from "../../hcl/module.ts";
import { errorAt } from "../../hcl/position.ts";
import { attributeOf, type Block, blocksOf, stringOf } from "../../hcl/syntax.ts";
import { asReference } from "../../hcl/walk.ts";
import type { PlanJson } from "../../plan/json.ts";
import { describeBackend } from "../../stacks/backend.ts";
import { readSource, sourceInPlace } from "../../stacks/module-files.ts";
import {
  freshVariables,
  INERT_PROVIDERS,
  providerNameOf,
  providersOf,
  sourceOf,
  testFilesOf,
} from "../../stacks/source.ts";
import { toolNamed } from "../../toolchain/catalog.ts";
import { requireTool } from "../../toolchain/locate.ts";
import { versionOf } from "../../toolchain/version.ts";
import {
  type ApplyOutcome,
  backendInEffect,
  dataFolder,
  type Fetched,
  type Outcome,
  type PlanOutcome,
  type PlanRun,
  type Runner,
  type WorkingStack,
} from "../runner.ts";
import { requireNoForecast, upstreamsOf } from "../upstreams.ts";
import * as commands from "./commands.ts";
import * as forecast from "./forecast.ts";
import { initialise, type Prepared } from "./init.ts";
import { loadedModules, lockedProviders, modulesInEffect } from "./loaded-modules.ts";
import { quickRoad } from "./quick-road.ts";
import {
  outcomeOf,
  runEngine,
  type Session,
  sessionInPlace,
  tryLock,
  varFileFlags,
  withEnvironment,
} from "./session.ts";
import { castShadow, filesWithout, reachOf, STATE_SETTINGS } from "./shadow.ts";

export async function openStack(
  context: Context,
  stack: WorkingStack,
  { leavesLockFile = false } = {},
): Promise<Runner> {
  const road = quickRoad(context);
  return assembleRunner(context, stack, {
    async prepare(purpose) {
      if (purpose === "change") requireNoForecast(context);
      const tree = readSource(context, sourceInPlace(stack));
      const need = purpose === "validate" ? "code" : "backend";
      const prepared = await initialise({ session: sessionInPlace(context, stack, tree), tree, need, leavesLockFile });
      return Array.isArray(prepared) ? prepared : road.from(prepared);
    },
    // A forecast's providers run in its shadow, which is not there yet.
    warm: upstreamsOf(context).length > 0 ? undefined : road.warm,
    plan: forecast.plan,
    shown: forecast.asForecast,
    identify: async (prepared) => ({
      backend: describeBackend(backendInEffect(stack)),
      accounts: await accountsOf(prepared),
    }),
    objectToTests: applyingTests,
    close: road.close,
  });
}

/** What a command is about to do. Only "validate" can do without the backend. */
export type Purpose = "validate" | "identify" | "read" | "change";

/** What differs between a real target and the sandbox. */
export interface Target<Ready extends Prepared> {
  /** Gives the findings that stand in the way, if any do. */
  prepare(purpose: Purpose): Promise<Ready | Finding[]>;
  identify(prepared: Ready): Promise<Pick<Identity, "backend" | "accounts" | "sandbox">>;
  /** Why these tests may not run here. */
  objectToTests?(prepared: Ready, filter?: string): Finding[];
  warm?(prepared: Ready): Promise<void>;
  /** Where a plan takes more than the engine's command, and its JSON must then be put right. */
  plan?(prepared: Ready, run: PlanRun): Promise<PlanOutcome>;
  shown?(session: Session, document: unknown): Promise<unknown>;
  onApply?(pid: number): void;
  close(): Promise<void>;
}

export function assembleRunner<Ready extends Prepared>(
  context: Context,
  stack: WorkingStack,
  target: Target<Ready>,
): Runner {
  requireTool(context.env, stack.engine);
  /** A session in the user's own folder, for commands that need no `init`. */
  const inPlace = (): Session => sessionInPlace(context, stack, readSource(context, sourceInPlace(stack)));
  const absolute = (file: string): string => resolve(context.cwd, file);

  async function attempt<Extra>(
    purpose: Purpose,
    unprepared: Extra,
    work: (session: Session, prepared: Ready) => Promise<Outcome & Extra>,
  ): Promise<Outcome & Extra> {
    const prepared = await target.prepare(purpose);
    if (Array.isArray(prepared)) return { ...unprepared, ok: false, findings: prepared };
    const outcome = await work(prepared.session, prepared);
    return { ...outcome, findings: [...prepared.warnings, ...outcome.findings] };
  }

  async function readable(purpose: Purpose): Promise<Ready> {
    const prepared = await target.prepare(purpose);
    if (!Array.isArray(prepared)) return prepared;
    const fault = prepared.find(
      (finding) => isError(finding) && /^(sandbox\/|syntax\/|terraform\/module-unavailable)/.test(finding.code),
    );
    if (!fault) throw commands.unreachable(prepared);
    throw inputError(fault.code, fault.summary, fault.fix ?? "Correct the code.", prepared);
  }

  return {
    stack,
    modules: () => loadedModules(context, stack),
    fetch: () =>
      attempt<Fetched>("validate", { providers: [] }, async (_session, { packages, tree }) => ({
        ok: true,
        findings: [],
        providers: packages ?? lockedProviders(stack, tree),
      })),
    initialise: async () => void (await target.prepare("read")),
    async warm() {
      const prepared = target.warm && (await target.prepare("read"));
      if (prepared && !Array.isArray(prepared)) await target.warm?.(prepared);
    },
    format: async ({ write, files }) => commands.format(inPlace(), write, files),
    validate: () => attempt("validate", {}, commands.validate),
    plan: (given) =>
      attempt<{ hasChanges: boolean }>("read", { hasChanges: false }, (session, prepared) => {
        const run = { ...given, file: absolute(given.file) };
        return target.plan?.(prepared, run) ?? commands.plan(session, run);
      }),
    async show(planFile) {
      const { session, tree } = await readable("read");
      const document = await commands.show(session, planFile && absolute(planFile));
      const { variables = {} } = document as Pick<PlanJson, "variables">;
      for (const name of freshVariables(tree.module)) delete variables[name];
      return target.shown?.(session, document) ?? document;
    },
    awaitLock: () => attempt("identify", {}, tryLock),
    apply: ({ file, logFile, onSpawn }) =>
      attempt<Omit<ApplyOutcome, keyof Outcome>>(
        "change",
        { completed: [], failed: [], unfinished: [], interrupted: false },
        (session) =>
          commands.apply(session, {
            file: absolute(file),
            logFile: absolute(logFile),
            onSpawn(pid) {
              target.onApply?.(pid);
              onSpawn?.(pid);
            },
          }),
      ),
    readApply: (logFile) => commands.readApply(inPlace(), absolute(logFile)),
    async unsavedState() {
      const prepared = await target.prepare("validate");
      return commands.unsavedState(Array.isArray(prepared) ? inPlace() : prepared.session);
    },
    pushUnsavedState: (keepAs) => attempt("change", {}, (session) => commands.pushUnsavedState(session, keepAs)),
    test: (filter) =>
      attempt("read", { passed: 0, failed: 0 }, async (session, prepared) => {
        const findings = target.objectToTests?.(prepared, filter) ?? [];
        return findings.length > 0 ? { ok: false, findings, passed: 0, failed: 0 } : commands.test(session, filter);
      }),
    async identity() {
      const prepared = await readable("identify");
      const { engine, workspace } = stack;
      const reads = [
        versionOf(context, toolNamed(engine), prepared.session.program),
        commands.stateVersion(prepared.session),
        target.identify(prepared),
      ] as const;
      // So that nothing is left running on a failure, and the backend's failure is told before the account's.
      await Promise.allSettled(reads);
      const [engine_version, state, { backend, accounts, sandbox }] = await Promise.all(reads);
      return { engine, engine_version, backend, workspace, state, accounts, sandbox };
    },
    close: () => target.close(),
  };
}

/** The test runs that would create real resources with no approved plan. A run applies unless it says otherwise. */
function applyingTests({ session, tree }: Prepared, filter?: string): Finding[] {
  const modules = modulesInEffect(session, tree);
  const acting = modules.flatMap(providersOf).filter(({ source }) => !INERT_PROVIDERS.includes(source));
  const hasProvisioner = modules.some(({ blocks }) => blocks.some(({ body }) => blocksOf(body, "provisioner").length));
  const chosen = testFilesOf(tree).filter(
    ({ file }) => !filter || resolve(tree.cwd, file.name) === resolve(tree.path, filter),
  );
  return chosen.flatMap(({ file, body, findings }) => {
    const sourcesOf = (blocks: Block[]): string[] => blocks.map(({ labels }) => sourceOf(tree.module, labels[0] ?? ""));
    const mocked = sourcesOf(blocksOf(body, "mock_provider").filter((mock) => !attributeOf(mock.body, "alias")));
    const real = sourcesOf(blocksOf(body, "provider"));
    const isHarmless =
      !hasProvisioner && acting.every(({ source }) => mocked.includes(source) && !real.includes(source));
    if (isHarmless) return [];
    const fix = "Add `command = plan` to the run, mock its providers with mock_provider, or test in the sandbox.";
    const refuse = (start: number, summary: string): Finding =>
      errorAt({ file, start }, "terraform/test-applies", summary, fix);
    if (body.json) return [refuse(0, "A test in JSON syntax may apply to the real target.")];
    const applying = blocksOf(body, "run").filter((run) => {
      const command = attributeOf(run.body, "command");
      return !command || asReference(command.value)?.root !== "plan";
    });
    return [
      ...findings,
      ...applying.map(({ start, labels }) => refuse(start, `The run ${labels[0]} would apply to the real target.`)),
    ];
  });
}

/** One configuration of a cloud's provider: `aws`, `aws.replica`. */
interface Configuration extends Account {
  name: string;
  provider: string;
  block?: Block;
}

interface StateResource {
  name: string;
  instances: { attributes: Record<string, unknown> }[];
}

/** The account that each provider configuration resolves to now. It throws rather than leave one out. */
async function accountsOf(prepared: Prepared): Promise<Record<string, string>> {
  const [root = prepared.tree.module, ...children] = modulesInEffect(prepared.session, prepared.tree);
  const configurations = listed(
    ({ provider, account }) => account && configurationsOf(provider, account, root, children),
  );
  if (configurations.length === 0) return {};
  return withTemporaryFolder(async (folder) => {
    const session = withEnvironment(prepared.session, { TF_DATA_DIR: folder, TF_WORKSPACE: undefined });
    const account = await probedAccount({ ...session, directory: folder }, configurations);
    if (account) return Object.fromEntries(configurations.map(({ name }) => [name, account]));
    return forecast.asForeseen(prepared, (foreseen) => askProviders(foreseen, configurations, folder));
  }, prepared.session.stack.workFolder);
}

function configurationsOf(provider: string, account: Account, root: Module, children: Module[]): Configuration[] {
  const source = `hashicorp/${provider}`;
  const blocksIn = (module: Module): [string, Block][] =>
    [...module.providers].filter(([, { labels }]) => sourceOf(module, labels[0] ?? "") === source);
  const [, hidden] = children.flatMap(blocksIn).find(([, block]) => !isNeutral(account, block)) ?? [];
  if (hidden) {
    const remedy = "Move the provider block to the root module, and pass it down with `providers`.";
    throw unknownAccount(`${hidden.file.name} gives ${provider} credentials of its own.`, remedy);
  }
  const use = [root, ...children].flatMap(providersOf).find((candidate) => candidate.source === source);
  if (!use) return [];
  const blocks = new Map<string, Block | undefined>(blocksIn(root));
  const name = providersOf(root).find((candidate) => candidate.source === source)?.localName ?? provider;
  if (!blocks.has(name) && (blocks.size === 0 || usesDefault(root, name))) blocks.set(name, undefined);
  return [...blocks].map(([key, block]) => ({ ...account, provider, name: key, block }));
}

function usesDefault(root: Module, name: string): boolean {
  const inherits = ({ body }: Block): boolean => !attributeOf(body, "provider") && !attributeOf(body, "providers");
  const resources = [...root.resources.values()].filter((block) => providerNameOf(block) === name);
  return [...resources, ...root.calls.values()].some(inherits);
}

function isNeutral({ neutral }: Account, block: Block | undefined): boolean {
  const { attributes = [], blocks = [] } = block?.body ?? {};
  return [...attributes.map(({ name }) => name), ...blocks.map(({ type }) => type)].every((name) => neutral.test(name));
}

/** Where all configurations are of one cloud and take the credentials at hand, its backend tells sooner. */
async function probedAccount(session: Session, configurations: Configuration[]): Promise<string | undefined> {
  const { probe, provider, block } = configurations[0] ?? {};
  if (!probe || !configurations.every((item) => item.provider === provider && isNeutral(item, item.block)))
    return undefined;
  const backend = probe.backend(block && stringOf(attributeOf(block.body, "region")?.value), session.env);
  writeFileSync(join(session.directory, "main.tf.json"), JSON.stringify({ terraform: { backend } }));
  const { stderr } = await runEngine(session, ["init", "-input=false", "-no-color"]);
  return probe.answer.exec(stderr)?.[1];
}

/** Plans the stack's own code with no state, targeting only one added data source for each configuration. */
async function askProviders(
  { session: real, tree }: Prepared,
  configurations: Configuration[],
  folder: string,
): Promise<Record<string, string>> {
  const limits = configurations.flatMap(({ name }) =>
    ["allowed_account_ids", "forbidden_account_ids"].map((limit) => ["provider", name.split(".")[0] ?? name, limit]),
  );
  const replacements = {
    ...filesWithout(tree.module, [...STATE_SETTINGS, ...limits, ["moved"], ["import"], ["removed"]]),
    "tfgate_account.tf": configurations.map(questionFor).join(""),
    "terraform.tfstate": null,
    "terraform.tfstate.d": null,
  };
  const reach = reachOf(tree, real.stack);
  const directory = castShadow({ directory: tree.path, reach, folder: join(folder, "code"), replacements });
  const { TF_DATA_DIR: data = dataFolder(real.stack) } = real.env;
  for (const name of ["modules", "providers"]) symlinkSync(join(data, name), join(folder, name));
  const session = withEnvironment({ ...real, directory }, { TF_DATA_DIR: folder });
  const planFile = join(folder, "plan");
  const targets = configurations.map(({ dataSource }, index) => `-target=data.${dataSource}.tfgate_account_${index}`);
  const flags = ["-json", "-input=false", "-lock=false", `-out=${planFile}`, ...varFileFlags(real.stack)];
  const { ok, findings } = outcomeOf(session, await runEngine(session, ["plan", ...flags, ...targets]));
  const remedy = "Check your cloud credentials and the provider's settings, then try again.";
  if (!ok) throw unknownAccount(findings.find(isError)?.summary ?? "", remedy, findings.filter(isError));

  const { tfstate } = unzipSync(readFileSync(planFile), { filter: ({ name }) => name === "tfstate" });
  const { resources } = JSON.parse(new TextDecoder().decode(tfstate)) as { resources: StateResource[] };
  const answers = configurations.map(({ name, attribute, block }, index) => {
    const instances = resources.find((resource) => resource.name === `tfgate_account_${index}`)?.instances ?? [];
    const accounts = [...new Set(instances.map(({ attributes }) => attributes[attribute]))];
    const mayBeNone = block && attributeOf(block.body, "for_each");
    if (!accounts.every(Boolean) || !(accounts.length || mayBeNone))
      throw unknownAccount(`${name} named none.`, remedy);
    return [name, accounts.sort().join(",")];
  });
  return Object.fromEntries(answers);
}

function questionFor({ dataSource, name, block }: Configuration, index: number): string {
  const each = block && attributeOf(block.body, "for_each");
  const repeated = each && `  for_each = ${each.file.text.slice(each.value.start, each.value.end)}\n`;
  const provider = each ? `${name}[each.key]` : name;
  return `data "${dataSource}" "tfgate_account_${index}" {\n${repeated ?? ""}  provider = ${provider}\n}\n`;
}

function unknownAccount(cause: string, remedy: string, findings?: Finding[]): TfgateError {
  return toolError("backend/unknown-account", `The cloud account cannot be told. ${cause}`, remedy, findings);
}
