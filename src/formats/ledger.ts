/** What pipelines and approvers leave for each other. Anyone who can push can write these, so none is trusted. */

import { z } from "zod";
import { StoredValues } from "./changes.ts";
import { Dossier } from "./dossier.ts";
import { RelativePath, Text, UncheckedSchema } from "./primitives.ts";
import { Approval, Commit, Digest, Obstacle } from "./records.ts";
import { Waiver } from "./waivers.ts";

const version = z.literal(1);

export const StoredOffer = z.strictObject({
  version,
  journal: z.string().describe("The delivery's journal, up to the open gate of its plan"),
  dossier: Dossier,
  values: StoredValues.optional().describe("As the team may see them"),
  generated: z
    .array(RelativePath)
    .describe("Inputs that the commit lacks, such as archives. They travel with the plan"),
});
export type StoredOffer = z.infer<typeof StoredOffer>;

/** The content of plan.age. */
export const PlanParcel = z.strictObject({
  version,
  plan: z.base64(),
  json: z.string(),
  record: z.string().optional().describe("The private record, from version 2 of the binding"),
  files: z.record(z.string(), z.base64()),
});
export type PlanParcel = z.infer<typeof PlanParcel>;

export const StoredApproval = z.strictObject({ version, approval: Approval });

export const StoredClaim = z.object({
  version,
  at: z.string(),
  holds_stack: z.boolean().optional().describe("The stack gets no other plan until this apply has recorded its end"),
  approvals: z.array(Approval).optional().describe("Those that counted, for an apply that leaves no journal"),
});

/** The content of unsaved.age. */
export const UnsavedState = z.strictObject({ version, plan: Digest, state: z.string() });
export type UnsavedState = z.infer<typeof UnsavedState>;

export const StoredResult = z.strictObject({
  version,
  journal: z.string(),
  feedback: z.string().describe("What the apply added to FEEDBACK.md"),
});

/** A state that no delivery left so. */
export const StoredSighting = z.strictObject({
  version,
  stack: Text,
  at: z.iso.datetime(),
  lineage: Text,
  serial: z.int(),
});

export const StoredWaiver = z.strictObject({ version, waiver: Waiver });

/** Of a waiver or a standing approval that was revoked or replaced. */
export const StoredEnd = z.strictObject({ version, by: Text, at: z.iso.datetime(), reason: Text });

/** Where a forge takes a commit's statuses. On GitLab they belong to a pipeline. */
export const StatusTarget = z.strictObject({ commit: Commit, pipeline: z.int().optional() });
export type StatusTarget = z.infer<typeof StatusTarget>;

/** What one run of the plan pipeline made. A request's comment and statuses are worked out from its last. */
export const StoredRun = z.strictObject({
  version,
  commit: Commit,
  target: StatusTarget.optional(),
  stacks: z.array(z.strictObject({ stack: Text, digest: Digest.optional(), problem: Obstacle.optional() })),
  remarks: z.array(UncheckedSchema),
});
export type StoredRun = z.infer<typeof StoredRun>;

/** A commit of the protected branch that an apply job has looked at. */
export const StoredLook = z.strictObject({ version, commit: Commit });

const PlannedStack = z.union([
  z.strictObject({
    version,
    digest: Digest,
    offer: StoredOffer,
    sealed: Text,
    problem: Obstacle.optional().describe("A policy fails, so only an emergency approval counts"),
  }),
  z.strictObject({ version, problem: Obstacle }),
]);
export type PlannedStack = z.infer<typeof PlannedStack>;

/** What a plan job hands to the job that publishes, for one stack. */
export const PlanJobResult = z.union([
  PlannedStack,
  z.strictObject({ version, unaffected: Commit.describe("At this commit, no output that the stack reads changes") }),
]);
export type PlanJobResult = z.infer<typeof PlanJobResult>;

/** The data as it was written, since digests are taken of it. Undefined if the text is anything else. */
export function readStored<Data>(schema: z.ZodType<Data>, text: string | undefined): Data | undefined {
  try {
    const data: unknown = JSON.parse(text ?? "");
    return schema.safeParse(data).success ? (data as Data) : undefined;
  } catch {
    return undefined;
  }
}
