import type { ASTNode } from "@marcbachmann/cel-js";
import { abridged, counted, shortened } from "../../base/wording.ts";
import {
  type Judgement,
  type Resource,
  type StackView,
  UNKNOWN,
  type Value,
  type Values,
} from "../../hcl/stack-view.ts";
import { audienceOf, disclose, discloseDerived } from "../../plan/secrets/disclosure.ts";
import { isMap, remains } from "../../plan/values.ts";
import { accessBesides } from "./can-only.ts";
import { bind, evaluate, evaluateOrUnknown, rangeOf, type Scope, truthOf } from "./evaluate.ts";
import { attempt, Budget, NoValue, stackOf } from "./runtime.ts";
import { callOf, chainOf, compile, type Macro, macroOf, SUBJECT_NAMES, type Subject, sourceOf } from "./syntax.ts";

/** Judges a CEL expression over a whole stack. One that cannot be evaluated fails. */
export function judge(expression: string, view: StackView): Judgement {
  return judgeTree(compile(expression), view, undefined, new Budget(stackOf(view)));
}

/** Prepares an expression about one resource, `r`, to be judged for many. */
export function resourceJudge(expression: string, view: StackView): (resource: Resource) => Judgement {
  const tree = compile(expression, "resource");
  const records = new Map<Resource, Value>(
    [...stackOf(view).resourceOf].map(([record, resource]) => [resource, record]),
  );
  const budget = new Budget(stackOf(view));
  return (resource) => judgeTree(tree, view, [SUBJECT_NAMES.resource, records.get(resource) ?? null], budget);
}

/** The same for an expression about one change of a plan, `change`. */
export function changeJudge(expression: string): (change: Values) => Judgement {
  const tree = compile(expression, "change");
  const view: StackView = { origin: "plan", resources: [], outputs: {}, providers: [] };
  const budget = new Budget(stackOf(view));
  return (change) => judgeTree(tree, view, [SUBJECT_NAMES.change, change], budget);
}

/** What is wrong with an expression whatever the stack: its syntax, or a name that does not exist. */
export function expressionProblem(expression: string, about: Subject = "stack"): string | undefined {
  const tree = compile(expression, about);
  return typeof tree === "string" ? tree : undefined;
}

function judgeTree(
  tree: ASTNode | string,
  view: StackView,
  subject: [name: string, value: Value] | undefined,
  budget: Budget,
): Judgement {
  if (typeof tree === "string") return { verdict: "fail", faulty: true, detail: disclose(tree, {}) };
  budget.renew();
  const whole: Scope = { stack: stackOf(view), budget, picked: new Set() };
  const scope = subject === undefined ? whole : bind(whole, ...subject);
  try {
    const result = attempt(() => truthOf(tree, scope));
    const addresses = subject === undefined ? pickedAddresses(scope) : [];
    if (result === true) return { verdict: "pass", addresses };
    const audience = audienceOf(view);
    if (result instanceof NoValue) {
      const detail = disclose(describe(result, scope, subject === undefined), audience);
      if (result.cause === "unknown") return { verdict: "unknown", detail, addresses };
      return { verdict: "fail", faulty: true, detail, addresses };
    }
    budget.renew();
    return { verdict: "fail", detail: disclose(explain(tree, false, scope), audience), addresses };
  } catch (error) {
    if (error instanceof RangeError) return { verdict: "fail", faulty: true, detail: error.message };
    throw error;
  }
}

function describe({ address, reason }: NoValue, { stack }: Scope, withAddress: boolean): string {
  if (!address || !withAddress) return reason;
  const resource = stack.resourceOf.get(stack.byAddress.get(address) ?? null);
  const isGone = resource?.mode === "managed" && !remains(resource);
  return `${address}: ${reason}${isGone ? ". It is being removed: ofType() leaves such resources out" : ""}`;
}

function pickedAddresses({ stack, picked }: Scope): string[] {
  picked.delete(stack.variables.resources);
  const resources = [...picked].flat().map((value) => stack.resourceOf.get(value));
  return [...new Set(resources.flatMap((resource) => resource?.address ?? []))];
}

/** Why a node has the truth value `actual`: the part that decided it, and the values that it saw. */
function explain(node: ASTNode, actual: boolean, scope: Scope): string {
  if (node.op === "!_") return explain(node.args, !actual, scope);
  if (node.op === "?:") return explain(node.args[truthOf(node.args[0], scope) ? 1 : 2], actual, scope);
  if (node.op === "&&" || node.op === "||") {
    const causes = chainOf(node).filter((operand) => attempt(() => truthOf(operand, scope)) === actual);
    const oneIsEnough = actual === (node.op === "||");
    return (oneIsEnough ? causes.slice(0, 1) : causes).map((cause) => explain(cause, actual, scope)).join("; ");
  }
  const macro = macroOf(node);
  if (macro) return explainMacro(macro, actual, scope);
  if (!actual && (node.op === "call" || node.op === "rcall") && node.args[0] === "canOnly") {
    const args = operandsOf(node).map((operand) => evaluate(operand, scope));
    return accessBesides(args, scope.stack, scope.budget).slice(0, 3).join("; ");
  }
  const seen = operandsOf(node).flatMap((operand) => {
    const value = isLiteral(operand) ? undefined : attempt(() => evaluate(operand, scope));
    if (value === undefined || value instanceof NoValue) return [];
    return `${sourceOf(operand)} is ${show(value, scope)}`;
  });
  const [, wanted] = operandsOf(node);
  if (node.op === "==" && !actual && wanted && isLiteral(wanted) && seen[0])
    return `${seen[0]}, not ${sourceOf(wanted)}`;
  return `${sourceOf(node)} is ${actual}${seen.length > 0 ? ` (${seen.join(", ")})` : ""}`;
}

function explainMacro(macro: Macro, actual: boolean, scope: Scope): string {
  const { name, variable, range, body } = macro;
  if (name === "bind") return explain(body, actual, bind(scope, variable, evaluateOrUnknown(range, scope)));
  const items = rangeOf(macro, scope);
  if (items.length === 0) return `${sourceOf(range)} is empty`;
  const nameOf = (item: Value): string => show(item, scope);
  const why = (item: Value, truth: boolean): string =>
    `${nameOf(item)}: ${explain(body, truth, bind(scope, variable, item))}`;
  const those = (truth: boolean): Value[] =>
    items.filter((item) => attempt(() => truthOf(body, bind(scope, variable, item))) === truth);
  const [first, ...others] = those(name !== "all");
  if (name === "exists_one" && others.length > 0) {
    return `${others.length + 1} match ${sourceOf(body)}, not 1: ${abridged(those(true).map(nameOf), 3)}`;
  }
  if (first !== undefined) {
    return why(first, name !== "all") + (others.length > 0 ? ` (also ${abridged(others.map(nameOf), 3)})` : "");
  }
  if (items.length === 1) return why(items[0] ?? null, name === "all");
  return `${name === "all" ? "each" : "none"} of ${counted(items.length, "item")} in ${sourceOf(range)} meets ${sourceOf(body)}`;
}

function operandsOf(node: ASTNode): ASTNode[] {
  if (node.op === "call" || node.op === "rcall") return node.args[0] === "has" ? [] : callOf(node).operands;
  return ["==", "!=", "<", "<=", ">", ">=", "in"].includes(node.op) ? (node.args as ASTNode[]) : [];
}

function isLiteral(node: ASTNode): boolean {
  return node.op === "value" || (node.op === "list" && node.args.every(isLiteral));
}

/** A map shows only its keys, since any of its values may be a secret that nothing marks. */
function show(value: Value, scope: Scope): string {
  const resource = scope.stack.resourceOf.get(value);
  if (resource) return resource.address;
  if (value === UNKNOWN) return "unknown";
  if (Array.isArray(value)) {
    const shown = value.slice(0, 4).map((item) => show(item, scope));
    return `[${shown.join(", ")}${value.length > shown.length ? ` and ${value.length - shown.length} more` : ""}]`;
  }
  if (isMap(value) && "who" in value && "because" in value)
    return `${show(value.who ?? null, scope)} can ${show(value.can ?? null, scope)} on ${show(value.on ?? null, scope)}`;
  if (isMap(value)) return `{${abridged(Object.keys(value), 6)}}`;
  return typeof value === "string"
    ? JSON.stringify(shortened(discloseDerived(value, audienceOf(scope.stack.view)), 80))
    : String(value);
}
