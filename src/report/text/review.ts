/** A review as text, for the gate, `guard`, `ci show` and the comment. */

import type { Finding } from "../../base/finding.ts";
import { abridged, counted, oneLine, shortened } from "../../base/wording.ts";
import { signedDollars } from "../../checks/cost/estimate.ts";
import { SUMMARY_CODES } from "../../checks/guards/codes.ts";
import { doesNothing } from "../../checks/guards/effect.ts";
import type { ShownOutput } from "../../formats/changes.ts";
import type { Cost, PlanSummary, Run } from "../../formats/plan-summary.ts";
import type { StatusReport } from "../../formats/status.ts";
import { blockAddress } from "../../plan/address.ts";
import { describeRun, groupRuns } from "../../plan/runs.ts";
import { groupBy } from "../../plan/values.ts";
import { NO_VALUES, NOT_COMPARED, outsideNote, TEAM_VALUES } from "../changes.ts";
import { outcomeOf, UNPROVEN } from "../criteria.ts";
import { lastingLines } from "../lasting.ts";
import { promotionLines } from "../promotion.ts";
import {
  allFindings,
  type Detailed,
  type OfferView,
  optionRows,
  type PlanReview,
  type Review,
  type ReviewedChange,
  type Since,
  shownRows,
  TONES,
} from "../review.ts";
import { renderAccess } from "./access.ts";
import { changeLines, type Layout, outputLines, replannedLines } from "./changes.ts";
import { renderFindings } from "./findings.ts";
import { type Block, type Style, section, table } from "./style.ts";

const MOST_ROWS = 40;
const MOST_ADVICE = 8;

const RUN_NOUNS: Readonly<Record<Run["kind"], string>> = {
  action: "action",
  provisioner: "provisioner",
  data: "data source",
  ephemeral: "ephemeral resource",
  hook: "hook",
};

export const FORECAST = [
  "After that, the stack is planned again. That plan is applied only if it has the same actions and values,",
  "but for those not known yet, and adds no access and no finding. Otherwise it needs signatures of its own.",
];

const SIGN_AGAIN = "Some of its access is not known yet. If that turns out to be a gain, expect to sign again.";

export const OLD_SUMMARY =
  "An earlier tfgate made this summary, which lists no provisioners: look for them in the code.";

type Details = Pick<StatusReport, "criteria"> & Detailed & Pick<OfferView, "after">;

export function planBlocks(details: Details, plan: PlanReview, layout: Layout): Block[] {
  return [
    renderChanges({ ...details, summary: plan.summary }, layout),
    ...contextBlocks(details, plan, layout, targetRows(plan, details)),
  ];
}

/** All that follows the changes. Every plan has the same number of them. */
export function contextBlocks(details: Details, plan: PlanReview, layout: Layout, target: string[][]): Block[] {
  const { criteria, since, after } = details;
  const { style } = layout;
  const marks = { good: style.green("✓"), bad: style.red("✗"), warn: style.yellow("?") };
  const mark = (tone: keyof typeof marks) => (text: string) => `${marks[tone]} ${text}`;
  const { checks } = plan.review;
  const steps = checks.map(
    ({ step, status, advisory, pending }) =>
      `${marks[advisory ? "warn" : TONES[status]]} ${step}${pending ? " (pending)" : ""}`,
  );
  const { shown = [], not_shown = [], exception } = plan.rehearsal ?? {};
  const rehearsed = [
    ...shown.map(mark("good")),
    ...not_shown.map(mark("warn")),
    ...(exception?.failures ?? []).map(mark("bad")),
    ...(exception ? [`${style.yellow(`It failed, and ${exception.by} let it go on:`)} ${exception.reason}`] : []),
  ];
  const judged = criteria.flatMap((criterion) => {
    const { tone, told } = outcomeOf(criterion);
    return [criterion.text, `  ${marks[tone]} ${told}`];
  });
  const unproven = [...(plan.unproven ?? [])];
  if (!layout.isWhole && unproven.splice(MOST_ADVICE).length > 0) unproven.push(`and more: see ${layout.elsewhere}`);
  const guards = plan.team_guards.map(
    ({ text, status }) =>
      `${marks[TONES[status]]} ${text}${status === "confirm" ? ` ${style.yellow("(for you to confirm)")}` : ""}`,
  );
  const promoted = promotionLines(plan).flatMap(({ tone, text, details }) => [
    tone === "quiet" ? oneLine(text) : mark(tone)(oneLine(text)),
    ...details.map((detail) => `  ${oneLine(detail)}`),
  ]);
  // A row already says that a loss was declared, and why it comes. So does a line for each dangerous gain.
  const isTold = ({ code, severity }: Finding): boolean =>
    SUMMARY_CODES.includes(code) ||
    (code === "plan/widened-access" && severity === "warning" && details.access !== undefined) ||
    (severity === "note" && details.changes !== undefined && /^plan\/(destroy|replace)$/.test(code));
  const findings = plan.findings.filter((finding) => !isTold(finding));
  const advice = checks.flatMap((check) => check.findings);
  const doubted = details.access?.unknown.length ? [style.yellow(SIGN_AGAIN)] : [];
  const unchecked = allFindings(plan).unchecked.map(({ subject, reason }) => `${subject}: ${reason}`);
  return [
    after && section(`Planned as if ${abridged(after)} had been applied`, [...FORECAST, ...doubted], style),
    since?.plan && renderSince(since, layout),
    table("Applies to", target, style),
    section("Promotion", promoted, style),
    section("Checks", [`${steps.join("  ")}  ${marks.good} guards`], style),
    section("Rehearsal in the sandbox", rehearsed, style),
    section("Criteria", judged, style),
    section(UNPROVEN, unproven, style),
    section("Lasting criteria", lastingRows(plan, style), style),
    section("The team's guards", guards, style),
    renderFindings(findings, style),
    section("Advice from the scanners", adviceLines(advice, style), style),
    section("Not checked", unchecked, style),
  ];
}

function lastingRows({ lasting }: PlanReview, style: Style): string[] {
  const paints = { bad: style.red, warn: style.yellow, quiet: style.dim };
  return lastingLines(lasting).flatMap(({ tone, text, details }) => [
    paints[tone](oneLine(text)),
    ...details.map((detail) => `    ${oneLine(detail)}`),
  ]);
}

export function targetRows(plan: PlanReview, { regions = [], given }: Detailed): string[][] {
  const { engine, engine_version, backend, workspace, accounts, state } = plan.identity;
  return [
    ...Object.entries(accounts).map(([provider, account]) => ["Account", `${provider} ${account}`]),
    ...(regions.length > 0 ? [["Region", regions.join(", ")]] : []),
    ["State", `${backend}, workspace ${workspace}, ${state ? `serial ${state.serial}` : "empty so far"}`],
    ...optionRows(plan, given),
    ...(plan.covers_repository ? [["Covers", "every file of the repository, since the apply can read any"]] : []),
    ["Engine", `${engine} ${engine_version}`],
  ];
}

/** One line for each rule, however many resources it concerns. */
function adviceLines(findings: readonly Finding[], style: Style): string[] {
  const lines = [...groupBy(findings, ({ code }) => code)].map(([code, [first, ...others]]) => {
    const place = `${first?.address ?? first?.file ?? ""}${others.length > 0 ? ` and ${others.length} more` : ""}`;
    return `- ${shortened(first?.summary ?? "", 110)} ${style.dim(`${place} [${code}]`)}`;
  });
  const left = lines.splice(MOST_ADVICE).length;
  return left > 0 ? [...lines, `and ${counted(left, "more rule")}: see \`tfgate show\``] : lines;
}

type Changing = Pick<Review, "summary"> & Detailed;

/** The totals, who gains access, the changes with the gravest first, and the cost. */
export function renderChanges(review: Changing, given: Layout, place = ""): string {
  const { summary, regions = [] } = review;
  const layout = { ...given, region: regions.length === 1 ? regions[0] : undefined };
  const { changes, outputs } = shownRows(review, summary);
  const { before, after } = aroundChanges(review, layout, place);
  const [totals, loss, runs, access] = before;
  const leading = access && `\n${access}\n\n${layout.style.bold("Changes")}`;
  return [totals, loss, runs, leading, changeRows(changes, outputs, layout), ...after].filter(Boolean).join("\n");
}

export function changeRows(
  changes: readonly ReviewedChange[],
  outputs: readonly ShownOutput[],
  layout: Layout,
): string {
  return [...changeLines(changes, layout), ...outputLines(outputs, layout)].join("\n");
}

/** Access comes before the rows where any is gained or not known. */
export function aroundChanges(review: Changing, layout: Layout, place = ""): Record<"before" | "after", Block[]> {
  const { summary, changes } = review;
  const { counts, data_stores_lost: lost } = summary;
  const { style } = layout;
  const totals = [
    `Plan: ${counts.add} to add, ${counts.change} to change, ${counts.destroy} to destroy${place}.`,
    besidesChanges(summary).length > 0 && `Also: ${besidesChanges(summary).join(", ")}.`,
  ];
  const access = renderAccess(review.access, summary, layout);
  const isLeading = review.access && review.access.gained.length + review.access.unknown.length > 0;
  const hasLengths = review.for_team && JSON.stringify([changes, review.output_changes]).includes('"hidden":"text"');
  return {
    before: [
      style.bold(doesNothing(summary) ? "No changes." : totals.filter(Boolean).join(" ")),
      lost.length > 0 && style.red(style.bold(`Data is lost with ${abridged(lost)}.`)),
      sideEffectRows(summary, style, layout.isWhole ? Infinity : MOST_ROWS),
      isLeading && access,
    ],
    after: [
      changes && outsideNote(changes),
      hasLengths && style.dim(TEAM_VALUES),
      !changes && !doesNothing(summary) && style.yellow(layout.withoutValues ?? NO_VALUES),
      !isLeading && access,
      summary.changes.length > 0 && renderCost(summary.cost),
      summary.version === 1 && style.yellow(OLD_SUMMARY),
    ],
  };
}

function renderSince({ code, reviewed, plan }: Since, layout: Layout): Block {
  if (!plan) return undefined;
  const lines = replannedLines(plan.changes, layout);
  const left = layout.isWhole ? 0 : lines.splice(MOST_ROWS).length;
  const codes = (findings: Finding[]): string => abridged([...new Set(findings.map((each) => each.code))]);
  const told = [
    ...lines,
    left > 0 && `and ${counted(left, "more line")}: see ${layout.elsewhere}`,
    lines.length === 0 && (plan.compared === "none" ? "The actions are the same." : "It makes the same changes."),
    plan.new_findings.length > 0 && `New findings: ${codes(plan.new_findings)}`,
    plan.settled_findings.length > 0 && `Findings that are gone: ${codes(plan.settled_findings)}`,
    NOT_COMPARED[plan.compared],
  ];
  const title = `Since ${reviewed ? "the last review" : "the last plan"} (${code})`;
  return section(
    title,
    told.filter((line) => typeof line === "string"),
    layout.style,
  );
}

/** What the counts leave out, such as "2 actions". */
export function besidesChanges({ runs = [], unrecognised = [] }: PlanSummary): string[] {
  return [
    ...[...groupBy(runs, ({ kind }) => kind)].map(([kind, { length }]) => counted(length, RUN_NOUNS[kind])),
    ...(unrecognised.length > 0 ? [counted(unrecognised.length, "unknown part")] : []),
  ];
}

/** No limit drops one of these, and they come first, since a comment has room only for so many lines. */
export function sideEffectRows({ runs = [], unrecognised = [] }: PlanSummary, style: Style, most = MOST_ROWS): string {
  const groups = runs.length > most ? groupRuns(runs) : runs.map((run): [Run] => [run]);
  const rows = groups.map(([run, ...alike]) => [
    style.magenta(run.kind === "action" ? "! invoke" : "! run"),
    alike.length > 0 ? `${blockAddress(run.address)} (${alike.length + 1} times)` : run.address,
    describeRun(run),
  ]);
  const strangers = unrecognised.map(({ part, addresses }) => [
    style.red("? unknown"),
    part,
    abridged(addresses, most),
  ]);
  // Not in columns: one long address would widen every row.
  return [...strangers, ...rows].map((row) => `  ${row.join("  ")}`.trimEnd()).join("\n");
}

function renderCost({ source, as_of, monthly_change, items, unpriced, caveats = [] }: Cost): string {
  const basis = [source === "infracost" ? "Infracost" : `list prices of ${as_of}, without usage`, ...caveats].join(
    "; ",
  );
  const total =
    monthly_change === null
      ? "not known"
      : items.length + caveats.length === 0
        ? "no change"
        : `${signedDollars(monthly_change)} a month (${basis})`;
  const largest = items.map((item) => `${item.address} ${signedDollars(item.monthly_change)}`);
  const gaps = unpriced.length > 0 ? `; unpriced: ${abridged(unpriced, 3)}` : "";
  return [`Cost: ${total}${gaps}`, ...(items.length > 0 ? [abridged(largest, 3)] : [])].join("\n  ");
}
