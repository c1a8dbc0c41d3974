import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fchmodSync, fstatSync, mkdirSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { messageOf, toolError } from "../../base/errors.ts";
import { signalGroup, watchOver } from "../../base/system/process.ts";
import { abridged } from "../../base/wording.ts";
import { blockAddress } from "../../plan/address.ts";
import { isInterruption, type Message, messagesIn, progressOf } from "../messages.ts";
import type { ApplyOptions } from "../runner.ts";
import { lockWaitSeconds, type Session, varFileFlags } from "./session.ts";

export interface ApplyExit {
  /** Null when a signal ended it. */
  code: number | null;
  interrupted: boolean;
}

const STEP = "apply";
const POLL_MS = 200;

/**
 * A second SIGINT, a SIGKILL or a closed pipe would lose created resources from the state. So the engine has its own
 * process group, out of the terminal's reach, writes to a file, and is only ever sent one signal.
 */
export async function runApply(session: Session, { file, logFile, onSpawn }: ApplyOptions): Promise<ApplyExit> {
  const { context, program, directory, env } = session;
  context.signal.throwIfAborted();
  mkdirSync(dirname(logFile), { recursive: true, mode: 0o700 });
  const log = openSync(logFile, "w+", 0o600);
  fchmodSync(log, 0o600);
  // The lock was free a moment ago and the approval is spent, so whoever slipped in between is given longer.
  const wait = `-lock-timeout=${10 * lockWaitSeconds(context.env)}s`;
  const args = ["apply", "-json", "-input=false", wait, ...varFileFlags(session.stack), file];
  const child = spawn(program, args, { cwd: directory, env, detached: true, stdio: ["ignore", log, log] });
  watchOver(child);
  let timer: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    // GitLab's runner signals every process of a job, the engine first. It says so at once.
    timer = setTimeout(() => progress.wasInterrupted() || child.kill("SIGINT"), POLL_MS);
    const text = `Stopping: ${session.stack.engine} is finishing what it began, and saving the state.`;
    context.io.notify({ type: "message", level: "warning", text });
  };
  context.signal.addEventListener("abort", interrupt, { once: true });
  const progress = followLog(session, log);
  let code: number | null = null;
  try {
    if (child.pid !== undefined) onSpawn?.(child.pid);
    [code] = (await once(child, "exit").catch((error: unknown) => {
      throw toolError("tool/cannot-start", messageOf(error), "Run `tfgate doctor`.");
    })) as [number | null];
    // A killed engine leaves its providers running.
    if (code === null) signalGroup(child, "SIGKILL");
    return { code, interrupted: code !== 0 && (context.signal.aborted || code === null) };
  } finally {
    context.signal.removeEventListener("abort", interrupt);
    clearTimeout(timer);
    progress.end(code === 0);
    closeSync(log);
  }
}

function followLog({ context }: Session, log: number): { wasInterrupted(): boolean; end(ok: boolean): void } {
  const started = performance.now();
  const messages: Message[] = [];
  const decoder = new StringDecoder();
  let [position, partial] = [0, ""];
  const read = (): boolean => {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(log).size - position));
    position += readSync(log, bytes, 0, bytes.length, position);
    const text = partial + decoder.write(bytes);
    partial = text.slice(text.lastIndexOf("\n") + 1);
    for (const message of messagesIn(text.slice(0, text.length - partial.length))) messages.push(message);
    return bytes.length > 0;
  };
  const detail = (): string => {
    const { completed, unfinished } = progressOf(messages);
    // An instance key may be another stack's secret, and a job's log is the team's to read.
    const blocks = [...new Set(unfinished.map(blockAddress))];
    return [`${completed.length} done`, abridged(blocks, 2)].filter(Boolean).join(", ");
  };
  context.io.notify({ type: "step", label: STEP, status: "running" });
  const timer = setInterval(() => {
    if (read()) context.io.notify({ type: "step", label: STEP, status: "running", detail: detail() });
  }, POLL_MS);
  return {
    wasInterrupted() {
      read();
      return messages.some(isInterruption);
    },
    end(ok) {
      clearInterval(timer);
      read();
      const status = ok ? "success" : "failed";
      context.io.notify({
        type: "step",
        label: STEP,
        status,
        detail: detail(),
        elapsedMs: performance.now() - started,
      });
    },
  };
}
