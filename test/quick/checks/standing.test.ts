import fc from "fast-check";
import { expect, test } from "vitest";
import { objectionTo } from "../../../src/checks/standing.ts";
import { guard } from "../../../src/workflow/guard.ts";
import { addStanding, listStanding } from "../../../src/workflow/standing.ts";
import { personWithKey } from "../../support/keys.ts";
import { change, planOf } from "../../support/plans.ts";
import { createProject } from "../../support/project.ts";

const TAGS = 'change.attributes.all(a, a in ["tags", "tags_all"])';
const project = createProject({ ".tfgate/config.yaml": "" });

async function objection(when, plan, actions = ["update"]) {
  const { summary, ...values } = await guard(project.context(), { file: "plan.json", text: JSON.stringify(plan) });
  const inOrder = summary.changes.map(({ address }) => values.changes.find((each) => each.address === address));
  return objectionTo({ when, actions }, { dossier: { summary }, values: { ...values, changes: inOrder } });
}

const queue = (before, after, more = {}, name = "jobs") =>
  change(`aws_sqs_queue.${name}`, ["update"], { before, after, ...more });
const retagged = (name) => queue({ tags: { Team: "a" } }, { tags: { Team: "b" } }, {}, name);
const act = (...actions) => change("aws_eip.a", actions, { before: actions[0] === "create" ? null : {}, after: {} });

test("a condition sees each change's arguments and values", async () => {
  const longer = planOf([queue({ delay_seconds: 1 }, { delay_seconds: 5 })]);
  expect(await objection(TAGS, planOf([retagged()]))).toBeUndefined();
  expect(await objection(TAGS, longer)).toBe("aws_sqs_queue.jobs does not meet the condition");
  const bounded = (most) => `change.values.all(v, v.path == "delay_seconds" && v.after <= ${most})`;
  expect(await objection(bounded(5), longer)).toBeUndefined();
  expect(await objection(bounded(4), longer)).toBeDefined();
});

test("a value that is hidden or unknown meets no condition that reads it", async () => {
  for (const more of [{ unknown: { delay_seconds: true } }, { after_sensitive: { delay_seconds: true } }]) {
    const plan = planOf([queue({ delay_seconds: 1 }, { delay_seconds: 5 }, more)]);
    expect(await objection("change.values.all(v, v.after != 900)", plan)).toContain("hidden or not known");
  }
});

const OPEN = { protocol: "tcp", from_port: 22, to_port: 22, cidr_blocks: ["0.0.0.0/0"] };
const NEVER = {
  destroys: () => planOf([act("delete")]),
  replaces: () => planOf([act("delete", "create")]),
  forgets: () => planOf([act("forget")]),
  imports: () => planOf([queue({ tags: {} }, { tags: { a: "b" } }, { importing: { id: "x" } })]),
  runs: () =>
    planOf([retagged()], {
      action_invocations: [{ address: "action.aws_lambda_invoke.a", type: "aws_lambda_invoke" }],
    }),
  "does not know": () => planOf([retagged()], { novelty: [{ address: "x.y" }] }),
  access: () =>
    planOf([change("aws_security_group.a", ["update"], { before: { ingress: [] }, after: { ingress: [OPEN] } })]),
  "not known": () =>
    planOf([change("github_team.a", ["update"], { before: { privacy: "secret" }, after: { privacy: "closed" } })]),
};

test.each(Object.keys(NEVER))("no condition covers a plan of which it is said: %s", async (words) => {
  expect(await objection("true", NEVER[words](), ["update", "create", "move"])).toContain(words);
});

test("a condition on attributes lets no new resource, move or output pass for want of any", async () => {
  expect(await objection(TAGS, planOf([act("create")]))).toContain("creates");
  expect(await objection("true", planOf([act("create")]), ["update", "create"])).toBeUndefined();
  expect(await objection(TAGS, planOf([{ ...retagged(), previous_address: "aws_sqs_queue.old" }]))).toContain("moves");
  const output_changes = { url: { actions: ["update"], before: 1, after: 2 } };
  expect(await objection(TAGS, planOf([retagged()], { output_changes }))).toContain("output.url");
});

test("one change that does not meet the condition stops any plan", async () => {
  const stray = queue({ tags: {}, delay_seconds: 1 }, { tags: { a: "b" }, delay_seconds: 2 }, {}, "stray");
  const property = fc.asyncProperty(fc.nat(6), fc.nat(6), async (before, after) => {
    const many = (count, prefix) => Array.from({ length: count }, (_unused, index) => retagged(prefix + index));
    expect(await objection(TAGS, planOf([...many(before, "a"), stray, ...many(after, "z")]))).toContain("stray");
  });
  await fc.assert(property, { seed: 1, numRuns: 15 });
});

test("a rule is signed by a person who is an allowed signer, and an edit voids it", async () => {
  const person = personWithKey("requester");
  const repository = createProject({ ".tfgate/allowed_signers": person.line, "app/main.tf": "" });
  const add = (more, given) =>
    addStanding(repository.context(given), {
      name: "tags",
      stacks: ["app"],
      when: TAGS,
      until: "30d",
      key: person.key,
      ...more,
    });
  const refusals = [
    [{}, "Only a person", { actor: { kind: "agent", name: "claude" } }],
    [{ key: personWithKey("requester").key }, "is not one of"],
    [{ name: "../up" }, "cannot name a file"],
    [{ stacks: ["ap"] }, "Did you mean"],
    [{ until: "2099-01-01" }, "more than a year"],
    [{ when: "change.atributes == []" }, "attributes"],
    [{ when: 'change.values.all(v, v.pth == "a")' }, "path"],
    [{ when: "change.type" }, "true or false"],
    [{ when: 'size(ofType("aws_iam_role")) == 0' }, "whole stack"],
    [{ when: "resources.all(r, false)" }, "no variable resources"],
  ];
  for (const [more, words, given] of refusals) await expect(add(more, given)).rejects.toThrow(words);
  expect(repository.exists(".tfgate/standing")).toBe(false);

  const { file } = await add({ reason: "Tags: they cost nothing" });
  await expect(add({})).rejects.toThrow("already");
  const problemWith = async (edit) => {
    repository.write({ [file]: edit(repository.read(file)) });
    return (await listStanding(repository.context())).standing[0].problem;
  };
  expect(await problemWith((text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`)).toBeUndefined();
  expect(await problemWith((text) => text.replace("- app", "- prod"))).toContain("not what its signature covers");
  expect(await problemWith((text) => text.replace("until:", "untill:"))).toMatch(/tags\.yaml:\d+/);
});
