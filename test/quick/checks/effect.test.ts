import { expect, test } from "vitest";
import { doesAsShown, doesNothing, hidesDataLoss } from "../../../src/checks/guards/effect.ts";
import { policyFacts } from "../../../src/clouds/facts.ts";
import { PlanSummary } from "../../../src/formats/plan-summary.ts";
import { capped } from "../../../src/mcp/replies.ts";
import { renderComment } from "../../../src/report/comment/plans.ts";
import { guard } from "../../../src/workflow/guard.ts";
import { change, created, deleted, planOf, UNSIGNED } from "../../support/plans.ts";
import { createProject } from "../../support/project.ts";

const project = createProject({ ".tfgate/config.yaml": "" });
const guarded = (plan) => guard(project.context(), { file: "plan.json", text: JSON.stringify(plan) });
const summaryOf = async (...parts) => (await guarded(planOf(...parts))).summary;
const asVersion1 = ({ runs: _runs, unrecognised: _parts, ...rest }) => PlanSummary.parse({ ...rest, version: 1 });
const many = (length, make) => Array.from({ length }, (_item, index) => make(index));
const invocation = (name) => ({
  address: `action.aws_ec2_stop_instance.${name}`,
  type: "aws_ec2_stop_instance",
  lifecycle_action_trigger: { triggering_resource_address: "aws_eip.a", action_trigger_event: "AfterCreate" },
});
const CHANGES = [created("aws_eip.a"), deleted("aws_route.old"), deleted("aws_s3_bucket.logs")];
const provisioned = {
  configuration: { root_module: { resources: [{ address: "aws_eip.a", provisioners: [{ type: "local-exec" }] }] } },
};

test("a summary of version 1 stands for its plan, unless that invokes an action or has an unknown part", async () => {
  const shown = asVersion1(await summaryOf(CHANGES));
  expect(doesAsShown(shown, await summaryOf(CHANGES))).toBe(true);
  expect(doesAsShown(shown, await summaryOf(CHANGES, provisioned))).toBe(true);
  expect(doesAsShown(shown, await summaryOf(CHANGES, { action_invocations: [invocation("a")] }))).toBe(false);
  expect(doesAsShown(shown, await summaryOf(CHANGES, { hooks: [1] }))).toBe(false);
  expect(doesAsShown(shown, await summaryOf([...CHANGES, created("aws_eip.b")]))).toBe(false);
  expect(doesAsShown(await summaryOf(CHANGES), await summaryOf(CHANGES, provisioned))).toBe(false);
});

test("other tables and further fields void no summary, and a hidden loss of data is seen before signing", async () => {
  const now = await summaryOf([...CHANGES, created('aws_eip.keyed["k"]')]);
  const changes = now.changes
    .map(({ data_store: _table, ...rest }) => ({ ...rest, address: rest.address.replace('"k"', '"[redacted]"') }))
    .reverse();
  const shown = { ...now, changes, data_stores_lost: [], unrecognised: [{ part: "known_since", addresses: [] }] };
  expect(doesAsShown(shown, { ...now, further: [1] })).toBe(true);
  expect([shown, now].map((summary) => hidesDataLoss(summary, policyFacts()))).toEqual([true, false]);
});

test("a plan with only an action, or only an unknown part, does something", async () => {
  const extras = [{ deferred_changes: [] }, { action_invocations: [invocation("a")] }, { hooks: [1] }];
  const summaries = await Promise.all(extras.map((extra) => summaryOf([], extra)));
  expect(summaries.map(doesNothing)).toEqual([true, false, false]);
});

test("each unknown part is named, and a change that no guard can judge is an error that can be waived", async () => {
  const plan = planOf(
    [
      { ...created("aws_eip.a"), afterwards: "x" },
      { ...created("aws_eip.b"), mode: "list" },
      change("aws_eip.c", ["explode"]),
    ],
    { hooks: { a: 1 }, deferred_changes: [{ reason: "unknown", resource_change: created("aws_eip.later") }] },
  );
  const { ok, summary } = await guarded(plan);
  expect(PlanSummary.parse(summary).unrecognised).toEqual([
    { part: "hooks", addresses: [] },
    { part: "deferred_changes", addresses: ["aws_eip.later"] },
    { part: "resource_changes.afterwards", addresses: ["aws_eip.a"] },
    { part: 'resource_changes: mode "list" with actions "create"', addresses: ["aws_eip.b"], unjudged: true },
    { part: 'resource_changes: mode "managed" with actions "explode"', addresses: ["aws_eip.c"], unjudged: true },
  ]);
  expect(ok).toBe(false);
  await project.run(["waive", "plan/unrecognised", "--reason", "Read it", "--until", "1d"]);
  expect(await guarded(plan)).toMatchObject({ ok: true, summary });
});

test("no limit drops an action: as text, JSON or SARIF, in a comment or in an MCP reply", async () => {
  const action_invocations = many(45, (index) => invocation(`n${index}`));
  const plan = planOf(
    many(3000, (index) => created(`aws_eip.r${index}`)),
    { action_invocations },
  );
  const input = JSON.stringify(plan);
  const report = await guarded(plan);
  const dossier = { review: { checks: [] }, findings: [], unchecked: [], team_guards: [], data_stores: [], files: {} };
  const entry = (stack, summary) => ({
    stack,
    offer: {
      ...UNSIGNED,
      stack,
      plan: { ...dossier, summary, identity: { accounts: {} } },
    },
  });
  const plain = await summaryOf(CHANGES);
  const stacks = [...many(30, (index) => entry(`s${index}`, plain)), entry("acts", report.summary)];
  const texts = [
    JSON.stringify(capped(report, "job").summary),
    renderComment({ commit: "c", stacks, remarks: [] }, 65_000),
    (await project.run(["guard", "-"], { input })).stdout.split("\n\n")[0],
    (await project.run(["guard", "-", "--format", "sarif"], { input })).stdout,
  ];
  for (const text of texts) {
    expect(new Set(text.match(/action\.aws_ec2_stop_instance\.n\d+/g)).size).toBe(45);
    expect(text).toContain("after_create");
  }
  expect(Buffer.byteLength(texts[1])).toBeLessThan(65_000);
});
