import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync, zipSync } from "fflate";
import { beforeAll, beforeEach, describe, expect, test } from "vitest";
import { digestOfData, keyedDigest, sha256 } from "../../../src/base/digest.ts";
import { ciApply } from "../../../src/ci/apply.ts";
import { ciShow, openParcel, parcelSealer } from "../../../src/ci/parcel.ts";
import { ciPlan } from "../../../src/ci/plan.ts";
import { ciPublish } from "../../../src/ci/publish.ts";
import { EMPTY_HEAD, readChain, seal } from "../../../src/project/journal/chain.ts";
import { fetchLedger, readEntry } from "../../../src/project/ledger/ledger.ts";
import { append } from "../../../src/project/ledger/write.ts";
import { signApproval, signaturesIn } from "../../../src/workflow/gates/signatures.ts";
import { offerByCode } from "../../../src/workflow/offers/offer.ts";
import { revokeOffer, signOffer } from "../../../src/workflow/offers/sign.ts";
import { dataResource, VERSIONS } from "../../support/flow.ts";
import { startForge } from "../../support/forge.ts";
import { personWithKey } from "../../support/keys.ts";
import { temporaryFolder } from "../../support/project.ts";
import { createTeam } from "../../support/team.ts";

const [requester, first, second, stranger] = ["requester", "first", "second", "stranger"].map((role) =>
  personWithKey(role, `${role}-login`),
);
const SIGNERS = requester.line + first.line + second.line;
const states = temporaryFolder();
const stack = (name, code) =>
  `${VERSIONS}\nterraform {\n  backend "local" {\n    path = "${states}/${name}"\n  }\n}\n\n${code}`;

let team = null;
let codes = null;
let published = null;
let planned = null;

/** Each job and each person works in a fresh clone. */
const job = (branch) => team.clone("runner", branch);
const sign = ({ name, key }, code = codes.network, given = {}) =>
  signOffer(team.clone(name).context(given), { code, key });

async function applyJob(since, { env, ...given } = {}) {
  const clone = job();
  return ciApply(clone.context({ ...given, env: { ...clone.env, TFGATE_PLAN_KEY: team.planKey, ...env } }), { since });
}

async function expectRefusal(code, given) {
  const { ok, stacks } = await applyJob(team.merge("change"), given);
  expect({ ok, stacks }).toMatchObject({
    ok: false,
    stacks: [
      { stack: "dev/network", outcome: "refused", problem: { code } },
      { stack: "prod/app", outcome: "held" },
    ],
  });
  expect(existsSync(join(states, "network"))).toBe(false);
}

/** Writes to the ledger past tfgate's own checks, as anyone who can push might. */
async function onLedger(filesFor) {
  const context = job().context();
  const ledger = await fetchLedger(context);
  const offer = await offerByCode(context, ledger, codes.network);
  await append(context, ledger, { message: "By hand", files: await filesFor({ context, ledger, offer }) });
}

function pushSignature({ name, key }) {
  return onLedger(async ({ context, offer }) => {
    const approval = await signApproval(
      context,
      { digest: offer.plan.digest, approver: name, words: "" },
      "validate",
      key,
    );
    return { [`${offer.folder}/approval-by-hand.json`]: { version: 1, approval } };
  });
}

/** A consistent offer, as a plan job that the change had edited would make it. Gives its code. */
async function offerEdited(edit) {
  let digest = "";
  await onLedger(async ({ context, ledger, offer }) => {
    const parcel = await openParcel(offer, await readEntry(context, ledger, offer.folder, "plan.age"), team.planKey);
    const { dossier, values, plan } = offer;
    edit({ dossier, values, parcel });
    const binding = {
      ...plan.binding,
      plan_file: keyedDigest(JSON.parse(parcel.record).key, sha256(Buffer.from(parcel.plan, "base64"))),
      plan_json: keyedDigest(JSON.parse(parcel.record).key, sha256(parcel.json)),
      dossier: digestOfData(dossier),
      values: digestOfData(values),
      inputs: digestOfData(dossier.files),
    };
    digest = digestOfData(binding);
    const facts = readChain(Buffer.from(offer.journal)).entries.map(({ at, pipeline_id, actor, event }) => {
      const edited = { ...(event.plan && { plan: { ...plan, digest, binding } }), ...(event.digest && { digest }) };
      return { at, pipeline_id, actor, event: { ...event, ...edited } };
    });
    const lines = seal(facts, EMPTY_HEAD).map((entry) => `${JSON.stringify(entry)}\n`);
    const folder = offer.folder.replace(plan.digest, digest);
    return {
      [`${folder}/offer.json`]: { version: 1, journal: lines.join(""), dossier, values, generated: [] },
      [`${folder}/plan.age`]: await parcelSealer(context.cwd)(parcel),
    };
  });
  return digest;
}

beforeAll(async () => {
  team = await createTeam("github", {
    ".tfgate/allowed_signers": SIGNERS,
    ".tfgate/config.yaml": `approvers: {dev: {expires_after_hours: 2}, prod: {count: 2}}
stacks: [{directory: prod/app, depends_on: [dev/network]}]`,
    "dev/network/main.tf": stack("network", 'module "shared" {\n  source = "../../modules/shared"\n}\n'),
    "dev/untouched/main.tf": stack("untouched", dataResource("c")),
    "prod/app/main.tf": stack("app", dataResource("a")),
    "modules/shared/main.tf": `${VERSIONS}\n${dataResource("b")}`,
  });
  // Besides its Terraform, the change adds a signer and lowers the number of approvals.
  team.propose(requester.name, "change", {
    "modules/shared/main.tf": `${VERSIONS}\n${dataResource("b", "CANARY-VALUE")}`,
    "prod/app/main.tf": stack("app", dataResource("a", "changed")),
    ".tfgate/allowed_signers": SIGNERS + stranger.line,
    ".tfgate/config.yaml": `approvers: {dev: {self_approval: true}, prod: {count: 1}}
stacks: [{directory: prod/app, depends_on: [dev/network]}]`,
  });
  const publisher = job("change");
  planned = [];
  for (const { part } of (await publisher.json(["ci", "matrix"])).json.matrix) {
    const planner = job("change");
    planned.push({ ...(await ciPlan(planner.context(), { part })), left: planner.git("status", "--porcelain") });
    cpSync(planner.path(".tfgate/local/outbox"), publisher.path(".tfgate/local/outbox"), { recursive: true });
  }
  const offers = (await ciPublish(publisher.context())).stacks.map(({ offer }) => offer?.code);
  codes = { network: offers[0], app: offers[1] };
  published = { publisher, refs: ["main", "tfgate-ledger"].map((ref) => [ref, team.inRemote("rev-parse", ref)]) };
});

beforeEach(() => {
  for (const [ref, commit] of published.refs) team.inRemote("update-ref", `refs/heads/${ref}`, commit);
  for (const path of [join(team.remote, "hooks/pre-receive"), join(states, "network"), join(states, "app")]) {
    rmSync(path, { force: true });
  }
});

test("stacks that depend on each other are planned in one job, stored encrypted, and summed up in one comment", async () => {
  expect(planned).toMatchObject([
    { ok: true, stacks: [{ stack: "dev/network", plan: { add: 1 } }, { stack: "prod/app" }], left: "" },
  ]);
  const forge = await startForge("github");
  const publish = () => published.publisher.run(["ci", "publish", "--sarif", "../out.sarif"], { env: forge.env });
  expect([(await publish()).code, (await publish()).code]).toEqual([0, 0]);
  expect(forge.comments).toHaveLength(1);
  expect(forge.comments[0].body).toContain(`2 signatures: \`tfgate ci show ${codes.app}\``);
  expect(forge.comments[0].body).toContain('module.shared.terraform_data.b  input = "CANARY-VALUE"');
  expect(JSON.parse(published.publisher.read("../out.sarif")).version).toBe("2.1.0");

  const approver = team.clone(first.name);
  approver.write({ "../key.txt": team.planKey });
  const shown = await ciShow(approver.context(), { code: codes.network, identity: "../key.txt" });
  expect(shown).toMatchObject({ requesters: [requester.name], approved_by: [] });
  expect(approver.read(shown.plan_json)).toContain("CANARY-VALUE");
  expect(approver.git("status", "--porcelain")).toBe("");
});

test("one person requests, others approve, the pipeline applies in order, and a rerun is refused", async () => {
  const branches = () => team.inRemote("rev-parse", "main", "change");
  const before = branches();
  await Promise.all([sign(first), sign(first, codes.app)]);
  expect(branches()).toBe(before);
  const since = team.merge("change");
  expect((await applyJob(since)).stacks).toMatchObject([
    { outcome: "applied" },
    { outcome: "refused", problem: { message: expect.stringContaining("1 of 2 approvals") } },
  ]);

  await sign(second, codes.app);
  expect(await applyJob("")).toMatchObject({ ok: true, stacks: [{ stack: "prod/app", outcome: "applied" }] });
  const applied = readFileSync(join(states, "app"), "utf8");
  expect(applied).toContain("changed");

  const editor = team.clone(requester.name, "tfgate-ledger");
  editor.git("rm", "--quiet", "*/claim.json");
  editor.commit();
  editor.git("push", "--quiet");
  const rerun = await job().json(["ci", "apply", "--since", since], { env: { TFGATE_PLAN_KEY: team.planKey } });
  const spent = { outcome: "spent", problem: { code: "approval/spent" } };
  expect(rerun).toMatchObject({ code: 4, json: { stacks: [spent, spent] } });
  expect(readFileSync(join(states, "app"), "utf8")).toBe(applied);

  const auditor = team.clone("auditor@example.com");
  const { pulled } = (await auditor.json(["ci", "pull"])).json;
  const verified = await Promise.all(pulled.map((id) => auditor.json(["log", "--verify", "--delivery", id])));
  expect(verified.map(({ json }) => [json.ok, json.approvals.length]).sort()).toEqual([
    [true, 1],
    [true, 2],
  ]);
  expect(auditor.git("status", "--porcelain", "-uall").split("\n").sort()).toEqual(
    pulled.map((id) => `?? .tfgate/deliveries/${id}/journal.jsonl`).sort(),
  );
  expect((await auditor.json(["ci", "pull"])).json.pulled).toEqual([]);
});

test("two people who approve at once both count", async () => {
  // Each push waits in the remote until both are there, so one of them must lose and try again.
  const waiting = temporaryFolder();
  const hook = `#!/bin/sh\ntouch ${waiting}/$$\nwhile [ $(ls ${waiting} | wc -l) -lt 2 ]; do sleep 0.05; done\n`;
  writeFileSync(join(team.remote, "hooks/pre-receive"), hook, { mode: 0o755 });
  await Promise.all([sign(first, codes.app), sign(second, codes.app)]);
  const { approved_by } = await ciShow(job().context(), { code: codes.app });
  expect(approved_by.sort()).toEqual([first.name, second.name]);
});

test("of two jobs that start at once, one applies", async () => {
  await sign(first);
  team.merge("change");
  const outcomes = (await Promise.all([applyJob(""), applyJob("")])).flatMap(({ stacks }) => stacks);
  expect(outcomes.filter(({ outcome }) => outcome === "applied")).toHaveLength(1);
  expect(team.inRemote("log", "--format=%s", "tfgate-ledger").match(/^Start to apply/gm)).toHaveLength(1);
});

describe("the pipeline refuses", () => {
  test("a plan that nobody signed", () => expectRefusal("approval/missing"));

  test.each([
    ["an unknown key", { ...first, key: personWithKey("first").key }, "approval/unknown-signer"],
    ["a signer that the change itself added", stranger, "approval/unknown-signer"],
    ["a self-approval", requester, "approval/own-change"],
  ])("%s", async (_fault, person, code) => {
    await expect(sign(person)).rejects.toMatchObject({ code });
    await pushSignature(person);
    await expectRefusal(code);
  });

  test("a self-approval by whoever opened the request, under whatever name they committed", async () => {
    await sign(first);
    const { env } = await startForge("github", { requestAuthor: "first-login" });
    await expectRefusal("approval/own-change", { env });
  });

  test("an expired approval, until it is given again", async () => {
    await sign(first, codes.network, { now: () => new Date(Date.now() - 3 * 3_600_000) });
    await expectRefusal("approval/expired");
    expect((await sign(first)).approved_by).toEqual([first.name]);
  });

  test("a revoked approval, also when it is pushed again", async () => {
    await sign(first);
    await revokeOffer(team.clone(second.name).context(), { code: codes.network, reason: "Second thoughts" });
    await onLedger(async ({ context, ledger, offer: { folder } }) => {
      const name = [...ledger.plans.get(folder).keys()].find((each) => each.startsWith("approval-"));
      return { [`${folder}/approval-again.json`]: await readEntry(context, ledger, folder, name) };
    });
    await expectRefusal("approval/revoked");
  });

  test("a plan that was swapped after it was signed", async () => {
    await sign(first);
    const editor = team.clone(requester.name, "tfgate-ledger");
    const fileOf = (code) => editor.git("ls-files", `*/${code}*/plan.age`);
    editor.write({ [fileOf(codes.network)]: editor.read(fileOf(codes.app)) });
    editor.git("checkout", "--quiet", "--orphan", "rewritten");
    editor.commit();
    editor.git("push", "--quiet", "--force", "origin", "rewritten:tfgate-ledger");
    await expectRefusal("plan/swapped");
  });

  test("a plan that does more than its summary says", async () => {
    await sign(first, await offerEdited(({ dossier }) => Object.assign(dossier.summary.counts, { add: 0 })));
    await expectRefusal("plan/swapped");
  });

  test("a plan with other values than its signers were shown", async () => {
    await sign(first, await offerEdited(({ values }) => Object.assign(values.changes[0].values[0], { after: "b" })));
    await expectRefusal("plan/swapped");
  });

  test("a plan that holds other code than the commit", async () => {
    const code = await offerEdited(({ parcel }) => {
      const files = unzipSync(Buffer.from(parcel.plan, "base64"));
      files["tfconfig/m-shared/main.tf"] = Buffer.from(dataResource("b", "other"));
      parcel.plan = Buffer.from(zipSync(files)).toString("base64");
    });
    await sign(first, code);
    await expectRefusal("plan/swapped");
  });

  test("a signature for another stack's plan, which claims to hold for this one", async () => {
    await sign(first, codes.app);
    await onLedger(async ({ context, ledger, offer }) => {
      const { folder } = await offerByCode(context, ledger, codes.app);
      const [signed] = await signaturesIn(context, ledger, folder);
      const approval = { ...signed, digest: offer.plan.digest, through: { digest: signed.digest } };
      return { [`${offer.folder}/approval-by-hand.json`]: { version: 1, approval } };
    });
    await expectRefusal("approval/missing");
  });

  test("a plan that is like a signed one only in its stored JSON", async () => {
    const lying =
      (salt) =>
      ({ parcel, values }) => {
        values.salt = salt;
        parcel.json = parcel.json.replaceAll("CANARY-VALUE", "something else");
      };
    await sign(first, await offerEdited(lying("signed")));
    await offerEdited(lying("later"));
    await expectRefusal("plan/swapped");
  });

  test("code that changed after the plan was signed", async () => {
    await sign(first);
    team.propose(requester.name, "meanwhile", { "modules/shared/more.tf": dataResource("more") });
    team.merge("meanwhile");
    await expectRefusal("ci/not-planned");
  });

  test("to apply when the push of its claim is rejected", async () => {
    await sign(first);
    writeFileSync(join(team.remote, "hooks/pre-receive"), "#!/bin/sh\n! grep -q tfgate-ledger\n", { mode: 0o755 });
    await expectRefusal("ci/push-rejected");
  });
});

test("an offer that was made anew with nothing of its plan edited is applied", async () => {
  await sign(first, await offerEdited(({ values }) => Object.assign(values, { salt: "another" })));
  expect((await applyJob(team.merge("change"))).stacks[0]).toEqual({ stack: "dev/network", outcome: "applied" });
});

test("an approver is not offered a plan of other files than its commit holds", async () => {
  const code = await offerEdited(({ dossier }) => Object.assign(dossier.files, { "dev/network/x.tf": sha256("") }));
  await expect(sign(first, code)).rejects.toMatchObject({ code: "plan/swapped" });
});

test("a stack whose state would go with the job's checkout is not offered", async () => {
  team.propose(requester.name, "stateless", { "dev/new/main.tf": `${VERSIONS}\n${dataResource("a")}` });
  expect((await ciPlan(job("stateless").context())).stacks).toMatchObject([{ problem: { code: "ci/local-state" } }]);
});

test("a change cannot waive its own finding, nor drop the policy", async () => {
  team.propose("maintainer@example.com", "policy", {
    ".tfgate/policies/no-data.yaml": 'description: No data\ntypes: [terraform_data]\ncheck: "false"\n',
  });
  team.merge("policy");
  team.propose(requester.name, "waiver", {
    "dev/untouched/more.tf": dataResource("more"),
    ".tfgate/policies/no-data.yaml": 'description: No data\ntypes: [terraform_data]\ncheck: "true"\n',
    ".tfgate/waivers.yaml":
      "version: 1\nwaivers: [{id: w, code: policy/no-data, reason: Mine, by: me, at: 2020-01-01T00:00:00Z, until: 2999-01-01}]",
  });
  const planner = job("waiver");
  const { stacks } = await ciPlan(planner.context());
  expect(stacks[0].problem).toMatchObject({ remedy: "Correct each, then push again." });
  expect(stacks[0].problem.findings[0]).toMatchObject({ code: "policy/no-data", severity: "error" });
  expect(await ciPublish(planner.context())).toMatchObject({ ok: false, findings: stacks[0].problem.findings });
});
