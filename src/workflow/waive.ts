import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Context } from "../base/context.ts";
import { digestOfData } from "../base/digest.ts";
import { inputError, refusal } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { portablePath } from "../base/system/files.ts";
import { abridged, oneLine } from "../base/wording.ts";
import { CODES as COST_CODES } from "../checks/cost/codes.ts";
import { CODES as DRIFT_CODES } from "../checks/drift/codes.ts";
import { CODES as PLAN_CODES } from "../checks/guards/codes.ts";
import { CODES as POLICY_CODES } from "../checks/policies/codes.ts";
import { isWaivable } from "../checks/policies/waivers.ts";
import { Waiver } from "../formats/waivers.ts";
import { redactPasted } from "../plan/secrets/pasted-secrets.ts";
import { findRoot, waiversPath } from "../project/paths.ts";
import { loadTeamPolicies } from "../project/policies.ts";
import { readWaivers } from "../project/waivers.ts";
import { editWaivers } from "../project/waivers-file.ts";
import type { WaiverStatus } from "../report/review.ts";
import { requireWords } from "./delivery/record.ts";
import { completeApproval } from "./gates/lapses.ts";
import { lastDay } from "./gates/last-day.ts";
import { plainApproval } from "./gates/plan-approvals.ts";
import { record } from "./trail/record.ts";
import { filesOfEnds, filesOfWaiver, statusOfWaiver, termsFor } from "./waivers/sign.ts";

export interface WaiveOptions {
  code: string;
  address?: string;
  /** The one stack that it holds for. */
  directory?: string;
  reason: string;
  /** The last day, as YYYY-MM-DD, or a number of days, as `30d`. */
  until: string;
  /** An SSH key to sign with. */
  key?: string;
}

/**
 * Records a person's decision to accept a finding for a while. It replaces a waiver of the same scope, and counts once
 * it has the approvals that a plan of its stack needs.
 */
export async function waive(context: Context, options: WaiveOptions): Promise<WaiverStatus & { file: string }> {
  const root = rootForPerson(context, "waive a finding");
  const { code, address } = options;
  await requireWaivableCode(root, code);
  const reason = redactPasted(oneLine(options.reason));
  if (!reason) throw inputError("waiver/no-reason", "A waiver needs a reason.", 'Add --reason "…".');
  if (address?.trim() === "") {
    throw inputError(
      "waiver/no-address",
      "The address is empty.",
      "Name one, or leave --address out to waive the code everywhere.",
    );
  }
  const scope = { code, address, directory: stackOf(context, root, options.directory) };
  const waiver = Waiver.parse({
    id: `W-${digestOfData(scope).slice(0, 8)}`,
    ...scope,
    reason,
    until: lastDay(options.until, context.now(), "waiver/bad-date"),
    by: context.actor.name,
    at: context.now().toISOString(),
  });
  const terms = await termsFor(root, waiver);
  const plain = plainApproval(context, digestOfData(waiver), {});
  const signs = terms.policy.self_approval && (terms.policy.signed || options.key !== undefined);
  const approval = signs ? await completeApproval(context, plain, { terms, others: [], key: options.key }) : undefined;
  const replaced = editWaivers(root, ({ id }) => id === waiver.id, [waiver]);
  const files = { ...filesOfEnds(context, replaced, "It was replaced."), ...filesOfWaiver(waiver, approval) };
  await record({ ...context, cwd: root }, { message: `Waive ${code} as ${waiver.id}`, files });
  return { ...(await statusOfWaiver(context, root, waiver)), file: portablePath(context.cwd, waiversPath(root)) };
}

/** `target` is a waiver's id, or a code: then all its waivers go, or only the one for `address`. */
export async function revokeWaiver(
  context: Context,
  { target, address, reason = "It was revoked." }: { target: string; address?: string; reason?: string },
): Promise<{ revoked: Waiver[] }> {
  const root = rootForPerson(context, "revoke a waiver");
  const isMeant = (waiver: Waiver): boolean =>
    (waiver.id === target || waiver.code === target) && (address === undefined || waiver.address === address);
  const words = requireWords(reason, "reason");
  const revoked = editWaivers(root, isMeant, []);
  if (revoked.length > 0) {
    const message = `Revoke ${revoked.map(({ id }) => id).join(", ")}`;
    await record({ ...context, cwd: root }, { message, files: filesOfEnds(context, revoked, words) });
    return { revoked };
  }
  const others = (await readWaivers(root)).map(({ id, code }) => `${id} (${code})`);
  const choice = others.length > 0 ? `Name one of: ${abridged(others, 10)}.` : "This checkout has no waivers.";
  const remedy = `${choice} One that a colleague made comes with \`git pull\`.`;
  throw inputError("waiver/not-found", `No waiver matches ${target}${address ? ` at ${address}` : ""}.`, remedy);
}

function rootForPerson({ actor, cwd }: Context, what: string): string {
  if (actor.kind !== "person") {
    const message = `Only a person may ${what}, and this call comes from ${actor.name}.`;
    throw refusal("waiver/not-a-person", message, "Ask the person to run this in their own terminal.");
  }
  const root = findRoot(cwd);
  if (root) return root;
  const remedy = "Run `tfgate init` at the top of the repository, or just `mkdir .tfgate` there.";
  throw inputError("waiver/no-workspace", "There is no .tfgate folder to keep waivers in.", remedy);
}

/** A misspelt code would waive nothing, and say that it had. Scanners' codes are not ours to know. */
async function requireWaivableCode(root: string, code: string): Promise<void> {
  if (!isWaivable(code)) {
    const message = `${code} cannot be waived: Terraform would reject the code all the same.`;
    throw refusal("waiver/not-waivable", message, "Correct the code, as `tfgate check` suggests.");
  }
  const team = (await loadTeamPolicies(root)).policies.map((policy) => policy.code);
  const known = [...Object.keys({ ...POLICY_CODES, ...PLAN_CODES, ...COST_CODES, ...DRIFT_CODES }), ...team];
  const isForeign =
    Waiver.shape.code.safeParse(code).success && !known.some((each) => each.startsWith(code.replace(/\/.*/, "/")));
  if (known.includes(code) || (isForeign && !didYouMean(code, known))) return;
  const remedy = "Copy the code from the brackets after the finding.";
  throw inputError("waiver/unknown-code", `There is no finding ${code}.${didYouMean(code, known)}`, remedy);
}

function stackOf({ cwd }: Context, root: string, directory: string | undefined): string | undefined {
  if (directory === undefined) return undefined;
  if (existsSync(resolve(cwd, directory))) return portablePath(root, resolve(cwd, directory));
  throw inputError(
    "input/no-directory",
    `${directory} is not a directory.`,
    "Name the folder that holds the .tf files.",
  );
}
