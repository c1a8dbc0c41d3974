/** What the other stacks of a repository take from one stack, as far as their source tells. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { StackSettings } from "../formats/records.ts";
import { expand } from "../hcl/expand.ts";
import { isTerraformFile, type Module, type ModuleNode, nodesOf } from "../hcl/module.ts";
import { outputsRead } from "../hcl/outputs-read.ts";
import { VAR_FILE } from "../hcl/parse.ts";
import type { Resource } from "../hcl/stack-view.ts";
import { blockAddress } from "../plan/address.ts";
import { inputText } from "./disk.ts";
import { keyOfPlace, type ListedStack, ownerFinder, placeOfStack, placesReadBy, type StackList } from "./list.ts";
import { readSource, sourceInPlace } from "./module-files.ts";
import { modulesUsedBy } from "./scan.ts";
import { readUnit } from "./terragrunt/unit.ts";

export interface Neighbour {
  name: string;
  reads: string[] | "any";
  resources: Resource[];
  /** Some of its code could not be read, or it may take more than that shows. */
  isUncertain: boolean;
}

/** Evaluating a stack is slow, so only one whose text `mayName` something has its `resources`. */
export async function neighboursOf(
  list: StackList,
  directory: string,
  mayName: (text: string) => boolean,
): Promise<Neighbour[]> {
  const { root, engine, stacks, modules } = list;
  const ownersOf = ownerFinder(list, stacks);
  const own = new Set(stacks.filter((stack) => stack.directory === directory).map(({ name }) => name));
  const verdicts = new Map<string, boolean>();
  const folderMayName = (folder: string): boolean => {
    const verdict = verdicts.get(folder) ?? textsIn(join(root, folder)).some(mayName);
    verdicts.set(folder, verdict);
    return verdict;
  };
  const describe = async (stack: ListedStack): Promise<Neighbour> => {
    const places = await placesReadBy(list, stack);
    const readers = places.filter(([, place]) => ownersOf(place).some(({ name }) => own.has(name)));
    const isNaming =
      modulesUsedBy(modules, stack.directory).some(folderMayName) ||
      stack.var_files.some((file) => mayName(inputText(join(root, stack.directory, file)) ?? ""));
    const tree =
      readers.length > 0 || isNaming ? readSource({ cwd: root }, sourceInPlace({ root, engine, ...stack })) : undefined;
    // A state that no stack is known to keep may be this one's, whose backend is set elsewhere.
    const hasOpenPlace = places.some(([, place]) => ownersOf(place).length === 0);
    const dependencies = modules.get(stack.directory)?.unit?.needs.includes(directory)
      ? readUnit(root, join(root, stack.directory)).dependencies.filter(
          ({ folder }) => folder === join(root, directory),
        )
      : [];
    const addresses = readers.map(([address]) => address);
    const reads = [tree ? readThrough(tree, addresses) : [], ...dependencies.map((each) => each.reads)];
    const isOnlyDeclared = readers.length + dependencies.length === 0 && stack.depends_on.some((name) => own.has(name));
    return {
      name: stack.name,
      reads: reads.includes("any") ? "any" : reads.flat(),
      resources: tree && isNaming ? expand(tree, { workspace: stack.workspace }).resources : [],
      isUncertain:
        hasOpenPlace || isOnlyDeclared || (tree !== undefined && nodesOf(tree).some(({ module }) => !module.complete)),
    };
  };
  return Promise.all(stacks.filter(({ name }) => !own.has(name)).map(describe));
}

/** The outputs of `other` that a stack may read. A state or a dependency that source cannot place may be that one's. */
export async function outputsTaken(
  list: StackList,
  stack: ListedStack,
  other: StackSettings,
): Promise<Neighbour["reads"]> {
  const { root, engine, stacks, modules } = list;
  const [ownersOf, asOther] = [ownerFinder(list, stacks), ownerFinder(list, [other])];
  const isPlaced = keyOfPlace(placeOfStack(root, other, modules.get(other.directory)?.module)) !== undefined;
  const addresses = (await placesReadBy(list, stack))
    .filter(
      ([, place]) => asOther(place).length > 0 || (!(isPlaced && keyOfPlace(place)) && ownersOf(place).length === 0),
    )
    .map(([address]) => address);
  const tree = addresses.length > 0 && readSource({ cwd: root }, sourceInPlace({ root, engine, ...stack }));
  if (tree && nodesOf(tree).some(({ module }) => !module.complete)) return "any";
  const dependencies = modules.get(stack.directory)?.unit
    ? readUnit(root, join(root, stack.directory)).dependencies
    : [];
  const reads = [
    tree ? readThrough(tree, addresses) : [],
    ...dependencies.filter(({ folder }) => !folder || folder === join(root, other.directory)).map((each) => each.reads),
  ];
  return reads.includes("any") ? "any" : reads.flat();
}

function textsIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && (isTerraformFile(entry.name) || VAR_FILE.test(entry.name)))
    .map(({ name }) => inputText(join(folder, name)) ?? "");
}

/** The outputs that are read from these `terraform_remote_state` blocks, in whichever module they stand. */
function readThrough(tree: ModuleNode, addresses: readonly string[]): string[] | "any" {
  const modules = new Map(modulesOf(tree, ""));
  const read = new Set<string>();
  for (const name of new Set(addresses.map((address) => blockAddress(address).split(".").at(-1) ?? ""))) {
    for (const [key, { resources }] of modules) {
      if (!resources.has(`data.terraform_remote_state.${name}`)) continue;
      const outputs = outputsRead(modules, key, name);
      if (!outputs) return "any";
      for (const output of outputs) read.add(output);
    }
  }
  return [...read];
}

function* modulesOf({ module, children }: ModuleNode, key: string): Iterable<[string, Module]> {
  yield [key, module];
  for (const [name, child] of children) yield* modulesOf(child, key ? `${key}.${name}` : name);
}
