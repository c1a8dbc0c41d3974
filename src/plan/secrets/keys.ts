/** Terraform allows no sensitive value as an instance key. So only a secret that it does not know of can be in an address. */

import type { StackView } from "../../hcl/stack-view.ts";
import { type PlanJson, requirePlan } from "../json.ts";
import { mapTexts } from "../values.ts";
import { discloseKeys } from "./disclosure.ts";
import { secretsOf } from "./redact.ts";

/** Those that are known by name, and those that lost their mark on the way from another stack. */
export function unmarkedSecrets({ resources }: StackView, { variables, prior_state }: PlanJson): string[] {
  return secretsOf([resources.map(({ before, values }) => [before, values]), variables, prior_state?.sensitive_inputs]);
}

export function keyRedactor(view: StackView, plan: PlanJson): (text: string) => string {
  let unmarked: string[] | undefined;
  return (text) => {
    if (discloseKeys(text, view.secrets ?? []) === text) return text;
    unmarked ??= unmarkedSecrets(view, plan);
    return discloseKeys(text, unmarked);
  };
}

/** For what is told of an apply, whose plan may be lost. */
export function withoutSecretKeys<Data>(data: Data, view: StackView | undefined, planJson: unknown): Data {
  return view ? mapTexts(data, keyRedactor(view, requirePlan(planJson))) : data;
}
