import { expect } from "vitest";
import { startForge } from "./forge.ts";
import { personWithKey } from "./keys.ts";
import { createTeam } from "./team.ts";

export const DIGEST_KEY = { TFGATE_DIGEST_KEY: "a dummy key that is long enough to be one" };

/** An author and a reviewer in a clone each, a forge, and jobs in fresh clones. `env` is what every job has. */
export async function createRequests(name, files, env = {}) {
  const [author, reviewer] = [personWithKey("requester", "requester-login"), personWithKey("reviewer")];
  const forge = await startForge(name);
  const team = await createTeam(name, { ".tfgate/allowed_signers": author.line + reviewer.line, ...files });
  const [writing, reviewing] = [team.clone(author.name), team.clone(reviewer.name)];
  const logs = [];
  const job = async (clone, args, more) => {
    const result = await clone.json(["ci", ...args], { env: { ...env, ...more } });
    logs.push(result.stdout, result.stderr);
    return result;
  };
  let last = 0;
  const requests = {
    ...{ forge, team, author, reviewer, writing, reviewing, job },
    /** All that the team can read without a key. */
    published: () => [...forge.received, ...logs, team.inRemote("log", "--patch", "tfgate-ledger")].join("\n"),
    async apply(since, more = {}, ...flags) {
      const given = { ...forge.api, TFGATE_PLAN_KEY: team.planKey, ...more };
      const { json } = await job(team.clone("runner"), ["apply", "--since", since ?? "", ...flags], given);
      return json.stacks ?? json;
    },
    /** `by` is the clone of whoever opens it. */
    open(changes, by = writing) {
      const [number, branch] = [++last, `request-${last}`];
      by.git("fetch", "--quiet");
      by.git("switch", "--quiet", "--create", branch, "origin/main");
      const request = {
        ...{ number, branch },
        push(more) {
          by.git("switch", "--quiet", branch);
          by.write(more);
          by.commit();
          by.git("push", "--quiet", "--force", "origin", branch);
        },
        rebase() {
          by.git("switch", "--quiet", branch);
          by.git("pull", "--quiet", "--rebase", "origin", "main");
          by.git("push", "--quiet", "--force", "origin", branch);
        },
        async plan(more = {}) {
          const [runner, given] = [team.clone("runner", branch), { ...forge.ofRequest(number), ...more }];
          await job(runner, ["plan"], given);
          const { json } = await job(runner, ["publish", "--sarif", "../findings.sarif"], given);
          logs.push(runner.read("../findings.sarif"));
          return json.stacks;
        },
        statuses: () => Object.values(forge.statuses.get(team.inRemote("rev-parse", branch)) ?? {}),
        comments: () => forge.comments.flatMap(({ request, body }) => (request === number ? body : [])),
        merge() {
          const before = team.merge(branch);
          forge.merged.set(team.inRemote("rev-parse", "main"), number);
          return before;
        },
      };
      request.push(changes);
      return request;
    },
    async sign(...planned) {
      expect(planned.flatMap(({ problem }) => problem ?? [])).toEqual([]);
      const codes = planned.map(({ offer }) => offer.code);
      const signed = await reviewing.json(["approve", ...codes, "--key", reviewer.key], { env: forge.api });
      expect(signed.code, signed.stdout).toBe(0);
    },
    /** From the opening of a request to the end of its applies. */
    async deliver(changes) {
      const request = requests.open(changes);
      await requests.sign(...(await request.plan()));
      return requests.apply(request.merge());
    },
  };
  return requests;
}

export function outcomesOf(stacks) {
  return stacks.map(({ stack, outcome, problem }) =>
    [stack, outcome, problem?.message, ...(problem?.findings ?? []).map(({ summary }) => summary)]
      .filter(Boolean)
      .join(" "),
  );
}
