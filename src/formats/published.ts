import type { z } from "zod";
import { ArchitectOutput, ConversationOutput, HCLOutput, PipelineState } from "./agents.ts";
import { Blueprint } from "./blueprint.ts";
import { Config } from "./config/index.ts";
import { ConsentsDocument } from "./consents.ts";
import { Directive } from "./directive.ts";
import { RequirementsDocument, ReviewDocument, TasksDocument } from "./documents.ts";
import { Dossier } from "./dossier.ts";
import { JournalEntry } from "./events.ts";
import { LastingDocument } from "./lasting.ts";
import { StoredApproval, StoredOffer, StoredResult } from "./ledger.ts";
import { LessonCheck } from "./lesson-check.ts";
import { PackManifest } from "./pack.ts";
import { ReportSchema } from "./primitives.ts";
import { ArchitectRecommendations, InfraRequirements } from "./requirements.ts";
import { ReviewResult } from "./review.ts";
import { StandingDocument } from "./standing.ts";
import { StatusReport } from "./status.ts";
import { TeamPolicyDocument } from "./team-policy.ts";
import { TrailReport } from "./trail.ts";
import { WaiversDocument } from "./waivers.ts";

/** Each becomes schemas/NAME.json. */
export const PUBLISHED: Readonly<Record<string, z.ZodType>> = {
  "architect-output": ArchitectOutput,
  "architect-recommendations": ArchitectRecommendations,
  blueprint: Blueprint,
  config: Config,
  "conversation-output": ConversationOutput,
  directive: Directive,
  "hcl-output": HCLOutput,
  "infra-requirements": InfraRequirements,
  "journal-entry": JournalEntry,
  "lasting-criteria": LastingDocument,
  "ledger-approval": StoredApproval,
  "ledger-offer": StoredOffer,
  "ledger-result": StoredResult,
  "lesson-check": LessonCheck,
  pack: PackManifest,
  "pipeline-state": PipelineState,
  "plan-dossier": Dossier,
  policy: TeamPolicyDocument,
  report: ReportSchema,
  requirements: RequirementsDocument,
  review: ReviewDocument,
  "review-result": ReviewResult,
  "standing-approval": StandingDocument,
  status: StatusReport,
  tasks: TasksDocument,
  trail: TrailReport,
  waivers: WaiversDocument,
  consents: ConsentsDocument,
};
