/** The little that tfgate asks of GitHub or GitLab. */
import type { Context, Environment } from "../base/context.ts";
import { inputError, messageOf, toolError } from "../base/errors.ts";
import { proxiedFetch } from "../base/system/fetch.ts";
import { readCache } from "../base/system/files.ts";
import { shortened } from "../base/wording.ts";
import type { StatusTarget } from "../formats/ledger.ts";
import type { CommitStatus } from "../report/statuses.ts";

export interface Forge {
  /** Of a comment. */
  mostBytes: number;
  /** The pull or merge request that this pipeline runs for. */
  request?: number;
  /** The pipeline tries what a merge queue or a merge train would merge. */
  isQueued: boolean;
  /** Where this pipeline's statuses go, given the commit that is checked out. */
  targetFor(commit: string): StatusTarget;
  /** With a `marker`, it replaces the pipeline's own comment that begins so, if there is one. */
  comment(request: number, body: string, marker?: string): Promise<void>;
  setStatus(target: StatusTarget, status: CommitStatus): Promise<void>;
  /** The requests that brought a commit in, with the login of whoever opened each. */
  requestsOf(commit: string): Promise<{ number: number; author?: string; isMerged: boolean }[]>;
}

/** The fields that are read of any reply. */
interface Item {
  id: number;
  number: number;
  iid: number;
  body?: string;
  name?: string;
  status?: string;
  state?: string;
  merged_at?: string | null;
  user?: { login: string; type: string } | null;
  author?: { id: number; username: string } | null;
}

interface Api {
  call(method: string, path: string, body?: object): Promise<Item>;
  list(path: string, query?: string): Promise<Item[]>;
}

interface GitHubEvent {
  pull_request?: { head?: { sha?: string } };
  issue?: { number?: number };
}

const PAGE_SIZE = 100;
const TIMEOUT_MS = 60_000;
const LONGEST_DESCRIPTION = 140;

/** The forge whose pipeline this is, if any. */
export function forgeOf(context: Context): Forge | undefined {
  const { GITHUB_API_URL, CI_API_V4_URL } = context.env;
  if (GITHUB_API_URL) return gitHub(context, apiAt(context, GITHUB_API_URL, "GITHUB_TOKEN"));
  return CI_API_V4_URL ? gitLab(context, apiAt(context, CI_API_V4_URL, "TFGATE_GITLAB_TOKEN")) : undefined;
}

/** What a job would have, for a person who has a token for the public forge that `origin` lies on. */
export function forgeVariablesFor(origin: string, env: Environment): Environment {
  const [, host, path = ""] = /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)[:/](.+?)(?:\.git)?\/?$/.exec(origin) ?? [];
  const GITHUB_TOKEN = env.GH_TOKEN || env.GITHUB_TOKEN;
  if (host === "github.com" && GITHUB_TOKEN)
    return { GITHUB_API_URL: "https://api.github.com", GITHUB_REPOSITORY: path, GITHUB_TOKEN };
  if (host !== "gitlab.com" || !env.GITLAB_TOKEN) return {};
  const CI_PROJECT_ID = encodeURIComponent(path);
  return { CI_API_V4_URL: "https://gitlab.com/api/v4", CI_PROJECT_ID, TFGATE_GITLAB_TOKEN: env.GITLAB_TOKEN };
}

function gitHub({ env }: Context, { call, list }: Api): Forge {
  const repository = `/repos/${env.GITHUB_REPOSITORY}`;
  const event = env.GITHUB_EVENT_PATH ? readCache<GitHubEvent>(env.GITHUB_EVENT_PATH) : undefined;
  return {
    mostBytes: 65_536,
    request: Number(/^refs\/pull\/(\d+)\//.exec(env.GITHUB_REF ?? "")?.[1]) || event?.issue?.number,
    isQueued: env.GITHUB_EVENT_NAME === "merge_group",
    // A request's job checks out a trial merge, which the next push to its base replaces.
    targetFor: (commit) => ({ commit: event?.pull_request?.head?.sha ?? commit }),
    async comment(request, body, marker) {
      const path = `${repository}/issues/${request}/comments`;
      // A workflow's token cannot ask who it is.
      const own =
        marker && (await list(path)).find((each) => each.user?.type === "Bot" && each.body?.startsWith(marker));
      await (own ? call("PATCH", `${repository}/issues/comments/${own.id}`, { body }) : call("POST", path, { body }));
    },
    async setStatus({ commit }, { name, state, text }) {
      const description = shortened(text, LONGEST_DESCRIPTION);
      await call("POST", `${repository}/statuses/${commit}`, { context: name, state, description });
    },
    requestsOf: async (commit) =>
      (await list(`${repository}/commits/${commit}/pulls`)).map(({ number, user, merged_at }) => ({
        number,
        author: user?.login,
        isMerged: Boolean(merged_at),
      })),
  };
}

function gitLab({ env }: Context, { call, list }: Api): Forge {
  const project = `/projects/${env.CI_PROJECT_ID}`;
  return {
    mostBytes: 1_000_000,
    request: Number(env.CI_MERGE_REQUEST_IID) || undefined,
    isQueued: env.CI_MERGE_REQUEST_EVENT_TYPE === "merge_train",
    // Only a status inside the request's own pipeline holds the merge back.
    targetFor: (commit) => ({ commit, pipeline: Number(env.CI_PIPELINE_ID) || undefined }),
    async comment(request, body, marker) {
      const path = `${project}/merge_requests/${request}/notes`;
      const self = marker && (await call("GET", "/user"));
      const own =
        self && (await list(path)).find((note) => note.author?.id === self.id && note.body?.startsWith(marker));
      await (own ? call("PUT", `${path}/${own.id}`, { body }) : call("POST", path, { body }));
    },
    async setStatus({ commit, pipeline: pipeline_id }, { name, state, text }) {
      // GitLab refuses to make a pending status pending again.
      if (state === "pending") {
        const query = pipeline_id ? `&pipeline_id=${pipeline_id}` : "";
        const present = await list(`${project}/repository/commits/${commit}/statuses`, query);
        if (present.some((each) => each.name === name && each.status === "pending")) return;
      }
      const status = { name, state: state === "failure" ? "failed" : state, pipeline_id };
      await call("POST", `${project}/statuses/${commit}`, {
        ...status,
        description: shortened(text, LONGEST_DESCRIPTION),
      });
    },
    requestsOf: async (commit) =>
      (await list(`${project}/repository/commits/${commit}/merge_requests`)).map(({ iid, author, state }) => ({
        number: iid,
        author: author?.username,
        isMerged: state === "merged",
      })),
  };
}

function apiAt({ env, signal }: Context, base: string, tokenName: string): Api {
  const remedy = `Give the job a ${tokenName} with the access that its pipeline file names, then run it again.`;
  const send = async (method: string, path: string, body?: object): Promise<unknown> => {
    if (!env[tokenName]) throw inputError("ci/no-token", `${tokenName} is not set.`, remedy);
    const fetch = await proxiedFetch(env);
    try {
      const response = await fetch(base + path, {
        method,
        headers: { authorization: `Bearer ${env[tokenName]}`, "content-type": "application/json" },
        body: body && JSON.stringify(body),
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      });
      if (!response.ok) throw new Error(`${response.status} ${response.statusText}`);
      return await response.json();
    } catch (error) {
      signal.throwIfAborted();
      throw toolError("ci/api-failed", `${method} ${base}${path} failed: ${messageOf(error)}.`, remedy);
    }
  };
  return {
    call: async (...request) => (await send(...request)) as Item,
    async list(path, query = "") {
      const items: Item[] = [];
      for (let page = 1; ; page++) {
        const more = (await send("GET", `${path}?per_page=${PAGE_SIZE}&page=${page}${query}`)) as Item[];
        items.push(...more);
        if (more.length < PAGE_SIZE) return items;
      }
    },
  };
}
