/** The job after the plans. It runs none of the change's code, and may push. */

import type { Context } from "../base/context.ts";
import { readText } from "../base/system/files.ts";
import { git } from "../base/system/git.ts";
import { counted } from "../base/wording.ts";
import { PlanJobResult, readStored, type StoredRun } from "../formats/ledger.ts";
import { fetchLedger } from "../project/ledger/ledger.ts";
import { type Addition, append } from "../project/ledger/write.ts";
import type { Publication } from "../report/review.ts";
import { isOfJob, openOffer } from "../workflow/offers/offer.ts";
import { newStanding } from "../workflow/standing/in-force.ts";
import { scopeOfRun } from "./chains.ts";
import { forgeOf } from "./forge.ts";
import { asPipeline } from "./job.ts";
import { outboxFile } from "./plan.ts";
import { filesOfPlan } from "./plan-stack.ts";
import { filesOfRun, publicationOf } from "./status.ts";

const NO_RESULT = {
  code: "ci/not-planned",
  message: "Its plan job left no result for this commit.",
  remedy: "Read that job's log, then run the pipeline again.",
  findings: [],
};

/** Puts the plans that the plan jobs left in the outbox on the ledger, and says what became of each stack. */
export async function ciPublish(outer: Context): Promise<Publication> {
  const context = asPipeline(outer);
  const ledger = await fetchLedger(context);
  const commit = await git(context, ["rev-parse", "HEAD"]);
  const scope = await scopeOfRun(context, ledger);
  const files: Addition["files"] = {};
  const stacks = scope.stacks.flatMap(({ name: stack }): StoredRun["stacks"] => {
    const result = readStored(PlanJobResult, readText(outboxFile(context.cwd, stack)));
    if (result && "unaffected" in result)
      return result.unaffected === commit && !scope.touched.has(stack) ? [] : [{ stack, problem: NO_RESULT }];
    if (result && !("offer" in result)) return [{ stack, problem: result.problem }];
    const offer = result && openOffer(result.digest, result.offer);
    if (!result || !isOfJob(offer) || offer.stack !== stack || offer.commit !== commit)
      return [{ stack, problem: NO_RESULT }];
    if (!ledger.plans.has(offer.folder)) Object.assign(files, filesOfPlan(offer, result));
    return [{ stack, digest: result.digest, problem: offer.plan.binding.failing && (result.problem ?? NO_RESULT) }];
  });
  const forge = forgeOf(context);
  const remarks = [...scope.unchecked, ...(await newStanding(context, ledger.protected))];
  const run: StoredRun = { version: 1, commit, target: forge?.targetFor(commit), stacks, remarks };
  const message = `Offer ${counted(Object.keys(files).length / 2, "plan")} of ${commit}`;
  if (forge?.request) Object.assign(files, await filesOfRun(context, ledger, forge.request, run));
  if (Object.keys(files).length === 0) return publicationOf(context, ledger, run);
  await append(context, ledger, { message, files });
  return publicationOf(context, await fetchLedger(context), run);
}
