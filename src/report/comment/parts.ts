/** In a comment, text from a change stands only in code, where it is neither markup nor a mention. */

import { printable } from "../../base/inert.ts";
import { counted } from "../../base/wording.ts";
import { signedDollars } from "../../checks/cost/estimate.ts";
import { CONCERNS } from "../../clouds/sentences.ts";
import type { OfferStatus } from "../review.ts";
import { besidesChanges } from "../text/review.ts";

const MOST_CODES = 20;
const UNTRIED: Readonly<Record<string, string>> = { not_run: "has not run on", not_comparable: "not comparable with" };

/** The counts, and in bold whatever calls for a closer look. */
export function planCell({ plan, access, after }: OfferStatus): string {
  const { add, change, destroy } = plan.summary.counts;
  const concerns = new Set(access?.gained.flatMap(({ concern }) => (concern ? CONCERNS[concern] : [])));
  const { follows = "", verdict = "ran" } = plan.promotion ?? {};
  const warnings = [
    plan.data_stores.length > 0 && "data is lost",
    concerns.size > 0 && `new access: ${[...concerns].join("; ")}`,
    ...besidesChanges(plan.summary),
    verdict in UNTRIED && `${UNTRIED[verdict]} ${code(follows)}`,
  ];
  return [
    `+${add} ~${change} -${destroy}`,
    ...warnings.flatMap((warning) => (warning ? `**${warning}**` : [])),
    ...(after ? [`after ${codes(after)}`] : []),
  ].join(", ");
}

export function costCell({ plan }: OfferStatus): string {
  const { monthly_change, unpriced } = plan.summary.cost;
  if (monthly_change === null) return "not known";
  return `${monthly_change === 0 ? "no change" : `${signedDollars(monthly_change)} a month`}${unpriced.length > 0 ? `, ${unpriced.length} unpriced` : ""}`;
}

export function approvalCell(offer: OfferStatus): string {
  const { approved_by, approvals_missing: missing, in_advance, emergency } = offer;
  const signers = approved_by.map((name) => {
    const { through } = in_advance.find(({ by }) => by === name) ?? {};
    const how = through?.standing
      ? `standing approval ${code(through.standing)}`
      : through && (through.forecast ? "for its forecast" : "kept from an earlier plan");
    return `${code(name)}${how ? ` (${how})` : ""}`;
  });
  const wanted = `needs ${counted(missing, signers.length > 0 ? "more signature" : "signature")}: \`tfgate ci show ${offer.code}\``;
  return [
    signers.length > 0 && `signed by ${signers.join(", ")}${emergency ? " **in an emergency**" : ""}`,
    missing > 0 && wanted,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Empty where no signature is missing. */
export function howToSign(offers: readonly OfferStatus[]): string {
  const waiting = offers.flatMap((offer) => (offer.approvals_missing > 0 ? offer.code : []));
  if (waiting.length === 0) return "";
  const command = waiting.length <= MOST_CODES ? waiting.join(" ") : "CODE...";
  return `To sign, run \`tfgate approve ${command}\` in your own clone. It verifies each plan, which this comment cannot, and shows it to you.`;
}

/** As many of the rows as fit. Empty without any. */
export function markdownTable(titles: readonly string[], rows: readonly string[][], mostBytes: number): string {
  const line = (cells: readonly string[]): string => `| ${titles.map((_title, at) => cells[at] ?? "").join(" | ")} |`;
  const lines = fitted(rows.map(line), mostBytes, (left) => line([`and ${left} more: see the job's log`]));
  return rows.length > 0 ? [line(titles), `${"|---".repeat(titles.length)}|`, ...lines].join("\n") : "";
}

export function code(text: string): string {
  const shown = [...printable(text)].slice(-100).join("");
  return `<code>${shown.replace(/[^a-z\d/ -]/giu, (character) => `&#${character.codePointAt(0)};`)}</code>`;
}

export function codes(texts: readonly string[], most = 3): string {
  const shown = texts.slice(0, most).map(code).join(", ");
  return texts.length > most ? `${shown} and ${texts.length - most} more` : shown;
}

/** Indented, since no text can close such a block. */
export function codeBlock(text: string, mostBytes: number): string {
  const lines = printable(text)
    .split("\n")
    .map((line) => `    ${line}`);
  return fitted(lines, mostBytes, (left) => `    and ${counted(left, "more line")}`).join("\n");
}

/** The first lines, and one that counts the rest. */
function fitted(lines: readonly string[], mostBytes: number, rest: (left: number) => string): string[] {
  let bytes = Buffer.byteLength(rest(lines.length));
  const over = lines.findIndex((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes > mostBytes;
  });
  return over < 0 ? [...lines] : [...lines.slice(0, over), rest(lines.length - over)];
}
