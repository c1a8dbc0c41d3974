import { posix } from "node:path";
import type { Findings } from "../../base/finding.ts";
import { namesIn } from "../../base/system/files.ts";
import { packageVersion } from "../../base/system/package-files.ts";
import { mainFileAmong, toSarif } from "../../report/sarif.ts";

/** A finding with no file of its own is put on the stack in `directory`. */
export function sarifOf(findings: Findings, directory = "."): object {
  const file = posix.join(directory.replaceAll("\\", "/"), mainFileAmong(namesIn(directory)));
  return toSarif(findings, { version: packageVersion(), file });
}
