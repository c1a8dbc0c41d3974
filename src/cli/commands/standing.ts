import { oneLine } from "../../base/wording.ts";
import type { StandingRule } from "../../formats/standing.ts";
import { blocks, type Style, table } from "../../report/text/style.ts";
import { addStanding, listStanding, revokeStanding } from "../../workflow/standing.ts";
import { APPROVAL_OPTIONS, type CommandGroup, defineCommand, REVOCATION_OPTIONS, usageError } from "../command.ts";

function renderRule(title: string, rule: StandingRule, style: Style): string {
  const rows = [
    ["Stacks", rule.stacks.join(", ")],
    ["A plan may", rule.actions.join(", ")],
    ["When", oneLine(rule.when)],
    ["Until", rule.until],
    ["Signed by", rule.by],
    ["Reason", rule.reason],
  ];
  return blocks(
    table(
      title,
      rows.filter(([, text]) => text),
      style,
    ),
  );
}

const add = defineCommand({
  name: "standing add",
  summary: "Sign, in advance, each pipeline's plan whose changes all meet a condition",
  operands: "NAME",
  options: {
    stack: { value: "NAME", repeatable: true, help: "A stack that it holds for (required)" },
    when: { value: "CEL", help: "What each change must meet (required)" },
    until: { value: "DATE", help: "The last day as YYYY-MM-DD, or a number of days as 30d (required)" },
    also: { value: "ACTION", repeatable: true, choices: ["create", "move"], help: "What it covers besides updates" },
    reason: { value: "TEXT", help: "Why, for the record" },
    key: APPROVAL_OPTIONS.key,
  },
  run(context, { operands: [name = ""], options: { stack: stacks, when, until, also, ...options } }) {
    if (stacks.length === 0 || when === undefined || until === undefined)
      throw usageError("standing add", "A standing approval needs --stack, --when and --until.");
    return addStanding(context, { ...options, name, stacks, when, until, also: also as StandingRule["actions"] });
  },
  render: ({ rule, file }, style) =>
    blocks(
      renderRule(`Signed the standing approval ${rule.name}`, rule, style),
      `Merge ${file} in a request of its own. To take it back: tfgate standing revoke ${rule.name}`,
    ),
});

const list = defineCommand({
  name: "standing list",
  summary: "List the standing approvals, and whether each counts",
  run: listStanding,
  render: ({ standing }, style) =>
    blocks(
      ...standing.map(({ name, rule, problem }) => {
        const title = problem ? `${name} does not count. ${style.yellow(problem)}` : `${name} is in force.`;
        return rule ? renderRule(title, rule, style) : style.bold(title);
      }),
    ) || "There are no standing approvals.",
});

const revoke = defineCommand({
  name: "standing revoke",
  summary: "End a standing approval at once",
  operands: "NAME",
  options: { reason: REVOCATION_OPTIONS.reason },
  run: (context, { operands: [name = ""], options }) => revokeStanding(context, { ...options, name }),
  render: ({ revoked, file }) =>
    `Revoked the standing approval ${revoked}. It counts for no plan from now on.${file ? `\nCommit the deletion of ${file}.` : ""}`,
});

export const command: CommandGroup = {
  name: "standing",
  summary: "Approve routine changes in advance, by a signed condition",
  subcommands: [add, list, revoke],
  fallback: "list",
};
