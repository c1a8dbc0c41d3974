/** The plan jobs. They push nothing, and leave each result in the outbox. */

import { join } from "node:path";
import type { Context } from "../base/context.ts";
import { inputError, type Problem } from "../base/errors.ts";
import { writeAtomically } from "../base/system/files.ts";
import { git } from "../base/system/git.ts";
import { abridged } from "../base/wording.ts";
import { doesNothing } from "../checks/guards/effect.ts";
import type { PlanJobResult } from "../formats/ledger.ts";
import type { JobOrigin, PlanRecord } from "../formats/records.ts";
import { fetchLedger, type JobLedger, keyOfStack } from "../project/ledger/ledger.ts";
import { makeLocalFolder } from "../project/paths.ts";
import { foreseeing, readsChangedOutputs, type Upstream } from "../runners/foreseen.ts";
import type { ListedStack } from "../stacks/list.ts";
import { peopleIn } from "../workflow/gates/people.ts";
import { chainsOf, type Scope, scopeOfRun } from "./chains.ts";
import { forgeOf } from "./forge.ts";
import { asPipeline, wordsOf } from "./job.ts";
import { type Planned, type PlanOrder, planStack } from "./plan-stack.ts";

export interface CiPlanOptions {
  /** "2/5": this job is the second of five that share the stacks. */
  part?: string;
  sandbox?: boolean;
  /** Writes a delivery's review page. The delivery is gone once its job ends. */
  writePage?(context: Context, page: { delivery: string; out: string }): Promise<unknown>;
}

export interface CiPlanReport {
  ok: boolean;
  stacks: { stack: string; plan?: PlanRecord["counts"]; problem?: Problem }[];
}

/** A plan of this job that changes something. `line` is it and all that it comes after. */
interface Changing extends Upstream {
  line: NonNullable<JobOrigin["after"]>;
  files: string[];
}

interface Run extends Pick<CiPlanOptions, "writePage"> {
  scope: Scope;
  order: Omit<PlanOrder, "stack">;
}

/** GitHub's limit for a matrix. */
const MOST_JOBS = 256;

export function outboxFile(root: string, stack: string): string {
  return join(makeLocalFolder(root, "outbox"), `${keyOfStack(stack)}.json`);
}

/** One job for each chain of stacks, as far as a matrix reaches. */
export async function ciMatrix(outer: Context): Promise<{ matrix: { part: string; name: string }[] }> {
  const context = asPipeline(outer);
  const { stacks, touched } = await scopeOfRun(context, await fetchLedger(context));
  const jobs = chainsOf(stacks).slice(0, MOST_JOBS);
  const nameOf = (chain: ListedStack[]): string =>
    abridged(
      chain.flatMap(({ name }) => (touched.has(name) ? name : [])),
      3,
    );
  return { matrix: jobs.map((chain, index) => ({ part: `${index + 1}/${jobs.length}`, name: nameOf(chain) })) };
}

/** Plans this job's share of the chains. */
export async function ciPlan(outer: Context, { part = "1/1", ...options }: CiPlanOptions = {}): Promise<CiPlanReport> {
  const context = asPipeline(outer);
  const [index = 0, total = 0] = /^(\d+)\/(\d+)$/.exec(part)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > total) throw inputError("usage/invalid", `There is no part ${part}.`, "Write it as 2/5.");
  const ledger = await fetchLedger(context);
  const scope = await scopeOfRun(context, ledger);
  const order = { ...(await orderOfRun(context, ledger)), sandbox: options.sandbox };
  const planned: CiPlanReport["stacks"] = [];
  for (const chain of chainsOf(scope.stacks).filter((_chain, at) => at % total === index - 1))
    planned.push(...(await planChain(context, chain, { scope, order, writePage: options.writePage })));
  return { ok: planned.every(({ problem }) => !problem), stacks: planned };
}

async function orderOfRun(context: Context, ledger: JobLedger): Promise<Omit<PlanOrder, "stack">> {
  const { env } = context;
  const base = ledger.protected;
  const format = "--format=%(trailers:key=Allow-Destroy,valueonly)";
  const trailers = await git(context, ["log", "--no-merges", format, `${base}..HEAD`]);
  return {
    ledger,
    change: { commit: await git(context, ["rev-parse", "HEAD"]), base, request: forgeOf(context)?.request },
    requesters: [...(await peopleIn(context, ["HEAD", `^${base}`])), ...wordsOf(env.TFGATE_REQUESTER)],
    allowDestroy: wordsOf(trailers, env.TFGATE_ALLOW_DESTROY),
  };
}

/** Each stack is planned as if those before it had been applied. */
async function planChain(context: Context, chain: readonly ListedStack[], run: Run): Promise<CiPlanReport["stacks"]> {
  const changing = new Map<string, Changing>();
  const unplanned = new Set<string>();
  const planned: CiPlanReport["stacks"] = [];
  for (const stack of chain) {
    const { name, depends_on } = stack;
    const leave = (result: PlanJobResult): void =>
      writeAtomically(outboxFile(context.cwd, name), JSON.stringify(result));
    const upstreams = depends_on.flatMap((each) => changing.get(each) ?? []);
    const reads = (upstream: Upstream): Promise<boolean> => readsChangedOutputs(run.scope.list, stack, upstream);
    if (!run.scope.touched.has(name) && !(await Promise.all(upstreams.map(reads))).includes(true)) {
      leave({ version: 1, unaffected: run.order.change.commit });
      continue;
    }
    const after = [...new Set(upstreams.flatMap(({ line }) => line))];
    // Terragrunt may ask for the outputs of a dependency's own dependencies.
    const foreseen = after.flatMap((each) => changing.get(each.stack) ?? []);
    const lacking = depends_on.find((each) => unplanned.has(each));
    const { json, ...result } = lacking ? withoutUpstream(lacking) : await planAfter(context, stack, foreseen, run);
    leave(result);
    const dossier = "offer" in result ? result.offer.dossier : undefined;
    planned.push({
      stack: name,
      ...(result.problem ? { problem: result.problem } : { plan: dossier?.summary.counts }),
    });
    if (!json || !dossier || !("digest" in result)) unplanned.add(name);
    else if (!doesNothing(dossier.summary)) {
      const line = [...after, { stack: name, digest: result.digest }];
      changing.set(name, { stack, plan: json, line, files: Object.keys(dossier.files) });
    }
  }
  return planned;
}

function planAfter(context: Context, stack: ListedStack, foreseen: readonly Changing[], run: Run): Promise<Planned> {
  const { order, writePage } = run;
  context.io.notify({ type: "message", level: "info", text: `\n${stack.name}` });
  const out = join(makeLocalFolder(context.cwd, "outbox"), `${stack.name.replace(/^\.|[^\w.-]/g, "_")}.html`);
  const forecast = foreseen.length > 0 && {
    after: foreseen.flatMap(({ line }) => line.slice(-1)),
    upstream_files: [...new Set(foreseen.flatMap(({ files }) => files))],
  };
  return planStack(forecast ? foreseeing(context, foreseen) : context, {
    ...order,
    stack,
    change: { ...order.change, ...forecast },
    onPlanned: (delivery) => writePage?.(context, { delivery, out }),
  });
}

/** Against today's outputs, its plan would show values that it will never have. */
function withoutUpstream(name: string): Planned {
  const message = `It comes after ${name}, which has no plan.`;
  return { version: 1, problem: { code: "ci/not-planned", message, remedy: `Correct ${name} first.`, findings: [] } };
}
