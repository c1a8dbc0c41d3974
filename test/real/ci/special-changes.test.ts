import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ciApply } from "../../../src/ci/apply.ts";
import { ciPlan } from "../../../src/ci/plan.ts";
import { ciPublish } from "../../../src/ci/publish.ts";
import { ciPull } from "../../../src/ci/results.ts";
import { signOffer } from "../../../src/workflow/offers/sign.ts";
import { createFlow, dataResource, VERSIONS } from "../../support/flow.ts";
import { personWithKey } from "../../support/keys.ts";
import { createPipeline, localBackend } from "../../support/pipeline.ts";
import { temporaryFolder } from "../../support/project.ts";
import { createTeam } from "../../support/team.ts";

test("an agent's delivery is carried on, built files travel, and destruction needs a trailer", async () => {
  const [reviewer, state] = [personWithKey("reviewer"), join(temporaryFolder(), "state")];
  const team = await createTeam("github", { ".tfgate/allowed_signers": reviewer.line, ".gitignore": "*.zip\n" });
  const built = 'locals {\n  built = fileexists("built.zip")\n}\n';
  const settings = `${VERSIONS}\nterraform {\n  backend "local" {\n    path = "${state}"\n  }\n}\n\n${built}`;
  const planJob = async (branch) => {
    const job = team.clone("runner", branch);
    job.write({ "stack/built.zip": "built by an earlier step" });
    await ciPlan(job.context());
    return (await ciPublish(job.context())).stacks[0];
  };
  const applyJob = async (branch) => {
    const since = team.merge(branch);
    const job = team.clone("runner");
    return (await ciApply(job.context({ env: { ...job.env, TFGATE_PLAN_KEY: team.planKey } }), { since })).stacks;
  };
  const sign = ({ code }) => signOffer(team.clone(reviewer.name).context(), { code, key: reviewer.key });

  const agent = createFlow();
  await agent.toDesignGate(["a"]);
  await agent.approve();
  const code = { "stack/settings.tf": settings, "stack/main.tf": dataResource("a") };
  agent.write(code);
  await agent.ok("task", "verify", "a");
  const { folder } = await agent.ok("status");
  const documents = ["journal.jsonl", "request.md", "requirements.yaml", "design.md", "tasks.yaml"];
  const delivery = documents.map((name) => [`${folder}/${name}`, agent.read(`${folder}/${name}`)]);
  team.propose("requester@example.com", "first", { ...code, ...Object.fromEntries(delivery) });
  const { offer, problem } = await planJob("first");
  expect(problem).toBeUndefined();
  expect(offer).toMatchObject({ generated: ["stack/built.zip"], criteria: [{ id: "Ca", verdict: "pass" }] });
  await sign(offer);
  expect(await applyJob("first")).toEqual([{ stack: "stack", outcome: "applied" }]);

  team.propose("requester@example.com", "words", { "stack/README.md": "Only words.\n" });
  expect((await planJob("words")).offer).toMatchObject({ approvals_required: 0, criteria: [] });
  expect(await applyJob("words")).toEqual([{ stack: "stack", outcome: "no_changes" }]);

  const clone = team.clone("requester@example.com");
  await ciPull(clone.context());
  expect(clone.read("stack/criteria.tfgate")).toContain("a is kept");
  team.propose("requester@example.com", "other", { "stack/main.tf": dataResource("a", "other") });
  const [{ fix }] = (await planJob("other")).problem.findings;
  const retired = { "stack/criteria.tfgate": `criteria:\n  - ${/\{.*\}/.exec(fix)[0]}\n` };

  team.propose("requester@example.com", "silent", { "stack/main.tf": dataResource("b") });
  const [, trailer] = /"(Allow-Destroy: .*?)"/.exec((await planJob("silent")).problem.remedy);
  team.propose(
    "requester@example.com",
    "meant",
    { "stack/main.tf": dataResource("b"), ...retired },
    `Swap\n\n${trailer}`,
  );
  const meant = (await planJob("meant")).offer;
  expect(meant.plan.lasting.criteria).toMatchObject([{ id: "Ca", change: "retired" }]);
  await sign(meant);
  expect(await applyJob("meant")).toEqual([{ stack: "stack", outcome: "applied" }]);
  expect(JSON.parse(readFileSync(state, "utf8")).resources).toMatchObject([{ name: "b" }]);

  // This code once had a plan with no changes, which is no longer true of it.
  team.propose("requester@example.com", "back", { "stack/main.tf": dataResource("a") });
  expect(await applyJob("back")).toMatchObject([{ outcome: "refused", problem: { code: "ci/not-planned" } }]);
});

test("an apply whose second plan is not empty is applied, and says what is unsettled", async () => {
  const pipeline = await createPipeline();
  const restless = `locals {\n  template = "$\${timestamp()}"\n}\n\nresource "terraform_data" "clock" {\n  input = templatestring(local.template, {})\n}\n`;
  const backend = localBackend(join(temporaryFolder(), "state"));
  const since = await pipeline.merged("clock", { "app/backend.tf": backend, "app/main.tf": restless });
  expect(await pipeline.apply(since)).toMatchObject([
    { outcome: "applied", problem: { findings: [{ address: "terraform_data.clock" }] } },
  ]);
  const { entries } = (await pipeline.clone("auditor").json(["log", "--all"])).json;
  expect(entries).toMatchObject([
    { outcome: "unsettled", via: "pipeline", commit: pipeline.inRemote("rev-parse", "main") },
  ]);
});
