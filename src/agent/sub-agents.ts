import { messageOf, UsageError } from "../base/errors.js";
import type { Outcome } from "../recovery/outcome.js";
import type { Account } from "./account.js";
import type { Recorder } from "./recorder.js";
import type { ToolContext } from "./tool.js";

/** What a run shares with the runs that its tools start. */
export interface Parent {
  id: string;
  account: Account;
  journal?: Recorder;
}

/** Where a call's context keeps its sub-agents. A symbol, so that a copy of the context has them too. */
export const SUB_AGENTS = Symbol.for("unloop.sub-agents");

export function subAgentsIn(context: ToolContext): SubAgents | undefined {
  if (!(context?.signal instanceof AbortSignal))
    throw new UsageError("invalid_option", "parent must be the context that a tool's execute was given");
  return (context as { [SUB_AGENTS]?: () => SubAgents })[SUB_AGENTS]?.();
}

/** The runs that one call of a tool starts. None outlives the call. */
export class SubAgents {
  private readonly ending = new AbortController();
  private readonly runs: Promise<string | undefined>[] = [];

  constructor(readonly parent: Parent) {}

  get signal(): AbortSignal {
    return this.ending.signal;
  }

  watch(run: Promise<Outcome>, isTask: boolean): void {
    const problemOf = ({ id, status, errors: [cause], doubts }: Outcome) => {
      if (status !== "succeeded") return `the sub-agent ${id} ended as ${status}${cause ? `: ${cause.message}` : ""}`;
      // A prompt's doubts are left to whoever reads the reply, and here no person does.
      const doubt = !isTask && doubts.find(({ kind }) => kind === "failed_call" || kind === "unbacked");
      return doubt ? `the answer of the sub-agent ${id} is in doubt: ${doubt.message}` : undefined;
    };
    this.runs.push(run.then(problemOf, (error) => `a sub-agent could not run: ${messageOf(error)}`));
  }

  /** Cancels those that are still working, and says what went wrong in each that did not succeed. */
  async end(): Promise<string[]> {
    this.ending.abort(new Error("the call that started this run has ended"));
    return (await Promise.all(this.runs)).filter((problem) => problem !== undefined);
  }
}
