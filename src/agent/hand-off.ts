import type { Json } from "../reading/json.js";
import { endsInRepeatedCalls, type Round } from "../recovery/cycles.js";
import { type AssistantMessage, callsOf, type Message } from "../recovery/messages.js";
import type { Outcome } from "../recovery/outcome.js";
import type { Policy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import { drive, type Session } from "./driver.js";
import { resolveLimits } from "./limits.js";

export interface HandOffOptions
  extends Pick<Session, "id" | "model" | "contract" | "system" | "messages" | "signal" | "onEvent" | "standIns"> {
  policy: Policy;
  limits?: Limits;
  /** The client requires a call. */
  requiresCall?: boolean;
}

/**
 * Gets one good reply for a loop that is somebody else's, which runs the tools and keeps the history. The model is sent
 * `messages` followed by the hidden turns. `reply` is there when the outcome succeeded.
 */
export async function recoverReply(
  options: HandOffOptions,
): Promise<{ outcome: Outcome<Json>; reply?: AssistantMessage }> {
  const { policy, limits, requiresCall, ...session } = options;
  const { model, contract, messages } = session;
  const polling = new Set(contract.tools.filter((tool) => tool.polling).map((tool) => tool.name));
  const { fromRound, budget, longestCycle } = policy.no_progress;
  const rounds = latestRounds(messages, polling, (fromRound + budget + 1) * longestCycle);
  const outcome = await drive({
    ...session,
    // Comparing results is the dearest part of a healthy request, and only calls that repeat can be a cycle.
    rounds: endsInRepeatedCalls(rounds, longestCycle) ? rounds : [],
    setup: {
      policy,
      limits: resolveLimits(limits, model),
      model: model.traits,
      toolNames: contract.tools.map((tool) => tool.name),
      expects: requiresCall ? "call" : "text",
      checksAnswer: false,
      handsOff: true,
    },
  });
  const last = outcome.messages.at(-1);
  return { outcome, reply: outcome.status === "succeeded" && last?.role === "assistant" ? last : undefined };
}

/** The last `count` rounds of calls since a person spoke, oldest first. */
function latestRounds(messages: readonly Message[], polling: ReadonlySet<string>, count: number): Round[] {
  const rounds: Round[] = [];
  for (let at = messages.length - 1; at > 0 && rounds.length < count; at--) {
    const [asked, answered] = [messages[at - 1], messages[at]];
    if (answered?.role === "user") break;
    if (answered?.role !== "tool" || asked?.role !== "assistant") continue;
    const results = new Map(answered.results.map(({ id, content }) => [id, content]));
    const calls = callsOf(asked).map((call) => ({ ...call, result: results.get(call.id) ?? "" }));
    rounds.push({ calls, waiting: calls.some((call) => polling.has(call.name)) });
  }
  return rounds.reverse();
}
