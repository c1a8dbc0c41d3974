/** What a terminal's real delivery leaves on the ledger. A pipeline's jobs push their own. */

import { readFileSync } from "node:fs";
import type { Context } from "../../base/context.ts";
import { messageOf } from "../../base/errors.ts";
import { withLock } from "../../base/system/lock.ts";
import { longCodeOf } from "../../engine/state.ts";
import type { Event, Fact } from "../../formats/events.ts";
import { isShared, loadConfig } from "../../project/config.ts";
import { replay } from "../../project/journal/replay.ts";
import { journalPath } from "../../project/journal/snapshot.ts";
import { entryFor, fetched, folderFor, WITHDRAWN } from "../../project/ledger/ledger.ts";
import { type Addition, keep, sendKept } from "../../project/ledger/write.ts";
import { makeLocalFolder } from "../../project/paths.ts";
import { nameOfStack } from "../../stacks/stack.ts";
import { isPipeline } from "../audience.ts";
import type { Reading } from "../delivery/reading.ts";
import { unstoppable } from "../delivery/stack.ts";

const PATIENCE_MS = 20_000;

/** Adds to the ledger here, and pushes where the team shares it. `context.cwd` holds `.tfgate/`. */
export async function record(context: Context, addition: Addition): Promise<void> {
  await keep(context, addition);
  await exchange(context);
}

/**
 * Where the ledger is shared: fetches it with the default branch, whose rules hold for everyone, and pushes what was
 * added here. Says whether this clone is now up to date.
 */
export async function exchange(context: Context, patienceMs = PATIENCE_MS): Promise<boolean> {
  if (!isShared(context.cwd, await loadConfig(context.cwd))) return true;
  const timeout = AbortSignal.timeout(patienceMs);
  try {
    const signal = AbortSignal.any([context.signal, timeout]);
    // Stacks that are planned side by side would fetch into one ref at once.
    const lock = makeLocalFolder(context.cwd, "ledger-lock");
    await withLock(lock, async () => sendKept(await fetched({ ...context, signal })), { signal });
    return true;
  } catch (error) {
    context.signal.throwIfAborted();
    const cause = timeout.aborted ? "It gave no answer in time." : messageOf(error);
    const text = `The ledger was not exchanged with origin. What is new here is kept, and goes with the next plan or status. ${cause}`;
    context.io.notify({ type: "message", level: "warning", text });
    return false;
  }
}

/** Called after each write to a journal, with the facts that it added. Those count even if this fails. */
export async function keepOnLedger(reading: Reading, facts: readonly Fact[]): Promise<void> {
  const { root, state } = reading;
  const context = { ...unstoppable(reading.context), cwd: root };
  if (state.target !== "real" || !state.stack || isPipeline(context)) return;
  const stack = nameOfStack(state.stack);
  try {
    const additions = [ofApply(reading, stack, facts), ofOffer(reading, stack, facts)].flatMap((each) => each ?? []);
    for (const addition of additions) await keep(context, addition);
    // An apply does not wait for the network before it begins.
    if (additions.length > 0 && !facts.some(({ event }) => event.type === "apply_started")) await exchange(context);
  } catch (error) {
    const text = `The ledger was not written, so only the journal knows of this step: ${messageOf(error)}`;
    context.io.notify({ type: "message", level: "warning", text });
  }
}

function ofApply({ root, id, state }: Reading, stack: string, facts: readonly Fact[]): Addition | undefined {
  const isNews = (event: Event): boolean => {
    if (event.type === "apply_finished") return !event.result.ok;
    if (event.type === "stage_stopped") return event.stage === "deploy" || event.stage === "close";
    if (event.type === "stage_submitted" || event.type === "exception_recorded") return event.stage === "close";
    return event.type === "apply_started";
  };
  if (!state.apply || !facts.some(({ event }) => isNews(event))) return undefined;
  const { digest } = state.apply;
  const journal = readFileSync(journalPath(root, id), "utf8");
  const name = `result-${journal.split("\n").length - 1}.json`;
  return {
    message: `Record the apply of ${longCodeOf(digest)} to ${stack}`,
    files: { [`${folderFor(stack, digest)}/${name}`]: { version: 1, journal, feedback: "" } },
  };
}

/** What was decided here of a plan that others can sign. */
function ofOffer({ root, id, state }: Reading, stack: string, facts: readonly Fact[]): Addition | undefined {
  const decisions: Event["type"][] = ["approval_given", "approval_revoked", "stage_reopened", "delivery_abandoned"];
  if (!facts.some(({ event }) => decisions.includes(event.type))) return undefined;
  const events = replay(root, id).entries.map(({ event }) => event);
  const since = events.findLastIndex(({ type }) => type === "plan_recorded");
  const recorded = events[since];
  const plan = recorded?.type === "plan_recorded" ? recorded.plan : undefined;
  if (!plan?.binding.shared || state.spent.includes(plan.digest)) return undefined;
  const folder = folderFor(stack, plan.digest);
  const given = events.slice(since).flatMap((event) => (event.type === "approval_given" ? event.approval : []));
  const signed = given.filter((approval) => approval.signed && approval.digest === plan.digest);
  const files: Addition["files"] = {};
  if (state.outcome || !state.plan) files[`${folder}/${WITHDRAWN}`] = { version: 1 };
  for (const { event, actor } of facts.filter((fact) => fact.actor.kind === "person")) {
    if (event.type === "approval_given" && event.approval.signed && event.approval.digest === plan.digest)
      files[`${folder}/${entryFor("approval", event.approval)}`] = { version: 1, approval: event.approval };
    if (event.type !== "approval_revoked") continue;
    for (const approval of signed.filter(({ approver }) => approver === (event.approver ?? approver)))
      files[`${folder}/${entryFor("revoked", approval)}`] = { version: 1, by: actor.name, reason: event.reason };
  }
  return Object.keys(files).length > 0
    ? { message: `Decide on ${longCodeOf(plan.digest)} of ${stack}`, files }
    : undefined;
}
