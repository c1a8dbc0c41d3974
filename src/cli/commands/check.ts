import { EXIT } from "../../base/errors.ts";
import { renderReport } from "../../report/text/findings.ts";
import { check } from "../../workflow/check.ts";
import { defineQuery } from "../command.ts";
import { sarifOf } from "../views/sarif.ts";

export const command = defineQuery({
  name: "check",
  summary: "Find the mistakes in modules at once, with no init and no credentials",
  operands: "[DIR...]",
  options: {
    recursive: { help: "Check every module below each DIR" },
    full: { help: "Also run fmt, tflint, checkov, validate and a plan in the sandbox" },
    strict: { help: "Fail when something could not be checked" },
    "var-file": { help: "Read variables from this file too", value: "FILE", repeatable: true },
    format: { help: "How to print the findings", value: "NAME", choices: ["text", "json", "sarif"] },
  },
  unless: ({ full }) => full,
  run: (context, { operands, options: { recursive, full, strict, "var-file": varFiles } }) =>
    check(context, { directories: operands, varFiles, recursive, full, strict }),
  render(report, style, { operands, options: { format = "text" } }) {
    if (format === "text") return renderReport(report, style);
    return JSON.stringify(format === "sarif" ? sarifOf(report, operands[0]) : report, null, 2);
  },
  exitCode: ({ ok }) => (ok ? EXIT.ok : EXIT.findings),
});
