/** The apply job: each stack that is due, after those that it depends on. */

import type { Context } from "../base/context.ts";
import { inputError, isTfgateError, type Problem, refusal, TfgateError } from "../base/errors.ts";
import { remedyOf } from "../base/remedy.ts";
import { groupBy } from "../plan/values.ts";
import { loadConfig } from "../project/config.ts";
import { fetchLedger } from "../project/ledger/ledger.ts";
import { append } from "../project/ledger/write.ts";
import { listStacks } from "../project/stacks.ts";
import { renderResults } from "../report/comment/results.ts";
import type { OfferStatus, StackResult, ToldResult } from "../report/review.ts";
import type { ListedStack } from "../stacks/list.ts";
import { unstoppable } from "../workflow/delivery/stack.ts";
import { hasSignatures } from "../workflow/offers/in-advance.ts";
import { isEmpty, isForecast, isOfJob, type JobOffer, openOffer, REPLAN } from "../workflow/offers/offer.ts";
import { DEFAULT_ENVIRONMENT, environmentOf, withRole } from "../workflow/roles.ts";
import { applyOffer, type Job, lastCommitTo, withApprovals } from "./apply-offer.ts";
import { currentOffer, dueStacks, isSettled, rememberLook, type Survey, wasApplied } from "./due.ts";
import { forgeOf } from "./forge.ts";
import { asPipeline, orWarn, wordsOf } from "./job.ts";
import { filesOfPlan, planStack } from "./plan-stack.ts";
import { requireSavedState } from "./results.ts";

const VERBS_OF_A_CLONE = ["plan", "submit", "task", "approve"];

const AFTER_THE_APPLY = /^(deploy|close)\//;
const UNSETTLED = "The change is live. Correct what is unsettled in a new request.";

/** For the engine to finish what it has begun and save the state, and for the journal's push. */
const WINDING_UP_SECONDS = 600;

export interface CiApplyOptions {
  /** The commit before this push. Each stack that changed since must have a signed plan. */
  since?: string;
  /** The forge's protected environment that this job runs in. TFGATE_ENVIRONMENTS lists all that have a job. */
  environment?: string;
  /** The seconds after which the forge kills the job. */
  timeLimit?: number;
  sandbox?: boolean;
}

export interface CiApplyReport {
  ok: boolean;
  stacks: StackResult[];
}

/** With the request that its plan was made for, and the paths by which the forge can find that otherwise. */
type Settled = ToldResult & { request?: number; paths: string[] };

/** Applies the signed plans that were made from this checkout's code, and tells their requests what came of it. */
export async function ciApply(outer: Context, options: CiApplyOptions = {}): Promise<CiApplyReport> {
  const { since, sandbox, environment = DEFAULT_ENVIRONMENT } = options;
  const context = { ...asPipeline(outer), signal: signalFor(outer, options) };
  const [config, { stacks }] = [await loadConfig(context.cwd), await listStacks(context.cwd)];
  const survey = async (): Promise<Survey> => ({ context, ledger: await fetchLedger(context), sandbox });
  const due = await dueStacks(await survey(), stacks, since);
  const results: Settled[] = [];
  const unsettled = new Set<string>();
  try {
    for (const stack of stacks) {
      const { name } = stack;
      const waitsFor = stack.depends_on.filter((each) => unsettled.has(each));
      if (waitsFor.length > 0) unsettled.add(name);
      if (!due.has(name)) continue;
      const own = environmentOf(config, stack);
      if (own !== environment && wordsOf(context.env.TFGATE_ENVIRONMENTS).includes(own)) {
        if (!(await isSettled(await survey(), name))) unsettled.add(name);
        continue;
      }
      const planKey = outer.env.TFGATE_PLAN_KEY ?? "";
      const result = await settle(await survey(), stack, waitsFor, async (job) => {
        if (own !== environment) throw noJobFor(own);
        const work = (within: Context): Promise<StackResult["outcome"]> =>
          bringAbout({ ...job, context: within, planKey });
        return sandbox ? work(context) : withRole(context, { config, stack, purpose: "apply" }, work);
      });
      results.push({ paths: due.get(name) ?? [], ...result });
      if (!isGood(result)) unsettled.add(name);
      // A cancelled job still says what became of the apply that it cut short.
      if (context.signal.aborted && !isGood(result)) break;
    }
  } finally {
    await orWarn(context, "The request was not told.", () => tellRequests(unstoppable(context), results, environment));
  }
  if (!context.signal.aborted)
    await orWarn(context, "This run was not recorded.", async () => rememberLook(await survey(), due));
  const has = (wanted: StackResult["outcome"]): boolean => results.some(({ outcome }) => outcome === wanted);
  return {
    ok: results.every(isGood) && (has("applied") || !has("spent")),
    stacks: results.map(({ stack, outcome, waits_for, problem }) => ({ stack, outcome, waits_for, problem })),
  };
}

function isGood({ outcome, problem }: StackResult): boolean {
  return outcome === "spent" || (outcome !== "held" && !problem);
}

/** A job that the forge kills loses the state of what it has made, and one that is interrupted does not. */
function signalFor({ signal, io }: Context, { timeLimit }: CiApplyOptions): AbortSignal {
  if (timeLimit === undefined) return signal;
  if (!(timeLimit > 0)) throw inputError("usage/invalid", "The time limit is no number.", "Give it in seconds.");
  const limit = new AbortController();
  const interrupt = (): void => {
    io.notify({ type: "message", level: "warning", text: "The job's time is nearly up, so the apply is interrupted." });
    limit.abort();
  };
  const seconds = timeLimit - Math.min(WINDING_UP_SECONDS, timeLimit / 3);
  // A timer that is set for over 24 days fires at once.
  setTimeout(interrupt, Math.min(seconds * 1000, 2 ** 31 - 1)).unref();
  return AbortSignal.any([signal, limit.signal]);
}

function noJobFor(environment: string): TfgateError {
  return refusal(
    "ci/no-job",
    `Its rule names the environment ${environment}, and this run has no job for that.`,
    "Run the apply pipeline again. If that has no such job either, delete its file and write it anew with `tfgate init --ci github` or `gitlab`.",
  );
}

async function settle(
  survey: Survey,
  stack: ListedStack,
  waitsFor: readonly string[],
  work: (job: Omit<Job, "planKey">) => Promise<StackResult["outcome"]>,
): Promise<Omit<Settled, "paths"> & { paths?: string[] }> {
  const { context, ledger } = survey;
  const offer = await currentOffer(survey, stack.name);
  let status: OfferStatus | undefined;
  const ended = (outcome: StackResult["outcome"], problem?: Problem): Omit<Settled, "paths"> => ({
    ...{ stack: stack.name, outcome, problem, offer: status },
    ...(offer && { request: offer.plan.binding.change?.request, paths: Object.keys(offer.dossier.files) }),
  });
  const waits_for = waitsFor.length > 0 ? [...waitsFor] : await unsettledBefore(survey, offer);
  if (waits_for.length > 0) return { ...ended("held"), waits_for };
  context.io.notify({ type: "message", level: "info", text: `\n${stack.name}` });
  try {
    await requireSavedState(context, ledger, stack.name, offer?.folder);
    if (!offer)
      throw refusal("ci/not-planned", "No plan was made from the code as it is now, since the last apply.", REPLAN);
    if (isEmpty(offer) && !hasSignatures(ledger, offer.folder)) return ended("no_changes");
    const onTally = (told: OfferStatus): void => {
      status = told;
    };
    return ended(await work({ ...survey, offer, stack, onTally }));
  } catch (error) {
    if (!isTfgateError(error)) throw error;
    const problem = inPipeline(error);
    if (AFTER_THE_APPLY.test(error.code)) return ended("applied", { ...problem, remedy: UNSETTLED });
    if (offer && (await wasApplied({ ...survey, context: unstoppable(context) }, offer)))
      return ended("spent", problem);
    return ended(error.kind === "tool" ? "failed" : "refused", problem);
  }
}

/** A forecast waits for the stacks that it comes after, also where this run has no part in those. */
async function unsettledBefore(survey: Survey, offer: JobOffer | undefined): Promise<string[]> {
  for (const { stack } of offer?.plan.binding.change?.after ?? [])
    if (!(await isSettled(survey, stack))) return [stack];
  return [];
}

function inPipeline(error: TfgateError): Problem {
  const isForAClone = remedyOf(error.remedy).actions.some(({ words: [verb = ""] }) => VERBS_OF_A_CLONE.includes(verb));
  const remedy = error.code === "plan/stale" ? REPLAN : `Correct the cause. ${REPLAN}`;
  return { ...error.toJSON(), ...(isForAClone && { remedy }) };
}

/** A plan runs code, so a forecast is made again with this job's role only once it is signed. */
async function bringAbout(job: Job): Promise<"applied" | "no_changes"> {
  const real = isForecast(job.offer) ? await withApprovals(job, () => madeAgain(job)) : job;
  if (real !== job && isEmpty(real.offer)) return "no_changes";
  await applyOffer(real);
  return "applied";
}

/** The new plan goes on the ledger like any other, where it can be signed if the forecast's signatures do not hold. */
async function madeAgain(job: Job): Promise<Job> {
  const { context, ledger, stack, sandbox, offer: forecast } = job;
  const { requesters = [], intent, change } = forecast.plan.binding;
  const result = await planStack(context, {
    ...{ ledger, stack, sandbox, requesters, isAgain: true },
    change: { commit: forecast.commit, base: forecast.base, request: change?.request },
    allowDestroy: intent.allow_destroy,
  });
  const offer = "offer" in result ? openOffer(result.digest, result.offer) : undefined;
  if ("offer" in result && offer)
    await append(context, ledger, {
      message: `Offer ${offer.code} of ${stack.name}`,
      files: filesOfPlan(offer, result),
    });
  if (result.problem) throw new TfgateError("refused", result.problem);
  if (!isOfJob(offer)) throw new Error("The plan that this job made does not match its digest.");
  return { ...job, ledger: await fetchLedger(context), offer };
}

/** A new comment for each run, since an edit tells nobody. */
async function tellRequests(context: Context, results: readonly Settled[], environment: string): Promise<void> {
  const forge = forgeOf(context);
  if (!forge) return;
  const told: [request: number, result: Settled][] = [];
  for (const result of results.filter(({ outcome }) => outcome !== "spent")) {
    const commit = !result.request && result.paths.length > 0 && (await lastCommitTo(context, result.paths));
    const request = commit ? (await forge.requestsOf(commit)).find(({ isMerged }) => isMerged)?.number : result.request;
    if (request) told.push([request, result]);
  }
  for (const [request, own] of groupBy(told, ([number]) => number)) {
    const stacks = own.map(([, result]) => result);
    await forge.comment(request, renderResults({ stacks, environment }, forge.mostBytes));
  }
}
