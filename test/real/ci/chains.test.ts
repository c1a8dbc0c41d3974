import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { startMoto } from "../../support/moto.ts";
import { localBackend } from "../../support/pipeline.ts";
import { createProject, temporaryFolder } from "../../support/project.ts";
import { createRequests, DIGEST_KEY, outcomesOf } from "../../support/requests.ts";
import { dependency, MODULE, rootFile, unit } from "../../support/terragrunt.ts";

const SECRET = "planted-Zq81-secret";
const ROLE = "arn:aws:iam::222222222222:role";

const onAws = (key, upstream, code) => `terraform {
  required_version = ">= 1.6"
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
  backend "s3" {
    bucket = "states"
    key    = "${key}"
    region = "us-east-1"
  }
}
${
  upstream &&
  `data "terraform_remote_state" "up" {
  backend = "s3"
  config  = { bucket = "states", key = "${upstream}", region = "us-east-1" }
}
`
}${code}`;

const CHAIN = {
  "shared/logs/main.tf": onAws(
    "logs",
    "",
    `variable "token" {
  type      = string
  sensitive = true
}
resource "aws_cloudwatch_log_group" "all" {
  name              = "all"
  retention_in_days = 30
}
output "days" {
  value = aws_cloudwatch_log_group.all.retention_in_days
}
output "arn" {
  value = aws_cloudwatch_log_group.all.arn
}
output "door" {
  value     = 48 * 10007
  sensitive = true
}
output "token" {
  value     = var.token
  sensitive = true
}
`,
  ),
  "shared/app/main.tf": onAws(
    "app",
    "logs",
    `resource "aws_cloudwatch_log_group" "app" {
  name              = "app"
  retention_in_days = data.terraform_remote_state.up.outputs.days * 2
  tags              = { Parent = data.terraform_remote_state.up.outputs.arn }
}
resource "terraform_data" "carries" {
  input = [data.terraform_remote_state.up.outputs.token, data.terraform_remote_state.up.outputs.door]
}
output "days" {
  value = aws_cloudwatch_log_group.app.retention_in_days
}
`,
  ),
  "prod/edge/main.tf": onAws(
    "edge",
    "app",
    `resource "aws_cloudwatch_log_group" "edge" {
  name              = "edge"
  retention_in_days = data.terraform_remote_state.up.outputs.days + 30
}
`,
  ),
};

test.each(["github", "gitlab"])("%s: one request makes three stacks in a chain, each with its role", async (name) => {
  const moto = await startMoto(createProject().env);
  const config = `tflint: off
approvers:
  shared: {}
  prod: { environment: production, plan_role: "${ROLE}/plan", apply_role: "${ROLE}/apply" }
`;
  const env = { ...moto.env, TF_VAR_token: SECRET };
  const requests = await createRequests(name, { ".tfgate/config.yaml": config }, env);
  Object.assign(env, requests.forge.identity);
  const request = requests.open(CHAIN);
  const planned = await request.plan();
  expect(request.comments()[0]).toMatch(/retention_in_days = 30.*retention_in_days = 60.*retention_in_days = 90/s);
  expect(planned.map(({ offer }) => [offer.after, offer.plan.identity.accounts.aws])).toEqual([
    [undefined, "123456789012"],
    [["shared/logs"], "123456789012"],
    [["shared/logs", "shared/app"], "222222222222"],
  ]);
  expect(request.statuses()).toEqual(["success", "pending"]);
  await requests.sign(...planned);
  expect(request.statuses()).toEqual(["success", "success"]);

  const since = request.merge();
  const { environments } = (await requests.job(requests.team.clone("runner"), ["environments", "--since", since])).json;
  expect(environments).toEqual(["tfgate-apply", "production"]);
  const applyIn = async (environment) =>
    outcomesOf(
      await requests.apply(since, { TFGATE_ENVIRONMENTS: environments.join(" ") }, "--environment", environment),
    );
  expect(await applyIn("production")).toEqual(["prod/edge held"]);
  expect(await applyIn("tfgate-apply")).toEqual(["shared/logs applied", "shared/app applied"]);
  expect(await applyIn("production")).toEqual(["prod/edge applied"]);

  const groupIn = async (key) =>
    (await moto.state(key)).resources.find(({ type }) => type.startsWith("aws_")).instances[0].attributes;
  const [logs, app, edge] = await Promise.all(["logs", "app", "edge"].map(groupIn));
  expect(app).toMatchObject({ retention_in_days: 60, tags: { Parent: logs.arn } });
  expect(edge).toMatchObject({ retention_in_days: 90, arn: expect.stringContaining(":222222222222:") });
  expect(request.comments().slice(-2)).toEqual([
    expect.stringMatching(/tfgate: applied.*shared\/logs<\/code> \| applied.*shared\/app<\/code> \| applied/s),
    expect.stringMatching(/tfgate: applied.*prod\/edge<\/code> \| applied/s),
  ]);
  expect((await requests.team.clone("auditor").json(["log", "--all", "--verify"])).json).toMatchObject({ ok: true });
  expect(requests.published()).not.toMatch(/Zq81|\b480336\b/);
});

test("stacks that a change does not touch follow its outputs, and a plan that departs from its forecast is asked for again", async () => {
  const states = temporaryFolder();
  const reader = (name, upstream, value) => `${localBackend(`${states}/${name}`)}
data "terraform_remote_state" "up" {
  backend = "local"
  config  = { path = "${states}/${upstream}" }
}
resource "terraform_data" "a" {
  input = ${value}
}
output "size" {
  value = terraform_data.a.input
}
`;
  const source = (size) => `${localBackend(`${states}/a`)}
output "size" {
  value = ${size}
}
output "unread" {
  value = 0
}
`;
  const b = `${reader("b", "a", "data.terraform_remote_state.up.outputs.size + var.extra")}variable "extra" {\n  type = number\n}\n`;
  const env = { TF_VAR_extra: "1", ...DIGEST_KEY };
  const requests = await createRequests("github", { ".tfgate/config.yaml": "tflint: off\n" }, env);
  await requests.deliver({
    "a/main.tf": source(10),
    "b/main.tf": b,
    "c/main.tf": reader("c", "b", "data.terraform_remote_state.up.outputs.size * 2"),
    "d/main.tf": reader("d", "a", "data.terraform_remote_state.up.outputs.unread"),
  });
  const sizeOf = (name) => JSON.parse(readFileSync(`${states}/${name}`, "utf8")).outputs.size.value;
  expect(["a", "b", "c"].map(sizeOf)).toEqual([10, 11, 22]);

  const request = requests.open({ "a/main.tf": source(20) });
  const planned = await request.plan();
  expect(planned.map(({ stack }) => stack)).toEqual(["a", "b", "c"]);
  expect(request.comments()[0]).toMatch(/input: 11 → 21.*input: 22 → 42/s);
  await requests.sign(...planned);
  // The forecasts are of code that the default branch has, and of a change that it lacks.
  expect(await requests.apply()).toEqual([]);

  expect(outcomesOf(await requests.apply(request.merge()))).toEqual(["a applied", "b applied", "c applied"]);
  expect(["a", "b", "c"].map(sizeOf)).toEqual([20, 21, 42]);

  const departing = requests.open({ "a/main.tf": source(30) });
  await requests.sign(...(await departing.plan()));
  const other = { TF_VAR_extra: "5" };
  expect(outcomesOf(await requests.apply(departing.merge(), other))).toEqual([
    "a applied",
    expect.stringMatching(/^b refused .* 0 of 1 approval.*does not cover this one: .*terraform_data\.a: input/),
    "c held",
  ]);
  expect(sizeOf("b")).toBe(21);
  const asking = departing.comments().at(-1);
  expect(asking).toContain("input: 21 → 35");
  await requests.sign({ offer: { code: /tfgate ci show (\w+)/.exec(asking)[1] } });
  expect(outcomesOf(await requests.apply("", other))).toEqual(["b applied", expect.stringMatching(/^c refused/)]);
  expect(["b", "c"].map(sizeOf)).toEqual([35, 42]);
});

test("Terragrunt units follow their dependencies' outputs, and never a mock", async () => {
  const states = temporaryFolder();
  const requests = await createRequests("gitlab", {
    ".tfgate/config.yaml": "tflint: off\n",
    "live/root.hcl": rootFile(states),
    "modules/note/main.tf": `${MODULE}\noutput "door" {\n  value     = 48 * 10007\n  sensitive = true\n}\n`,
  });
  const stacks = await requests.deliver({
    "live/a/terragrunt.hcl": unit('"first"'),
    "live/b/terragrunt.hcl": unit("dependency.a.outputs.text", dependency("a")),
    "live/c/terragrunt.hcl": unit("dependency.b.outputs.door", dependency("b")),
  });
  expect(outcomesOf(stacks)).toEqual(["live/a applied", "live/b applied", "live/c applied"]);
  expect(JSON.parse(readFileSync(`${states}/b.tfstate`, "utf8")).outputs.text.value).toBe("first");
  expect(requests.published()).not.toMatch(/\b480336\b/);
});

test.each(["tofu", "terraform"])(
  "%s: another stack's secret reaches the forge neither as a key nor in an error",
  async (engine) => {
    const states = temporaryFolder();
    const config = { ".tfgate/config.yaml": `tflint: off\nengine: ${engine}\n` };
    const requests = await createRequests("github", config, { TF_VAR_place: "arn:aws:s3:::Zq81" });
    const read = (name) => `data.terraform_remote_state.up.outputs.${name}`;
    const failsLate = `  lifecycle {
    postcondition {
      condition     = self.id == ""
      error_message = "It has an id."
    }
  }`;
    const reader = (name, code) => ({
      [`${name}/main.tf`]: `${localBackend(`${states}/${name}`)}
data "terraform_remote_state" "up" {
  backend = "local"
  config  = { path = "${states}/a" }
}
resource "terraform_data" "a" {
  ${code}
}
`,
    });
    const request = requests.open({
      "a/main.tf": `${localBackend(`${states}/a`)}
variable "place" {
  type      = string
  sensitive = true
}
output "place" {
  value     = var.place
  sensitive = true
}
output "tier" {
  value = "gold"
}
`,
      ...reader("b", `for_each = { (${read("place")}) = ${read("tier")} }\n  input    = each.value`),
      ...reader("c", `input = file(${read("place")})`),
      ...reader("d", `for_each = { (${read("place")}) = 1 }\n${failsLate}`),
    });
    const [a, b, c, d] = await request.plan();
    expect(c.problem.findings[0].summary).toContain("no file exists");
    expect(request.comments()[0]).toContain('input = "gold"');
    await requests.sign(a, b, d);
    const outcomes = outcomesOf(await requests.apply(request.merge()));
    expect(outcomes.slice(0, 2)).toEqual(["a applied", "b applied"]);
    expect(outcomes[3]).toContain('1 of 1 change made: terraform_data.a["[redacted]"]');
    expect(requests.published()).not.toContain("Zq81");
  },
);
