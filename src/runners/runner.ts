import { join } from "node:path";
import type { Context, Environment } from "../base/context.ts";
import type { Finding } from "../base/finding.ts";
import { readCache } from "../base/system/files.ts";
import type { PlanIntent } from "../formats/plan-request.ts";
import type { Identity } from "../formats/records.ts";
import type { Module, ModuleTree } from "../hcl/module.ts";
import type { Backend } from "../stacks/backend.ts";
import type { Source } from "../stacks/module-files.ts";
import type { Stack } from "../stacks/stack.ts";

/** A stack on one target. */
export interface WorkingStack extends Stack {
  /** Private: the engine's data directory, plans and logs. */
  workFolder: string;
  /** The names of the sensitive outputs that it may read from other stacks' states. */
  sensitiveUpstream?(): Promise<string[]>;
}

/** One way to run stacks. `runners.ts` lists them. */
export interface RunnerKind {
  runs(stack: Stack): boolean;
  /** What the engine is given, which need not lie in the stack's folder. */
  sourceOf(stack: Stack): Source;
  /** With the user's own backend and credentials. Nothing runs until a method is called. */
  open(context: Context, stack: WorkingStack, options?: { leavesLockFile?: boolean }): Promise<Runner>;
  /** A look at the real state that writes nothing. Throws `backend/unreachable` when it cannot tell. */
  peek(context: Context, stack: WorkingStack, tree: ModuleTree): Promise<Peek>;
}

/** Failures of the user's code are findings, with secrets removed; a missing or broken tool is thrown. */
export interface Outcome {
  ok: boolean;
  findings: Finding[];
}

export interface Fetched {
  providers: FetchedProvider[];
  /** Where the runner puts the root module together: that module, the engine's environment, and what was downloaded. */
  assembled?: { tree: ModuleTree; env: Environment; download?: { folder: string; files: string[] } };
}

export interface FetchedProvider {
  /** `HOST/NAMESPACE/NAME` */
  address: string;
  version: string;
  folder: string;
  /** The registry's, of its archives for all platforms, where `init` held the download to them. */
  checksums?: string[];
}

export interface PlanRun {
  /** Where to save the plan, with mode 0600. */
  file: string;
  intent?: PlanIntent;
  /** A trial does no refresh. */
  trial?: boolean;
  /** Whether it takes the state's lock, which a run that is killed leaves held. */
  locks?: boolean;
}

export interface PlanOutcome extends Outcome {
  hasChanges: boolean;
}

export interface ApplyOptions {
  file: string;
  /** Terraform writes its `-json` stream here, never to a pipe, so it outlives tfgate. */
  logFile: string;
  onSpawn?(pid: number): void;
}

export interface ApplyProgress {
  completed: { address: string; action: string; id?: string }[];
  failed: string[];
  /** Begun and never reported on: these may exist outside the state. */
  unfinished: string[];
}

export interface ApplyOutcome extends Outcome, ApplyProgress {
  interrupted: boolean;
}

export interface TestOutcome extends Outcome {
  passed: number;
  failed: number;
}

/** What a runner worked out for the engine, beyond the files of the repository. */
export interface Resolved {
  /** By a name that a person knows, such as `var.size`. An apply needs each to be as it was at the plan. */
  digests: Record<string, string>;
  /** The engine's environment. */
  env: Environment;
  assembled(): Fetched["assembled"];
}

/** Plans, shows and applies one stack on one target. Each method runs `init` first if it is due. */
export interface Runner {
  readonly stack: WorkingStack;
  /** The module of every call, remote ones as `init` fetched them, by the dotted names of the calls. The root is "". */
  modules(): Map<string, Module>;
  /** Downloads the modules and providers, and runs none of them. It needs no backend. */
  fetch(): Promise<Outcome & Fetched>;
  resolved?(): Promise<Resolved>;
  /** Runs `init` now. A failure is left for the next method to meet. */
  initialise(): Promise<void>;
  /** Starts the providers of the next plan, and returns at once. Their code must have been consented to. */
  warm(): Promise<void>;
  /** Formats in place when `write`; otherwise each unformatted file is a finding. `files` are from the directory. */
  format(options: { write: boolean; files?: string[] }): Promise<Outcome>;
  /** Needs no backend and no credentials. */
  validate(): Promise<Outcome>;
  plan(run: PlanRun): Promise<PlanOutcome>;
  /** `show -json` of a saved plan, or of the state. It holds secrets in clear, but no fresh variable. */
  show(planFile?: string): Promise<unknown>;
  /** Waits until the state's lock can be had, and leaves it free. */
  awaitLock(): Promise<Outcome>;
  apply(options: ApplyOptions): Promise<ApplyOutcome>;
  /** How an apply that is over went, from its log alone. It needs no backend. */
  readApply(logFile: string): ApplyOutcome;
  /** A finding if an apply left a state that the backend lacks. */
  unsavedState(): Promise<Finding[]>;
  /** Writes a state that an apply could not save to the backend, never by force, and moves the file to `keepAs`. */
  pushUnsavedState(keepAs: string): Promise<Outcome>;
  /** Zero tests is no pass. */
  test(filter?: string): Promise<TestOutcome>;
  /** Read afresh on each call. Throws `backend/unreachable` when the state cannot be read. */
  identity(): Promise<Identity>;
  /** Stops whatever it started. */
  close(): Promise<void>;
}

export function backendRecordFile(stack: WorkingStack): string {
  return join(dataFolder(stack), "terraform.tfstate");
}

/** The backend that `init` settled on, after overrides and partial configuration. */
export function backendInEffect(stack: WorkingStack): Backend {
  return readCache<{ backend?: Backend }>(backendRecordFile(stack))?.backend ?? { type: "local", config: {} };
}

export function dataFolder({ workFolder }: WorkingStack): string {
  return join(workFolder, "data");
}

/** Where the engine leaves a state that the backend did not take. */
export const UNSAVED_STATE = "errored.tfstate";

export interface StateMarks {
  /** Changes whenever the state does. */
  stamp: string;
  lineage?: string;
  /** `HOST/NAMESPACE/NAME` of each. */
  providers: string[];
  /** Of the engine that wrote it. Only a file tells: `state pull` puts its own version there. */
  version?: string;
  encrypted?: boolean;
}

export interface Peek {
  /** Those that exist, given only if the stack's own is not among them. */
  otherWorkspaces?: string[];
  /** Absent where there is nothing to lose. */
  state?: StateMarks;
}
