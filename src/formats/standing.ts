import { z } from "zod";
import { Text } from "./primitives.ts";
import { Signed } from "./records.ts";

export const STANDING_ACTIONS = ["update", "create", "move"] as const;

/** All that its signature covers. */
export const StandingRule = z.strictObject({
  name: z.string().regex(/^[a-z\d][a-z\d-]{0,59}$/, "use small letters, digits and '-'"),
  stacks: z.array(Text).min(1).describe("As `tfgate stacks` names them"),
  actions: z.array(z.enum(STANDING_ACTIONS)).min(1).describe("What a plan may do to resources"),
  when: Text.describe("CEL, which each change of a plan must meet"),
  until: z.iso.date("write a date as YYYY-MM-DD").describe("The last day on which it counts, in UTC"),
  reason: z.string(),
  by: Text,
  at: z.iso.datetime(),
});
export type StandingRule = z.infer<typeof StandingRule>;

/** .tfgate/standing/NAME.yaml. */
export const StandingDocument = z.strictObject({ version: z.literal(1), rule: StandingRule, signed: Signed });
export type StandingDocument = z.infer<typeof StandingDocument>;
