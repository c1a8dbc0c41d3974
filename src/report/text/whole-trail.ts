/** `log --all`, for a reader and for a spreadsheet. */

import { abridged, counted, oneLine, shortened, timeOf } from "../../base/wording.ts";
import { isEmergency, longCodeOf } from "../../engine/state.ts";
import type { Applied, Signature, TrailEntry, TrailReport } from "../../formats/trail.ts";
import { throughText } from "../request.ts";
import { blocks, type Style } from "./style.ts";

const SIGNS: Readonly<Record<string, string>> = { create: "+", update: "~", delete: "-", replace: "-/+" };

export function renderWholeTrail({ entries, ok, problems = [] }: TrailReport, style: Style): string {
  const count = (kind: TrailEntry["kind"]): number => entries.filter((entry) => entry.kind === kind).length;
  const emergencies = entries.filter((entry) => entry.kind === "apply" && isEmergency(entry.approvals)).length;
  const totals = [
    counted(count("apply"), "apply", "applies"),
    emergencies > 0 && `${emergencies} of them in an emergency`,
    count("outside") > 0 && `${counted(count("outside"), "change")} outside tfgate`,
    count("waiver") > 0 && counted(count("waiver"), "waiver"),
  ];
  const faulty = entries.filter((entry) => "problems" in entry && entry.problems?.length).length;
  const verdict = ok
    ? `${style.green("✓")} Each approval met the rules and signers of its time.`
    : style.red(faulty > 0 ? `✗ ${counted(faulty, "record")} did not verify.` : "✗ The trail did not verify.");
  return blocks(
    ...entries.map((entry) => renderEntry(entry, style)),
    ...problems.map(({ message, remedy }) => `${style.red(`✗ ${message}`)}\n  ${remedy}`),
    `${totals.filter(Boolean).join(", ")}. Times are in UTC.${ok === undefined ? "" : `\n${verdict}`}`,
  );
}

export function renderEntry(entry: TrailEntry, style: Style): string {
  const [title, rows] = entry.kind === "apply" ? ofApply(entry, style) : ofOther(entry, style);
  const faults = "problems" in entry ? entry.problems?.map(({ message }) => style.red(`✗ ${message}`)) : [];
  const lines = rows.flatMap(([label, text]) => (text ? `${style.dim(label.padEnd(12))}${text}` : []));
  const stack = entry.stack === "*" ? "every stack" : entry.stack;
  return [`${timeOf(entry.at)}  ${style.bold(stack)}  ${title}`, ...lines, ...(faults ?? [])].join("\n  ");
}

type Described = [title: string, rows: [label: string, text: string | false | undefined][]];

function ofApply(applied: Applied, style: Style): Described {
  const { outcome, approvals, reviews = [], commit, passed, changes, waivers, rules } = applied;
  const given = approvals.find(({ emergency }) => emergency);
  const said = {
    applied: "applied",
    unsettled: "applied, and unsettled",
    failed: "failed",
    unfinished: "no end recorded",
  };
  const title = [
    given && style.red(style.bold("EMERGENCY")),
    (outcome === "applied" ? style.green : style.yellow)(said[outcome]),
    style.dim(`${applied.delivery}, plan ${longCodeOf(applied.plan)}`),
  ];
  const listed = changes.map(({ action, address }) => `${SIGNS[action] ?? action} ${address}`);
  return [
    title.filter(Boolean).join("  "),
    [
      ["Request", shortened(oneLine(applied.request), 300)],
      ["Asked by", applied.requested_by.join(", ")],
      [
        "Approved",
        `${approvals.map(signatureText).join("; ") || "by nobody"} (${applied.approvals_required} required)`,
      ],
      ["Emergency", given && shortened(oneLine(given.emergency ?? ""), 300)],
      ["Passed", passed?.join(", ")],
      ["Reviewed", given && (reviews.map(signatureText).join("; ") || style.red("not yet"))],
      ["Applied by", applied.applied_by],
      [
        "Commit",
        commit ? `${commit.slice(0, 12)}${applied.uncommitted ? ", with uncommitted changes" : ""}` : "not recorded",
      ],
      ["Changed", abridged(listed, 8) || "no resource"],
      ["Waivers", [...new Set(waivers.map(({ id, code }) => `${id} (${code})`))].join(", ")],
      ["Rules", rules !== undefined && (rules ? `as of ${rules.slice(0, 12)}` : "none had been committed")],
    ],
  ];
}

function ofOther(entry: Exclude<TrailEntry, Applied>, style: Style): Described {
  if (entry.kind === "outside") {
    const { since, state } = entry;
    const text = `from serial ${state.before} to ${state.after}, some time after ${timeOf(since)}`;
    return [style.red(style.bold("CHANGED OUTSIDE tfgate")), [["State", text]]];
  }
  const { kind, id, code, address, until, by, reason, approvals } = entry;
  return [
    `${style.yellow(kind === "waiver" ? "waiver" : "end of waiver")}  ${style.dim(id)}`,
    [
      ["Of", `${code} for ${address ?? "every resource"}, until ${until}`],
      ["By", by],
      ["Reason", shortened(oneLine(reason), 300)],
      ["Approved", approvals.map(signatureText).join("; ")],
    ],
  ];
}

function signatureText({ by, at, signed, through }: Signature): string {
  return `${by}, ${signed ? "signed" : "unsigned"} ${timeOf(at)}${through ? ` ${throughText(through)}` : ""}`;
}

const COLUMNS = [
  ...["at", "kind", "stack", "outcome", "delivery", "request", "requested_by", "approved_by", "approved_at", "signed"],
  ...["approvals_required", "emergency", "reviewed_by", "applied_by", "commit", "uncommitted", "plan", "changes"],
  ...["waivers", "passed", "verified", "signed_in_advance"],
] as const;

/** RFC 4180. Several things in one cell are parted by semicolons. */
export function renderCsv({ entries }: TrailReport): string {
  const rows = entries.map((entry) => {
    const cells: Partial<Record<(typeof COLUMNS)[number], unknown>> = { ...entry, ...cellsOf(entry) };
    return COLUMNS.map((name) => [cells[name] ?? []].flat().join("; "));
  });
  return [COLUMNS, ...rows].map((row) => row.map(cell).join(",")).join("\n");
}

function cellsOf(entry: TrailEntry): object {
  if (entry.kind === "outside") return { changes: `serial ${entry.state.before} to ${entry.state.after}` };
  const { approvals, problems } = entry;
  const common = {
    approved_by: approvals.map(({ by }) => by),
    approved_at: approvals.map(({ at }) => at),
    signed: approvals.map(({ signed }) => signed),
    verified: problems && (problems.map(({ message }) => `no: ${message}`).join(" ") || "yes"),
  };
  if (entry.kind !== "apply") {
    const { id, code, address = "every resource", until, by, reason } = entry;
    return { ...common, request: reason, requested_by: by, waivers: `${id} ${code} for ${address} until ${until}` };
  }
  return {
    ...common,
    emergency: approvals.flatMap(({ emergency }) => emergency ?? []),
    signed_in_advance: approvals.flatMap(({ by, through }) => (through ? `${by} ${throughText(through)}` : [])),
    reviewed_by: entry.reviews?.map(({ by }) => by),
    changes: entry.changes.map(({ action, address }) => `${action} ${address}`),
    waivers: [...new Set(entry.waivers.map(({ id, code }) => `${id} ${code}`))],
  };
}

/** A spreadsheet would run what begins like a formula, also after a semicolon where that parts its cells. */
function cell(text: string): string {
  const plain = oneLine(text).replace(/(^|;)(?=\s*[=+@-])/g, "$1'");
  return /[",;]/.test(plain) ? `"${plain.replaceAll('"', '""')}"` : plain;
}
