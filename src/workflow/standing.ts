/** A signer's approval, given in advance, of every pipeline's plan that meets a condition. */

import { rmSync } from "node:fs";
import type { Context } from "../base/context.ts";
import { digestOfData } from "../base/digest.ts";
import { asTfgateError, inputError, TfgateError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { portablePath } from "../base/system/files.ts";
import { oneLine } from "../base/wording.ts";
import { expressionProblem } from "../checks/criteria/judge.ts";
import { requirePerson } from "../engine/preconditions.ts";
import { StandingRule } from "../formats/standing.ts";
import { ENDED, fetchLedger } from "../project/ledger/ledger.ts";
import { append } from "../project/ledger/write.ts";
import { atRoot } from "../project/paths.ts";
import { listStacks } from "../project/stacks.ts";
import { readStanding, standingNames, standingPath, writeStanding } from "../project/standing.ts";
import { stacksNamed } from "../stacks/list.ts";
import { requireWords } from "./delivery/record.ts";
import { mainlineOf, withRulesOf } from "./gates/earlier-rules.ts";
import { lastDay } from "./gates/last-day.ts";
import { STANDING_GATE, signApproval, verifyApproval } from "./gates/signatures.ts";
import { approvalOfRule, folderOfRule, isEnded, standingAt } from "./standing/in-force.ts";
import { openArchive } from "./trail/copies.ts";
import { exchange } from "./trail/record.ts";

export interface StandingOptions {
  name: string;
  stacks: string[];
  when: string;
  /** The last day, as YYYY-MM-DD, or a number of days, as `30d`. */
  until: string;
  /** What a plan may do besides updates. */
  also?: StandingRule["actions"];
  reason?: string;
  key?: string;
}

export interface StandingStatus {
  name: string;
  rule?: StandingRule;
  /** Why it does not count. */
  problem?: string;
}

const MOST_DAYS = 366;

/** Signs a rule and writes its file. It counts once that is merged. */
export async function addStanding(
  outer: Context,
  options: StandingOptions,
): Promise<{ rule: StandingRule; file: string }> {
  requirePerson(outer.actor, "give a standing approval");
  const context = atRoot(outer);
  const rule = await ruleOf(context, options);
  const approval = await signApproval(outer, approvalOfRule(rule), STANDING_GATE, options.key);
  const signer = await verifyApproval(context, approval, { gate: STANDING_GATE, root: context.cwd, at: context.now() });
  if ("code" in signer) throw new TfgateError("refused", signer);
  if (approval.signed) writeStanding(context.cwd, { version: 1, rule, signed: approval.signed });
  return { rule, file: portablePath(outer.cwd, standingPath(context.cwd, rule.name)) };
}

async function ruleOf(context: Context, options: StandingOptions): Promise<StandingRule> {
  const { name, also = [], reason } = options;
  if (!StandingRule.shape.name.safeParse(name).success)
    throw inputError("usage/invalid", `"${name}" cannot name a file.`, "Use up to 60 small letters, digits and '-'.");
  if (standingNames(context.cwd).includes(name)) {
    const remedy = `Choose another name. To replace it, first delete ${standingPath(".", name)}.`;
    throw inputError("usage/invalid", `There is a standing approval ${name} already.`, remedy);
  }
  const when = options.when.trim();
  const fault = expressionProblem(when, "change");
  if (fault) {
    const remedy = `Write CEL about one change, such as: change.attributes.all(a, a in ["tags", "tags_all"])`;
    throw inputError("usage/invalid", `The condition cannot be used. ${fault}`, remedy);
  }
  const until = lastDay(options.until, context.now(), "usage/invalid");
  if (until > lastDay(`${MOST_DAYS}d`, context.now(), "usage/invalid"))
    throw inputError("usage/invalid", `${until} is more than a year away.`, `Give --until ${MOST_DAYS}d or less.`);
  const all = (await listStacks(context.cwd)).stacks;
  return {
    name,
    stacks: [...new Set(options.stacks.flatMap((given) => stacksNamed(all, given)).map((stack) => stack.name))],
    actions: [...new Set(["update" as const, ...also])],
    when,
    until,
    reason: reason === undefined ? "" : oneLine(requireWords(reason, "reason")),
    by: context.actor.name,
    at: context.now().toISOString(),
  };
}

/** A query: those of this checkout and of the default branch. */
export async function listStanding(outer: Context): Promise<{ standing: StandingStatus[] }> {
  const context = atRoot(outer);
  await exchange(context);
  const { ledger } = await openArchive(context, context.cwd);
  const listUnder = async (merged: string): Promise<StandingStatus[]> => {
    const standing: StandingStatus[] = [];
    const statusOf = async (name: string): Promise<StandingStatus> => {
      const { rule, signed } = readStanding(context.cwd, name) ?? readStanding(merged, name) ?? {};
      if (!rule) return { name, problem: "Its file cannot be read." };
      const verification = { gate: STANDING_GATE, root: merged, at: context.now() };
      const signer = await verifyApproval(context, { ...approvalOfRule(rule), signed }, verification);
      const problems = [
        isEnded(ledger, rule) && "It was revoked.",
        rule.until < context.now().toISOString().slice(0, 10) && "It ran out.",
        "code" in signer && signer.message,
        digestOfData(standingAt(merged, name)?.rule ?? null) !== digestOfData(rule) && "It is not merged yet.",
      ];
      return { name, rule, problem: problems.find(Boolean) || undefined };
    };
    for (const name of new Set([...standingNames(context.cwd), ...standingNames(merged)].sort()))
      standing.push(await statusOf(name).catch((error: unknown) => ({ name, problem: faultIn(error) })));
    return standing;
  };
  const mainline = await mainlineOf(context);
  return { standing: await (mainline ? withRulesOf(context, mainline, listUnder) : listUnder(context.cwd)) };
}

function faultIn(error: unknown): string {
  const { message, findings: [first] = [] } = asTfgateError(error);
  return first ? `${first.file}:${first.line}: ${first.summary} ${first.fix}` : message;
}

/** It ends at once, with no merge. That needs no signature: it can only keep a plan from being applied. */
export async function revokeStanding(
  outer: Context,
  { name, reason = "It was revoked." }: { name: string; reason?: string },
): Promise<{ revoked: string; file?: string }> {
  requirePerson(outer.actor, "revoke a standing approval");
  const context = atRoot(outer);
  const end = {
    version: 1,
    by: context.actor.name,
    at: context.now().toISOString(),
    reason: requireWords(reason, "reason"),
  };
  const ledger = await fetchLedger(context);
  const known = await withRulesOf(context, ledger.protected, async (merged) =>
    [context.cwd, merged].flatMap((root) => standingNames(root).flatMap((each) => standingAt(root, each)?.rule ?? [])),
  );
  const rules = known.filter((rule) => rule.name === name);
  if (rules.length === 0) {
    const message = `There is no standing approval "${name}".${didYouMean(
      name,
      known.map((rule) => rule.name),
    )}`;
    throw inputError("usage/invalid", message, "`tfgate standing` lists them.");
  }
  const open = rules.filter((rule) => !isEnded(ledger, rule));
  const files = Object.fromEntries(open.map((rule) => [`${folderOfRule(rule)}/${ENDED}`, end]));
  if (open.length > 0) await append(context, ledger, { message: `Revoke the standing approval ${name}`, files });
  if (!standingNames(context.cwd).includes(name)) return { revoked: name };
  rmSync(standingPath(context.cwd, name));
  return { revoked: name, file: portablePath(outer.cwd, standingPath(context.cwd, name)) };
}
