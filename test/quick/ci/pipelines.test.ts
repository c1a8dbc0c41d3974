import { readdirSync, statSync } from "node:fs";
import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { forgeOf, forgeVariablesFor } from "../../../src/ci/forge.ts";
import { COMMENT_MARKER, renderComment } from "../../../src/report/comment/plans.ts";
import { requireTool } from "../../../src/toolchain/locate.ts";
import { init } from "../../../src/workflow/init.ts";
import { startForge } from "../../support/forge.ts";
import { gitIn } from "../../support/git.ts";
import { UNSIGNED } from "../../support/plans.ts";
import { createProject, runProgram } from "../../support/project.ts";

async function initialised(ci, files) {
  const project = createProject(files);
  gitIn(project).git("init", "--initial-branch=trunk");
  return { ...project, result: await init(project.context(), { ci }) };
}

test("the GitHub workflows pass actionlint, hold least permissions, and put no expression in a shell", async () => {
  const project = await initialised("github");
  const lint = await runProgram(requireTool(project.env, "actionlint"), [], { cwd: project.root, env: project.env });
  expect(lint).toMatchObject({ code: 0, stdout: "" });
  const workflows = readdirSync(project.path(".github/workflows")).map((name) =>
    parse(project.read(`.github/workflows/${name}`)),
  );
  expect(workflows.map(({ permissions }) => permissions)).toEqual([{}, {}, {}, {}]);
  expect(workflows[0].on.push).toEqual({ branches: ["trunk"] });
  const jobs = workflows.flatMap((workflow) => Object.entries(workflow.jobs));
  const those = (holds) => jobs.filter(([, job]) => holds(job)).map(([name]) => name);
  expect(those(({ permissions }) => permissions.contents === "write")).toEqual(["environments", "apply", "publish"]);
  expect(those(({ permissions }) => permissions["id-token"])).toEqual(["apply", "drift", "plan"]);
  expect(those((job) => JSON.stringify(job).includes("secrets.TFGATE_PLAN_KEY"))).toEqual(["apply"]);
  expect(those(({ permissions }) => permissions.statuses)).toEqual(["publish", "status"]);
  expect(workflows[3].on).toHaveProperty("merge_group");
  const actions = jobs.flatMap(([, { steps }]) => steps.flatMap(({ uses }) => uses ?? []));
  expect(actions.filter((action) => !/@[\da-f]{40}$/.test(action))).toEqual([]);
  expect(those(({ steps }) => steps.some(({ run }) => run?.includes("{{")))).toEqual([]);
});

test("on GitLab each environment gets an apply job, after those that it depends on", async () => {
  const config = `approvers: { net: { environment: shared }, app: { environment: live/eu }, idle: { environment: spare } }
stacks: [{ directory: app, depends_on: [net] }]`;
  const project = await initialised("gitlab", { ".tfgate/config.yaml": config, "app/main.tf": "", "net/main.tf": "" });
  const [header, jobs] = parseAllDocuments(project.read(".gitlab/tfgate.yml"), { logLevel: "silent" }).map((each) =>
    each.toJS(),
  );
  expect(Object.keys(header.spec.inputs)).toEqual(["stacks", "allow_destroy", "restore"]);
  const applying = Object.entries(jobs).filter(([, job]) => job.extends === ".tfgate-apply");
  expect(applying.map(([name, { environment, needs }]) => [name, environment, needs])).toEqual([
    ["tfgate-apply", "tfgate-apply", undefined],
    ["tfgate-apply-shared", "shared", undefined],
    ["tfgate-apply-live/eu", "live/eu", ["tfgate-apply-shared"]],
    ["tfgate-apply-spare", "spare", undefined],
  ]);
  expect(jobs[".tfgate-apply"].variables.TFGATE_ENVIRONMENTS).toBe("tfgate-apply shared live/eu spare");
});

test("a person's token goes only to the public forge that origin lies on", () => {
  const env = { GH_TOKEN: "hub", GITLAB_TOKEN: "lab" };
  const of = (origin) => Object.values(forgeVariablesFor(origin, env)).join(" ");
  for (const origin of [
    "git@github.com:team/infra.git",
    "https://me@github.com/team/infra",
    "ssh://git@github.com/team/infra/",
  ])
    expect(of(origin)).toBe("https://api.github.com team/infra hub");
  expect(of("https://gitlab.com/a/b/c.git")).toBe("https://gitlab.com/api/v4 a%2Fb%2Fc lab");
  expect(["https://github.com.example.com/a/b", "https://example.com/github.com/a", "/srv/repo"].map(of)).toEqual([
    "",
    "",
    "",
  ]);
});

test("init keeps what is there, and keeps the plan key out of git", async () => {
  const project = await initialised("gitlab", { ".gitlab-ci.yml": "own: {script: [make]}\n" });
  expect(project.read(".gitlab-ci.yml")).toBe("own: {script: [make]}\n");
  expect(project.result.steps).toContainEqual(expect.stringContaining("under `include:`"));
  const key = project.read(".tfgate/local/plan-key.txt");
  expect(statSync(project.path(".tfgate/local/plan-key.txt")).mode & 0o777).toBe(0o600);
  expect(gitIn(project).git("status", "--porcelain", "--untracked-files=all")).not.toContain("plan-key");
  expect((await init(project.context(), { ci: "gitlab" })).created).toEqual([]);
  expect(project.read(".tfgate/local/plan-key.txt")).toBe(key);
});

function offered(stack, count, action = "update") {
  const changes = Array.from({ length: count }, (_unused, index) => ({ address: `aws_vpc.é["${index}"]`, action }));
  const counts = { add: 0, change: action === "update" ? count : 0, destroy: action === "delete" ? count : 0 };
  const cost = { monthly_change: null, items: [], unpriced: [] };
  const plan = {
    summary: { counts, changes, outputs: [], data_stores_lost: [], cost },
    identity: { accounts: {} },
    review: { checks: [] },
    findings: changes.map(({ address }) => ({ code: "policy/x", severity: "warning", summary: address })),
    ...{ unchecked: [], team_guards: [], data_stores: [], files: {} },
  };
  return { stack, offer: { ...UNSIGNED, stack, plan } };
}

describe.each(["github", "gitlab"])("on %s", (name) => {
  const commentsOf = ({ env }) => {
    const { comment, request, mostBytes } = forgeOf(createProject().context({ env }));
    return { keep: (marker, body) => comment(request, body, marker), mostBytes };
  };

  test("one comment is kept up to date, on any page, and nobody else's is touched", async () => {
    const forge = await startForge(name);
    const chatter = () => Array.from({ length: 150 }, () => forge.add(`${COMMENT_MARKER} copied`));
    chatter();
    await commentsOf(forge).keep(COMMENT_MARKER, `${COMMENT_MARKER} first`);
    chatter();
    await commentsOf(forge).keep(COMMENT_MARKER, `${COMMENT_MARKER} second`);
    const own = forge.comments.filter(({ body }) => !body.endsWith("copied"));
    expect(own).toMatchObject([{ id: 151, body: `${COMMENT_MARKER} second` }]);
  });

  test.each([
    [1, 20_000],
    [200, 100],
    [3000, 2],
  ])("%i stacks of %i changes fit in the comment, destruction first", async (stacks, changes) => {
    const forge = await startForge(name);
    const { keep, mostBytes } = commentsOf(forge);
    const entries = Array.from({ length: stacks }, (_unused, index) => offered(`live/stack-${index}`, changes));
    const publication = { commit: "c0ffee", stacks: [...entries, offered("live/last", 1, "delete")], remarks: [] };
    await keep(COMMENT_MARKER, renderComment(publication, mostBytes));
    expect(forge.comments[0].body).toMatch(/\|---\|\n\| <code>live\/last<\/code> \| \+0 ~0 -1 .*- destroy/s);
  });

  test("a token that is refused is named, and not shown", async () => {
    const { env } = await startForge(name);
    const wrong = { env: { ...env, GITHUB_TOKEN: "CANARY", TFGATE_GITLAB_TOKEN: "CANARY" } };
    const error = await commentsOf(wrong)
      .keep(COMMENT_MARKER, "text")
      .catch((thrown) => JSON.stringify(thrown));
    expect(error).toMatch(/401.*_TOKEN/);
    expect(error).not.toContain("CANARY");
  });
});

test("no text of a change becomes markup, a mention or a quick action", () => {
  const pieces = fc.constantFrom("\n", "\r", "```", "</details>", "<img>", "@all", "/merge", "|", "[a](b)", " ", "*");
  const shapeOf = (text) => {
    const stacks = [{ stack: `s${text}`, problem: { code: "x/y", message: text, remedy: text } }];
    const comment = renderComment({ commit: "c", stacks, remarks: [{ subject: text, reason: "r" }] }, 65_536);
    const { children } = fromMarkdown(comment.replace(/<code>[\w &#;/-]*<\/code>/g, "NAME"));
    return children.map(({ type, position }) => (type === "code" ? type : position.end.offset - position.start.offset));
  };
  fc.assert(
    fc.property(fc.array(pieces), (parts) => void expect(shapeOf(parts.join(""))).toEqual(shapeOf("plain"))),
    { seed: 1 },
  );
});
