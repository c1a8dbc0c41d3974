/** Whose change a plan is: whoever asked for it, and whoever wrote the commits that the stack has not been given yet. */

import { posix } from "node:path";
import type { Context } from "../../base/context.ts";
import { sha256 } from "../../base/digest.ts";
import { userOf } from "../../base/system/context.ts";
import { askGit, commitBefore, git } from "../../base/system/git.ts";
import { run } from "../../base/system/process.ts";
import type { Engine } from "../../formats/primitives.ts";
import type { PlanBinding } from "../../formats/records.ts";
import { isTerraformFile } from "../../hcl/module.ts";
import { listDeliveries } from "../../project/deliveries.ts";
import { WORKSPACE_FOLDER } from "../../project/paths.ts";
import type { Snapshot } from "../../stacks/snapshot.ts";
import type { StackPlace } from "../../stacks/stack.ts";
import type { Delivery } from "../delivery/delivery.ts";
import { storedDossier } from "../delivery/plan-files.ts";
import type { Reading } from "../delivery/reading.ts";
import { lastApplied } from "../delivery/settle-stack.ts";
import { bindingOf, runnerOf } from "../delivery/stack.ts";
import { approvalPolicy } from "./approval-policy.ts";
import { peopleIn } from "./people.ts";

type Files = Snapshot["files"];

/** The inputs of a plan that a stack was given. */
export interface Delivered {
  files: Files;
  plannedAt: string;
}

/** Where a pipeline's plan comes from. */
export interface Origin extends Pick<PlanBinding, "change" | "requesters"> {
  /** That of the last apply on the ledger, however it ended. */
  engine?: Engine;
  /** What only the ledger knows to be delivered. Without it, the authors are among the requesters already. */
  delivered?(reading: Reading): Promise<{ own: Delivered[]; others: Delivered[] }>;
}

/** A pipeline names those whom only it knows of. */
export async function requestersOf(
  delivery: Delivery,
  inputs: Snapshot,
  { requesters: named, delivered }: Origin,
): Promise<string[]> {
  const { context, config, state } = delivery;
  const people = [
    ...(named ?? [userOf(context.env, context.cwd)]),
    ...(state.requester.kind === "person" ? [state.requester.name] : []),
  ];
  if (named ? delivered : !approvalPolicy(config, state, {}).self_approval) {
    const hasState = async (): Promise<boolean> => Boolean((await (await runnerOf(delivery)).identity()).state);
    people.push(...(await authorsOfChange(delivery, inputs.files, hasState, await delivered?.(delivery))));
  }
  return [...new Set(people)];
}

/**
 * Told file by file and by content, since a delivered change may be committed later, squashed or rebased. `elsewhere`
 * is what the journals of this checkout do not show.
 */
export async function authorsOfChange(
  delivery: Delivery,
  files: Files,
  hasState: () => Promise<boolean>,
  elsewhere: { own: Delivered[]; others: Delivered[] } = { own: [], others: [] },
): Promise<string[]> {
  const context = { ...delivery.context, cwd: delivery.root };
  if (!(await askGit(context, context.cwd, "rev-parse", "--verify", "HEAD"))) return [];
  const stack = bindingOf(delivery);
  const own = [...(await lastDelivered(delivery, [stack])), ...elsewhere.own];
  const [last] = own;
  const isOwn = (file: string): boolean => stack.directory === "." || file.startsWith(`${stack.directory}/`);
  // To a new stack, a module that other stacks run is no part of the change.
  const shared = last ? [] : [...(await lastDelivered(delivery)), ...elsewhere.others];
  const isNew = !last && !(await hasState());
  const before = await (last ? commitBefore(context, last.plannedAt) : adoption(context));
  const folders = new Set(Object.keys(last?.files ?? {}).map(posix.dirname));

  const inputs = Object.keys({ ...last?.files, ...files }).filter((file) => !/^(\.\.\/|\/|\w:)/.test(file));
  const pathsSince = new Map<string | undefined, string[]>();
  const count = (since: string | undefined, path: string): void => {
    if (!pathsSince.get(since)?.push(path)) pathsSince.set(since, [path]);
  };
  for (const file of inputs) {
    if (own.some((each) => each.files[file] === files[file])) continue;
    const digests = [...own, ...(isOwn(file) ? [] : shared)].flatMap((each) => each.files[file] ?? []);
    const isWhollyNew = last ? !(file in last.files) && folders.has(posix.dirname(file)) : isNew && isOwn(file);
    const since = (await lastCommitWith(context, file, digests)) ?? (isWhollyNew ? undefined : before);
    count(since, `:(literal)${file}`);
  }
  // With no list of what the stack was given, only a pattern finds the code that was deleted.
  const deleted = `:(glob)${stack.directory.replace(/[*?[\\]/g, "\\$&")}/*.tf`;
  if (!last) count(isNew ? undefined : before, deleted);

  const people: string[] = [];
  for (const [since, paths] of pathsSince) {
    people.push(...(await peopleIn(context, ["HEAD", ...(since ? [`^${since}`] : [])], { paths })));
  }
  if (last || people.length > 0) return people;
  // Nothing tells how much of an older stack was applied without tfgate, so its last change stands for the rest.
  const code = inputs.filter(isTerraformFile).map((file) => `:(literal)${file}`);
  return peopleIn(context, ["HEAD"], { paths: [deleted, ...code], most: 1 });
}

/** Of these stacks, or of all. */
export async function lastDelivered({ root, state }: Delivery, stacks?: StackPlace[]): Promise<Delivered[]> {
  const listed = stacks ?? (await listDeliveries(root));
  const places = new Map(listed.map((place) => [[place.directory, place.workspace, place.variant].join(), place]));
  const delivered: Delivered[] = [];
  for (const { directory = "", workspace = "", variant } of places.values()) {
    const last = await lastApplied(root, { directory, workspace, variant }, state.target);
    const dossier = last?.apply && storedDossier(root, last.id, last.apply.digest);
    if (dossier) delivered.push({ files: dossier.files, plannedAt: last.plan?.binding.planned_at ?? last.startedAt });
  }
  return delivered;
}

async function lastCommitWith(context: Context, file: string, digests: string[]): Promise<string | undefined> {
  if (digests.length === 0) return undefined;
  const { cwd, env, signal } = context;
  const commits = await git(context, ["rev-list", "--topo-order", "HEAD", "--", `:(literal)${file}`]);
  for (const commit of commits.match(/\w+/g) ?? []) {
    const { code, stdout } = await run("git", ["cat-file", "blob", `${commit}:./${file}`], { cwd, env, signal });
    const texts = code === 0 ? [stdout, stdout.replaceAll("\r\n", "\n")] : [];
    if (texts.some((text) => digests.includes(sha256(text)))) return commit;
  }
  return undefined;
}

/** The last commit before the repository took up tfgate; while that is not committed, its first commit. */
async function adoption(context: Context): Promise<string | undefined> {
  const oldest = async (...args: string[]): Promise<string[]> =>
    (await git(context, ["rev-list", "--first-parent", "HEAD", ...args])).match(/\w+/g)?.slice(-1) ?? [];
  const [first] = await oldest("--", WORKSPACE_FOLDER);
  const parent = first && (await askGit(context, context.cwd, "rev-parse", "--verify", `${first}^`));
  return parent ?? (await oldest("--max-parents=0"))[0];
}
