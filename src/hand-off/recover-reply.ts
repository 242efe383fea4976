import { isDeepStrictEqual } from "node:util";
import { drive, type Session } from "../agent/driver.js";
import { resolveLimits } from "../agent/limits.js";
import type { Json } from "../base/json.js";
import { type AssistantMessage, callsOf, type Message } from "../conversation/messages.js";
import type { Contract } from "../recovery/contract.js";
import { factsAfter, NO_FACTS } from "../recovery/facts.js";
import type { Outcome } from "../recovery/outcome.js";
import type { Policy } from "../recovery/policy.js";
import { Sightings } from "../recovery/sightings.js";
import type { Limits } from "../recovery/spending.js";
import type { Execution } from "../recovery/state.js";

export interface HandOffOptions
  extends Pick<Session, "id" | "model" | "contract" | "system" | "messages" | "signal" | "onEvent" | "standIns"> {
  policy: Policy;
  limits?: Limits;
  /** The client requires a call. */
  requiresCall?: boolean;
}

/**
 * Gets one good reply for a loop that is somebody else's, which runs the tools and keeps the history. The model is sent
 * `messages` followed by the hidden turns. `reply` is there when the outcome succeeded, and when its calls
 * are valid though they leave a rejected one undone, which makes the outcome partial.
 */
export async function recoverReply(
  options: HandOffOptions,
): Promise<{ outcome: Outcome<Json>; reply?: AssistantMessage }> {
  const { policy, limits, requiresCall, ...session } = options;
  const { model, contract, messages } = session;
  const { fromRound, budget, longestCycle } = policy.no_progress;
  const rounds = latestRounds(messages, contract, Math.max(MIN_ROUNDS, (fromRound + budget + 1) * longestCycle));
  const sightings = new Sightings();
  const outcome = await drive({
    ...session,
    // Comparing results is the dearest part of a healthy request, so it waits for a reason.
    earlier: mayCircle(rounds)
      ? { rounds: rounds.map((round) => sightings.see(round)) }
      : { facts: rounds.reduce(factsAfter, NO_FACTS) },
    setup: {
      policy,
      limits: resolveLimits(limits, model),
      model: model.traits,
      toolNames: contract.tools.map((tool) => tool.name),
      canWrite: contract.tools.some((tool) => !tool.readOnly),
      expects: requiresCall ? "call" : "text",
      checksAnswer: false,
      handsOff: true,
    },
  });
  const last = outcome.messages.at(-1);
  const isGood = last?.role === "assistant" && (outcome.status === "succeeded" || callsOf(last).length > 0);
  return { outcome, reply: isGood && outcome.messages.length > messages.length ? last : undefined };
}

/** How far back a client's history is read. */
const MIN_ROUNDS = 100;

/** The last `count` rounds of calls since a person spoke, oldest first. */
function latestRounds(messages: readonly Message[], { tools }: Contract, count: number): Execution[][] {
  const polling = new Set(tools.filter((tool) => tool.polling).map((tool) => tool.name));
  const rounds: Execution[][] = [];
  for (let at = messages.length - 1; at > 0 && rounds.length < count; at--) {
    const [asked, answered] = [messages[at - 1], messages[at]];
    if (answered?.role === "user" && !answered.isNote) break;
    if (answered?.role !== "tool" || asked?.role !== "assistant") continue;
    const results = new Map(answered.results.map((result) => [result.id, result]));
    const round = callsOf(asked).map((call) => ({
      call: { ...call, readOnly: false, polling: polling.has(call.name) },
      result: { id: call.id, name: call.name, content: "", isError: false, ...results.get(call.id), durationMs: 0 },
    }));
    if (round.length) rounds.push(round);
  }
  return rounds.reverse();
}

/** Past this many calls in the last round, comparing each with every earlier one costs more than it saves. */
const MAX_CALLS_COMPARED = 8;

/** False only if the last round has no error, and no call or result that came before. */
function mayCircle(rounds: readonly Execution[][]): boolean {
  const earlier = rounds.slice(0, -1).flat();
  const recurs = ({ call, result }: Execution, other: Execution) =>
    call.name === other.call.name &&
    (result.content === other.result.content || isDeepStrictEqual(call.arguments, other.call.arguments));
  const last = rounds.at(-1) ?? [];
  if (last.length > MAX_CALLS_COMPARED) return true;
  return last.some((execution) => execution.result.isError || earlier.some((other) => recurs(execution, other)));
}
