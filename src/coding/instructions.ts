import { clip } from "../base/clip.js";
import { asArray, asString } from "../base/json.js";
import type { JobContext } from "../queue/job.js";
import type { Assignment } from "./assignment.js";
import type { Baseline } from "./baseline.js";
import { guideIn } from "./guides.js";
import { layoutOf, PLATFORM } from "./layout.js";
import type { Workspace } from "./workspace.js";

const MAX_PREREQUISITES = 20;

const ROLE = `You are a software engineer working alone in a clone of a repository. Nobody can answer questions.
Change only what the task needs. Do not commit. Files that git ignores, and changes inside a submodule, are not delivered.
Add tests where they help, but do not remove, skip or weaken a test, or change how tests are run, unless the task says so.
If the task cannot be done, call give_up with the reason.`;

/** It follows what verify printed, which a small model would otherwise only explain. */
const METHOD = `Use the tools to read the code and to change it: describing a change does not make it.
When the work is done, reply with no tool call: a line for the commit's subject, a blank line, and a short summary of all that the commit changes.`;

export async function systemPrompt(
  workspace: Workspace,
  assignment: Assignment,
  baseline: Baseline | undefined,
): Promise<string> {
  const { workplace, system: more, context } = assignment;
  const { verify, protect } = workplace;
  return [
    ROLE,
    [...surroundings(workspace, assignment), await layoutOf(workspace.tree)].filter(Boolean).join("\n"),
    prerequisitesOf(context),
    protect?.length && `You may not change files that match: ${protect.join(", ")}`,
    verify.length &&
      `Your work is accepted only if this command then succeeds in a fresh clone: ${verify.join(" && ")}`,
    baseline?.failure && `Before your work, ${baseline.failure.message}\n${baseline.failure.detail}`.trimEnd(),
    METHOD,
    await guideIn(workspace.tree, "", context.warn),
    more,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function surroundings(
  { tree, temp, state, repository }: Workspace,
  { workplace }: Assignment,
): (string | false | undefined)[] {
  const { source, setup, sandbox } = workplace;
  const hosts = sandbox.allowHosts?.length ? `only these hosts: ${sandbox.allowHosts.join(", ")}` : "no network";
  return [
    `${PLATFORM} The clone is in ${tree}, where every command starts.`,
    `Every new file there is committed, so put scratch files in $TMPDIR, which is ${temp}.`,
    sandbox.mode !== "off" &&
      `Commands ${sandbox.mode === "required" ? "run" : "may run"} in a sandbox, where they can write only in those two folders, and reach ${hosts}.`,
    source.branch && `The base branch is ${source.branch}.`,
    repository.settings.sparse && "The checkout is sparse: git ls-files shows more files than are here.",
    ...(state.caveats ?? []),
    setup && !state.conflicts?.length && `This setup has been run: ${setup}`,
  ];
}

function prerequisitesOf({ prerequisites, job }: JobContext): string | undefined {
  // A merge's prerequisite is the task that it merges.
  if (!prerequisites.length || job.kind !== "coding") return undefined;
  const lines = prerequisites.slice(-MAX_PREREQUISITES).map(({ task, details }) => {
    const files = clip(asArray(details.files).join(", "), 300) || "nothing";
    return `- ${task} changed ${files}. Its engineer said: ${clip(asString(details.answer)?.replace(/\s+/g, " ") ?? "nothing", 800)}`;
  });
  return ["These tasks came before yours, and their work is in the clone:", ...lines].join("\n");
}
