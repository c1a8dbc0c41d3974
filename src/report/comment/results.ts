/** The comment that tells a merged request how its applies went. */

import { marked } from "../../base/inert.ts";
import type { ToldResult } from "../review.ts";
import { blocks } from "../text/style.ts";
import { detailsOf, gravestFirst } from "./details.ts";
import { approvalCell, code, codes, howToSign, markdownTable, planCell } from "./parts.ts";

const SAID = {
  applied: "applied",
  no_changes: "no changes",
  spent: "applied earlier",
  held: "**not applied**",
  refused: "**not applied**",
  failed: "**failed**",
} as const;

export function renderResults(run: { stacks: readonly ToldResult[]; environment: string }, mostBytes: number): string {
  const { stacks, environment } = marked(run);
  const done = stacks.filter(({ outcome, problem }) => (outcome === "applied" || outcome === "no_changes") && !problem);
  const head = blocks(
    `### tfgate: ${done.length === stacks.length ? "applied" : `${done.length} of ${stacks.length} applied`} in ${code(environment)}`,
    markdownTable(["Stack", "Result", "Plan", "Approval"], stacks.map(rowOf), mostBytes / 2),
    howToSign(stacks.flatMap(({ offer }) => offer ?? [])),
    stacks.some((each) => isUnsigned(each) || each.waits_for) &&
      "Once what a stack waits for is there, start the apply pipeline again.",
  );
  // A plan that nobody has signed may be one that nobody has seen.
  const troubled = stacks.flatMap((each) =>
    each.problem ? { ...each, offer: isUnsigned(each) ? each.offer : undefined } : [],
  );
  return blocks(head, ...detailsOf(gravestFirst(troubled), mostBytes - Buffer.byteLength(head)));
}

function isUnsigned({ offer }: ToldResult): boolean {
  return Boolean(offer?.approvals_missing);
}

function rowOf(result: ToldResult): string[] {
  const { stack, outcome, waits_for, problem, offer } = result;
  const said = outcome === "applied" && problem ? "**applied, and unsettled**" : SAID[outcome];
  const awaited = waits_for ? codes(waits_for) : isUnsigned(result) && "a signature";
  const cause = awaited ? `: it waits for ${awaited}` : problem ? `: ${code(problem.code)}` : "";
  const planned = offer && outcome !== "no_changes" ? [planCell(offer), approvalCell(offer)] : [];
  return [code(stack), said + cause, ...planned];
}
