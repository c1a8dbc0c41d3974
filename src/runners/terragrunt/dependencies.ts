/** The outputs of a unit's dependencies: reading them for Terragrunt, and telling whether a mock took their place. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../base/context.ts";
import { refusal, type TfgateError } from "../../base/errors.ts";
import { isWithin, portablePath, withTemporaryFolder } from "../../base/system/files.ts";
import { abridged, shellWord } from "../../base/wording.ts";
import { UNKNOWN, type Value } from "../../hcl/stack-view.ts";
import { blocksOf } from "../../hcl/syntax.ts";
import { isMap } from "../../plan/values.ts";
import { readSource, sourceInPlace } from "../../stacks/module-files.ts";
import { textOf } from "../../stacks/source.ts";
import { CACHE_FOLDER, type Dependency, type Unit } from "../../stacks/terragrunt/unit.ts";
import type { WorkingStack } from "../runner.ts";
import { backendApart, initBackend } from "../terraform/backend-apart.ts";
import { runEngine, sessionInPlace, withEnvironment } from "../terraform/session.ts";
import type { EngineCall, Reply } from "./handover.ts";

type Outputs = Record<string, unknown>;

/** By the folder in which Terragrunt asked for them. */
export type OutputsSeen = Map<string, Outputs>;

/** From the backend alone, so that no provider or module of the dependency is fetched, and no lock file written. */
export function readOutputs(context: Context, stack: WorkingStack, { env }: EngineCall): Promise<Reply> {
  return withTemporaryFolder(async (workFolder) => {
    const [inner, other] = [
      { ...context, env },
      { ...stack, workFolder },
    ];
    const tree = readSource(context, sourceInPlace(other));
    const session = backendApart(sessionInPlace(inner, other, tree), tree, []);
    await initBackend(session);
    const encryption = tree.module.blocks.flatMap(({ type, body }) =>
      type === "terraform" ? blocksOf(body, "encryption").map((block) => `terraform {\n${textOf(block)}\n}\n`) : [],
    );
    writeFileSync(join(session.directory, "tfgate_encryption.tf"), encryption.join(""), { flag: "wx" });
    const keyed = withEnvironment(session, { TF_ENCRYPTION: env.TF_ENCRYPTION, TF_WORKSPACE: env.TF_WORKSPACE });
    const { code, stdout, stderr } = await runEngine(keyed, ["output", "-json", "-no-color"]);
    return { code: code ?? 1, stdout: stdout.slice(Math.max(0, stdout.search(/^\{/m))), stderr };
  }, stack.workFolder);
}

/** Whether Terragrunt, working in `cwd`, asks for the outputs of the unit in `folder`. */
export function isAskedIn(folder: string, cwd: string): boolean {
  return cwd === folder || isWithin(join(folder, CACHE_FOLDER), cwd);
}

function outputsOf({ folder }: Dependency, seen: OutputsSeen): Outputs | undefined {
  const own = [...seen].find(([cwd]) => folder && isAskedIn(folder, cwd));
  if (own || folder) return own?.[1];
  // Which of them is this dependency's cannot be told, so one that is empty may be.
  const all = [...seen.values()];
  return all.some((each) => Object.keys(each).length === 0) ? {} : Object.assign({}, ...all);
}

/** By reference, the values that the unit read. */
export function outputsUsed({ dependencies }: Unit, seen: OutputsSeen): [string, unknown][] {
  return dependencies.flatMap((dependency) =>
    Object.entries((dependency.folder && outputsOf(dependency, seen)) ?? {})
      .filter(([name]) => dependency.reads === "any" || dependency.reads.includes(name))
      .map(([name, value]): [string, unknown] => [`dependency.${dependency.name}.outputs.${name}`, value]),
  );
}

/** Terragrunt does not always say that it used a mock, so this goes by the states. `failed` is whether it gave up. */
export function objectToMocks(unit: Unit, seen: OutputsSeen, failed: boolean): TfgateError | undefined {
  const lacking = unit.dependencies.flatMap((dependency) => {
    const real = outputsOf(dependency, seen);
    const missing = failed ? missingFrom(dependency, real) : mockedIn(dependency, real ?? {});
    return missing.length > 0 ? [{ dependency, missing }] : [];
  });
  const [first] = lacking;
  if (!first) {
    const isBlind = unit.unread.size > 0 && [...seen.values()].some((each) => Object.keys(each).length === 0);
    const remedy = "Apply the units that this one depends on, then plan it again.";
    return isBlind ? refusal("plan/mock-outputs", "A dependency of this unit has no outputs yet.", remedy) : undefined;
  }
  const references = lacking.flatMap(({ dependency, missing }) =>
    missing.map((name) => `dependency.${dependency.name}.outputs${name && `.${name}`}`),
  );
  const message = failed
    ? `This unit reads what no state holds yet: ${abridged(references)}.`
    : `A plan would hold mock values, and the apply would use them: ${abridged(references)}.`;
  const unasked = lacking.find(
    ({ dependency: { values } }) => values.skip_outputs === true || values.enabled === false,
  );
  if (unasked) {
    const remedy = `The dependency ${unasked.dependency.name} is disabled or skips its outputs. Enable it and apply it first, or write the value in inputs.`;
    return refusal("plan/mock-outputs", message, remedy);
  }
  const plans = lacking.map(({ dependency: { folder, name } }) =>
    folder ? `\`tfgate plan ${shellWord(portablePath(unit.cwd, folder))}\`` : `the dependency ${name}`,
  );
  return refusal(
    "plan/mock-outputs",
    message,
    `First plan and apply: ${[...new Set(plans)].join(", ")}. Then plan this unit again.`,
  );
}

function missingFrom({ reads }: Dependency, real: Outputs | undefined): string[] {
  if (!real) return [];
  if (reads !== "any" && reads.length > 0) return reads.filter((name) => !Object.hasOwn(real, name));
  return Object.keys(real).length === 0 ? [""] : [];
}

function mockedIn({ values, reads }: Dependency, real: Outputs): string[] {
  const { mock_outputs: mocks, mock_outputs_merge_strategy_with_state: strategy = "no_merge" } = values;
  const merges = strategy !== "no_merge" || Boolean(values.mock_outputs_merge_with_state);
  const isEmpty = Object.keys(real).length === 0;
  if (mocks === undefined || mocks === null || !(isEmpty || merges)) return [];
  if (!isMap(mocks)) return reads === "any" ? [""] : reads.filter((name) => !Object.hasOwn(real, name));
  const isDeep = strategy !== "no_merge" && strategy !== "shallow";
  return Object.entries(mocks as Record<string, Value>)
    .filter(([name]) => reads === "any" || reads.includes(name))
    .filter(([name, mock]) => !Object.hasOwn(real, name) || (isDeep && addsTo(real[name], mock)))
    .map(([name]) => name);
}

function addsTo(real: unknown, mock: Value): boolean {
  if (!isMap(real)) return false;
  if (mock === UNKNOWN) return true;
  const entries = isMap(mock) ? Object.entries(mock as Record<string, Value>) : [];
  return entries.some(([key, item]) => !Object.hasOwn(real, key) || addsTo(real[key], item));
}
