import { GIVE_UP } from "./give-up.js";
import type { State, Verdict } from "./state.js";

export const dueFirstCall = ({ setup, madeFirstCall }: State): string | true | undefined =>
  madeFirstCall ? undefined : setup.firstCall;

/** Not every server can require a call, and some ignore it. A reply that starts otherwise is discarded. */
export function missedFirstCall(verdict: Verdict, state: State): Verdict | undefined {
  const due = dueFirstCall(state);
  if (!due || verdict.kind === "failure" || verdict.kind === "continue") return undefined;
  const calls = verdict.kind === "calls" ? verdict.calls : [];
  if (state.isTask && calls.some(({ name }) => name === GIVE_UP.name)) return undefined;
  const firstToRun = calls.find(({ rejection }) => !rejection);
  // When no call is valid, each is explained as usual.
  if (calls.length && (!firstToRun || due === true || firstToRun.name === due)) return undefined;
  const wanted = due === true ? "a tool call" : `a valid call to \`${due}\``;
  const message = `the reply did not begin with ${wanted}, so it was discarded`;
  return { kind: "failure", finding: { class: "prose", message } };
}
