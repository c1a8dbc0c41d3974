/** One plan of the ledger, from its signatures to the record of its apply. */

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../base/context.ts";
import { refusal, TfgateError } from "../base/errors.ts";
import { portablePath, readCache, readText, writeAtomically } from "../base/system/files.ts";
import { git } from "../base/system/git.ts";
import { counted } from "../base/wording.ts";
import type { PlanParcel } from "../formats/ledger.ts";
import type { Approval } from "../formats/records.ts";
import { journalPath } from "../project/journal/snapshot.ts";
import { CLAIM, fetchLedger, filesIn, folderFor, foldersOf, type Ledger, readEntry } from "../project/ledger/ledger.ts";
import { append } from "../project/ledger/write.ts";
import { makeLocalFolder } from "../project/paths.ts";
import type { OfferStatus } from "../report/review.ts";
import { unsavedStateFile } from "../runners/runners.ts";
import type { ListedStack } from "../stacks/list.ts";
import { apply } from "../workflow/apply.ts";
import { type Delivery, withDelivery } from "../workflow/delivery/delivery.ts";
import { planFiles } from "../workflow/delivery/plan-files.ts";
import { unstoppable } from "../workflow/delivery/stack.ts";
import { type JobOffer, readJobOffer, stackIn, upstreamsOf } from "../workflow/offers/offer.ts";
import { requireWaiting, statusOfOffer } from "../workflow/offers/sign.ts";
import { type Judges, type Tally, tallyOfOffer, withJudges } from "../workflow/offers/tally.ts";
import { STANDING } from "../workflow/standing/in-force.ts";
import type { Survey } from "./due.ts";
import { forgeOf } from "./forge.ts";
import { type Claimed, requireGenuine } from "./genuine.ts";
import { byPlans } from "./hidden.ts";
import { underPolicyOf } from "./job.ts";
import { openParcel, parcelSealer } from "./parcel.ts";
import { feedbackFile, KEPT_STATE, placeDelivery, unsavedState } from "./results.ts";

export interface Job extends Survey {
  offer: JobOffer;
  /** As the checkout declares it. */
  stack: ListedStack;
  planKey: string;
  /** Hears of the plan's signatures, also where they are too few. */
  onTally(status: OfferStatus): void;
}

/** Lends `work` the approvals of a plan, and its judges, if there are enough. */
export async function withApprovals<Result>(
  job: Job,
  work: (approvals: Approval[], judges: Judges) => Promise<Result>,
): Promise<Result> {
  const { context, ledger, offer } = job;
  requireWaiting(ledger, offer);
  const requesters = await authorsOnForge(job);
  return withJudges(context, { ledger, offer, requesters }, async (judges) => {
    const judgeHidden = byPlans(job, (each) => parcelOf(job, each));
    const tally = await tallyOfOffer(context, { ledger, offer, judges }, judgeHidden);
    job.onTally(statusOfOffer(ledger, offer, tally));
    requireEnough(offer, tally);
    return work(tally.counting, judges);
  });
}

/** Applies it, if its signatures count and this job is the first to claim it. */
export function applyOffer(job: Job): Promise<void> {
  const { context, ledger, offer, stack } = job;
  return withApprovals(job, async (approvals, judges) => {
    const parcel = await parcelOf(job, offer);
    const inAdvance = approvals.some(({ through }) => through)
      ? { json: parcel.json, earlier: await signedPlans(job, approvals) }
      : undefined;
    await underPolicyOf(context, ledger.protected, async () => {
      placeDelivery(context, offer);
      for (const file of offer.generated.filter((each) => each in parcel.files)) {
        writeAtomically(join(context.cwd, file), Buffer.from(parcel.files[file] ?? "", "base64"));
      }
      await withDelivery(context, { delivery: offer.state.id }, async (delivery) => {
        const saved = planFiles(delivery, offer.plan.digest);
        writeAtomically(saved.plan, Buffer.from(parcel.plan, "base64"), { mode: 0o600 });
        writeAtomically(saved.json, parcel.json, { mode: 0o600 });
        if (parcel.record) writeAtomically(saved.inputs, parcel.record, { mode: 0o600 });
        for (const approval of approvals) await delivery.run({ type: "approve", approval });
      });
      await applyAndRecord(job, approvals, { offer, stack, judges, inAdvance });
    });
  });
}

async function parcelOf({ context, ledger, planKey }: Job, offer: JobOffer): Promise<PlanParcel> {
  return openParcel(offer, await readEntry(context, ledger, offer.folder, "plan.age"), planKey);
}

/** The earlier plans whose signatures count for this one. */
async function signedPlans(job: Job, approvals: readonly Approval[]): Promise<{ offer: JobOffer; json: string }[]> {
  const digests = approvals.flatMap(({ through }) => (through && !through.standing ? through.digest : []));
  const plans: { offer: JobOffer; json: string }[] = [];
  for (const digest of new Set(digests)) {
    const offer = await readJobOffer(job.context, job.ledger, folderFor(job.offer.stack, digest));
    if (offer) plans.push({ offer, json: (await parcelOf(job, offer)).json });
  }
  return plans;
}

/** A commit's author is the author's word. Who opened the request that last changed the stack is the forge's. */
async function authorsOnForge({ context, ledger, offer }: Job): Promise<string[]> {
  const forge = forgeOf(context);
  if (!forge) return [];
  const offers = [offer, ...((await upstreamsOf(context, ledger, offer)) ?? [])];
  // A request may leave the stack's own files alone, and whoever last changed them has no part in it.
  const range = offer.plan.binding.change?.request ? [`^${offer.base}`] : [];
  const last = await lastCommitTo(
    context,
    offers.flatMap(({ dossier }) => Object.keys(dossier.files)),
    range,
  );
  return last ? (await forge.requestsOf(last)).flatMap(({ author }) => author ?? []) : [];
}

/** On the protected branch. Empty if there is none. */
export function lastCommitTo(
  context: Context,
  paths: readonly string[],
  range: readonly string[] = [],
): Promise<string> {
  const input = ["HEAD", ...range, "--", ...paths.map((path) => `:(literal)${path}`)];
  return git(context, ["rev-list", "-1", "--first-parent", "--stdin"], `${input.join("\n")}\n`);
}

function requireEnough({ code, plan }: JobOffer, { counting, lapses, notes, required, missing }: Tally): void {
  if (missing === 0) return;
  const standing = plan.binding.failing
    ? `The plan ${code} fails a policy, and has no emergency approval.`
    : `The plan ${code} has ${counting.length} of ${counted(required, "approval")}.`;
  throw refusal(
    lapses.at(-1)?.code ?? "approval/missing",
    [standing, ...lapses.map(({ message }) => message), ...notes].join(" "),
    `An allowed signer runs \`tfgate ci show ${code}\` and signs. Then run the apply pipeline again.`,
  );
}

/** The claim is pushed before Terraform starts, and the journal after it ends, however it ends. */
async function applyAndRecord({ context, ledger, offer }: Job, approvals: Approval[], claimed: Claimed): Promise<void> {
  const { folder, code, stack, state } = offer;
  const feedbackBefore = readText(feedbackFile(context.cwd))?.trimEnd() ?? "";
  const entriesOf = (each: Ledger): string =>
    JSON.stringify(
      [...foldersOf(each, stack), ...foldersOf(each, STANDING)].map((place) => [
        place,
        filesIn(each, place).filter((name) => !name.startsWith("approval-")),
      ]),
    );
  const recheck = (latest: Ledger): void => {
    requireWaiting(latest, offer);
    if (entriesOf(latest) === entriesOf(ledger)) return;
    const message = `While ${code} was being checked, an approval was revoked or a new plan came.`;
    throw refusal("ci/push-rejected", message, "Run this job again.");
  };
  const seal = parcelSealer(context.cwd);
  let hasClaimed = false;
  const claim = async (delivery: Delivery, planFile: string): Promise<void> => {
    await requireGenuine(delivery, claimed, planFile);
    context.signal.throwIfAborted();
    const at = context.now().toISOString();
    const files = { [`${folder}/${CLAIM}`]: { version: 1, at, holds_stack: true, approvals } };
    // A push that is cut short may still land, and this job would not know that it has an end to record.
    await append(unstoppable(context), ledger, { message: `Start to apply ${code} to ${stack}`, files, recheck });
    hasClaimed = true;
  };
  try {
    await apply(context, { delivery: state.id, claim });
  } finally {
    if (hasClaimed) await recordEnd(unstoppable(context), offer, { feedbackBefore, seal });
  }
}

/** A state that the backend did not take matters more than why the apply failed, so its refusal replaces that error. */
async function recordEnd(
  context: Context,
  offer: JobOffer,
  { feedbackBefore, seal }: { feedbackBefore: string; seal: ReturnType<typeof parcelSealer> },
): Promise<void> {
  const { folder, code, stack, state, plan } = offer;
  const root = context.cwd;
  const unsaved = unsavedStateFile(stackIn(root, offer));
  const sealed =
    readCache(unsaved) !== undefined &&
    (await seal({ version: 1, plan: plan.digest, state: readFileSync(unsaved, "utf8") }));
  const push = async (): Promise<void> => {
    const journal = readFileSync(journalPath(root, state.id), "utf8");
    const feedback = readText(feedbackFile(root))?.slice(feedbackBefore.length + 1) ?? "";
    const files = {
      [`${folder}/result.json`]: { version: 1, journal, feedback },
      ...(sealed && { [`${folder}/${KEPT_STATE}`]: sealed }),
    };
    await append(context, await fetchLedger(context), { message: `Record the apply of ${code} to ${stack}`, files });
  };
  if (!sealed) return push();
  // First, since the job may be killed during the push.
  const artifact = join(makeLocalFolder(root, "unsaved"), `${code}.age`);
  writeAtomically(artifact, sealed);
  await push().catch(() => {
    throw new TfgateError("tool", unsavedState(stack, portablePath(root, artifact)));
  });
  // A runner that is used again must not hold the stack back after the state is restored.
  rmSync(unsaved);
  throw new TfgateError("tool", unsavedState(stack));
}
