/** What waits for the person who asks: plans and waivers to sign, their own plan to apply, and open emergencies. */

import type { Context } from "../../base/context.ts";
import { isTfgateError } from "../../base/errors.ts";
import { readText } from "../../base/system/files.ts";
import { isExpired } from "../../checks/policies/waivers.ts";
import {
  approvalCodeOf,
  isEmergency,
  longCodeOf,
  standingApprovals,
  stillMissing,
  waitingPlan,
} from "../../engine/state.ts";
import { readStored, StoredOffer } from "../../formats/ledger.ts";
import type { Approval } from "../../formats/records.ts";
import type { Waiting } from "../../formats/status.ts";
import { loadConfig } from "../../project/config.ts";
import { listOpen, readState, titleOfRequest } from "../../project/deliveries.ts";
import { derived } from "../../project/ledger/derived.ts";
import { digestIn, filesIn, isRevoked, isSpent, WITHDRAWN } from "../../project/ledger/ledger.ts";
import { workspacePath } from "../../project/paths.ts";
import { waiverScope } from "../../report/text/findings.ts";
import { nameOfStack } from "../../stacks/stack.ts";
import { approvalPolicy } from "../gates/approval-policy.ts";
import { mainlineOf } from "../gates/earlier-rules.ts";
import { isAmong, isSameName, SIGNERS_FILE } from "../gates/signatures.ts";
import { mayHaveInAdvance } from "../offers/in-advance.ts";
import { holdsPlan, isEmpty, type Offer, openOffer, readJobOffer } from "../offers/offer.ts";
import { approvalsOf, judgedTally } from "../offers/tally.ts";
import { termsFor } from "../waivers/sign.ts";
import { standingOf } from "../waivers/standing.ts";
import { appliesFrom } from "./applies.ts";
import { type Archive, openArchive } from "./copies.ts";
import { exchange } from "./record.ts";
import { withReviews } from "./reviews.ts";
import { knownWaivers } from "./waivers.ts";

const PATIENCE_MS = 4000;
/** The ledger does not learn that a pull request was closed. */
const OLDEST_OFFER_MS = 14 * 86_400_000;

interface Me {
  isAmong(people: readonly string[]): boolean;
  /** Anyone is, where there is no list of signers. */
  isSigner: boolean;
}

/** An agent signs nothing, so it is told only of emergencies, and no remote is asked for it. */
export async function waitingFor(outer: Context, root: string): Promise<Waiting[]> {
  const isPerson = outer.actor.kind === "person";
  if (isPerson) await exchange({ ...outer, cwd: root }, PATIENCE_MS);
  const archive = await openArchive(outer, root);
  const me = whoIs(archive.context);
  const emergencies = await openEmergencies(archive);
  if (!isPerson) return emergencies;
  const plans = (await waitingPlans(archive, me)).filter(
    (plan) => !emergencies.some(({ command }) => command === plan.command),
  );
  return [...emergencies, ...plans, ...(await waitingWaivers(archive, me))];
}

function whoIs({ cwd, actor }: Context): Me {
  const lines = readText(workspacePath(cwd, SIGNERS_FILE))?.match(/^[^#\s]\S*/gm) ?? [];
  const own = lines
    .map((names) => names.replaceAll('"', "").split(","))
    .filter((names) => names.some((name) => isSameName(name, actor.name)));
  const names = [actor.name, ...own.flat()];
  return {
    isAmong: (people) => isAmong(people, names),
    isSigner: lines.length === 0 || own.length > 0,
  };
}

async function openEmergencies(archive: Archive): Promise<Waiting[]> {
  const root = archive.context.cwd;
  const open: Waiting[] = [];
  for (const applied of (await appliesFrom(archive)).filter(({ approvals }) => isEmergency(approvals))) {
    if ((await withReviews(archive, applied)).reviews?.length) continue;
    const { by = "", emergency = "" } = applied.approvals.find((approval) => approval.emergency) ?? {};
    const command = `tfgate approve ${longCodeOf(applied.plan)}`;
    open.push({ kind: "emergency", stack: applied.stack, at: applied.at, by, what: emergency, command });
  }
  for (const { id } of (await listOpen(root)).filter((each) => each.stage === "deploy")) {
    const state = await readState(root, id);
    const given = standingApprovals(state, "validate").find((approval) => approval.emergency);
    if (!given?.emergency || !state.stack || state.spent.includes(given.digest)) continue;
    const { at, approver: by, emergency: what } = given;
    open.push({
      kind: "emergency",
      stack: nameOfStack(state.stack),
      at,
      by,
      what,
      command: `tfgate apply --delivery ${id}`,
    });
  }
  return open;
}

type Brief = Pick<Offer, "folder" | "stack" | "plan" | "settings"> & { id: string; request: string };

async function waitingPlans(archive: Archive, me: Me): Promise<Waiting[]> {
  const { context, ledger } = archive;
  const root = context.cwd;
  const config = await loadConfig(root);
  const candidates = new Map<string, { brief: Brief; given: Approval[] }>();
  for (const brief of await openOffers(archive)) {
    const given = (await approvalsOf(context, ledger, brief)).filter((each) => !isRevoked(ledger, brief.folder, each));
    candidates.set(brief.plan.digest, { brief, given: [...given, ...(await givenInAdvance(archive, brief))] });
  }
  for (const { id } of (await listOpen(root)).filter(({ gate, target }) => gate && target === "real")) {
    const state = await readState(root, id);
    const [plan, settings] = [waitingPlan(state), state.stack];
    if (!plan || !settings || !holdsPlan(root, id, plan.digest)) continue;
    const brief = {
      folder: "",
      stack: nameOfStack(settings),
      plan,
      settings,
      id,
      request: titleOfRequest(state.request),
    };
    const given = [...standingApprovals(state, "validate"), ...(candidates.get(plan.digest)?.given ?? [])];
    candidates.set(plan.digest, { brief, given });
  }
  return [...candidates.values()].flatMap(({ brief: { stack, plan, settings, id, request }, given }): Waiting[] => {
    const { requesters = [], planned_at: at, failing } = plan.binding;
    const about = { stack, at, by: requesters[0] ?? "", what: request };
    const counting = [...new Map(given.map((approval) => [approval.approver.toLowerCase(), approval])).values()];
    const missing = stillMissing(counting, plan.approvals_required, plan);
    if (missing === 0)
      return holdsPlan(root, id, plan.digest)
        ? [{ kind: "apply", ...about, command: `tfgate apply --delivery ${id}` }]
        : [];
    const { self_approval } = approvalPolicy(config, { stack: settings, target: "real" }, plan.binding);
    const isForMe =
      me.isSigner && !me.isAmong([...counting.map(({ approver }) => approver), ...(self_approval ? [] : requesters)]);
    const command = `tfgate approve ${approvalCodeOf(plan)}`;
    return isForMe && !failing ? [{ kind: "plan", ...about, approvals_missing: missing, command }] : [];
  });
}

/** Nobody is asked again for what they have signed already. Where that cannot be told, they are. */
async function givenInAdvance({ context, ledger }: Archive, brief: Brief): Promise<Approval[]> {
  if (!brief.plan.binding.change || !mayHaveInAdvance(context.cwd, ledger, brief)) return [];
  const [offer, mainline] = [await readJobOffer(context, ledger, brief.folder), await mainlineOf(context)];
  if (!offer || !mainline) return [];
  const tally = await judgedTally(context, { ...ledger, protected: mainline }, offer).catch((error: unknown) =>
    isTfgateError(error) ? undefined : Promise.reject(error),
  );
  return tally?.counting ?? [];
}

/** Of each stack, those since its last apply, and of each request the newest. */
async function openOffers({ context, ledger }: Archive): Promise<Brief[]> {
  const byStack = new Map<string, string[]>();
  for (const folder of ledger.plans.keys()) {
    const key = folder.slice(0, folder.indexOf("/"));
    const isOpen = filesIn(ledger, folder, "offer").length > 0 && !filesIn(ledger, folder).includes(WITHDRAWN);
    if (isSpent(ledger, folder)) byStack.delete(key);
    else if (isOpen && !byStack.get(key)?.push(folder)) byStack.set(key, [folder]);
  }
  const folders = new Map(
    [...byStack.values()].flat().map((each) => [ledger.plans.get(each)?.get("offer.json") ?? "", each]),
  );
  const said = await derived<Brief & { isEmpty: boolean }>(context, {
    name: "offers",
    sources: [...folders.keys()],
    itemsIn(text, blob) {
      const stored = readStored(StoredOffer, text);
      const offer = stored && openOffer(digestIn(folders.get(blob) ?? ""), stored);
      if (!offer || offer.folder !== folders.get(blob)) return [];
      const { folder, stack, plan, settings, state } = offer;
      const needsNobody = plan.binding.change !== undefined && isEmpty(offer);
      return [
        { folder, stack, plan, settings, id: state.id, request: titleOfRequest(state.request), isEmpty: needsNobody },
      ];
    },
  });
  const oldest = new Date(context.now().getTime() - OLDEST_OFFER_MS).toISOString();
  const requestOf = ({ stack, id, plan: { binding } }: Brief): string =>
    `${stack} ${binding.change ? (binding.change.request ?? binding.requesters) : id}`;
  const newest = new Map([...said.values()].flat().map((brief) => [requestOf(brief), brief]));
  return [...newest.values()].filter((brief) => !brief.isEmpty && brief.plan.binding.planned_at > oldest);
}

async function waitingWaivers(archive: Archive, me: Me): Promise<Waiting[]> {
  const { context } = archive;
  const waiting: Waiting[] = [];
  for (const { waiver, digest, end } of me.isSigner ? await knownWaivers(archive) : []) {
    if (end || isExpired(waiver, context.now())) continue;
    const terms = await termsFor(context.cwd, waiver);
    const { counting, missing } = await standingOf(archive, waiver, terms);
    const barred = [...counting.map(({ approver }) => approver), ...(terms.policy.self_approval ? [] : [waiver.by])];
    if (missing === 0 || me.isAmong(barred)) continue;
    waiting.push({
      ...{ kind: "waiver", stack: waiver.directory ?? "*", at: waiver.at, by: waiver.by },
      what: `${waiverScope(waiver)} until ${waiver.until}: ${waiver.reason}`,
      approvals_missing: missing,
      command: `tfgate approve ${longCodeOf(digest)}`,
    });
  }
  return waiting;
}
