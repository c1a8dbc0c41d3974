import { type Finding, type Findings, isError } from "../base/finding.ts";
import { unmarked } from "../base/inert.ts";
import { shortened } from "../base/wording.ts";

/** GitHub's limits. */
const MOST_RESULTS = 25_000;
const LONGEST_DESCRIPTION = 1024;

/**
 * SARIF 2.1.0, as code-scanning services read it. What was not checked becomes a notification of the run. GitHub rejects
 * a result with no line in a file, so a finding that has no file is put at the top of `file`.
 */
export function toSarif(
  { findings: all, unchecked }: Findings,
  { version, file }: { version: string; file: string },
): object {
  const findings =
    all.length > MOST_RESULTS
      ? [...all.filter(isError), ...all.filter((each) => !isError(each))].slice(0, MOST_RESULTS)
      : all;
  const firsts = new Map(findings.toReversed().map((finding) => [finding.code, finding]));
  const codes = [...new Set(findings.map(({ code }) => code))];
  const notifications = unchecked.map(({ subject, reason }) => ({
    level: "warning",
    message: { text: `Not checked: ${subject}: ${reason}` },
  }));
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [
      {
        tool: { driver: { name: "tfgate", version, rules: codes.map((id) => ruleOf(firsts.get(id) as Finding)) } },
        invocations: [{ executionSuccessful: true, toolExecutionNotifications: notifications }],
        columnKind: "utf16CodeUnits",
        results: findings.map((finding) => ({
          ruleId: finding.code,
          ruleIndex: codes.indexOf(finding.code),
          level: finding.severity,
          message: { text: [finding.summary, finding.fix].filter(Boolean).join("\n") },
          locations: [locationOf(finding, file)],
        })),
      },
    ],
  };
}

/** Of a folder's files, the one that stands for its stack. */
export function mainFileAmong(names: readonly string[]): string {
  const code = names.filter((name) => /\.(tf|tofu)(\.json)?$/.test(name)).sort();
  return ["terragrunt.hcl", "main.tf"].find((name) => names.includes(name)) ?? code[0] ?? "main.tf";
}

/** GitHub requires all three texts. */
function ruleOf({ code, summary, fix }: Finding): object {
  const example = shortened(`For example: ${summary}`, LONGEST_DESCRIPTION);
  return {
    id: code,
    shortDescription: { text: code },
    fullDescription: { text: example },
    help: { text: fix || example },
  };
}

function locationOf({ file, line, column, address }: Finding, fallback: string): object {
  return {
    physicalLocation: {
      artifactLocation: {
        uri: unmarked(file || fallback)
          .split("/")
          .map(encodeURIComponent)
          .join("/"),
      },
      region: file && line ? { startLine: line, startColumn: column } : { startLine: 1 },
    },
    logicalLocations: address && [{ fullyQualifiedName: address, kind: "resource" }],
  };
}
