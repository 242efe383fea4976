import { join } from "node:path";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import { type AgentOptions, runAgent } from "../agent/run-agent.js";
import { isShared } from "../journal/postgres.js";
import type { AgentWiring } from "../queue/job.js";
import { clip } from "../reading/clip.js";
import type { Failure, Outcome } from "../recovery/outcome.js";
import { type Assignment, failureOf, JobFailure } from "./assignment.js";
import { systemPrompt } from "./instructions.js";
import { codingPolicy } from "./policy.js";
import { Repository } from "./repository.js";
import { workspaceShell } from "./sandbox.js";
import type { Shell } from "./shell.js";
import { codingTools } from "./tools/coding-tools.js";
import { readWorkspaceState, Workspace, workspacesIn } from "./workspace.js";

const COMMAND_TIMEOUT_MS = 15 * 60_000;
const MAX_PATCH_LENGTH = 16 * 1024 * 1024;

/** What goes with a run's checkpoint. */
interface Notes {
  version: 1;
  /** The commits that the workspace was made from. */
  commits: string[];
  /** A resumed run must send the very same, though the files that it came from may have changed. */
  system?: string;
  /** On a shared store, the work so far; `null` when it is too large to keep. */
  patch?: string | null;
}

/** Where one job is done: its workspace, the shell in it, and the agent that works there. */
export class Workbench {
  readonly shell: Shell;

  private constructor(
    private readonly assignment: Assignment,
    private readonly wiring: AgentWiring,
    readonly workspace: Workspace,
    private notes: Notes,
  ) {
    const { context, workplace } = assignment;
    const { sandbox: settings, passEnv } = workplace;
    this.shell = workspaceShell(workspace, { settings, passEnv, warn: context.warn, home: context.journal.home });
  }

  /**
   * The bench as the job's last checkpoint had it, or else a new one with `commits` merged. A conflict is left in the
   * tree for the caller to see. On a shared store the last owner may be anywhere, and may not even have stopped, so each
   * owner makes its own workspace and applies the patch that came with the checkpoint.
   */
  static async open(assignment: Assignment, commits: string[], { afresh = false } = {}): Promise<Workbench> {
    const { context, workplace, model } = assignment;
    const { runId, journal, job } = context;
    const shared = isShared(journal.db);
    const repository = await Repository.open(workplace.source, journal.home);
    const folder = join(workspacesIn(journal.home), shared ? `${runId}-${job.claims}` : runId);
    const wiring = context.agent(model);
    const earlier = wiring.resume.length && !afresh ? (context.notes as Notes | undefined) : undefined;
    const state = earlier && !shared ? readWorkspaceState(folder) : undefined;
    if (earlier && state)
      return new Workbench(assignment, wiring, await Workspace.reopen(folder, repository, state), earlier);

    const kept = typeof earlier?.patch === "string" ? earlier : undefined;
    if (earlier && !kept) context.warn(`The files of run ${runId} could not be restored, so it starts over.`);
    const notes: Notes = kept ?? { version: 1, commits, patch: shared ? "" : undefined };
    const [first = workplace.source.head, ...others] = await repository.independent(notes.commits);
    const workspace = await Workspace.create(folder, repository, first, { runId, source: workplace.source });
    for (const commit of others) {
      if ((await workspace.merge(commit)).length) break;
      await workspace.commitMerge(`Merge ${job.task}\n\nUnloop-Run: ${runId}\n`);
    }
    const bench = new Workbench(assignment, { ...wiring, resume: kept ? wiring.resume : [] }, workspace, notes);
    await bench.prepare();
    return bench;
  }

  private async prepare(): Promise<void> {
    const { workspace, notes } = this;
    const { copy, setup } = this.assignment.workplace;
    workspace.lendGit();
    for (const path of copy?.paths ?? []) await workspace.copyIn(copy?.from ?? "", path);
    // Conflict markers could break the setup, so it then waits for `verify`.
    const hadSetup = Boolean(setup) && !workspace.state.conflicts?.length;
    const failure = hadSetup && (await this.run("setting up", setup ?? "", "environment", this.wiring.signal));
    if (failure) throw new JobFailure({ ...failure, message: `the setup command ${failure.message}` });
    await workspace.finishPreparing({ hadSetup });
    if (notes.patch) await workspace.applyPatch(notes.patch);
  }

  /** Runs the verify commands on the last snapshot, and returns the first failure. */
  async verify(signal: AbortSignal): Promise<Failure | undefined> {
    const { verify, setup } = this.assignment.workplace;
    if (!verify.length) return undefined;
    const lateSetup = setup && this.workspace.state.conflicts?.length ? [setup] : [];
    this.workspace.expectLitter();
    for (const command of [...lateSetup, ...verify]) {
      const failure = await this.run("verifying", command, "verify_failed", signal);
      if (!failure) continue;
      await this.workspace.dropLitter();
      return failure;
    }
    return undefined;
  }

  private async run(
    activity: string,
    command: string,
    name: string,
    signal: AbortSignal,
  ): Promise<Failure | undefined> {
    const { context, workplace } = this.assignment;
    context.doing(activity);
    const { succeeded, ending, output } = await this.shell(command, {
      timeoutMs: workplace.timeoutMs ?? COMMAND_TIMEOUT_MS,
      signal,
    });
    signal.throwIfAborted();
    return succeeded
      ? undefined
      : { class: name, message: `\`${clip(command, 100)}\` failed: ${ending}`, detail: output };
  }

  /** Lets the agent work until `judge` has no objection to its answer, or a budget is spent. */
  async work(
    { prompt, limits, policy }: Pick<AgentOptions, "prompt" | "limits" | "policy">,
    judge: (signal: AbortSignal) => Promise<Failure | undefined>,
  ): Promise<Outcome<string>> {
    const { workplace, system, toolsIn } = this.assignment;
    const { tree } = this.workspace;
    const tools = [...codingTools(tree, this.shell), ...((await toolsIn?.(tree)) ?? [])];
    const readers = new Set(tools.filter((tool) => tool.readOnly).map((tool) => tool.name));
    this.note({ system: this.notes.system ?? (await systemPrompt(tree, workplace.verify.join(" && "), system)) });
    return runAgent({
      ...this.wiring,
      system: this.notes.system,
      prompt,
      tools,
      limits,
      policy: codingPolicy(policy),
      check: (_, { signal }) => judge(signal).catch((error: unknown) => failureOf(error, "check the work")),
      onCheckpoint: async (entry: CheckpointEntry) => {
        if (entry.type === "call_finished" && !readers.has(entry.result.name)) await this.notePatch();
        await this.wiring.onCheckpoint(entry);
      },
    });
  }

  private async notePatch(): Promise<void> {
    if (this.notes.patch === undefined) return;
    // The model may yet mend what git cannot read. If it does not, saving the work fails with the same cause.
    const taken = await this.workspace.patch().catch(() => null);
    const patch = taken !== null && taken.length <= MAX_PATCH_LENGTH ? taken : null;
    if (patch !== this.notes.patch) this.note({ patch });
  }

  private note(changes: Partial<Notes>): void {
    this.notes = { ...this.notes, ...changes };
    this.assignment.context.note(this.notes);
  }
}
