import { join, posix } from "node:path";
import { inputError } from "../base/errors.ts";
import type { Unchecked } from "../base/finding.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Config } from "../formats/config/index.ts";
import type { StackSettings } from "../formats/records.ts";
import type { Engine } from "../hcl/language.ts";
import { isTerraformFile, type Module } from "../hcl/module.ts";
import { parse } from "../hcl/parse.ts";
import { attributeOf, type Block, type Expression, stringOf } from "../hcl/syntax.ts";
import { groupBy } from "../plan/values.ts";
import { PLACES } from "./backend.ts";
import { inputText } from "./disk.ts";
import { followedBy, followsOf } from "./follows.ts";
import { modulesUsedBy, type ScannedModule } from "./scan.ts";
import { nameOfStack, tidyPath } from "./stack.ts";
import { UNIT_FILE } from "./terragrunt/config.ts";

export type DeclaredStack = Config["stacks"][number] & Pick<StackSettings, "variant">;

export interface ListedStack extends DeclaredStack {
  /** Its directory, `@VARIANT` if it has one, and `:WORKSPACE` unless that is the default. */
  name: string;
}

export interface StackList extends Repository {
  /** Each after those that it depends on or follows. */
  stacks: ListedStack[];
  unchecked: Unchecked[];
}

const HOLDS_NO_STACK = /(^|\/)_?(modules?|examples?|tests|fixtures|testdata)(\/|$)/;

export async function stacksIn(
  repository: Repository,
  declared: readonly DeclaredStack[],
  isIgnored: (directory: string) => boolean,
): Promise<StackList> {
  const stacks = rootModules(repository, declared, isIgnored).map((stack): ListedStack => {
    const name = nameOfStack(stack);
    const follows = followsOf(declared, name);
    return { ...stack, name, ...(follows && { follows }) };
  });
  for (const stack of stacks) stack.follows &&= followedBy(stacks, stack.name)?.name;
  const ownersOf = ownerFinder(repository, stacks);
  const unchecked: Unchecked[] = [];
  for (const stack of stacks) {
    const needed = new Set(stack.depends_on.flatMap((name) => stacksNamed(stacks, name).map((each) => each.name)));
    const { unit } = repository.modules.get(stack.directory) ?? {};
    for (const { name, directory } of unit ? stacks : []) if (unit?.needs.includes(directory)) needed.add(name);
    if (unit?.hasComputedNeed && stack.depends_on.length === 0)
      unchecked.push({ subject: stack.name, reason: "The path of a dependency is computed. Name it in depends_on." });
    for (const [address, read] of await placesReadBy(repository, stack)) {
      const owners = ownersOf(read);
      for (const { name } of owners) needed.add(name);
      if (owners.length > 0 || stack.depends_on.length > 0) continue;
      const reason = "No stack here is known to keep that state. If one does, name it in depends_on.";
      unchecked.push({ subject: `${stack.name}: ${address}`, reason });
    }
    stack.depends_on = [...needed].filter((name) => name !== stack.name).sort();
  }
  return { ...repository, stacks: inOrder(stacks), unchecked };
}

/** A directory names all its workspaces. */
export function stacksNamed(stacks: readonly ListedStack[], given: string): ListedStack[] {
  const wanted = tidyPath(given);
  const found = stacks.filter(({ name, directory }) => name === wanted || directory === wanted);
  if (found.length > 0) return found;
  const names = stacks.map(({ name }) => name);
  const remedy = "Name a root module from the top of the repository. Check depends_on in .tfgate/config.yaml too.";
  throw inputError("stack/unknown", `There is no stack "${given}".${didYouMean(wanted, names)}`, remedy);
}

/** Those that are declared or have a backend, and those that nothing calls, outside folders of modules and examples. */
function rootModules(
  { modules }: Repository,
  declared: readonly DeclaredStack[],
  isIgnored: (directory: string) => boolean,
): DeclaredStack[] {
  const stray = declared.find(({ directory }) => !modules.has(directory));
  if (stray) {
    const message = `The stack ${stray.directory} is declared, but no Terraform is there.`;
    throw inputError("stack/unknown", message, "Correct or remove it under stacks in .tfgate/config.yaml.");
  }
  const called = new Set([...modules.values()].flatMap(({ calls }) => calls));
  const sources = new Set([...modules.values()].map(({ unit }) => unit?.source));
  return [...modules.keys()].sort().flatMap((directory) => {
    const own = declared.filter((stack) => stack.directory === directory);
    if (own.length > 0) return [...new Map(own.map((stack) => [nameOfStack(stack), stack])).values()];
    const { module, unit } = modules.get(directory) ?? {};
    // A unit's source often has an empty backend block, for Terragrunt to fill.
    const hasBackend = module?.backend && (unit || !sources.has(directory));
    const isRoot = hasBackend || !((called.has(directory) && !unit) || HOLDS_NO_STACK.test(directory));
    if (!isRoot || isIgnored(directory)) return [];
    return [plainStack(directory)];
  });
}

/** One that nobody declared. */
export function plainStack(directory: string): DeclaredStack {
  return { directory, workspace: "default", var_files: [], backend_config: [], depends_on: [] };
}

function inOrder(stacks: readonly ListedStack[]): ListedStack[] {
  const byName = new Map(stacks.map((stack) => [stack.name, stack]));
  const before = new Map(stacks.map(({ name, depends_on }) => [name, [...depends_on]]));
  for (const { name, follows } of stacks) {
    const earlier = new Set(follows ? [follows] : []);
    for (const each of earlier) for (const needed of before.get(each) ?? []) earlier.add(needed);
    // Dev may read prod's state, and then that decides.
    if (follows && !earlier.has(name)) before.get(name)?.push(follows);
  }
  const ordered = new Set<ListedStack>();
  const visit = (name: string, trail: string[]): void => {
    const stack = byName.get(name);
    if (!stack || ordered.has(stack)) return;
    if (trail.includes(name)) {
      const circle = [...trail.slice(trail.indexOf(name)), name].join(" → ");
      const remedy = "Remove one of these remote states or dependencies, or one depends_on in .tfgate/config.yaml.";
      throw inputError("stack/cycle", `Stacks depend on each other in a circle: ${circle}.`, remedy);
    }
    for (const needed of before.get(name) ?? []) visit(needed, [...trail, name]);
    ordered.add(stack);
  };
  for (const { name } of stacks) visit(name, []);
  return [...ordered];
}

/** Those of `files` that can affect each stack's plan. Like a plan's digest, it errs on the side of more. */
export function changesByStack({ stacks, modules }: StackList, files: readonly string[]): Map<string, string[]> {
  const ownerOf = (path: string): string => (modules.has(path) || path === "." ? path : ownerOf(posix.dirname(path)));
  const changes = files.map((file) => ({ file, owner: isHidden(file) ? undefined : ownerOf(posix.dirname(file)) }));
  const affecting = ({ directory, var_files, backend_config }: ListedStack): string[] => {
    const used = modulesUsedBy(modules, directory);
    const named = used.flatMap((folder) => {
      const { links = [], reaches = [] } = modules.get(folder) ?? {};
      return [
        ...links,
        ...reaches.flatMap((path) => [posix.join(folder, path, "."), posix.join(directory, path, ".")]),
      ];
    });
    // A folder that holds the stack is a place to start from, and not content.
    const outside = [...named, ...[...var_files, ...backend_config].map((file) => posix.join(directory, file))].filter(
      (path) => !startsAt(directory, path),
    );
    const filesOf = (stack: DeclaredStack): string[] =>
      [...stack.var_files, ...stack.backend_config].map((file) => posix.join(directory, file));
    const siblings = stacks.filter((stack) => stack.directory === directory);
    const others = siblings.some(({ variant }) => variant) ? siblings.flatMap(filesOf) : [];
    const isAnothers = (file: string): boolean =>
      others.includes(file) &&
      !/(\.auto\.tfvars|(^|\/)terraform\.tfvars)(\.json)?$/.test(file) &&
      !outside.some((path) => startsAt(file, path));
    return changes
      .filter(({ file }) => !isAnothers(file))
      .filter(({ file, owner = "" }) => used.includes(owner) || outside.some((path) => startsAt(file, path)))
      .map(({ file }) => file);
  };
  return new Map(stacks.map((stack) => [stack.name, affecting(stack)]));
}

/** Folders whose Terraform is all gone. If one was a stack, its resources still exist. */
export function removedModules({ modules }: StackList, files: readonly string[]): string[] {
  const folders = files
    .filter((file) => isTerraformFile(file) || posix.basename(file) === UNIT_FILE)
    .map(posix.dirname);
  const isRead = (folder: string): boolean =>
    [...modules.values()].some(({ links }) => links.includes(posix.join(folder, UNIT_FILE)));
  return [...new Set(folders)].filter(
    (folder) => !modules.has(folder) && !isRead(folder) && (folder === "." || !isHidden(folder)),
  );
}

/** The lock file aside, which is an input like any other. */
export function isHidden(path: string): boolean {
  return /(^|[\\/])\.(?!terraform\.lock\.hcl$)/.test(path);
}

/** Portable paths need no resolving, which would cost more than all the rest. */
function startsAt(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

// Which stacks read each other's state.

/** Where a state is kept, as far as source tells. */
export interface StatePlace {
  type?: string;
  workspace?: string;
  settings: Record<string, string | undefined>;
}

export interface Repository {
  root: string;
  engine: Engine;
  modules: ReadonlyMap<string, ScannedModule>;
}

export function placeOfStack(root: string, stack: StackSettings, module: Module | undefined): StatePlace {
  const backend = module?.backend;
  const partial = (stack.backend_config ?? []).flatMap(
    (file) => parse(inputText(join(root, stack.directory, file)) ?? "", file).body.attributes,
  );
  const settings = [...(backend?.body.attributes ?? []), ...partial].map(({ name, value }) => [name, stringOf(value)]);
  return placeAt(stack, backend ? backend.labels[0] : "local", stack.workspace, Object.fromEntries(settings));
}

/** By address. Where a setting is computed, the stack is evaluated, which takes far longer. */
export async function placesReadBy(repository: Repository, stack: StackSettings): Promise<[string, StatePlace][]> {
  const readers = modulesUsedBy(repository.modules, stack.directory)
    .flatMap((folder) => [...(repository.modules.get(folder)?.module.resources ?? [])])
    .filter(([address]) => address.startsWith("data.terraform_remote_state."));
  const written = readers.map(([address, block]): [string, StatePlace] => [address, writtenPlace(stack, block)]);
  const isWhole = ({ type = "", workspace, settings }: StatePlace): boolean =>
    workspace !== undefined &&
    Object.keys(settings).length > 0 &&
    placeSettingsOf(type).every((name) => settings[name]);
  if (written.every(([, place]) => isWhole(place))) return written;
  const { remoteStates } = await import("./evaluate.ts");
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return remoteStates({ ...repository, ...stack }).map(
    ({ address, values: { backend, workspace = "default", config } }) => {
      const settings = Object.entries(config ?? {}).map(([name, value]) => [name, text(value)]);
      return [address, placeAt(stack, text(backend), text(workspace), Object.fromEntries(settings))];
    },
  );
}

/** The last setting, such as the key, must be known. The others, such as the bucket, must only not differ. */
export function ownerFinder<Owner extends StackSettings>(
  { root, modules }: Repository,
  stacks: readonly Owner[],
): (read: StatePlace) => Owner[] {
  const kept = stacks.map((stack) => ({
    stack,
    place: placeOfStack(root, stack, modules.get(stack.directory)?.module),
  }));
  const byKey = groupBy(kept, ({ place }) => keyOfPlace(place));
  return (read) => {
    const agrees = ({ workspace, settings }: StatePlace): boolean =>
      agree(read.workspace, workspace) &&
      placeSettingsOf(read.type ?? "").every((name) => agree(read.settings[name], settings[name]));
    const candidates = (keyOfPlace(read) && byKey.get(keyOfPlace(read))) || [];
    return candidates.filter(({ place }) => agrees(place)).map(({ stack }) => stack);
  };
}

/** Undefined where source does not tell which state it is. */
export function keyOfPlace({ type = "", settings }: StatePlace): string | undefined {
  const last = settings[placeSettingsOf(type).at(-1) ?? ""];
  return last ? `${type} ${last}` : undefined;
}

function agree(one?: string, other?: string): boolean {
  return one === undefined || other === undefined || one === other;
}

/** The settings that say where a backend of this type keeps a state. */
export function placeSettingsOf(type: string): readonly string[] {
  return type === "local" ? ["path"] : (PLACES[type] ?? []);
}

function writtenPlace(stack: StackSettings, { body }: Block): StatePlace {
  const value = (name: string): Expression | undefined => attributeOf(body, name)?.value;
  const config = value("config");
  const items = config?.kind === "object" ? config.items : [];
  const settings = Object.fromEntries(items.map((item) => [stringOf(item.key), stringOf(item.value)]));
  const workspace = value("workspace") ? stringOf(value("workspace")) : "default";
  return items.length > 0 ? placeAt(stack, stringOf(value("backend")), workspace, settings) : { settings: {} };
}

function placeAt(
  { directory }: StackSettings,
  type: string | undefined,
  workspace: string | undefined,
  settings: StatePlace["settings"],
): StatePlace {
  if (type !== "local") return { type, workspace, settings };
  const path = "path" in settings ? settings.path : "terraform.tfstate";
  return { type, workspace, settings: { path: path && posix.join(posix.isAbsolute(path) ? "" : directory, path) } };
}
