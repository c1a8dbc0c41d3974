/** Judges the past by the rules and signers of its time. It asks no remote, and believes no cache. */

import type { Context } from "../../base/context.ts";
import { digestOfData } from "../../base/digest.ts";
import { asTfgateError, type Problem } from "../../base/errors.ts";
import { counted } from "../../base/wording.ts";
import { standingApprovals, stillMissing } from "../../engine/state.ts";
import type { Applied } from "../../formats/trail.ts";
import { loadConfig } from "../../project/config.ts";
import { readChain } from "../../project/journal/chain.ts";
import { textsFrom } from "../../project/ledger/derived.ts";
import { approvalPolicy } from "../gates/approval-policy.ts";
import type { RulesAt } from "../gates/earlier-rules.ts";
import { lapsesAmong, withoutLapsed } from "../gates/lapses.ts";
import { merged } from "./applies.ts";
import { type Archive, copiesIn, journalIn } from "./copies.ts";
import { faultInAdvance } from "./in-advance.ts";
import { appliesOf, factsIn, factsOfUnended, type Summarised } from "./summarise.ts";

const FIND_OUT = "Find out how it came to be applied, and have what it changed reviewed.";

/** Every copy of every journal, read afresh. A copy whose chain is broken is a problem of its applies, or of none. */
export async function readAfresh(
  archive: Archive,
): Promise<{ applies: Summarised[]; damage: (Problem & { plans: string[] })[] }> {
  const copies = await copiesIn(archive, { inHistory: true });
  const said = new Map(copies.sources.map((source): [string, Summarised[]] => [source, []]));
  const damage: (Problem & { plans: string[] })[] = [];
  for await (const [source, text] of textsFrom(archive.context, copies)) {
    const journal = journalIn(text);
    const applies = appliesOf(factsIn(journal));
    const fault = readChain(Buffer.from(journal)).damage;
    if (!fault) said.set(source, applies);
    else {
      // It is listed all the same, but a sound copy comes first.
      said.set(`damaged ${source}`, applies);
      damage.push({
        code: "journal/damaged",
        message: `${copies.placeOf(source)}:${fault.line} was edited or damaged: ${fault.cause}.`,
        remedy: "Find out who changed it. `git log -p` on that file shows how.",
        plans: applies.map(({ applied }) => applied.plan),
      });
    }
  }
  for (const folder of copies.unended) said.set(folder, appliesOf(await factsOfUnended(archive, folder)));
  return { applies: merged([...said.values()].flat(), ({ applied }) => applied), damage };
}

/** Why an apply should not have begun. Empty if its approvals met the rules. */
export async function faultsOfApply(context: Context, summarised: Summarised, rulesAt: RulesAt): Promise<Problem[]> {
  const { applied, state, dossier } = summarised;
  const { plan, stack } = state;
  const { binding } = plan;
  const isBound =
    digestOfData(binding) === plan.digest &&
    (!dossier || digestOfData(dossier) === binding.dossier) &&
    stack.directory === binding.directory &&
    stack.workspace === binding.identity.workspace;
  if (!isBound)
    return [{ code: "plan/swapped", message: "Its record is not what its approvers signed.", remedy: FIND_OUT }];

  const then = { ...context, now: (): Date => new Date(applied.at) };
  const standing = standingApprovals(state, "validate");
  let counting = standing.filter(({ method }) => method === "terminal" || method === "signature");
  let required = plan.approvals_required;
  const problems: Problem[] = [];
  for (const approval of counting.filter(({ through }) => through)) {
    const fault = await faultInAdvance(context, applied, approval, rulesAt);
    if (!fault) continue;
    const message = `The approval of ${approval.approver} was given in advance, and did not cover this plan: ${fault}.`;
    problems.push({ code: "approval/not-covered", message, remedy: FIND_OUT });
    counting = counting.filter((each) => each !== approval);
  }
  for (const moment of momentsOf(applied, binding.change?.base)) {
    const { root } = await rulesAt(moment);
    const config = await loadConfig(root).catch((error: unknown) => asTfgateError(error));
    if (config instanceof Error) {
      const message = `The rules of its time cannot be read: ${config.message}`;
      return [{ code: "approval/not-verified", message, remedy: "Judge it by hand, from the files of that commit." }];
    }
    const policy = approvalPolicy(config, state, binding);
    const lapses = await lapsesAmong(then, counting, { root, policy, requesters: binding.requesters ?? [] });
    problems.push(...lapses.map(({ approval: _approval, ...problem }) => problem));
    counting = withoutLapsed(counting, lapses);
    required = Math.max(required, policy.count);
  }
  if (stillMissing(counting, required, plan) === 0) return problems;
  const message = binding.failing
    ? "It failed a policy, and had no emergency approval that counts."
    : `It had ${counting.length} of the ${counted(required, "approval")} that the rules of its time required.`;
  return [{ code: "approval/fell-short", message, remedy: FIND_OUT }, ...problems];
}

/** A pipeline's plan also had to meet the rules from before its change. */
function momentsOf(applied: Applied, base: string | undefined): Parameters<RulesAt>[0][] {
  return base ? [applied, { commit: base }] : [applied];
}
