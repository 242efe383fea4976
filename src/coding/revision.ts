import type { Message } from "../conversation/messages.js";
import { MASK } from "../journal/mask-named.js";
import type { Usage } from "../recovery/outcome.js";

/** What makes a task carry on from an earlier run of it. */
export interface Revision {
  /** All that has been given, the latest last. */
  feedback: string[];
  /** The task's first job, and the run that this one follows. */
  firstJob: string;
  run: string;
  /** How that run ended, if it did not succeed. */
  cause?: string;
  /** What the runs before this one used. */
  usage: Usage;
  /** Absent while no run has changed anything. */
  branch?: string;
  /** What the workspace is made from: the branch's tip, or else what the first run started from. */
  commits: string[];
  /** The work is judged from this commit on, so what an earlier run was refused for cannot pass as the starting point. */
  since?: string;
  /** The files that people have changed on the branch. Protection is against the model, and not against them. */
  byPeople?: string[];
}

export function revisionRequest({ feedback, cause, branch }: Revision, history: readonly Message[]): string {
  return [
    feedback.at(-1),
    "",
    `That is feedback on your work so far${cause ? `, which had not been accepted (${cause})` : ""}. Carry the task on with it.`,
    branch
      ? "Your earlier changes are committed, and this will be one more commit. The clone and $TMPDIR are new."
      : "This is a new clone, with nothing changed yet.",
    JSON.stringify(history).includes(MASK) &&
      `Some text in the turns above is shown as ${MASK}: read a file again before you change it.`,
  ]
    .filter((line) => typeof line === "string")
    .join("\n");
}
