import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { parseJson } from "../../base/digest.ts";
import { isWithin, namesIn, statOf, writeAtomically } from "../../base/system/files.ts";
import { type Module, type ModuleTree, nodesOf } from "../../hcl/module.ts";
import type { Body, Span } from "../../hcl/syntax.ts";
import { isConfiguration } from "../../stacks/disk.ts";
import type { Stack } from "../../stacks/stack.ts";

/** Files that differ in the shadow, by their path from the root module: other content, or null for none at all. */
export type Replacements = Readonly<Record<string, string | null>>;

export interface ShadowOptions {
  /** The root module, absolute. */
  directory: string;
  /** Folders that relative paths from the module may reach. */
  reach: readonly string[];
  /** Where the shadow is kept. */
  folder: string;
  replacements: Replacements;
  /** Files that the engine writes in the shadow, which a refresh leaves alone. */
  own?: readonly string[];
  /** More folders that are to be real, absolute and within reach. */
  real?: readonly string[];
  /** What providers wrote in the shadow stays, until the user's file of that name changes. */
  keepsWritten?: boolean;
}

const NEVER_LINKED = new Set([".git", ".terraform", ".tfgate"]);

/**
 * Makes or refreshes a stand-in for a root module, and returns it. The module's folder and those above it are real
 * folders whose entries link to the user's, so relative paths work, and what the engine adds stays out of their code.
 */
export function castShadow(options: ShadowOptions): string {
  const { directory, reach, folder, replacements, own = [], real = [], keepsWritten = false } = options;
  const top = topOf(directory, reach);
  const inShadow = (path: string): string => join(folder, relative(top, resolve(directory, path)));
  // By each folder that must be real, the entries that are no links. One comes before those within it.
  const unlinked = new Map<string, Set<string>>();
  const unlink = (path: string): void => {
    if (path === top) return;
    unlink(dirname(path));
    unlinked.set(dirname(path), (unlinked.get(dirname(path)) ?? new Set<string>()).add(basename(path)));
  };
  for (const path of [directory, ...real]) {
    unlink(path);
    unlinked.set(path, unlinked.get(path) ?? new Set());
  }
  for (const path of [...Object.keys(replacements), ...own]) unlink(resolve(directory, path));
  for (const [original, except] of unlinked) {
    // Configuration that is no link is an earlier replacement.
    const mayStay = (name: string): boolean => keepsWritten && !(original === directory && isConfiguration(name));
    linkEntries(original, inShadow(original), mayStay, [...except]);
  }
  for (const [path, content] of Object.entries(replacements)) replace(inShadow(path), content);
  return inShadow(".");
}

/** The user's folder that the shadow's own stands for. */
export function topOf(directory: string, reach: readonly string[]): string {
  let top = directory;
  while (dirname(top) !== top && !reach.every((path) => isWithin(top, path))) top = dirname(top);
  return top;
}

/** Makes `shadow` a real folder of links to the entries of `original`, beside the real entries that may stay. */
export function linkEntries(
  original: string,
  shadow: string,
  mayStay: (name: string) => boolean,
  except: readonly string[] = [],
): void {
  if (isLink(shadow)) rmSync(shadow);
  mkdirSync(shadow, { recursive: true, mode: 0o700 });
  const wanted = new Set(namesIn(original).filter((name) => !except.includes(name) && !NEVER_LINKED.has(name)));
  for (const entry of readdirSync(shadow, { withFileTypes: true })) {
    if (except.includes(entry.name)) continue;
    const [theirs, ours] = [join(original, entry.name), join(shadow, entry.name)];
    const stays = entry.isSymbolicLink()
      ? wanted.has(entry.name) && readlinkSync(ours) === theirs
      : mayStay(entry.name) && !isOutdated(ours, theirs);
    if (stays) wanted.delete(entry.name);
    else rmSync(ours, { recursive: true, force: true });
    if (stays && entry.isDirectory() && !NEVER_LINKED.has(entry.name)) linkEntries(theirs, ours, () => true);
  }
  for (const name of wanted) symlinkSync(join(original, name), join(shadow, name));
}

function isOutdated(written: string, original: string): boolean {
  const [ours, theirs] = [statOf(written), statOf(original)];
  if (!ours || !theirs || (ours.isDirectory() && theirs.isDirectory())) return false;
  return theirs.ctimeMs > ours.ctimeMs;
}

/** A file that is already right is not touched, since another command may be reading it. */
function replace(path: string, content: string | null): void {
  if (content === null) rmSync(path, { force: true });
  else if (!isFileWith(path, content)) writeAtomically(path, content, { mode: 0o600 });
}

function isFileWith(path: string, content: string): boolean {
  return Boolean(lstatSync(path, { throwIfNoEntry: false })?.isFile()) && readFileSync(path, "utf8") === content;
}

export function isLink(path: string): boolean {
  return Boolean(lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
}

/** The folders that the code can reach by relative paths. */
export function reachOf(tree: ModuleTree, { root, var_files }: Stack): string[] {
  const varFolders = var_files.filter((file) => file.startsWith("..")).map((file) => dirname(resolve(tree.path, file)));
  return [root, ...nodesOf(tree).map(({ path }) => path), ...varFolders];
}

/** Block types, labels and a last name, as JSON syntax would nest them: `["provider", "aws", "profile"]`. */
export type Part = readonly string[];

export const STATE_SETTINGS: readonly Part[] = [
  ["terraform", "backend"],
  ["terraform", "cloud"],
  ["terraform", "encryption"],
];

/**
 * The module's files that hold any of these parts, rewritten without them and by name. An override file could not do
 * this: it cannot remove a block, and the user's own may sort after it. In HCL, all else keeps its line and column.
 */
export function filesWithout(module: Module, parts: readonly Part[]): Record<string, string> {
  const rewritten = module.files.flatMap(({ file: { name, text }, body }) => {
    const result = body.json
      ? jsonWithout(text, parts)
      : blanked(
          text,
          parts.flatMap((part) => spansOf(body, part)),
        );
    return result === text ? [] : [[basename(name), result]];
  });
  return Object.fromEntries(rewritten);
}

function spansOf(body: Body, [name, ...rest]: Part): Span[] {
  const attributes = rest.length === 0 ? body.attributes.filter((attribute) => attribute.name === name) : [];
  const blocks = body.blocks.flatMap((block) => {
    if (block.type === "dynamic") return rest.length === 0 && block.labels[0] === name ? [block] : [];
    if (block.type !== name || block.labels.some((label, index) => (rest[index] ?? label) !== label)) return [];
    return rest.length > block.labels.length ? spansOf(block.body, rest.slice(block.labels.length)) : [block];
  });
  return [...attributes, ...blocks];
}

function blanked(text: string, spans: readonly Span[]): string {
  return spans.reduce(
    (result, { start, end }) => result.slice(0, start) + text.slice(start, end).replace(/./g, " ") + result.slice(end),
    text,
  );
}

function jsonWithout(text: string, parts: readonly Part[]): string {
  const document = parseJson(text);
  return parts.filter((part) => remove(document, part)).length > 0 ? JSON.stringify(document, null, 2) : text;
}

function remove(value: unknown, part: Part): boolean {
  if (Array.isArray(value)) return value.filter((item) => remove(item, part)).length > 0;
  const [name = "", ...rest] = part;
  if (!value || typeof value !== "object" || !Object.hasOwn(value, name)) return false;
  const record = value as Record<string, unknown>;
  return rest.length > 0 ? remove(record[name], rest) : delete record[name];
}
