import { join } from "node:path";
import { expect, test } from "vitest";
import { dataResource, VERSIONS } from "../../support/flow.ts";
import { startMoto } from "../../support/moto.ts";
import { localBackend } from "../../support/pipeline.ts";
import { createProject, temporaryFolder } from "../../support/project.ts";
import { createRequests, outcomesOf } from "../../support/requests.ts";

const WAITING = ["success", "pending"];
const CONFIG = { ".tfgate/config.yaml": "tflint: off\n" };

/** Gives the file of a rule that `person` signed. */
async function ruleBy({ team }, person, name, when, ...flags) {
  const clone = team.clone(person.name);
  const add = ["standing", "add", name, "--stack", "app", "--when", when, "--until", "30d", "--key", person.key];
  const { json } = await clone.json([...add, ...flags]);
  return { [json.file]: clone.read(json.file) };
}

const group = (state, team, more = "") => ({
  "app/main.tf": `${localBackend(state, '  required_providers {\n    aws = { source = "hashicorp/aws", version = "~> 6.0" }\n  }\n')}
resource "aws_security_group" "web" {
  name = "web"
  tags = { Team = "${team}" }
${more}}
`,
});
const INGRESS = `  ingress {
    protocol    = "tcp"
    from_port   = 443
    to_port     = 443
    cidr_blocks = ["10.0.0.0/8"]
  }
`;

test.each(["github", "gitlab"])(
  "%s: a tag change goes through, and not with an ingress rule or its own approval",
  async (name) => {
    const [moto, state] = [await startMoto(createProject().env), join(temporaryFolder(), "state")];
    const requests = await createRequests(name, CONFIG, moto.env);
    await requests.deliver(group(state, "red"));
    const rule = await ruleBy(
      requests,
      requests.reviewer,
      "tags",
      'change.attributes.all(a, a in ["tags", "tags_all"])',
    );

    const bringing = requests.open({ ...group(state, "green"), ...rule });
    await bringing.plan();
    expect(bringing.statuses()).toEqual(WAITING);
    expect(bringing.comments()[0]).toContain(".tfgate/standing/tags.yaml: From the next change on");

    requests.open(rule).merge();
    const opening = requests.open(group(state, "blue", INGRESS));
    await opening.plan();
    expect(opening.statuses()).toEqual(WAITING);
    expect(opening.comments()[0]).toContain("The standing approval tags does not cover this plan");

    const tagging = requests.open(group(state, "blue"));
    await tagging.plan();
    expect(tagging.statuses()).toEqual(["success", "success"]);
    expect(outcomesOf(await requests.apply(tagging.merge()))).toEqual(["app applied"]);
    expect(tagging.comments()).toEqual([
      expect.stringContaining('tags.Team: "red" → "blue"'),
      expect.stringMatching(/\| applied \|.*standing approval <code>tags/),
    ]);
    const { stdout } = await requests.team.clone("auditor").run(["log", "--all", "--verify"]);
    expect(stdout).toMatch(/by the standing approval tags.*✓ Each approval/s);
  },
);

test("a rule counts for no change that brought it, none of its signer, no new module, and not once it is revoked", async () => {
  const backend = localBackend(join(temporaryFolder(), "state"));
  const app = (value, more = "") => ({ "app/main.tf": `${backend}\n${dataResource("a", value)}${more}` });
  const config = { ".tfgate/config.yaml": "tflint: off\napprovers: { app: { self_approval: true } }\n" };
  const requests = await createRequests("github", { ...config, "modules/empty/main.tf": VERSIONS });
  const { reviewer, reviewing, team } = requests;
  await requests.deliver(app("first"));
  const rule = await ruleBy(requests, reviewer, "all", "true");
  const whyNot = async (request, env) => (await request.plan(env))[0].offer.lapses.join();

  const bringing = requests.open({ ...app("second"), ...rule });
  await bringing.plan();
  const refusal = outcomesOf(await requests.apply(bringing.merge()));
  expect(refusal).toEqual([expect.stringContaining("it was not on the protected branch before this change")]);
  const again = requests.open({});
  const [byHand] = await again.plan({ TFGATE_STACKS: "app" });
  expect(byHand.offer.lapses.join()).toContain("it came with this change");
  await requests.sign(byHand);
  expect(outcomesOf(await requests.apply())).toEqual(["app applied"]);

  expect(await whyNot(requests.open(app("own"), team.clone(reviewer.name)))).toContain("may not approve it");
  const calling = requests.open(app("third", '\nmodule "m" {\n  source = "../modules/empty"\n}\n'));
  expect(await whyNot(calling)).toContain("module.m from ../modules/empty is new");

  const covered = requests.open(app("fourth"));
  expect(await whyNot(covered)).toBe("");
  expect((await reviewing.run(["standing", "revoke", "all"])).code).toBe(0);
  expect(outcomesOf(await requests.apply(covered.merge()))).toEqual([expect.stringContaining("it was revoked")]);
  expect((await reviewing.json(["standing"])).json.standing).toMatchObject([{ problem: "It was revoked." }]);
});
