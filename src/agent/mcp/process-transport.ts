import { setTimeout as sleep } from "node:timers/promises";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import { execa } from "execa";
import { messageOf } from "../../base/errors.js";
import { endAll, signalGroup, supervised } from "../../base/supervisor.js";
import type { StdioServer } from "./servers.js";

const GRACE_MS = 1000;
const KEPT_STDERR = 1000;
const HAS_GROUPS = process.platform !== "win32";

/** A shell drops the variables whose names it cannot use, so `env` sets those after it. */
function underSupervisor(words: string[], env: Record<string, string>): [string, string[]] {
  const odd = Object.entries(env).flatMap(([name, value]) => (/^[a-z_]\w*$/i.test(name) ? [] : `${name}=${value}`));
  return supervised(odd.length ? ["/usr/bin/env", "--", ...odd, ...words] : words);
}

function spawnServer({ command, args = [], env = {}, cwd }: StdioServer) {
  const [program, words] = HAS_GROUPS ? underSupervisor([command, ...args], env) : [command, args];
  return execa(program, words, {
    cwd,
    env: { ...getDefaultEnvironment(), ...env },
    extendEnv: false,
    stdio: ["pipe", "pipe", "pipe", HAS_GROUPS ? "pipe" : "ignore"],
    detached: HAS_GROUPS,
    buffer: false,
    reject: false,
  });
}

/**
 * A server on stdio, which ends with all that it started. The client's own transport stops only the process that it started,
 * which is often `npx` or a shell and not the server, and it does not say how a server ended.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  private child: ReturnType<typeof spawnServer> | undefined;
  private ended: Promise<void> = Promise.resolve();
  private readonly buffer = new ReadBuffer();
  private stderr = "";
  private ending: string | undefined;

  constructor(private readonly server: StdioServer) {}

  /** How the server ended, if it has, and the last that it wrote to stderr. */
  get lastWords(): string {
    return [this.ending, this.stderr.trim()].filter(Boolean).join(". Its stderr ends: ");
  }

  async start(): Promise<void> {
    const child = spawnServer(this.server);
    this.child = child;
    child.stdout?.on("data", (chunk: Buffer) => this.receive(chunk));
    child.stderr?.on("data", (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk.toString()).slice(-KEPT_STDERR);
    });
    // What the server started would otherwise live on, and hold its pipes open.
    child.on("exit", () => this.signal("SIGKILL"));
    this.ended = child.then(({ exitCode, signal, originalMessage }) => {
      this.ending ??=
        exitCode === undefined ? (signal ? `it got ${signal}` : originalMessage) : `it exited with code ${exitCode}`;
      this.onclose?.();
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // A write fails only when the server has gone, and `onclose` then fails every request that is waiting.
    this.child?.stdin?.write(serializeMessage(message));
  }

  async close(): Promise<void> {
    const hasEnded = () => Promise.race([this.ended.then(() => true), sleep(GRACE_MS, false, { ref: false })]);
    this.child?.stdin?.end();
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if (await hasEnded()) return;
      this.signal(signal);
    }
    // A process that could not be ended can still hold the pipes.
    for (const pipe of [this.child?.stdout, this.child?.stderr]) pipe?.destroy();
    await this.ended;
  }

  private receive(chunk: Buffer): void {
    try {
      this.buffer.append(chunk);
    } catch (error) {
      this.ending = `it was stopped: ${messageOf(error)}`;
      this.signal("SIGKILL");
    }
    for (let message = this.next(); message; message = this.next()) this.onmessage?.(message);
  }

  /** Servers log to stdout by mistake. Such a line is reported and passed over. */
  private next(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.buffer.readMessage();
      } catch (cause) {
        this.onerror?.(new Error("the server wrote a line that is no MCP message", { cause }));
      }
    }
  }

  private signal(name: "SIGTERM" | "SIGKILL"): void {
    const { child } = this;
    const send = async () => {
      if (!child || !HAS_GROUPS) child?.kill(name);
      else if (name === "SIGKILL") await endAll(child);
      else signalGroup(child.pid, name);
    };
    send().catch((error: Error) => this.onerror?.(error));
  }
}
