/** Each waiver and its end: from the ledger, and from the file's history for what was written or deleted by hand. */

import { digestOfData } from "../../base/digest.ts";
import { askGit, textOf } from "../../base/system/git.ts";
import type { Signature, WaiverEvent } from "../../formats/trail.ts";
import type { Waiver } from "../../formats/waivers.ts";
import { derived } from "../../project/ledger/derived.ts";
import { digestIn, foldersOf } from "../../project/ledger/ledger.ts";
import { versionsUpTo } from "../../project/ledger/repository.ts";
import { WORKSPACE_FOLDER } from "../../project/paths.ts";
import { readWaivers } from "../../project/waivers.ts";
import type { Archive } from "./copies.ts";

/** No stack has this name. */
export const WAIVERS = "/waivers";
export const WAIVER_GATE = "waiver";

const FILE = `${WORKSPACE_FOLDER}/waivers.yaml`;
const DAY_MS = 86_400_000;

interface End {
  by?: string;
  at: string;
  reason: string;
}

/** One thing that is known of the waiver with a digest. */
interface Told {
  digest: string;
  waiver?: Waiver;
  approval?: Signature;
  end?: End;
}

export interface KnownWaiver {
  digest: string;
  waiver: Waiver;
  /** Unverified. */
  approvals: Signature[];
  /** Not for one that only ran out. */
  end?: End;
}

export async function knownWaivers(archive: Archive, { inHistory = false } = {}): Promise<KnownWaiver[]> {
  const inFile = await readWaivers(archive.context.cwd);
  const told: Told[] = [
    ...(await onLedger(archive)),
    ...(inHistory ? await inCommits(archive) : []),
    ...inFile.map((waiver) => ({ digest: digestOfData(waiver), waiver })),
  ];
  const known = new Map<string, KnownWaiver>();
  for (const { digest, waiver } of told) if (waiver) known.set(digest, { digest, waiver, approvals: [] });
  for (const { digest, approval, end } of told) {
    const subject = known.get(digest);
    if (approval) subject?.approvals.push(approval);
    if (subject) subject.end ??= end;
  }
  return [...known.values()];
}

export async function waiverEvents(archive: Archive): Promise<WaiverEvent[]> {
  const now = archive.context.now().toISOString();
  return (await knownWaivers(archive, { inHistory: true })).flatMap(({ digest, waiver, approvals, end }) => {
    const { id, code, address, until, by, reason, directory: stack = "*" } = waiver;
    const about = { stack, id, digest, code, address, until };
    const runsOut: End = { at: new Date(Date.parse(until) + DAY_MS).toISOString(), reason: "It ran out." };
    const first = end && end.at < runsOut.at ? end : runsOut;
    return [
      { kind: "waiver", at: new Date(waiver.at).toISOString(), ...about, by, reason, approvals },
      ...(first === end || first.at <= now
        ? [{ kind: "waiver_ended", ...first, ...about, approvals: [] } as WaiverEvent]
        : []),
    ];
  });
}

async function onLedger({ context, ledger }: Archive): Promise<Told[]> {
  const files = foldersOf(ledger, WAIVERS).flatMap((folder) =>
    [...(ledger.plans.get(folder)?.values() ?? [])].map((blob) => ({ blob, digest: digestIn(folder) })),
  );
  const said = await derived<Partial<Told>>(context, {
    name: "waivers",
    sources: files.map(({ blob }) => blob),
    async itemsIn(text) {
      const { readStored, StoredApproval, StoredEnd, StoredWaiver } = await import("../../formats/ledger.ts");
      const { signatureOf } = await import("../gates/signatures.ts");
      const [{ waiver } = {}, { approval } = {}] = [readStored(StoredWaiver, text), readStored(StoredApproval, text)];
      if (waiver) return [{ digest: digestOfData(waiver), waiver }];
      if (approval?.signed) return [{ digest: approval.digest, approval: signatureOf(approval) }];
      const end = readStored(StoredEnd, text);
      return end ? [{ end: { by: end.by, at: end.at, reason: end.reason } }] : [];
    },
  });
  return files.flatMap(({ blob, digest }) => (said.get(blob) ?? []).map((told) => ({ digest, ...told })));
}

async function inCommits({ context, repository }: Archive): Promise<Told[]> {
  const head = repository?.refs.get("HEAD");
  const versions =
    repository && head
      ? await versionsUpTo(repository, { name: "waivers", tips: [head], pathspecs: [FILE], keepsDeletions: true })
      : [];
  const said = await derived<Told>(context, {
    name: "waiver-commits",
    sources: versions.map(({ commit }) => commit),
    read: () => "",
    async itemsIn(_text, commit) {
      const { parseWaivers } = await import("../../project/waivers-file.ts");
      const waiversAt = async (revision: string): Promise<Told[]> => {
        const text = await textOf(context, `${revision}:./${FILE}`);
        return (text ? parseWaivers(context.cwd, text) : []).map((waiver) => ({
          digest: digestOfData(waiver),
          waiver,
        }));
      };
      // While the file could not be read, tfgate refused to plan.
      const [before, after] = await Promise.all(
        [`${commit}^`, commit].map((each) => waiversAt(each).catch(() => undefined)),
      );
      const shown = await askGit(
        context,
        context.cwd,
        "rev-list",
        "-1",
        "--no-commit-header",
        "--format=%ct %ae",
        commit,
      );
      const [seconds, by] = shown?.split(" ") ?? [];
      const end = {
        by,
        at: new Date(Number(seconds) * 1000 + 999).toISOString(),
        reason: "It was deleted from the file.",
      };
      const gone = (after && before?.filter(({ digest }) => !after.some((each) => each.digest === digest))) ?? [];
      return [...(after ?? []), ...gone.map(({ digest }) => ({ digest, end }))];
    },
  });
  return [...said.values()].flat();
}
