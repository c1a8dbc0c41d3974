/** What a journal says of its applies. */

import { parseJson } from "../../base/digest.ts";
import { shortened } from "../../base/wording.ts";
import { evolve } from "../../engine/evolve.ts";
import { type State, standingApprovals } from "../../engine/state.ts";
import type { Dossier } from "../../formats/dossier.ts";
import type { EventOf, Fact } from "../../formats/events.ts";
import { readStored, StoredClaim, StoredOffer } from "../../formats/ledger.ts";
import type { PlanRecord, StackBinding } from "../../formats/records.ts";
import { Applied } from "../../formats/trail.ts";
import { CLAIM, digestIn, isRevoked, readEntry } from "../../project/ledger/ledger.ts";
import { allFindings } from "../../report/review.ts";
import { nameOfStack } from "../../stacks/stack.ts";
import { requestOf } from "../gates/request.ts";
import { signatureOf, signaturesIn } from "../gates/signatures.ts";
import type { Archive } from "./copies.ts";

/** Every query loads every summary. The journal has the whole text. */
const LONGEST_REQUEST = 2000;

/** With the delivery as it stood when the apply began. */
export interface Summarised {
  applied: Applied;
  state: State & { plan: PlanRecord; stack: StackBinding };
  dossier?: Dossier;
}

/** Its chain is not checked, so that an edit hides nothing; `--verify` does that. */
export function factsIn(journal: string): Fact[] {
  return journal.split("\n").flatMap((line) => parseJson<Fact>(line) ?? []);
}

/** Anyone who can push can write a journal. One that makes no sense has no applies. */
export function appliesOf(facts: readonly Fact[]): Summarised[] {
  try {
    return walk(facts).filter(({ applied }) => Applied.safeParse(applied).success);
  } catch {
    return [];
  }
}

function walk(facts: readonly Fact[]): Summarised[] {
  const found: Summarised[] = [];
  let state: State | undefined;
  let dossier: Dossier | undefined;
  for (const fact of facts) {
    const { event } = fact;
    state = evolve(state, fact);
    const { plan, stack, target } = state;
    const last = found.at(-1);
    if (event.type === "plan_recorded") dossier = event.dossier;
    if (event.type === "apply_started" && target === "real" && plan && stack) {
      const begun = { state: { ...state, plan, stack }, dossier };
      found.push({ ...begun, applied: beginning(begun, fact, event) });
    }
    if (!last) continue;
    if (event.type === "apply_finished") Object.assign(last.applied, ending(last, event));
    const isAfter = (event.type === "stage_stopped" || event.type === "stage_submitted") && state.apply?.result?.ok;
    if (isAfter && (event.stage === "deploy" || event.stage === "close")) {
      const isExcepted = state.stages.deploy.exception !== undefined;
      last.applied.outcome = event.type === "stage_stopped" || isExcepted ? "unsettled" : "applied";
    }
  }
  return found;
}

function beginning(
  { state, dossier }: Omit<Summarised, "applied">,
  { at, actor }: Fact,
  event: EventOf<"apply_started">,
): Applied {
  const { plan, stack, requester } = state;
  const { change, requesters = [requester.name], failing, identity } = plan.binding;
  const waivers = allFindings(dossier).findings.flatMap(({ waiver, code, address }) =>
    waiver ? { id: waiver, code, address } : [],
  );
  return {
    kind: "apply",
    at,
    stack: nameOfStack(stack),
    directory: stack.directory,
    delivery: state.id,
    request: shortened(requestOf(state)?.text ?? state.request, LONGEST_REQUEST),
    plan: plan.digest,
    outcome: "unfinished",
    via: change ? "pipeline" : "terminal",
    commit: event.commit ?? change?.commit,
    uncommitted: event.uncommitted,
    mainline: event.mainline,
    requested_by: requesters,
    applied_by: actor.name,
    approvals_required: plan.approvals_required,
    approvals: standingApprovals(state, "validate").map(signatureOf),
    changes: dossier?.summary.changes.map(({ address, action }) => ({ address, action })) ?? [],
    waivers,
    passed: failing && [...new Set(failing.map(({ code }) => code))],
    state: identity.state && { lineage: identity.state.lineage, before: identity.state.serial },
  };
}

function ending({ applied, dossier }: Summarised, { result }: EventOf<"apply_finished">): Partial<Applied> {
  const { ok, completed, identity, findings } = result;
  // What the backend did not take is written later, by a recovery.
  const isSaved = !findings.some(({ code }) => code.startsWith("backend/"));
  const after = isSaved ? identity?.state : undefined;
  return {
    outcome: ok ? "applied" : "failed",
    changes: ok && dossier ? applied.changes : completed.map(({ address, action }) => ({ address, action })),
    state: after ? { lineage: after.lineage, before: applied.state?.before, after: after.serial } : applied.state,
  };
}

/** A job that was killed has left no journal. Its offer, signatures and claim say as much as is known. */
export async function factsOfUnended({ context, ledger }: Archive, folder: string): Promise<Fact[]> {
  const offer = readStored(StoredOffer, await readEntry(context, ledger, folder, "offer.json"));
  const claim = readStored(StoredClaim, await readEntry(context, ledger, folder, CLAIM));
  const facts = factsIn(offer?.journal ?? "");
  const last = facts.at(-1);
  if (!last || !claim) return [];
  const approvals =
    claim.approvals ?? (await signaturesIn(context, ledger, folder)).filter((each) => !isRevoked(ledger, folder, each));
  const events: Fact["event"][] = [
    ...approvals.map((approval) => ({ type: "approval_given", stage: "validate", approval }) as const),
    { type: "apply_started", digest: digestIn(folder) },
  ];
  const actor = { kind: "tfgate", name: "pipeline" } as const;
  return [...facts, ...events.map((event) => ({ ...last, at: claim.at, actor, event }))];
}
