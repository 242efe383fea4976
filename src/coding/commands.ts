/** The user's own commands, `setup` and `verify`, as they run in a workspace. */
import { join } from "node:path";
import { clip } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import type { Call } from "../conversation/messages.js";
import type { Failure } from "../recovery/outcome.js";
import type { Assignment } from "./assignment.js";
import { aboutBlocked, withNotes } from "./command-output.js";
import { checkDisk } from "./full-disk.js";
import { WorkspaceShell } from "./sandbox.js";
import { testsRunIn } from "./tests-run.js";
import type { Workspace } from "./workspace.js";
import { removeWorkspace } from "./workspace-folder.js";

const COMMAND_TIMEOUT_MS = 15 * 60_000;

/**
 * The package caches of a job. The clones that are verified share one, which the model's commands cannot touch: a
 * dependency that was mended in a cache, or installed into it, would pass `verify` and not be delivered.
 */
export const cacheOf = ({ folder }: Workspace, user: "model" | "clones"): string => join(folder, `${user}-cache`);

interface Options {
  cache: string;
  /** Where long output is kept, if anyone will read it. */
  logs?: string;
  keepsUsersTemp?: boolean;
  /** The calls that an earlier process ran. */
  earlier?: readonly Call[];
}

export class Commands {
  readonly shell: WorkspaceShell;
  /** How many tests the verify commands have said that they ran. */
  testsRun = 0;

  constructor(
    private readonly assignment: Assignment,
    private readonly workspace: Workspace,
    private readonly options: Options,
  ) {
    const { context, workplace } = assignment;
    const { sandbox: settings, passEnv } = workplace;
    const { tree, temp, repository } = workspace;
    const place = { tree, temp, cache: options.cache, objects: join(repository.gitDir, "objects") };
    const hadBackground = options.earlier?.some((call) => call.name === "run_command" && call.arguments.background);
    this.shell = new WorkspaceShell(place, {
      settings,
      passEnv,
      warn: context.warn,
      home: context.journal.home,
      keepsUsersTemp: options.keepsUsersTemp,
      hadBackground,
    });
  }

  /** Makes a checkout what a user's fresh clone would be after `copy` and `setup`. */
  async prepare(signal: AbortSignal): Promise<Failure | undefined> {
    const { workspace } = this;
    const { copy, setup } = this.assignment.workplace;
    await workspace.lendGit();
    for (const path of copy?.paths ?? []) await workspace.copyIn(copy?.from ?? "", path);
    // Conflict markers could break the setup, so their resolver works without it.
    const hadSetup = Boolean(setup) && !workspace.state.conflicts?.length;
    const failure = hadSetup && (await this.run("setting up", setup ?? "", signal));
    if (failure) return { ...failure, class: "environment", message: `the setup command ${failure.message}` };
    await workspace.finishPreparing({ hadSetup });
    return undefined;
  }

  /** Spares the clones a second download of what `setup` fetched. Call it before the model's first command. */
  async shareDownloads(): Promise<void> {
    const { context, workplace } = this.assignment;
    if (!workplace.setup || !workplace.verify.length) return;
    const cache = cacheOf(this.workspace, "clones");
    await this.shell.copyDownloadsTo(cache).catch(async (error: unknown) => {
      context.warn(`The packages of the setup will be downloaded again: ${messageOf(error)}`);
      await removeWorkspace(cache);
    });
  }

  /** The first failure. What one command writes is not left for the next, unless git ignores it. */
  async verify(commands: readonly string[], signal: AbortSignal): Promise<Failure | undefined> {
    for (const [at, command] of commands.entries()) {
      if (at) await this.workspace.reset();
      const failure = await this.run("verifying", command, signal);
      if (failure) return failure;
    }
    return undefined;
  }

  private async run(
    activity: "setting up" | "verifying",
    command: string,
    signal: AbortSignal,
  ): Promise<Failure | undefined> {
    const { context, workplace } = this.assignment;
    context.doing(activity);
    const timeoutMs = workplace.timeoutMs ?? COMMAND_TIMEOUT_MS;
    const result = await this.shell.run(command, { timeoutMs, signal, logs: this.options.logs });
    const { succeeded, ending, output, blocked } = result;
    signal.throwIfAborted();
    if (activity === "verifying") this.testsRun += testsRunIn(output);
    if (succeeded) return undefined;
    checkDisk(output, this.workspace.folder);
    // The first lines of a script say nothing of it.
    const name = command.trim().includes("\n")
      ? activity === "verifying"
        ? "the verify script"
        : "script"
      : `\`${clip(command, 100)}\``;
    const message = `${name} failed: ${ending}${blocked?.length ? `. ${aboutBlocked(blocked)}` : ""}`;
    return { class: "verify_failed", message, detail: withNotes({ ...result, blocked: [] }) };
  }
}
