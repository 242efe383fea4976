import { GIVE_UP } from "./give-up.js";
import type { Execution, State, Verdict } from "./state.js";

export const dueFirstCall = ({ setup, madeFirstCall }: State): string | true | undefined =>
  madeFirstCall ? undefined : setup.firstCall;

export function noteFirstCall(state: State, round: readonly Execution[]): void {
  const due = dueFirstCall(state);
  const isGood = ({ call, result }: Execution) => !result.isError || (call.errorsAreResults && !result.refused);
  if (due && round.some((done) => (due === true || done.call.name === due) && isGood(done))) state.madeFirstCall = true;
}

/** Not every server can require a call, and some ignore it. A reply that does anything else is discarded. */
export function missedFirstCall(verdict: Verdict, state: State): Verdict | undefined {
  const due = dueFirstCall(state);
  if (!due || verdict.kind === "failure" || verdict.kind === "continue") return undefined;
  const calls = verdict.kind === "calls" ? verdict.calls : [];
  if (state.isTask && calls.some(({ name }) => name === GIVE_UP.name)) return undefined;
  // A call that is rejected does not run, and is explained as usual.
  if (calls.length && calls.every(({ name, rejection }) => rejection || due === true || name === due)) return undefined;
  const wanted = due === true ? "a tool call" : `a call to \`${due}\`, by itself,`;
  const message = `the reply was discarded, because ${wanted} must succeed before anything else`;
  return { kind: "failure", finding: { class: "prose", message } };
}
