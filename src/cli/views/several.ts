/** Several stacks in one view: their review, and what became of each. */

import { EXIT } from "../../base/errors.ts";
import { abridged, counted } from "../../base/wording.ts";
import { renderError } from "../../report/text/findings.ts";
import { renderChoices, renderGate } from "../../report/text/gate.ts";
import { renderChanges } from "../../report/text/review.ts";
import { renderResult } from "../../report/text/status.ts";
import {
  type Block,
  blocks,
  columns,
  type Style,
  section,
  withoutEmptyColumns,
  wrapped,
} from "../../report/text/style.ts";
import type { StackOutcome, StacksOutcome } from "../../workflow/several/standing.ts";

type Stream = Pick<NodeJS.WriteStream, "isTTY" | "columns">;

const OUTCOMES = {
  no_changes: ["no changes", "dim"],
  waiting: ["waits for approval", "yellow"],
  approved: ["approved", "green"],
  refused: ["refused", "red"],
  stopped: ["stopped", "red"],
  ended: ["ended, with no apply", "dim"],
  applied: ["applied", "green"],
  failed: ["failed", "red"],
  stale: ["stale, not applied", "yellow"],
  held_back: ["held back", "yellow"],
} as const satisfies Record<StackOutcome["outcome"], readonly [string, keyof Style]>;

export function isSeveral(result: object): result is StacksOutcome {
  return "stacks" in result && "ok" in result;
}

/** That of the gravest error. A stack that is left without one was refused by its gate. */
export function exitCodeOfSeveral({ ok, stacks }: StacksOutcome): number {
  const codes = stacks.flatMap(({ error }) => (error ? EXIT[error.kind] : []));
  return ok ? EXIT.ok : codes.length > 0 ? Math.max(...codes) : EXIT.refused;
}

/** An overview, then each stack in full, the most destructive first. */
export function renderReviewOfSeveral(result: StacksOutcome, style: Style, stream: Stream = process.stdout): string {
  const { stacks, unchecked = [] } = result;
  const ranked = stacks.toSorted((left, right) => {
    const [one, other] = [weightsOf(left), weightsOf(right)];
    return other.map((weight, index) => weight - (one[index] ?? 0)).find(Boolean) ?? 0;
  });
  const title = `${counted(stacks.length, "stack")}, the most destructive first`;
  const gaps = unchecked.map(({ subject, reason }) => `${subject}: ${reason}`);
  const view = blocks(
    stacks.length > 0 ? overview(title, ranked, style) : "No stack changed. There is nothing to approve or apply.",
    ...ranked.map((each) => detailsOf(each, style, stream)),
    section("Not checked", gaps, style),
  );
  return wrapped(view, stream);
}

export function renderChoicesOfSeveral({ stacks, approve }: StacksOutcome, style: Style): Block {
  if (stacks.length > 0 && stacks.every(({ offer }) => offer))
    return `Signed. They are applied ${stacks.every(({ offer }) => offer?.base) ? "by the pipeline, after the merge" : "where they were planned"}.`;
  const due = stacks.filter(({ outcome, offer }) => !offer && (outcome === "waiting" || outcome === "approved"));
  if (due.length === 0) return stacks.length > 0 && "There is nothing to approve or apply.";
  const waiting = due.filter(({ outcome }) => outcome === "waiting");
  const left = stacks.flatMap(({ stack, outcome }) => (outcome === "refused" || outcome === "stopped" ? stack : []));
  const rows = [
    ...(approve ? [[waiting.length > 1 ? "Approve all" : "Approve", style.cyan(approve)]] : []),
    [
      approve ? "Then apply" : "Apply",
      `tfgate apply  ${style.dim(`(${due.map(({ stack }) => stack).join(", then ")})`)}`,
    ],
    ...(left.length > 0 ? [["Not offered", left.join(", ")]] : []),
  ];
  const title = approve ? `${counted(waiting.length, "stack waits", "stacks wait")} for approval` : "Approved";
  return `${style.bold(title)}\n${columns(rows, "  ")}`;
}

/** After approvals: the gates have been read. */
export function renderApproved(result: StacksOutcome, style: Style): string {
  return blocks(overview("In the order of their applies", result.stacks, style), renderChoicesOfSeveral(result, style));
}

export function renderApplied({ ok, stacks, left_alone = [] }: StacksOutcome, style: Style): string {
  const details = stacks.map(({ stack, outcome, report, error, note }) => {
    const isPlain = outcome === "applied" && report?.status === "delivered";
    const lines = [
      note,
      // The review has shown why a plan was refused.
      error && renderError(outcome === "refused" ? { ...error, findings: [] } : error, style),
      isPlain && renderResult(report, style),
      !error && !isPlain && report && !["held_back", "ended"].includes(outcome) && `Next: ${report.next.advice}`,
    ].filter(Boolean);
    return lines.length > 0 && [heading(stack, style), ...lines].join("\n");
  });
  const commands = left_alone.map((id) => `tfgate status --delivery ${id}`);
  const view = blocks(
    ...details,
    stacks.length > 0 ? overview("What became of each", stacks, style) : "No stack changed. There is nothing to apply.",
    !ok && "Once the cause is removed, `tfgate apply` goes on with what is left.",
    section("Open, and left alone as no part of this review", commands, style),
  );
  return `\n${wrapped(view, process.stdout)}`;
}

function overview(title: string, stacks: readonly StackOutcome[], style: Style): string {
  const rows = stacks.map((each) => {
    const { counts, data_stores_lost: lost = [] } = each.summary ?? each.refused_plan?.summary ?? {};
    const [words, colour] = OUTCOMES[each.outcome];
    const { code, approved_by = [], approvals_missing = 1 } = each.report?.offer ?? each.offer ?? {};
    const needed = approved_by.length + approvals_missing;
    return [
      each.stack,
      style[colour](each.outcome === "waiting" && needed > 1 ? `${approved_by.length} of ${needed} approvals` : words),
      (each.outcome === "waiting" && code) || "",
      counts ? `${counts.add} to add, ${counts.change} to change, ${counts.destroy} to destroy` : "",
      [lost.length > 0 && style.red(`data is lost with ${abridged(lost, 2)}`), afterOf(each, style)]
        .filter(Boolean)
        .join("; "),
    ];
  });
  return `${style.bold(title)}\n${columns(withoutEmptyColumns(rows), "  ")}`;
}

function afterOf({ after }: StackOutcome, style: Style): Block {
  return after.length > 0 && style.dim(`after ${abridged(after, 3)}`);
}

function weightsOf({ summary, refused_plan, outcome }: StackOutcome): number[] {
  const { counts, data_stores_lost = [] } = summary ?? refused_plan?.summary ?? {};
  const { destroy = 0, change = 0, add = 0 } = counts ?? {};
  return [data_stores_lost.length, destroy, change, add, Number(outcome !== "no_changes")];
}

function heading(stack: string, style: Style): string {
  return style.bold(`── ${stack} ──`);
}

function detailsOf(each: StackOutcome, style: Style, stream: Stream): Block {
  const { stack, outcome, report, error, refused_plan, note } = each;
  const width = stream.columns || undefined;
  const offer = outcome === "waiting" && report?.offer;
  const details = blocks(
    note && style.yellow(note),
    report && offer && blocks(renderGate(report, offer, style, width), renderChoices(offer, style)),
    refused_plan && renderChanges(refused_plan, { style, width, isWhole: true, elsewhere: "" }),
    error && renderError(error, style),
    outcome === "stopped" && blocks(report?.reopened ?? report?.obstacle?.message, `Next: ${report?.next.advice}`),
  );
  return details && `${heading(stack, style)}\n${details}`;
}
