/** Signing, at a terminal, what is no gate of this checkout. */

import type { Context } from "../../base/context.ts";
import { marked, printable } from "../../base/inert.ts";
import { renderOffer, renderTally, renderWaiver } from "../../report/text/gate.ts";
import { type Style, styleFor, wrapped } from "../../report/text/style.ts";
import { renderEntry } from "../../report/text/whole-trail.ts";
import type { Assent } from "../../workflow/gates/plan-approvals.ts";
import type { Signable, Signed } from "../../workflow/sign.ts";
import { withStatusesRefreshed } from "./statuses.ts";

export interface Signing {
  /** False where the person looked, and chose not to. */
  signed: boolean;
  /** They have not seen it yet. */
  is_unseen?: true;
}

/** Its code came from a list or a message, so a person who is there sees it first. */
export async function signAtTerminal(context: Context, signable: Signable, assent: Assent): Promise<Signed & Signing> {
  const { ask } = context.io;
  const sign = async (): Promise<Signed> => withStatusesRefreshed(context, await signable.sign(assent));
  if (!ask) return { ...(await sign()), signed: true, is_unseen: true };
  const subject = await signable.show();
  const view = renderSubject(marked(subject), styleFor(process.stderr, context.env));
  process.stderr.write(`\n${printable(wrapped(view, process.stderr))}\n\n`);
  const options = [{ value: "Not now" }, { value: "Sign" }];
  if ((await ask({ id: "sign", text: "Your decision?", options, closed: true })) !== "Sign")
    return { ...subject, signed: false };
  return { ...(await sign()), signed: true };
}

function renderSubject(subject: Signed, style: Style): string {
  if ("waiver" in subject) return renderWaiver(subject, style);
  return "kind" in subject ? renderEntry(subject, style) : renderOffer(subject, style, { offersCommand: false });
}

export function renderSigned(result: Signed & Signing, style: Style): string {
  if (!result.signed) return "Nothing was signed.";
  if ("waiver" in result) return renderWaiver(result, style);
  if ("kind" in result) return `${renderEntry(result, style)}\n\nThe emergency is reviewed.`;
  const signed = `Signed the plan ${result.code} of ${result.stack}.`;
  const onward = result.base
    ? "The pipeline applies it after the merge."
    : "Whoever planned it can now run `tfgate apply`.";
  const shown = result.is_unseen
    ? `${renderSubject(result, style)}\n\n${signed}`
    : `${signed}\n${renderTally(result, style)}`;
  return result.approvals_missing === 0 ? `${shown}\n${onward}` : shown;
}
