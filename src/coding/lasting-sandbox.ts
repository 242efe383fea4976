/** A sandbox ends with its command, and takes its network along. This one's command is a shell that runs the others. */
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { clip } from "../base/clip.js";
import { packagePath } from "../base/own-package.js";
import { Questions } from "../base/rpc.js";
import { shellWord } from "../base/shell-word.js";
import type { CommandResult } from "./command-output.js";
import { endingOf, type Launched, launch } from "./launch.js";
import type { CommandOptions } from "./shell.js";
import type { ShellRequest } from "./shell-host.js";

/** The shell inside keeps a command's time-out, unless a command has stopped that shell. */
const GRACE_MS = 5000;

export const shellHostCommand = (): string =>
  `exec ${[process.execPath, packagePath("dist/coding/shell-host.js")].map(shellWord).join(" ")}`;

export class LastingSandbox {
  hasEnded = false;
  private readonly process: Launched;
  private readonly questions = new Questions<ShellRequest, CommandResult>((asked) =>
    this.process.child.stdin?.write(`${JSON.stringify(asked)}\n`),
  );
  /** The last line that was no answer, which says why the sandbox did not start. */
  private complaint = "";

  /** `line` runs `shellHostCommand` in a sandbox. */
  constructor(line: string, cwd: string, env: NodeJS.ProcessEnv) {
    this.process = launch([line], cwd, env, "pipe");
    const { child } = this.process;
    createInterface({ input: child.stdout as Readable }).on("line", (text) => {
      try {
        this.questions.take(JSON.parse(text));
      } catch {
        this.complaint = `: ${clip(text, 300)}`;
      }
    });
    child.once("exit", () => void this.end(endingOf(child)));
    for (const emitter of [child, child.stdin]) emitter?.on("error", ({ message }: Error) => void this.end(message));
  }

  async run(command: string, { signal, ...options }: CommandOptions): Promise<CommandResult> {
    signal?.throwIfAborted();
    const abort = () => void this.end();
    const timer = setTimeout(() => void this.end("it did not answer"), options.timeoutMs + GRACE_MS);
    signal?.addEventListener("abort", abort);
    try {
      return await this.questions.ask({ command, ...options });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  async end(cause = "stopped"): Promise<void> {
    this.hasEnded = true;
    await this.process.end();
    this.questions.failAll(`the sandbox ended, and every process in it (${cause}${this.complaint})`);
  }
}
