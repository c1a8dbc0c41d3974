import type { Entry } from "./command.ts";

/** Every command, as help lists them. Each is `commands/NAME.ts`, and exports `command`. */
export const SECTIONS: Readonly<Record<string, readonly string[]>> = {
  "Check, in any folder": ["check", "guard", "schema", "policies"],
  "Set up": ["setup", "doctor", "init", "pack", "completion"],
  Deliver: ["deliver", "blueprints", "plan", "apply", "rollback", "drift", "discover", "recover"],
  "An agent's loop": ["start", "next", "continue", "answer", "submit", "task"],
  "A person's decisions": ["approve", "request-changes", "reopen", "abandon", "waive", "standing", "revoke"],
  Look: ["status", "show", "output", "log", "lessons", "stacks"],
  Services: ["sandbox", "hook", "mcp", "ci"],
};

export const COMMAND_NAMES: readonly string[] = Object.values(SECTIONS).flat();

export async function loadCommand(name: string): Promise<Entry> {
  return ((await import(`./commands/${name}.ts`)) as { command: Entry }).command;
}

export function loadCommands(): Promise<Entry[]> {
  return Promise.all(COMMAND_NAMES.map(loadCommand));
}
