import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ciShow } from "../../../src/ci/parcel.ts";
import { dataResource } from "../../support/flow.ts";
import { localBackend } from "../../support/pipeline.ts";
import { temporaryFolder } from "../../support/project.ts";
import { createRequests, DIGEST_KEY, outcomesOf } from "../../support/requests.ts";

const SECRET = "planted-Zq81-secret";
const SIGNED = ["success", "success"];
const WAITING = ["success", "pending"];

async function signedRequest(name, env) {
  const state = join(temporaryFolder(), "state");
  const stack = (size) => ({
    "app/main.tf": `${localBackend(state)}
variable "password" {
  type      = string
  sensitive = true
}
resource "terraform_data" "app" {
  input = { size = ${size}, password = var.password }
}
`,
  });
  const config = "tflint: off\napprovers: { app: { expires_after_hours: 2 } }\n";
  const requests = await createRequests(name, { ".tfgate/config.yaml": config }, { TF_VAR_password: SECRET, ...env });
  const request = requests.open(stack(1));
  await requests.sign(...(await request.plan()));
  requests.open({ "README.md": "Meanwhile\n" }).merge();
  request.rebase();
  return { requests, request, stack, state };
}

test.each(["github", "gitlab"])("%s: a rebase keeps the signatures, and no changed value does", async (name) => {
  const { requests, request, stack, state } = await signedRequest(name, DIGEST_KEY);
  await request.plan({ TF_VAR_password: `${SECRET}-2` });
  expect(request.statuses()).toEqual(WAITING);
  expect(request.comments()[0]).toContain("does not cover this one: a hidden value or a variable differs");

  request.push(stack(2));
  await request.plan();
  expect(request.statuses()).toEqual(WAITING);
  expect(request.comments()[0]).toContain("does not cover this one: app/main.tf changed");

  request.push(stack(1));
  await request.plan();
  expect(request.statuses()).toEqual(SIGNED);
  expect(request.comments()).toEqual([expect.stringContaining("(kept from an earlier plan)")]);
  expect((await requests.reviewing.run(["status"])).stdout).not.toContain("tfgate approve");

  const queue = requests.team.clone("runner", request.branch);
  queue.commit("As the queue would merge it");
  const inQueue = async () => (await requests.job(queue, ["status"], requests.forge.ofQueue(request.number))).code;
  expect(await inQueue()).toBe(0);
  queue.write(stack(3));
  queue.commit();
  expect(await inQueue()).toBe(4);
  expect(Object.values(requests.forge.statuses.get(queue.git("rev-parse", "HEAD"))).join()).toMatch(/^fail\w+,fail/);

  expect(outcomesOf(await requests.apply(request.merge()))).toEqual(["app applied"]);
  expect(readFileSync(state, "utf8")).toContain(`"${SECRET}"`);
  const auditor = requests.team.clone("auditor");
  expect((await auditor.run(["log", "--all", "--verify"])).stdout).toMatch(
    /for the earlier plan \w+.*✓ Each approval/s,
  );
  expect(requests.published()).not.toContain("Zq81");
});

test("with no common key only the apply job compares hidden values, and it does", async () => {
  const { requests, request } = await signedRequest("github");
  const other = { TF_VAR_password: "another" };
  await request.plan(other);
  expect(request.statuses()).toEqual(WAITING);
  expect(request.comments()[0]).toContain("TFGATE_DIGEST_KEY");
  const since = request.merge();
  expect(outcomesOf(await requests.apply(since, other))).toEqual([expect.stringContaining("a hidden value")]);
  await request.plan({ TFGATE_STACKS: "app" });
  expect(outcomesOf(await requests.apply(since))).toEqual(["app applied"]);
});

test("a kept signature is judged again: by who wrote the change now, by revocations, and by its age", async () => {
  const { requests, request } = await signedRequest("github", DIGEST_KEY);
  const { team, reviewing, reviewer, forge } = requests;
  const [{ offer }] = await request.plan();
  const shown = (given) => ciShow(reviewing.context(given), { code: offer.code });
  expect(await shown()).toMatchObject({ approvals_missing: 0 });
  const later = { now: () => new Date(Date.now() + 3 * 3_600_000) };
  expect(await shown(later)).toMatchObject({ approvals_missing: 1, lapses: [expect.stringContaining("expired")] });

  const helping = team.clone(reviewer.name, request.branch);
  helping.write({ "NOTES.md": "A hand\n" });
  helping.commit();
  helping.git("push", "--quiet");
  expect((await request.plan())[0].offer.lapses).toEqual([expect.stringContaining("wrote a part of it")]);

  request.push({});
  const [again] = await request.plan();
  expect(request.statuses()).toEqual(SIGNED);
  expect((await reviewing.run(["revoke", again.offer.code], { env: forge.api })).code).toBe(0);
  expect(request.statuses()).toEqual(WAITING);
  request.push({});
  await request.plan();
  expect(outcomesOf(await requests.apply(request.merge()))).toEqual([expect.stringContaining("was revoked")]);
});

test("an unsigned merge whose run was dropped is told by the next run, once", async () => {
  const requests = await createRequests("gitlab", {
    ".tfgate/config.yaml": "tflint: off\n",
    "unsigned/main.tf": `${localBackend(join(temporaryFolder(), "state"))}\nmodule "m" {\n  source = "../modules/m"\n}\n`,
    "modules/m/main.tf": dataResource("a"),
  });
  await requests.apply(requests.open({ "README.md": "First\n" }).merge());
  const dropped = requests.open({ "modules/m/main.tf": dataResource("b") });
  dropped.merge();
  const next = async (text) => outcomesOf(await requests.apply(requests.open({ "README.md": text }).merge()));
  expect(await next("Second\n")).toEqual([expect.stringMatching(/^unsigned refused No plan was made/)]);
  expect(dropped.comments()).toEqual([expect.stringContaining("**not applied**")]);
  expect(await next("Third\n")).toEqual([]);
});
