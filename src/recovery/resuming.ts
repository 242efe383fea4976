/** A run that the world stopped, and not its model, can go on once the world has changed. */
import { lapse } from "./budgets.js";
import { goOnWith, request } from "./next-request.js";
import type { Outcome, RunError } from "./outcome.js";
import type { Action, Draft } from "./state.js";

/** The failure that ended a run, when time, a new key, a higher limit or a mended machine can lift it. */
export function obstacleIn({ status, errors }: Pick<Outcome, "status" | "errors">): RunError | undefined {
  if (status === "succeeded" || status === "cancelled") return undefined;
  return (
    errors.find((error) => error.class === "environment") ??
    errors.find((error) => error.class === "limit") ??
    errors.find(({ kind }) => kind === "auth" || kind === "quota") ??
    (errors.at(-1)?.class === "provider_transient" ? errors.at(-1) : undefined)
  );
}

/** No remedy mended these, so they are no recoveries. A transient failure stays open, and is one when a reply arrives. */
const LIFTED = ["limit", "environment", "provider_fatal"];

/** The history, the usage and the model's own budgets stay, so nothing is paid for twice and nothing is forgiven. */
export function onResumed(draft: Draft): Action {
  const { state } = draft;
  const wasDown = state.ending && obstacleIn(state.ending)?.kind !== undefined;
  state.ending = undefined;
  lapse(draft, ({ error }) => LIFTED.includes(error.class));
  const stillSpent = Object.entries(state.spent).filter(
    ([, spent]) => spent.class !== "provider_transient" && !LIFTED.includes(spent.class),
  );
  state.spent = Object.fromEntries(stillSpent);
  if (state.awaitsCheck) return { type: "check_answer", output: state.answer ?? null };
  // When every model was down, any of them may be the one that is back.
  const { modelIndex = 0, firstAbleModel = 0 } = state;
  return wasDown && firstAbleModel < modelIndex ? goOnWith(draft, firstAbleModel) : request(draft);
}
