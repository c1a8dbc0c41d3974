/** Whether a pipeline's plan is what the signers of an earlier one saw. Each answer is the first difference, in words. */

import type { Context } from "../../base/context.ts";
import { canonicalJson } from "../../base/digest.ts";
import { askGit, fetchCommit } from "../../base/system/git.ts";
import { abridged } from "../../base/wording.ts";
import { doesAsShown } from "../../checks/guards/effect.ts";
import type { PlanValues } from "../../formats/changes.ts";
import type { PlanSummary } from "../../formats/plan-summary.ts";
import { replanned } from "../../plan/replanned.ts";
import type { Ledger } from "../../project/ledger/ledger.ts";
import { WORKSPACE_FOLDER } from "../../project/paths.ts";
import { allFindings } from "../../report/review.ts";
import { changedFiles } from "../../stacks/snapshot.ts";
import { areSameValues } from "../plans/values.ts";
import { isForecast, type JobOffer, upstreamsOf } from "./offer.ts";

/** Compares what the ledger does not show in clear. */
export type HiddenJudge = (earlier: JobOffer, offer: JobOffer) => Promise<string | undefined>;

/** For a caller that must not miss a signature which the apply job may count. */
export const passOverHidden: HiddenJudge = async () => undefined;

const HIDDEN = /"hidden":"(?:secret|text)"|\[redacted\]|characters?\)/;

/** All that a job or a person without the plan key can do. */
export const byDigests: HiddenJudge = async (earlier, offer) => {
  if (resolves(offer, earlier)) return "that was a forecast, and the apply job tells the request if they differ";
  if (hasSameKey(earlier, offer))
    return effectOf(earlier)?.digest === effectOf(offer)?.digest ? undefined : "a hidden value or a variable differs";
  const hasHidden = offer.dossier.keyed_files?.length || HIDDEN.test(JSON.stringify(offer.values));
  return hasHidden
    ? "only the apply job can compare their hidden values, since the plan jobs had no common TFGATE_DIGEST_KEY"
    : undefined;
};

export async function differenceFrom(
  context: Context,
  { ledger, earlier, offer }: { ledger: Ledger; earlier: JobOffer; offer: JobOffer },
  judgeHidden: HiddenJudge,
): Promise<string | undefined> {
  return (
    shownDifference(earlier, offer) ??
    (await upstreamDifference(context, ledger, earlier, offer)) ??
    (await repositoryDifference(context, earlier, offer)) ??
    judgeHidden(earlier, offer)
  );
}

/** Whether it is made from the real outputs, where the other was made from foreseen ones. */
export function resolves(offer: JobOffer, earlier: JobOffer): boolean {
  return isForecast(earlier) && !isForecast(offer);
}

const FRAME: Readonly<Record<string, (offer: JobOffer) => unknown>> = {
  "the state": ({ plan: { binding } }) => ({ ...binding.identity, accounts: binding.target }),
  "the account": ({ plan }) => plan.binding.identity.accounts,
  "a provider": ({ plan }) => plan.binding.change?.providers,
  "a remote module": ({ dossier }) => dossier.remote_modules,
  "an option of the plan": ({ plan: { binding }, settings }) => [
    ...[binding.intent, binding.var_files, binding.fresh_variables, settings.backend_config],
  ],
  "a lasting criterion": ({ dossier: { lasting } }) => [
    lasting?.digest,
    lasting?.criteria.map(({ id, expression, change, was }) => [id, expression, change, was]),
  ],
};

/** By the two records alone, so an auditor can ask it too. */
export function shownDifference(earlier: JobOffer, offer: JobOffer): string | undefined {
  const files = differingFiles(earlier, offer);
  if (files.length > 0) return `${abridged(files, 3)} changed`;
  const [part] = Object.entries(FRAME).find(([, of]) => !isSame(of(earlier), of(offer))) ?? [];
  if (part) return `${part} differs`;
  if (!earlier.values || !offer.values) return "the values of one of them were not kept";
  const [was, is] = [earlier.dossier.summary, offer.dossier.summary];
  const isAlike = resolves(offer, earlier)
    ? isSame(rowsOf(was), rowsOf(is))
    : doesAsShown(was, is) && areSameValues(earlier.values, offer.values);
  if (!isAlike) return `it does something else${placesOf(earlier, offer)}`;
  const [finding] = added(...([earlier, offer].map(findingsOf) as [string[], string[]]));
  if (finding) return `it has a new finding, ${finding}`;
  return excessOver({ summary: was, values: earlier.values }, { summary: is, values: offer.values });
}

export interface Shown {
  summary: PlanSummary;
  values?: PlanValues;
}

/** What a plan gains or runs beyond what was shown of it. */
export function excessOver(shown: Shown, now: Shown): string | undefined {
  const beyond = (of: (plan: Shown) => string[]): string | undefined => added(of(shown), of(now))[0];
  const gain = beyond(({ values }) =>
    (values?.access?.gained ?? []).flatMap(({ who, can, on, when }) =>
      can.map((each) => `${who} gains ${each} on ${on}${when ? `, when ${when}` : ""}`),
    ),
  );
  if (gain) return `it adds access, as ${gain}`;
  const doubt = beyond(({ values }) => values?.access?.unknown.map(({ subject }) => subject) ?? []);
  if (doubt) return `it adds access that is not known, with ${doubt}`;
  const run = beyond(({ summary }) => [...(summary.runs ?? []), ...(summary.unrecognised ?? [])].map(canonicalJson));
  return run && "it runs more";
}

/** Keyed digests of two machines say nothing. The apply job compares those files themselves. */
function differingFiles(earlier: JobOffer, offer: JobOffer): string[] {
  const isKeyed = (file: string): boolean =>
    [earlier, offer].every(({ dossier }) => dossier.keyed_files?.includes(file));
  const files = changedFiles(earlier.dossier.files, offer.dossier.files);
  return hasSameKey(earlier, offer) ? files : files.filter((file) => !isKeyed(file));
}

/** What a forecast leaves unknown comes from the code of the stacks before it, so its signature covers that too. */
async function upstreamDifference(
  context: Context,
  ledger: Ledger,
  earlier: JobOffer,
  offer: JobOffer,
): Promise<string | undefined> {
  if (!isForecast(offer)) return undefined;
  const [was, is] = [await upstreamsOf(context, ledger, earlier), await upstreamsOf(context, ledger, offer)];
  const isAlike = (one: JobOffer, index: number): boolean =>
    was?.[index]?.stack === one.stack && differingFiles(was[index], one).length === 0;
  return is && was?.length === is.length && is.every(isAlike) ? undefined : "a stack that it comes after changed";
}

async function repositoryDifference(context: Context, earlier: JobOffer, offer: JobOffer): Promise<string | undefined> {
  if (!earlier.dossier.covers_repository && !offer.dossier.covers_repository) return undefined;
  const commits = [earlier.commit, offer.commit];
  // One that the forge has dropped makes the comparison fail.
  for (const commit of commits) await fetchCommit(context, commit).catch(() => {});
  const paths = ["--", ".", `:(exclude)${WORKSPACE_FOLDER}`];
  const same = await askGit(context, context.cwd, "diff", "--quiet", ...commits, ...paths);
  return same === undefined ? "its apply can read any file, and the repository changed" : undefined;
}

function effectOf({ plan }: JobOffer): { key: string; digest: string } | undefined {
  return plan.binding.change?.effect;
}

function hasSameKey(earlier: JobOffer, offer: JobOffer): boolean {
  return effectOf(offer) !== undefined && effectOf(earlier)?.key === effectOf(offer)?.key;
}

function rowsOf({ changes, outputs }: PlanSummary): string[] {
  return [...changes.map(({ action, address }) => `${action} ${address}`), ...outputs.map(canonicalJson)].sort();
}

function placesOf(earlier: JobOffer, offer: JobOffer): string {
  const differing = replanned(earlier.values?.changes ?? [], offer.values?.changes ?? []);
  const places = differing.flatMap(({ address, before, after }) =>
    resolves(offer, earlier) && before === after ? [] : address,
  );
  return places.length > 0 ? ` to ${abridged(places, 3)}` : "";
}

function findingsOf({ dossier }: JobOffer): string[] {
  return allFindings(dossier).findings.map(({ code, address }) => (address ? `${code} at ${address}` : code));
}

function added(before: readonly string[], now: readonly string[]): string[] {
  const known = new Set(before);
  return now.filter((each) => !known.has(each));
}

function isSame(one: unknown, other: unknown): boolean {
  return canonicalJson(one) === canonicalJson(other);
}
