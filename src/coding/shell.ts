import { once } from "node:events";
import { tmpdir } from "node:os";
import { BackgroundCommand } from "./background-command.js";
import { type CommandResult, HeadAndTail, Log } from "./command-output.js";
import { endingOf, type Launched, launch } from "./launch.js";

export interface CommandOptions {
  /** For a background command, the longest wait for its first output. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** What it starts lasts until `endBackground`. */
  background?: boolean;
  /** Where its output goes when it is long, or the command is in the background. Without one, the middle is lost. */
  logs?: string;
}

export type Words = [program: string, ...words: string[]];

/** Runs shell commands in one folder. */
export interface Shell {
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  endBackground(): Promise<void>;
  /** The words that run one of unloop's own programs so that no link, swapped in meanwhile, leads it out of the sandbox. */
  confine(words: Words): Promise<Words>;
}

/** A command and all that it started end together: when it exits, times out or is aborted. */
async function runToEnd({ child, end }: Launched, { timeoutMs, signal, logs }: CommandOptions): Promise<CommandResult> {
  const output = new HeadAndTail();
  let log: Log | undefined;
  child.stdout?.on("data", (text: string) => {
    if (logs && !log && !output.hasRoomFor(text)) {
      log = new Log(logs);
      log.add(output.text());
    }
    log?.add(text);
    output.add(text);
  });
  let stoppedBecause: string | undefined;
  const stop = (reason: string) => {
    stoppedBecause ??= reason;
    void end();
  };
  const abort = () => stop("stopped");
  const timer = setTimeout(stop, timeoutMs, `timed out after ${timeoutMs / 1000} s`);
  signal?.addEventListener("abort", abort);
  try {
    await once(child, "exit");
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    await end();
    log?.close();
  }
  log?.nameAfterContent();
  return {
    output: output.text(),
    succeeded: child.exitCode === 0 && !stoppedBecause,
    ending: stoppedBecause ?? endingOf(child),
    notes: log ? [log.whereabouts()] : [],
  };
}

/** Runs commands as children of this process. */
export function shellIn(cwd: string, env: NodeJS.ProcessEnv): Shell {
  const started: BackgroundCommand[] = [];
  /** Those that were running when the caller last heard of them. */
  const running = new Map<string, BackgroundCommand>();

  async function start(command: string, options: CommandOptions): Promise<CommandResult> {
    const twin = running.get(command);
    if (twin)
      return { output: "", succeeded: true, ending: "running in the background already", notes: [twin.whereabouts] };
    const background = new BackgroundCommand(command, { cwd, env, logs: options.logs ?? tmpdir() });
    started.push(background);
    const result = await background.started(options);
    if (background.isRunning) running.set(command, background);
    return result;
  }

  async function news(): Promise<string[]> {
    const ended = [...running.values()].filter(({ isRunning }) => !isRunning);
    for (const { command } of ended) running.delete(command);
    return Promise.all(ended.map((background) => background.lastNote()));
  }

  return {
    async run(command, options) {
      const before = await news();
      options.signal?.throwIfAborted();
      const result = await (options.background
        ? start(command, options)
        : runToEnd(launch([command], cwd, env), options));
      return { ...result, notes: [...before, ...result.notes, ...(await news())] };
    },
    confine: async (words) => words,
    async endBackground() {
      running.clear();
      await Promise.all(started.splice(0).map((background) => background.end()));
    },
  };
}
