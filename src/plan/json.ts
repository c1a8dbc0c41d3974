/** The parts of `show -json` output that tfgate reads. */

import { inputError, type TfgateError } from "../base/errors.ts";
import type { Module } from "../hcl/module.ts";
import type { Action, Value } from "../hcl/stack-view.ts";
import { isMap, JSON_STRING } from "./values.ts";

export interface ChangeJson {
  actions: string[];
  before?: unknown;
  after?: unknown;
  after_unknown?: unknown;
  before_sensitive?: Value;
  after_sensitive?: Value;
  replace_paths?: (string | number)[][];
  importing?: { id?: string };
}

interface ResourceJson {
  address: string;
  mode?: "managed" | "data";
  type: string;
  name: string;
}

export interface ResourceChange extends ResourceJson {
  module_address?: string;
  previous_address?: string;
  deposed?: string;
  action_reason?: string;
  provider_name?: string;
  /** tfgate's note in a forecast: the lists, as opposed to sets, that hold something unknown. Each is `.block.name`. */
  open_lists?: string[];
  change: ChangeJson;
}

type EphemeralChange = Omit<ResourceChange, "mode"> & { mode: "ephemeral" };

export interface StateModule {
  address?: string;
  resources?: (ResourceJson & { values?: unknown; depends_on?: string[]; deposed_key?: string })[];
  child_modules?: StateModule[];
}

export interface OutputJson {
  value?: unknown;
  type?: unknown;
  sensitive?: boolean;
}

export interface StateJson {
  values?: { outputs?: Record<string, OutputJson>; root_module?: StateModule };
  /** tfgate's note: other stacks' sensitive outputs that the plan read. */
  sensitive_inputs?: OutputJson[];
}

export interface Expression {
  constant_value?: unknown;
  references?: string[];
}

export interface ConfiguredBlock {
  /** An argument holds an expression; a nested block holds more of these. */
  expressions?: Record<string, unknown>;
  for_each_expression?: Expression;
  depends_on?: string[];
}

interface ConfiguredResource extends ConfiguredBlock {
  address: string;
  provisioners?: { type: string }[];
}

export interface ConfiguredModule {
  resources?: ConfiguredResource[];
  module_calls?: Record<string, ConfiguredBlock & { module?: ConfiguredModule }>;
  outputs?: Record<string, { expression?: Expression; sensitive?: boolean }>;
  variables?: Record<string, { default?: unknown; sensitive?: boolean }>;
}

interface CheckResult {
  address: { to_display: string };
  status: string;
  instances?: { address: { to_display: string }; status: string; problems?: { message: string }[] }[];
}

export interface PlanJson {
  format_version: string;
  errored?: boolean;
  /** False when Terraform was told to leave resources out, or had to put some off. */
  complete?: boolean;
  variables?: Record<string, { value?: unknown }>;
  /** OpenTofu also lists the ephemeral resources that it opens, which change nothing. */
  resource_changes?: (ResourceChange | EphemeralChange)[];
  action_invocations?: {
    address: string;
    type?: unknown;
    lifecycle_action_trigger?: unknown;
    config_values?: unknown;
    config_unknown?: unknown;
  }[];
  /** What the refresh found to differ from the state. */
  resource_drift?: ResourceChange[];
  output_changes?: Record<string, ChangeJson>;
  planned_values?: StateJson["values"];
  prior_state?: StateJson;
  configuration?: {
    provider_config?: Record<string, ConfiguredBlock & { name: string; alias?: string }>;
    root_module?: ConfiguredModule;
  };
  checks?: CheckResult[];
}

export const ACTIONS: ReadonlyMap<string, Action> = new Map([
  ...(["no-op", "create", "read", "update", "delete", "forget"] as const).map((action) => [action, action] as const),
  ...["delete,create", "create,delete", "forget,create", "create,forget"].map((pair) => [pair, "replace"] as const),
]);

/** Whether tfgate knows what this mode and these actions mean together. */
export function isJudgeable(entry: ResourceChange | EphemeralChange): boolean {
  const { change } = entry;
  const mode = entry.mode ?? "managed";
  const actions = change.actions.join();
  if (mode === "ephemeral") return actions === "open" || actions === "no-op";
  if (mode === "data") return actions === "read" || actions === "no-op" || actions === "delete";
  return mode === "managed" && ACTIONS.has(actions);
}

/** The resource blocks of a module and of all that it calls, by address. */
export function* configuredIn(module: ConfiguredModule, prefix = ""): Iterable<[string, ConfiguredResource]> {
  for (const block of module.resources ?? []) yield [prefix + block.address, block];
  for (const [name, call] of Object.entries(module.module_calls ?? {})) {
    yield* configuredIn(call.module ?? {}, `${prefix}module.${name}.`);
  }
}

/** The first resource or module call that a plan's root has and this module lacks. */
export function absentFrom({ resources, calls }: Module, planned: ConfiguredModule): string | undefined {
  return (
    planned.resources?.find(({ address }) => !resources.has(address))?.address ??
    Object.keys(planned.module_calls ?? {}).flatMap((name) => (calls.has(name) ? [] : `module.${name}`))[0]
  );
}

const LONG_INTEGER = /[\s:,[]-?\d{16,}[\s,\]}]/;
const STRING_OR_NUMBER = new RegExp(`${JSON_STRING.source}|-?\\d[\\d.e+-]*`, "gi");

/** Quotes each integer that parsing would round: two ids that differ must not come out equal. */
export function withExactIntegers(text: string): string {
  const exact = (token: string): string =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  return LONG_INTEGER.test(text) ? text.replace(STRING_OR_NUMBER, exact) : text;
}

export const HOW_TO_EXPORT = "Run `tofu plan -out=tfplan`, then `tofu show -json tfplan > plan.json` (or terraform).";

/** Anything else than a whole plan is refused: read as a plan, it would look like one with no changes. */
export function requirePlan(document: unknown): PlanJson {
  if (!isMap(document)) throw notAPlan("This JSON is not a plan.");
  if (!("planned_values" in document || "resource_changes" in document || "errored" in document)) {
    const isState = "values" in document || "lineage" in document || Object.keys(document).join() === "format_version";
    throw notAPlan(isState ? "This JSON is a state, not a plan." : "This JSON is not a plan.");
  }
  const version = String(document.format_version ?? "1.0");
  if (!/^[01]\./.test(version)) {
    const message = `The plan has format version ${version}, and this tfgate reads version 1.`;
    throw inputError("plan/unknown-format", message, "Upgrade tfgate.");
  }
  if (document.errored === true) {
    const message = "Planning failed, so this plan lists only some of the changes.";
    throw inputError("plan/errored", message, "Fix the errors that the plan printed, then plan again.");
  }
  const changes = document.resource_changes ?? [];
  if (!Array.isArray(changes)) throw notAPlan("resource_changes is not a list.");
  const damaged = changes.findIndex((entry) => !isResourceChange(entry));
  if (damaged >= 0)
    throw notAPlan(`resource_changes[${damaged}] lacks a valid address, mode, type or list of actions.`);
  const outputs = Object.values(document.output_changes ?? {});
  if (!outputs.every(hasActions)) throw notAPlan("An entry of output_changes lacks its actions.");
  const invoked = document.action_invocations ?? [];
  if (!Array.isArray(invoked) || !invoked.every((entry) => isMap(entry) && typeof entry.address === "string"))
    throw notAPlan("action_invocations is not a list of actions, each with an address.");
  return document as unknown as PlanJson;
}

export function notAPlan(message: string): TfgateError {
  return inputError("plan/not-a-plan", message, HOW_TO_EXPORT);
}

function isResourceChange(entry: unknown): boolean {
  if (!isMap(entry) || typeof entry.address !== "string" || typeof entry.type !== "string") return false;
  return typeof (entry.mode ?? "managed") === "string" && hasActions(entry.change);
}

function hasActions(change: unknown): boolean {
  return isMap(change) && Array.isArray(change.actions);
}
