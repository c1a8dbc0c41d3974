/** Terragrunt knows no unknown value. It gets markers in their place, and the engine's runner makes them unknown again. */

import { join } from "node:path";
import type { Context, Environment } from "../../base/context.ts";
import { parseJson } from "../../base/digest.ts";
import { refusal, type TfgateError } from "../../base/errors.ts";
import { namesIn, readText, statOf } from "../../base/system/files.ts";
import { abridged } from "../../base/wording.ts";
import { isTerraformFile } from "../../hcl/module.ts";
import { VAR_FILE } from "../../hcl/parse.ts";
import { holdsMarker, MARKER, outputsAfter } from "../../plan/outputs.ts";
import { isMap, mapValues } from "../../plan/values.ts";
import { VARIABLE_PREFIX } from "../../stacks/source.ts";
import { folderOf, nameOfStack } from "../../stacks/stack.ts";
import type { Unit } from "../../stacks/terragrunt/unit.ts";
import { howToKnow, upstreamsOf } from "../upstreams.ts";
import { isAskedIn } from "./dependencies.ts";
import type { EngineCall, Reply } from "./handover.ts";
import { generatedPaths } from "./working-copy.ts";

/** The answer to `output`, if that unit's plan is foreseen. The markers of `init` and of `plan` differ. */
export function foreseenOutputs(
  context: Context,
  root: string,
  { cwd, env }: EngineCall,
  command: string,
): Reply | undefined {
  const upstream = upstreamsOf(context).find(
    ({ stack }) => isAskedIn(folderOf({ ...stack, root }), cwd) && stack.workspace === (env.TF_WORKSPACE || "default"),
  );
  const seed = upstream && nameOfStack(upstream.stack) + (command === "init" ? "" : "+");
  return upstream && { code: 0, stdout: JSON.stringify(outputsAfter(upstream.plan, seed ?? "")) };
}

/** A function such as `md5` leaves nothing of a marker, but what it gives differs with the marker. */
export function withDerivedMarked(env: Environment, other: Environment): Environment {
  const marked = Object.entries(env).map(([name, text]) => {
    const otherText = other[name];
    if (!name.startsWith(VARIABLE_PREFIX) || text === undefined || otherText === undefined || text === otherText)
      return [name, text];
    const value = agreed(parseJson(text) ?? text, parseJson(otherText) ?? otherText);
    return [name, typeof value === "string" ? MARKER : JSON.stringify(value)];
  });
  return Object.fromEntries(marked);
}

function agreed(one: unknown, other: unknown): unknown {
  if (Array.isArray(one) && Array.isArray(other) && one.length === other.length)
    return one.map((item, index) => agreed(item, other[index]));
  if (isMap(one) && isMap(other) && Object.keys(one).join() === Object.keys(other).join())
    return mapValues(one, (item, key) => agreed(item, other[key]));
  return one === other ? one : MARKER;
}

/** Only an input can be made unknown. Anywhere else the engine would take a marker for a value. */
export function objectToMarkers(context: Context, unit: Unit, { cwd, args, env }: EngineCall): TfgateError | undefined {
  if (upstreamsOf(context).length === 0) return undefined;
  const files = new Set([
    ...namesIn(cwd).filter((name) => isTerraformFile(name) || VAR_FILE.test(name)),
    ...generatedPaths(unit),
  ]);
  const holders = [
    ...[...files].filter((name) => statOf(join(cwd, name))?.isFile() && holdsMarker(readText(join(cwd, name)))),
    ...Object.keys(env).filter((name) => !name.startsWith(VARIABLE_PREFIX) && holdsMarker(env[name])),
    ...(holdsMarker(args) ? ["the engine's arguments"] : []),
  ];
  if (holders.length === 0) return undefined;
  const message = `Terragrunt writes an output that is not known yet into ${abridged(holders)}, and only an input can be planned as unknown.`;
  return refusal("plan/mock-outputs", message, howToKnow(context));
}
