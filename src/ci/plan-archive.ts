/**
 * OpenTofu has no command that decrypts a plan, and `show` leaves out most of its code. But it hands the key and the
 * ciphertext to an "external" encryption method, whichever provider the key comes from.
 */

import { type CipherGCMTypes, createDecipheriv } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { refusal } from "../base/errors.ts";
import { withTemporaryFolder } from "../base/system/files.ts";
import { run } from "../base/system/process.ts";
import { constantOf } from "../hcl/evaluate/evaluate.ts";
import type { Module } from "../hcl/module.ts";
import { parse } from "../hcl/parse.ts";
import { type Body, blocksOf } from "../hcl/syntax.ts";
import { textOf } from "../stacks/source.ts";
import type { Reading } from "../workflow/delivery/reading.ts";
import { directoryOf, openOn, workingStackOf } from "../workflow/delivery/stack.ts";
import { REPLAN } from "../workflow/offers/offer.ts";

interface Method {
  keys?: string;
  aad?: number[];
  decrypt_command?: string[];
}

/** An `encryption` block, in its JSON form. */
interface Encryption {
  method?: Record<string, Record<string, Method>>;
  plan?: { method?: string };
}

const HEADER = JSON.stringify({ magic: "OpenTofu-External-Encryption-Method", version: 1 });
const REFERENCE = /(?:method|key_provider)\.([\w-]+)\.([\w-]+)/;
const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** The zip archive that a plan file is, or holds encrypted. */
export async function archiveOf(reading: Reading, file: string, root: Module): Promise<Buffer> {
  const bytes = readFileSync(file);
  if (bytes.toString("latin1", 0, 2) === "PK") return bytes;
  try {
    return await decrypted(reading, file, root);
  } catch {
    reading.context.signal.throwIfAborted();
    const remedy = `Use an OpenTofu that has the external encryption method, and write the plan's method with constant settings. Or remove the \`plan\` block from \`encryption\`: a pipeline stores only encrypted plans anyway. ${REPLAN}`;
    throw refusal("ci/cannot-decrypt", "The code in this encrypted plan cannot be held against the commit.", remedy);
  }
}

async function decrypted(reading: Reading, file: string, root: Module): Promise<Buffer> {
  const { env, signal } = reading.context;
  const all = [...root.files.flatMap(encryptionIn), settingsOf(env.TF_ENCRYPTION ?? "")];
  const [, type = "", name = ""] = REFERENCE.exec(all.findLast(({ plan }) => plan?.method)?.plan?.method ?? "") ?? [];
  const method: Method = Object.assign({}, ...all.map((each) => each.method?.[type]?.[name]));
  const request = await requestFor(reading, file, REFERENCE.exec(method.keys ?? "")?.[0]);
  if (type === "external") {
    const [program = "", ...args] = method.decrypt_command ?? [];
    const { stdout } = await run(program, args, { cwd: directoryOf(reading), env, signal, input: request });
    return Buffer.from(JSON.parse(stdout.slice(stdout.indexOf("\n"))).payload, "base64");
  }
  const given: { key: string; payload: string } = JSON.parse(request);
  const [key, payload] = [Buffer.from(given.key, "base64"), Buffer.from(given.payload, "base64")];
  const cipher = createDecipheriv(`aes-${key.length * 8}-gcm` as CipherGCMTypes, key, payload.subarray(0, NONCE_BYTES));
  cipher.setAAD(Buffer.from(method.aad ?? [])).setAuthTag(payload.subarray(-TAG_BYTES));
  return Buffer.concat([cipher.update(payload.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]);
}

/** What OpenTofu sends to a method that is to decrypt the plan. This one gives no answer, so `show` itself fails. */
async function requestFor(reading: Reading, file: string, keys: string | undefined): Promise<string> {
  const { context } = reading;
  const stack = workingStackOf(reading);
  return withTemporaryFolder(async (folder) => {
    const kept = join(folder, "request.json");
    const command = ["sh", "-c", 'echo "$1"; cat > "$2"', "tfgate", HEADER, kept];
    const TF_ENCRYPTION = withListener(context.env.TF_ENCRYPTION ?? "", command, keys);
    const runner = await openOn({ ...context, env: { ...context.env, TF_ENCRYPTION } }, "real", stack);
    await runner.show(file).catch(() => {});
    await runner.close();
    return readFileSync(kept, "utf8");
  }, stack.workFolder);
}

/** The environment's settings win over the code's. */
function withListener(settings: string, command: string[], keys: string | undefined): string {
  const chosen = "method.external.tfgate";
  if (isJson(settings)) {
    const { method, ...others } = settingsOf(settings);
    const tfgate = { keys: keys && `\${${keys}}`, encrypt_command: command, decrypt_command: command };
    const external = { ...method?.external, tfgate };
    return JSON.stringify({ ...others, method: { ...method, external }, plan: { method: chosen } });
  }
  const others = parse(settings, "TF_ENCRYPTION").body.blocks.filter(({ type }) => type !== "plan");
  const commands = ["encrypt", "decrypt"].map((verb) => `${verb}_command = ${JSON.stringify(command)}`);
  const listener = ['method "external" "tfgate" {', keys ? `keys = ${keys}` : "", ...commands, "}"];
  return [...others.map(textOf), ...listener, `plan { method = ${chosen} }`].join("\n");
}

function encryptionIn({ file, body }: Module["files"][number]): Encryption[] {
  if (isJson(file.text)) return [JSON.parse(file.text).terraform].flat().flatMap((block) => block?.encryption ?? []);
  const blocks = blocksOf(body, "terraform").flatMap((block) => blocksOf(block.body, "encryption"));
  return blocks.map((block) => asJson(block.body));
}

function settingsOf(text: string): Encryption {
  return isJson(text) ? JSON.parse(text) : asJson(parse(text, "TF_ENCRYPTION").body);
}

function isJson(text: string): boolean {
  return text.trimStart().startsWith("{");
}

/** A reference keeps its text. */
function asJson({ attributes, blocks }: Body): Record<string, unknown> {
  const json: Record<string, unknown> = {};
  for (const { name, value, file } of attributes) {
    json[name] = name === "keys" || name === "method" ? file.text.slice(value.start, value.end) : constantOf(value);
  }
  for (const { type, labels, body } of blocks) {
    let place = json;
    for (const name of [type, ...labels]) {
      place[name] ??= {};
      place = place[name] as Record<string, unknown>;
    }
    Object.assign(place, asJson(body));
  }
  return json;
}
