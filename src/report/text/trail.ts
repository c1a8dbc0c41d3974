import { parseJson } from "../../base/digest.ts";
import type { Problem } from "../../base/errors.ts";
import { counted, oneLine, shortened, timeOf } from "../../base/wording.ts";
import { codeOf } from "../../engine/state.ts";
import type { PipelineState } from "../../formats/agents.ts";
import type { Event, JournalEntry } from "../../formats/events.ts";
import { throughText } from "../request.ts";
import { blocks, columns, type Style } from "./style.ts";

export interface Trail {
  delivery: string;
  pipeline_id: string;
  entries: JournalEntry[];
}

export interface VerifiedTrail extends Trail {
  /** Every signature is by an allowed signer of its time, and every apply had the approvals that it needed. */
  ok: boolean;
  /** Of its applies. */
  problems: Problem[];
  approvals: { seq: number; gate: string; approver: string; key?: string; problem?: Problem }[];
}

export function renderTrail(entries: readonly JournalEntry[], style: Style): string {
  const rows = entries.map(({ at, actor, event }) => {
    const [when, who] = [at.slice(0, 19).replace("T", " "), actor.name];
    return [
      style.dim(when),
      actor.kind === "tfgate" ? style.dim(who) : who,
      event.type.replaceAll("_", " "),
      shortened(oneLine(gistOf(event)), 110),
    ];
  });
  return columns(rows);
}

export function renderVerification({ delivery, entries, approvals, problems }: VerifiedTrail, style: Style): string {
  const unsigned = (seq: number, approver: string): string => {
    const event = entries[seq - 1]?.event;
    return event?.type === "approval_given" && event.approval.method === "yes"
      ? "passed unseen with --yes"
      : `${approver}, unsigned`;
  };
  const rows = approvals.map(({ seq, gate, approver, key, problem }) => [
    problem ? style.red("✗") : key ? style.green("✓") : style.yellow("?"),
    `entry ${seq}`,
    gate,
    problem?.message ?? (key ? `signed by ${approver} with ${key}` : unsigned(seq, approver)),
  ]);
  return blocks(
    `${style.green("✓")} The chain of ${delivery} is intact: ${counted(entries.length, "entry", "entries")}.`,
    columns(rows),
    problems.map(({ message }) => `${style.red("✗")} ${message}`).join("\n"),
    style.dim("A chain shows accidents, not forgery. A signature vouches for its own approval only."),
  );
}

/** An event in a few words. */
export function gistOf(event: Event): string {
  switch (event.type) {
    case "delivery_started":
      return `${event.target}: ${event.request}`;
    case "stack_bound":
      return event.stack.directory;
    case "question_asked":
      return `${event.question.id}: ${event.question.problem ?? event.question.text}`;
    case "question_answered":
      return `${event.id} = ${event.answer} (${event.via})`;
    case "approval_given": {
      const { digest, approver, method, signed, emergency, words, through } = event.approval;
      const signedAt = signed && parseJson<{ at?: string }>(signed.statement)?.at;
      const inAdvance = through ? `, ${throughText(through)}` : "";
      const how = signedAt ? `signed by ${approver}, ${timeOf(String(signedAt))}${inAdvance}` : method;
      return `${event.stage} ${codeOf(digest)} (${how}) ${emergency ? `EMERGENCY: ${emergency}` : words}`;
    }
    case "apply_started":
      return `${codeOf(event.digest)}${event.commit ? ` at commit ${event.commit.slice(0, 12)}` : ""}${event.uncommitted ? ", with uncommitted changes" : ""}`;
    case "review_recorded":
      return `${event.stage}: ${event.review.verdict}`;
    case "stage_stopped":
      return `${event.stage}: ${event.obstacle.message}`;
    case "task_checked":
      return `${event.id}: ${event.evidence.passed ? "passed" : `failed: ${event.evidence.findings[0]?.summary}`}`;
    case "task_added":
      return `${event.task.id}: ${event.task.title}`;
    case "plan_recorded": {
      const { digest, counts, binding } = event.plan;
      const origin =
        binding.change && `, of ${binding.change.commit.slice(0, 12)}, asked for by ${binding.requesters?.join(", ")}`;
      return `${codeOf(digest)}: +${counts.add} ~${counts.change} -${counts.destroy}${origin ?? ""}`;
    }
    case "apply_finished":
      return `${event.result.ok ? "succeeded" : "failed"}, ${event.result.completed.length} completed`;
    case "drift_checked":
      return event.drift ? "the second plan has changes" : "no changes";
    case "criteria_checked":
      return `on the ${event.on}: ${event.results.filter(({ verdict }) => verdict === "pass").length} of ${event.results.length} hold`;
    case "files_written":
      return Object.keys(event.files)
        .map((file) => file.split("/").at(-1))
        .join(", ");
    case "step_recorded":
      return `${event.step.agent}: ${event.step.step} (${event.step.status})`;
    default:
      return Object.entries(event)
        .flatMap(([key, value]) =>
          key === "type" || typeof value === "object" ? [] : [key === "digest" ? codeOf(String(value)) : value],
        )
        .join(" ");
  }
}

export function renderPipeline({ pipeline_id, steps, tokens }: PipelineState, style: Style): string {
  if (steps.length === 0) return "No built-in agent has worked on this delivery.";
  const rows = steps.map(({ agent, step, status, tokens: used, detail = "" }) => [
    agent,
    step,
    status === "failed" ? style.red(status) : status,
    used ? `${used.input} in, ${used.output} out` : "",
    style.dim(shortened(oneLine(detail), 110)),
  ]);
  return `Pipeline ${pipeline_id}\n${columns(rows, "  ")}\nTokens: ${tokens.input} in, ${tokens.output} out.`;
}
