/** Commands that change a cloud or a state with no approved plan. */

import { resolve } from "node:path";
import type { Context } from "../../base/context.ts";
import { takeGlobalArguments } from "../../base/global-arguments.ts";
import { AGENT_MARKERS } from "../../base/system/context.ts";
import type { State } from "../../engine/state.ts";
import { locateDelivery, readState } from "../../project/deliveries.ts";
import { HOST_NAMES } from "../catalog.ts";
import { isOption, operandsOf, optionValue, type Run, UNKNOWN } from "../shell/words.ts";

/** Why a tool call is refused, and what to do in its place. */
export interface Objection {
  message: string;
  remedy: string;
  /** It is out of turn rather than dangerous, so only the level full refuses it. */
  isAboutProcess?: true;
}

export const ASK_A_PERSON = "Ask the person to do this themselves, outside this chat's tools.";

const ENGINE = /^(terraform|(open)?tofu|tflocal|tf|cdkt[fn](-cli)?|terragrunt|tg)([-_]?v?\d[\d.]*)?$/;

const GATED = "`tfgate plan DIR` offers the change to a person, and `tfgate apply` applies what they approved.";
const APPLY = `Only an approved plan is applied. In a delivery, run \`tfgate next\`. Otherwise ${GATED}`;
const DESTROY = "Run `tfgate plan DIR --destroy` for each stack, and have a person approve it.";

/** By the words that follow the program. */
const REMEDIES: Readonly<Record<string, string>> = {
  apply: APPLY,
  "apply-all": APPLY,
  deploy: APPLY,
  destroy: DESTROY,
  "destroy-all": DESTROY,
  import: `Write an import block. Then ${GATED}`,
  "state mv": `Write a moved block. Then ${GATED}`,
  "state move": `Write a moved block. Then ${GATED}`,
  "state rm": `Write a removed block. Then ${GATED}`,
  "state remove": `Write a removed block. Then ${GATED}`,
  refresh: "`tfgate drift` shows what has changed, and writes no state.",
  taint: `Use replace_triggered_by in the code. Then ${GATED}`,
  untaint: ASK_A_PERSON,
  "force-unlock": `Someone may still be applying. After an apply that was cut off, run \`tfgate recover\`. ${ASK_A_PERSON}`,
  "state push": ASK_A_PERSON,
  "state replace-provider": ASK_A_PERSON,
  "workspace delete": ASK_A_PERSON,
  "env delete": ASK_A_PERSON,
  "backend bootstrap": ASK_A_PERSON,
  "backend delete": ASK_A_PERSON,
  "backend migrate": ASK_A_PERSON,
  "init -migrate-state": ASK_A_PERSON,
  "init -force-copy": ASK_A_PERSON,
};

/** Terragrunt's options may stand anywhere and take values, so its command is the first word that is one. */
const TERRAGRUNT_COMMAND =
  /^(apply|destroy|import|refresh|(un)?taint|force-unlock|state|workspace|backend|init|plan|validate|output|show|console|providers|fmt|hcl\w*|dag|render|find|list|info|exec|scaffold|catalog)(-all)?$/;
const TERRAGRUNT_VALUED = /^--[\w-]*(dir|config|path|source|filter|file|level|format|feature|experiment|role|name)$/;

export function objectToTerraform({ program, args }: Run): Objection | undefined {
  const isUnnamed = program.includes(UNKNOWN) && args.some((word) => /^--?auto-approve/.test(word));
  if (!isUnnamed && !ENGINE.test(program)) return undefined;
  const isTerragrunt = /^(terragrunt|tg)/.test(program);
  const own = isTerragrunt || !args.includes("--") ? args : args.slice(0, args.indexOf("--"));
  if (own.some((word) => /^(-h|--?(help|version))$/.test(word))) return undefined;

  const start = args.findIndex((word, index) =>
    isTerragrunt
      ? TERRAGRUNT_COMMAND.test(word) && !TERRAGRUNT_VALUED.test(args[index - 1] ?? "")
      : !isOption(word) && args[index - 1] !== "-chdir",
  );
  const [command = "", ...rest] = args.slice(start < 0 ? -1 : start);
  if (command.includes(UNKNOWN) && !isOption(command)) {
    const message = `What ${program} is told to do is known only when the command runs.`;
    return { message, remedy: "Write the subcommand out." };
  }
  const options = rest.filter(isOption).map((word) => word.replace(/^--/, "-").replace(/=true$/, ""));
  const phrases = [command, ...[rest.find((word) => !isOption(word)), ...options].map((word) => `${command} ${word}`)];
  const phrase = phrases.find((each) => Object.hasOwn(REMEDIES, each));
  if (phrase === undefined || (command === "state" && options.includes("-dry-run"))) return undefined;
  const message = `"${isUnnamed ? "" : `${program} `}${phrase}" changes infrastructure or its state with no approval.`;
  return { message, remedy: REMEDIES[phrase] ?? APPLY };
}

// A person's decisions. The engine refuses them to agents too, but not every host marks its shells as an agent's.

interface Call {
  operands: string[];
  has(option: string): boolean;
}

const always = (): boolean => true;
const overrulesMemory = ({ has }: Call): boolean => has("--accept-state") || has("--engine");

/** Whether a call is a person's to make, by its command. */
const RESERVED: Readonly<Record<string, (call: Call) => boolean>> = {
  approve: ({ has }) => !has("--yes") || has("--exception"),
  "request-changes": always,
  waive: always,
  revoke: always,
  "task accept": always,
  "task defer": always,
  "task drop": always,
  "lessons confirm": always,
  "lessons retire": always,
  "lessons add": ({ has }) => has("--constraint"),
  "pack add": always,
  "pack remove": always,
  "pack update": ({ has }) => has("--accept"),
  "standing add": always,
  "standing revoke": always,
  "ci approve": always,
  "ci revoke": always,
  "ci apply": always,
  "ci restore": always,
  "ci publish": always,
  "ci status": always,
  "ci environments": always,
  discover: ({ has }) => has("--accept"),
  log: ({ has }) => has("--repair"),
  recover: ({ has }) => has("--push-state") || has("--stopped") || has("--recreate"),
  plan: overrulesMemory,
  rollback: overrulesMemory,
  init: ({ has }) => has("--remove") || has("--from"),
};

const RESERVED_IN_STATE: Readonly<Record<string, (state: State, call: Call) => boolean>> = {
  reopen: ({ autoApprove }) => !autoApprove,
  abandon: ({ target }) => target === "real",
  "task unblock": ({ tasks }, { operands }) =>
    tasks.some(({ id, blocked }) => blocked?.escalated && operands.includes(id)),
};

const REMEDY =
  "Ask the person to run it in their own terminal. `tfgate next` says what you can do meanwhile, and `tfgate status --gate` shows what waits for them.";

/** The code in a chat message that is an approval and nothing else. `opencode run` puts a message in quotes. */
export function approvalCodeIn(message: string): string | undefined {
  return /^("?)approve +([0-9a-f]{6,64})\1$/i.exec(message.trim())?.[2];
}

export const FORGED_APPROVAL: Objection = {
  message: "An approval is the person's own message, and an agent cannot send it for them.",
  remedy: "Tell them what waits at the gate, and end your turn.",
};

export async function objectToDecision(context: Context, run: Run): Promise<Objection | undefined> {
  if (run.program !== "tfgate") return undefined;
  const { rest, help, directory = "" } = takeGlobalArguments(run.args);
  if (help) return undefined;
  const operands = operandsOf(rest, /^--delivery$/);
  const [first = "", second] = operands;
  if (first === "hook") return { message: '"tfgate hook" is for the host to call.', remedy: "Run `tfgate next`." };
  if (first.includes(UNKNOWN)) {
    return { message: "What tfgate is told to do is known only when it runs.", remedy: "Write the command out." };
  }
  const call: Call = { operands, has: (option) => rest.some((word) => word.split("=")[0] === option) };
  const delivery = optionValue(rest, /^--delivery$/) ?? run.variables.TFGATE_DELIVERY;
  for (const name of [first, `${first} ${second}`]) {
    const inState = Object.hasOwn(RESERVED_IN_STATE, name) ? RESERVED_IN_STATE[name] : undefined;
    const state = inState && (await stateFor({ ...context, cwd: resolve(run.cwd, directory) }, delivery));
    const isReserved = inState
      ? !state || inState(state, call)
      : Object.hasOwn(RESERVED, name) && RESERVED[name]?.(call);
    if (isReserved) return { message: `This "tfgate ${name}" is a person's decision.`, remedy: REMEDY };
  }
  return undefined;
}

/** Ways to pass for the person: hiding the marks of an agent's shell, or sending their message to another session. */
export function objectToDisguise({ program, args, variables, input = "" }: Run): Objection | undefined {
  const isAgent = HOST_NAMES.some((name) => program.startsWith(name));
  // Some hosts join their operands into one message.
  const messages = isAgent ? [...args, input, ...args.map((word, index) => `${word} ${args[index + 1]}`)] : [];
  if (messages.some((text) => approvalCodeIn(text.replace(/^--\w+=/, "")))) return FORGED_APPROVAL;
  const isExport = /^(export|declare)$/.test(program);
  const unset = [
    ...Object.keys(variables).filter((name) => variables[name] === ""),
    ...(program === "unset" || (isExport && args.some((word) => word === "-n" || word === "+x")) ? args : []),
    ...(isExport ? args.flatMap((word) => (word.endsWith("=") ? [word.slice(0, -1)] : [])) : []),
  ];
  const isMarker = (name: string): boolean =>
    name === "*" ? program === "tfgate" : Object.hasOwn(AGENT_MARKERS, name);
  const marker = unset.find(isMarker);
  if (marker === undefined) return undefined;
  const message = `${marker === "*" ? "The environment" : marker} tells tfgate that this shell is an agent's.`;
  return { message, remedy: "Run the command without clearing it." };
}

async function stateFor(context: Context, delivery: string | undefined): Promise<State | undefined> {
  try {
    const { root, id } = await locateDelivery(context, { delivery });
    return await readState(root, id);
  } catch {
    return undefined;
  }
}
