/** Code that a stack has not run yet can do what no plan shows, so no standing approval covers it. */

import type { Context } from "../../base/context.ts";
import { fetchCommit, withCopyOf } from "../../base/system/git.ts";
import type { ModuleNode } from "../../hcl/module.ts";
import { folderFor, type Ledger } from "../../project/ledger/ledger.ts";
import { readCode } from "../../runners/runners.ts";
import { lockEntries } from "../../stacks/lock-file.ts";
import { originOf, providersOf, textOf } from "../../stacks/source.ts";
import { folderOf } from "../../stacks/stack.ts";
import { differingInputs, type JobOffer, readJobOffer, stackIn } from "../offers/offer.ts";

interface Inquiry {
  ledger: Ledger;
  offer: JobOffer;
  /** The commit and the digest of the stack's last apply. */
  applied?: string;
  lastPlan?: string;
}

/** The first module or provider that the stack lacked before the change or at its last apply, as the end of a sentence. */
export async function newPartOf(
  context: Context,
  { ledger, offer, applied, lastPlan }: Inquiry,
): Promise<string | undefined> {
  if (!offer.plan.binding.identity.state) return "the stack is new";
  const partsAt = async (commit: string): Promise<string[]> => {
    await fetchCommit(context, commit);
    return withCopyOf(context, { commit }, async (root) => partsIn(root, offer));
  };
  // A forge may drop a request's commits after the merge.
  const isHere = differingInputs(context, context.cwd, offer).length === 0;
  const parts = isHere ? partsIn(context.cwd, offer) : await partsAt(offer.commit);
  const last = lastPlan ? await readJobOffer(context, ledger, folderFor(offer.stack, lastPlan)) : undefined;
  const pairs = [[last && installedBy(last), installedBy(offer)]];
  for (const commit of new Set([offer.base, applied ?? offer.base])) pairs.push([await partsAt(commit), parts]);
  const [part] = pairs.flatMap(([before, now = []]) => now.filter((each) => before && !before.includes(each)));
  return part && `${part.split("\n")[0]} is new`;
}

/** What `init` chose, where the code leaves a choice. The first line of each part is its name. */
function installedBy({ plan, dossier }: JobOffer): string[] | undefined {
  const modules = dossier.remote_modules?.map(({ source, digest }) => `the content of ${source}\n${digest}`) ?? [];
  return plan.binding.change?.providers?.map((provider) => `the provider ${provider}`).concat(modules);
}

function partsIn(root: string, offer: JobOffer): string[] {
  const stack = stackIn(root, offer);
  const tree = readCode({ cwd: root }, stack);
  const source = tree?.unit?.().remote?.origin ?? tree?.module.directory;
  const isGenerated = offer.generated.some((file) => file.endsWith(".terraform.lock.hcl"));
  const locked = isGenerated ? [] : lockEntries(folderOf(stack));
  return [
    `the module ${source}`,
    ...(tree ? partsOf(tree, "") : []),
    ...locked.map(({ address, version }) => `the provider ${address} ${version}`),
  ];
}

function partsOf({ module, children }: ModuleNode, prefix: string): string[] {
  return [
    ...[...module.calls].map(([name, call]) => `${prefix}module.${name} from ${originOf(call)}`),
    ...[...children].flatMap(([name, child]) => partsOf(child, `${prefix}module.${name}.`)),
    ...providersOf(module).map(({ source }) => `the provider ${source}`),
    ...[...module.providers.keys()].map((name) => `the provider ${prefix}${name}`),
    ...[...module.requiredProviders].map(
      ([name, { attribute }]) => `the version of the provider ${name}\n${textOf(attribute).replace(/\s/g, "")}`,
    ),
  ];
}
