import type { JsonObject } from "../base/json.js";
import { asNumber, asObject, isObject } from "../base/json.js";
import type { UpstreamTurn } from "./channels/turn.js";

const OUTPUT = /^(?:completion|output)_tokens/;
const INPUT = /^(?:prompt|input|cache)_/;

/**
 * The usage to report after several turns. Clients take it for the size of their context, so the input is that of their
 * own history and the output that of the answer. `unloop_total` has the sum, and so do fields that are no token counts.
 */
export function reportedUsage(answered: UpstreamTurn, turns: readonly UpstreamTurn[], all: readonly UpstreamTurn[]) {
  const usageOf = ({ envelope }: UpstreamTurn) => asObject(envelope.usage);
  const reported = all.map(usageOf).filter(isObject);
  if (reported.length < 2) return reported[0];
  const total = reported.reduce(sum);
  const counted = turns.filter(usageOf);
  const own = counted.findLast(({ isDirect }) => isDirect) ?? counted[0] ?? answered;
  const fields = (turn: UpstreamTurn, names: RegExp) =>
    Object.entries(usageOf(turn) ?? {}).filter(([name]) => names.test(name));
  const others = Object.entries(total).filter(([name]) => !INPUT.test(name) && !OUTPUT.test(name));
  const usage = Object.fromEntries([
    ...others,
    ...fields(own, INPUT),
    ...fields(usageOf(answered) ? answered : own, OUTPUT),
  ]);
  const count = (...names: string[]) => names.reduce((tokens, name) => tokens + (asNumber(usage[name]) ?? 0), 0);
  if ("total_tokens" in usage)
    usage.total_tokens = count("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens");
  return { ...usage, unloop_total: total };
}

function sum(first: JsonObject, second: JsonObject): JsonObject {
  const added = Object.entries(second).map(([key, value]) => {
    const earlier = first[key];
    if (typeof value === "number" && typeof earlier === "number") return [key, earlier + value];
    if (Array.isArray(value) && Array.isArray(earlier)) return [key, [...earlier, ...value]];
    return [key, isObject(value) && isObject(earlier) ? sum(earlier, value) : (value ?? earlier ?? null)];
  });
  return { ...first, ...Object.fromEntries(added) };
}
