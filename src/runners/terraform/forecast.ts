/** Plans in a shadow whose code reads the planned outputs of other stacks, and tells of it as of the user's own code. */

import { copyFileSync, mkdirSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Finding, isError } from "../../base/finding.ts";
import { isWithin, portablePath, readCache, withTemporaryFolder, writeAtomically } from "../../base/system/files.ts";
import { abridged } from "../../base/wording.ts";
import { expand } from "../../hcl/expand.ts";
import { type ModuleTree, nodesOf } from "../../hcl/module.ts";
import { positionOf } from "../../hcl/position.ts";
import { attributeOf, type Block } from "../../hcl/syntax.ts";
import type { PlanJson, StateModule } from "../../plan/json.ts";
import { holdsMarker, outputsAfter, withoutMarkers } from "../../plan/outputs.ts";
import { isMap, mapTexts } from "../../plan/values.ts";
import { filesUnder } from "../../stacks/disk.ts";
import { keyOfPlace, placeOfStack } from "../../stacks/list.ts";
import { readModuleTree, readSource, sourceInPlace } from "../../stacks/module-files.ts";
import { VARIABLE_PREFIX } from "../../stacks/source.ts";
import { nameOfStack } from "../../stacks/stack.ts";
import { backendInEffect, dataFolder, type PlanOutcome, type PlanRun, type WorkingStack } from "../runner.ts";
import { noteOpenLists } from "../schemas/lists.ts";
import { howToKnow, upstreamsOf } from "../upstreams.ts";
import * as commands from "./commands.ts";
import { ADDED_CALL, asWritten, type ForeseenState, remoteStatesOf, rewrite } from "./foreseen-code.ts";
import type { Prepared } from "./init.ts";
import { type Session, withEnvironment } from "./session.ts";
import { castShadow, isLink, linkEntries, reachOf, topOf } from "./shadow.ts";

/** In a temporary folder, where each of the user's paths follows in full. */
const SHADOW = "foreseen";

interface Cast {
  hasUnknowns: boolean;
  /** What was rewritten or added, by the path that it would have among the user's files. */
  files: Map<string, { text: string; origin?: Block }>;
  /** The user's folder, and the one that stands for it. */
  top: string;
  folder: string;
}

/** It has no `cast` where the stack reads nothing that is foreseen, and so is planned in place. */
type Shadow = Prepared & { cast?: Cast };

/** The shadow holds other stacks' secrets, and so lasts only as long as `work`. */
export function asForeseen<Result>(prepared: Prepared, work: (shadow: Shadow) => Promise<Result>): Promise<Result> {
  const { context, stack } = prepared.session;
  if (upstreamsOf(context).length === 0) return work(prepared);
  return withTemporaryFolder((folder) => work(shadowOf(prepared, join(folder, SHADOW))), stack.workFolder);
}

function shadowOf(prepared: Prepared, prefix: string): Shadow {
  const { context, stack } = prepared.session;
  const tree = readModuleTree(prepared.tree.path, {
    ...sourceInPlace(stack),
    cwd: context.cwd,
    dataFolder: dataFolder(stack),
  });
  const data = join(dirname(prefix), "data");
  const isReading = nodesOf(tree).some(({ module }) => remoteStatesOf(module).length > 0);
  // Outside every module, so that no archive takes them in.
  const states = isReading ? statesOf(prepared.session, join(prefix, "planned-outputs")) : [];
  const variables = markedVariables(prepared.session, tree);
  if (states.length + variables.size === 0) return prepared;

  for (const { file, outputs } of states)
    writeAtomically(file, JSON.stringify({ version: 4, serial: 1, lineage: SHADOW, outputs }), { mode: 0o600 });
  const files: Cast["files"] = new Map();
  const added = new Map<string, string>();
  for (const { path, module } of nodesOf(tree)) {
    const rewritten = rewrite(module, { states, prefix, variables: path === tree.path ? variables : new Map() });
    for (const [name, text] of Object.entries(rewritten.files))
      files.set(join(path, name), { text, origin: rewritten.origins.get(name) });
    for (const [name, code] of rewritten.modules) added.set(name, code);
  }
  const reach = reachWithState(tree, stack);
  const top = topOf(tree.path, reach);
  const replacements = Object.fromEntries([...files].map(([path, { text }]) => [portablePath(tree.path, path), text]));
  const real = packedFolders(tree, stack).filter((folder) => isWithin(top, folder));
  const directory = castShadow({ directory: tree.path, reach, folder: join(prefix, top), replacements, real });
  const rewritten = new Set([...files.keys()].map(dirname));
  listModules(stack, data, added, (folder) => (rewritten.has(folder) ? join(prefix, folder) : folder));
  return {
    ...prepared,
    tree: readSource(context, { ...sourceInPlace(stack), folder: directory }),
    session: withEnvironment({ ...prepared.session, directory }, { TF_DATA_DIR: data }),
    cast: { files, top, folder: join(prefix, top), hasUnknowns: variables.size > 0 || holdsMarker(states) },
  };
}

function statesOf({ context, stack: { root } }: Session, folder: string): ForeseenState[] {
  return upstreamsOf(context).flatMap(({ stack, plan }, index) => {
    const place = placeOfStack(root, stack, readModuleTree(stack.directory, { cwd: root }).module);
    if (!keyOfPlace(place)) return [];
    if (place.type === "local") place.settings.path = resolve(root, place.settings.path ?? "");
    return { place, outputs: outputsAfter(plan, nameOfStack(stack)), file: join(folder, `${index}.tfstate`) };
  });
}

/** Terragrunt's inputs come by the environment, which every other source outranks. */
function markedVariables({ env, stack }: Session, { module, varFiles }: ModuleTree): Map<string, string> {
  const texts = [...module.variables.keys()]
    .filter(
      (name) => stack.given?.variables?.[name] === undefined && !varFiles.some(({ body }) => attributeOf(body, name)),
    )
    .map((name): [string, string] => [name, env[VARIABLE_PREFIX + name] ?? ""]);
  return new Map(texts.filter(([, text]) => holdsMarker(text)));
}

/** A local state that the shadow did not reach would look empty. */
function reachWithState(tree: ModuleTree, stack: WorkingStack): string[] {
  const { type, config } = backendInEffect(stack);
  const paths = type === "local" ? [config.path, config.workspace_dir] : [];
  const near = paths.flatMap((path) =>
    typeof path === "string" && path.startsWith(".") ? resolve(tree.path, path) : [],
  );
  return [...reachOf(tree, stack), ...near.map(dirname)];
}

/** Those of the archives that leave linked folders out. */
function packedFolders(tree: ModuleTree, { workspace, workFolder }: WorkingStack): string[] {
  return expand(tree, { workspace }).resources.flatMap(
    ({ type, values: { source_dir, exclude_symlink_directories } }) => {
      if (type !== "archive_file" || !exclude_symlink_directories || typeof source_dir !== "string") return [];
      const folder = resolve(tree.path, source_dir);
      const isEntered = (path: string): boolean => !isLink(path) && !isWithin(path, workFolder);
      return [...new Set([...filesUnder(folder, isEntered)].map((file) => dirname(join(folder, file))))];
    },
  );
}

/** A data folder like the stack's own. Its list of modules has the added ones, and the rewritten among those fetched. */
function listModules(
  stack: WorkingStack,
  folder: string,
  added: Map<string, string>,
  moved: (folder: string) => string,
): void {
  const manifest = join("modules", "modules.json");
  const { Modules: listed = [] } = readCache<{ Modules?: { Dir: string }[] }>(join(dataFolder(stack), manifest)) ?? {};
  linkEntries(dataFolder(stack), folder, () => false, ["modules"]);
  for (const [name, code] of added) writeAtomically(join(folder, name, "main.tf"), code, { mode: 0o600 });
  const Modules = [
    ...listed.map((entry) => ({ ...entry, Dir: moved(entry.Dir) })),
    ...[...added.keys()].map((name) => ({ Key: name, Source: `./${name}`, Dir: join(folder, name) })),
  ];
  writeAtomically(join(folder, manifest), JSON.stringify({ Modules }), { mode: 0o600 });
}

export function plan(prepared: Prepared, run: PlanRun): Promise<PlanOutcome> {
  return asForeseen(prepared, async ({ session, cast }) => {
    const outcome = await commands.plan(session, run);
    if (!cast) return outcome;
    keepBuilt(cast);
    const findings = outcome.findings.map((finding) => ofOwnCode(session, cast, finding));
    const shown =
      outcome.ok && cast.hasUnknowns && (await asForecast(session, await commands.show(prepared.session, run.file)));
    if (!holdsMarker(shown)) return { ...outcome, findings };
    rmSync(run.file);
    return { ok: false, hasChanges: false, findings: [...findings, markerSurvives(session, shown as PlanJson)] };
  });
}

/** What a plan builds, such as an archive, is one of its inputs, so it goes where a plan in place would have left it. */
function keepBuilt(cast: Cast, below = ""): void {
  const { files, top, folder } = cast;
  for (const entry of readdirSync(join(folder, below), { withFileTypes: true })) {
    const path = join(below, entry.name);
    if (entry.isDirectory()) keepBuilt(cast, path);
    if (!entry.isFile() || files.has(join(top, path)) || /\.tfstate(\.|$)/.test(entry.name)) continue;
    mkdirSync(join(top, below), { recursive: true });
    copyFileSync(join(folder, path), join(top, path));
  }
}

const NEEDS_A_VALUE =
  /known (only )?after apply|until apply|(not|be) (yet )?known|unknown value|is unknown|dynamic value/i;

function ofOwnCode(session: Session, { files, hasUnknowns }: Cast, given: Finding): Finding {
  const { cwd } = session.context;
  const finding = mapTexts(given, (text) => withoutMarkers(asWritten(unshadowed(session, text))));
  if (hasUnknowns && isError(given) && (NEEDS_A_VALUE.test(given.summary) || holdsMarker(given)))
    finding.fix = howToKnow(session.context);
  if (!given.file) return finding;
  const path = unshadowed(session, resolve(cwd, given.file));
  const { text = "", origin } = files.get(path) ?? {};
  if (origin) return { ...finding, source: undefined, ...positionOf(origin.file, origin.start) };
  const before = text.split("\n")[(given.line ?? 0) - 1]?.slice(0, (given.column ?? 1) - 1) ?? "";
  const column = given.column && given.column - before.length + asWritten(before).length;
  return { ...finding, file: portablePath(cwd, path), column };
}

function unshadowed({ stack }: Session, text: string): string {
  if (!text.includes(`/${SHADOW}`)) return text;
  const [start = "", ...rest] = text.split(`${realpathSync(stack.workFolder)}/`);
  const own = new RegExp(`^tfgate-\\w+/${SHADOW}`);
  return (
    start +
    rest.map((part) => (own.test(part) ? part.replace(own, "") : `${realpathSync(stack.workFolder)}/${part}`)).join("")
  );
}

/** A plan's JSON with the user's own names and paths, and without the variables and outputs that are not known. */
export async function asForecast(session: Session, document: unknown): Promise<unknown> {
  if (upstreamsOf(session.context).length === 0) return document;
  const plan = mapTexts(document as PlanJson, (text) => asWritten(unshadowed(session, text)));
  const { variables = {}, configuration, prior_state, planned_values } = plan;
  const calls = configuration?.root_module?.module_calls ?? {};
  for (const name of Object.keys(calls).filter((call) => call.startsWith(ADDED_CALL))) {
    delete calls[name];
    delete variables[name.slice(ADDED_CALL.length)];
  }
  const visit = ({ resources = [], child_modules = [] }: StateModule = {}): void => {
    for (const { type, values } of resources) {
      const outputs = type === "terraform_remote_state" && isMap(values) && isMap(values.outputs) ? values.outputs : {};
      for (const name of Object.keys(outputs)) if (holdsMarker(outputs[name])) delete outputs[name];
    }
    child_modules.forEach(visit);
  };
  visit(prior_state?.values?.root_module);
  visit(planned_values?.root_module);
  await noteOpenLists(session.context, session.stack, plan);
  return plan;
}

function markerSurvives({ context }: Session, { resource_changes = [], variables = {} }: PlanJson): Finding {
  const holders = [
    ...Object.keys(variables).flatMap((name) => (holdsMarker(variables[name]) ? `var.${name}` : [])),
    ...resource_changes.filter(holdsMarker).map(({ address }) => withoutMarkers(address)),
  ];
  const summary = `An output that is not known yet reaches ${abridged(holders) || "the plan"} in a way that cannot be planned as unknown.`;
  return { code: "terraform/error", severity: "error", summary, fix: howToKnow(context) };
}
