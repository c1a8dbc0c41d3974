/** What a plan read of other stacks' outputs. */

import type { PlanJson, StateModule } from "./json.ts";

export type Outputs = Record<string, unknown>;

/** By address. One that is read only during the apply gets the outputs of that moment. */
export function remoteStatesIn({ prior_state, resource_changes = [] }: PlanJson): Map<string, Outputs> {
  const deferred = new Set(
    resource_changes.flatMap((entry) =>
      entry.mode === "data" && entry.change.actions[0] === "read" ? entry.address : [],
    ),
  );
  const within = ({ resources = [], child_modules = [] }: StateModule): [string, Outputs][] => [
    ...resources
      .filter(
        ({ mode, type, address }) => mode === "data" && type === "terraform_remote_state" && !deferred.has(address),
      )
      .map(({ address, values }): [string, Outputs] => [address, (values as { outputs?: Outputs }).outputs ?? {}]),
    ...child_modules.flatMap(within),
  ];
  return new Map(within(prior_state?.values?.root_module ?? {}));
}

/** An output loses its mark on the way to another stack. This notes its value in the plan, where `secretsOf` finds it. */
export function withSensitiveInputs(plan: PlanJson, values: readonly unknown[]): PlanJson {
  if (values.length === 0) return plan;
  const earlier = plan.prior_state?.sensitive_inputs ?? [];
  const sensitive_inputs = [...earlier, ...values.map((value) => ({ value, sensitive: true }))];
  return { ...plan, prior_state: { ...plan.prior_state, sensitive_inputs } };
}

/** The same for remote states. `sensitive` names outputs, and is asked only if the plan read any. */
export async function withSensitiveOutputs(plan: PlanJson, sensitive?: () => Promise<string[]>): Promise<PlanJson> {
  const read = [...remoteStatesIn(plan).values()];
  const names = (read.length > 0 && (await sensitive?.())) || [];
  return withSensitiveInputs(plan, read.flatMap((outputs) => names.map((name) => outputs[name])).filter(Boolean));
}
