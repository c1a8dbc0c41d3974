/** The folder in which Terragrunt puts a unit together, as a stack that the engine's runner can take. */

import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { digestOfData, sha256 } from "../../base/digest.ts";
import { inputError } from "../../base/errors.ts";
import { isWithin, namesIn, portablePath, writeAtomically } from "../../base/system/files.ts";
import { isTerraformFile, type Module } from "../../hcl/module.ts";
import { printValue } from "../../hcl/print.ts";
import { attributeOf } from "../../hcl/syntax.ts";
import { isMap, stringsOf } from "../../plan/values.ts";
import { readModuleTree } from "../../stacks/module-files.ts";
import { filesAt } from "../../stacks/snapshot.ts";
import { plannedNames, VARIABLE_PREFIX } from "../../stacks/source.ts";
import { folderOf } from "../../stacks/stack.ts";
import { CACHE_FOLDER, statesInCache, type Unit } from "../../stacks/terragrunt/unit.ts";
import type { WorkingStack } from "../runner.ts";
import type { EngineCall } from "./handover.ts";

/** These change what a plan does, so they belong on tfgate's command line, where the gate shows them. */
const CHANGES_THE_PLAN = /^(target|exclude|replace|destroy|refresh-only|state)(-file)?$/;

/** `-name=value` and `-name value` alike. */
function optionsOf({ args }: EngineCall): [name: string, value: string][] {
  return args.flatMap((word, index): [string, string][] => {
    const [, name, value] = /^--?([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    return name ? [[name, value ?? args[index + 1] ?? ""]] : [];
  });
}

export function backendSettingsOf(call: EngineCall): string[] {
  return optionsOf(call).flatMap(([name, value]) => (name === "backend-config" ? value : []));
}

/** The stack's own files come last, as they would on Terragrunt's command line. */
export function stackAt(stack: WorkingStack, folder: string, varFiles: string[], backend: string[]): WorkingStack {
  const own = (file: string): string => resolve(folderOf(stack), file);
  return {
    ...stack,
    directory: portablePath(stack.root, folder),
    var_files: [...varFiles, ...stack.var_files.map(own)],
    backend_config: [
      ...backend,
      ...(stack.backend_config ?? []).map((item) => (item.includes("=") ? item : own(item))),
    ],
  };
}

/** The `-var` and `-var-file` of `extra_arguments`, all as files, in their order. */
export function varFilesOf(call: EngineCall, { engine, workFolder }: WorkingStack): string[] {
  return optionsOf(call).flatMap(([name, value], index) => {
    if (CHANGES_THE_PLAN.test(name)) {
      const message = `extra_arguments gives the plan -${name}, which the gate would not show.`;
      throw inputError("usage/invalid", message, "Remove it there, and give it to `tfgate plan`.");
    }
    if (name !== "var") return name === "var-file" ? resolve(call.cwd, value) : [];
    const { module } = readModuleTree(call.cwd, { cwd: call.cwd, engine });
    const file = join(workFolder, `argument-${index}.tfvars`);
    writeAtomically(file, assignment(module, value), { mode: 0o600 });
    return file;
  });
}

/** The engine takes the value as text, unless the variable's type is a collection or `any`. */
function assignment({ variables }: Module, given: string): string {
  const [name = "", value = ""] = given.split(/=(.*)/s);
  const declared = variables.get(name);
  const type = declared && attributeOf(declared.body, "type")?.value;
  const isText = !type || (type.kind === "variable" && type.name !== "any");
  return `${name} = ${isText ? printValue(value) : value}\n`;
}

/** The digests of what Terragrunt gave the engine, beyond the repository's files. The same in every checkout. */
export function digestsOfCall(
  unit: Unit,
  { cwd, env }: EngineCall,
  { root, engine }: WorkingStack,
): [string, string][] {
  const portable = (text: string): string => sha256(text.replaceAll(root, ""));
  const { module } = readModuleTree(cwd, { cwd, engine });
  const variables = plannedNames(module, {}).map((name): [string, string] => [
    name.replace(VARIABLE_PREFIX, "var."),
    env[name] === undefined ? digestOfData(null) : portable(env[name]),
  ]);
  const generated = unit.generates.map(({ values }) => values.path);
  const paths = unit.remote
    ? filesAt({ path: topOfDownload(cwd) }).filter((path) => !basename(path).startsWith("."))
    : namesIn(cwd).flatMap((name) => (isTerraformFile(name) || generated.includes(name) ? join(cwd, name) : []));
  const files = paths.map((path): [string, string] => [
    portablePath(cwd, path),
    portable(readFileSync(path, "latin1")),
  ]);
  return [...variables, ...files];
}

/** The files of a remote source, by their path from its top, without those that the unit puts over them. */
export function downloadOf(unit: Unit, { cwd }: EngineCall): { folder: string; files: string[] } {
  const folder = topOfDownload(cwd);
  const generated = generatedPaths(unit);
  const isAdded = (path: string): boolean =>
    basename(path).startsWith(".") ||
    (isWithin(cwd, path) &&
      (generated.includes(portablePath(cwd, path)) || existsSync(join(unit.folder, portablePath(cwd, path)))));
  return {
    folder,
    files: filesAt({ path: folder })
      .flatMap((path) => (isAdded(path) ? [] : portablePath(folder, path)))
      .sort(),
  };
}

export function generatedPaths({ generates, remoteState }: Unit): string[] {
  const { generate } = remoteState?.values ?? {};
  return stringsOf(...generates.map(({ values }) => values.path), isMap(generate) && generate.path);
}

function topOfDownload(cwd: string): string {
  for (let folder = cwd; dirname(folder) !== folder; folder = dirname(folder))
    if (existsSync(join(folder, ".terragrunt-source-version"))) return folder;
  return cwd;
}

/** Terragrunt keeps a moved tag's old code, and files that are no longer generated. A state there must not be lost. */
export function clearCache(unitFolder: string): void {
  if (statesInCache(unitFolder).length === 0) rmSync(join(unitFolder, CACHE_FOLDER), { recursive: true, force: true });
}

/** It holds generated files and saved states, which `git add` must not pick up. */
export function hideCache(unitFolder: string): void {
  const file = join(unitFolder, CACHE_FOLDER, ".gitignore");
  if (!existsSync(file)) writeAtomically(file, "*\n");
}
