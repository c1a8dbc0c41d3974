import { join } from "node:path";
import { expect, test } from "vitest";
import { renderComment } from "../../../src/report/comment/plans.ts";
import { dataResource, VERSIONS } from "../../support/flow.ts";
import { createPipeline, localBackend } from "../../support/pipeline.ts";
import { temporaryFolder } from "../../support/project.ts";

const RULE = "tflint: off\napprovers:\n  prod: { promoted: true }\n  dev: {}\n";
const FOLLOWS = "stacks: [{ directory: prod, follows: dev }]\n";
const version = (name) => ({ "modules/app/main.tf": `${VERSIONS}\n${dataResource("app", name)}` });

test("one change reaches dev, and prod only after it, even if it drops its own follows", async () => {
  const states = temporaryFolder();
  const code = (name) => `${localBackend(join(states, name))}\nmodule "app" {\n  source = "../modules/app"\n}\n`;
  const pipeline = await createPipeline({
    ".tfgate/rules/org.yaml": RULE + FOLLOWS,
    "dev/main.tf": code("dev"),
    "prod/main.tf": code("prod"),
    ...version("1"),
  });
  pipeline.propose("requester@example.com", "both", { ...version("2"), ".tfgate/rules/org.yaml": RULE });
  const [dev, prod] = await pipeline.plan("both");
  expect(prod.problem.findings).toMatchObject([
    { code: "promotion/not-run", fix: expect.stringContaining("start the plan pipeline by hand for prod") },
  ]);
  await pipeline.sign(dev);
  expect(await pipeline.apply(pipeline.merge("both"))).toMatchObject([{ outcome: "applied" }, { outcome: "refused" }]);

  pipeline.propose("maintainer@example.com", "again", { ".tfgate/rules/org.yaml": RULE + FOLLOWS });
  pipeline.merge("again");
  const stacks = await pipeline.plan("main", { env: { TFGATE_STACKS: "prod" } });
  expect(renderComment({ commit: "", stacks, remarks: [] }, 60_000)).toContain("This module code has run on dev");
  await pipeline.sign(stacks[0]);
  expect(await pipeline.apply()).toMatchObject([{ stack: "prod", outcome: "applied" }]);
  const { json } = await pipeline.clone("reader").json(["stacks"]);
  expect(json.stacks[1].deployed).toMatchObject({ code: "same", last_apply: { via: "pipeline" } });
});
