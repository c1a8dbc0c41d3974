/** Resources that an apply made and the state lacks. To Terraform they do not exist, so it would make them again. */

import { rmSync } from "node:fs";
import { canonicalJson } from "../../base/digest.ts";
import { waitingError } from "../../base/errors.ts";
import { type Finding, isError } from "../../base/finding.ts";
import { readCache, readText } from "../../base/system/files.ts";
import { isRunning, type ProcessMark } from "../../base/system/lock.ts";
import { counted, shellWord } from "../../base/wording.ts";
import { typeOfAddress } from "../../checks/lessons/fingerprint.ts";
import { tablesFor } from "../../clouds/facts.ts";
import { ENGINE } from "../../engine/decide.ts";
import { isApplying } from "../../engine/state.ts";
import type { Identity, Stray } from "../../formats/records.ts";
import type { StackView, Values } from "../../hcl/stack-view.ts";
import { blockAddress } from "../../plan/address.ts";
import { withoutSecretKeys } from "../../plan/secrets/keys.ts";
import { REDACTED, redact } from "../../plan/secrets/redact.ts";
import { stringsOf } from "../../plan/values.ts";
import { viewOfPlan, viewOfState } from "../../plan/view.ts";
import { namesStrays } from "../../project/listings.ts";
import { engineOnMachine } from "../../project/machine.ts";
import { type Kept, unsettledIn } from "../../project/state-records.ts";
import { inOrder, type Trace, TURN_STEP } from "../../project/traces.ts";
import type { ApplyOutcome } from "../../runners/runner.ts";
import { type Delivery, stopStage } from "../delivery/delivery.ts";
import { applyFiles } from "../delivery/plan-files.ts";
import type { Reading } from "../delivery/reading.ts";
import { runnerOf } from "../delivery/stack.ts";
import { closeApply, historyOf, type Known, recordOf } from "../history/history.ts";
import type { Unsettled } from "./unsettled.ts";

/** From the last delivery of the stack that knew, so that neither abandoning a delivery nor git forgets them. */
export async function knownStrays(reading: Reading): Promise<Stray[]> {
  const { root, state } = reading;
  // Which delivery was the last is worth finding out only if one of them names any.
  const mayHave = state.stack && (unsettledIn(recordOf(reading)).length > 0 || (await namesStrays(root, state.stack)));
  return mayHave ? straysIn(await historyOf(reading)) : [];
}

function straysIn(history: readonly Trace[]): Stray[] {
  return inOrder(history, "last").findLast(({ strays }) => strays)?.strays ?? [];
}

/** What an apply created or may have, before the state is asked. A cancelled request may still have reached the cloud. */
export function madeBy(outcome: ApplyOutcome, plan: StackView | undefined, sandbox?: string): Stray[] {
  const creations = outcome.completed.filter(({ action }) => action === "create");
  const ids = new Map(creations.flatMap(({ address, id }) => (id ? [[address, id]] : [])));
  const created = new Set(creations.map(({ address }) => address));
  const doubtful = [...outcome.unfinished, ...(outcome.interrupted ? outcome.failed : [])];
  const planned = new Map(plan?.resources.filter(({ deposed }) => !deposed).map((each) => [each.address, each]));
  return [...new Set([...created, ...doubtful])].flatMap((address): Stray[] => {
    const { action = "create", before } = planned.get(address) ?? {};
    if (action !== "create" && action !== "replace") return [];
    const replaces = typeof before?.id === "string" ? before.id || undefined : undefined;
    const import_id = created.has(address) && !replaces ? importIdOf(address, ids, plan) : undefined;
    return [{ address, created: created.has(address), id: ids.get(address), import_id, replaces, sandbox }];
  });
}

export function missingFrom(state: StackView | undefined, strays: readonly Stray[]): Stray[] {
  const held = new Map(state?.resources.filter(({ deposed }) => !deposed).map((each) => [each.address, each.values]));
  return strays.filter((stray) => !isHeld(stray, held.get(stray.address)));
}

function isHeld({ id, replaces }: Stray, values: Values | undefined): boolean {
  return values !== undefined && (replaces === undefined || values.id !== replaces || id === replaces);
}

/**
 * Stops a plan that would undo a delivery, or create a stray again. Returns warnings for the strays that the code no
 * longer declares.
 */
export async function requireNoDuplicates(delivery: Delivery, now: Identity, planJson: unknown): Promise<Finding[]> {
  const strays = (await knownStrays(delivery)).filter(({ sandbox }) => sandbox === now.sandbox);
  if (strays.length === 0) return [];
  const planned = viewOfPlan(planJson).resources.filter(({ deposed }) => !deposed);
  const findings = strays.flatMap((stray): Finding[] => {
    const resource = planned.find(({ address }) => address === stray.address);
    if (isHeld(stray, resource?.before)) return [];
    // One whose key is a secret may be any instance of its block.
    const alike = stray.address.includes(REDACTED)
      ? planned.filter(({ address }) => blockAddress(address) === blockAddress(stray.address))
      : [resource];
    if (alike.some((each) => each?.action === "create" || each?.action === "replace")) return [strayFinding(stray)];
    const fix = "This plan does not take it in, so delete it by hand unless it is imported under another name.";
    return [{ ...strayFinding(stray), severity: "warning", fix }];
  });
  const errors = findings.filter(isError);
  if (errors.length === 0) return findings;
  const message = `The plan would create ${counted(errors.length, "resource")} that an earlier apply may have made already.`;
  const remedy = "`tfgate recover` shows how to import each. Then run `tfgate plan`.";
  return stopStage(delivery, { code: "plan/outside-state", message, remedy, findings: errors });
}

export function strayFinding({ address, created, id, import_id, replaces }: Stray): Finding {
  const summary = created
    ? `It was created${id ? ` as ${id}` : ""}, and the state lacks it.`
    : "It may have been created, and the state lacks it.";
  const recreate = `a person runs \`tfgate recover --recreate ${shellWord(address)}\``;
  const keep = replaces ? "If it is there, delete it" : "If it is there, write an import block for it, or delete it";
  const fix = import_id
    ? "`tfgate recover --import` writes its import block."
    : `Look for it in the cloud. ${keep}. Once it is not, ${recreate}.`;
  return { code: "plan/outside-state", severity: "error", summary, fix, address };
}

const NOT_IMPORTABLE = ["local_file", "null_resource", "random_password", "tls_private_key"];

/** What an `import` block needs. A part that the plan did not know is the id of the one resource that it refers to. */
function importIdOf(address: string, ids: ReadonlyMap<string, string>, plan?: StackView): string | undefined {
  const type = typeOfAddress(address) ?? "";
  if (NOT_IMPORTABLE.includes(type)) return undefined;
  const { [type]: format = "{id}" } = tablesFor(type).import_ids ?? {};
  const resource = plan?.resources.find((each) => each.address === address);
  const filled = format?.replace(/\{(\w+)\}/g, (_all, name: string) => {
    if (name === "id") return ids.get(address) ?? REDACTED;
    const value = resource?.values[name];
    if (/string|number|boolean/.test(typeof value)) return String(value);
    const [target = "", ...others] = stringsOf(resource?.references[name]);
    return (others.length === 0 && ids.get(target)) || REDACTED;
  });
  return filled && !redact(filled, plan?.secrets).includes(REDACTED) ? filled : undefined;
}

// Applies that this machine saw start and that the journal here does not show, as after `git stash` or in a clone.

type LostApply = Kept & Required<Pick<Kept, "applying">>;

export function lostApplies(reading: Reading): LostApply[] {
  const { stack, apply } = reading.state;
  const isShownHere = ({ applying }: Kept): boolean => isApplying(reading.state) && apply?.digest === applying?.digest;
  const kept = stack ? unsettledIn(recordOf(reading)) : [];
  return kept.filter((each): each is LostApply => each.applying !== undefined && !isShownHere(each));
}

export function runningElsewhere(reading: Reading): Unsettled | undefined {
  for (const { id, root, applying } of lostApplies(reading)) {
    const engine =
      engineOnMachine(reading.context.env, applying.digest) ??
      readCache<ProcessMark>(applyFiles({ ...reading, root, id }, applying.digest).engine);
    // The tfgate that started it may be a server, which lives on.
    const process = engine ?? applying.by;
    if (!isRunning(process)) continue;
    return {
      phase: "running",
      account: `An apply of ${id} to this state is running as process ${process.pid}, from ${root}, although the journal here does not show it.`,
      remedy: "Leave it to finish: `tfgate recover --wait` waits, and goes on from there.",
    };
  }
  return undefined;
}

export function requireNoneRunning(reading: Reading): void {
  const running = runningElsewhere(reading);
  if (running) throw waitingError("apply/running", running.account, running.remedy);
}

/** What those applies made or may have, and the state lacks. */
export async function leftByLostApplies(delivery: Delivery): Promise<Stray[]> {
  const lost = lostApplies(delivery);
  if (lost.length === 0) return [];
  const runner = await runnerOf(delivery);
  const shown = (file?: string): Promise<unknown> =>
    runner.show(file).catch(() => delivery.context.signal.throwIfAborted());
  const stateJson = await shown();
  const held = stateJson ? viewOfState(stateJson) : undefined;
  const left: Stray[] = [];
  for (const { id, root, applying, seen } of lost) {
    const files = applyFiles({ ...delivery, root, id }, applying.digest);
    const outcome = runner.readApply(files.log);
    // With the log lost or cut short, anything that the plan creates may exist.
    if (!readText(files.log)?.endsWith("\n")) outcome.unfinished = applying.creates.map(({ address }) => address);
    const plan = await shown(files.plan);
    const planned = new Map(applying.creates.map(({ address, replaces }) => [address, replaces]));
    const view = plan ? viewOfPlan(plan) : undefined;
    const made = madeBy(outcome, view, seen?.identity.sandbox).flatMap((stray) => {
      const replaces = planned.get(stray.address);
      if (!planned.has(stray.address)) return [];
      return replaces ? { ...stray, replaces, import_id: undefined } : stray;
    });
    left.push(...withoutSecretKeys(missingFrom(held, made), view, plan));
  }
  return left;
}

/**
 * Puts the delivery after every other that is known, and copies into its journal what is outside the state. From there
 * git carries both to other machines.
 */
export async function takeTurn(delivery: Delivery, history: Known[], identity: Identity, left: Stray[]): Promise<void> {
  const strays = [...new Map([...straysIn(history), ...left].map((stray) => [stray.address, stray])).values()];
  const lost = lostApplies(delivery);
  const isOfNote = strays.length > 0 || history.some((known) => known.strays?.length);
  if (isOfNote && canonicalJson(strays) !== canonicalJson(delivery.state.strays ?? null))
    await delivery.run({ type: "note", event: { type: "strays_recorded", strays } });
  const turn = history.reduce((most, { last }) => Math.max(most, last?.turn ?? 0), 0) + 1;
  const step = { ...TURN_STEP, snapshot: JSON.parse(JSON.stringify({ turn, identity })) };
  await delivery.run({ type: "note", event: { type: "step_recorded", step } }, ENGINE);
  for (const kept of lost) {
    await closeApply(recordOf(delivery) ?? "", kept);
    if (kept.root === delivery.root)
      rmSync(applyFiles({ ...delivery, id: kept.id }, kept.applying.digest).plan, { force: true });
  }
}

/** For `recover`, whose decisions must come after whatever named the strays. */
export async function takeOverStrays(delivery: Delivery): Promise<void> {
  const history = await historyOf(delivery);
  const last = inOrder(history, "last").at(-1)?.last;
  if (last && (lostApplies(delivery).length > 0 || straysIn(history).length > 0))
    await takeTurn(delivery, history, last.identity, await leftByLostApplies(delivery));
}
