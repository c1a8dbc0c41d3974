import fc from "fast-check";
import { expect, test } from "vitest";
import { chainsOf } from "../../../src/ci/chains.ts";
import { renderComment } from "../../../src/report/comment/plans.ts";
import { toSarif } from "../../../src/report/sarif.ts";
import { guard } from "../../../src/workflow/guard.ts";
import { change, planOf, UNSIGNED } from "../../support/plans.ts";
import { createProject } from "../../support/project.ts";

const project = createProject({ ".tfgate/config.yaml": "" });

async function entry(stack, changes) {
  const text = JSON.stringify(planOf(changes));
  const { summary, findings, unchecked, ...values } = await guard(project.context(), { file: "plan.json", text });
  const identity = { accounts: {}, backend: `s3://states/${stack}`, workspace: "default" };
  const plan = {
    summary,
    findings,
    unchecked,
    identity,
    review: { checks: [] },
    team_guards: [],
    data_stores: [],
    files: {},
  };
  return { stack, offer: { ...UNSIGNED, ...values, stack, plan } };
}

const commentOn = async (stacks) =>
  renderComment(
    {
      commit: "c",
      remarks: [],
      stacks: await Promise.all(Object.entries(stacks).map(([name, changes]) => entry(name, changes))),
    },
    65_536,
  );

const queue = (after, name = "jobs") =>
  change(`aws_sqs_queue.${name}`, ["update"], { before: { delay_seconds: 0, max_message_size: 0 }, after });

test("the same change in several environments is told once, and then what differs", async () => {
  const common = queue({ delay_seconds: 5, max_message_size: 0 });
  const comment = await commentOn({
    dev: [common],
    staging: [common],
    prod: [queue({ delay_seconds: 5, max_message_size: 2048 }), change("aws_eip.spare", ["delete"], { before: {} })],
    other: [queue({ delay_seconds: 7, max_message_size: 0 }, "mail")],
  });
  expect(comment.match(/<summary>.*/g)).toEqual([
    "<summary><code>prod</code>, <code>dev</code>, <code>staging</code> change alike</summary>",
    "<summary><code>other</code></summary>",
  ]);
  expect(comment.match(/delay_seconds: 0 → 5/g)).toHaveLength(1);
  expect(comment).toMatch(/Besides, in prod\n.*destroy +aws_eip\.spare\n.*max_message_size: 0 → 2048/);
  expect(comment).not.toMatch(/Besides, in (dev|staging)/);
});

test("folding loses no value, and gives none to a stack that lacks it", async () => {
  const sizes = fc.tuple(fc.integer({ min: 1, max: 2 }), fc.integer({ min: 3, max: 4 }));
  const property = fc.asyncProperty(fc.array(sizes, { minLength: 2, maxLength: 4 }), async (all) => {
    const stacks = all.map(([delay_seconds, max_message_size], index) => [
      `env${index}`,
      [queue({ delay_seconds, max_message_size })],
    ]);
    const reviews = (await commentOn(Object.fromEntries(stacks))).split("<details").slice(1);
    const toldOf = (name) =>
      reviews
        .find((review) => review.includes(name))
        .split(/\n +\n/)
        .filter((part) => !part.includes("Besides, in") || part.includes(name))
        .join()
        .match(/(?<=→ )\d/g);
    for (const [index, own] of all.entries()) expect(toldOf(`env${index}`).map(Number).sort()).toEqual(own);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("stacks share a plan job exactly if dependencies link them, and keep their order", () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 2 }), { maxLength: 12 });
  const property = fc.property(graphs, (links) => {
    const stacks = links.map((own, index) => ({
      name: `${index}`,
      depends_on: index ? own.map((each) => `${each % index}`) : [],
    }));
    const chains = chainsOf(stacks);
    expect(chains.flat()).toHaveLength(stacks.length);
    for (const chain of chains) {
      const names = chain.map(({ name }) => name);
      const reached = new Set(names.slice(0, 1));
      for (const [index, { depends_on }] of chain.entries())
        expect(names.slice(0, index)).toEqual(expect.arrayContaining(depends_on));
      for (const _round of chain)
        for (const { name, depends_on } of chain)
          if ([name, ...depends_on].some((each) => reached.has(each)))
            for (const each of [name, ...depends_on]) reached.add(each);
      expect(reached.size).toBe(chain.length);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("each SARIF result has a line in a file, and each rule the texts that GitHub requires", () => {
  const finding = { code: "plan/destroy", severity: "error", summary: "It goes." };
  const findings = [
    finding,
    { ...finding, address: "a.b" },
    { ...finding, file: "a b.tf" },
    { ...finding, file: "c.tf", line: 4 },
  ];
  const [{ results, tool }] = toSarif({ findings, unchecked: [] }, { version: "1", file: "app/main.tf" }).runs;
  const places = results.map(
    ({ locations: [{ physicalLocation: place }] }) => `${place.artifactLocation.uri}:${place.region.startLine}`,
  );
  expect(places).toEqual(["app/main.tf:1", "app/main.tf:1", "a%20b.tf:1", "c.tf:4"]);
  const text = { text: expect.stringMatching(/\w/) };
  expect(tool.driver.rules).toEqual([
    { id: "plan/destroy", shortDescription: text, fullDescription: text, help: text },
  ]);
});
