/** The standing approvals that hold for a pipeline's plan. */

import type { Context } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { isTfgateError, orNothing } from "../../base/errors.ts";
import type { Unchecked } from "../../base/finding.ts";
import { askGit } from "../../base/system/git.ts";
import { oneLine } from "../../base/wording.ts";
import { objectionTo } from "../../checks/standing.ts";
import type { Approval } from "../../formats/records.ts";
import type { StandingDocument, StandingRule } from "../../formats/standing.ts";
import { ENDED, filesIn, folderFor, type Ledger } from "../../project/ledger/ledger.ts";
import { STANDING_FOLDER, workspacePath } from "../../project/paths.ts";
import { readStanding, standingNames, standingPath } from "../../project/standing.ts";
import type { JobOffer } from "../offers/offer.ts";
import { appliesIn } from "../trail/applies.ts";
import { newPartOf } from "./new-parts.ts";

/** No stack has this name. */
export const STANDING = "/standing";

const DAY_MS = 86_400_000;

export function folderOfRule(rule: StandingRule): string {
  return folderFor(STANDING, digestOfData(rule));
}

export function isEnded(ledger: Ledger, rule: StandingRule): boolean {
  return filesIn(ledger, folderOfRule(rule)).includes(ENDED);
}

/** What its signer signs. */
export function approvalOfRule(rule: StandingRule): Approval {
  const expires_at = new Date(Date.parse(rule.until) + DAY_MS).toISOString();
  return { digest: digestOfData(rule), approver: rule.by, method: "signature", words: rule.reason, expires_at };
}

/** A file that cannot be read approves nothing, and `tfgate standing` says what is wrong with it. */
export function standingAt(root: string, name: string): StandingDocument | undefined {
  return orNothing(() => readStanding(root, name));
}

/** A rule must stand under each of `roots`, so that a change cannot bring its own, and deleting one ends it. */
export async function standingFor(
  context: Context,
  { ledger, offer, roots }: { ledger: Ledger; offer: JobOffer; roots: readonly string[] },
): Promise<{ approvals: Approval[]; notes: string[] }> {
  const found: { approvals: Approval[]; notes: string[] } = { approvals: [], notes: [] };
  const [now = "", ...earlier] = roots;
  let history: Promise<{ applied?: string; newPart?: string }> | undefined;
  for (const name of standingNames(now)) {
    const { rule, signed } = standingAt(now, name) ?? {};
    if (!rule?.stacks.includes(offer.stack)) continue;
    const { digest, ...approval } = approvalOfRule(rule);
    const objection = async (): Promise<string | undefined> => {
      if (isEnded(ledger, rule)) return "it was revoked";
      const isNew = earlier.some((root) => digestOfData(standingAt(root, name)?.rule ?? null) !== digest);
      if (isNew) return "it was not on the protected branch before this change";
      const shown = objectionTo(rule, offer);
      if (shown) return shown;
      history ??= historyOf(context, ledger, offer);
      const { applied, newPart } = await history;
      return newPart ?? ((await cameWith(context, name, offer, applied)) ? "it came with this change" : undefined);
    };
    const reason = await objection();
    if (reason) found.notes.push(`The standing approval ${name} does not cover this plan: ${reason}.`);
    else found.approvals.push({ ...approval, digest: offer.plan.digest, signed, through: { digest, standing: name } });
  }
  return found;
}

/** `applied` is the commit of the stack's last apply, if this clone has it. */
async function historyOf(
  context: Context,
  ledger: Ledger,
  offer: JobOffer,
): Promise<{ applied?: string; newPart?: string }> {
  const last = (await appliesIn(context, context.cwd, offer.stack)).at(-1);
  const commit = /^\w+$/.test(last?.commit ?? "") ? `${last?.commit}^{commit}` : undefined;
  const applied = commit && (await askGit(context, context.cwd, "rev-parse", "--verify", commit));
  const newPart = await newPartOf(context, { ledger, offer, applied, lastPlan: last?.plan }).catch((error: unknown) => {
    if (isTfgateError(error)) return "its code could not be compared with that before the change";
    throw error;
  });
  return { applied, newPart };
}

/** Once a change is merged and planned again, the protected branch has the rule that it brought. */
async function cameWith(
  context: Context,
  name: string,
  { base, dossier }: JobOffer,
  applied?: string,
): Promise<boolean> {
  const ask = (...args: string[]): Promise<string | undefined> => askGit(context, context.cwd, ...args);
  const range = [base, ...(applied ? [`^${applied}`] : [])];
  const arrival = await ask("rev-list", "-1", "--first-parent", ...range, "--", standingPath(".", name));
  const touched = arrival && (await ask("diff", "--name-only", "-z", "--relative", `${arrival}^`, arrival, "--"));
  return touched?.split("\0").some((file) => Object.hasOwn(dossier.files, file)) ?? false;
}

/** What the reviewers of a request are told of the rules that it adds or edits. */
export async function newStanding(context: Context, base: string): Promise<Unchecked[]> {
  const diff = [
    "diff",
    "--name-only",
    "-z",
    "--relative",
    "--merge-base",
    base,
    "--",
    workspacePath(".", STANDING_FOLDER),
  ];
  const changed = (await askGit(context, context.cwd, ...diff))?.split("\0") ?? [];
  return standingNames(context.cwd).flatMap((name) => {
    const subject = standingPath(".", name);
    const { rule } = standingAt(context.cwd, name) ?? {};
    const reason = rule
      ? `From the next change on, until ${rule.until}, it stands for ${rule.by}'s signature on plans of ${rule.stacks.join(", ")} that only ${rule.actions.join(" or ")}, when: ${oneLine(rule.when)}`
      : "It cannot be read, and so approves nothing. `tfgate standing` says why.";
    return changed.includes(subject) ? { subject, reason } : [];
  });
}
