/** What a person reads before they approve: an open gate, or a pipeline's offer. */

import { abridged, counted, oneLine, shortened } from "../../base/wording.ts";
import type { StatusReport } from "../../formats/status.ts";
import { DROPPED, droppedText, MOST_OF_A_REQUEST, throughText, titleOfAsked, titleOfReview } from "../request.ts";
import {
  type Asked,
  approvalCommand,
  choicesOf,
  type Detailed,
  type Gate,
  type OfferStatus,
  type WaiverStatus,
} from "../review.ts";
import { renderFindings, waiverScope } from "./findings.ts";
import { planBlocks } from "./review.ts";
import { renderDiscovered, renderHeadline } from "./status.ts";
import { type Block, blocks, columns, quoted, type Style, section, table } from "./style.ts";

export function renderGate(report: StatusReport & Detailed, gate: Gate, style: Style, width?: number): string {
  const learnings = report.learnings
    .filter(({ kept }) => kept === undefined)
    .map(({ id, kind, text }) => `${id} ${style.dim(`${kind}:`)} ${text}`);
  return blocks(
    renderHeadline(report, style),
    ...requestBlocks(gate.request, style),
    gate.name === "plan-time-code" && "Planning this stack runs the code below with your credentials.",
    ...(gate.design ? designBlocks(report, gate.design, style) : []),
    ...(gate.plan ? planBlocks(report, gate.plan, { style, width, elsewhere: "`tfgate show`" }) : []),
    renderFindings(gate.notes, style),
    reviewBlock(gate, style),
    renderDiscovered(report, style),
    section("Learnings: keep one as a project rule with --learn ID", learnings, style),
    section("Documents", gate.documents, style),
  );
}

function requestBlocks(request: Asked | undefined, style: Style): Block[] {
  if (!request) return [];
  const dropped = request.dropped.map((each) => style.red(`- ${oneLine(droppedText(each))}`));
  return [
    section(titleOfAsked(request), [quoted(shortened(request.text, MOST_OF_A_REQUEST))], style),
    section(DROPPED, dropped, style),
  ];
}

function designBlocks(
  { criteria, driver }: StatusReport,
  { requirements, decisions, tasks }: NonNullable<Gate["design"]>,
  style: Style,
): Block[] {
  // A blueprint's expressions were reviewed with the blueprint; an agent's are seen here for the first time.
  const isNew = driver.kind === "agent" || driver.kind === "model";
  const checkOf = (id: string): string => {
    const check = tasks?.criteria.find((each) => each.id === id);
    return style.dim(
      `${check?.invariant ? " (holds already)" : ""}${check && isNew ? `\n    ${oneLine(check.expression)}` : ""}`,
    );
  };
  const lists = {
    Requirements: requirements.map(
      ({ text, source }) => `- ${text} ${style.dim(`(${abridged(source.split(", "), 2)})`)}`,
    ),
    "Accepted when": criteria.map(({ id, text }) => `- ${text}${checkOf(id)}`),
    Decisions: decisions.map(({ decision, reason }) => `- ${decision}\n    ${style.dim(reason)}`),
    Tasks: tasks?.tasks.map(({ id, title }) => `- ${id}: ${title}`),
    "Known pitfalls": tasks?.pitfalls?.map(({ id, answer }) => `- ${id}: ${answer}`),
    "May be destroyed or replaced": tasks?.expected_destroys?.map((address) => style.red(address)),
  };
  return Object.entries(lists).map(([title, lines = []]) => section(title, lines, style));
}

function reviewBlock({ review }: Gate, style: Style): Block {
  if (!review) return undefined;
  const verdict =
    review.verdict !== "ready" ? style.red("not ready") : review.independent ? style.green("ready") : "ready";
  const findings = review.findings.map(
    ({ severity, summary, where }) => `- ${severity}: ${summary}${where ? style.dim(` (${where})`) : ""}`,
  );
  return section(
    titleOfReview(review.by),
    [`${verdict}${review.of_this_version ? "" : style.yellow(", of an earlier version")}`, ...findings],
    style,
  );
}

export function renderChoices(gate: Gate, style: Style): string {
  const { approved_by, approvals_missing } = gate;
  const rows = choicesOf(gate).map(([label, command], index) => [label, index === 0 ? style.cyan(command) : command]);
  const tally = approved_by.length > 0 ? `Approved by ${approved_by.join(", ")}. ` : "";
  const where = gate.is_shared ? ", which can be given in any clone" : "";
  if (gate.is_shared === false)
    rows.push(["In other clones", "set `ledger: shared` in .tfgate/config.yaml, and plan again"]);
  return `${style.bold(`${tally}Waiting for ${counted(approvals_missing, "approval")}${where}`)}\n${columns(rows, "  ")}`;
}

export function renderOffer(offer: OfferStatus, style: Style, { offersCommand = true } = {}): string {
  const { stack, code, base, commit, requesters, generated, plan, plan_json } = offer;
  const facts = [
    ["Asked for by", requesters.join(", ")],
    base ? ["Change", `git diff ${base.slice(0, 12)}...${commit.slice(0, 12)}`] : ["Checked out", commit.slice(0, 12)],
    ["Fails", [...new Set(plan.failing?.map((each) => each.code))].join(", ")],
    ["Not in the commit", generated.join(", ")],
    ["Values", plan_json ? `${plan_json}, with secrets in clear` : ""],
  ].filter(([, value]) => value);
  return blocks(
    style.bold(`${stack}: plan ${code}${plan.identity.sandbox ? ", in the sandbox" : ""}`),
    ...requestBlocks(offer.request, style),
    table(
      base ? "Verified against its digest and its commit" : "Planned at a terminal; verified against its digest",
      facts,
      style,
    ),
    ...planBlocks(offer, { ...plan, var_files: offer.var_files }, { style, isWhole: true, elsewhere: "" }),
    renderTally(offer, style),
    offersCommand &&
      !offer.spent &&
      `${style.bold("To sign:")} ${style.cyan(approvalCommand(`tfgate ${base ? "ci " : ""}approve ${code}`, plan))}${plan.failing ? ' --emergency "the reason"' : ""}`,
  );
}

export function renderTally(offer: OfferStatus, style: Style): string {
  const { approved_by, approvals_required, emergency, in_advance, lapses, spent } = offer;
  const named = (name: string): string => {
    const { through } = in_advance.find(({ by }) => by === name) ?? {};
    return through ? `${name} (${throughText(through)})` : name;
  };
  const names = approved_by.length > 0 ? `: ${approved_by.map(named).join(", ")}` : "";
  const tally = emergency
    ? `Approved in an emergency by ${emergency.by}: ${oneLine(emergency.reason)}`
    : `${approved_by.length} of ${counted(approvals_required, "approval")}${names}.`;
  return [style.bold(spent ? `${tally} Its apply has started, so they are spent.` : tally), ...lapses].join("\n  ");
}

export function renderWaiver(status: WaiverStatus, style: Style): string {
  const { waiver, code, approved_by, approvals_missing: missing, is_shared } = status;
  const headline = `${style.bold(missing > 0 ? "Asked to waive" : "Waived")} ${waiverScope(waiver)} until ${waiver.until}.`;
  const where = is_shared ? "in any clone" : "in this clone (or set `ledger: shared` in .tfgate/config.yaml)";
  const scope = waiver.directory ? "It counts" : "For the stacks with the strictest rule, it counts";
  return [
    headline,
    `${waiver.by}: ${oneLine(waiver.reason)}`,
    approved_by.some((name) => name !== waiver.by) && `Approved by ${approved_by.join(", ")}.`,
    missing > 0 &&
      `${scope} after ${counted(missing, "more approval")}, ${where}: ${style.cyan(`tfgate approve ${code}`)}`,
  ]
    .filter(Boolean)
    .join("\n");
}
