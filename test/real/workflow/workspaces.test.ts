import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { examineStack } from "../../../src/workflow/delivery/settle-stack.ts";
import { plan } from "../../../src/workflow/plan.ts";
import { byHand, LOCK } from "../../support/by-hand.ts";
import { createFlow, dataResource, designFor, VERSIONS } from "../../support/flow.ts";
import { startMoto } from "../../support/moto.ts";

const LOCAL = 'terraform {\n  required_version = ">= 1.6"\n  backend "local" {}\n}\n';
const selecting = (name) => ({ env: { TF_WORKSPACE: name } });

test.each(["tofu", "terraform"])("%s: a local backend whose only state is the selected workspace's", async (engine) => {
  const flow = createFlow({ "stack/main.tf": [LOCAL, dataResource("a")].join("\n") });
  await byHand(flow, engine, "init");
  await byHand(flow, engine, "workspace", "new", "staging");
  await byHand(flow, engine, "apply", "-auto-approve");
  flow.write({ "stack/more.tf": dataResource("b") });

  const { json } = await flow.json(["plan", "stack"], selecting("stagign"));
  expect(json.error).toMatchObject({
    code: "stack/no-workspace",
    message: expect.stringContaining("default, staging"),
  });
  expect(flow.exists("stack/terraform.tfstate.d/stagign")).toBe(false);

  const { offer } = await flow.ok("plan", "stack");
  expect(offer.plan).toMatchObject({ identity: { engine, workspace: "staging" }, summary: { counts: { add: 1 } } });
  expect((await flow.json(["plan"], selecting("default"))).json.error.message).toContain("default, which is selected");
  await flow.approve();
  await flow.ok("apply");
  expect((await flow.ok("drift", "stack")).stacks).toMatchObject([{ workspace: "staging", status: "clean" }]);
});

test("on s3, the state shows its engine, and only --new-workspace or a declaration creates a workspace", async () => {
  const flow = createFlow({
    "stack/main.tf": `terraform {
  required_version = ">= 1.6"
  required_providers {
    random = { source = "hashicorp/random", version = "~> 3.0" }
  }
  backend "s3" {
    bucket         = "states"
    key            = "app"
    use_path_style = true
  }
}

resource "random_id" "a" {
  byte_length = 2
}
`,
  });
  const { env, keys } = await startMoto(flow.env);
  Object.assign(flow.env, env);
  await byHand(flow, "terraform", "init");
  await byHand(flow, "terraform", "workspace", "new", "staging");
  await byHand(flow, "terraform", "apply", "-auto-approve");
  for (const name of [".terraform", LOCK]) rmSync(flow.path("stack", name), { recursive: true });

  const { code, json } = await flow.json(["plan", "stack", "--workspace", "stagin"]);
  expect([code, json.error.message]).toEqual([4, expect.stringContaining("Did you mean staging?")]);
  expect((await flow.json(["drift", "stack"], selecting("stagin"))).code).toBe(5);
  const origin = { change: { commit: "a".repeat(40), base: "b".repeat(40) } };
  const inPipeline = () => plan(flow.context(), { directory: "stack", workspace: "qa", origin });
  await expect(inPipeline()).rejects.toMatchObject({ code: "stack/no-workspace" });
  expect(await keys()).toEqual(["env:/staging/app"]);

  flow.write({ "stack/more.tf": dataResource("b") });
  const planned = async (index) => (await flow.follow(json.error.remedy, index)).json.offer.plan.identity;
  expect(await planned(0)).toMatchObject({ engine: "terraform", workspace: "staging" });
  expect(await planned(1)).toMatchObject({ workspace: "stagin" });
  flow.write({ ".tfgate/config.yaml": "stacks: [{ directory: stack, workspace: qa }]\n" });
  expect((await inPipeline()).offer.plan.identity.workspace).toBe("qa");
});

test("on s3, a state with no provider is Terraform's by its .terraform, and a question without that", async () => {
  const backend =
    'terraform {\n  backend "s3" {\n    bucket = "states"\n    key = "app"\n    use_path_style = true\n  }\n}\n';
  const flow = createFlow({ "stack/main.tf": backend + dataResource("a"), ".tfgate/config.yaml": "version: 1\n" });
  Object.assign(flow.env, (await startMoto(flow.env)).env);
  await byHand(flow, "terraform", "init");
  await byHand(flow, "terraform", "apply", "-auto-approve");
  const stack = { directory: "stack", workspace: "default", var_files: [], project: "p", environment: "e" };
  const { settlement } = await examineStack(flow.context(), { root: flow.root, stack, target: "real" });
  expect(settlement.engine).toBe("terraform");
  rmSync(flow.path("stack/.terraform"), { recursive: true });
  expect((await flow.json(["plan", "stack"])).code).toBe(3);
});

test("an agent's delivery takes the selected workspace, from TF_DATA_DIR too, and its gate says so", async () => {
  const flow = createFlow({ "stack/main.tf": VERSIONS, "stack/.data/environment": "blue" });
  flow.env.TF_DATA_DIR = ".data";
  await flow.ok("start", "Keep a");
  await flow.documents({ ...designFor(["a"]), "reviews/design-1.yaml": { verdict: "ready" } });
  const { json } = await flow.json(["submit"]);
  expect([json.error.code, flow.exists("stack/terraform.tfstate.d")]).toEqual(["stack/no-workspace", false]);
  expect((await flow.follow(json.error.remedy)).code).toBe(0);
  for (const _step of ["intake", "design", "review"]) await flow.ok("submit");
  expect((await flow.run(["approve"])).stdout).toContain("the workspace blue");
});
