/** The top of the page: what is lost or run, where, what to look at, and the command. */

import { abridged, counted, shortened } from "../../base/wording.ts";
import { signedDollars } from "../../checks/cost/estimate.ts";
import { doesNothing } from "../../checks/guards/effect.ts";
import { titleOf } from "../../engine/stages.ts";
import { groupBy } from "../../plan/values.ts";
import { outsideNote } from "../changes.ts";
import { INTERNET } from "../diagram/model.ts";
import { type LastingLine, lastingLines } from "../lasting.ts";
import { type PromotionLine, promotionLines } from "../promotion.ts";
import { DROPPED, droppedText, MOST_OF_A_REQUEST, titleOfAsked } from "../request.ts";
import { choicesOf, type Gate, optionRows, type Tone } from "../review.ts";
import { FORECAST } from "../text/review.ts";
import { findingsTable, isAdvice } from "./findings.ts";
import { hazardsOf } from "./hazards.ts";
import { type Content, html, type Markup } from "./html.ts";
import {
  ACTIONS,
  aside,
  type DeliveryPage,
  facts,
  mark,
  type Page,
  prose,
  type Section,
  titled,
  when,
} from "./parts.ts";
import { approvalsOf } from "./record.ts";

type Point = [count: unknown, tone: Tone, section: string, text: string];

const DONE = {
  delete: "destroyed",
  replace: "replaced",
  forget: "forgotten",
  update: "changed",
  import: "imported",
  move: "moved",
  create: "created",
};

const NO_APPROVAL =
  "Nothing can be approved from this page: the plan was made elsewhere. `tfgate plan DIR` makes one that can be.";

export function decisionSection(page: Page): Section {
  const act = page.state
    ? page.gate
      ? commandsOf(page, page.gate)
      : nextOf(page)
    : html`<p>${prose(NO_APPROVAL)}</p>`;
  const body = html`<div class="panel">${figuresOf(page)}${hazardsOf(page)}${promisesOf(page)}
<div class="halves"><div>${titled(page.applied ? "Applied to" : "Applies to", targetOf(page))}</div><div>${titled("Look at", attentionOf(page))}</div></div>
<div class="act">${act}</div></div>`;
  return { id: "decision", title: page.gate ? "Decision" : "Summary", body };
}

/** What was asked for, what is no longer promised, and where the code has run. */
function promisesOf(page: Page): Content {
  const request = page.state && page.gate?.request;
  const list = (items: Markup[]): Content => items.length > 0 && html`<ul>${items}</ul>`;
  const dropped = (request?.dropped ?? []).map((each) => html`<li>${mark("bad", droppedText(each))}</li>`);
  const item = ({ tone, text, details }: LastingLine | PromotionLine): Markup =>
    html`<li>${mark(tone, text)}${details.map((detail) => aside(detail))}</li>`;
  return [
    request &&
      titled(titleOfAsked(request), html`<blockquote>${shortened(request.text, MOST_OF_A_REQUEST)}</blockquote>`),
    titled(DROPPED, list(dropped)),
    titled("Lasting criteria", list(lastingLines(page.review?.lasting).map(item))),
    titled("Promotion", list(promotionLines(page.review ?? {}).map(item))),
  ];
}

/** Only what happens has a figure: a replacement destroys too, so "0 to destroy" would mislead. */
function figuresOf({ summary, changes, applied }: Page): Content {
  if (!summary) return undefined;
  const { cost, outputs } = summary;
  const counts = groupBy(changes, ({ action, routine }) => (routine ? "routine" : action));
  const figure = (tone: string, count: number | undefined, words: string): Content =>
    count ? html`<div class="${tone}"><b>${count}</b> ${words}</div>` : undefined;
  const figures = (Object.keys(DONE) as (keyof typeof DONE)[]).map((action) => {
    const words = applied ? DONE[action] : `to ${ACTIONS[action].word}`;
    return [
      figure(action, counts.get(action)?.length, words),
      action === "forget" &&
        figure("update", counts.get("routine")?.length, `${applied ? "replaced" : "to replace"} routinely`),
    ];
  });
  const total =
    cost.monthly_change === null ? "Cost not known" : html`<b>${signedDollars(cost.monthly_change)}</b> a month`;
  const gaps = cost.unpriced.length > 0 && `, ${cost.unpriced.length} unpriced`;
  return html`<div class="figures">${doesNothing(summary) && html`<div><b>No changes</b></div>`}${figures}
${figure("quiet", outputs.length, outputs.length === 1 ? "output" : "outputs")}
${changes.length > 0 && html`<div class="price">${total}${gaps}${aside(cost.caveats?.join("; "))}</div>`}</div>`;
}

function targetOf(page: Page): Markup {
  const regions = page.values?.regions.join(", ");
  if (!page.state) {
    return facts([
      ["Plan", html`<code>${page.title}</code>`],
      ["Region", regions],
      ["Source", page.directory ? html`<code>${page.directory}</code>` : "Not given, so only the plan was read"],
    ]);
  }
  const { stack, plan, target } = page.state;
  const identity = plan?.binding.identity;
  const after = plan?.binding.change?.after;
  const accounts = Object.entries(identity?.accounts ?? {}).map(
    ([provider, id]) => html`<div>${provider} <code>${id}</code></div>`,
  );
  const serial = identity?.state ? `serial ${identity.state.serial}` : page.applied ? "empty before" : "empty so far";
  return facts([
    ["Target", target === "real" ? html`<strong>Real infrastructure</strong>` : "The sandbox: nothing real is reached"],
    ["Account", accounts.length > 0 && accounts],
    ["Region", regions || stack?.region],
    ["Comes after", after && [after.map((each) => each.stack).join(", "), aside(FORECAST.join(" "))]],
    ["Directory", stack && html`<code>${stack.directory}</code>`],
    [
      "State",
      identity && [html`<code>${identity.backend}</code>`, aside(`workspace ${identity.workspace}, ${serial}`)],
    ],
    ...(page.review ? optionRows(page.review, page.values?.given) : []),
    ["Covers", page.review?.covers_repository && "Every file of the repository, since the apply can read any"],
    ["Planned", plan && html`${when(plan.binding.planned_at)}, ${identity?.engine} ${identity?.engine_version}`],
  ]);
}

const TONE_ORDER: readonly Tone[] = ["bad", "warn", "quiet", "good"];

function attentionOf(page: Page): Content {
  const items = [...planPoints(page), ...(page.state ? deliveryPoints(page) : [])]
    .filter(([count]) => count)
    .sort(([, left], [, right]) => TONE_ORDER.indexOf(left) - TONE_ORDER.indexOf(right))
    .map(([, tone, section, text]) => html`<li>${mark(tone, html`<a href="#${section}">${text}</a>`)}</li>`);
  return items.length > 0 && html`<ul>${items}</ul>`;
}

function planPoints({ diagram, changes, values, findings, unchecked, applied, state }: Page): Point[] {
  const opened = diagram.links.filter(
    ({ from, kind, change }) => from === INTERNET && kind === "access" && change !== "no-op" && change !== "delete",
  );
  const traffic = [...new Set(opened.map(({ label }) => label))];
  const [errors = 0, warnings = 0] = ["error", "warning"].map(
    (wanted) => findings.filter((each) => each.severity === wanted && !isAdvice(each)).length,
  );
  const advice = findings.filter(isAdvice).length;
  const forgotten = changes.filter(({ action }) => action === "forget").length;
  const outside = outsideNote(changes)?.replace(/\. .*/, "");
  return [
    [errors, "bad", "findings", counted(errors, "error")],
    [opened.length, "warn", "access", `${applied ? "Open" : "Opens"} to the internet: ${abridged(traffic, 3)}`],
    [changes.length > 0 && !values, "warn", "resources", "Values are not available here"],
    [!applied && outside, "warn", "resources", outside ?? ""],
    [forgotten, "warn", "resources", `${counted(forgotten, "resource")} no longer managed`],
    [warnings, "warn", "findings", counted(warnings, "warning")],
    [advice, "quiet", "findings", `${counted(advice, "piece")} of advice from the scanners`],
    [unchecked.length, "quiet", "findings", `${counted(unchecked.length, "thing was", "things were")} not checked`],
    [
      !state && errors + warnings + unchecked.length === 0,
      "good",
      "resources",
      "The guards and policies found nothing",
    ],
  ];
}

function deliveryPoints({ review, gate, status, state, waivers, since, applied }: DeliveryPage): Point[] {
  const guards = review?.team_guards.filter((guard) => guard.status !== "held").length ?? 0;
  const verdicts = (wanted: string): number => status.criteria.filter(({ verdict }) => verdict === wanted).length;
  const unknown = counted(verdicts("unknown"), "criterion", "criteria");
  const weak = status.criteria.filter((each) => each.verdict === "pass" && each.weak).length;
  const proven = verdicts("pass") - weak;
  const undecided = state.discovered.filter(({ decision }) => !decision).length;
  const inForce = waivers.filter(({ expired }) => !expired).length;
  const passed = review?.review.checks.filter((check) => check.status === "passed").map(({ step }) => step) ?? [];
  return [
    [state.drift, "bad", "stages", "The plan after the apply still has changes"],
    [verdicts("fail"), "bad", "criteria", counted(verdicts("fail"), "criterion fails", "criteria fail")],
    [gate?.review?.verdict === "not-ready", "bad", "findings", "The review says: not ready"],
    [status.stages.some(({ exception }) => exception), "warn", "stages", "A failed check was passed by exception"],
    [verdicts("unknown"), "warn", "criteria", `${unknown} ${applied ? "not known" : "known only after apply"}`],
    [weak, "warn", "criteria", `${counted(weak, "criterion proves", "criteria prove")} little`],
    [!applied && guards, "warn", "findings", `${counted(guards, "team guard")} for you to confirm`],
    [inForce, "warn", "findings", `${counted(inForce, "waiver")} in force`],
    [!applied && since?.reviewed, "warn", "since", "Changed since the last review"],
    [undecided, "quiet", "request", `${counted(undecided, "piece")} of discovered work, not built`],
    [proven, "good", "criteria", `${proven} of ${status.criteria.length} criteria hold`],
    [review?.rehearsal && !review.rehearsal.exception, "good", "rehearsal", "Rehearsed in the sandbox"],
    [passed.length, "good", "findings", `Passed ${passed.join(", ")}`],
    [gate?.design, "quiet", "request", "The requirements, and where each comes from"],
    [gate?.design, "quiet", "criteria", "The criteria, which freeze when you approve"],
    [gate?.design?.decisions.length, "quiet", "design", "The decisions and their reasons"],
  ];
}

function commandsOf(page: DeliveryPage, gate: Gate): Content {
  const subject =
    { validate: "this plan", "plan-time-code": "running the code below with your credentials" }[gate.name as string] ??
    titleOf(page.state.stage);
  const commands = choicesOf(gate).map(([label, command], index) => commandLine(label, command, index === 0));
  return [
    html`<p>Waiting for ${counted(gate.approvals_missing, "approval")} of ${subject}. Run the command in your own terminal.</p>`,
    gate.name === "plan-time-code" && findingsTable(page, gate.notes),
    approvalsOf(page, "validate"),
    commands,
  ];
}

function nextOf(page: DeliveryPage): Content {
  const { status, state, problems, trail } = page;
  const { obstacle, next, reopened } = status;
  if (problems.length > 0)
    return problems.map(
      ({ message, remedy }) =>
        html`<p role="alert">${mark("bad", html`<strong>This cannot be approved or applied.</strong> ${prose(message)} ${prose(remedy)}`)}</p>`,
    );
  const [abandoned] = trail.flatMap(({ event }) => (event.type === "delivery_abandoned" ? event.reason : []));
  const result = state.apply?.result;
  return [
    approvalsOf(page, "validate"),
    result &&
      html`<p>${mark(result.ok ? "good" : "bad", `The apply ${result.ok ? "succeeded" : "failed"}: ${counted(result.completed.length, "step")} completed.`)} ${state.drift === false && "A second plan has no changes."}</p>`,
    abandoned && html`<p>Abandoned: <q>${abandoned}</q></p>`,
    reopened && html`<p>Sent back: <q>${reopened}</q></p>`,
    obstacle && [html`<p>${mark("bad", prose(obstacle.message))}</p>`, findingsTable(page, obstacle.findings)],
    !state.outcome && [html`<p>${prose(next.advice)}</p>`, commandLine("Next", next.command, false)],
  ];
}

function commandLine(label: string, command: string, isMain: boolean): Markup {
  return html`<div class="command ${isMain && "main"}"><span>${label}</span><code>${command}</code><button data-copy aria-label="Copy the command: ${label}" aria-live="polite">Copy</button></div>`;
}
