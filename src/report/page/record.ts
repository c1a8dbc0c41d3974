/** What was asked for, what was decided, and who did what. */

import { counted, shortened } from "../../base/wording.ts";
import { STAGES, titleOf } from "../../engine/stages.ts";
import { codeOf, standingApprovals, type TaskState } from "../../engine/state.ts";
import type { StageName } from "../../formats/stage-names.ts";
import { throughText } from "../request.ts";
import type { Tone } from "../review.ts";
import { gistOf } from "../text/trail.ts";
import { findingsTable } from "./findings.ts";
import { type Content, html } from "./html.ts";
import { aside, type DeliveryPage, mark, prose, type Section, table, titled, when } from "./parts.ts";

const PROGRESS: Readonly<Record<string, Tone>> = {
  done: "good",
  passing: "good",
  blocked: "bad",
  current: "warn",
  active: "warn",
};

export function requestSection({ state, design }: DeliveryPage): Section {
  const requirements = (design?.requirements ?? []).map(({ id, text, source }) => [
    text,
    aside(`${id}, from ${source}`),
  ]);
  const questions = state.questions.map(({ question, answer }) => [question.text, answer ?? mark("warn", "open")]);
  const discovered = state.discovered.map(({ id, title, reason, decision }) => [
    decision ?? mark("warn", "undecided"),
    [title, aside(`${id} · ${reason}`)],
  ]);
  const body = [
    html`<blockquote>${state.request.trim()}</blockquote>`,
    aside(html`${state.requester.name}, ${when(state.startedAt)}`),
    titled("Requirements", table({ Requirement: "", Source: "wide" }, requirements)),
    titled("Questions", table({ Question: "", Answer: "wide" }, questions)),
    titled("Discovered work", table({ Decision: "narrow", Work: "" }, discovered)),
  ];
  return { id: "request", title: "Request", body };
}

export function designSection({ design, state }: DeliveryPage): Section | undefined {
  const decisions = (design?.decisions ?? []).map(({ decision, reason }) => [prose(decision), prose(reason)]);
  const pitfalls = (design?.tasks?.pitfalls ?? []).map(({ id, answer }) => [id, prose(answer)]);
  const learnings = state.learnings.map(({ id, kind, text, kept }) => [
    id,
    [text, aside([kind, kept && " · kept as a rule"])],
  ]);
  const body = [
    table({ Decision: "wide", Reason: "" }, decisions),
    titled("Known pitfalls", table({ Id: "narrow", Answer: "" }, pitfalls)),
    titled("Learnings", table({ Id: "narrow", Learning: "" }, learnings)),
  ];
  return body.some(Boolean) ? { id: "design", title: "Design", body } : undefined;
}

export function stagesSection(page: DeliveryPage): Section {
  const { status, state } = page;
  const stages = status.stages.map(({ name, progress, exception }) => [
    mark(PROGRESS[progress] ?? "quiet", progress.replace("_", " ")),
    titleOf(name),
    [
      progress === "current" && `It ends when ${STAGES[name].leavesWhen}.`,
      exception && mark("warn", html`Exception by ${state.stages[name].exception?.by}: <q>${exception}</q>`),
      approvalsOf(page, name),
    ],
  ]);
  const tasks = state.tasks.map((task, index) => [
    [
      mark(PROGRESS[task.status] ?? "quiet", task.status.replace("_", " ")),
      aside(status.tasks[index]?.stale && "stale"),
    ],
    [
      task.title,
      aside(task.blocked?.reason),
      html`<details><summary>${task.id} · ${task.check.kind} check</summary><pre>${"expression" in task.check ? task.check.expression : task.addresses.join("\n")}</pre></details>`,
    ],
    evidenceOf(task),
  ]);
  const failures = status.tasks.flatMap(({ findings }) => findings ?? []);
  const body = [
    table({ Progress: "narrow", Stage: "narrow", Record: "" }, stages),
    titled("Tasks", table({ Status: "narrow", Task: "", Evidence: "wide" }, tasks, 50)),
    titled("Why tasks fail", findingsTable(page, failures)),
  ];
  return { id: "stages", title: "Stages and tasks", body };
}

/** A signature is called one only if it verifies here. */
export function approvalsOf({ state, signatures, made_at }: DeliveryPage, stage: StageName): Content {
  return standingApprovals(state, stage).map(({ approver, method, words, at, digest, expires_at, through }) => {
    const { key, problem } = signatures.findLast((each) => each.gate === stage && each.approver === approver) ?? {};
    const isExpired = expires_at !== undefined && expires_at <= made_at && state.apply?.digest !== digest;
    const who =
      method === "yes"
        ? "Passed unseen with --yes"
        : `Approved by ${approver}${through ? `, ${throughText(through)}` : ""}`;
    const how = problem?.message ?? (key ? `signed with ${key}` : "unsigned");
    const expiry = expires_at && html`, ${isExpired ? "expired" : "valid until"} ${when(expires_at)}`;
    const line = mark(problem || isExpired ? "bad" : "good", html`${who} ${words && html`<q>${words}</q>`}`);
    return html`<div>${line}${aside(html`<code>${codeOf(digest)}</code>, ${when(at)}, ${how}${expiry}`)}</div>`;
  });
}

function evidenceOf({ evidence }: TaskState): Content {
  if (!evidence) return undefined;
  const { ran, passed, at, inputs, commit, note } = evidence;
  return [
    `${ran.join(", ")} ${passed ? "passed" : "failed"}`,
    aside(
      html`${when(at)}, files <code>${inputs.slice(0, 8)}</code>${commit && html`, commit <code>${commit.slice(0, 8)}</code>`}`,
    ),
    aside(note),
  ];
}

export function trailSection({ trail }: DeliveryPage): Section {
  const rows = trail
    .toReversed()
    .map(({ seq, at, actor, event }) => [
      at.slice(5, 19).replace("T", " "),
      html`${seq}. ${event.type.replaceAll("_", " ")} <span class="aside">${shortened(gistOf(event), 300)}</span>`,
      html`${actor.name} <span class="aside">${actor.kind !== "tfgate" && actor.kind}</span>`,
    ]);
  const body = [
    html`<p>The hash chain of ${counted(trail.length, "entry", "entries")} is intact, and ends in <code>${trail.at(-1)?.hash.slice(0, 16)}</code>.</p>`,
    table({ UTC: "narrow", Event: "", By: "wide" }, rows, 6),
  ];
  return { id: "trail", title: "Audit trail", tally: trail.length, body };
}
