import { isDeepStrictEqual } from "node:util";
import type { Session } from "../agent/session.js";
import type { Message } from "../conversation/messages.js";
import { callsOf } from "../conversation/messages.js";
import type { Contract } from "../recovery/contract.js";
import { factsAfter, NO_FACTS } from "../recovery/facts.js";
import type { Policy } from "../recovery/policy.js";
import { Sightings } from "../recovery/sightings.js";
import type { Execution } from "../recovery/state.js";

/** How far back a client's history is read. */
const MIN_ROUNDS = 100;

/** What the client's tools have done since a person spoke, as the machine takes it up. */
export function earlierRounds(messages: readonly Message[], contract: Contract, policy: Policy): Session["earlier"] {
  const { fromRound, budget, longestCycle } = policy.no_progress;
  const rounds = latestRounds(messages, contract, Math.max(MIN_ROUNDS, (fromRound + budget + 1) * longestCycle));
  // Comparing results is the dearest part of a healthy request, so it waits for a reason.
  if (!mayCircle(rounds)) return { facts: rounds.reduce(factsAfter, NO_FACTS) };
  const sightings = new Sightings();
  return { rounds: rounds.map((round) => sightings.see(round)) };
}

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
