/** What `log --all` lists. It is worked out from journals and the ledger, and holds no value of a plan or a state. */

import { z } from "zod";
import { Text } from "./primitives.ts";
import { Digest, Through } from "./records.ts";

const at = z.iso.datetime();

const Signature = z.strictObject({
  by: Text,
  at,
  signed: z.boolean(),
  words: z.string(),
  emergency: Text.optional().describe("The reason, where this approval passed the count or a failing policy"),
  through: Through.optional(),
});
export type Signature = z.infer<typeof Signature>;

const Problems = z
  .array(z.object({ code: Text, message: Text, remedy: Text }))
  .optional()
  .describe("With --verify. Empty where all holds");

const Serials = z.strictObject({ lineage: Text, before: z.int().optional(), after: z.int().optional() });

export const Applied = z.strictObject({
  kind: z.literal("apply"),
  at: at.describe("When the apply began"),
  stack: Text,
  directory: Text,
  delivery: Text,
  request: z.string(),
  plan: Digest,
  outcome: z
    .enum(["applied", "unsettled", "failed", "unfinished"])
    .describe("unsettled: applied, and a check after it did not hold. unfinished: running, or cut off"),
  via: z.enum(["terminal", "pipeline"]),
  commit: Text.optional().describe("What was checked out. Absent outside git, and in a journal that did not keep it"),
  uncommitted: z.literal(true).optional().describe("The plan's inputs were not all as that commit has them"),
  mainline: Text.optional().describe("The default branch's tip, as the clone that applied knew it"),
  requested_by: z.array(Text),
  applied_by: Text,
  approvals_required: z.int(),
  approvals: z.array(Signature),
  reviews: z.array(Signature).optional().describe("Of an emergency: who has reviewed it since"),
  changes: z.array(z.strictObject({ address: Text, action: Text })),
  waivers: z.array(z.strictObject({ id: Text, code: Text, address: Text.optional() })),
  passed: z.array(Text).optional().describe("The codes of the failing policies that an emergency passed"),
  state: Serials.optional(),
  rules: Text.nullable().optional().describe("With --verify: the commit whose rules and signers it was judged by"),
  problems: Problems,
});
export type Applied = z.infer<typeof Applied>;

export const WaiverEvent = z.strictObject({
  kind: z.enum(["waiver", "waiver_ended"]),
  at,
  stack: Text.describe("Its folder, or * for every stack"),
  id: Text,
  digest: Digest,
  code: Text,
  address: Text.optional(),
  until: z.iso.date(),
  by: Text.optional().describe("Absent where it ran out"),
  reason: z.string(),
  approvals: z.array(Signature),
  problems: Problems,
});
export type WaiverEvent = z.infer<typeof WaiverEvent>;

export const Outside = z.strictObject({
  kind: z.literal("outside").describe("The state was written, and no delivery did it"),
  at: at.describe("When that was first seen"),
  since: at.describe("When the state was last as a delivery left it"),
  stack: Text,
  state: Serials.required(),
});
export type Outside = z.infer<typeof Outside>;

export const TrailEntry = z.discriminatedUnion("kind", [Applied, WaiverEvent, Outside]);
export type TrailEntry = z.infer<typeof TrailEntry>;

export const TrailReport = z.strictObject({
  ok: z.boolean().optional().describe("With --verify"),
  problems: Problems.describe("With --verify: a missing ledger, and damaged journals that show no apply"),
  entries: z.array(TrailEntry).describe("Oldest first"),
});
export type TrailReport = z.infer<typeof TrailReport>;
