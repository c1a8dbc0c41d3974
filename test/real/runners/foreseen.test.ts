import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { holdsMarker } from "../../../src/plan/outputs.ts";
import { departuresFrom } from "../../../src/plan/sameness.ts";
import { foreseeing } from "../../../src/runners/foreseen.ts";
import { runnerKindOf } from "../../../src/runners/runners.ts";
import { plan as planToGate } from "../../../src/workflow/plan.ts";
import { createFlow, VERSIONS } from "../../support/flow.ts";
import { temporaryFolder } from "../../support/project.ts";
import { applyFiles, deploy, errorsOf, plan, planFile, remoteModuleCall, stackOptions } from "../../support/stack.ts";
import { dependency, rootFile } from "../../support/terragrunt.ts";

const MERGE_FIRST = /not known until it is applied\. Merge that change first, in a request of its own/;

const UPSTREAM = `${VERSIONS}
resource "terraform_data" "id" {
  count = 2
}
output "id" {
  value = terraform_data.id[0].id
}
output "ids" {
  value = terraform_data.id[*].id
}
output "mixed" {
  value = { name = "net", id = terraform_data.id[1].id }
}
output "zones" {
  value = toset(["b", "a"])
}
output "secret" {
  value     = { word = "hunter2-hunter2", id = terraform_data.id[0].id }
  sensitive = true
}
`;

async function open(project, context, options) {
  const stack = stackOptions(project, options);
  const runner = await runnerKindOf(stack).open(context, stack);
  onTestFinished(() => runner.close());
  return runner;
}

async function shown(runner) {
  expect(errorsOf(await plan(runner))).toEqual([]);
  return runner.show(planFile(runner));
}

function inputsOf({ resource_changes }) {
  const managed = resource_changes.filter(({ mode }) => mode === "managed");
  return Object.fromEntries(
    managed.map(({ address, change }) => [address, [change.after.input, change.after_unknown.input]]),
  );
}

const reader = (name, path, more = "") =>
  `data "terraform_remote_state" "${name}" {\n  backend = "local"\n  config  = { path = ${path} }\n${more}}\n`;
const keeping = (name, input, more = "") => `resource "terraform_data" "${name}" {\n  input = ${input}\n${more}}\n`;
const stateWith = (name, value) => JSON.stringify({ version: 4, outputs: { [name]: { value, type: "string" } } });

test.each(["tofu", "terraform"])(
  "%s: remote states give planned outputs, and the real plan keeps to that",
  async (engine) => {
    const net = "data.terraform_remote_state.net.outputs";
    const project = createFlow({
      "a/main.tf": UPSTREAM,
      "other/terraform.tfstate": stateWith("id", "other"),
      "other/terraform.tfstate.d/blue/terraform.tfstate": stateWith("id", "blue"),
      "fetched/main.tf": reader("net", '"../a/terraform.tfstate"') + keeping("far", `${net}.mixed`),
      "child/main.tf.json": JSON.stringify({
        variable: { from: {} },
        data: {
          terraform_remote_state: {
            net: {
              count: 1,
              backend: "local",
              config: { path: `../\${lookup({ x = var.from }, "x")}/terraform.tfstate` },
            },
          },
        },
        resource: { terraform_data: { json: { input: `id-\${data.terraform_remote_state.net[0].outputs.id}` } } },
      }),
    });
    const main = [
      reader("net", `"\${path.module}/../a/terraform.tfstate"`, '  defaults = { absent = "default", id = "unused" }\n'),
      reader("each", `"../\${each.key}/terraform.tfstate"`, '  for_each = toset(["a", "other"])\n'),
      reader(
        "blue",
        '"../a/terraform.tfstate", workspace_dir = "../other/terraform.tfstate.d"',
        '  workspace = "blue"\n',
      ),
      keeping(
        "known",
        `[${net}.absent, ${net}.mixed.name, ${net}.zones == toset(["a", "b"]), data.terraform_remote_state.blue.outputs.id]`,
      ),
      keeping(
        "counted",
        `${net}.ids[count.index]`,
        `  count = length(${net}.ids)\n  depends_on = [data.terraform_remote_state.each["a"]]\n`,
      ),
      keeping("each", "each.value.outputs.id", "  for_each = data.terraform_remote_state.each\n"),
      keeping("secret", `${net}.secret`),
      'module "child" {\n  source = "../child"\n  for_each = toset(["a", "other"])\n  from = each.key\n}\n',
      remoteModuleCall(project, "fetched"),
    ].join("");
    project.write({ "b/main.tf": main });
    const a = await open(project, project.context(), { engine, directory: "a" });
    const upstream = { stack: a.stack, plan: await shown(a) };
    const b = await open(project, foreseeing(project.context(), [upstream]), { engine, directory: "b" });
    const forecast = await shown(b);
    expect(inputsOf(forecast)).toMatchObject({
      "terraform_data.known": [
        ["default", "net", true, "blue"],
        [false, false, false, false],
      ],
      "terraform_data.counted[1]": [undefined, true],
      'terraform_data.each["a"]': [undefined, true],
      'terraform_data.each["other"]': ["other", undefined],
      'module.child["a"].terraform_data.json': [undefined, true],
      'module.child["other"].terraform_data.json': ["id-other", undefined],
      "module.m.terraform_data.far": [{ name: "net" }, { id: true }],
    });
    expect(holdsMarker(forecast)).toBe(false);
    expect(JSON.stringify(forecast)).not.toContain("tfgate_foreseen");
    expect(readdirSync(b.stack.workFolder).filter((name) => name.startsWith("tfgate-"))).toEqual([]);
    expect(readdirSync(project.path("b"))).toEqual(["main.tf"]);
    await expect(b.apply(applyFiles(b))).rejects.toThrow("never applied");

    const output_changes = { id: { actions: ["update"], after: ["planned", null], after_unknown: [false, true] } };
    const blue = { stack: { ...a.stack, workspace: "blue" }, plan: { output_changes } };
    const both = await open(project, foreseeing(project.context(), [blue, upstream]), { engine, directory: "b" });
    expect(inputsOf(await shown(both))["terraform_data.known"]).toEqual([
      ["default", "net", true, ["planned", null]],
      [false, false, false, [false, true]],
    ]);

    const line = `  for_each = ${net}.zones == null ? [] : toset(${net}.ids)`;
    const faulty = `locals { x = [${net}.id, ${net}.gone] }`;
    project.write({ "b/more.tf": `${keeping("keyed", "1", `${line}\n`)}${faulty}\n` });
    expect(errorsOf(await plan(b)).toSorted((one, other) => one.line - other.line)).toMatchObject([
      { file: "b/more.tf", line: 3, source: line, fix: expect.stringMatching(MERGE_FIRST) },
      { file: "b/more.tf", line: 5, source: faulty, column: faulty.indexOf(".gone") + 1 },
    ]);

    project.write({ "b/more.tf": "" });
    await a.apply(applyFiles(a));
    const real = await shown(await open(project, project.context(), { engine, directory: "b" }));
    expect(departuresFrom(forecast, real)).toEqual([]);
    const marksOf = ({ resource_changes }) =>
      resource_changes.find(({ name }) => name === "secret").change.after_sensitive.input;
    expect(marksOf(forecast)).toEqual(marksOf(real));
  },
);

test("a forecast reaches its gate with the files of a plain plan, and a deleted output is gone", async () => {
  const flow = createFlow({
    "a/main.tf": `${VERSIONS}\noutput "old" {\n  value = "old"\n}\n`,
    "b/src/index.js": "exports.handler = () => 1;\n",
    "b/main.tf": `terraform {
  required_version = ">= 1.6"
  required_providers {
    archive = { source = "hashicorp/archive", version = "~> 2.0" }
    random  = { source = "hashicorp/random", version = "~> 3.0" }
  }
}
${reader("net", '"../a/terraform.tfstate"')}
data "archive_file" "code" {
  type        = "zip"
  source_dir  = "\${path.module}/src"
  output_path = "\${path.module}/build/code.zip"

  exclude_symlink_directories = true
}
${keeping("code", "[data.archive_file.code.output_path, data.archive_file.code.output_sha, abspath(path.module)]")}
resource "random_shuffle" "ids" {
  input = data.terraform_remote_state.net.outputs.ids
}
${keeping("names", "keys(data.terraform_remote_state.net.outputs)")}
${keeping("all", "data.terraform_remote_state.net.outputs")}`,
  });
  const a = await open(flow, flow.context(), { directory: "a" });
  await deploy(a);
  flow.write({ "a/main.tf": UPSTREAM.replace(/output "secret".*/s, "") });
  const upstream = { stack: a.stack, plan: await shown(a) };
  const planned = async (context) => {
    const { offer, delivery } = await planToGate(context, { directory: "b" });
    const folder = `.tfgate/local/deliveries/${delivery}`;
    const files = readdirSync(flow.path(folder), { recursive: true });
    const documents = files
      .filter((name) => name.endsWith(".json"))
      .map((name) => JSON.parse(flow.read(`${folder}/${name}`)));
    return { files: offer.plan.files, json: documents.find((each) => each.resource_changes) };
  };
  const forecast = await planned(foreseeing(flow.context(), [upstream]));
  expect(inputsOf(forecast.json)["terraform_data.names"][0]).toEqual(["id", "ids", "mixed", "zones"]);
  expect(forecast.json.resource_changes.find(({ name }) => name === "ids").open_lists).toEqual([".input"]);
  expect(Object.keys(forecast.files)).toContain("b/build/code.zip");
  await a.apply(applyFiles(a));
  const real = await planned(flow.context());
  expect(forecast.files).toEqual(real.files);
  expect(departuresFrom(forecast.json, real.json)).toEqual([]);
});

test.each(["tofu", "terraform"])(
  "%s: a unit's inputs are unknown where its dependency's outputs are",
  async (engine) => {
    const unit = (source, more = "") =>
      `include "root" {\n  path = find_in_parent_folders("root.hcl")\n}\nterraform {\n  source = "../../modules//${source}"\n}\n${more}`;
    const inputs = `${dependency("net")}inputs = {
  id     = dependency.net.outputs.id
  hash   = md5(dependency.net.outputs.id)
  size   = dependency.net.outputs.id == "" ? 0 : dependency.net.outputs.size
  ids    = dependency.net.outputs.ids
  mixed  = merge(dependency.net.outputs.mixed, { note = "$\${kept}" })
  zones  = dependency.net.outputs.zones
}
`;
    const project = createFlow({
      "root.hcl": rootFile(temporaryFolder()),
      "modules/net/main.tf": `${UPSTREAM}output "size" {\n  value = length(terraform_data.id[0].id)\n}\n`,
      "modules/app/main.tf": `${VERSIONS}
variable "id" {
  type = string
  validation {
    condition     = length(var.id) == 36
    error_message = "It is no id."
  }
}
variable "hash" { sensitive = true }
variable "size" { type = number }
variable "ids" { type = list(string) }
variable "zones" { type = set(string) }
variable "mixed" { type = object({ name = string, id = string, note = string, port = optional(number, 80) }) }
${keeping("all", "{ id = var.id, hash = var.hash, size = var.size, mixed = var.mixed, zones = var.zones }")}
${keeping("counted", "var.ids[count.index]", "  count = length(var.ids)\n")}`,
      "live/net/terragrunt.hcl": unit("net"),
      "live/app/terragrunt.hcl": unit("app", inputs),
      "modules/app/outputs.tf": 'output "both" {\n  value = [var.mixed.port, var.id]\n}\n',
      "modules/last/main.tf": `${VERSIONS}variable "both" { type = tuple([number, string]) }\n${keeping("both", "var.both")}`,
      "live/last/terragrunt.hcl": unit("last", `${dependency("app")}inputs = { both = dependency.app.outputs.both }\n`),
      "live/late/terragrunt.hcl": unit(
        "net",
        `${dependency("net")}generate "id" {\n  path = "id.tf"\n  if_exists = "overwrite"\n  contents = "locals { id = \\"\${dependency.net.outputs.id}\\" }"\n}\n`,
      ),
    });
    const net = await open(project, project.context(), { engine, directory: "live/net" });
    const upstream = { stack: net.stack, plan: await shown(net) };
    const context = foreseeing(project.context(), [upstream]);
    const app = await open(project, context, { engine, directory: "live/app" });
    const forecast = await shown(app);
    expect(inputsOf(forecast)).toMatchObject({
      "terraform_data.all": [
        { mixed: { name: "net", note: `\${kept}`, port: 80 }, zones: ["a", "b"] },
        { id: true, hash: true, size: true, mixed: { id: true } },
      ],
      "terraform_data.counted[1]": [undefined, true],
    });
    expect(holdsMarker(forecast)).toBe(false);
    await expect(app.apply(applyFiles(app))).rejects.toThrow("never applied");
    expect(forecast.resource_changes[0].change.after_sensitive.input.hash).toBe(true);
    const chain = foreseeing(project.context(), [upstream, { stack: app.stack, plan: forecast }]);
    expect(inputsOf(await shown(await open(project, chain, { engine, directory: "live/last" })))).toEqual({
      "terraform_data.both": [
        [80, null],
        [false, true],
      ],
    });
    const { offer } = await planToGate(context, { directory: "live/app", engine });
    expect(offer.plan.summary.counts.add).toBe(3);
    const late = await open(project, context, { engine, directory: "live/late" });
    await expect(plan(late)).rejects.toMatchObject({
      message: expect.stringContaining("id.tf"),
      remedy: expect.stringMatching(MERGE_FIRST),
    });

    await net.apply(applyFiles(net));
    const real = await shown(await open(project, project.context(), { engine, directory: "live/app" }));
    expect(departuresFrom(forecast, real)).toEqual([]);
  },
);
