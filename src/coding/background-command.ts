import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { clip } from "../base/clip.js";
import { type CommandResult, HeadAndTail, Log } from "./command-output.js";
import { DRAIN_MS, endingOf, type Launched, launch, SHELL } from "./launch.js";

/** A background command is taken to have started when its output pauses, or at the latest after `STARTING_MS`. */
const [PAUSE_MS, STARTING_MS] = [500, 3000];

/** A command that exits with 0 may have left a daemon, which lasts. Any other ending takes all that it started. */
export class BackgroundCommand {
  private readonly process: Launched;
  private readonly log: Log;

  constructor(
    readonly command: string,
    { cwd, env, logs }: { cwd: string; env: NodeJS.ProcessEnv; logs: string },
  ) {
    // The outer shell stays, so that `kill` ends it whatever the command does with signals.
    this.process = launch([`${SHELL} -c "$0"; exit`, command], cwd, env);
    this.log = new Log(logs);
    const { child } = this.process;
    child.stdout?.on("data", (text: string) => this.log.add(text));
    child.once("exit", (code) => code === 0 || void this.end());
    // The watcher has gone too, and the group's number may be given to another process.
    child.stdio[3]?.once("close", () => void this.end());
  }

  get isRunning(): boolean {
    const { exitCode, signalCode } = this.process.child;
    return exitCode === null && signalCode === null;
  }

  get whereabouts(): string {
    return `It runs until the task ends, or you run: kill ${this.process.child.pid}. ${this.log.whereabouts()}`;
  }

  async started({ timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal }): Promise<CommandResult> {
    const { child } = this.process;
    const output = new HeadAndTail();
    const enough = new AbortController();
    const latest = setTimeout(() => enough.abort(), Math.min(timeoutMs, STARTING_MS));
    let pause: NodeJS.Timeout | undefined;
    const read = (text: string) => {
      output.add(text);
      pause = pause?.refresh() ?? setTimeout(() => enough.abort(), PAUSE_MS);
    };
    signal?.addEventListener("abort", () => enough.abort(), { signal: enough.signal });
    child.stdout?.on("data", read);
    const exited = once(child, "exit").then(([code]) => (code === 0 ? sleep(DRAIN_MS) : this.end()));
    try {
      await Promise.race([exited, once(enough.signal, "abort")]);
    } finally {
      for (const timer of [latest, pause]) clearTimeout(timer);
      enough.abort();
      child.stdout?.off("data", read);
    }
    const result = { output: output.text(), succeeded: this.isRunning || child.exitCode === 0 };
    if (this.isRunning) return { ...result, ending: "running in the background", notes: [this.whereabouts] };
    const left = result.succeeded ? `What it left runs until the task ends, or you run: kill -- -${child.pid}. ` : "";
    return { ...result, ending: endingOf(child), notes: [left + this.log.whereabouts()] };
  }

  /** Once it has exited. What it held, such as a port, is free by then. */
  async lastNote(): Promise<string> {
    const { child } = this.process;
    if (child.exitCode !== 0) await this.end();
    const ending = `${endingOf(child)}. ${this.log.whereabouts()}`;
    return `The background command \`${clip(this.command, 100)}\` has ended: ${ending}`;
  }

  async end(): Promise<void> {
    await this.process.end();
    this.log.close();
  }
}
