import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { CheckpointEntry } from "../agent/checkpoint.js";
import type { AgentOptions } from "../agent/options.js";
import { runAgent } from "../agent/run-agent.js";
import type { ToolContext } from "../agent/tool.js";
import { messageOf } from "../base/errors.js";
import type { Call } from "../conversation/messages.js";
import { isShared } from "../journal/postgres.js";
import type { AgentWiring } from "../queue/job.js";
import type { Doubt } from "../recovery/outcome.js";
import { type Failure, type Outcome, withError } from "../recovery/outcome.js";
import type { Assignment } from "./assignment.js";
import { type Baseline, baselineOf, type Origin } from "./baseline.js";
import { warnOnce } from "./caveats.js";
import { Commands, cacheOf } from "./commands.js";
import { mergeMessage } from "./commit-text.js";
import { failureOf, JobFailure } from "./failure.js";
import { checkDisk } from "./full-disk.js";
import { withNestedGuides } from "./guides.js";
import { systemPrompt } from "./instructions.js";
import { withOptionalPictures } from "./optional-pictures.js";
import { codingPolicy } from "./policy.js";
import { protectedBy } from "./protect.js";
import { Repository } from "./repository.js";
import { codingTools } from "./tools/coding-tools.js";
import { Workspace } from "./workspace.js";
import { readWorkspaceState, removeWorkspace, unhideTree, workspacesIn } from "./workspace-folder.js";

export type Evidence = "proven" | "checked" | "none";

/** What may be delivered. It holds for this snapshot and no other. */
export interface Acceptance {
  snapshot: string;
  evidence: Evidence;
  doubts: Doubt[];
}

/** What goes with a run's checkpoint. */
interface Notes {
  version: 1;
  /** The commits that the workspace was made from. */
  commits: string[];
  /** The name of its folder. Version 0.1 named it after the run. */
  folder?: string;
  /** A resumed run must send the very same, though the files that it came from may have changed. */
  system?: string;
  /** The version of its tools. A run that has none began with version 1. */
  tools?: 1 | 2;
  /** On a shared store, the work so far; `null` when it is too large to keep. */
  patch?: string | null;
  /** What was at the top of the tree after the last write. */
  contents?: string[];
  baseline?: Baseline;
  /** The classes of the objections that have gone back to the model. */
  told?: string[];
  /** The reviewer's latest objection, and the snapshot that it was to. */
  sentBack?: { snapshot?: string; objection: Failure };
  accepted?: Acceptance;
}

type CheckWork = (context: ToolContext) => Promise<Failure | undefined>;

/** Where one job is done: its workspace, the shell in it, and the agent that works there. */
export class Workbench {
  readonly commands: Commands;
  /** The run's calls of tools that can change something. */
  readonly writes: Call[];
  private since: Origin | undefined;

  private constructor(
    readonly assignment: Assignment,
    private readonly wiring: AgentWiring,
    readonly workspace: Workspace,
    private notes: Notes,
  ) {
    this.writes = wiring.resume.flatMap(writesIn);
    const options = { cache: cacheOf(workspace, "model"), logs: workspace.temp, earlier: this.writes };
    this.commands = new Commands(assignment, workspace, options);
  }

  /**
   * The bench as the job's last checkpoint had it, or else a new one with `commits` merged. A conflict is left in the
   * tree for the caller to see. On a shared store the last owner may be anywhere, and may not even have stopped, so each
   * owner makes its own workspace and applies the patch that came with the checkpoint.
   */
  static async open(assignment: Assignment, commits: string[], { afresh = false } = {}): Promise<Workbench> {
    const { context, workplace, model, fallbacks } = assignment;
    const { runId, journal, job } = context;
    const shared = isShared(journal.db);
    const repository = await Repository.open(workplace.source, journal.home);
    const root = workspacesIn(journal.home);
    const wiring = context.agent(withOptionalPictures(model), fallbacks?.map(withOptionalPictures));
    const earlier = wiring.resume.length && !afresh ? (context.notes as Notes | undefined) : undefined;
    const left = join(root, earlier?.folder ?? runId);
    const state = earlier && !shared ? readWorkspaceState(left) : undefined;
    if (state) unhideTree(left);
    if (earlier && state && isIntact(join(left, "tree"), earlier, wiring.resume))
      return new Workbench(assignment, wiring, await Workspace.reopen(left, repository, state), earlier);

    const kept = typeof earlier?.patch === "string" ? earlier : undefined;
    if (earlier && !kept) context.warn(`The files of run ${runId} could not be restored, so it starts over.`);
    // An earlier owner may only be suspended, and would go on writing where it was.
    const nameFor = (claim: number) => (shared || claim > 1 ? `${runId}-${claim}` : runId);
    for (let claim = 1; claim < job.claims && !shared; claim++)
      await removeWorkspace(join(root, nameFor(claim))).catch((error: unknown) => context.warn(messageOf(error)));
    const name = nameFor(job.claims);
    const folder = join(root, name);
    const notes: Notes = { ...(kept ?? { version: 1, commits, patch: shared ? "" : undefined }), folder: name };
    const [commit = workplace.source.head, ...others] = await repository.independent(notes.commits);
    const start = { commit, tree: await repository.treeOf(commit) };
    const workspace = await Workspace.create(folder, repository, start, { runId, source: workplace.source });
    for (const other of others) {
      if ((await workspace.merge(other)).length) break;
      await workspace.commitMerge(mergeMessage(context));
    }
    const bench = new Workbench(assignment, { ...wiring, resume: kept ? wiring.resume : [] }, workspace, notes);
    const failure = await bench.commands.prepare(wiring.signal);
    warnOnce(context, workspace.state.caveats);
    if (failure) throw new JobFailure(failure);
    await bench.commands.shareDownloads();
    if (notes.patch) await workspace.applyPatch(notes.patch);
    return bench;
  }

  /** What the workspace was made from. */
  get commits(): readonly string[] {
    return this.notes.commits;
  }

  get baseline(): Baseline | undefined {
    return this.notes.baseline;
  }

  get sentBack(): Notes["sentBack"] {
    return this.notes.sentBack;
  }

  get accepted(): Acceptance | undefined {
    return this.notes.accepted;
  }

  /** What the work is judged against: the commit that the workspace began with, unless `takeBaseline` was given another. */
  get origin(): Origin {
    const { parents, start } = this.workspace.state;
    return this.since ?? { commit: parents[0] ?? "", tree: start };
  }

  async takeBaseline(since?: string): Promise<void> {
    if (since) this.since = { commit: since, tree: await this.workspace.repository.treeOf(since) };
    if (this.assignment.workplace.verify.length && !this.baseline)
      this.note({ baseline: await baselineOf(this.assignment, this.workspace, this.origin) });
  }

  wasTold(name: string): boolean {
    return this.notes.told?.includes(name) ?? false;
  }

  accept(accepted: Acceptance): undefined {
    this.note({ accepted });
  }

  /** Lets the agent work until `judge` accepts its work, or a budget is spent. A success has an acceptance. */
  async work(
    options: Pick<AgentOptions, "task" | "messages" | "limits" | "policy">,
    judge: CheckWork,
  ): Promise<Outcome<string>> {
    const { context, workplace, toolsIn } = this.assignment;
    const { tree, temp } = this.workspace;
    const version = this.notes.tools ?? (this.notes.system ? 1 : 2);
    const { shell } = this.commands;
    const plain = codingTools({ root: tree, temp, version }, shell, protectedBy(workplace.protect));
    const own = version === 1 ? plain : withNestedGuides(plain, tree, context.warn);
    const tools = [...own, ...((await toolsIn?.(tree)) ?? [])];
    const readers = new Set(tools.filter((tool) => tool.readOnly).map((tool) => tool.name));
    const prompt = this.notes.system ?? (await systemPrompt(this.workspace, this.assignment, this.baseline));
    this.note({ system: prompt, tools: version, contents: contentsOf(tree) });
    let wasJudged = false;
    const check = async (given: ToolContext) => {
      await shell.endBackground();
      const objection = await judge(given).catch((error: unknown) => failureOf(error, "check the work"));
      if (given.signal.aborted) return objection;
      wasJudged = true;
      if (objection) this.note({ told: [...new Set([...(this.notes.told ?? []), objection.class])] });
      if (objection?.class === "review_failed")
        this.note({ sentBack: { snapshot: this.accepted?.snapshot, objection } });
      await this.noteFiles();
      return objection;
    };
    let checking: Promise<Failure | undefined> | undefined;
    const outcome = await runAgent({
      ...this.wiring,
      ...options,
      system: prompt,
      tools,
      policy: codingPolicy(options.policy),
      // The diff says better than the task's wording whether anything was changed.
      asksForChange: false,
      checkProvesWork: workplace.verify.length > 0,
      check: (_, given) => (checking = check(given)),
      onCheckpoint: async (entry: CheckpointEntry) => {
        this.writes.push(...writesIn(entry));
        const written = entry.type === "call_finished" && !readers.has(entry.result.name) ? entry.result : undefined;
        if (written) await this.noteFiles();
        await this.wiring.onCheckpoint(entry);
        if (written) checkDisk(written.content, this.workspace.folder);
      },
    }).finally(() => this.commands.shell.endBackground());
    // A run that is stopped does not wait for its check, which has the tree moved aside until it has cleared up.
    await checking;
    if (outcome.status !== "succeeded" || wasJudged) return outcome;
    // An earlier process got as far as this, and the files may have changed since.
    const isAsAccepted = (await this.workspace.snapshot()) === this.accepted?.snapshot;
    const objection = isAsAccepted ? undefined : await check({ signal: this.wiring.signal, callId: "check" });
    this.wiring.signal.throwIfAborted();
    return objection ? withError(outcome, objection) : outcome;
  }

  private async noteFiles(): Promise<void> {
    const contents = contentsOf(this.workspace.tree);
    if (contents.join("\0") !== this.notes.contents?.join("\0")) this.note({ contents });
    if (this.notes.patch === undefined) return;
    // The model may yet mend what git cannot read. If it does not, saving the work fails with the same cause.
    const patch = await this.workspace.patch().catch(() => null);
    if (patch !== this.notes.patch) this.note({ patch });
  }

  private note(changes: Partial<Notes>): void {
    this.notes = { ...this.notes, ...changes };
    this.assignment.context.note(this.notes);
  }
}

const writesIn = (entry: CheckpointEntry): Call[] =>
  entry.type === "step" && entry.next.type === "run_calls" ? entry.next.calls.filter(({ readOnly }) => !readOnly) : [];

/** A cleaner of old files leaves the folders, so one file deep in the tree is listed too. */
const contentsOf = (tree: string): string[] =>
  existsSync(tree) ? [...readdirSync(tree), ...(existsSync(join(tree, ".git/HEAD")) ? [".git/HEAD"] : [])] : [];

/** False when files have gone while no process had the job. Committing that would delete them. */
function isIntact(tree: string, { contents }: Notes, resume: readonly CheckpointEntry[]): boolean {
  const now = new Set(contentsOf(tree));
  const isVisible = (name: string) => !name.startsWith(".");
  if (!contents) return now.has(".git/HEAD") && [...now].some(isVisible);
  const gone = contents.filter((name) => !now.has(name));
  // A command that was cut short may have deleted a few itself.
  const mayBeOwn = resume.at(-1)?.type === "call_started" && gone.every(isVisible);
  return gone.length <= (mayBeOwn ? contents.filter(isVisible).length / 2 : 0);
}
