/** How a final answer, a confirmation or a call of `give_up` becomes the end of a run. */
import type { Json } from "../base/json.js";
import type { AssistantMessage, Call } from "../conversation/messages.js";
import { finish, isOwed, isWarning, lapse, record, settle } from "./budgets.js";
import { reasonIn } from "./give-up.js";
import { append, recover, stop } from "./next-request.js";
import * as notes from "./notes.js";
import type { Doubt, Failure } from "./outcome.js";
import { doubtsAbout } from "./signs.js";
import type { Action, Answer, Attempt, Draft, OpenFailure } from "./state.js";

const isClosingTurn = ({ error }: OpenFailure): boolean => error.class === "unfinished";
/** These are doubts about one reply, so another reply settles them. */
const endsWithItsReply = ({ kind }: Doubt): boolean => kind === "announced" || kind === "unrun_call";

export function onAnswer(draft: Draft, answer: Answer): Action {
  const { state } = draft;
  if (answer.isEmpty && state.purpose.kind !== "work" && state.setup.toolNames.length) {
    return recover(draft, { class: "forced_empty", message: "the result was empty on a turn whose tools were off" });
  }
  state.answer = answer.output;
  // A warning is mended only by progress. With an answer it has nothing more to say, and the doubts take over.
  lapse(draft, isWarning);
  const fresh = doubtsAbout(answer, state);
  const wasAsked = state.doubted !== undefined;
  // A confirmation with words around it is neither a confirmation nor a new answer.
  const isNewAnswer = !(typeof answer.output === "string" && /\{\s*"?done"?\s*:/.test(answer.output));
  const standing = wasAsked ? state.doubts.filter((doubt) => !(isNewAnswer && endsWithItsReply(doubt))) : [];
  state.doubts = [...standing.filter(({ kind }) => !fresh.some((doubt) => doubt.kind === kind)), ...fresh];
  const [owed] = state.owed;
  if (owed) return recover(draft, abandoned(owed));
  settleReplyFailures(draft);
  if (state.isTask && state.doubts.length) return askToClose(draft, answer.output);
  state.doubted = undefined;
  // Otherwise a call cleared the doubt, and one that was no progress has mended nothing.
  if (wasAsked) settle(draft, isClosingTurn);
  else lapse(draft, isClosingTurn);
  return accept(draft, answer.output);
}

const abandoned = ({ tool }: Attempt): Failure => ({
  class: "abandoned_call",
  message: `the final answer came after a ${tool ? `call to ${tool}` : "call"} that never ran`,
  tool,
});

/** A write that the run ends at has taken effect. Asking about it would get it made again, so it counts as confirmed. */
export function onLastWrite(draft: Draft, output: Json): Action {
  const { state } = draft;
  const [owed] = state.owed;
  const answer = { output, isEmpty: false };
  if (!owed && !state.isTask) return onAnswer(draft, answer);
  [state.answer, state.doubted, state.doubts] = [output, output, doubtsAbout(answer, state)];
  if (!owed) return onConfirmation(draft);
  record(draft, abandoned(owed), undefined, 0);
  return stop(draft, abandoned(owed));
}

/** The model answered a closing turn by saying that it is done. */
export function onConfirmation(draft: Draft): Action {
  const { state } = draft;
  const output = state.doubted ?? null;
  // Calls may have failed or been rejected since the closing turn.
  if (state.owed.length) return onAnswer(draft, { output, isEmpty: false });
  state.answer = output;
  const facts = doubtsAbout({ output: null, isEmpty: false }, state).filter(({ kind }) => kind === "failed_call");
  state.doubts = [...facts, ...state.doubts.filter(({ kind }) => !facts.length || kind !== "failed_call")];
  lapse(draft, isWarning);
  settleReplyFailures(draft);
  if (state.doubts.some(({ kind }) => kind === "announced")) return askToClose(draft, output);
  state.doubted = undefined;
  // Words do not overrule a failed write: its doubt stays open, and only the caller's check can close it.
  if (!state.facts.failedWrites.length) lapse(draft, isClosingTurn);
  else if (!state.open.some(isClosingTurn)) record(draft, unfinished(state.doubts), undefined, 0);
  return accept(draft, output);
}

export function onChecked(draft: Draft, failure: Failure | undefined): Action {
  const { state } = draft;
  // A check that the machine broke has said nothing of the answer.
  state.awaitsCheck = failure?.class === "environment";
  if (failure) {
    state.objections = [...new Set([...state.objections, failure.class])];
    return recover(draft, failure);
  }
  settle(draft, ({ error }) => state.objections.includes(error.class));
  if (!state.setup.checkOnlyScreens) lapse(draft, isClosingTurn);
  return finish(draft, "succeeded");
}

/** Nothing that came with the call runs, and nothing is checked. */
export function onGiveUp(draft: Draft, message: AssistantMessage, calls: Call[], last: Call): Action {
  append(draft, message);
  const results = calls.map(({ id, name }) =>
    id === last.id
      ? { id, name, content: notes.GAVE_UP, isError: false }
      : { id, name, content: notes.NOT_RUN_WITH_GIVE_UP, isError: true },
  );
  append(draft, { role: "tool", results });
  lapse(draft, (entry) => isWarning(entry) || isClosingTurn(entry));
  return recover(draft, { class: "gave_up", message: reasonIn(last.arguments) });
}

/** A whole, valid reply mends what was wrong with the replies before it. It mends no call, loop, doubt or objection. */
export function settleReplyFailures(draft: Draft): void {
  const { state } = draft;
  const needsMore = (entry: OpenFailure) =>
    isOwed(state, entry) || isWarning(entry) || isClosingTurn(entry) || state.objections.includes(entry.error.class);
  settle(draft, (entry) => !needsMore(entry));
}

export const unfinished = (doubts: Doubt[]): Failure => ({
  class: "unfinished",
  message: doubts.map(({ message }) => message).join("; "),
  field: doubts[0]?.kind,
});

function askToClose(draft: Draft, output: Json): Action {
  draft.state.doubted = output;
  return recover(draft, unfinished(draft.state.doubts));
}

function accept(draft: Draft, output: Json): Action {
  if (!draft.state.setup.checksAnswer) return finish(draft, "succeeded");
  draft.state.awaitsCheck = true;
  return { type: "check_answer", output };
}
