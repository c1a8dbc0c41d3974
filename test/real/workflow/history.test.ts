import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { keyOfStack } from "../../../src/project/ledger/ledger.ts";
import { apply } from "../../../src/workflow/apply.ts";
import { approve } from "../../../src/workflow/approve.ts";
import { plan } from "../../../src/workflow/plan.ts";
import { approvedStack, enginePid, isAlive, until } from "../../support/crashes.ts";
import { createFlow, dataResource, VERSIONS } from "../../support/flow.ts";
import { gitIn } from "../../support/git.ts";
import { temporaryFolder } from "../../support/project.ts";

const backend = (path) => `terraform {\n  backend "local" {\n    path = "${path}"\n  }\n}\n`;

function committed(flow) {
  const repository = gitIn(flow);
  repository.git("init");
  repository.commit();
  return repository;
}

async function refusal(flow, ...args) {
  const { code, json } = await flow.json(args);
  expect(code, JSON.stringify(json).slice(0, 500)).toBe(4);
  return json.error;
}

async function deliver(flow, ...args) {
  await flow.ok("plan", ...args);
  await flow.approve();
  return (await flow.ok("apply")).delivery;
}

test("an approval that was taken back stays so when git brings it back, and can be given afresh", async () => {
  const flow = createFlow({ "stack/main.tf": `${VERSIONS}\n${dataResource("a")}` });
  const { git, commit } = committed(flow);
  const takeBack = async (code, ...command) => {
    await flow.ok("approve", code);
    commit();
    await flow.ok(...command);
    git("reset", "--hard");
    expect((await flow.ok("status")).gate).toMatchObject({ code });
  };
  const first = (await flow.ok("plan", "stack")).gate.code;
  await takeBack(first, "request-changes", "Not now");
  await takeBack(first, "abandon");

  const { code } = (await flow.ok("plan", "stack")).gate;
  await takeBack(code, "revoke", "approval");
  expect((await refusal(flow, "apply")).code).toBe("approval/revoked");
  git("stash");
  await flow.ok("approve", code);
  expect((await flow.ok("apply")).status).toBe("delivered");
});

test.each([
  ["stash", true],
  ["clean", false],
])("a killed apply is named after git %s, and recover leads on", async (_how, hasLog) => {
  const flow = await approvedStack("tofu", { ".gitignore": hasLog ? "begun\ngo\n" : ".tfgate\n" });
  rmSync(flow.path(".git"), { recursive: true, force: true });
  const { git } = committed(flow);
  const applying = await flow.applyHalfWay();
  const pid = enginePid(flow);
  if (hasLog) await applying.stop("SIGKILL");
  // What the killed apply left running may still write a log.
  await vi.waitFor(() => git(...(hasLog ? ["stash", "-u"] : ["clean", "-fdx"])), { timeout: 10_000 });
  const running = await flow.json(["plan", "stack"]);
  if (!hasLog) await applying.stop("SIGKILL");
  process.kill(pid, "SIGKILL");
  await until(() => isAlive(-pid)).toBe(false);
  expect([running.code, running.json.error.code]).toEqual([3, "apply/running"]);

  const named = await refusal(flow, "plan", "stack");
  expect(named).toMatchObject({ code: "plan/outside-state", message: expect.stringContaining("terraform_data.first") });
  const { strays } = (await flow.follow(named.remedy)).json;
  expect(strays).toMatchObject([{ address: "terraform_data.first", created: hasLog }, { created: false }]);
  flow.backend.lock = "";
  if (hasLog) {
    git("stash", "-u");
    expect((await refusal(flow, "plan", "stack")).code).toBe("plan/outside-state");
  }
  await flow.ok("recover", ...(hasLog ? ["--import"] : []), "--recreate", "*");
  expect((await flow.ok("plan")).plan.add).toBe(hasLog ? 1 : 2);
});

test("an older state is refused whatever the clock said and git removed, until a person accepts it", async () => {
  const state = join(temporaryFolder(), "state.tfstate");
  const code = (input) => ({ "stack/main.tf": `${VERSIONS}\n${backend(state)}\n${dataResource("a", input)}` });
  const flow = createFlow(code("one"));
  const { git } = committed(flow);
  const tomorrow = flow.context({ now: () => new Date(Date.now() + 86_400_000) });
  await approve(tomorrow, { code: (await plan(tomorrow, { directory: "stack" })).gate.code });
  await apply(tomorrow);
  const older = readFileSync(state);
  flow.write(code("two"));
  await deliver(flow, "stack");
  writeFileSync(state, older);

  const elsewhere = { env: { XDG_STATE_HOME: temporaryFolder() } };
  expect((await flow.json(["plan", "stack"], elsewhere)).json.error?.message).toContain("older copy");
  git("clean", "-fdx");
  const refused = await refusal(flow, "plan", "stack");
  expect(refused.message).toContain("older copy");
  expect((await flow.follow(refused.remedy, 1)).json.plan.change).toBe(1);
  git("clean", "-fdx");
  expect((await flow.ok("plan", "stack")).plan.change).toBe(1);
});

test("a branch that lacks a delivery is refused, by another ref, the ledger or this machine's record", async () => {
  const state = join(temporaryFolder(), "state.tfstate");
  const code = (input) => ({ "stack/main.tf": `${VERSIONS}\n${backend(state)}\n${dataResource("a", input)}` });
  const flow = createFlow(code("small"));
  const { git, commit } = committed(flow);
  git("branch", "old");
  flow.write(code("large"));
  const id = await deliver(flow, "stack");
  commit();
  const folder = `.tfgate/deliveries/${id}`;
  const journal = flow.read(`${folder}/journal.jsonl`);
  const { digest } = JSON.parse(journal.split("\n").find((line) => line.includes('"apply_started"'))).event;
  const lacking = async (machine) => {
    git("checkout", "--force", "old");
    git("clean", "-fdx");
    const { json } = await flow.json(["plan", "stack"], { env: { XDG_STATE_HOME: machine } });
    expect(json.error).toMatchObject({ code: "plan/lacks-delivery", message: expect.stringContaining(id) });
    return json.error;
  };
  expect((await lacking(temporaryFolder())).remedy).toContain("`git merge main`");

  git("clean", "-fdx");
  git("checkout", "main");
  git("rm", "-r", ".tfgate");
  git("commit", "--amend", "--no-edit");
  const refused = await lacking(undefined);
  const asAgent = await flow.json(["plan", "--accept-state"], { env: { TFGATE_AGENT: "codex" } });
  expect(asAgent.json.error.code).toBe("approval/not-a-person");
  expect((await flow.follow(refused.remedy, 1)).json.plan.change).toBe(1);
  expect(await flow.journal()).toContain("state_accepted");

  git("clean", "-fdx");
  git("switch", "--orphan", "tfgate-ledger");
  flow.write({
    [`${keyOfStack("stack")}/${digest}/result.json`]: JSON.stringify({ version: 1, journal, feedback: "" }),
  });
  commit();
  await lacking(temporaryFolder());

  git("merge", "main");
  git("revert", "--no-edit", "HEAD");
  expect((await flow.ok("plan", "stack")).plan.change).toBe(1);
});

test("a second folder on one state is refused and names the first, unless the stack has moved", async () => {
  const code = (path) => `${VERSIONS}\n${backend(path)}\n${dataResource("a")}`;
  const flow = createFlow({ "web/main.tf": code("../shared.tfstate") });
  committed(flow);
  flow.write({ "api/main.tf": code(flow.path("shared.tfstate")) });
  const second = async () => {
    const { code, message } = await refusal(flow, "plan", "api");
    expect([code, message]).toEqual(["plan/shared-state", expect.stringContaining("the state of web")]);
    await flow.ok("-C", "api", "abandon");
  };
  await second();
  await flow.ok("plan", "web");
  rmSync(flow.path(".git"), { recursive: true });
  await second();
  await flow.approve();
  await flow.ok("apply");
  await second();

  cpSync(flow.path("web"), flow.path("site"), { recursive: true });
  rmSync(flow.path("web"), { recursive: true });
  flow.write({
    ".tfgate/config.yaml": "ignore_stacks: [api]\n",
    "site/main.tf": code("../shared.tfstate").replace('= "a"', '= "b"'),
  });
  expect((await flow.ok("plan", "site")).plan).toEqual({ add: 0, change: 1, destroy: 0 });
});
