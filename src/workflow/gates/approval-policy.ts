import type { Finding } from "../../base/finding.ts";
import type { ApprovalRule, Config } from "../../formats/config/index.ts";
import type { PlanBinding, StackBinding, Target } from "../../formats/records.ts";
import { liesIn } from "../../project/paths.ts";
import { wordsOfFiles } from "../../stacks/stack.ts";

type Demands = Omit<ApprovalRule, "directories" | "environment" | "plan_role" | "apply_role">;

export interface ApprovalPolicy extends Demands {
  notes: Finding[];
  /** Whether what was signed before the plan was made can count. Only a pipeline's apply holds a plan against that. */
  inAdvance?: boolean;
}

/** By name. */
export function rulesCovering(
  { approvers }: Config,
  { directory = "", workspace }: Partial<StackBinding>,
): [string, ApprovalRule][] {
  return Object.entries(approvers).filter(
    ([name, { directories }]) =>
      name === workspace || directory.split("/").includes(name) || directories.some((each) => liesIn(directory, each)),
  );
}

/**
 * What a plan's approval takes: the strictest of the rules that cover its stack. The environment that a delivery names
 * is its author's word, as a backend file's name is, so it can add a rule but never stands in for one. A pipeline's plan is always signed.
 */
export function approvalPolicy(
  config: Config,
  { stack, target }: { stack?: Partial<StackBinding>; target: Target },
  { change }: Pick<PlanBinding, "change">,
): ApprovalPolicy {
  const { directory = "", environment } = stack ?? {};
  const claimed = [environment, ...wordsOfFiles(stack?.backend_config)];
  const all = target === "real" || change ? Object.entries(config.approvers) : [];
  const covering = all.length > 0 ? rulesCovering(config, stack ?? {}) : [];
  const isUncovered = covering.length === 0 && all.length > 0;
  const holding = isUncovered ? all : [...covering, ...all.filter(([name]) => claimed.includes(name))];
  const rules = strictestOf(holding.map(([, rule]) => rule));
  const note: Finding = {
    code: "approval/no-rule",
    severity: "warning",
    summary: `No rule under approvers covers ${directory}, so the strictest of them all holds.`,
    fix: "List its folder under a rule's directories in .tfgate/config.yaml.",
  };
  return {
    ...rules,
    signed: rules.signed || change !== undefined,
    self_approval: holding.length > 0 ? rules.self_approval : change === undefined,
    notes: isUncovered ? [note] : [],
    inAdvance: change !== undefined,
  };
}

export function strictestOf(rules: readonly Demands[]): ApprovalPolicy {
  const limits = rules.flatMap((rule) => rule.expires_after_hours ?? []);
  // A rule that its stack's author can meet alone, such as a mild floor, has no say in who may pass the others.
  const binding = rules.filter((rule) => rule.emergency.length > 0 || needsOthers(rule));
  return {
    count: Math.max(1, ...rules.map(({ count }) => count)),
    signed: rules.some(({ signed }) => signed),
    self_approval: rules.every(({ self_approval }) => self_approval),
    expires_after_hours: limits.length > 0 ? Math.min(...limits) : undefined,
    emergency: (binding[0]?.emergency ?? []).filter((name) => binding.every((rule) => rule.emergency.includes(name))),
    promoted: rules.some(({ promoted }) => promoted),
    notes: [],
  };
}

export function needsOthers({ count, self_approval }: Pick<ApprovalRule, "count" | "self_approval">): boolean {
  return count > 1 || !self_approval;
}
