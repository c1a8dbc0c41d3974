import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../base/context.ts";
import { inputError } from "../base/errors.ts";
import { matchesWildcards } from "../base/pattern.ts";

export const WORKSPACE_FOLDER = ".tfgate";

/** In that folder: a file for each standing approval. */
export const STANDING_FOLDER = "standing";

/** In a delivery's local folder: held during a check, a plan or an apply. */
export const WORK_LOCK = "work-lock";

/** The nearest folder, from `start` upwards, that holds `.tfgate/`. The search ends at the top of a git repository. */
export function findRoot(start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, WORKSPACE_FOLDER))) return folder;
    if (dirname(folder) === folder || existsSync(join(folder, ".git"))) return undefined;
  }
}

export function requireRoot(start: string): string {
  const root = findRoot(start);
  if (root !== undefined) return root;
  throw inputError("workspace/missing", `There is no ${WORKSPACE_FOLDER}/ here or above.`, "Run `tfgate init`.");
}

export function atRoot(context: Context): Context {
  return { ...context, cwd: requireRoot(context.cwd) };
}

/** As git's pathspecs: the signers, settings, policies and waivers. */
export const POLICY_PATHS = [WORKSPACE_FOLDER, `:(exclude)${WORKSPACE_FOLDER}/deliveries`];

export function workspacePath(root: string, ...parts: string[]): string {
  return join(root, WORKSPACE_FOLDER, ...parts);
}

export function deliveryPath(root: string, id: string, ...parts: string[]): string {
  return workspacePath(root, "deliveries", id, ...parts);
}

/** A path under `local/`: private, disposable and ignored by git. */
export function localPath(root: string, ...parts: string[]): string {
  return workspacePath(root, "local", ...parts);
}

/** Creates a folder under `local/`, which ignores itself so that no plan can be committed by accident. */
export function makeLocalFolder(root: string, ...parts: string[]): string {
  const folder = localPath(root, ...parts);
  mkdirSync(workspacePath(root), { recursive: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const ignoreFile = localPath(root, ".gitignore");
  if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, "*\n");
  return folder;
}

/** Whether a portable path is the folder that a pattern names, or lies in it. `*` is any name, `**` any depth. */
export function liesIn(path: string, pattern: string): boolean {
  const steps = pattern.split(/[\\/]/).filter((step) => step !== "" && step !== ".");
  return matchesWildcards([...steps, "**"], path.split("/"), "**", (step, name) => matchesWildcards(step, name));
}

/** Within a delivery's folder: the summary and findings of a plan. */
export function dossierName(digest: string): string {
  return `evidence/plan-${digest.slice(0, 12)}.json`;
}

export function waiversPath(root: string): string {
  return workspacePath(root, "waivers.yaml");
}
