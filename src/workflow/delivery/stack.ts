import type { Context } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { outOfTurn } from "../../engine/preconditions.ts";
import { isBefore } from "../../engine/stages.ts";
import type { StackBinding, Target } from "../../formats/records.ts";
import type { ModuleTree } from "../../hcl/module.ts";
import { makeLocalFolder } from "../../project/paths.ts";
import { withPinnedEngine } from "../../runners/pinned-engine.ts";
import { dataFolder, type Runner, type WorkingStack } from "../../runners/runner.ts";
import { readCode, runnerKindOf } from "../../runners/runners.ts";
import { openSandboxStack } from "../../sandbox/open.ts";
import { folderOf, type Stack } from "../../stacks/stack.ts";
import { sensitiveUpstream } from "../other-stacks.ts";
import { environmentFor } from "../plans/freshness.ts";
import { keptGiven } from "../plans/given.ts";
import type { Reading } from "./reading.ts";

export function bindingOf({ state }: Reading): StackBinding {
  if (state.stack) return state.stack;
  throw outOfTurn(state, "stage/out-of-order", "This delivery has no stack yet.");
}

export function stackOf(reading: Reading): Stack {
  const given = keptGiven(reading);
  return { ...bindingOf(reading), root: reading.root, engine: reading.state.engine, ...(given && { given }) };
}

export function directoryOf(reading: Reading): string {
  return folderOf(stackOf(reading));
}

export function workingStackOf(reading: Reading): WorkingStack {
  return onTarget(stackOf(reading), reading.state.target);
}

/** The stack's code, with the modules that `init` downloaded for it. */
export function fetchedCodeOf(reading: Reading): ModuleTree | undefined {
  const stack = workingStackOf(reading);
  return readCode(reading.context, stack, dataFolder(stack));
}

/** Deliveries of one stack share a work folder, so that a later one finds the providers and the sandbox's state. */
export function onTarget(stack: Stack, target: Target): WorkingStack {
  const name = `${target}-${digestOfData([stack.directory, stack.workspace, stack.engine, ...(stack.variant ? [stack.variant] : [])]).slice(0, 12)}`;
  return { ...stack, workFolder: makeLocalFolder(stack.root, "stacks", name) };
}

export function runnerOf(reading: Reading): Promise<Runner> {
  const { context, state } = reading;
  const stack = workingStackOf(reading);
  // A lock file made before the state was seen could be the wrong engine's.
  const leavesLockFile =
    state.target === "real" && state.settled?.state_read === false && isBefore(state.stage, "rehearse");
  const env = environmentFor(reading);
  return sharedRunner(context, digestOfData([state.id, stack, leavesLockFile, env]), () =>
    openOn({ ...context, env }, state.target, stack, { leavesLockFile }),
  );
}

export async function openOn(
  given: Context,
  target: Target,
  stack: WorkingStack,
  real?: { leavesLockFile: boolean },
): Promise<Runner> {
  const context = await withPinnedEngine(given, stack);
  if (target === "sandbox") return openSandboxStack(context, stack);
  let names: Promise<string[]> | undefined;
  const sensitive = (): Promise<string[]> => {
    names ??= sensitiveUpstream(folderOf(stack));
    return names;
  };
  return runnerKindOf(stack).open(context, { ...stack, sensitiveUpstream: sensitive }, real);
}

const OPEN_RUNNERS = Symbol("open runners");
const AFTER_ABORT_MS = 30_000;

type Sharing = Context & { [OPEN_RUNNERS]?: Map<string, Promise<Runner>> };

/** Verbs called with the context that `work` gets share their emulators and providers, which stop when it ends. */
export async function sharingStacks<Result>(
  context: Context,
  work: (context: Context) => Promise<Result>,
): Promise<Result> {
  if ((context as Sharing)[OPEN_RUNNERS]) return work(context);
  const runners = new Map<string, Promise<Runner>>();
  try {
    return await work({ ...context, [OPEN_RUNNERS]: runners } as Sharing);
  } finally {
    await Promise.allSettled([...runners.values()].map(async (runner) => (await runner).close()));
  }
}

/** For what must be done even after an interruption. */
export function unstoppable(context: Context): Context {
  return { ...context, signal: new AbortController().signal };
}

/** For work that must be done even after Ctrl-C: it gets a signal and runners of its own. */
export function despiteAbort<Result>(context: Context, work: (context: Context) => Promise<Result>): Promise<Result> {
  if (!context.signal.aborted) return work(context);
  const signal = AbortSignal.timeout(AFTER_ABORT_MS);
  return sharingStacks({ ...context, signal, [OPEN_RUNNERS]: undefined } as Sharing, work);
}

export function sharedRunner(context: Context, key: string, open: () => Promise<Runner>): Promise<Runner> {
  const runners = (context as Sharing)[OPEN_RUNNERS];
  if (!runners) throw new Error("A runner can be opened only inside sharingStacks.");
  const known = runners.get(key);
  if (known) return known;
  const opening = open();
  runners.set(key, opening);
  opening.catch(() => runners.delete(key));
  return opening;
}
