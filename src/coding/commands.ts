/** The user's own commands, `setup` and `verify`, as they run in a workspace. */
import { clip } from "../base/clip.js";
import type { Failure } from "../recovery/outcome.js";
import type { Assignment } from "./assignment.js";
import { checkDisk } from "./full-disk.js";
import { workspaceShell } from "./sandbox.js";
import type { Shell } from "./shell.js";
import { testsRunIn } from "./tests-run.js";
import type { Workspace } from "./workspace.js";

const COMMAND_TIMEOUT_MS = 15 * 60_000;

export class Commands {
  readonly shell: Shell;
  /** How many tests the verify commands have said that they ran. */
  testsRun = 0;

  /** `temp` holds the package caches, so a second checkout of one job shares the first one's. */
  constructor(
    private readonly assignment: Assignment,
    private readonly workspace: Workspace,
    temp = workspace.temp,
  ) {
    const { context, workplace } = assignment;
    const { sandbox: settings, passEnv } = workplace;
    const { tree, repository } = workspace;
    const options = { settings, passEnv, warn: context.warn, home: context.journal.home };
    this.shell = workspaceShell({ tree, temp, repository }, options);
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
    const { succeeded, ending, output } = await this.shell(command, { timeoutMs, signal });
    signal.throwIfAborted();
    if (activity === "verifying") this.testsRun += testsRunIn(output);
    if (succeeded) return undefined;
    checkDisk(output, this.workspace.folder);
    return { class: "verify_failed", message: `\`${clip(command, 100)}\` failed: ${ending}`, detail: output };
  }
}
