/** Turns a goal into tasks, with a model that can read the repository and change nothing. */
import { join } from "node:path";
import { z } from "zod";
import type { AgentOptions } from "../agent/options.js";
import { newRunId } from "../agent/recorder.js";
import { runAgent } from "../agent/run-agent.js";
import type { Journal } from "../journal/journal.js";
import type { Outcome } from "../recovery/outcome.js";
import { guideIn, withNestedGuides } from "./guides.js";
import { installedPrograms, layoutOf, PLATFORM } from "./layout.js";
import { withOptionalPictures } from "./optional-pictures.js";
import { Repository } from "./repository.js";
import type { Source } from "./source.js";
import { readingTools } from "./tools/coding-tools.js";
import { Workspace } from "./workspace.js";
import { removeWorkspace, workspacesIn } from "./workspace-folder.js";

const SYSTEM = `You plan work on a repository for engineers who will each do one task, alone and at the same time, in a fresh clone. You can read the code and cannot change or run it. Nobody can answer questions.
Read enough to be specific, then split the goal into as few tasks as keeps each one a small change that can be reviewed by itself. One task is often enough.
- prompt: all that its engineer is told. Name the files, the behaviour wanted and the tests to add. Do not mention other tasks.
- needs: the tasks whose code it builds on, or that change the same lines. It starts from their finished work.
- verify: one shell command, run at the root, that fails now and passes once the task is done. The best checks the new behaviour with a short inline script, and runs the project's tests that bear on the task. Leave out the others unless you are told that they pass: one that already fails would fail the task for good. Never only look for text in the source.
- setup: the command that installs what verify needs in a fresh clone, if it needs anything.
If the goal is already met, or makes no sense for this repository, call give_up with the reason.`;

const PLAN = z.object({
  setup: z.string().optional(),
  tasks: z
    .array(
      z.object({
        id: z.string().describe("A few words with dashes, for its branch"),
        prompt: z.string(),
        needs: z.array(z.string()).optional(),
        verify: z.string().optional(),
      }),
    )
    .min(1),
});

export type Plan = z.output<typeof PLAN>;

const ALWAYS_PASSES = /^(?:true|:|exit 0|echo\b[^|;&]*)$|(?:\|\||;)\s*(?:true|:|exit 0|echo\b[^|;&]*)$/;

interface Planning extends Pick<AgentOptions, "model" | "fallbacks" | "limits" | "policy" | "signal" | "onEvent"> {
  goal: string;
  source: Source;
  journal: Journal;
  /** What the user has already said of how the project is set up and checked. */
  setup?: string;
  verify?: string;
  /** Why the plan could not be run, if it could not. */
  objectionTo(plan: Plan): string | undefined;
  warn(message: string): void;
}

/** The model reads a clone of the commit, so nothing that git ignores in the user's checkout can reach it. */
export async function planTasks({
  goal,
  source,
  setup,
  verify,
  objectionTo,
  warn,
  ...options
}: Planning): Promise<Outcome<Plan>> {
  const { home } = options.journal;
  const id = newRunId();
  const repository = await Repository.open(source, home);
  const folder = join(workspacesIn(home), id);
  try {
    const start = { commit: source.head, tree: await repository.treeOf(source.head) };
    const workspace = await Workspace.create(folder, repository, start, { runId: id, source });
    await workspace.lendGit();
    const root = workspace.tree;
    const known = [
      `${PLATFORM} ${installedPrograms()}`,
      setup && `A clone is set up with: ${setup}`,
      verify && `Every task must also pass this, so leave it out of their own verify: ${verify}`,
    ];
    const system = [SYSTEM, ...known, await layoutOf(root), await guideIn(root, "", warn)].filter(Boolean).join("\n\n");
    return await runAgent({
      ...options,
      model: withOptionalPictures(options.model),
      fallbacks: options.fallbacks?.map(withOptionalPictures),
      id,
      kind: "plan",
      system,
      task: goal,
      asksForChange: false,
      tools: withNestedGuides(readingTools({ root }), root, warn),
      output: PLAN,
      check(plan) {
        const idle = plan.tasks.find((task) => ALWAYS_PASSES.test(task.verify?.trim() ?? ""));
        return idle ? `the verify of "${idle.id}" cannot fail, so it would show nothing` : objectionTo(plan);
      },
    });
  } finally {
    await removeWorkspace(folder);
  }
}
