/** A plan's old and new values: for whom they are worked out, and where they are kept once the plan is gone. */

import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { digestOfData, keyedDigest } from "../../base/digest.ts";
import { readCache, writeAtomically } from "../../base/system/files.ts";
import type { PlanValues, StoredValues } from "../../formats/changes.ts";
import type { Dossier } from "../../formats/dossier.ts";
import type { PlanBinding, PlanRecord } from "../../formats/records.ts";
import { machineKey } from "../../project/machine.ts";
import { localPath, makeLocalFolder } from "../../project/paths.ts";
import { committedWords, isForTeam } from "../audience.ts";
import { stalePlan } from "../delivery/plan-files.ts";
import type { Reading } from "../delivery/reading.ts";
import { codeOfDelivery } from "../delivery/snapshot.ts";
import type { GuardedPlan } from "../guard.ts";
import { keptGiven, shownGiven } from "./given.ts";

export async function valuesFor(
  reading: Reading,
  guarded: GuardedPlan,
  { files }: Pick<Dossier, "files">,
  change: PlanBinding["change"],
  for_team = isForTeam(reading.context, change),
): Promise<StoredValues> {
  const values = for_team
    ? guarded.values({
        source: await committedWords(reading, [...Object.keys(files), ...(change?.upstream_files ?? [])], change?.base),
      })
    : guarded.values({ seal: sealOf(machineKey(reading.context.env)) });
  const given = keptGiven(reading);
  const audience = given && { forTeam: for_team, tree: codeOfDelivery(reading), secrets: guarded.view.secrets };
  const shown = audience && { given: shownGiven(given, audience) };
  return { version: 1, salt: randomBytes(16).toString("hex"), for_team, ...values, ...shown };
}

function sealOf(key: string): (value: string) => string {
  return (value) => keyedDigest(key, value).slice(0, 16);
}

/**
 * All but which of them have a finding, since each judge has policies and waivers of its own, and the access, which
 * follows from the values and from the source that the digest covers.
 */
export function areSameValues(shown: PlanValues, now: PlanValues): boolean {
  const [signed, found] = [shown, now].map(({ changes, output_changes, regions }) =>
    digestOfData([
      changes.map(({ warned: _warned, ...change }) => digestOfData(change)).sort(),
      output_changes,
      regions,
    ]),
  );
  return signed === found;
}

export function keepValues({ root, id }: Pick<Reading, "root" | "id">, digest: string, values: StoredValues): void {
  const file = join(makeLocalFolder(root, "deliveries", id, "values"), `${digest}.json`);
  writeAtomically(file, JSON.stringify(values), { mode: 0o600 });
}

/** Undefined on another machine, and for a reader who may not see what was kept. */
export function keptValues({ context, root, id }: Reading, { digest, binding }: PlanRecord): StoredValues | undefined {
  const file = localPath(root, "deliveries", id, "values", `${digest}.json`);
  if (!statSync(file, { throwIfNoEntry: false })) return undefined;
  const kept = readCache<StoredValues>(file);
  if (!kept || digestOfData(kept) !== binding.values)
    throw stalePlan("The values that are kept of this plan are not those that it was offered with.");
  return kept.for_team || !isForTeam(context, binding.change) ? kept : undefined;
}
