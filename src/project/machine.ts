import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../base/context.ts";
import { inputError } from "../base/errors.ts";
import { homeFolder, readCache, writeAtomically } from "../base/system/files.ts";
import type { ProcessMark } from "../base/system/lock.ts";

/** A path in this machine's record, which lies outside every repository so that no git command can change it. */
export function machinePath(env: Environment, ...parts: string[]): string {
  return join(env.XDG_STATE_HOME || join(homeFolder(env), ".local", "state"), "tfgate", ...parts);
}

export function keepInRecord(path: string, content: unknown): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, JSON.stringify(content), { mode: 0o600, durable: true });
}

/** It exists once the plan's approval is spent, and names the engine's process once that has started. */
export function spentMarker(env: Environment, digest: string): string {
  return machinePath(env, "spent", digest);
}

export function engineOnMachine(env: Environment, digest: string): ProcessMark | undefined {
  return readCache<ProcessMark>(spentMarker(env, digest));
}

const SHORTEST_KEY = 32;

/**
 * For the digests of secrets. Made on first use; of two that make it at once, both get the first. A pipeline's jobs each
 * have a machine of their own, so they are given one key.
 */
export function machineKey(env: Environment): string {
  const given = env.TFGATE_DIGEST_KEY?.trim();
  if (given && given.length >= SHORTEST_KEY) return given;
  if (given) {
    const message = `TFGATE_DIGEST_KEY has fewer than ${SHORTEST_KEY} characters, so it could be guessed.`;
    throw inputError("usage/invalid", message, "Set it to what `openssl rand -hex 32` prints.");
  }
  const file = machinePath(env, "digest-key");
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}`;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeAtomically(draft, randomBytes(32).toString("hex"), { mode: 0o600, durable: true });
    try {
      linkSync(draft, file);
    } catch (error) {
      if (!existsSync(file)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(file, "utf8");
}
