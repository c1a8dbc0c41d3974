/** Whether two plans do the same: exactly, or as far as a forecast could know. */

import { canonicalJson } from "../base/digest.ts";
import type { Value } from "../hcl/stack-view.ts";
import { fulfils } from "./fulfils.ts";
import { ACTIONS, type ChangeJson, type PlanJson, type ResourceChange } from "./json.ts";
import { changedOutputs } from "./outputs.ts";
import { isMap } from "./values.ts";
import { withUnknowns } from "./view.ts";

/** All that an apply of the plan would do, for a digest. It holds secrets in clear. */
export function effectOf(plan: PlanJson): unknown {
  const reads = (plan.resource_changes ?? []).filter(
    ({ mode, change }) => mode === "data" && change.actions[0] === "read",
  );
  const resources = [...changingIn(plan).values(), ...reads].map(({ address, deposed, previous_address, change }) => ({
    address,
    deposed,
    previous_address,
    // The causes of a replacement come in any order, and the apply does the same whichever they are.
    change: { ...change, replace_paths: undefined },
  }));
  const sorted = (items: readonly unknown[]): string[] => items.map(canonicalJson).sort();
  return {
    resources: sorted(resources),
    invocations: sorted(plan.action_invocations ?? []),
    outputs: sorted([...changedOutputs(plan)]),
    variables: sorted(Object.entries(plan.variables ?? {})),
  };
}

/** What the real plan does that its forecast did not show. The texts are for anyone: they hold no value and no key. */
export function departuresFrom(forecast: PlanJson, real: PlanJson): string[] {
  return [
    ...pairs(changingIn(forecast), changingIn(real)).flatMap(([name, one, other]) => ofResource(name, one, other)),
    ...pairs(changedOutputs(forecast), changedOutputs(real)).flatMap(([name, one, other]) =>
      ofOutput(`output.${name}`, one, other),
    ),
    ...pairs(invokedIn(forecast), invokedIn(real)).flatMap(([name, one = [], other = []]) =>
      fulfils(one, other) ? [] : `${name} would be invoked otherwise`,
    ),
    ...pairs(variablesIn(forecast), variablesIn(real)).flatMap(([name, one, other]) => {
      // A forecast leaves out the value of a variable that it made unknown.
      const wasUnknown = one === undefined && Object.hasOwn(forecast.configuration?.root_module?.variables ?? {}, name);
      return wasUnknown || one === other ? [] : `var.${name} differs`;
    }),
  ];
}

function pairs<Item>(one: Map<string, Item>, other: Map<string, Item>): [string, Item | undefined, Item | undefined][] {
  return [...new Set([...one.keys(), ...other.keys()])].map((name) => [name, one.get(name), other.get(name)]);
}

function changingIn({ resource_changes = [] }: PlanJson): Map<string, ResourceChange> {
  const changing = resource_changes
    .filter((entry): entry is ResourceChange => (entry.mode ?? "managed") === "managed")
    .filter(
      ({ change, previous_address }) => change.actions.join() !== "no-op" || change.importing || previous_address,
    );
  return new Map(
    changing.map((entry) => [entry.address + (entry.deposed ? ` (deposed ${entry.deposed})` : ""), entry]),
  );
}

function variablesIn({ variables = {} }: PlanJson): Map<string, string> {
  return new Map(Object.entries(variables).map(([name, { value = null }]) => [name, canonicalJson(value)]));
}

/** By action and by what triggers it, the arguments of each invocation. */
function invokedIn({ action_invocations = [] }: PlanJson): Map<string, Value> {
  const invoked = new Map<string, Record<string, Value>>();
  for (const { address, lifecycle_action_trigger = null, config_values, config_unknown } of action_invocations) {
    const byTrigger = invoked.get(address) ?? {};
    byTrigger[canonicalJson(lifecycle_action_trigger)] = withUnknowns(config_values, config_unknown);
    invoked.set(address, byTrigger);
  }
  return invoked;
}

const DONE: Readonly<Record<string, string>> = {
  create: "created",
  update: "updated",
  replace: "replaced",
  delete: "destroyed",
  forget: "forgotten",
};

function doneBy(change: ChangeJson | undefined): string {
  if (!change) return "left alone";
  const action = ACTIONS.get(change.actions.join());
  if (action === "no-op") return change.importing ? "imported" : "moved";
  return DONE[action ?? ""] ?? "changed";
}

function ofActions(name: string, forecast: ChangeJson | undefined, real: ChangeJson | undefined): string[] {
  if (forecast?.actions.join() === real?.actions.join()) return [];
  const [shown, now] = [doneBy(forecast), doneBy(real)];
  return [shown === now ? `${name} would be ${now} in another way` : `${name} would be ${now}, not ${shown}`];
}

function ofResource(name: string, forecast: ResourceChange | undefined, real: ResourceChange | undefined): string[] {
  const actions = ofActions(name, forecast?.change, real?.change);
  if (!forecast || !real || actions.length > 0) return actions;
  const [shown, now] = [forecast.change, real.change];
  const argumentsOf = (values: unknown): Map<string, Value> => new Map(isMap(values) ? Object.entries(values) : []);
  const drifted = pairs(argumentsOf(shown.before), argumentsOf(now.before)).filter(
    ([, one = null, other = null]) => canonicalJson(one) !== canonicalJson(other),
  );
  const lists = new Set(forecast.open_lists);
  const differing = pairs(argumentsOf(afterOf(shown)), argumentsOf(afterOf(now))).filter(
    ([argument, one = null, other = null]) => !fulfils(one, other, { path: `.${argument}`, lists }),
  );
  const isSameImport = canonicalJson(shown.importing ?? null) === canonicalJson(now.importing ?? null);
  return [
    ...(forecast.previous_address === real.previous_address ? [] : [`${name}: its move differs`]),
    ...(isSameImport ? [] : [`${name}: its import differs`]),
    ...drifted.map(([argument]) => `${name}: ${argument} has changed since the forecast`),
    ...differing.map(([argument]) => `${name}: ${argument} differs`),
  ];
}

function ofOutput(name: string, forecast: ChangeJson | undefined, real: ChangeJson | undefined): string[] {
  const actions = ofActions(name, forecast, real);
  if (!forecast || !real || actions.length > 0) return actions;
  const isSameBefore = canonicalJson(forecast.before ?? null) === canonicalJson(real.before ?? null);
  return isSameBefore && fulfils(afterOf(forecast), afterOf(real)) ? [] : [`${name} differs`];
}

function afterOf({ after, after_unknown }: ChangeJson): Value {
  return withUnknowns(after, after_unknown);
}
