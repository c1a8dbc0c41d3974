import { messageOf } from "../base/errors.ts";
import { portablePath } from "../base/system/files.ts";
import { abridged } from "../base/wording.ts";
import { removedOutputs } from "../checks/guards/dependants.ts";
import type { GuardInput, OtherStacks } from "../checks/guards/guard.ts";
import { type Losses, lossesOf, wordsOf } from "../checks/guards/mentions.ts";
import { absentFrom } from "../plan/json.ts";
import { findRoot } from "../project/paths.ts";
import { listStacks } from "../project/stacks.ts";
import { readCode } from "../runners/runners.ts";
import { gitTop } from "../stacks/disk.ts";
import { readModuleTree } from "../stacks/module-files.ts";
import { neighboursOf } from "../stacks/neighbours.ts";
import { sensitiveOutputs } from "../stacks/source.ts";

const NOT_LOOKED_AT = "Other stacks may depend on what this plan takes away, and were not looked at";

/** What the repository's other stacks take from the planned one. Nothing is read unless the plan takes something away. */
export async function otherStacks(
  input: GuardInput,
  root?: string,
  directory?: string,
): Promise<OtherStacks | undefined> {
  const losses = lossesOf(input.view);
  if (losses.resources.length === 0 && removedOutputs(input.plan).length === 0) return undefined;
  const unseen = (why: string): OtherStacks => ({ stacks: [], gaps: [`${NOT_LOOKED_AT}: ${why}`] });
  const top = root ?? (directory && gitTop(directory));
  if (!top || !directory) return unseen("run this in their repository, with --source.");
  try {
    const list = await listStacks(top);
    const own = portablePath(top, directory) || ".";
    if (!list.modules.has(own) || !(input.tree || isSourceOf(input, directory)))
      return unseen("name the planned stack with --source.");
    const stacks = await neighboursOf(list, own, namer(losses));
    const uncertain = stacks.flatMap(({ name, isUncertain }) => (isUncertain ? name : []));
    const gap = `The code of ${abridged(uncertain, 3)} does not show all that it takes from this stack.`;
    return { stacks, gaps: uncertain.length > 0 ? [gap] : [] };
  } catch (error) {
    // A fault in another stack must not stop this one.
    return unseen(messageOf(error));
  }
}

/** The names of the outputs that the stacks which a folder's own depend on declare sensitive. */
export async function sensitiveUpstream(directory: string): Promise<string[]> {
  const top = findRoot(directory) ?? gitTop(directory);
  // A fault in another stack must not stop this one.
  const list = top && (await listStacks(top).catch(() => undefined));
  if (!list) return [];
  const own = list.stacks.filter((stack) => stack.directory === (portablePath(top, directory) || "."));
  return list.stacks
    .filter(({ name }) => own.some(({ depends_on }) => depends_on.includes(name)))
    .flatMap((upstream) =>
      sensitiveOutputs(readCode({ cwd: top }, { ...upstream, root: top, engine: list.engine })?.module),
    );
}

/** With no source named, the working directory is only a guess. */
function isSourceOf({ plan }: GuardInput, directory: string): boolean {
  const planned = plan.configuration?.root_module;
  if (!planned) return false;
  return absentFrom(readModuleTree(directory, { cwd: directory }).module, planned) === undefined;
}

/** Whether a file has an id or a name of what is destroyed, or a data source of its type. */
function namer({ resources, ids, names }: Losses): (text: string) => boolean {
  const types = new Set(resources.map(({ type }) => type));
  const lowered = new Set([...names.keys()].map((name) => name.toLowerCase()));
  return (text) => {
    if (types.size === 0) return false;
    for (const [, type = ""] of text.matchAll(/\bdata\s+"?(\w+)/g)) if (types.has(type)) return true;
    for (const word of wordsOf(text)) if (ids.has(word) || lowered.has(word)) return true;
    return false;
  };
}
