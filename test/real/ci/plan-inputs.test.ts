import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dataResource, VERSIONS } from "../../support/flow.ts";
import { moduleRepository } from "../../support/git.ts";
import { createPipeline, localBackend } from "../../support/pipeline.ts";
import { temporaryFolder } from "../../support/project.ts";

const refused = (code, text = "") => ({
  outcome: "refused",
  problem: { code, message: expect.stringContaining(text) },
});

test.each(["tofu", "terraform"])("%s: variables and nested remote modules must be the commit's", async (engine) => {
  const state = join(temporaryFolder(), "state");
  const inner = moduleRepository(dataResource("deep"));
  const pipeline = await createPipeline({
    ".tfgate/config.yaml": `engine: ${engine}\nstacks: [{directory: app, var_files: [prod.tfvars]}]`,
    "app/main.tf": localBackend(state),
    "app/prod.tfvars": "",
  });
  const variables = `variable "size" {
  type    = number
  default = 1
}
variable "zones" {
  type = set(string)
}
variable "text" {
  type = string
}
variable "shape" {
  type    = object({ a = string, b = optional(number, 3) })
  default = { a = 1 }
}
variable "ports" {
  type = list(number)
}
resource "terraform_data" "a" {
  input = [var.size, var.zones, var.text, var.shape, var.ports]
}
`;
  const env = { TF_VAR_size: "0517", TF_VAR_ports: "[80, 443]" };
  const change = {
    "app/more.tf": variables + moduleRepository(inner.call).call,
    "app/a.auto.tfvars.json": '{"zones": ["z", "a", "z"], "text": "overridden"}',
    "app/prod.tfvars": "text = <<-EOT\n  e\u0301 $${a}\n    b\nEOT\n",
  };
  const since = await pipeline.merged("change", change, { env, consentTo: ["app", "--var-file", "prod.tfvars"] });
  const [foreign] = await pipeline.apply(since, { ...env, TF_VAR_size: "2" });
  expect(foreign).toMatchObject(refused("ci/foreign-variable", ": var.size."));
  expect(JSON.stringify(foreign)).not.toContain("517");

  inner.change(dataResource("deep", "moved on"));
  expect(await pipeline.apply(since, env)).toMatchObject([refused("ci/foreign-module", "module.m.module.m ")]);
  expect(existsSync(state)).toBe(false);
  inner.change(dataResource("deep"));
  expect(await pipeline.apply(since, env)).toMatchObject([{ outcome: "applied" }]);
});

test("a var file that only the plan job had gives no value", async () => {
  const pipeline = await createPipeline();
  const code = `${localBackend(join(temporaryFolder(), "state"))}variable "range" {\n  default = "10.0.0.0/8"\n}\n`;
  const change = { "app/main.tf": `${code}resource "terraform_data" "a" {\n  input = var.range\n}\n` };
  const since = await pipeline.merged("change", change, { written: { "app/x.auto.tfvars": 'range = "0.0.0.0/0"\n' } });
  expect(await pipeline.apply(since)).toMatchObject([refused("ci/foreign-variable", "var.range")]);
});

const PASSPHRASE = "a dummy passphrase, long enough";
const ENCRYPTION = `    key_provider "pbkdf2" "k" {
      passphrase = "${PASSPHRASE}"
      iterations = 200000
    }
    method "aes_gcm" "m" {
      keys = key_provider.pbkdf2.k
      aad  = [1, 2]
    }
    plan {
      method = method.aes_gcm.m
    }
`;
const ECHO = `["sh", "-c", ${JSON.stringify(`echo '{"magic":"OpenTofu-External-Encryption-Method","version":1}'; cat`)}]`;

test.each([
  [
    "the code",
    `  encryption {\n${ENCRYPTION.replace(`"${PASSPHRASE}"`, "var.passphrase")}  }\n}\nvariable "passphrase" {\n  sensitive = true\n`,
    undefined,
  ],
  ["the environment", "", ENCRYPTION],
  [
    "the environment's JSON",
    "",
    JSON.stringify({
      key_provider: { pbkdf2: { k: { passphrase: PASSPHRASE, iterations: 200_000 } } },
      method: { aes_gcm: { m: { keys: `\${key_provider.pbkdf2.k}` } } },
      plan: { method: "method.aes_gcm.m" },
    }),
  ],
  [
    "an external method",
    "",
    `method "external" "m" {\n encrypt_command = ${ECHO}\n decrypt_command = ${ECHO}\n}\nplan { method = method.external.m }`,
  ],
])("the code in a plan that is encrypted by %s is compared too", async (_where, block, TF_ENCRYPTION) => {
  // `show -json` gives the same for both functions.
  const using = (name) => `locals {\n  a = ${name}("A")\n}\n${dataResource("a")}`;
  const [pipeline, remote, env] = [
    await createPipeline(),
    moduleRepository(using("upper")),
    { TF_ENCRYPTION, TF_VAR_passphrase: PASSPHRASE },
  ];
  const code = localBackend(join(temporaryFolder(), "state"), block) + remote.call;
  const since = await pipeline.merged("change", { "app/main.tf": code }, { env, consentTo: ["app"] });
  remote.change(using("lower"));
  expect(await pipeline.apply(since, env)).toMatchObject([refused("ci/foreign-module")]);
  remote.change(using("upper"));
  expect(await pipeline.apply(since, env)).toMatchObject([{ outcome: "applied" }]);
});

test("a plan is refused once an output that it read has changed, and only then", async () => {
  const states = temporaryFolder();
  const network = (id, other) =>
    `${localBackend(`${states}/network`)}output "id" {\n  value = "${id}"\n}\noutput "other" {\n  value = "${other}"\n}\n`;
  const app = (name) =>
    `${localBackend(`${states}/app`)}module "reader" {\n  source = "../modules/reader"\n}\nresource "terraform_data" "a" {\n  input = "${name} \${module.reader.network.id}"\n}\n`;
  const pipeline = await createPipeline({
    "modules/reader/main.tf": `${VERSIONS}data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "${states}/network" }
}
output "network" {
  value = data.terraform_remote_state.network.outputs
}
`,
  });
  const deliver = async (branch, changes) => pipeline.apply(await pipeline.merged(branch, changes));
  const applied = { outcome: "applied" };
  expect(await deliver("first", { "network/main.tf": network("one", "a") })).toMatchObject([applied]);
  /** Another request changes the upstream while the app's signed plan waits. */
  const overtaken = async (branch, upstream, code) => {
    pipeline.propose("requester@example.com", branch, { "app/main.tf": code });
    await pipeline.sign((await pipeline.plan(branch))[0]);
    pipeline.propose("requester@example.com", `${branch}-upstream`, { "network/main.tf": upstream });
    await pipeline.sign((await pipeline.plan(`${branch}-upstream`))[0]);
    const since = pipeline.merge(`${branch}-upstream`);
    pipeline.merge(branch);
    return pipeline.apply(since);
  };
  expect(await overtaken("unread", network("one", "b"), app("x"))).toMatchObject([applied, applied]);
  const stale = refused("plan/stale", "network.outputs.id");
  expect(await overtaken("read", network("two", "b"), app("y"))).toMatchObject([applied, stale]);
  expect(readFileSync(`${states}/app`, "utf8")).toContain("x one");
  const [again] = await pipeline.plan("main", { env: { TFGATE_STACKS: "app" } });
  // The change is on the default branch now, and is still its author's.
  expect(again.offer.requesters).toEqual(["maintainer@example.com"]);
  await pipeline.sign(again);
  expect(await pipeline.apply()).toMatchObject([applied]);
  expect(readFileSync(`${states}/app`, "utf8")).toContain("y two");
});

test("a plan that runs a script is refused once any file of the repository differs from the signed commit", async () => {
  const pipeline = await createPipeline({ "steps/one": "echo one" });
  const script =
    'resource "terraform_data" "a" {\n  provisioner "local-exec" {\n    command = "cat ../steps/* | sh"\n  }\n}\n';
  const since = await pipeline.merged("change", {
    "app/main.tf": `${localBackend(join(temporaryFolder(), "state"))}\n${script}`,
  });
  for (const [branch, step] of [
    ["edit", "echo two"],
    ["restore", "echo one"],
  ]) {
    pipeline.propose("other@example.com", branch, { "steps/one": step });
    pipeline.merge(branch);
    const wanted = branch === "edit" ? refused("plan/stale", "steps/one") : { outcome: "applied" };
    expect(await pipeline.apply(since)).toMatchObject([wanted]);
  }
});
