import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { Context } from "../base/context.ts";
import { inputError, messageOf } from "../base/errors.ts";
import { type Finding, type Report, reportOf } from "../base/finding.ts";
import { LIMITS } from "../base/limits.ts";
import { decodeText, readWithin } from "../base/system/files.ts";
import { shellWord } from "../base/wording.ts";
import { withCaveats } from "../checks/cost/caveats.ts";
import { checkBudget, estimate, tablePricer } from "../checks/cost/estimate.ts";
import { infracostPricer } from "../checks/cost/infracost.ts";
import type { GuardInput } from "../checks/guards/guard.ts";
import { runGuards, shortenFindings } from "../checks/guards/run.ts";
import { shortenSummary, summarise } from "../checks/guards/summary.ts";
import { describerOf, policyFacts, priceTable } from "../clouds/facts.ts";
import { regionsOf } from "../clouds/regions-in-use.ts";
import type { PlanValues } from "../formats/changes.ts";
import type { Cost, PlanSummary } from "../formats/plan-summary.ts";
import { type ModuleTree, nodesOf } from "../hcl/module.ts";
import type { StackView } from "../hcl/stack-view.ts";
import type { ModelledView } from "../plan/access/access.ts";
import { shownAccess } from "../plan/access/shown.ts";
import { absentFrom, HOW_TO_EXPORT, notAPlan, type PlanJson, requirePlan, withExactIntegers } from "../plan/json.ts";
import { plannedValues, type Valuation } from "../plan/planned-values.ts";
import { withSensitiveOutputs } from "../plan/remote-states.ts";
import { wordsIn } from "../plan/secrets/disclosure.ts";
import { keyRedactor } from "../plan/secrets/keys.ts";
import { redact } from "../plan/secrets/redact.ts";
import { mapTexts } from "../plan/values.ts";
import { viewOfPlan } from "../plan/view.ts";
import { loadConfig } from "../project/config.ts";
import { findRoot } from "../project/paths.ts";
import { type Review, type ReviewedValues, reviewedValues } from "../report/review.ts";
import { runInfracost } from "../runners/scanners/infracost.ts";
import { readModuleTree } from "../stacks/module-files.ts";
import { withAccess } from "./access.ts";
import { disclosedReport, isForTeam, repositoryWords, sentencesForTeam } from "./audience.ts";
import { otherStacks, sensitiveUpstream } from "./other-stacks.ts";
import { applyPolicies } from "./policy.ts";
import { applyWaivers } from "./waivers/in-force.ts";

interface GuardOptions {
  root?: string;
  /** The parsed output of `show -json`. */
  planJson: unknown;
  /** The stack: absolute, or from `root`. By default the tree's. */
  directory?: string;
  tree?: ModuleTree;
  /** The same with the modules that were downloaded for this plan, whose policies only their source can tell. */
  fetched?: ModuleTree;
  accounts?: StackView["accounts"];
  project?: string;
  /** Instances, resources or modules that may be destroyed or replaced, or `*`. */
  expectedDestroys?: readonly string[];
  /** How this caller's user adds to `expectedDestroys`, as the end of a sentence. */
  howToAllow?: GuardInput["howToAllow"];
  /** List every finding, however many of one kind there are. */
  all?: boolean;
}

export interface GuardedPlan {
  report: Report;
  /** Holds the plan's values, secrets among them. */
  view: ModelledView;
  summary: PlanSummary;
  /** With a `source`, for the team. */
  values(audience: Pick<Valuation, "source" | "seal">): PlanValues;
}

const MOST_OF_A_KIND = 25;

/** Runs the plan guards, the policies and the budget over a plan. Throws when the JSON is not a whole plan. */
export async function guardPlan(context: Context, options: GuardOptions): Promise<GuardedPlan> {
  const {
    root,
    tree,
    expectedDestroys = [],
    howToAllow = (address) => `list ${address} under expected_destroys`,
  } = options;
  const directory = options.directory === undefined ? tree?.path : resolve(root ?? context.cwd, options.directory);
  const plan = requirePlan(options.planJson);
  const view = withAccess({ ...viewOfPlan(plan, options.fetched ?? tree), accounts: options.accounts });
  const input: GuardInput = { plan, view, tree, facts: policyFacts(), expectedDestroys, howToAllow };
  input.others = await otherStacks(input, root, directory);
  const { budget } = await loadConfig(root);
  const { cost, findings: costNotes } = await priceOf(context, input);
  const guarded = reportOf(runGuards(input), checkBudget(cost, budget), { findings: costNotes });
  const { findings, unchecked } = reportOf(
    { ...guarded, findings: await applyWaivers(context, root, guarded.findings, directory) },
    await applyPolicies(context, { root, view, tree, plan, directory, project: options.project }),
  );
  const report = reportOf({ findings: shortenFindings(findings, options.all ? Infinity : MOST_OF_A_KIND), unchecked });
  const withoutSecretKeys = keyRedactor(view, plan);
  const summary = summarise(input, cost);
  const warned = new Set(findings.flatMap(({ severity, address }) => (severity !== "note" && address) || []));
  const values: GuardedPlan["values"] = ({ source, seal }) => {
    // The job that applies works the team's out again, and may have fetched other modules than the one that planned.
    const seen = source && tree ? viewOfPlan(plan) : view;
    const regions = regionsOf(seen);
    const found = plannedValues({
      plan,
      view: seen,
      summary,
      source: source && new Set([...source, ...regions]),
      seal,
      fillsIn: (resource, key, value) => describerOf(resource.type)?.fillsIn?.(resource, key, value) ?? false,
    });
    for (const change of found.changes) {
      if (warned.has(change.address)) change.warned = true;
      change.address = withoutSecretKeys(change.address);
      for (const value of change.values) value.from &&= value.from.map(withoutSecretKeys);
    }
    const words = source && new Set([...source, ...wordsIn(view.resources.map(({ address }) => address))]);
    const access = mapTexts(shownAccess(view.access, { secrets: view.secrets, source: words }), withoutSecretKeys);
    return { ...found, regions, access };
  };
  return { view, values, ...mapTexts({ report, summary }, withoutSecretKeys) };
}

async function priceOf(context: Context, { plan, view }: GuardInput): Promise<{ cost: Cost; findings: Finding[] }> {
  const table = priceTable();
  const byTable = tablePricer(table);
  const findings: Finding[] = [];
  try {
    const output = await runInfracost(context, plan);
    if (output !== undefined) {
      const as_of = context.now().toISOString().slice(0, 10);
      const passedOver: StackView["resources"] = [];
      const pricer = infracostPricer(output, (resource) => {
        passedOver.push(resource);
        return byTable(resource);
      });
      const cost = estimate(view.resources, pricer, { source: "infracost", as_of });
      return { cost: withCaveats(cost, passedOver, table, view), findings };
    }
  } catch (error) {
    context.signal.throwIfAborted();
    findings.push({
      code: "cost/infracost-failed",
      severity: "note",
      summary: `Infracost gave no estimate, so list prices are used: ${redact(messageOf(error), view.secrets)}`,
      fix: "Run `infracost auth login`. Infracost 2 must be recent enough to scan a plan's JSON: run `infracost update`.",
    });
  }
  const cost = estimate(view.resources, byTable, { source: "price-table", as_of: table.as_of });
  return { cost: withCaveats(cost, view.resources, table, view), findings };
}

export interface GuardFileOptions {
  file: string;
  /** The file's content, where the caller has read it already. */
  text?: string;
  /** The module that was planned. With it, findings have lines, and the checks that need the source run too. */
  directory?: string;
  allowDestroy?: readonly string[];
  /** Shorten nothing. */
  all?: boolean;
  /** Also write the plan's review page to this file. */
  out?: string;
}

const MOST_CHANGES = 100;
const DEEPEST = 200;
const HOW_TO_SHRINK = "Split the stack, or plan a part of it with -target.";

/** Guards a file of `show -json` output, in any folder. */
export async function guard(
  context: Context,
  options: GuardFileOptions,
): Promise<Report & Review & ReviewedValues & { file?: string }> {
  const { cwd } = context;
  const { file, text, directory, allowDestroy, all, out } = options;
  const document = parsePlan(text ?? readPlan(resolve(cwd, file), file), file);
  if (isDeeperThan(document, DEEPEST)) throw notAPlan(`${file} is nested more than ${DEEPEST} levels deep.`);
  const planJson = await withSensitiveOutputs(requirePlan(document), () =>
    sensitiveUpstream(resolve(cwd, directory ?? ".")),
  );
  const root = findRoot(resolve(cwd, directory ?? ".")) ?? findRoot(cwd);
  const { engine } = await loadConfig(root);
  const tree = directory === undefined ? undefined : readModuleTree(directory, { cwd, engine });
  if (tree) requireSourceOf(requirePlan(planJson), tree);
  const guarded = await guardPlan(context, {
    root,
    planJson,
    directory: resolve(cwd, directory ?? "."),
    tree,
    expectedDestroys: allowDestroy,
    howToAllow: (address) => `pass --allow-destroy ${/^[\w.-]+$/.test(address) ? address : shellWord(address)}`,
    all: all || out !== undefined,
  });
  const { summary, view } = guarded;
  const source = isForTeam(context) ? await repositoryWords(context, requirePlan(planJson)) : undefined;
  const report = source ? reportOf(disclosedReport(guarded.report, sentencesForTeam(view, source))) : guarded.report;
  const values = reviewedValues(summary, { ...guarded.values({ source }), for_team: source !== undefined });
  const result = { ...report, summary: all ? summary : shortenSummary(summary, MOST_CHANGES), ...values };
  if (out === undefined) return result;
  const { publishGuarded } = await import("./show/guarded.ts");
  const page = await publishGuarded(context, { ...options, out }, { planJson, view, source, report, summary, values });
  return { ...result, findings: shortenFindings(report.findings, all ? Infinity : MOST_OF_A_KIND), file: page };
}

/** The source stands in for the plan's own configuration, so with another module's the faults in that would pass. */
function requireSourceOf(plan: PlanJson, tree: ModuleTree): void {
  const { directory } = tree.module;
  if (nodesOf(tree).some(({ module }) => !module.complete)) {
    const remedy = `\`tfgate check ${shellWord(directory)}\` shows the faults.`;
    throw inputError("plan/wrong-source", `The module in ${directory} cannot be parsed.`, remedy);
  }
  const absent = absentFrom(tree.module, plan.configuration?.root_module ?? {});
  if (!absent) return;
  const remedy = "Name the root module that was planned, as it was then, or leave --source out.";
  throw inputError("plan/wrong-source", `The plan has ${absent}, and the module in ${directory} does not.`, remedy);
}

function readPlan(path: string, file: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw notAPlan(`${file} is a folder, not a plan.`);
  if (stats && stats.size > LIMITS.outputBytes) throw planTooLarge(file);
  const bytes = readWithin(path, LIMITS.outputBytes, HOW_TO_SHRINK);
  if (bytes === undefined) throw inputError("plan/not-found", `There is no file ${file}.`, HOW_TO_EXPORT);
  return planText(bytes, file);
}

export function planTooLarge(file: string): Error {
  return inputError(
    "plan/too-large",
    `${file} is over the limit of ${LIMITS.outputBytes / 2 ** 20} MB.`,
    HOW_TO_SHRINK,
  );
}

/** Of a binary plan, only the mark by which `parsePlan` knows it. */
export function planText(bytes: Buffer, file: string): string {
  return bytes.toString("latin1", 0, 2) === "PK" ? "PK" : decodeText(bytes, file);
}

/** No message quotes the text, as the JSON parser's would: it may hold secrets. */
function parsePlan(text: string, file: string): unknown {
  try {
    return JSON.parse(withExactIntegers(text));
  } catch {
    const start = text.trimStart();
    if (start === "") throw notAPlan(`${file} is empty.`);
    if (text.startsWith("PK")) throw notAPlan(`${file} is a binary plan, not its JSON.`);
    if (start.startsWith('{"@level"')) throw notAPlan(`${file} is the log of \`plan -json\`, not a plan.`);
    if (start.startsWith("{"))
      throw notAPlan(`${file} is not whole JSON: it is cut short, damaged, or has text after it.`);
    throw notAPlan(
      `${file} is not JSON${text.includes('{"format_version"') ? ": there is other text before the plan" : ""}.`,
    );
  }
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  for (const key in value) if (isDeeperThan(value[key as keyof object], levels - 1)) return true;
  return false;
}
