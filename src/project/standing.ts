/** The files of standing approvals. */

import { stringify } from "yaml";
import { inputError } from "../base/errors.ts";
import { namesIn, portablePath, readTyped, writeAtomically } from "../base/system/files.ts";
import { StandingDocument } from "../formats/standing.ts";
import { STANDING_FOLDER, workspacePath } from "./paths.ts";
import { requireTypedFile } from "./typed-file.ts";

const HEADING = "# Written by `tfgate standing add`. Any edit to the rule voids its signature.\n";

export function standingPath(root: string, name: string): string {
  return workspacePath(root, STANDING_FOLDER, `${name}.yaml`);
}

export function standingNames(root: string): string[] {
  return namesIn(workspacePath(root, STANDING_FOLDER)).flatMap((file) => /^(.+)\.yaml$/.exec(file)?.[1] ?? []);
}

/** Throws when the file cannot be read. */
export function readStanding(root: string, name: string): StandingDocument | undefined {
  const path = standingPath(root, name);
  const [text, file] = [readTyped(path), portablePath(root, path)];
  const document = text === undefined ? undefined : requireTypedFile(StandingDocument, text, file);
  if (!document || document.rule.name === name) return document;
  const message = `${file} holds the standing approval ${document.rule.name}.`;
  throw inputError("file/invalid", message, `Rename it to ${document.rule.name}.yaml.`);
}

export function writeStanding(root: string, document: StandingDocument): void {
  writeAtomically(standingPath(root, document.rule.name), HEADING + stringify(document, { lineWidth: 0 }));
}
