/**
 * How the output cap moves. A model has a ceiling. Some servers also count the cap and the input against
 * one limit: their window, or Groq's tokens a minute. Under such a limit the cap follows the room that the history leaves.
 */
import type { Room } from "../conversation/messages.js";
import * as notes from "./notes.js";
import type { Finding, Plan, State } from "./state.js";

const GROWTH = 4;
const MIN_CAP = 256;
/** Below this, a cap is lowered only when the server says that it must be. */
const ROOMY_CAP = 1024;
/** What is kept of a history that leaves a reply no room. */
const CROWDED_SHARE = 0.4;

/** Half of the room is left over, since the history will grow. */
const halfOf = (room: number): number => Math.floor(room / 2);

export const leavesRoom = ({ limit, input = 0 }: Room): boolean => halfOf(limit - input) >= MIN_CAP;

const openCut = ({ open }: State) => open.find(({ error }) => error.class === "cut_off");

const isCrowded = (limit: number, { contextTokens, setup }: State): boolean =>
  contextTokens > halfOf(limit) && !setup.handsOff;

export function raiseCap(finding: Finding, state: State): Plan | undefined {
  const { contextTokens, sharedLimit, setup } = state;
  const current = state.maxTokens ?? finding.outputTokens ?? 0;
  // A reply that ended well short of the cap met some other limit.
  if ((finding.outputTokens ?? current) < current / 2) return undefined;
  const wanted = Math.min(Math.max(current, sharedLimit?.wanted ?? 0) * GROWTH, state.maxTokensCeiling ?? Infinity);
  if (!sharedLimit) {
    const maxTokens = Math.min(wanted, (setup.model.contextWindow ?? Infinity) - contextTokens + current);
    return maxTokens > current ? { maxTokens } : undefined;
  }
  const room = sharedLimit.tokens - contextTokens;
  const plan = { maxTokens: Math.max(current, Math.min(wanted, room)), sharedLimit: { ...sharedLimit, wanted } };
  if (room < wanted && isCrowded(sharedLimit.tokens, state)) return { ...plan, compactTo: CROWDED_SHARE };
  return plan.maxTokens > current ? plan : undefined;
}

export function lowerCap(finding: Finding, state: State): Plan | undefined {
  const { maxTokens: refused, acceptedTokens, sharedLimit } = state;
  const { room } = finding;
  if (refused === undefined) return undefined;
  const maxTokens = room
    ? capWithin(room, state)
    : ([finding.maxTokens, acceptedTokens].find((cap) => cap !== undefined && cap < refused) ?? halfOf(refused));
  if (maxTokens < MIN_CAP) return undefined;
  const plan = room
    ? { maxTokens, sharedLimit: { tokens: room.limit, wanted: sharedLimit?.wanted ?? refused } }
    : { maxTokens, maxTokensCeiling: maxTokens };
  const cut = openCut(state);
  if (cut && room && isCrowded(room.limit, state)) return { ...plan, compactTo: CROWDED_SHARE };
  // With no more room than the reply that was cut off had, sending the same request again would be cut off too.
  const asksSmaller = cut && maxTokens <= (acceptedTokens ?? 0);
  return asksSmaller ? { ...plan, purpose: { kind: "work" }, note: notes.askSmaller(cut.error) } : plan;
}

function capWithin({ limit, input, total }: Room, state: State): number {
  const { maxTokens: refused = 0, acceptedTokens, contextTokens } = state;
  // A total below the cap does not include it, so no cap would help.
  if (input === undefined && total !== undefined && total < refused) return 0;
  const stated = limit - (input ?? (total ?? refused) - refused);
  // vLLM stops counting at the first token too many, and so says nothing of how many more there are.
  const isCounted = stated < refused - 1 && (input ?? total) !== undefined;
  const room = isCounted ? stated : limit - contextTokens;
  if (!openCut(state)) return halfOf(isCounted ? room : Math.min(room, halfOf(refused)));
  // A reply that was cut off needs all the room there is, if that is more than it had.
  return room < refused && room > (acceptedTokens ?? 0) ? room : halfOf(Math.min(room, refused));
}

/** A request that no useful cap would make fit is too long. */
export function overflowOr(finding: Finding, state: State): Finding {
  const { room } = finding;
  if (!room || (state.maxTokens !== undefined && capWithin(room, state) >= MIN_CAP)) return finding;
  const size = room.input ?? room.total;
  return { ...finding, class: "context_overflow", kind: "overflow", fits: size && room.limit / size };
}

/** Sets the cap by the room that is left. */
export function followRoom(state: State): void {
  if (!state.sharedLimit) return;
  const { tokens, wanted } = state.sharedLimit;
  const least = Math.min(ROOMY_CAP, state.maxTokens ?? Infinity);
  const fitting = Math.max(least, halfOf(tokens - state.contextTokens));
  state.maxTokens = Math.min(fitting, wanted, state.maxTokensCeiling ?? Infinity);
}

/** After a compaction. What was taken for the model's ceiling may only have been the room that was left. */
export function regainRoom(state: State): void {
  state.maxTokensCeiling = state.setup.model.maxTokensCeiling;
  followRoom(state);
}
