import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { RequirementsDocument } from "../../../src/formats/documents.ts";
import { PUBLISHED } from "../../../src/formats/published.ts";
import { REVIEW_STEPS, ReviewResult } from "../../../src/formats/review.ts";
import { appliesOf } from "../../../src/workflow/trail/summarise.ts";
import { designFor } from "../../support/flow.ts";
import { createProject, runProgram } from "../../support/project.ts";

const ROOT = join(import.meta.dirname, "../../..");
const SAMPLE = "test/samples/0.1.0/repo";

function textsIn(folder, pattern) {
  const names = readdirSync(join(ROOT, folder), { recursive: true }).filter((name) => pattern.test(name));
  return names.sort().map((name) => readFileSync(join(ROOT, folder, name), "utf8"));
}

const documentsIn = (folder, pattern) => textsIn(folder, pattern).map((text) => parse(text));
const journals = textsIn(SAMPLE, /journal\.jsonl$/);
const entries = journals.flatMap((text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line)),
);
const dossiers = documentsIn(SAMPLE, /plan-\w+\.json$/);
const [requirements] = documentsIn(SAMPLE, /requirements\.yaml$/);
const [tasks] = documentsIn(SAMPLE, /tasks\.yaml$/);
const approvals = entries.flatMap(({ event }) => event.approval ?? []);
const { pipeline_id } = entries[0];
const advice = [{ subject: "aws_vpc.main", advice: "Keep flow logs.", reason: "They show who connected." }];
const recommendations = { naming: [], security: advice, cost: [], layout: [] };
const drafted = { by: "claude", at: "2026-12-25T10:00:00Z" };
const printed = { directive: [], pipeline: [], report: [], status: [] };

/** By format: documents that it accepts, and fields that break any of them. Stored or shipped ones, where there are any. */
const standing = {
  ...{ name: "tags", stacks: ["app"], actions: ["update"], when: "true", reason: "" },
  ...{ until: "2027-01-31", by: "a@example.com", at: "2026-12-31T00:00:00Z" },
};

const CASES = {
  "architect-output": [
    [{ pipeline_id, criteria: tasks.criteria, tasks: tasks.tasks, recommendations }],
    { layout: { "../main.tf": "All" } },
  ],
  "architect-recommendations": [[recommendations], { cost: [{ subject: "aws_vpc.main" }] }],
  blueprint: [documentsIn("data/blueprints", /blueprint\.yaml$/), { tasks: "network" }],
  config: [
    [...documentsIn(SAMPLE, /config\.yaml$/).map((config) => config ?? {}), { hooks: "full" }],
    { hooks: "sometimes" },
  ],
  "conversation-output": [
    [{ pipeline_id, requirements: requirements.requirements, criteria: requirements.criteria }],
    { pipeline_id: "1" },
  ],
  directive: [printed.directive, { type: "apply" }],
  "hcl-output": [
    [{ pipeline_id, iteration: 1, files: [{ path: "main.tf", content: "" }] }],
    { files: [{ path: "/etc/hosts", content: "" }] },
  ],
  "infra-requirements": [documentsIn("examples/requirements", /\.yaml$/), { resources: [] }],
  "journal-entry": [entries, { hash: "abc" }],
  "lasting-criteria": [
    [
      {
        criteria: [
          { id: "a", text: "It is empty", expression: "size(resources) == 0" },
          { id: "b", retired: "Gone" },
        ],
      },
    ],
    { criteria: [{ id: "a", text: "It has no expression" }] },
  ],
  "ledger-approval": [approvals.map((approval) => ({ version: 1, approval })), { version: 2 }],
  "ledger-offer": [
    dossiers.map((dossier) => ({ version: 1, journal: journals[0], dossier, generated: [] })),
    { generated: ["../a.zip"] },
  ],
  "ledger-result": [[{ version: 1, journal: journals[0], feedback: "" }], { journal: undefined }],
  "lesson-check": [
    [{ pitfall: "P-1", summary: "Open", fix: "Close it.", expression: "true", drafted }],
    { confirmed: drafted },
  ],
  pack: [[{ name: "platform", layer: "org" }], { name: "../platform" }],
  "pipeline-state": [printed.pipeline, { tokens: "many" }],
  "plan-dossier": [dossiers, { version: 99 }],
  policy: [
    [{ description: "Queues are encrypted.", types: ["aws_sqs_queue"], check: "r.values.sqs_managed_sse_enabled" }],
    { severity: "fatal" },
  ],
  report: [printed.report, { findings: [{ code: "syntax/labels" }] }],
  requirements: [[requirements], { criteria: [] }],
  review: [[{ verdict: "not-ready", findings: [{ severity: "blocker", summary: "No backups." }] }], { verdict: "yes" }],
  "review-result": [dossiers.map(({ review: { iteration, checks } }) => ({ iteration, checks })), { iteration: 0 }],
  "standing-approval": [
    [{ version: 1, rule: standing, signed: { statement: "{}", signature: "signature" } }],
    { rule: { ...standing, actions: ["delete"] } },
  ],
  status: [printed.status, { stage: "done" }],
  tasks: [[tasks], { tasks: [{ ...tasks.tasks[0], check: { kind: "trust-me" } }] }],
  trail: [
    [
      {
        entries: appliesOf(entries.filter((entry) => entry.pipeline_id === pipeline_id)).map(({ applied }) => applied),
      },
    ],
    { entries: [{ kind: "outside", stack: "prod" }] },
  ],
  consents: [
    [{ consents: [{ to: "module m at v1", digest: "a".repeat(64), by: "a@example.com", at: "2026-12-31T00:00:00Z" }] }],
    { consents: [{ to: "module m at v1", digest: "a" }] },
  ],
  waivers: [documentsIn(SAMPLE, /waivers\.yaml$/), { waivers: [{ id: "W-1", code: "network/open-port" }] }],
};

beforeAll(async () => {
  const project = createProject({ "broken/main.tf": "resource {}\n" });
  cpSync(join(ROOT, SAMPLE), project.root, { recursive: true });
  for (const id of readdirSync(project.path(".tfgate/deliveries"))) {
    printed.status.push((await project.json(["status", "--delivery", id])).json);
    printed.directive.push((await project.json(["next", "--delivery", id])).json);
  }
  printed.report.push((await project.json(["check", "broken"])).json);
  const [{ stages }] = printed.status;
  printed.pipeline.push({ pipeline_id, stages, steps: [], snapshots: {}, tokens: { input: 1200, output: 300 } });
});

test.each(Object.keys(PUBLISHED))("the %s format accepts its documents, and refuses them once broken", (name) => {
  const [documents, fault] = CASES[name];
  const faultsOf = (document) => PUBLISHED[name].safeParse(document).error?.issues ?? [];
  expect(documents).not.toEqual([]);
  for (const document of documents) {
    expect(faultsOf(document)).toEqual([]);
    expect(faultsOf({ ...document, ...fault })[0]?.path[0]).toBe(Object.keys(fault)[0]);
    // Only a report may have more: `guard` adds its summary.
    const unknown = faultsOf({ ...document, surprise: 1 }).map(({ code }) => code);
    expect(unknown).toEqual(name === "report" ? [] : ["unrecognized_keys"]);
  }
});

describe("a review's result", () => {
  const checks = REVIEW_STEPS.map((step) => ({ step, status: "passed" }));

  test.each([
    ["all five steps passed", checks, true],
    ["a step is missing", checks.slice(1), false],
    ["a step did not run", checks.with(2, { step: "checkov", status: "not_run" }), false],
    ["a step failed and then passed", [{ step: "fmt", status: "failed" }, ...checks], false],
  ])("derives `passed` when %s", (_case, given, passed) => {
    expect(JSON.parse(JSON.stringify(ReviewResult.parse({ iteration: 1, checks: given }))).passed).toBe(passed);
  });

  test("takes nobody's word for it", () => {
    expect(ReviewResult.safeParse({ iteration: 1, checks, passed: true }).success).toBe(false);
  });
});

test.each(["/etc", "../out", "a/../../out", "C:\\out"])("a stack cannot be at %s", (directory) => {
  expect(RequirementsDocument.safeParse(designFor(["a"], directory)["requirements.yaml"]).success).toBe(false);
});

test("the JSON Schemas and the reference are those of the source", async () => {
  const { code, stderr } = await runProgram(join(ROOT, "node_modules/.bin/tsx"), ["scripts/generate.ts", "--check"], {
    cwd: ROOT,
  });
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
});
