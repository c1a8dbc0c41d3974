/**
 * The review of a plan, and the gate and the offer that hold it. These values are printed as they are with `--json`.
 * What the other views would each work out from them is worked out here.
 */

import type { Problem } from "../base/errors.ts";
import { type Finding, type Findings, type Report, reportOf, type Unchecked } from "../base/finding.ts";
import { actionOf, valuesFor } from "../base/remedy.ts";
import { shellWord } from "../base/wording.ts";
import type { PlanValues, ShownChange, ShownOutput, StoredValues } from "../formats/changes.ts";
import type { Decision, Requirement, ReviewDocument, TasksDocument } from "../formats/documents.ts";
import type { Dossier } from "../formats/dossier.ts";
import type { StatusTarget } from "../formats/ledger.ts";
import type { PlanIntent } from "../formats/plan-request.ts";
import type { PlannedChange, PlanSummary } from "../formats/plan-summary.ts";
import type { PlanBinding, PlanRecord, Through } from "../formats/records.ts";
import type { OptionalStage, StageName } from "../formats/stage-names.ts";
import type { StatusReport } from "../formats/status.ts";
import type { Waiver } from "../formats/waivers.ts";
import { type Replanned, replanned } from "../plan/replanned.ts";
import { groupBy } from "../plan/values.ts";

/** What can be said of any plan, and all that `guard` has. */
export interface Review extends Findings {
  summary: PlanSummary;
}

/** A row of the summary, with its values. It names the `attributes` that change only where those are not available. */
export type ReviewedChange = Omit<PlannedChange, "unknown" | "forced_by"> & ShownChange;

/** They stand beside the review, at the top of a reply, and are absent for a reader who does not have them. */
export interface ReviewedValues extends Omit<PlanValues, "changes"> {
  /** The gravest first, and never shortened. */
  changes: ReviewedChange[];
  /** Text that the team has not seen is given by its length. */
  for_team: boolean;
  given?: StoredValues["given"];
}

/** Beside the error of a plan that was made and cannot be offered. */
export type RefusedPlan = Pick<Review, "summary"> & ReviewedValues;

/** What is different from the version that was put before a person last time. */
export interface Since {
  /** Of the earlier version. */
  code: string;
  at: string;
  /** Whether a person approved it or sent it back; if not, it is only the one before. */
  reviewed: boolean;
  /** What people said when they sent work back. */
  requests: { by: string; text: string }[];
  files: string[];
  /** Absent for documents, and where the earlier summary is gone. */
  plan?: {
    changes: Replanned[];
    /** "shown": hidden values could not be compared. "none": only actions were. */
    compared: "all" | "shown" | "none";
    new_findings: Finding[];
    settled_findings: Finding[];
    cost_before: number | null;
  };
}

/** What a reply that offers a plan has at its top. */
export type Detailed = Partial<ReviewedValues> & { since?: Since };

/** A review carries every other field of the binding and its intent, so a new plan option reaches the views unasked. */
const NOT_CARRIED = [
  ...["version", "pipeline_id", "target", "directory", "planned_at", "requesters", "change", "shared"],
  ...[
    "plan_file",
    "plan_json",
    "private_record",
    "inputs",
    "dossier",
    "values",
    "fresh_variables",
    "intent",
    "allow_destroy",
  ],
] as const;

type PlannedFor = Omit<PlanBinding & PlanIntent, (typeof NOT_CARRIED)[number] | "var_files">;

/** Of a plan that tfgate made. */
export interface PlanReview extends Review, Dossier, PlannedFor {
  data_stores: string[];
  /** An offer has them beside its plan. */
  var_files?: string[];
}

/** What the person asked for. */
export interface Asked {
  text: string;
  /** The agent that typed it. */
  relayed_by?: string;
  /** The requirements that are gone, or read otherwise `now`, since a person last approved. */
  dropped: { id?: string; text: string; now?: string }[];
}

/** What a person decides from, besides the delivery's status. */
export interface Gate {
  name: StageName | "plan-time-code";
  digest: string;
  code: string;
  command: string;
  approved_by: string[];
  approvals_missing: number;
  /** Of a plan that others must approve: whether it is offered on the ledger. */
  is_shared?: boolean;
  documents: string[];
  /** The sensors' warnings; or the code that a plan would run. */
  notes: Finding[];
  /** Absent for a plan that was given no reason. */
  request?: Asked;
  /** `by` is known only of an independent one. */
  review?: ReviewDocument & { file: string; of_this_version: boolean; independent: boolean; by?: string };
  skipped_stages: OptionalStage[];
  design?: { requirements: Requirement[]; decisions: Decision[]; tasks?: TasksDocument };
  plan?: PlanReview;
}

/** A plan on the ledger, as its approvers get it. */
export interface OfferView extends Detailed {
  commit: string;
  /** Of a pipeline's plan. */
  base?: string;
  request_number?: number;
  /** Of a forecast: the stacks that are applied first, and whose new outputs it was planned against. */
  after?: string[];
  stack: string;
  code: string;
  digest: string;
  generated: string[];
  requesters: string[];
  request?: Asked;
  var_files: string[];
  /** None for a plan with no changes. */
  approvals_required: number;
  plan: PlanReview;
  criteria: StatusReport["criteria"];
}

export interface OfferStatus extends OfferView {
  approved_by: string[];
  approvals_missing: number;
  emergency?: { by: string; reason: string };
  /** Those of the approvals that were signed before this plan was made. */
  in_advance: { by: string; through: Through }[];
  /** Why other approvals do not count. */
  lapses: string[];
  /** An apply has started, whatever came of it. */
  spent: boolean;
  /** Where the decrypted plan's JSON was put. */
  plan_json?: string;
}

export interface WaiverStatus {
  waiver: Waiver;
  /** For `tfgate approve`. */
  code: string;
  approved_by: string[];
  /** For a waiver of every stack, under the strictest rule. */
  approvals_missing: number;
  /** Whether people can sign in other clones. */
  is_shared: boolean;
}

/** The offers of one commit. */
export interface Publication extends Report {
  commit: string;
  target?: StatusTarget;
  /** In the order of their applies. */
  stacks: { stack: string; offer?: OfferStatus; problem?: Problem }[];
  /** What could not be told about the stacks themselves. */
  remarks: Unchecked[];
}

/** What an apply job made of one stack. */
export interface StackResult {
  stack: string;
  /** "spent": an earlier run applied it. "held": a stack that it depends on was not applied. */
  outcome: "applied" | "no_changes" | "spent" | "held" | "refused" | "failed";
  /** With "held". */
  waits_for?: string[];
  /** With "applied": what did not hold afterwards. */
  problem?: Problem;
}

/** The same for the request that brought the change. `offer` is the plan that the job took up, or made. */
export interface ToldResult extends StackResult {
  offer?: OfferStatus;
}

export function reviewOf(dossier: Dossier, { binding, data_stores }: PlanRecord): PlanReview {
  const fields = Object.entries({ identity: binding.identity, data_stores, ...(binding as object), ...binding.intent });
  const carried = fields.filter(([name]) => !NOT_CARRIED.some((each) => each === name));
  return { ...dossier, ...Object.fromEntries(carried) } as PlanReview;
}

/** Joins the summary's rows with their values, and ranks them. */
export function reviewedValues(
  summary: PlanSummary,
  values: PlanValues & Pick<StoredValues, "for_team" | "given">,
): ReviewedValues {
  const changes = values.changes.map((change, index): ReviewedChange => {
    const { data_store, routine, expected, imported, previous_address } = summary.changes[index] ?? {};
    const marks = { data_store, routine, expected, imported, previous_address };
    return Object.assign({}, change, marks, { values: withoutDigests(change.values) });
  });
  const output_changes = values.output_changes.map((output) => ({ ...output, values: withoutDigests(output.values) }));
  const { access, regions, for_team, given } = values;
  return {
    ...(access && { access }),
    changes: ranked(changes),
    output_changes,
    regions,
    for_team,
    ...(given && { given }),
  };
}

function withoutDigests(values: ShownChange["values"]): ShownChange["values"] {
  return values.some(({ digest }) => digest) ? values.map(({ digest: _digest, ...value }) => value) : values;
}

/** With their values, where the reader has those. */
export function shownRows(
  details: Detailed,
  summary: PlanSummary,
): { changes: ReviewedChange[]; outputs: ShownOutput[] } {
  return {
    changes: details.changes ?? namesOnly(summary),
    outputs: details.output_changes ?? summary.outputs.map((output) => ({ ...output, values: [] })),
  };
}

/** For a reader who has no values. */
export function namesOnly({ changes }: PlanSummary): ReviewedChange[] {
  return ranked(
    changes.map(({ unknown: _unknown, forced_by, ...row }) => ({
      ...row,
      values: [],
      cause: forced_by?.every((path) => !path.includes(" "))
        ? `${forced_by.join(", ")} cannot change in place`
        : forced_by?.[0],
    })),
  );
}

/** No limit may leave it out. */
export function isGrave(change: ReviewedChange): boolean {
  return gravityOf(change) > 0;
}

function gravityOf({ action, data_store, routine, warned, outside, values }: ReviewedChange): number {
  if (data_store) return 4;
  if (action === "delete" || action === "forget" || (action === "replace" && !routine)) return 3;
  return warned ? 2 : Number(outside ?? values.some((value) => value.outside));
}

/** Among equals, the summary's order stays. */
function ranked(changes: ReviewedChange[]): ReviewedChange[] {
  return [...groupBy(changes, gravityOf)].sort(([left], [right]) => right - left).flatMap(([, alike]) => alike);
}

export interface Compared {
  dossier: Dossier;
  values?: StoredValues;
}

export function comparePlans(before: Compared, after: Compared): Since["plan"] {
  const isAlike = before.values && after.values && before.values.for_team === after.values.for_team;
  const entriesOf = ({ dossier: { summary }, values }: Compared): Parameters<typeof replanned>[0] => {
    const { changes, output_changes } = (isAlike && values) || {
      changes: summary.changes,
      output_changes: summary.outputs,
    };
    const outputs = output_changes.map(({ name, ...output }) => ({ address: `output.${name}`, ...output }));
    return [...changes, ...outputs].map((entry) => ({ values: [], ...entry }));
  };
  // Advice that one of them still waited for is neither new nor settled.
  const late = [before, after].flatMap(({ dossier }) => dossier.review.checks.filter(({ pending }) => pending));
  const findingsOf = ({ dossier }: Compared): Finding[] =>
    reportOf(dossier, ...dossier.review.checks.filter(({ step }) => !late.some((each) => each.step === step))).findings;
  const only = (here: Compared, there: Compared): Finding[] => {
    const keyOf = ({ code, address }: Finding): string => `${code} ${address}`;
    const known = new Set(findingsOf(there).map(keyOf));
    return findingsOf(here).filter((finding) => !known.has(keyOf(finding)));
  };
  return {
    changes: replanned(entriesOf(before), entriesOf(after)),
    compared: !isAlike ? "none" : after.values?.for_team ? "shown" : "all",
    new_findings: only(after, before),
    settled_findings: only(before, after),
    cost_before: before.dossier.summary.cost.monthly_change,
  };
}

/** A row for each plan option that was given. The engine reads some var files unasked. */
export function optionRows(plan: PlanReview, values?: StoredValues["given"]): [label: string, value: string][] {
  const { var_files = [], files, targets, replace = [], refresh_only } = plan;
  const { variables = [], backend = [] } = values ?? plan.given ?? {};
  const isNamed = (file: string): boolean =>
    var_files.some((named) => `/${file}`.endsWith(`/${named.replace(/^(\.\.\/)+/, "")}`));
  const unasked = Object.keys(files)
    .filter((file) => !isNamed(file))
    .flatMap((file) => /(?:^|\/)((?:terraform|[^/]*\.auto)\.tfvars(?:\.json)?)$/.exec(file)?.[1] ?? []);
  const rows: [string, string][] = [
    ["Var files", [...new Set([...unasked, ...var_files])].join(", ")],
    ["Variables", variables.join(", ")],
    ["Backend settings", backend.join(", ")],
    ["Targets", targets ? `only ${targets.join(", ")}; the rest of the stack is left out` : ""],
    ["Replace", replace.join(", ")],
    [
      "Refresh only",
      refresh_only ? "the state takes in these changes, which were made outside; no resource is touched" : "",
    ],
  ];
  return rows.filter(([, value]) => value);
}

/** The guards' own, then those of each review step. */
export function allFindings(dossier: Dossier | undefined): Findings {
  return reportOf(dossier ?? {}, ...(dossier?.review.checks ?? []));
}

export type Tone = "good" | "warn" | "bad" | "quiet";

/** Of a review step's status, a criterion's verdict and a team guard's status. */
export const TONES = {
  passed: "good",
  pass: "good",
  held: "good",
  unknown: "warn",
  confirm: "warn",
  failed: "bad",
  fail: "bad",
  not_run: "bad",
} as const;

/** The approver confirms by name each data store that is lost. */
export function approvalCommand(command: string, plan: PlanReview | undefined): string {
  return [command, ...(plan?.data_stores ?? []).map(shellWord)].join(" --confirm ");
}

/** What a person can do at a gate, and the command for each. Approving comes first. */
export function choicesOf({ command, plan, skipped_stages }: Gate): [label: string, command: string][] {
  const approve: [string, string] = ["Approve", approvalCommand(command, plan)];
  // A pipeline's plan is sent back in its pull request.
  const action = actionOf(command);
  if (action.words[0] === "ci") return [approve];
  const named = valuesFor("--delivery", [action])
    .map((id) => ` --delivery ${id}`)
    .join("");
  return [
    approve,
    ["Request changes", `tfgate request-changes${named} "what should change"`],
    ...skipped_stages.map((stage): [string, string] => [`Add ${stage}`, `tfgate reopen${named} ${stage}`]),
  ];
}
