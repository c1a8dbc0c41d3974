import { expect, test } from "vitest";
import { listStacks } from "../../../src/project/stacks.ts";
import { readsChangedOutputs } from "../../../src/runners/foreseen.ts";
import { createProject } from "../../support/project.ts";

const backend = (key) => `terraform {\n  backend "s3" {\n    bucket = "states"\n    key = "${key}"\n  }\n}\n`;
const reading = (key, use) => `variable "key" {}
data "terraform_remote_state" "it" {
  backend = "s3"
  config  = { bucket = "states", key = ${key} }
}
output "it" {
  value = data.terraform_remote_state.it.${use}
}
`;
const unit = (use) => `dependency "net" {\n  config_path = "../net"\n}\ninputs = { it = dependency.net.${use} }\n`;

test("a stack reads a changed output by its name, as a whole, or from a state that source cannot place", async () => {
  const project = createProject({
    ".tfgate/config.yaml": "stacks:\n  - directory: declared\n    depends_on: [net]\n",
    "net/main.tf": backend("net"),
    "net/terragrunt.hcl": "",
    "other/main.tf": backend("other"),
    "declared/main.tf": backend("declared"),
    "changed/main.tf": reading('"net"', "outputs.changed"),
    "deleted/main.tf": reading('"net"', "outputs.deleted"),
    "kept/main.tf": reading('"net"', "outputs.kept"),
    "whole/main.tf": reading('"net"', "outputs"),
    "elsewhere/main.tf": reading('"other"', "outputs.changed"),
    "computed/main.tf": reading("var.key", "outputs.changed"),
    "unit-changed/main.tf": 'variable "it" {}\n',
    "unit-changed/terragrunt.hcl": unit("outputs.changed"),
    "unit-kept/main.tf": 'variable "it" {}\n',
    "unit-kept/terragrunt.hcl": unit("outputs.kept"),
  });
  const list = await listStacks(project.root);
  const readersOf = async (output_changes) => {
    const upstream = { stack: list.stacks.find(({ name }) => name === "net"), plan: { output_changes } };
    const verdicts = await Promise.all(list.stacks.map((stack) => readsChangedOutputs(list, stack, upstream)));
    return list.stacks.flatMap(({ name }, index) => (verdicts[index] ? name : [])).sort();
  };
  const kept = { actions: ["no-op"] };
  expect(await readersOf({ kept })).toEqual([]);
  expect(await readersOf({ kept, changed: { actions: ["update"] }, deleted: { actions: ["delete"] } })).toEqual([
    "changed",
    "computed",
    "deleted",
    "unit-changed",
    "whole",
  ]);
});
