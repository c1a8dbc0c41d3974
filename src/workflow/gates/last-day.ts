import { z } from "zod";
import { inputError } from "../../base/errors.ts";

const DAY_MS = 86_400_000;

/** What a person gave as `--until`, as YYYY-MM-DD. `code` is that of the error for anything else. */
export function lastDay(text: string, now: Date, code: string): string {
  const dayOf = (offset: number): string => new Date(now.getTime() + offset * DAY_MS).toISOString().slice(0, 10);
  const day = /^\d{1,4}d$/.test(text) ? dayOf(Number.parseInt(text, 10)) : text;
  const isDate = z.iso.date().safeParse(day).success;
  if (isDate && day >= dayOf(0)) return day;
  const message = isDate ? `${day} is in the past.` : `"${text}" is not a date.`;
  throw inputError(code, message, `Give the last day, as --until ${dayOf(30)}, or a number of days, as --until 30d.`);
}
