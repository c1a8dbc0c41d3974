import { EXIT } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { renderReport } from "../../report/text/findings.ts";
import { renderChanges } from "../../report/text/review.ts";
import { blocks, wrapped } from "../../report/text/style.ts";
import { guard, planText, planTooLarge } from "../../workflow/guard.ts";
import { defineQuery, usageError } from "../command.ts";
import { sarifOf } from "../views/sarif.ts";

const INPUT = "The input";

export const command = defineQuery({
  name: "guard",
  summary: "Find what is dangerous in a plan, from `show -json` (- reads stdin)",
  operands: "PLAN.json",
  options: {
    "allow-destroy": {
      help: "This instance, resource or module may be destroyed or replaced",
      value: "ADDRESS",
      repeatable: true,
    },
    source: { help: "The module that was planned, for lines and exact references", value: "DIR" },
    all: { help: "List every change and finding of a large plan" },
    out: { help: "Also write the plan's review page, one self-contained HTML file", value: "FILE" },
    format: { help: "How to print the findings", value: "NAME", choices: ["text", "json", "sarif"] },
  },
  async run(context, { operands: [file = ""], options: { "allow-destroy": allowDestroy, source, all, out } }) {
    const given = file === "-" ? { file: INPUT, text: await readInput() } : { file };
    return guard(context, { ...given, directory: source, allowDestroy, all, out });
  },
  render(result, style, { options: { format = "text", all, source } }) {
    if (format !== "text") return JSON.stringify(format === "sarif" ? sarifOf(result, source) : result, null, 2);
    const place = result.regions.length > 0 ? `, in ${result.regions.join(", ")}` : "";
    const changes = renderChanges(
      result,
      { style, width: process.stdout.columns || undefined, isWhole: all, elsewhere: "--all" },
      place,
    );
    const page = result.file && `The review page is ${style.cyan(result.file)}`;
    return blocks(wrapped(blocks(changes, renderReport(result, style)), process.stdout), page);
  },
  exitCode: ({ ok }) => (ok ? EXIT.ok : EXIT.findings),
});

async function readInput(): Promise<string> {
  if (process.stdin.isTTY) throw usageError("guard", "Nothing is piped in. Pipe `tofu show -json tfplan` into it.");
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of process.stdin) {
    length += chunk.length;
    if (length > LIMITS.outputBytes) throw planTooLarge(INPUT);
    chunks.push(chunk);
  }
  return planText(Buffer.concat(chunks), INPUT);
}
