import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { generateX25519Identity, identityToRecipient } from "age-encryption";
import type { Context } from "../base/context.ts";
import { inputError } from "../base/errors.ts";
import { portablePath, readTyped, writeAtomically } from "../base/system/files.ts";
import { askGit } from "../base/system/git.ts";
import { packageFile } from "../base/system/package-files.ts";
import { loadConfig, RECIPIENTS_FILE } from "../project/config.ts";
import { makeLocalFolder, WORKSPACE_FOLDER, workspacePath } from "../project/paths.ts";
import { listStacks } from "../project/stacks.ts";
import { SIGNERS_FILE } from "./gates/signatures.ts";
import { DEFAULT_ENVIRONMENT, environmentsInOrder } from "./roles.ts";

/** Each forge's files, and their templates under data/ci/. */
const PIPELINES = {
  github: {
    ".github/workflows/tfgate-plan.yml": "github-plan.yml",
    ".github/workflows/tfgate-status.yml": "github-status.yml",
    ".github/workflows/tfgate-apply.yml": "github-apply.yml",
    ".github/workflows/tfgate-drift.yml": "github-drift.yml",
  },
  gitlab: { ".gitlab/tfgate.yml": "gitlab.yml", ".gitlab-ci.yml": "gitlab-include.yml" },
} as const;

export type ForgeName = keyof typeof PIPELINES;

export interface PipelineSetup {
  created: string[];
  /** What only a person can do. */
  steps: string[];
}

/** Writes the files that are not there, and changes none. */
export async function writePipelines(context: Context, root: string, forge: ForgeName): Promise<PipelineSetup> {
  if (!existsSync(join(root, ".git"))) {
    const message = `Pipelines need ${WORKSPACE_FOLDER}/ at the top of a git repository, which ${root} is not.`;
    throw inputError("ci/no-repository", message, "Run `git init` here, or run this command at the top.");
  }
  const templates = { ...PIPELINES[forge], [`${WORKSPACE_FOLDER}/${SIGNERS_FILE}`]: SIGNERS_FILE };
  const missing = Object.entries(templates).filter(([file]) => !existsSync(join(root, file)));
  const gaps = {
    DEFAULT_BRANCH: JSON.stringify(await defaultBranch(context, root)),
    ...(forge === "gitlab" && (await applyJobs(root))),
  };
  for (const [file, name] of missing) {
    const text = readFileSync(packageFile("data", "ci", name), "utf8");
    writeAtomically(
      join(root, file),
      text.replace(
        /(?:# )?\b(DEFAULT_BRANCH|ALL_ENVIRONMENTS|APPLY_JOBS)\b/g,
        (gap, name: keyof typeof gaps) => gaps[name] ?? gap,
      ),
    );
  }
  const keyFile = await makePlanKey(root);
  const isIncluded = forge !== "gitlab" || readTyped(join(root, ".gitlab-ci.yml"))?.includes(".gitlab/tfgate.yml");
  const steps = [
    `List the approvers' keys in ${WORKSPACE_FOLDER}/${SIGNERS_FILE}.`,
    "Set the CI variable TFGATE_PACKAGE to where the jobs get tfgate: the URL of a tarball, or a package of your own.",
    keyFile &&
      `Store ${keyFile} as the secret TFGATE_PLAN_KEY of each environment that applies, tfgate-apply by default. Then delete the file.`,
    "Store what `openssl rand -hex 32` prints as the secret TFGATE_DIGEST_KEY of the repository.",
    !isIncluded &&
      `Add \`local: .gitlab/tfgate.yml\` under \`include:\` in .gitlab-ci.yml, with the inputs that ${packageFile("data", "ci", "gitlab-include.yml")} shows.`,
    "Set the variables that the top of each pipeline file lists.",
    "Protect the default branch, and forbid force pushes to tfgate-ledger and its deletion.",
    forge === "github"
      ? "Require the statuses tfgate/plan and tfgate/signatures for a merge."
      : 'Turn on "Pipelines must succeed", so that a merge waits for the plans and their signatures.',
  ];
  return {
    created: [...missing.map(([file]) => file), ...(keyFile ? [`${WORKSPACE_FOLDER}/${RECIPIENTS_FILE}`] : [])],
    steps: steps.filter((step) => typeof step === "string"),
  };
}

/** GitLab cannot work a job's environment out as it runs, so each gets a job, after those that it depends on. */
async function applyJobs(root: string): Promise<{ ALL_ENVIRONMENTS: string; APPLY_JOBS: string }> {
  const config = await loadConfig(root);
  const named = Object.values(config.approvers).flatMap(({ environment }) => environment ?? []);
  const needs =
    named.length > 0 ? environmentsInOrder(config, (await listStacks(root)).stacks) : new Map<string, string[]>();
  const all = [...new Set([DEFAULT_ENVIRONMENT, ...needs.keys(), ...named])];
  const jobOf = (name: string): string => (name === DEFAULT_ENVIRONMENT ? name : `${DEFAULT_ENVIRONMENT}-${name}`);
  const jobs = all.map((name) => {
    const before = needs.get(name)?.map(jobOf) ?? [];
    const lines = [
      "extends: .tfgate-apply",
      `environment: "${name}"`,
      ...(before.length > 0 ? [`needs: [${before.join(", ")}]`] : []),
    ];
    return `${jobOf(name)}:\n${lines.map((line) => `  ${line}\n`).join("")}`;
  });
  return { ALL_ENVIRONMENTS: JSON.stringify(all.join(" ")), APPLY_JOBS: jobs.join("\n") };
}

async function defaultBranch(context: Context, root: string): Promise<string> {
  const remote = await askGit(context, root, "symbolic-ref", "refs/remotes/origin/HEAD");
  if (remote) return remote.replace("refs/remotes/origin/", "");
  const usual = await askGit(context, root, "branch", "--list", "--format=%(refname:short)", "main", "master");
  return usual?.split("\n")[0] || (await askGit(context, root, "branch", "--show-current")) || "main";
}

/** The secret half goes into local/, which git ignores, and is never printed. */
async function makePlanKey(root: string): Promise<string | undefined> {
  const recipients = workspacePath(root, RECIPIENTS_FILE);
  if (existsSync(recipients)) return undefined;
  const [identity, keyFile] = [await generateX25519Identity(), join(makeLocalFolder(root), "plan-key.txt")];
  writeAtomically(keyFile, `${identity}\n`, { mode: 0o600 });
  const heading = "# The age keys that can read stored plans, secrets included. The first is the apply job's.";
  writeAtomically(recipients, `${heading}\n${await identityToRecipient(identity)}\n`);
  return portablePath(root, keyFile);
}
