import { asObject, parseJson } from "../base/json.js";
import type { ProviderFault, Reply, ReplyPart } from "../conversation/messages.js";
import type { Outcome } from "../recovery/outcome.js";
import type { ModelVisit } from "./exchange.js";
import { afterParts, afterText, detached, isUnchanged, rawCallsIn, totalUsage } from "./final-parts.js";
import { GatewayError, outOfTime, redirected } from "./gateway-error.js";
import type { Relay } from "./relay.js";
import type { UpstreamTurn } from "./turn.js";

export interface Delivery {
  exchange: ModelVisit;
  relay: Relay | undefined;
  turns: readonly UpstreamTurn[];
}

/**
 * Sends the client `parts`, which came of the last turn's `reply`. `areChecked` says that its calls have passed. Throws
 * when they cannot follow what the client already has.
 */
export function deliverReply(
  delivery: Delivery,
  turn: UpstreamTurn,
  reply: Reply,
  given: ReplyPart[],
  areChecked: boolean,
): void {
  const { exchange, relay, turns } = delivery;
  const { client, wire, request, body, quirks } = exchange;
  if (standsAsSent(delivery, turn, reply, areChecked) && isUnchanged(given, reply)) {
    if (relay) client.endStream(relay.rest());
    else client.send(turn.status ?? 200, turn.bodyText ?? "");
    return;
  }
  const extraCalls = new Set<ReplyPart>(request.allowsSeveralCalls ? [] : rawCallsIn(given).slice(1));
  const allowed = given.filter((part) => !extraCalls.has(part));
  const whole = turn.isClean ? allowed : detached(allowed, turns, wire.detach);
  const parts = relay?.hasSent ? unsent(whole, relay, turn, request.isStructured) : whole;
  const endsInCalls = areChecked && rawCallsIn(parts).length > 0;
  const ending = { body, quirks, envelope: turn.envelope, source: reply, parts, endsInCalls, usage: totalUsage(turns) };
  if (relay) client.endStream(relay.writer.finish(ending));
  else client.sendJson(200, wire.whole(ending));
}

/** Whether the upstream's own bytes are a whole and true reply, if what they say is good. */
function standsAsSent(
  { exchange, relay, turns }: Delivery,
  turn: UpstreamTurn,
  reply: Reply,
  areChecked: boolean,
): boolean {
  const { wire, request } = exchange;
  const isInClientsForm = relay ? relay.turn === turn && turn.bodyText === undefined : turn.whole !== undefined;
  const holdsAllUsage = turns.every((other) => other === turn || !other.envelope.usage);
  if (!turn.isClean || !turn.isSuccess || !isInClientsForm || !holdsAllUsage) return false;
  const payloads = () => relay?.heldPayloads ?? [turn.envelope];
  return !areChecked || (wire.isStandardShape?.(payloads(), reply, request) ?? true);
}

function unsent(whole: ReplyPart[], relay: Relay, turn: UpstreamTurn, isStructured: boolean): ReplyPart[] {
  const brokeOff = (what: string) =>
    new GatewayError(502, "provider_transient", `the reply broke off inside ${what} that was already sent`, true);
  if (!relay.writer.canGoOn && relay.turn !== turn) throw brokeOff("thinking");
  const { parts, continues } = afterText(whole, String(relay.textSent));
  if (!continues && isStructured) throw brokeOff("JSON");
  if (relay.turn === turn) return afterParts(parts, relay.writer.partsSent);
  return relay.writer.partsSent ? parts.filter(({ type }) => type !== "reasoning") : parts;
}

/** The faults that are the same whichever turn met them. Any other, on a hidden turn, is the gateway's own doing. */
const UPSTREAM_FAULTS: ProviderFault["kind"][] = ["auth", "quota", "rate_limit", "transient"];

/** Tells the client why it gets no reply: in the upstream's own words, if the failure was the upstream's. */
export function deliverFailure({ exchange, relay, turns }: Delivery, outcome: Outcome): void {
  const { client, request } = exchange;
  const turn = turns.at(-1);
  const last = outcome.errors.at(-1);
  const fault = turn?.result.type === "fault" && last?.kind ? turn.result : undefined;
  if (!turn || !fault || !(turn.isClean || UPSTREAM_FAULTS.includes(fault.kind))) {
    client.fail(spentBudget(outcome, exchange), relay?.writer);
    return;
  }
  const { status = 200, bodyText = "", innerError } = turn;
  if (status >= 300 && status < 400) {
    client.fail(redirected(status), relay?.writer);
    return;
  }
  // The client's own back-off takes over from a wait that is too long to sit through in silence.
  const mayRetry =
    (fault.retryAfterMs ?? 0) > exchange.settings.policy.provider_transient.maxRetryAfterMs && fault.kind !== "quota";
  const parsed = parseJson(bodyText);
  const said = innerError ?? asObject(asObject(parsed)?.error);
  if (status >= 400 && !client.hasBegun && (parsed !== undefined || turns.length === 1)) {
    client.send(status, bodyText, mayRetry ? {} : { "x-should-retry": "false" });
  } else if (relay && said && (client.hasBegun || request.isStreamed)) {
    client.endStream(relay.writer.failure(said));
  } else {
    const code = last?.class ?? "provider_fatal";
    client.fail(new GatewayError(fault.status ?? 502, code, fault.message, mayRetry), relay?.writer);
  }
}

/** A 400 is the one status that no common client retries. */
function spentBudget({ errors, id }: Outcome, { settings }: ModelVisit): GatewayError {
  const [cause] = errors;
  const isLate = errors.at(-1)?.field === "time" && errors.at(-1)?.class === "limit";
  if (!cause || (isLate && errors.length === 1)) return outOfTime(settings.limits.time);
  const told = errors.map(
    ({ class: name, message, count }) => `${name}: ${message}${count > 1 ? ` (${count} times)` : ""}`,
  );
  return new GatewayError(
    isLate ? 504 : 400,
    cause.class,
    `no usable reply. ${told.join("; then ")}. See: unloop show ${id}`,
  );
}
