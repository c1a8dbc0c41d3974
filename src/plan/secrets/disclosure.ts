/**
 * Who may see a value. Nobody sees a secret. A person's own machine sees all else; the team sees identifiers and what
 * stands in the source; files that get committed hold only names and gists.
 */

import type { Finding } from "../../base/finding.ts";
import { memoised } from "../../base/memoised.ts";
import { counted, shortened } from "../../base/wording.ts";
import { type StackView, UNKNOWN } from "../../hcl/stack-view.ts";
import { isPlainWord, isWordOfMessages } from "./plain-words.ts";
import { REDACTED, redact, secretsOf } from "./redact.ts";

export interface Audience {
  secrets?: readonly string[];
  /** Only for the team: the `wordsIn` the source. */
  source?: ReadonlySet<string>;
}

const FROM_A_TOOL =
  /^(?:terraform\/(?:error|warning|crashed|unreadable-plan|provider-unavailable)|backend\/(?:write-failed|unreachable|push-failed)|sandbox\/not-emulated|checkov\/cannot-read|cost\/infracost-failed|plan\/review-incomplete|rehearsal\/not-applied)$|^(?:tflint|tool)\//;
const NAMES_ONLY =
  /^(?:sensor\/|checkov\/CKV|policy\/unpinned-|rehearsal\/(?:not-)?shown$|sandbox\/(?:not-tried|untested)$|terraform\/(?:plan-time-code|apply-stopped)$|task\/(?:not-declared|nothing-changed)$|plan\/(?:destroy|replace|forget|rename|partial|not-settled)$)/;

const WORD = /[^\s"'`,()[\]{}]+/g;
const IDENTIFIERS: readonly RegExp[] = [
  /^(-?\d{1,12}|true|false|\*|all|tcp|udp|icmp|icmpv6|\d{1,5}-\d{1,5}|\d{1,3}(\.\d{1,3}){1,3}(\/\d{1,2})?)$/i,
  /^([\da-f]{0,4}:){2,7}[\da-f]{0,4}\/\d{1,3}$/i,
  /^arn:aws[a-z-]*:[a-z\d-]+:[a-z\d-]*:(\d{12}|aws)?:[\w/:.*@+=,-]+$/,
  /^(vpc|subnet|sgr?|i|igw|nat|rtb|eni|ami|vol|eipalloc|acl|vpce|lt|snap|pl)-([\da-f]{8}|[\da-f]{17})$/,
  /^[a-z]{2}(-gov)?-(north|south|central|(north|south)?(east|west))-\d[a-z]?$/,
  /^(db\.|cache\.)?[a-z]{1,3}\d[a-z-]{0,7}\.(nano|micro|small|medium|\d{0,3}x?large|metal)$/,
  /^(Standard|Basic|Premium)_[A-Z]{1,3}\d{0,3}[a-z]{0,5}(_v\d)?$/,
];
/** What a sentence has besides: amounts, ports, actions, punctuation, and ARNs and sizes as an error quotes them. */
const PART_OF_A_SENTENCE =
  /^(?:[-+$]?\d{1,12}(?:[.,]\d{1,6})?%?|(?:\d{1,3}\.){3}\d{1,3}[/:]\d{1,5}|arn:aws[\w-]*:\S+|Standard_[A-Z]\w{1,16}|(?:tcp|udp)\/[\d-]{1,11}|[a-z\d-]{2,30}:(?:\*|(?:[A-Z][a-z]+){1,8}\*?)|\W{1,3})$/;
const ERROR_CODE = /(?:\bapi error |\bcode"?[ =:]{1,3}"?|: (?=[\w.]{1,80}: ))([a-z][a-z\d.]{2,80})\b/gi;
const ENGINE_FLAG = /^-(?:var|var-file|target|exclude|replace|upgrade|reconfigure|migrate-state|lock=false)$/;
const STATUS = /\b(?:status ?code|unexpected status|googleapi: Error)[ =:]{1,2}(\d{3})\b/i;

/** A person's own machine. Source has no marks, so its secrets are those known by name. */
export const audienceOf = memoised(
  ({ origin, secrets = [], resources, providers, outputs }: StackView): Audience => ({
    secrets: origin === "source" ? [...secrets, ...secretsOf([resources, providers, outputs])] : secrets,
  }),
);

/** A value as an audience may see it, by its mark: unknown, secret or known. Of a text, only the secret part goes. */
export function disclose(value: string | number | boolean | typeof UNKNOWN, audience: Audience): string {
  if (value === UNKNOWN) return "(not known yet)";
  const { secrets = [] } = audience;
  const [text, cleaned] = [String(value), cleanedTexts(secrets)];
  const clean = cleaned.get(text) ?? redact(text, secrets);
  cleaned.set(text, clean);
  if (typeof value !== "string" || maySee(text, audience)) return clean;
  return clean === text ? lengthOf(text) : REDACTED;
}

/** For what an expression made, which can cut a secret up or change its case. */
export function discloseDerived(text: string, audience: Audience): string {
  const part = text.toLowerCase();
  const isPart = part.length >= 4 && audience.secrets?.some((secret) => secret.toLowerCase().includes(part));
  return isPart ? REDACTED : disclose(text, audience);
}

/** For texts that tfgate puts together from the parts of values, which may be the parts of a secret document. */
export function discloseComposed(
  { secrets = [], source }: Audience,
  isInClear: (word: string) => boolean = () => false,
): (text: string) => string {
  const [whole, shown] = [secrets.join("\n"), new Map<string, string>()];
  const isPart = (word: string): boolean =>
    word.length >= 4 &&
    whole.includes(word) &&
    !isPlainWord(word) &&
    !/^[a-z\d-]+:[A-Z][A-Za-z]+$/.test(word) &&
    !isInClear(word);
  const show = (text: string): string => {
    const clean = redact(text, secrets);
    const safe = whole ? clean.replace(WORD, (word) => (isPart(coreOf(word)) ? REDACTED : word)) : clean;
    if (!source) return safe;
    // An address may go on with a path, as that of a bucket's objects does.
    const byStep = (word: string): string => word.replace(/[^/]+/g, (step) => forTeam(step, source));
    return safe.replace(WORD, (word) => (/^[\w.-]*\/[^:]*\*$/.test(word) ? byStep(word) : forTeam(word, source)));
  };
  return (text) => shown.get(text) ?? (shown.set(text, show(text)).get(text) as string);
}

/** For the instance keys of the addresses in a text. The words around them stay readable. */
export function discloseKeys(text: string, secrets: readonly string[]): string {
  return text.includes('["')
    ? text.replace(/(?<=\[)"(?:[^"\\]|\\.)*"(?=\])/g, (key) => disclose(key, { secrets }))
    : text;
}

/** The mark of a secret goes with its value, since providers copy values and drop the mark. Plans repeat the others. */
const cleanedTexts = memoised((secrets: readonly string[]) => new Map(secrets.map((secret) => [secret, REDACTED])));

/** Whether an audience may see a text that is no secret. */
export function maySee(text: string, { source }: Audience): boolean {
  return !source || text === "" || source.has(text) || IDENTIFIERS.some((shape) => shape.test(text));
}

/** The words of texts, their lines, and each piece between quotes. */
export function wordsIn(texts: Iterable<string>): Set<string> {
  const words = new Set<string>();
  for (const text of texts) {
    for (const word of text.match(WORD) ?? []) words.add(coreOf(word));
    for (const name of text.match(/[\w-]+/g) ?? []) words.add(name);
    for (const piece of text.match(/[^"\n]+/g) ?? []) words.add(piece);
    for (const line of text.split("\n")) words.add(line.trim());
  }
  return words;
}

/**
 * Nothing marks the values in a message, so the team sees it word by word, and plain words too. In tfgate's own
 * sentences only the words of a plan's `values` are in doubt.
 */
export function forTeam(text: string, source: ReadonlySet<string>, values?: ReadonlySet<string>): string {
  const isShown = (word: string): boolean => maySee(word, { source }) || PART_OF_A_SENTENCE.test(word);
  const isPublic = (word: string): boolean =>
    isShown(word) ||
    isPlainWord(word) ||
    (!values && (isErrorCode(word) || isWordOfMessages(word) || ENGINE_FLAG.test(word))) ||
    word.split(/[.=]/).every((part) => source.has(part) || isPlainWord(part) || /^\d{1,3}$/.test(part));
  return text
    .replace(/(?<=")[^"\s][^"]{0,200}(?=")/g, (quoted) => {
      // In quotes, even plain words are a value.
      const words = (quoted.match(WORD) ?? []).map(coreOf);
      const isQuotedValue = values && words.length > 0 && words.every((word) => values.has(word));
      return isQuotedValue && !words.every(isShown) ? lengthOf(quoted) : quoted;
    })
    .replace(WORD, (word, at: number, whole: string) => {
      const core = coreOf(word);
      return core === "" ||
        (word === "root" && whole.startsWith("root module", at)) ||
        (values && !isValue(core, values)) ||
        isPublic(core)
        ? word
        : lengthOf(core) + word.slice(core.length);
    });
}

/** A path ends in a key, which may be one. */
function isValue(word: string, values: ReadonlySet<string>): boolean {
  return values.has(word) || (word.includes(".") && values.has(word.slice(word.indexOf(".") + 1)));
}

export function isFromTool({ code }: Pick<Finding, "code">): boolean {
  return FROM_A_TOOL.test(code);
}

/** Whether it is tfgate's own words around names and counts. */
export function holdsOnlyNames({ code }: Pick<Finding, "code">): boolean {
  return NAMES_ONLY.test(code);
}

/** For files that get committed: a tool's headline in plain words, and the name and status of its error. */
export function gistOf(finding: Pick<Finding, "code" | "summary">): string {
  if (!isFromTool(finding)) return "";
  const { summary } = finding;
  const headline = (summary.split(/: |\. /, 1)[0] ?? "").replace(/\([^()]*\)|"[^"]*"|'[^']*'/g, " ");
  const words = (headline.match(WORD) ?? []).map((word) => word.replace(/[.:]$/, "")).filter(isPlainWord);
  const codes = [...summary.matchAll(ERROR_CODE)].map(([, code = ""]) => code).filter(isErrorCode);
  const status = STATUS.exec(summary)?.[1];
  const parts = [words.slice(0, 12).join(" "), ...new Set(codes), status && `status ${status}`];
  return shortened(parts.filter(Boolean).join(", "), 200);
}

export function lengthOf(text: string): string {
  return `(${counted([...text].length, "character")})`;
}

function coreOf(word: string): string {
  return word.replace(/[.:;!?…]{1,3}$/, "");
}

/** Such as InvalidGroup.NotFound: words run together, most of them plain. */
function isErrorCode(word: string): boolean {
  const humps = word.split(/\.|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/);
  const plain = humps.filter((hump) => hump.length > 1 && isPlainWord(hump)).join("");
  return /^[A-Z][A-Za-z\d.]+$/.test(word) && humps.length > 1 && plain.length >= word.length * 0.7;
}
