/** The things that the journal's events carry. */

import { z } from "zod";
import { CriterionCheck, TaskCheck, TaskSpec } from "./documents.ts";
import { PlanIntent } from "./plan-request.ts";
import { Cloud, FindingSchema, Text } from "./primitives.ts";

export const Digest = z.string().regex(/^[0-9a-f]{64}$/);

export const Commit = z.string().regex(/^[0-9a-f]{40,64}$/);

export const ActorSchema = z.strictObject({ kind: z.enum(["person", "agent", "tfgate"]), name: Text });

export const Signed = z.strictObject({ statement: Text, signature: Text });

export const Target = z.enum(["sandbox", "real"]);
export type Target = z.infer<typeof Target>;

export const Driver = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("agent") }).describe("The user's own coding agent"),
  z.strictObject({ kind: z.literal("model"), model: Text }).describe("The built-in agents"),
  z.strictObject({ kind: z.literal("blueprint"), name: Text.optional() }),
  z.strictObject({ kind: z.literal("typed"), file: Text }),
  z.strictObject({ kind: z.literal("written") }).describe("Terraform that was already there"),
]);
export type Driver = z.infer<typeof Driver>;

/** What is stored of a stack. Its directory is from the top of the repository, and its files from the directory. */
export const StackSettings = z.strictObject({
  directory: Text,
  workspace: Text,
  var_files: z.array(Text),
  backend_config: z.array(Text).optional(),
  variant: Text.optional().describe(
    "Tells it from the first stack of its folder and workspace, which has other backend files",
  ),
});
export type StackSettings = z.infer<typeof StackSettings>;

/** A stack as its delivery knows it. */
export const StackBinding = StackSettings.extend({
  project: Text,
  environment: Text,
  cloud: Cloud.optional(),
  region: Text.optional(),
});
export type StackBinding = z.infer<typeof StackBinding>;

export const Identity = z.strictObject({
  engine: Text,
  engine_version: Text,
  backend: Text,
  workspace: Text,
  state: z.strictObject({ lineage: Text, serial: z.int() }).optional(),
  accounts: z.record(z.string(), z.string()),
  sandbox: z.string().optional(),
});
export type Identity = z.infer<typeof Identity>;

/** Why a stage cannot be left. */
export const Obstacle = z.strictObject({
  code: Text,
  message: Text,
  remedy: Text,
  findings: z.array(FindingSchema),
  digest: Digest.optional().describe("Of what was checked, where an exception lapses once that changes"),
});
export type Obstacle = z.infer<typeof Obstacle>;

/** A task that tfgate adds when work is sent back. It passes once the inputs have changed, or with a note. */
export const ReworkCheck = z.strictObject({ kind: z.literal("rework"), inputs: Digest.optional(), brief: z.string() });

export const Task = TaskSpec.extend({ check: z.union([TaskCheck, ReworkCheck]) });
export type Task = z.infer<typeof Task>;

export const Design = z.strictObject({
  tasks: z.array(TaskSpec),
  criteria: z.array(CriterionCheck.extend({ text: Text })),
  expected_destroys: z.array(Text),
  tried: z.array(Digest).describe("The checks that were seen to fail before the work"),
  baseline: z.enum(["empty", "existing"]),
});
export type Design = z.infer<typeof Design>;

export const Evidence = z.strictObject({
  passed: z.boolean(),
  ran: z.array(Text),
  findings: z.array(FindingSchema),
  fingerprint: Text.optional(),
  inputs: Digest,
  files: z.record(z.string(), Digest),
  commit: Text.optional(),
  note: Text.optional(),
});
export type Evidence = z.infer<typeof Evidence>;

export const CriterionResult = z.strictObject({
  id: Text,
  verdict: z.enum(["pass", "fail", "unknown"]),
  detail: z.string().optional(),
  addresses: z.array(z.string()).optional(),
  proves: Text.optional().describe("What it noticed when the plan was altered. It holds names, and no values"),
  weak: z.literal(true).optional().describe("It pins down no setting's value and no access"),
  added: Text.optional().describe("An expression from stronger.yaml, which was judged with the frozen one"),
  not_tried: z.literal(true).optional().describe("It is unknown because the sandbox made up a value that it reads"),
});
export type CriterionResult = z.infer<typeof CriterionResult>;

const JobOrigin = z.strictObject({
  commit: Commit,
  base: Commit.describe("The protected branch at that time"),
  request: z.int().optional().describe("The number of the pull or merge request"),
  after: z
    .array(z.strictObject({ stack: Text, digest: Digest }))
    .optional()
    .describe("The plans that are applied first. This one is then a forecast, which is made again and never applied"),
  upstream_files: z.array(Text).optional().describe("Their inputs, whose committed text the team may see here too"),
  providers: z.array(Text).optional().describe("Each with its version"),
  effect: z
    .strictObject({ key: Digest, digest: Digest })
    .optional()
    .describe("Of all that it does, hidden values too. Two plans can be compared by it if they name the same key"),
});
export type JobOrigin = z.infer<typeof JobOrigin>;

/** Everything that an approval of a plan covers. The plan's digest is the digest of this. */
export const PlanBinding = z.strictObject({
  version: z.literal(2).optional().describe("Absent in version 1, which has no private record and keys no digest"),
  pipeline_id: Text,
  target: Target,
  directory: Text,
  var_files: z.array(Text),
  fresh_variables: z.array(Text).optional().describe("The ephemeral variables and passphrases that the plan was given"),
  intent: PlanIntent,
  identity: Identity,
  plan_file: Digest,
  plan_json: Digest,
  private_record: Digest.optional(),
  inputs: Digest,
  dossier: Digest.describe("What the approver is shown"),
  values: Digest.optional().describe("The old and new values that the approver is shown"),
  planned_at: z.iso.datetime(),
  requesters: z.array(Text).optional().describe("The people who asked for the change"),
  change: JobOrigin.optional().describe("Of a pipeline's plan"),
  shared: z
    .strictObject({ dossier: Digest, values: Digest, commit: Commit, uncommitted: z.array(Text) })
    .optional()
    .describe("Of a terminal's plan on the ledger: what the team is shown, and the inputs that the commit lacks"),
  failing: z
    .array(z.strictObject({ code: Text, address: z.string().optional() }))
    .optional()
    .describe("The policies that it fails. Only an emergency approval passes them"),
});
export type PlanBinding = z.infer<typeof PlanBinding>;

export const PlanRecord = z.strictObject({
  digest: Digest,
  binding: PlanBinding,
  counts: z.strictObject({ add: z.int(), change: z.int(), destroy: z.int() }),
  data_stores: z.array(Text).describe("Destroyed or replaced; the approver confirms each by name"),
  approvals_required: z.int().positive(),
});
export type PlanRecord = z.infer<typeof PlanRecord>;

export const Through = z
  .strictObject({ digest: Digest, forecast: z.literal(true).optional(), standing: Text.optional() })
  .describe("What was signed in advance of this plan: an earlier plan, or the standing approval of this name");
export type Through = z.infer<typeof Through>;

export const Approval = z.strictObject({
  digest: Digest,
  approver: Text,
  method: z.enum(["terminal", "chat", "signature", "yes"]),
  words: z.string(),
  confirmed: z.array(Text).optional(),
  emergency: Text.optional().describe("Why this one approval is enough"),
  expires_at: z.iso.datetime().optional(),
  signed: Signed.optional(),
  through: Through.optional(),
});
export type Approval = z.infer<typeof Approval>;

export const ApplyResult = z.strictObject({
  ok: z.boolean(),
  completed: z.array(z.strictObject({ address: Text, action: Text, id: z.string().optional() })),
  failed: z.array(Text),
  unfinished: z.array(Text).describe("Begun and never reported on: these may exist outside the state"),
  findings: z.array(FindingSchema),
  identity: Identity.optional(),
});
export type ApplyResult = z.infer<typeof ApplyResult>;

/** A resource that an apply made, or may have made, and that the state lacks. */
export const Stray = z.strictObject({
  address: Text,
  created: z.boolean().describe("The apply reported it as made; otherwise it may or may not exist"),
  id: Text.optional(),
  import_id: Text.optional().describe("Absent where it is not known, or where an import cannot work"),
  replaces: Text.optional().describe("The id of the older object, which the state may still hold at this address"),
  sandbox: Text.optional(),
});
export type Stray = z.infer<typeof Stray>;

export const AgentStep = z.strictObject({
  agent: Text,
  step: Text,
  status: z.enum(["pending", "running", "success", "failed", "skipped"]),
  detail: z.string().optional(),
  tokens: z.strictObject({ input: z.int(), output: z.int() }).optional(),
  snapshot: z.json().optional().describe("The contract that the step produced"),
});
export type AgentStep = z.infer<typeof AgentStep>;
