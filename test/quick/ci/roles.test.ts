import { existsSync, readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Config } from "../../../src/formats/config/index.ts";
import { withRole } from "../../../src/workflow/roles.ts";
import { startForge } from "../../support/forge.ts";
import { createProject } from "../../support/project.ts";

const [PROD, OWN] = ["prod", "own"].map((name) => `arn:aws:iam::111111111111:role/${name}`);
const CLIENT = "00000000-0000-0000-0000-000000000001";
const config = Config.parse({
  approvers: { prod: { apply_role: PROD }, cloud: { apply_role: CLIENT }, twice: { apply_role: OWN } },
});

const inJob = (env, directory, work = async (context) => context.env) =>
  withRole(
    createProject().context({ env }),
    { config, stack: { directory, workspace: "default" }, purpose: "apply" },
    work,
  );

test("a stack gets its rule's role, or else the pipeline's, and at a terminal neither", async () => {
  const env = { TFGATE_AWS_TOKEN: "token", TFGATE_AWS_APPLY_ROLE: OWN, AWS_ACCESS_KEY_ID: "ambient" };
  expect(await inJob(env, "prod/app")).toMatchObject({ AWS_ROLE_ARN: PROD, AWS_ACCESS_KEY_ID: undefined });
  expect(await inJob(env, "dev/app")).toMatchObject({ AWS_ROLE_ARN: OWN });
  expect(await inJob(env, "cloud/app")).toMatchObject({ ARM_CLIENT_ID: CLIENT });
  expect(await inJob({ AWS_ACCESS_KEY_ID: "mine" }, "prod/app")).toEqual({ AWS_ACCESS_KEY_ID: "mine" });
  await expect(inJob(env, "prod/twice")).rejects.toThrow("differ in apply_role");
  await expect(inJob({ GITHUB_ACTIONS: "true" }, "prod/app")).rejects.toMatchObject({ code: "ci/no-token" });
});

test("GitHub's token is renewed while the work lasts, and is gone after it", async () => {
  const { identity } = await startForge("github");
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  const file = await inJob(identity, "prod/app", async ({ env }) => {
    const token = () => readFileSync(env.AWS_WEB_IDENTITY_TOKEN_FILE, "utf8");
    const first = token();
    vi.advanceTimersByTime(61_000);
    vi.useRealTimers();
    await vi.waitFor(() => expect(token()).not.toBe(first));
    return env.AWS_WEB_IDENTITY_TOKEN_FILE;
  });
  expect(existsSync(file)).toBe(false);
});
