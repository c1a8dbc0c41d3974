import { resolve } from "node:path";
import { EXIT, type Problem } from "../../base/errors.ts";
import { writeAtomically } from "../../base/system/files.ts";
import { abridged, counted } from "../../base/wording.ts";
import { ciApply } from "../../ci/apply.ts";
import { ciEnvironments } from "../../ci/environments.ts";
import { ciShow } from "../../ci/parcel.ts";
import { ciMatrix, ciPlan } from "../../ci/plan.ts";
import { ciPublish } from "../../ci/publish.ts";
import { ciPull, ciRestore } from "../../ci/results.ts";
import { ciStatus, placedFindings, tellRequest } from "../../ci/status.ts";
import type { Publication } from "../../report/review.ts";
import { renderError } from "../../report/text/findings.ts";
import { renderOffer, renderTally } from "../../report/text/gate.ts";
import { blocks, columns, type Style, section } from "../../report/text/style.ts";
import { revokeOffer, signOffer } from "../../workflow/offers/sign.ts";
import { publishPage } from "../../workflow/show.ts";
import { APPROVAL_OPTIONS, type CommandGroup, defineCommand, REVOCATION_OPTIONS, TARGET_OPTIONS } from "../command.ts";
import { withStatusesRefreshed } from "../terminal/statuses.ts";
import { sarifOf } from "../views/sarif.ts";

const { sandbox } = TARGET_OPTIONS;
const since = { value: "COMMIT", help: "Each stack that changed since must have a signed plan" } as const;
const environment = { value: "NAME", help: "The protected environment that this job runs in" } as const;

/** A row for each stack, then what stopped any. */
function renderStacks<Entry extends { stack: string; problem?: Problem }>(
  stacks: readonly Entry[],
  style: Style,
  gistOf: (entry: Entry) => string,
): string {
  return blocks(
    `\n${columns(stacks.map((entry) => [entry.stack, gistOf(entry)])) || "No stack is due."}`,
    ...stacks.map(({ stack, problem }) => problem && `${style.bold(stack)}\n${renderError(problem, style)}`),
  );
}

const show = defineCommand({
  name: "ci show",
  summary: "Verify a plan on the ledger, and show what a signature would cover",
  operands: "CODE",
  options: { identity: { value: "FILE", help: "An age key that can decrypt the plan, to read its values" } },
  run: (context, { operands: [code = ""], options }) => ciShow(context, { ...options, code }),
  render: (offer, style) => renderOffer(offer, style),
});

const approve = defineCommand({
  name: "ci approve",
  summary: "Sign a pipeline's plan, and push the signature",
  operands: "CODE",
  options: APPROVAL_OPTIONS,
  run: async (context, { operands: [code = ""], options }) =>
    withStatusesRefreshed(context, await signOffer(context, { ...options, code, words: options.message })),
  render: (offer, style) => `Signed the plan ${offer.code} of ${offer.stack}.\n${renderTally(offer, style)}`,
});

const revoke = defineCommand({
  name: "ci revoke",
  summary: "Take back the signatures of a pipeline's plan",
  operands: "CODE",
  options: REVOCATION_OPTIONS,
  run: async (context, { operands: [code = ""], options }) =>
    withStatusesRefreshed(context, await revokeOffer(context, { ...options, code })),
  render: ({ revoked }) => `Revoked the approval of ${revoked.join(", ")}.`,
});

const pull = defineCommand({
  name: "ci pull",
  summary: "Bring the journals of the pipeline's applies into this checkout",
  run: ciPull,
  render: ({ pulled, diverged }, style) =>
    blocks(
      `Pulled ${counted(pulled.length, "delivery", "deliveries")}.`,
      section("Left alone, since they went on here in another way", diverged, style),
    ),
});

const restore = defineCommand({
  name: "ci restore",
  summary: "Write the state that a pipeline's apply could not save to the backend, or set it aside",
  operands: "STACK",
  options: {
    identity: { value: "FILE", help: "An age key of one of the plan recipients" },
    file: { value: "FILE", help: "The job's artifact, where the ledger did not get the state" },
    "set-aside": { value: "REASON", help: "Restore nothing, and let the stack be planned again" },
    environment,
  },
  run: (context, { operands: [stack = ""], options: { "set-aside": setAside, ...options } }) =>
    ciRestore(context, { ...options, stack, setAside }),
  render: ({ stack, outcome }) =>
    outcome === "elsewhere"
      ? `${stack} is another environment's.`
      : `${outcome === "restored" ? "Restored" : "Set aside"} the unsaved state of ${stack}. Run the plan pipeline again for it.`,
});

const matrix = defineCommand({
  name: "ci matrix",
  summary: "In a pipeline: print the plan jobs that this change needs, as a step's output",
  run: ciMatrix,
  render: (result) => `matrix=${JSON.stringify(result.matrix)}`,
});

const plan = defineCommand({
  name: "ci plan",
  summary: "In a pipeline: plan the changed stacks under the protected branch's policy, and encrypt the plans",
  options: { part: { value: "N/TOTAL", help: "This job's share of the stacks" }, sandbox },
  run: (context, { options }) => ciPlan(context, { ...options, writePage: publishPage }),
  render: ({ stacks }, style) =>
    renderStacks(stacks, style, ({ plan }) => (plan ? `+${plan.add} ~${plan.change} -${plan.destroy}` : "stopped")),
  exitCode: ({ ok }) => (ok ? EXIT.ok : EXIT.refused),
});

const publish = defineCommand({
  name: "ci publish",
  summary: "In a pipeline: store the plans, and keep the request's comment and statuses up to date",
  options: { sarif: { value: "FILE", help: "Also write the findings here, as SARIF" } },
  async run(context, { options: { sarif } }) {
    const publication = await ciPublish(context);
    if (sarif)
      writeAtomically(resolve(context.cwd, sarif), JSON.stringify(sarifOf(await placedFindings(context, publication))));
    await tellRequest(context, publication);
    return publication;
  },
  render: ({ stacks }, style) => renderStacks(stacks, style, gistOfOffer),
  exitCode: ({ ok }) => (ok ? EXIT.ok : EXIT.refused),
});

function gistOfOffer({ offer }: Publication["stacks"][number]): string {
  if (!offer) return "stopped";
  const isSigned = offer.approvals_required > 0 && offer.approvals_missing === 0;
  return `tfgate ci show ${offer.code}${isSigned ? "  (signed)" : ""}`;
}

const status = defineCommand({
  name: "ci status",
  summary: "In a pipeline: update the request's comment and statuses, or those of a merge queue, with no new plan",
  options: { sandbox },
  run: (context, { options }) => ciStatus(context, options),
  render: ({ stacks }, style) => renderStacks(stacks, style, gistOfOffer),
  exitCode: ({ ok, is_queued }) => (ok || !is_queued ? EXIT.ok : EXIT.refused),
});

const environments = defineCommand({
  name: "ci environments",
  summary: "In a pipeline: print the protected environments that need an apply job, as a step's output",
  options: { since, sandbox },
  run: (context, { options }) => ciEnvironments(context, options),
  render: (result) => `environments=${JSON.stringify(result.environments)}`,
});

const apply = defineCommand({
  name: "ci apply",
  summary: "In a pipeline: apply the signed plans of this code, once each, in the order of their dependencies",
  options: {
    since,
    environment,
    "time-limit": { value: "SECONDS", help: "When the forge kills the job. The apply is interrupted in good time" },
    sandbox,
  },
  run: (context, { options: { "time-limit": limit, ...options } }) =>
    ciApply(context, { ...options, timeLimit: limit === undefined ? undefined : Number(limit) }),
  render: ({ stacks }, style) =>
    renderStacks(stacks, style, ({ outcome, waits_for, problem }) => {
      if (waits_for) return `held, until ${abridged(waits_for)} is applied. Then run this job again`;
      return outcome === "applied" && problem ? "applied, and unsettled" : outcome.replace("_", " ");
    }),
  exitCode({ ok, stacks }) {
    if (ok) return EXIT.ok;
    return stacks.some(({ outcome }) => outcome === "failed") ? EXIT.tool : EXIT.refused;
  },
});

export const command: CommandGroup = {
  name: "ci",
  summary: "Plan in a pull request, sign from any clone, and apply after the merge",
  subcommands: [show, approve, revoke, pull, restore, matrix, plan, publish, status, environments, apply],
};
