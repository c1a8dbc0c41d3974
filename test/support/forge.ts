/** What tfgate uses of GitHub's and GitLab's APIs, on loopback, with their documented paging, limits and ownership. */
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

const TOKEN = "dummy-token";

const FORGES = {
  github: {
    pageSize: 30,
    most: { comment: 65_536, description: 140 },
    invalid: 422,
    states: ["error", "failure", "pending", "success"],
    self: { user: { login: "github-actions[bot]", type: "Bot" } },
    other: { user: { login: "passer-by", type: "User" } },
    routes: {
      comments: /^(?:GET|POST) \/repos\/team\/infra\/issues\/(\d+)\/comments$/,
      edit: /^PATCH \/repos\/team\/infra\/issues\/comments\/(\d+)$/,
      requests: /^GET \/repos\/team\/infra\/commits\/([0-9a-f]{40})\/pulls$/,
      setStatus: /^POST \/repos\/team\/infra\/statuses\/([0-9a-f]{40})$/,
      token: /^GET \/oidc$/,
    },
    api: (url) => ({ GITHUB_API_URL: url, GITHUB_REPOSITORY: "team/infra", GITHUB_TOKEN: TOKEN }),
    request: (number) => ({ GITHUB_REF: `refs/pull/${number}/merge` }),
    queue: () => ({ GITHUB_EVENT_NAME: "merge_group", GITHUB_REF: "refs/heads/gh-readonly-queue/main/pr-1" }),
    identity: (url) => ({ ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/oidc?v=2`, ACTIONS_ID_TOKEN_REQUEST_TOKEN: TOKEN }),
  },
  gitlab: {
    pageSize: 20,
    most: { comment: 1_000_000, description: 255 },
    invalid: 400,
    states: ["pending", "running", "success", "failed", "canceled", "skipped"],
    self: { author: { id: 1, username: "project_bot" } },
    other: { author: { id: 2, username: "passer-by" } },
    routes: {
      comments: /^(?:GET|POST) \/projects\/5\/merge_requests\/(\d+)\/notes$/,
      edit: /^PUT \/projects\/5\/merge_requests\/\d+\/notes\/(\d+)$/,
      requests: /^GET \/projects\/5\/repository\/commits\/([0-9a-f]{40})\/merge_requests$/,
      setStatus: /^POST \/projects\/5\/statuses\/([0-9a-f]{40})$/,
      statuses: /^GET \/projects\/5\/repository\/commits\/([0-9a-f]{40})\/statuses$/,
      user: /^GET \/user$/,
    },
    api: (url) => ({ CI_API_V4_URL: url, CI_PROJECT_ID: "5", TFGATE_GITLAB_TOKEN: TOKEN }),
    request: (number) => ({ CI_MERGE_REQUEST_IID: String(number), CI_PIPELINE_ID: "31" }),
    queue: (number) => ({ CI_MERGE_REQUEST_IID: String(number), CI_MERGE_REQUEST_EVENT_TYPE: "merge_train" }),
    identity: () => ({ TFGATE_AWS_TOKEN: "a-dummy-identity-token" }),
  },
};

/** `env` is that of a job of request 7, which also brought in every commit that `merged` does not list. */
export async function startForge(name, { requestAuthor = "requester-login" } = {}) {
  const forge = FORGES[name];
  const [comments, statuses, received, merged] = [[], new Map(), [], new Map()];
  const add = (body, by = forge.other, request = 7) => comments.push({ id: comments.length + 1, request, body, ...by });
  const paged = (items, query) => {
    const size = Math.min(Number(query.get("per_page") ?? forge.pageSize), 100);
    const start = (Number(query.get("page") ?? 1) - 1) * size;
    return [200, items.slice(start, start + size)];
  };
  const answers = {
    user: () => [200, forge.self.author],
    token: (_none, { query }) => (query.get("audience") ? [200, { value: `token-${received.length}` }] : [400]),
    requests(commit) {
      const number = merged.get(commit) ?? 7;
      const people = { user: { login: requestAuthor }, author: { username: requestAuthor } };
      return [200, [{ number, iid: number, state: "merged", merged_at: "2026-01-01T00:00:00Z", ...people }]];
    },
    comments(request, { query, sent }) {
      const own = comments.filter((each) => each.request === Number(request));
      if (!sent) return paged(name === "gitlab" ? own.toReversed() : own, query);
      return [201, { id: add(sent.body, forge.self, Number(request)) }];
    },
    edit: (id, { sent }) => (comments[id - 1] ? [200, Object.assign(comments[id - 1], sent)] : [404]),
    statuses: (commit, { query }) =>
      paged(
        Object.entries(statuses.get(commit) ?? {}).map(([each, status]) => ({ name: each, status })),
        query,
      ),
    setStatus(commit, { sent: { context, name: title = context, state, description } }) {
      const isRepeat = name === "gitlab" && state === "pending" && statuses.get(commit)?.[title] === "pending";
      if (isRepeat || !forge.states.includes(state) || description.length > forge.most.description)
        return [forge.invalid];
      statuses.set(commit, { ...statuses.get(commit), [title]: state });
      return [201];
    },
  };
  const answer = async (request) => {
    const { pathname, searchParams: query } = new URL(request.url, "http://localhost");
    const body = await text(request);
    received.push(`${request.url} ${body}`);
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401];
    const sent = body && JSON.parse(body);
    if (sent.body?.length > forge.most.comment) return [forge.invalid];
    for (const [route, pattern] of Object.entries(forge.routes)) {
      const match = pattern.exec(`${request.method} ${pathname}`);
      if (match) return answers[route](match[1], { query, sent });
    }
    return [404];
  };
  const server = createServer(async (request, response) => {
    const [status, body = {}] = await answer(request);
    response.writeHead(status, { "content-type": "application/json", connection: "close" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const api = forge.api(url);
  return {
    ...{ comments, statuses, received, merged, add, api },
    env: { ...api, ...forge.request(7) },
    ofRequest: (number) => ({ ...api, ...forge.request(number) }),
    ofQueue: (number) => ({ ...api, ...forge.queue(number) }),
    identity: forge.identity(url),
  };
}
