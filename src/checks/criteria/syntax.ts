import { type ASTNode, Environment, ParseError } from "@marcbachmann/cel-js";
import { LIMITS } from "../../base/limits.ts";
import { compilePattern } from "../../base/pattern.ts";
import { didYouMean } from "../../base/suggest.ts";
import { shortened } from "../../base/wording.ts";
import { FUNCTIONS } from "./functions.ts";
import { RESOURCE_FIELDS, STACK_VARIABLES } from "./runtime.ts";

export type Call = Extract<ASTNode, { op: "call" | "rcall" }>;

/** `range.name(variable, body)`, or `cel.bind(variable, range, body)`. */
export interface Macro {
  name: string;
  variable: string;
  range: ASTNode;
  body: ASTNode;
  /** The middle argument of `map(variable, filter, body)`. */
  filter?: ASTNode;
}

/** What is known of a value before there is a stack. */
type Shape = "resource" | "resources" | "change" | "values" | "value" | "other";
type Shapes = ReadonlyMap<string, Shape>;

const LOOPS = ["all", "exists", "exists_one", "filter", "map"];
const READ_THE_STACK = ["ofType", "resource", "refersTo", "canOnly"];
const NEVER_BOOLEAN = ["filter", "map", "size", "ofType", "resource", "distinct", "list", "+", "-", "*", "/", "%"];

const TOO_DEEP = `The expression chains or nests more terms than the limit of ${LIMITS.celDepth}. Split it, or test a list with "in".`;

let environment: Environment | undefined;

/** What an expression can be about. It sees the whole stack, unless it is about one change. */
export type Subject = "stack" | keyof typeof SUBJECT_NAMES;

/** The variable that holds each. */
export const SUBJECT_NAMES = { resource: "r", change: "change" } as const;

const FIELDS: Partial<Record<Shape, readonly string[]>> = {
  resource: RESOURCE_FIELDS,
  change: ["address", "type", "action", "attributes", "values"],
  value: ["path", "before", "after"],
};

const ITEMS: Partial<Record<Shape, Shape>> = { resources: "resource", values: "value" };

/** The tree of an expression, or what is wrong with it. */
export function compile(expression: string, about: Subject = "stack"): ASTNode | string {
  environment ??= new Environment({ enableOptionalTypes: true });
  const shapes = new Map<string, Shape>(
    (about === "change" ? [] : STACK_VARIABLES).map((name) => [
      name,
      name === "resources" || name === "data" ? "resources" : "other",
    ]),
  );
  if (about !== "stack") shapes.set(SUBJECT_NAMES[about], about);
  try {
    const tree = environment.parse(expression).ast;
    if (isTooDeep(tree)) return TOO_DEEP;
    const shape = inspect(tree, shapes);
    const outermost = tree.op === "call" || tree.op === "rcall" ? tree.args[0] : tree.op;
    const isConstant = tree.op === "value" && typeof tree.args !== "boolean";
    const isField = tree.op === "." && inspect(tree.args[0], shapes) === "change";
    if (shape === "other" && !isConstant && !isField && !NEVER_BOOLEAN.includes(outermost)) return tree;
    return "The expression must be true or false. Compare its value with something.";
  } catch (error) {
    if (error instanceof SyntaxError) return error.message;
    // The parser bounds its own depth, except for a run of signs.
    if (error instanceof RangeError) return TOO_DEEP;
    if (!(error instanceof ParseError)) throw error;
    if (error.code === "limit_exceeded") return `The expression is over a limit: ${error.summary}. Split it.`;
    return `${error.summary}, at character ${(error.range?.start ?? 0) + 1}.`;
  }
}

export function sourceOf(node: ASTNode): string {
  return shortened(node.input.slice(node.start, Math.min(node.end, node.start + 1000)).replace(/\s+/g, " "), 160);
}

export function callOf(node: Call): { name: string; operands: ASTNode[] } {
  return { name: node.args[0], operands: node.op === "call" ? node.args[1] : [node.args[1], ...node.args[2]] };
}

/** The operands of `a || b || c`, which the parser nests to the left. */
export function chainOf(node: Extract<ASTNode, { op: "&&" | "||" }>): ASTNode[] {
  const operands: ASTNode[] = [];
  let left: ASTNode = node;
  for (; (left.op === "&&" || left.op === "||") && left.op === node.op; left = left.args[0])
    operands.push(left.args[1]);
  return [left, ...operands.reverse()];
}

export function macroOf(node: ASTNode): Macro | undefined {
  if (node.op !== "rcall") return undefined;
  const [name, receiver, [variable, second, third, extra]] = node.args;
  if (variable?.op !== "id" || !second || extra) return undefined;
  if (name === "bind" && third) return { name, variable: variable.args, range: second, body: third };
  if (!LOOPS.includes(name) || (third && name !== "map")) return undefined;
  return { name, variable: variable.args, range: receiver, body: third ?? second, filter: third && second };
}

/** Level by level, since all else that walks a tree recurses. */
function isTooDeep(tree: ASTNode): boolean {
  const isNode = (part: unknown): part is ASTNode => typeof part === "object" && part !== null && "op" in part;
  let level = [tree];
  for (let depth = 0; depth <= LIMITS.celDepth && level.length > 0; depth++) {
    level = level.flatMap(({ args }) => ([args] as unknown[]).flat(3).filter(isNode));
  }
  return level.length > 0;
}

/** Throws a SyntaxError for a name that no stack could give a meaning. */
function inspect(node: ASTNode, shapes: Shapes): Shape {
  switch (node.op) {
    case "value":
      if (typeof node.args === "object" && node.args)
        throw new SyntaxError("Bytes and unsigned numbers have no use here.");
      return "other";
    case "id":
      return shapes.get(node.args) ?? reject("variable", node.args, [...shapes.keys()]);
    case ".":
    case ".?": {
      const shape = inspect(node.args[0], shapes);
      const fields = FIELDS[shape];
      if (fields && !fields.includes(node.args[1])) reject(`${shape} field`, node.args[1], fields);
      return shape === "change" && node.args[1] === "values" ? "values" : "other";
    }
    case "!_":
    case "-_":
      inspect(node.args, shapes);
      return "other";
    case "call":
    case "rcall":
      return inspectCall(node, shapes);
    default: {
      const [first] = node.args.flat().map((operand) => inspect(operand, shapes));
      return node.op === "[]" && first === "resources" ? "resource" : "other";
    }
  }
}

function inspectCall(node: Call, shapes: Shapes): Shape {
  const macro = macroOf(node);
  if (macro) {
    const range = inspect(macro.range, shapes);
    const item = macro.name === "bind" ? range : (ITEMS[range] ?? "other");
    const inner = new Map(shapes).set(macro.variable, item);
    if (macro.filter) inspect(macro.filter, inner);
    inspect(macro.body, inner);
    return macro.name === "filter" ? range : "other";
  }
  const { name, operands } = callOf(node);
  if (LOOPS.includes(name)) throw new SyntaxError(`Write ${name} as list.${name}(item, expression).`);
  const arities = name === "has" ? [1] : FUNCTIONS.get(name)?.arities;
  if (!arities) return reject("function", name, [...LOOPS, "has", ...FUNCTIONS.keys()]);
  if (READ_THE_STACK.includes(name) && shapes.get("resources") !== "resources")
    throw new SyntaxError(`${name}() reads the whole stack, which this expression does not see.`);
  if (!arities.includes(operands.length)) throw new SyntaxError(`${sourceOf(node)} has the wrong number of arguments.`);
  for (const operand of operands) inspect(operand, shapes);
  const [, pattern] = operands;
  if (name === "matches" && pattern?.op === "value" && typeof pattern.args === "string") {
    const expression = compilePattern(pattern.args);
    if (typeof expression === "string") throw new SyntaxError(expression);
  }
  return name === "ofType" ? "resources" : name === "resource" ? "resource" : "other";
}

function reject(kind: string, name: string, known: readonly string[]): never {
  throw new SyntaxError(`There is no ${kind} ${name}.${didYouMean(name, known) || ` Known: ${known.join(", ")}.`}`);
}
