/** The diagram, and the names of all resources. Once there is a plan, they are that plan's or there are none. */

import { sha256 } from "../../base/digest.ts";
import { readCache, writeAtomically } from "../../base/system/files.ts";
import { isSensitive } from "../../checks/policies/policy.ts";
import type { Dossier } from "../../formats/dossier.ts";
import type { PlannedChange } from "../../formats/plan-summary.ts";
import type { PlanBinding, PlanRecord } from "../../formats/records.ts";
import { expand } from "../../hcl/expand.ts";
import type { ModuleTree } from "../../hcl/module.ts";
import { type Resource, type StackView, UNKNOWN, type Value } from "../../hcl/stack-view.ts";
import { blockAddress } from "../../plan/address.ts";
import { changeOf } from "../../plan/change.ts";
import { requirePlan } from "../../plan/json.ts";
import { spansByForm } from "../../plan/secrets/by-form.ts";
import { type Audience, disclose, discloseComposed, discloseKeys, maySee } from "../../plan/secrets/disclosure.ts";
import { unmarkedSecrets } from "../../plan/secrets/keys.ts";
import { namedSecretsIn } from "../../plan/secrets/named-secrets.ts";
import { REDACTED, redact, secretsOf } from "../../plan/secrets/redact.ts";
import { leavesOf, mapTexts, remains } from "../../plan/values.ts";
import { viewOfPlan } from "../../plan/view.ts";
import { localPath, makeLocalFolder } from "../../project/paths.ts";
import { accessOf } from "../../report/diagram/access.ts";
import { diagramOf } from "../../report/diagram/diagram.ts";
import { type ResourceGraph, resourceGraphOf, shapesOf } from "../../report/diagram/shapes.ts";
import type { Listed, Picture } from "../../report/page/parts.ts";
import type { Snapshot } from "../../stacks/snapshot.ts";
import { withAccess } from "../access.ts";
import { committedWords, isForTeam } from "../audience.ts";
import type { Reading } from "../delivery/reading.ts";
import { mapProse, proseRedactor } from "./prose.ts";

type Drawing = Pick<Picture, "resources" | "diagram">;

export interface Pictured extends Picture {
  /** Takes out of a text what only the plan knows to be secret. */
  withoutSecrets(text: string): string;
}

interface Planned {
  plan: Pick<PlanRecord, "digest" | "binding">;
  dossier: Dossier;
  planJson: unknown;
  tree?: ModuleTree;
}

interface KeptPicture extends Drawing {
  /** The resources of version 1 have no names. */
  version: 1 | 2;
  digest: string;
  for_team: boolean;
  /** The delivery's texts that quote a secret: by their digest, each without it. */
  redacted: Record<string, string>;
}

const FILE = "picture.json";

const NAMES = [["tags", "Name"], ["name"], ["identifier"], ["bucket"]];

/** Keeps what the page shows of a plan, without secrets, for when the plan itself is deleted. */
export async function keepPicture(reading: Reading, planned: Planned): Promise<void> {
  const { resources, diagram, for_team, withoutSecrets } = await pictureOfPlan(reading, planned);
  const redacted: KeptPicture["redacted"] = {};
  mapProse([reading.state, planned.dossier], (text) => {
    const clean = withoutSecrets(text);
    if (clean !== text) redacted[sha256(text)] = clean;
    return clean;
  });
  const kept: KeptPicture = { version: 2, digest: planned.plan.digest, for_team, resources, diagram, redacted };
  makeLocalFolder(reading.root, "deliveries", reading.id);
  writeAtomically(localPath(reading.root, "deliveries", reading.id, FILE), JSON.stringify(kept), { mode: 0o600 });
}

export function pictureOfPlan(reading: Reading, { plan, dossier, planJson, tree }: Planned): Promise<Pictured> {
  return pictureFor(reading, { planJson, tree }, dossier.files, plan.binding);
}

export function pictureOfSource(reading: Reading, inputs: Snapshot | undefined): Promise<Pictured> {
  const sources = { tree: inputs?.tree, workspace: reading.state.stack?.workspace };
  return pictureFor(reading, sources, inputs?.files ?? {});
}

async function pictureFor(reading: Reading, sources: Sources, files: object, binding?: PlanBinding): Promise<Pictured> {
  const for_team = isForTeam(reading.context, binding?.change);
  const source = for_team ? await committedWords(reading, Object.keys(files), binding?.change?.base) : undefined;
  const { secrets, ...drawing } = pictureResources({ ...sources, source });
  return { ...drawing, origin: binding ? "plan" : "source", for_team, withoutSecrets: proseRedactor(secrets) };
}

/** What was kept of this very plan, for this reader; or else the names in its summary. */
export function pictureWithoutPlan(reading: Reading, plan: PlanRecord, dossier: Dossier | undefined): Pictured {
  const kept = readCache<KeptPicture>(localPath(reading.root, "deliveries", reading.id, FILE));
  const own = kept && kept.version <= 2 && kept.digest === plan.digest ? kept : undefined;
  const for_team = isForTeam(reading.context, plan.binding.change);
  const rest = { for_team, withoutSecrets: (text: string): string => redact(own?.redacted[sha256(text)] ?? text) };
  return own && dossier && (own.for_team || !for_team)
    ? { ...rest, resources: own.resources, diagram: own.diagram, origin: "plan" }
    : { ...rest, ...pictureSummary(dossier?.summary.changes ?? []), origin: "summary" };
}

interface Sources {
  planJson?: unknown;
  tree?: ModuleTree;
  workspace?: string;
  /** Of `planJson`, where the caller has it already. */
  view?: StackView;
  /** By default, all but secrets. */
  source?: Audience["source"];
}

/** Plans and source hold secrets, so all that leaves here is allow-listed. */
export function pictureResources(sources: Sources): Drawing & { secrets: string[] } {
  const { planJson, tree, source } = sources;
  const view = sources.view ?? (planJson ? viewOfPlan(planJson, tree) : fromSource(sources));
  const { resources, secrets: marked = [] } = view;
  const held = resources.map(({ before = null, values }) => [before, values]);
  const secrets = [...new Set([...marked, ...namedSecretsIn([held, variablesOf(planJson)])])];
  const named = planJson ? unmarkedSecrets(view, requirePlan(planJson)) : marked;
  const graph = resourceGraphOf(
    resources,
    (value) => (hasSecretForm(value) ? REDACTED : disclose(value, { secrets, source })),
    (key) => (typeof key === "number" ? String(key) : disclose(key, { secrets: named })),
  );
  const access = accessOf(graph, withAccess(view).access, discloseComposed({ secrets, source }));
  const listed = graph.resources.filter(({ mode }) => mode === "managed").map((each) => listingOf(each, graph));
  return {
    ...mapTexts({ resources: listed, diagram: diagramOf(graph, access) }, (text) => discloseKeys(text, named)),
    secrets: [...secrets, ...withheldInputs(sources)],
  };
}

/** Names and actions only. The source would give values, but not always those that were planned. */
export function pictureSummary(changes: readonly PlannedChange[]): Drawing {
  const resources = changes.map(({ address, action }): Resource => {
    const steps = blockAddress(address).split(".");
    const [type = "", name = ""] = steps.slice(-2);
    const bare = {
      address,
      type,
      name,
      module: steps.slice(0, -2).join("."),
      values: {},
      references: {},
      depends_on: [],
    };
    return { ...bare, mode: "managed", action: action === "import" || action === "move" ? "no-op" : action };
  });
  const graph = resourceGraphOf([...new Map(resources.map((each) => [each.address, each])).values()], String);
  return {
    resources: changes.map(({ address }) => ({ address })),
    diagram: { shapes: shapesOf(graph, graph.resources), links: [] },
  };
}

/** Before there is a plan. A default is no value, since the environment of the plan may give another. */
function fromSource({ tree, workspace }: Sources): StackView {
  const given = new Set(tree?.varFiles.flatMap(({ body }) => body.attributes.map(({ name }) => name)));
  const open = [...(tree?.module.variables ?? [])].filter(([name, block]) => isSensitive(block) || !given.has(name));
  const variables = Object.fromEntries(open.map(([name]): [string, Value] => [name, UNKNOWN]));
  const { resources: written = [], providers = [], spell } = tree ? expand(tree, { variables, workspace }) : {};
  return {
    ...{ origin: "source", outputs: {}, providers, spell },
    resources: written.map((each) => ({ ...each, action: "no-op" })),
    secrets: secretsOf(written.map(({ values }) => values)),
  };
}

/** The values of variables that this reader may not see, and that a finding might quote. */
function withheldInputs({ planJson, source }: Sources): string[] {
  return source ? leavesOf(variablesOf(planJson)).filter((text) => !maySee(text, { source })) : [];
}

function hasSecretForm(value: string | number | boolean): boolean {
  return typeof value === "string" && spansByForm(value).length > 0;
}

function variablesOf(planJson: unknown): Value {
  return planJson ? ((requirePlan(planJson).variables ?? null) as Value) : null;
}

function listingOf(resource: Resource, { show }: ResourceGraph): Listed {
  const { address, location } = resource;
  const names = NAMES.flatMap((path) => {
    const { before, after, isSecret } = changeOf(resource).at(...path);
    const name = remains(resource) ? after : before;
    // A name that is hidden in part or whole finds nothing.
    const isShown = typeof name === "string" && !isSecret && show(name) === name;
    return (isShown && name) || [];
  });
  return { address, place: location && `${location.file}:${location.line}`, names: [...new Set(names)] };
}
