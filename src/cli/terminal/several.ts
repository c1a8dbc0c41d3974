/** `approve` for several gates at once. */

import type { Context } from "../../base/context.ts";
import { EXIT, waitingError } from "../../base/errors.ts";
import { marked, printable } from "../../base/inert.ts";
import { counted } from "../../base/wording.ts";
import type { OfferStatus } from "../../report/review.ts";
import { renderOffer } from "../../report/text/gate.ts";
import { blocks, styleFor, wrapped } from "../../report/text/style.ts";
import { approvePlans } from "../../workflow/several/approve.ts";
import { groupMeant } from "../../workflow/several/group.ts";
import { reviewOfGroup, type StacksOutcome } from "../../workflow/several/standing.ts";
import { type Command, type Invocation, type OptionSpecs, usageError } from "../command.ts";
import { isSeveral, renderApproved, renderChoicesOfSeveral, renderReviewOfSeveral } from "../views/several.ts";
import { confirmsLoss } from "./gate.ts";
import { withStatusesRefreshed } from "./statuses.ts";

/** Any other option is a decision about one delivery. */
const FOR_SEVERAL = ["message", "confirm", "key"];

type Shown = StacksOutcome & { is_decided?: true };

/** Adds several codes to the command, and to its bare form the stacks that were planned together. */
export function forSeveralToo(one: Command): Command {
  return {
    ...one,
    operands: "[CODE...]",
    run: async (context, invocation) => (await approveSeveral(context, invocation)) ?? one.run(context, invocation),
    render(result, style, invocation) {
      const several: Shown = result as Shown;
      if (!isSeveral(result as object)) return one.render(result, style, invocation);
      if (several.is_decided) return renderApproved(several, style);
      return blocks(renderReviewOfSeveral(several, style), renderChoicesOfSeveral(several, style));
    },
    exitCode(result) {
      const { approve, is_decided } = result as Shown;
      if (!isSeveral(result as object)) return one.exitCode?.(result) ?? EXIT.ok;
      return approve && !is_decided ? EXIT.waiting : EXIT.ok;
    },
  };
}

async function approveSeveral(context: Context, invocation: Invocation<OptionSpecs>): Promise<Shown | undefined> {
  const codes = invocation.operands;
  const given: Record<string, unknown> = invocation.options;
  const { message: words, confirm, key } = given as { message?: string; confirm?: string[]; key?: string };
  const other = Object.keys(given).find((name) => !FOR_SEVERAL.includes(name) && [given[name]].flat().some(Boolean));
  if (codes.length > 1) {
    if (other) throw usageError("approve", `--${other} takes one code.`);
    const look = (offers: OfferStatus[]): Promise<void> => showOffers(context, offers);
    const outcome = await approvePlans(context, { codes, words, confirm, key, look });
    for (const request_number of new Set(outcome.stacks.map(({ offer }) => offer?.request_number)))
      await withStatusesRefreshed(context, { request_number });
    return { ...outcome, is_decided: true };
  }
  const group = codes.length === 0 && !other ? await groupMeant(context) : undefined;
  if (!group) return undefined;
  const review = await reviewOfGroup(context, group);
  return review.approve && context.io.ask ? decideOnAll(context, review, key) : review;
}

/** Their codes came from a list or a message, so a person who is there sees them first. */
async function showOffers({ io: { ask }, env }: Context, offers: OfferStatus[]): Promise<void> {
  const style = styleFor(process.stderr, env);
  const views = marked(offers).map((offer) => renderOffer(offer, style, { offersCommand: false }));
  process.stderr.write(`\n${printable(wrapped(blocks(...views), process.stderr))}\n\n`);
  const options = [{ value: "Not now" }, { value: "Sign all" }];
  if (ask && (await ask({ id: "sign", text: "Your decision?", options, closed: true })) !== "Sign all")
    throw waitingError("approval/missing", "Nothing was signed.", "Run the same command again to decide.");
}

/** One gate is sent back, or approved alone, by the command that stands under it. */
async function decideOnAll(context: Context, review: StacksOutcome, key?: string): Promise<Shown> {
  const { ask } = context.io;
  const undecided: Shown = { ...review, is_decided: true };
  if (!ask) return undecided;
  const view = renderReviewOfSeveral(marked(review), styleFor(process.stderr, context.env), process.stderr);
  process.stderr.write(`\n${printable(view)}\n\n`);
  const waiting = review.stacks.flatMap(({ stack, outcome, report }) =>
    outcome === "waiting" && report?.offer ? { stack, gate: report.offer } : [],
  );
  const text = `Your decision on ${counted(waiting.length, "stack")}: ${waiting.map(({ stack }) => stack).join(", ")}?`;
  const options = [{ value: "Not now" }, { value: "Approve all" }];
  if ((await ask({ id: "gate", text, options, closed: true })) !== "Approve all") return undecided;
  for (const { stack, gate } of waiting) if (!(await confirmsLoss(ask, gate, ` of ${stack}`))) return undecided;
  const words = await ask({ id: "words", text: "Your words, for the record", recommended: "Approved" });
  if (words === undefined) return undecided;
  const codes = waiting.map(({ gate }) => gate.digest);
  const confirm = waiting.flatMap(({ gate }) => gate.plan?.data_stores ?? []);
  return { ...(await approvePlans(context, { codes, confirm, words, key })), is_decided: true };
}
