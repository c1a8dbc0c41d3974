/** What an approver signs, and how it is checked. */

import { z } from "zod";
import type { Context } from "../../base/context.ts";
import { canonicalJson } from "../../base/digest.ts";
import { inputError, type Problem } from "../../base/errors.ts";
import { readText } from "../../base/system/files.ts";
import { askGit } from "../../base/system/git.ts";
import { type Signer, sign, signerOf } from "../../base/system/ssh-signature.ts";
import { readStored, StoredApproval } from "../../formats/ledger.ts";
import type { Approval } from "../../formats/records.ts";
import type { Signature } from "../../formats/trail.ts";
import { digestIn, filesIn, type Ledger, readEntry } from "../../project/ledger/ledger.ts";
import { workspacePath } from "../../project/paths.ts";

export const SIGNERS_FILE = "allowed_signers";
export const STANDING_GATE = "standing";

/** What version 1 says. Other fields are passed over, so that adding one voids no signature. */
const Statement = z.object({
  version: z.literal(1),
  digest: z.string(),
  gate: z.string(),
  approver: z.string(),
  words: z.string(),
  confirmed: z.array(z.string()),
  emergency: z.string().optional(),
  at: z.iso.datetime(),
  expires_at: z.iso.datetime().nullable(),
});
type Statement = z.infer<typeof Statement>;

export interface Verification {
  gate: string;
  /** The top of the repository, or a copy of it, whose allowed signers count. */
  root: string;
  /** When the key must be allowed. */
  at: Date;
}

export async function signApproval(context: Context, plain: Approval, gate: string, key?: string): Promise<Approval> {
  const chosen = key ?? (await askGit(context, context.cwd, "config", "user.signingkey"));
  if (!chosen) {
    const remedy = "Add --key FILE, or name your SSH key once with `git config user.signingkey FILE`.";
    throw inputError("approval/no-key", "This approval must be signed, and no key is named.", remedy);
  }
  const statement = canonicalJson({ version: 1, ...claimsOf(plain, gate), at: context.now().toISOString() });
  return { ...plain, method: "signature", signed: await sign(context, chosen, statement) };
}

/** The time in an approval's statement. */
export function signedAt({ signed }: Approval): string | undefined {
  return readStored(Statement, signed?.statement)?.at;
}

/** A signature has its own time. The journal's is that at which it was carried in. */
export function signatureOf(approval: Approval & { at?: string }): Signature {
  const { approver, signed, words, emergency, through } = approval;
  const at = signedAt(approval) ?? approval.at ?? "";
  return { by: approver, at, signed: signed !== undefined, words, emergency, through };
}

/** The allowed signer who stands behind every field of an approval, or why there is none. */
export async function verifyApproval(
  context: Context,
  approval: Approval,
  { gate, root, at }: Verification,
): Promise<Signer | Problem> {
  const { signed, approver } = approval;
  const version = readStored(z.object({ version: z.number() }), signed?.statement)?.version ?? 1;
  if (version > 1) {
    const message = `The approval of ${approver} was signed in version ${version} of the format, which this tfgate cannot read.`;
    return { code: "approval/bad-signature", message, remedy: "Upgrade tfgate here." };
  }
  const statement = readStored(Statement, signed?.statement);
  const isCovered = ([name, value]: [string, unknown]): boolean =>
    canonicalJson(statement?.[name as keyof Statement]) === canonicalJson(value);
  const signer =
    signed &&
    Object.entries(claimsOf(approval, gate)).every(isCovered) &&
    (await signerOf(context, signed, { signers: readText(workspacePath(root, SIGNERS_FILE)) ?? "", at }));
  if (!signer) {
    const message = `The approval of ${approver} is not what its signature covers.`;
    return { code: "approval/bad-signature", message, remedy: "Find out who altered it, and have it approved anew." };
  }
  const [name] = signer.names;
  if (signer.names.some((each) => isSameName(each, approver))) return signer;
  return {
    code: "approval/unknown-signer",
    message: `The key ${signer.fingerprint} is not one of ${approver}'s in .tfgate/${SIGNERS_FILE}.`,
    remedy: name
      ? `It is listed for ${name}. If that is you, set TFGATE_USER to that name.`
      : "Have an allowed signer approve. A new key is added there by a change of its own.",
  };
}

/** Those in a folder of the ledger that are of its digest, unverified. Revoked ones too. */
export async function signaturesIn(
  context: Context,
  ledger: Ledger,
  folder: string,
  kind: "approval" | "review" = "approval",
): Promise<Approval[]> {
  const approvals: Approval[] = [];
  for (const name of filesIn(ledger, folder, `${kind}-`)) {
    const approval = readStored(StoredApproval, await readEntry(context, ledger, folder, name))?.approval;
    // Whether a signature holds for another plan is worked out, and never taken from what anyone could write.
    const isOfFolder = approval?.digest === digestIn(folder) && !approval.through;
    if (isOfFolder && approval.signed) approvals.push({ ...approval, method: "signature" });
  }
  return approvals;
}

export function isSameName(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}

/** Whether one of `people` goes by any of `names`. */
export function isAmong(people: readonly string[], names: readonly string[]): boolean {
  return people.some((person) => names.some((name) => isSameName(name, person)));
}

function claimsOf(approval: Approval, gate: string): Omit<Statement, "version" | "at"> {
  const { approver, words, confirmed = [], emergency, expires_at = null, through } = approval;
  const { digest } = through ?? approval;
  return { digest, gate: through?.standing ? STANDING_GATE : gate, approver, words, confirmed, emergency, expires_at };
}
