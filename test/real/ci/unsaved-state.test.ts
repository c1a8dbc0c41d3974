import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ciApply } from "../../../src/ci/apply.ts";
import { startBackend, until } from "../../support/crashes.ts";
import { createPipeline } from "../../support/pipeline.ts";
import { TFGATE, temporaryFolder } from "../../support/project.ts";

/** Its text is in the state, and not in the source. */
const MARKED = 'resource "terraform_data" "a" {\n  input = upper("canary")\n}\n';
const BY_HAND = { env: { TFGATE_STACKS: "app" } };

async function signedChange(code = MARKED) {
  const [backend, pipeline] = [await startBackend(), await createPipeline()];
  const settings = `terraform {\n  required_version = ">= 1.6"\n\n  backend "http" {\n    address = "${backend.url}"\n  }\n}\n`;
  const since = await pipeline.merged("change", { "app/main.tf": settings + code });
  const person = pipeline.clone("operator@example.com");
  person.write({ "../key.txt": pipeline.planKey });
  const follow = (remedy, index, given = {}) => {
    const [, command] = [...remedy.matchAll(/`tfgate ([^`]+)`/g)].at(index);
    const words = command
      .replaceAll("'", "")
      .match(/"[^"]*"|\S+/g)
      .map((word) => ({ "KEY-FILE": "../key.txt", ...given })[word] ?? word);
    return person.json(words);
  };
  return { backend, pipeline, since, person, follow };
}

test("a state that the backend did not take is kept encrypted, holds the stack back, and is restored", async () => {
  const { backend, pipeline, since, person, follow } = await signedChange();
  backend.takesWrites = false;
  const [{ outcome, problem }] = await pipeline.apply(since);
  expect([outcome, problem.code]).toEqual(["failed", "ci/unsaved-state"]);
  expect(pipeline.inRemote("log", "--patch", "tfgate-ledger")).not.toContain("CANARY");
  expect(await pipeline.apply(since)).toMatchObject([{ outcome: "refused", problem }]);
  expect(await pipeline.plan("main", BY_HAND)).toMatchObject([{ problem }]);

  expect((await follow(problem.remedy, 0)).json.error.code).toBe("backend/push-failed");
  backend.takesWrites = true;
  expect((await follow(problem.remedy, 0)).json).toMatchObject({ outcome: "restored" });
  expect(backend.state).toContain("CANARY");
  expect(person.git("status", "--porcelain")).toBe("");
  expect(await pipeline.plan("main", BY_HAND)).toMatchObject([{ offer: { approvals_required: 0 } }]);
});

test("where the ledger does not take it either, the artifact does, and a job restores it", async () => {
  const { backend, pipeline, since, person } = await signedChange();
  const hook = join(pipeline.remote, "hooks/pre-receive");
  writeFileSync(hook, "#!/bin/sh\nread old new ref\n! git log -1 --format=%s $new | grep -q ^Record\n", {
    mode: 0o755,
  });
  backend.takesWrites = false;
  const job = pipeline.clone("runner");
  expect(await pipeline.apply(since, {}, job)).toMatchObject([{ problem: { code: "ci/unsaved-state" } }]);
  rmSync(hook);
  backend.takesWrites = true;
  expect(await pipeline.plan("main", BY_HAND)).toMatchObject([{ problem: { code: "ci/apply-unsettled" } }]);
  const { entries } = (await pipeline.clone("auditor").json(["log", "--all", "--verify"])).json;
  expect(entries.at(-1)).toMatchObject({ outcome: "unfinished", approvals: [{ signed: true }], problems: [] });

  const [artifact] = readdirSync(job.path(".tfgate/local/unsaved"));
  const handed = await person.json(["ci", "restore", "app", "--file", job.path(".tfgate/local/unsaved", artifact)]);
  expect(handed.code).toBe(3);
  const env = { TFGATE_PLAN_KEY: pipeline.planKey };
  expect((await pipeline.clone("runner").json(["ci", "restore", "app"], { env })).json.outcome).toBe("restored");
  expect(backend.state).toContain("CANARY");
});

test("a person, and no agent, sets an unsaved state aside", async () => {
  const { backend, pipeline, since, person, follow } = await signedChange();
  backend.takesWrites = false;
  const [{ problem }] = await pipeline.apply(since);
  const byAgent = await person.json(["ci", "restore", "app", "--set-aside", "x"], { env: { TFGATE_AGENT: "agent" } });
  expect(byAgent.code).toBe(4);
  expect((await follow(problem.remedy, -1)).json.outcome).toBe("set_aside");
  const [{ problem: stray }] = await pipeline.plan("main", BY_HAND);
  expect(stray.code).toBe("plan/outside-state");
  await follow(stray.remedy, 0);
  expect((await follow(stray.remedy, 1)).json.strays).toMatchObject([{ address: "terraform_data.a" }]);
  expect((await person.json(["recover", "--recreate", "terraform_data.a"])).json.strays).toEqual([]);
  person.commit();
  person.git("push", "--quiet");
  expect(await pipeline.plan("main", BY_HAND)).toMatchObject([{ offer: { approvals_required: 1 } }]);
});

async function slowChange() {
  const begun = join(temporaryFolder(), "begun");
  const held = `resource "terraform_data" "held" {
  depends_on = [terraform_data.a]

  provisioner "local-exec" {
    command = "touch ${begun}; exec sleep 60"
  }
}
`;
  const { backend, pipeline } = await signedChange(MARKED + held);
  const job = pipeline.clone("runner");
  return { begun, backend, pipeline, job, env: { ...job.env, TFGATE_PLAN_KEY: pipeline.planKey } };
}

test("an apply is interrupted ten minutes before the forge would kill its job", async () => {
  const { begun, backend, job, env } = await slowChange();
  const timers = vi.spyOn(globalThis, "setTimeout");
  const applying = ciApply(job.context({ env }), { timeLimit: 3600 });
  const [interrupt] = timers.mock.calls.find(([, delay]) => delay === 3_000_000);
  timers.mockRestore();
  await until(() => existsSync(begun)).toBe(true);
  interrupt();
  expect((await applying).stacks).toMatchObject([{ outcome: "failed", problem: { code: "apply/failed" } }]);
  expect(backend.state).toContain("CANARY");
});

test("a cancelled apply saves the state, and records its end on the ledger", async () => {
  const { begun, backend, pipeline, job, env } = await slowChange();
  const step = spawn("bash", ["-e", "-c", `exec "$0" "$1" ci apply`, process.execPath, TFGATE], { cwd: job.root, env });
  await until(() => existsSync(begun)).toBe(true);
  step.kill("SIGINT");
  expect(await once(step, "exit")).toEqual([5, null]);
  expect(backend.state).toContain("CANARY");
  expect(pipeline.inRemote("show", "tfgate-ledger")).toMatch(/Record the apply.*The apply was interrupted/s);
});
