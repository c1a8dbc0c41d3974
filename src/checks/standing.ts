/** Whether a standing approval covers a plan, by what the team is shown of it. So any clone can tell. */

import { describerOf, isLocal } from "../clouds/facts.ts";
import { isHidden, type PlanValues, type Shown, type ValueChange } from "../formats/changes.ts";
import type { Dossier } from "../formats/dossier.ts";
import type { StandingRule } from "../formats/standing.ts";
import { UNKNOWN, type Value, type Values } from "../hcl/stack-view.ts";
import { typeOf } from "../plan/address.ts";
import { mapValues } from "../plan/values.ts";
import { changeJudge } from "./criteria/judge.ts";
import { altersCriteria } from "./lasting/rulings.ts";

interface Planned {
  dossier: Pick<Dossier, "summary" | "lasting" | "only">;
  values?: PlanValues;
}

const DOES = {
  delete: "destroys",
  replace: "replaces",
  forget: "forgets",
  import: "imports",
  update: "changes",
  create: "creates",
  move: "moves",
} as const;

/** The first reason why it does not, as the end of a sentence. */
export function objectionTo(rule: StandingRule, planned: Planned): string | undefined {
  const beyond = beyondAnyRule(planned);
  if (beyond) return beyond;
  for (const { address, action, previous_address, imported } of planned.dossier.summary.changes) {
    const done: (keyof typeof DOES)[] = [action, ...(imported ? (["import"] as const) : [])];
    if (previous_address) done.push("move");
    const stray = done.find((each) => !rule.actions.some((allowed) => allowed === each));
    if (stray) return `the plan ${DOES[stray]} ${address}`;
  }
  const judge = changeJudge(rule.when);
  for (const { address, isBlank, record } of changesOf(planned)) {
    // A condition on all of its attributes would hold for want of any.
    if (isBlank) return `${address} changes in no argument that a condition could name`;
    const { verdict, faulty, detail } = judge(record);
    if (verdict === "unknown") return `${address} has a value that is hidden or not known, and the condition reads it`;
    if (verdict === "fail")
      return faulty ? `the condition fails on ${address}: ${detail}` : `${address} does not meet the condition`;
  }
  return undefined;
}

function beyondAnyRule({ dossier: { summary, lasting, only }, values }: Planned): string | undefined {
  const [run, stranger] = [summary.runs?.[0], summary.unrecognised?.[0]];
  if (run) return `the apply runs ${run.kind === "provisioner" ? "a provisioner of " : ""}${run.address}`;
  if (stranger) return `tfgate does not know the plan's ${stranger.part}`;
  if (only) return "the plan does not apply all of the code";
  if (altersCriteria(lasting)) return "the change alters a lasting criterion";
  if (!values?.access) return "the plan's access was not worked out";
  const [gain, doubt] = [values.access.gained[0], values.access.unknown[0]];
  if (gain) return `${gain.who} gains access to ${gain.on}`;
  if (doubt) return `what access comes with ${doubt.subject} is not known`;
  const unread = summary.changes.find(({ address, action }) => {
    const type = typeOf(address) ?? "";
    return action !== "move" && !describerOf(type) && !isLocal(type);
  });
  return unread && `what access comes with ${unread.address} is not known`;
}

/** Outputs too, since other stacks act on them. */
function changesOf({ dossier, values }: Planned): { address: string; isBlank?: boolean; record: Values }[] {
  const resources = dossier.summary.changes.map(({ address, action, attributes: differing = [] }, index) => {
    const own = values?.changes[index]?.values ?? [];
    const attributes =
      action === "create" ? [...new Set(own.map(({ path }) => path.split(/[.[ ]/)[0] ?? ""))] : differing;
    const record = { address, type: typeOf(address) ?? "", action, attributes, values: own.map(valueRecord) };
    return { address, isBlank: action === "update" && attributes.length === 0, record };
  });
  const outputs = (values?.output_changes ?? []).map(({ name, action, values: own }) => {
    const address = `output.${name}`;
    return { address, record: { address, type: "output", action, attributes: [name], values: own.map(valueRecord) } };
  });
  return [...resources, ...outputs];
}

function valueRecord({ path, before, after }: ValueChange): Values {
  return { path, before: known(before), after: known(after) };
}

function known(shown: Shown): Value {
  if (isHidden(shown) || (typeof shown === "string" && /\[redacted\]|\(\d+ characters?\)/.test(shown))) return UNKNOWN;
  if (typeof shown !== "object" || shown === null) return shown;
  if (Array.isArray(shown)) return shown.map(known);
  return mapValues(shown, known);
}
