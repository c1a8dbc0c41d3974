import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Context, type StepOutcome, withStep } from "../base/context.ts";
import { inputError, isTfgateError, type Problem, toolError } from "../base/errors.ts";
import { isError } from "../base/finding.ts";
import { abridged, shellWord } from "../base/wording.ts";
import type { Difference } from "../checks/drift/differences.ts";
import { type DriftFinding, driftFinding } from "../checks/drift/differences.ts";
import { adoption, exclusiveRules } from "../checks/drift/edits.ts";
import type { Target } from "../formats/records.ts";
import type { Module } from "../hcl/module.ts";
import type { StackView } from "../hcl/stack-view.ts";
import type { SourceFile } from "../hcl/syntax.ts";
import { forTeam } from "../plan/secrets/disclosure.ts";
import { redactPasted } from "../plan/secrets/pasted-secrets.ts";
import { loadConfig } from "../project/config.ts";
import { openDeliveryOf, stackTaken } from "../project/deliveries.ts";
import { requireRoot } from "../project/paths.ts";
import { withWorkspaceLock } from "../project/scaffold.ts";
import { readingOnce } from "../stacks/disk.ts";
import { nameOfStack } from "../stacks/stack.ts";
import { isForTeam, repositoryWords, sentencesForTeam } from "./audience.ts";
import { type Delivery, withDelivery } from "./delivery/delivery.ts";
import { keepCode } from "./delivery/earlier-code.ts";
import { codeOfDelivery, snapshotOf } from "./delivery/snapshot.ts";
import { sharingStacks } from "./delivery/stack.ts";
import { type DriftScope, type Inspection, inspect, type Subject, subjectsOf } from "./drift/inspect.ts";
import { sideBySide } from "./drift/side-by-side.ts";
import { type PlanReport, plan } from "./plan.ts";
import { withRole } from "./roles.ts";
import { openForStack } from "./start.ts";
import { statusReport } from "./status.ts";
import { exchange } from "./trail/record.ts";
import { applyWaivers } from "./waivers/in-force.ts";

export interface StackDrift {
  directory: string;
  workspace: string;
  /** Of a folder that serves several stacks through backend files. */
  variant?: string;
  target: Target;
  status: "clean" | "drifted" | "destroyed" | "unchecked";
  /** Errors are drift. */
  findings: DriftFinding[];
  /** Why it is unchecked. */
  problem?: Problem;
}

export interface DriftReport {
  /** Null when none was found, but a stack could not be checked. */
  drift: boolean | null;
  stacks: StackDrift[];
  /** The delivery that was opened. */
  delivery?: PlanReport;
}

export function wayOf(flags: Partial<Record<Way, boolean>>): Way | undefined {
  const [way, other] = (["revert", "adopt"] as const).filter((name) => flags[name]);
  if (other) throw inputError("usage/invalid", "--revert and --adopt exclude each other.", "Give one of them.");
  return way;
}

/** Compares stacks with their clouds. A query, unless `way` opens a delivery for one stack's drift. */
export async function drift(outer: Context, options: DriftScope & { way?: Way } = {}): Promise<DriftReport> {
  const { way } = options;
  const root = requireRoot(outer.cwd);
  const subjects = await subjectsOf(outer, root, options);
  if (way && subjects.length > 1) {
    const message = `--${way} takes one stack, and there are several: ${abridged(subjects.map(({ stack }) => nameOfStack(stack)))}.`;
    throw inputError("usage/invalid", message, "Name its directory, and its --workspace if it has several.");
  }
  const knowsAll = subjects.every(({ target }) => target !== "real") || (await exchange({ ...outer, cwd: root }));
  let delivery: PlanReport | undefined;
  let done = 0;
  const describe = ({ result: { status } }: { result: StackDrift }): StepOutcome => ({
    status: status === "drifted" || status === "unchecked" ? "failed" : "success",
    detail: subjects.length > 1 ? `${status}, ${++done} of ${subjects.length}` : status,
  });
  const stacks = await sideBySide(outer, root, subjects, (subject) =>
    sharingStacks(outer, async (context) => {
      const work = (): ReturnType<typeof check> =>
        readingOnce(() => check(context, root, subject, { isAlone: subjects.length === 1, knowsAll }));
      const { result, inspection } = await withStep(context.io, nameOfStack(subject.stack), work, describe);
      if (way && inspection && result.status === "drifted")
        delivery = await settle(context, root, { ...subject, ...inspection, way });
      return result;
    }),
  );
  const has = (wanted: StackDrift["status"]): boolean => stacks.some(({ status }) => status === wanted);
  return { drift: has("drifted") || (has("unchecked") && null), stacks, delivery };
}

/** The inspection keeps only the differences that are drift, and that nobody waived. */
async function check(
  context: Context,
  root: string,
  subject: Subject,
  { isAlone, knowsAll }: { isAlone: boolean; knowsAll: boolean },
): Promise<{ result: StackDrift; inspection?: Inspection }> {
  const { directory, workspace, variant } = subject.stack;
  const bare = { directory, workspace, ...(variant && { variant }), target: subject.target, findings: [] };
  try {
    const look = (within: Context): ReturnType<typeof inspect> => inspect(within, root, subject);
    const role = { config: await loadConfig(root), stack: subject.stack, purpose: "plan" } as const;
    const inspection = await (subject.target === "real" ? withRole(context, role, look) : look(context));
    if (!inspection) return { result: { ...bare, status: "destroyed" } };
    const found = inspection.differences.map((difference) => driftFinding(difference, inspection.view.secrets));
    if (inspection.moved && !knowsAll) {
      const message = `The ledger could not be fetched, so this cannot be settled. ${inspection.moved}`;
      throw toolError("git/failed", message, "Let this clone or job run `git fetch origin`, then check again.");
    }
    if (inspection.moved) found.push(movedFinding(inspection.moved, directory));
    const findings = (await applyWaivers(context, root, found, join(root, directory))) as DriftFinding[];
    const differences = inspection.differences.filter((_each, index) => findings[index]?.severity === "error");
    const status = findings.some(isError) ? "drifted" : "clean";
    return {
      result: { ...bare, status, findings: await asShown(context, findings, inspection.view) },
      inspection: { ...inspection, differences },
    };
  } catch (error) {
    if (!isTfgateError(error)) throw error;
    // A question about one stack must not keep the others from being checked.
    if (error.kind === "waiting" && (isAlone || error.code !== "stack/engine-unknown")) throw error;
    const problem = error.toJSON();
    if (isForTeam(context) && error.kind === "tool")
      problem.message = forTeam(redactPasted(problem.message), await repositoryWords(context));
    return { result: { ...bare, status: "unchecked", problem } };
  }
}

function movedFinding(summary: string, directory: string): DriftFinding {
  const fix = `Find out who did that. \`tfgate plan ${shellWord(directory)}\` then offers the state as it now is for approval.`;
  return { code: "drift/outside", severity: "error", summary, fix, attributes: [] };
}

/** The keys of maps and the names of strangers come from the cloud, and a job's log is the team's. */
async function asShown(context: Context, findings: DriftFinding[], view: StackView): Promise<DriftFinding[]> {
  if (!isForTeam(context) || findings.length === 0) return findings;
  const disclose = sentencesForTeam(view, await repositoryWords(context));
  return findings.map((each) => ({
    ...each,
    summary: disclose(each.summary),
    attributes: each.attributes.map(disclose),
  }));
}

export type Way = "revert" | "adopt";

const BY_HAND: Readonly<Record<Way, Partial<Record<Difference["kind"], string>>>> = {
  revert: { unmanaged: "No plan removes it: remove it where it was added, or import it and then delete its block." },
  adopt: {
    changed: "Make the code give the real values, or list them under ignore_changes.",
    deleted: "Remove it from the code.",
    unmanaged: "Write a resource for it, with an import block.",
  },
};

/** Opens a delivery for the drift, makes the edits that need no judgement, and plans unless others are left. */
export async function settle(
  context: Context,
  root: string,
  { way, stack, target, ...inspection }: Subject & Inspection & { way: Way },
): Promise<PlanReport> {
  const told = (difference: Difference): string => `- ${driftFinding(difference, inspection.view.secrets).summary}`;
  const title = `${way === "revert" ? "Revert" : "Adopt"} the drift of ${stack.directory}`;
  const request = [title, "", ...inspection.differences.slice(0, 100).map(told)].join("\n");
  const id = await withWorkspaceLock(root, async () => {
    const open = await openDeliveryOf(root, stack);
    if (open) throw stackTaken(open);
    return openForStack(context, root, stack, { request, subject: stack.directory, sandbox: target === "sandbox" });
  });
  return withDelivery(context, { delivery: id }, async (delivery) => {
    keepCode(delivery, "found");
    const left = inspection.differences.filter(
      (each) => BY_HAND[way][each.kind] && !edit(delivery, way, each, inspection),
    );
    if (left.length === 0)
      return plan(delivery.context, { delivery: id, workspace: stack.workspace, offersEmpty: true });
    const brief = left
      .slice(0, 100)
      .map((each) => `${told(each)} ${BY_HAND[way][each.kind]}`)
      .join("\n");
    await delivery.run({
      type: "send_back",
      stage: "build",
      title,
      reason: `This is left to do by hand:\n${brief}`,
      inputs: snapshotOf(delivery).digest,
    });
    return statusReport(delivery);
  });
}

/** Says whether the difference is dealt with in full. */
function edit(delivery: Delivery, way: Way, difference: Difference, inspection: Inspection): boolean {
  const { kind, resource, paths } = difference;
  const rewrite = (change: (module: Module) => SourceFile | undefined): boolean => {
    const tree = codeOfDelivery(delivery);
    const file = tree && change(tree.module);
    if (!file) return false;
    writeFileSync(resolve(delivery.context.cwd, file.name), file.text);
    delivery.context.io.notify({
      type: "step",
      label: `edited ${file.name}`,
      status: "success",
      detail: resource.address,
    });
    return true;
  };
  if (way === "adopt") {
    const names = kind === "changed" ? [...new Set(paths.map(([name]) => name))] : [];
    const done = names.map((name) => rewrite((module) => adoption(module, difference, name, inspection.view)));
    return done.length > 0 && done.every(Boolean);
  }
  const lister = inspection.collections.find(({ exclusive }) => exclusive)?.exclusive?.type ?? "";
  const isListed = inspection.view.resources.some(
    ({ type, before }) => type === lister && before?.security_group_id === resource.before?.id,
  );
  if (isListed) return true;
  return inspection.hasType(lister) && rewrite((module) => exclusiveRules(module, resource, inspection));
}
