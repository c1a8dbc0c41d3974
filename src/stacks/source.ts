/** What a stack's code says of itself: its modules, providers and tests, and what it runs during a plan. */

import { join, resolve } from "node:path";
import type { Environment } from "../base/context.ts";
import { distinct, type Finding } from "../base/finding.ts";
import { namesIn, portablePath } from "../base/system/files.ts";
import { isLoopback } from "../base/system/network.ts";
import { type Module, type ModuleTree, nodesOf } from "../hcl/module.ts";
import { type ParsedFile, parse, parseExpressionText } from "../hcl/parse.ts";
import { errorAt } from "../hcl/position.ts";
import {
  type Attribute,
  attributeOf,
  type Block,
  type Body,
  blocksOf,
  type Expression,
  stringOf,
} from "../hcl/syntax.ts";
import { asReference, childrenOf, leadingNames, referencesOf, walk, walkAttributes } from "../hcl/walk.ts";
import { ACTIVE_READS } from "../plan/active-reads.ts";
import { isSecretName } from "../plan/secrets/secret-shapes.ts";
import { inputText } from "./disk.ts";
import { BUILT_IN_SOURCE, normalSource } from "./engine.ts";
import { isLocalSource } from "./module-files.ts";
import { notice } from "./notice.ts";

/** A provider that a module needs, and the first thing in it that does. */
export interface ProviderUse {
  localName: string;
  /** `NAMESPACE/NAME`, with its host only where that is not a public registry. */
  source: string;
  place: Block | Attribute;
}

/** They compute, and change nothing outside the state. */
export const INERT_PROVIDERS: readonly string[] = [
  BUILT_IN_SOURCE,
  ...["random", "null", "time", "tls", "cloudinit"].map((name) => `hashicorp/${name}`),
];

export function testFilesOf(tree: ModuleTree): ParsedFile[] {
  return [tree.path, join(tree.path, "tests")].flatMap((folder) =>
    namesIn(folder)
      .filter((name) => /\.(tf|tofu)test\.(hcl|json)$/.test(name))
      .map((name) => parse(inputText(join(folder, name)) ?? "", portablePath(tree.cwd, join(folder, name)))),
  );
}

/** The user's own modules, the root first. */
export function localModules(tree: ModuleTree): Module[] {
  return [...new Set(nodesOf(tree).flatMap(({ module, installed }) => (installed ? [] : [module])))];
}

export function providersOf(module: Module): ProviderUse[] {
  const places = new Map<string, Block | Attribute>();
  const note = (name: string, place: Block | Attribute): void => void (places.has(name) || places.set(name, place));
  for (const block of module.resources.values()) note(providerNameOf(block), block);
  for (const block of module.providers.values()) note(block.labels[0] ?? "", block);
  for (const [name, { attribute }] of module.requiredProviders) note(name, attribute);
  return [...places].map(([localName, place]) => ({ localName, source: sourceOf(module, localName), place }));
}

export function sourceOf(module: Module, localName: string): string {
  return normalSource(module.requiredProviders.get(localName)?.source ?? localName);
}

/** The local name of a resource's provider, without an alias. */
export function providerNameOf({ labels: [type = ""], body }: Block): string {
  const named = attributeOf(body, "provider");
  return (named && asReference(named.value)?.root) ?? type.split("_")[0] ?? type;
}

export function textOf({ file, start, end }: Block | Attribute): string {
  return file.text.slice(start, end);
}

/** Every value given to a secret variable: by default, in a var file or in the environment. */
export function sensitiveValues(tree: ModuleTree, env: Environment): string[] {
  return secretVariables(tree.module).flatMap((name) => {
    const declared = tree.module.variables.get(name);
    const given = env[`TF_VAR_${name}`];
    const written = [
      declared && attributeOf(declared.body, "default"),
      ...tree.varFiles.map((file) => attributeOf(file.body, name)),
    ];
    const values = [...written.map((attribute) => attribute?.value), given ? parseExpressionText(given) : undefined];
    return [...(given ? [given] : []), ...values.flatMap((value) => (value ? literalsIn(value) : []))];
  });
}

function literalsIn(expression: Expression): string[] {
  if (expression.kind === "object") return expression.items.flatMap(({ value }) => literalsIn(value));
  if (expression.kind !== "literal") return childrenOf(expression).flatMap(literalsIn);
  return expression.value === null || typeof expression.value === "boolean" ? [] : [String(expression.value).trim()];
}

/** The calls in the user's own modules that `init` downloads. */
export function remoteCalls(tree: ModuleTree): Block[] {
  return localModules(tree)
    .flatMap(({ calls }) => [...calls.values()])
    .filter(isRemote);
}

/** Where a call's code comes from, and which version, with no credential. */
export function originOf(call: Block): string {
  const source = written(call, "source");
  if (source === undefined) return "a computed source";
  const [place = "", query = ""] = source.split("?");
  const version = new URLSearchParams(query).get("ref") ?? written(call, "version");
  return place.replace(/\/\/[^/]*@/, "//") + (version ? ` at ${version}` : "");
}

/** The calls, also those of tests, whose download would leave this machine. */
export function offlineObjections(tree: ModuleTree): Finding[] {
  const runs = testFilesOf(tree).flatMap(({ body }) => blocksOf(body, "run"));
  const calls = [...remoteCalls(tree), ...runs.flatMap(({ body }) => blocksOf(body, "module")).filter(isRemote)];
  const fix = "Unset TFGATE_OFFLINE, or copy the module into the repository and call it by a relative path.";
  return calls
    .filter((call) => !isOnThisMachine(written(call, "source") ?? ""))
    .map((call) => {
      const summary = `TFGATE_OFFLINE forbids the download of a module from ${originOf(call)}.`;
      return errorAt(call, "terraform/module-unavailable", summary, fix);
    });
}

export function isRemote(call: Block): boolean {
  return attributeOf(call.body, "source") !== undefined && !isLocalSource(written(call, "source"));
}

export function isOnThisMachine(source: string): boolean {
  const place = source.replace(/^\w+::/, "");
  if (!URL.canParse(place)) return place.startsWith("/");
  const url = new URL(place);
  return url.protocol === "file:" || isLoopback(url);
}

function written({ body }: Block, name: string): string | undefined {
  return stringOf(attributeOf(body, name)?.value);
}

/** The programs that the code has a plan run, and the requests that it has it send. */
export function planTimeCode(tree: ModuleTree): Finding[] {
  const findings = nodesOf(tree).flatMap(({ module }) => [
    ...activeReads(module).map(([address, block]) => ({
      ...notice(block, `${address} ${ACTIVE_READS[block.labels[0] ?? ""]} during a plan.`),
      address,
    })),
    ...commandsInSettings(module),
  ]);
  return distinct([...findings, ...(tree.unit?.().planTimeCode ?? [])]);
}

/** Whether `init` itself runs a program, as it does for the key of an encrypted state. */
export function runsAtInit({ module }: ModuleTree): boolean {
  return settingsOf(module).some(({ type, body }) => type === "terraform" && commandsIn(body).length > 0);
}

/** The text of the blocks that say which programs a plan runs, and with what. */
export function activeBlocks(tree: ModuleTree): string[] {
  return nodesOf(tree)
    .flatMap(({ module }) => [
      ...activeReads(module).map(([, block]) => block),
      ...settingsOf(module).filter(({ body }) => commandsIn(body).length > 0),
    ])
    .map(textOf)
    .concat(tree.unit?.().programs ?? []);
}

function activeReads({ resources }: Module): [address: string, block: Block][] {
  return [...resources].filter(
    ([, { type, labels }]) => type !== "resource" && Object.hasOwn(ACTIVE_READS, labels[0] ?? ""),
  );
}

function settingsOf({ blocks }: Module): Block[] {
  return blocks.filter(({ type }) => type === "provider" || type === "terraform");
}

function commandsInSettings(module: Module): Finding[] {
  return settingsOf(module).flatMap(({ type, labels, body }) =>
    commandsIn(body).map((place) => notice(place, `The ${[...labels, type].join(" ")} block runs a program.`)),
  );
}

function commandsIn({ attributes, blocks }: Body): Attribute[] {
  const isCommand = (name = ""): boolean => /^(\w+_)?command$/.test(name);
  const holdsCommand = ({ name, value }: Attribute): boolean => {
    let found = isCommand(name);
    walk(value, (node) => {
      found ||= node.kind === "object" && node.items.some(({ key }) => isCommand(stringOf(key)));
    });
    return found;
  };
  return [...attributes.filter(holdsCommand), ...blocks.flatMap(({ body }) => commandsIn(body))];
}

/** The providers that are not HashiCorp's own. */
export function vendorsOf(module: Module): ProviderUse[] {
  return providersOf(module).filter(({ source }) => !/^(hashicorp|terraform\.io\/builtin)\//.test(source));
}

// What a stack's variables are to an apply: kept with the plan, or supplied afresh.

export const VARIABLE_PREFIX = "TF_VAR_";
/** Providers take these for settings that the code leaves out. None is a credential. */
const PROVIDER_SETTING = /^(TF_AWS_DEFAULT_TAGS_.+|(AWS|GOOGLE|GCLOUD|CLOUDSDK)_\w*(REGION|PROJECT|ZONE))$/;

/** Those that no plan may hold: the ephemeral ones, and the passphrases of state encryption. */
export function freshVariables(module: Module): string[] {
  const ephemeral = [...module.variables].flatMap(([name, block]) => (isMarked(block, "ephemeral") ? name : []));
  const settings = module.blocks.filter(({ type }) => type === "terraform");
  const passphrases = new Set<Expression>();
  for (const { body } of settings.flatMap(({ body }) => blocksOf(body, "encryption")))
    walkAttributes(body, ({ name, value }) => void (isSecretName(name) && passphrases.add(value)));
  const names = new Set(ephemeral);
  for (const expression of passphrases) {
    for (const [root, name = ""] of referencesOf(expression).map(leadingNames)) {
      const local = root === "local" && module.locals.get(name);
      if (local) passphrases.add(local.value);
      if (root === "var") names.add(name);
    }
  }
  return [...names].sort();
}

/** A var file wins over the environment. */
export function fromEnvironment({ module, varFiles }: ModuleTree, env: Environment): Record<string, string> {
  const unset = [...module.variables.keys()].filter((name) => !varFiles.some(({ body }) => attributeOf(body, name)));
  return Object.fromEntries(
    unset.flatMap((name) => (env[`TF_VAR_${name}`] ? [[name, `${env[`TF_VAR_${name}`]}`]] : [])),
  );
}

/** Those whose values are never shown. */
export function secretVariables(module: Module): string[] {
  const sensitive = [...module.variables].flatMap(([name, block]) => (isMarked(block, "sensitive") ? name : []));
  return [...new Set([...sensitive, ...freshVariables(module)])];
}

export function sensitiveOutputs(module: Module | undefined): string[] {
  return [...(module?.outputs ?? [])].flatMap(([name, block]) => (isMarked(block, "sensitive") ? name : []));
}

/** The fresh variables that a var file or the environment gives a value now. */
export function suppliedAfresh({ module, varFiles }: ModuleTree, env: Environment): string[] {
  return freshVariables(module).filter(
    (name) => env[VARIABLE_PREFIX + name] !== undefined || varFiles.some(({ body }) => attributeOf(body, name)),
  );
}

/** What a var file says of the other variables. */
export function keptAssignments(module: Module, { file, body }: ParsedFile): string[][] {
  const fresh = freshVariables(module);
  return body.attributes
    .filter(({ name }) => !fresh.includes(name))
    .map(({ name, value }) => [name, file.text.slice(value.start, value.end).replaceAll("\r\n", "\n")]);
}

/** By absolute path, each with what it says of the other variables. */
export function varFilesWithFresh({ cwd, module, varFiles }: ModuleTree): Map<string, string[][]> {
  return new Map(
    varFiles.flatMap((varFile) => {
      const kept = keptAssignments(module, varFile);
      return kept.length < varFile.body.attributes.length ? [[resolve(cwd, varFile.file.name), kept] as const] : [];
    }),
  );
}

/** The names in an environment whose values decide what a plan of the module does, and so belong to the plan. */
export function plannedNames(module: Module, env: Environment): string[] {
  const fresh = freshVariables(module);
  const variables = [...module.variables.keys()].flatMap((name) =>
    fresh.includes(name) ? [] : VARIABLE_PREFIX + name,
  );
  return [...variables, ...Object.keys(env).filter((name) => PROVIDER_SETTING.test(name))];
}

/** The environment with a plan's values in place of its own. What the plan lacked is taken away. */
export function withPlanned(env: Environment, planned: Readonly<Record<string, string | null>>): Environment {
  const own = Object.entries(env).filter(([name]) => !(name in planned) && !PROVIDER_SETTING.test(name));
  const given = Object.entries(planned).flatMap(([name, value]) => (value === null ? [] : [[name, value]]));
  return Object.fromEntries([...own, ...given]);
}

function isMarked({ body }: Block, flag: string): boolean {
  const value = attributeOf(body, flag)?.value;
  return value !== undefined && !(value.kind === "literal" && value.value === false);
}
