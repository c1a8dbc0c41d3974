import { z } from "zod";
import { Engine, RelativePath, Text } from "../primitives.ts";
import { OPTIONAL_STAGES, STAGE_NAMES } from "../stage-names.ts";

const Agent = z.enum(["conversational", "architect", "builder", "reviewer"]);
export type Agent = z.infer<typeof Agent>;

const Count = z.int().positive();

const Folders = z.array(RelativePath);

const Role = z
  .string()
  .regex(
    /^(arn:aws[a-z-]*:iam::\d{12}:role\/\S+|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i,
    "write an AWS role's ARN or an Azure client ID",
  );

const ApprovalRule = z.strictObject({
  directories: Folders.default([]).describe(
    "The folders whose stacks it covers; * stands for any name. A folder or workspace of the rule's name needs no entry",
  ),
  count: z.int().positive().default(1).describe("How many people approve a plan"),
  signed: z.boolean().default(false).describe("Only a signature by an allowed signer counts. In CI that is always so"),
  self_approval: z.boolean().default(false).describe("Whether whoever asked for a change may approve it"),
  expires_after_hours: z.number().positive().max(87_600).optional().describe("How long an approval stays good"),
  emergency: z.array(Text).default([]).describe("The allowed signers who may approve alone, with --emergency"),
  promoted: z
    .boolean()
    .default(false)
    .describe("Whether a stack that follows another may only get module code that has run there"),
  environment: z
    .string()
    .regex(/^\w[\w./-]*$/, "use letters, digits, '_', '.', '/' and '-'")
    .optional()
    .describe("The forge's protected environment in which a pipeline applies its stacks; tfgate-apply if not set"),
  plan_role: Role.optional().describe(
    "With which a pipeline plans its stacks: an AWS role's ARN or an Azure client ID",
  ),
  apply_role: Role.optional().describe("With which a pipeline applies them"),
});
export type ApprovalRule = z.infer<typeof ApprovalRule>;

const DeclaredStack = z.strictObject({
  directory: RelativePath.describe(
    "From the top of the repository. It may be listed once for each workspace, and for each list of backend files",
  ),
  workspace: Text.default("default"),
  var_files: z.array(Text).default([]).describe("From the directory"),
  backend_config: z.array(Text).default([]).describe("Files of backend settings, from the directory"),
  depends_on: z.array(Text).default([]).describe("Stacks that are applied first, as `tfgate stacks` names them"),
  follows: Text.optional().describe("The stack that gets a change before this one does, as dev does before prod"),
});

const Cidr = z.union([z.cidrv4(), z.cidrv6()], "write a CIDR block, such as 10.0.0.0/16");

const TOKENS = /\{(type|project|environment|region|name)\}/g;

const NamePattern = z
  .string()
  .refine(
    (pattern) => /^[\w.-]*$/.test(pattern.replace(TOKENS, "")),
    "use letters, digits, '-', '_', '.' and the tokens {type}, {project}, {environment}, {region} and {name}",
  )
  .refine((pattern) => pattern.includes("{name}"), "include {name}, or two resources of a type would share a name");

/** .tfgate/config.yaml. Every setting has a default, so `Config.parse({})` is the configuration with no file. */
export const Config = z.strictObject({
  version: z.literal(1).default(1),
  engine: Engine.optional().describe(
    "For new stacks; tofu if not set. Where a stack shows the other engine, a person is asked",
  ),
  gates: z
    .array(z.enum(STAGE_NAMES))
    .default(["design", "validate"])
    .describe("The stages that a person approves. Validate is always among them"),
  light: z
    .strictObject({
      enabled: z
        .boolean()
        .default(true)
        .describe("Whether an agent may make a small change with no documents. It may not where gates is set"),
      max_changes: Count.default(5).describe("The most resources that such a plan may change"),
    })
    .prefault({}),
  optional_stages: z
    .array(z.enum(OPTIONAL_STAGES))
    .default([])
    .describe("The optional stages that every delivery runs"),
  required_tags: z.array(Text).default([]).describe("Tags that every taggable resource must carry"),
  reserved_ranges: z.array(Cidr).default([]).describe("Address ranges that no new network may overlap"),
  extra_regions: z.array(Text).default([]).describe("Regions to accept that are newer than tfgate's table"),
  budget: z.number().nonnegative().optional().describe("The most that one plan may add, in USD a month"),
  checkov: z
    .enum(["off", "advise", "block"])
    .default("advise")
    .describe("Whether checkov runs, and whether its findings stop a delivery"),
  tflint: z
    .enum(["off", "advise", "block"])
    .optional()
    .describe("Whether tflint runs, and whether its errors stop a delivery, as they do by default"),
  naming: z
    .strictObject({
      pattern: NamePattern.optional().describe("For generated names, such as {type}-{project}-{environment}-{name}"),
      abbreviations: z.record(z.string(), z.string()).default({}).describe("By resource type, the value of {type}"),
    })
    .prefault({}),
  hooks: z.enum(["observe", "guard", "full"]).default("full").describe("How much the hooks refuse to coding agents"),
  agents: z
    .strictObject({
      models: z.partialRecord(Agent, Text).default({}).describe("By agent, a PROVIDER:NAME to use in place of --model"),
      token_budget: Count.optional().describe("The most tokens, in and out, that one delivery may use"),
      max_attempts: Count.default(6).describe("How often an agent may try one step before a person is told"),
      max_output_tokens: Count.optional().describe("The longest reply"),
      timeout_seconds: z.number().positive().max(300).default(300).describe("How long to wait for one reply"),
    })
    .prefault({}),
  approvers: z
    .record(z.string(), ApprovalRule)
    .default({})
    .describe("By environment. A stack that no rule covers gets the strictest of them all"),
  ledger: z
    .enum(["local", "shared"])
    .optional()
    .describe("Whether records and signatures go to the branch tfgate-ledger of origin. With pipelines they do"),
  stacks: z.array(DeclaredStack).default([]).describe("What cannot be read from a root module's code"),
  ignore_stacks: Folders.default([]).describe("Folders that hold no stack, though they look like root modules"),
});
export type Config = z.infer<typeof Config>;
