/**
 * A module, rewritten to read outputs that are only planned. The engine itself tells which instances of a remote state
 * are foreseen, since only it knows every variable. What is not known yet comes in through locals, which take the place
 * of the remote state or the variable in each reference.
 */

import { basename } from "node:path";
import { parseJson } from "../../base/digest.ts";
import { buildModule, type Module } from "../../hcl/module.ts";
import { type ParsedFile, parse } from "../../hcl/parse.ts";
import { type Printable, printValue, raw } from "../../hcl/print.ts";
import { codeOf } from "../../hcl/quote.ts";
import { attributeOf, type Block, blocksOf } from "../../hcl/syntax.ts";
import { leadingNames, referencesOf, walkAttributes } from "../../hcl/walk.ts";
import type { OutputJson } from "../../plan/json.ts";
import { holdsMarker } from "../../plan/outputs.ts";
import { isMap } from "../../plan/values.ts";
import { placeSettingsOf, type StatePlace } from "../../stacks/list.ts";
import { filesWithout, type Part } from "./shadow.ts";

export interface ForeseenState {
  /** A local path in it is absolute. */
  place: StatePlace;
  outputs: Record<string, OutputJson>;
  /** A state that holds those outputs. */
  file: string;
}

export interface Foresight {
  states: readonly ForeseenState[];
  /** Of the root module, those whose text holds a marker. */
  variables: ReadonlyMap<string, string>;
  /** What an absolute path in the shadow has before the user's own. */
  prefix: string;
}

export interface Rewritten {
  /** By name. */
  files: Record<string, string>;
  /** By the name of each file that was added, the block that it stands for. */
  origins: Map<string, Block>;
  /** By the name of its call, the code of each module that was added. */
  modules: Map<string, string>;
}

const STATE = "data.terraform_remote_state.";
const VARIABLE = "var.";
const LOCALS = new Map([
  [STATE, "tfgate_foreseen_state_"],
  [VARIABLE, "tfgate_foreseen_var_"],
]);

export const ADDED_CALL = "tfgate_foreseen_type_";

/** A plan does not know the time, and so not even the type of what this decodes. */
const NOT_KNOWN = "jsondecode(timestamp())";

/** A text of the engine's, with the user's own names again. */
export function asWritten(text: string): string {
  return [...LOCALS].reduce((result, [name, local]) => result.replaceAll(`local.${local}`, name), text);
}

export function remoteStatesOf({ blocks }: Module): Block[] {
  // One within a check block cannot be overridden, and only ever gives a warning.
  return blocks.filter(({ type, labels }) => type === "data" && labels[0] === "terraform_remote_state");
}

/** Each line keeps its number. */
export function rewrite(original: Module, { states, variables, prefix }: Foresight): Rewritten {
  const open = states.filter(({ outputs }) => holdsMarker(outputs));
  const readers = open.length > 0 ? remoteStatesOf(original).map(({ labels }) => STATE + labels[1]) : [];
  const names = [...readers, ...[...variables.keys()].map((name) => VARIABLE + name)];
  const module = buildModule(
    original.directory,
    original.files.map((parsed) => throughLocals(parsed, names)),
  );
  const result: Rewritten = { files: {}, origins: new Map(), modules: new Map() };
  const add = (name: string, origin: Block, code: string): void => {
    result.files[name] = code;
    result.origins.set(name, origin);
  };
  const removed: Part[] = [];
  for (const block of states.length > 0 ? remoteStatesOf(module) : []) {
    const [, name = ""] = block.labels;
    // Of override files, the last by name wins.
    add(`~${LOCALS.get(STATE)}${name}_override.tf`, block, redirection(block, states, prefix));
    if (open.length === 0) continue;
    add(`${LOCALS.get(STATE)}${name}_local.tf`, block, localOfState(block, open));
    // It would see the markers, as `self`.
    removed.push(["data", ...block.labels, "lifecycle", "postcondition"]);
  }
  for (const [name, block] of module.variables) {
    const text = variables.get(name);
    if (text !== undefined) {
      add(`${LOCALS.get(VARIABLE)}${name}_local.tf`, block, localOfVariable(block, text));
      result.modules.set(ADDED_CALL + name, conversion(block));
      removed.push(["variable", name, "type"], ["variable", name, "default"]);
    }
    const isBlind = blocksOf(block.body, "validation").some(({ body }) =>
      body.attributes.some(({ value }) =>
        referencesOf(value).some((each) => names.includes(leadingNames(each).slice(0, 2).join("."))),
      ),
    );
    if (isBlind) removed.push(["variable", name, "validation"]);
  }
  const changed = module.files.filter((parsed) => !original.files.includes(parsed));
  const texts = Object.fromEntries(changed.map(({ file }) => [basename(file.name), file.text]));
  return { ...result, files: { ...texts, ...filesWithout(module, removed), ...result.files } };
}

/** Where a name stands for the block itself, or is needed before there is a plan, it stays. */
function throughLocals(parsed: ParsedFile, names: readonly string[]): ParsedFile {
  const { name: fileName, text } = parsed.file;
  const found = new Map<number, string>();
  for (const { body } of parsed.body.blocks.filter(({ type }) => type !== "variable" && type !== "terraform")) {
    walkAttributes(body, ({ name: argument, value }) => {
      for (const reference of argument === "depends_on" ? [] : referencesOf(value)) {
        const name = leadingNames(reference)
          .slice(0, reference.root === "data" ? 3 : 2)
          .join(".");
        if (!names.includes(name)) continue;
        // In JSON, a reference has the place of the whole string.
        const pattern = new RegExp(`(?<![\\w.])${name.replaceAll(".", "\\.")}(?![\\w-])`, "g");
        for (const { index } of text.slice(reference.start, reference.end).matchAll(pattern))
          found.set(reference.start + index, reference.root === "data" ? STATE : VARIABLE);
      }
    });
  }
  const replaced = [...found]
    .sort(([left], [right]) => right - left)
    .reduce(
      (result, [at, kind]) => `${result.slice(0, at)}local.${LOCALS.get(kind)}${result.slice(at + kind.length)}`,
      text,
    );
  return found.size > 0 ? parse(replaced, fileName) : parsed;
}

const ARGUMENTS = ["backend", "workspace", "config"];

function redirection({ labels, body }: Block, states: readonly ForeseenState[], prefix: string): string {
  const written = ARGUMENTS.map((name) => {
    const attribute = attributeOf(body, name);
    return `${name} = ${attribute ? codeOf(attribute) : "null"}`;
  });
  const choices = states.map(
    ({ file }) => `{ backend = "local", workspace = null, config = { path = ${printValue(file)} } }`,
  );
  const index = states.map(({ place }, at) => `${isAt(place, prefix)} ? ${at + 1} : `).join("");
  const chosen = `[for read in [{ ${written.join(", ")} }] : [read, ${choices.join(", ")}][${index}0]][0]`;
  return `data "${labels[0]}" "${labels[1]}" {\n${ARGUMENTS.map((name) => `${name} = ${chosen}.${name}\n`).join("")}}\n`;
}

/** The rule of `ownerFinder`, as a condition on `read`. */
function isAt({ type = "", workspace = "default", settings }: StatePlace, prefix: string): string {
  const conditions = placeSettingsOf(type).flatMap((name, index, all) => {
    const wanted = settings[name];
    if (wanted === undefined) return [];
    const given = `try(coalesce(read.config.${name}), ${printValue(index < all.length - 1 ? wanted : "")})`;
    return `${type === "local" ? `trimprefix(abspath(${given}), ${printValue(prefix)})` : given} == ${printValue(wanted)}`;
  });
  const isInWorkspace = `coalesce(read.workspace, "default") == ${printValue(workspace)}`;
  return [`read.backend == ${printValue(type)}`, isInWorkspace, ...conditions].join(" && ");
}

/** `try` and `lookup` would make the whole unknown where a part is, so neither gets an output. */
function localOfState({ labels: [, name], body }: Block, open: readonly ForeseenState[]): string {
  const patches = open.map(({ file, outputs }) => {
    const entries = Object.entries(outputs)
      .filter(([, { value }]) => holdsMarker(value))
      .map(([output, { value }]) => [output, withUnknownParts(value, `read.outputs[${printValue(output)}]`)]);
    const isThis = `try(read.config.path, "") == ${printValue(file)}`;
    return `[for once in [0] : ${printValue(Object.fromEntries(entries))} if ${isThis}]`;
  });
  const instance = `merge(read, { outputs = merge(concat([read.outputs], ${patches.join(", ")})...) })`;
  let value = `[for read in [${STATE}${name}] : ${instance}][0]`;
  if (attributeOf(body, "count")) value = `[for read in ${STATE}${name} : ${instance}]`;
  if (attributeOf(body, "for_each")) value = `{ for key, read in ${STATE}${name} : key => ${instance} }`;
  return `locals {\n${LOCALS.get(STATE)}${name} = ${value}\n}\n`;
}

/** The known parts are taken from `code`, so that no value stands in a line that an error could quote. */
function withUnknownParts(value: unknown, code: string): Printable {
  if (!holdsMarker(value)) return raw(code);
  if (Array.isArray(value)) return value.map((item, index) => withUnknownParts(item, `${code}[${index}]`));
  if (!isMap(value) || holdsMarker(Object.keys(value))) return raw(NOT_KNOWN);
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    withUnknownParts(item, `${code}[${printValue(key)}]`),
  ]);
  return Object.fromEntries(entries);
}

/**
 * The variable loses its type, and so holds the text that it was given. A module's variable of that type converts it,
 * and the index carries over the mark of a sensitive one.
 */
function localOfVariable({ labels: [name], body }: Block, text: string): string {
  const type = attributeOf(body, "type")?.value;
  const isText = !type || (type.kind === "variable" && type.name !== "any");
  // Terragrunt writes JSON, and escapes in it what the engine would take for an interpolation.
  const decoded = `jsondecode(replace(var.${name}, ${printValue("$${")}, ${printValue("${")}))`;
  const value = withUnknownParts(isText ? text : (parseJson(text) ?? text), decoded);
  return `module "${ADDED_CALL}${name}" {
source = "./${ADDED_CALL}${name}"
value = ${printValue(value)}
}
locals {
${LOCALS.get(VARIABLE)}${name} = [module.${ADDED_CALL}${name}.value][var.${name} == null ? 0 : 0]
}
`;
}

function conversion({ body }: Block): string {
  const type = attributeOf(body, "type");
  const written = type?.file.text.slice(type.value.start, type.value.end) ?? "any";
  const code = (type?.file.name.endsWith(".json") && parseJson<string>(written)) || written;
  return `variable "value" {\ntype = ${code}\n}\noutput "value" {\nvalue = var.value\n}\n`;
}
