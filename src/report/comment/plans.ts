/** The comment that a request keeps for its plans. */

import { marked } from "../../base/inert.ts";
import { counted } from "../../base/wording.ts";
import type { Publication } from "../review.ts";
import { blocks } from "../text/style.ts";
import { detailsOf, gravestFirst } from "./details.ts";
import type { Entry } from "./fold.ts";
import { approvalCell, code, codeBlock, costCell, howToSign, markdownTable, planCell } from "./parts.ts";

export const COMMENT_MARKER = "<!-- tfgate -->";

export function renderComment(publication: Publication, mostBytes: number): string {
  const { commit, target, stacks, remarks } = marked(publication);
  const entries = gravestFirst(stacks);
  const notes = remarks.map(({ subject, reason }) => `${subject}: ${reason}`);
  const head = blocks(
    `${COMMENT_MARKER}\n### tfgate: ${counted(stacks.length, "stack")} at ${(target?.commit ?? commit).slice(0, 8)}`,
    markdownTable(["Stack", "Plan", "Cost", "Approval"], entries.map(rowOf), mostBytes / 2),
    howToSign(stacks.flatMap(({ offer }) => offer ?? [])),
    notes.length > 0 && codeBlock(notes.join("\n"), mostBytes / 10),
  );
  const telling = entries.filter(({ offer }) => offer?.approvals_required !== 0);
  return blocks(head, ...detailsOf(telling, mostBytes - Buffer.byteLength(head)));
}

function rowOf({ stack, offer, problem }: Entry): string[] {
  if (!offer) return [code(stack), `**stopped**: ${code(problem?.code ?? "")}`];
  if (offer.approvals_required === 0) return [code(stack), "no changes", "", "none needed"];
  return [code(stack), planCell(offer), costCell(offer), approvalCell(offer)];
}
