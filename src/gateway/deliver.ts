import { withExactNumbers } from "../base/exact-numbers.js";
import { asObject, isObject, parseJson } from "../base/json.js";
import type { ProviderFault, ReplyPart } from "../conversation/messages.js";
import { rawCallsIn } from "../conversation/messages.js";
import { isUnchanged, stillDue, wholeAnswer } from "../hand-off/delivery.js";
import type { ClientAnswer } from "../hand-off/hand-off.js";
import type { Outcome } from "../recovery/outcome.js";
import { STANDARD } from "../wires/chat/quirks.js";
import { statusFor } from "../wires/errors/write-error.js";
import type { WrittenReply } from "../wires/wire.js";
import type { ModelAttempt } from "./attempt.js";
import type { UpstreamTurn } from "./channels/turn.js";
import type { ClientStream } from "./client-stream.js";
import { GatewayError, outOfTime, redirected } from "./gateway-error.js";
import type { GatewaySettings } from "./settings.js";
import { reportedUsage } from "./usage.js";

/** Sends the client the last attempt's answer. Throws when it cannot follow what the client already has. */
export function deliverAnswer(attempts: readonly ModelAttempt[], answer: ClientAnswer): void {
  const attempt = attempts.at(-1) as ModelAttempt;
  const { visit, destination, channel, stream } = attempt.options;
  const { client, wire, body } = visit;
  const all = attempts.flatMap(({ turns }) => turns);
  const turn = attempt.turns.find(({ result }) => result === answer.reply) as UpstreamTurn;
  if (standsAsSent(attempt, turn, all, answer)) {
    if (stream) client.endStream(stream.rest);
    else client.send(turn.status ?? 200, turn.bodyText ?? "");
    return;
  }
  const whole = wholeAnswer(answer, attempt.turns, attempt.rules, channel.thinking);
  const due = stream?.relay.hasSent ? unsent(whole, attempt, stream, turn) : whole;
  const parts = channel.translate?.(due, whole) ?? due;
  const ending: WrittenReply = {
    body,
    parts,
    quirks: channel.translate ? STANDARD : destination.quirks,
    envelope: turn.envelope,
    source: answer.reply,
    endsInCalls: answer.areChecked && rawCallsIn(parts).length > 0,
    usage: reportedUsage(turn, attempt.turns, all),
  };
  const source = () =>
    turn.bodyText ??
    rawCallsIn(parts)
      .map(({ raw }) => raw)
      .join();
  if (stream) client.endStream(stream.writer.finish(ending));
  else
    client.send(200, withExactNumbers(JSON.stringify(wire.whole(ending)), source), {
      "content-type": "application/json",
    });
}

/** Whether the upstream's own bytes are the whole and true answer. */
function standsAsSent(
  { options }: ModelAttempt,
  turn: UpstreamTurn,
  all: readonly UpstreamTurn[],
  answer: ClientAnswer,
): boolean {
  const { visit, channel, stream } = options;
  const isInClientsForm = stream ? turn.isLive && turn.bodyText === undefined : turn.whole !== undefined;
  const isAll = turn === all.at(-1) && all.every((other) => other === turn || !other.envelope.usage);
  if (channel.translate || !turn.isDirect || !turn.isSuccess || !isInClientsForm || !isAll) return false;
  const payloads = () => stream?.relay.held.map(({ payload }) => payload).filter(isObject) ?? [turn.envelope];
  const isStandard =
    !answer.areChecked || (visit.wire.isStandardShape?.(payloads(), answer.reply, visit.request) ?? true);
  return isStandard && isUnchanged(answer);
}

function unsent(
  whole: ReplyPart[],
  { rules, options }: ModelAttempt,
  { relay, writer }: ClientStream,
  turn: UpstreamTurn,
) {
  const brokeOff = (what: string) =>
    new GatewayError(502, "provider_transient", `the reply broke off inside ${what} that was already sent`, true);
  if (!writer.canGoOn && !turn.isLive) throw brokeOff("thinking");
  // A translation joins neighbouring parts, so its count of them says nothing of the answer's.
  const isOwn = turn.isLive && !options.channel.translate;
  const sent = {
    text: String(relay.textSent),
    ownParts: isOwn ? writer.partsSent : 0,
    hasOtherThinking: !isOwn && writer.partsSent > 0,
  };
  const due = stillDue(whole, sent, rules);
  if (!due) throw brokeOff("JSON");
  return due.parts;
}

/** The faults that are the same whichever turn met them. Any other, on a hidden turn, is the gateway's own doing. */
const UPSTREAM_FAULTS: ProviderFault["kind"][] = ["auth", "quota", "rate_limit", "transient"];

/** Tells the client why it gets no reply: in the upstream's own words, if the failure was the upstream's. */
export function deliverFailure({ options, turns }: ModelAttempt, outcome: Outcome): void {
  const { visit, channel, stream } = options;
  const { client, wire, settings } = visit;
  const turn = turns.at(-1);
  const last = outcome.errors.at(-1);
  const fault = turn?.result.type === "fault" && last?.kind ? turn.result : undefined;
  if (!turn || !fault || !(turn.isDirect || UPSTREAM_FAULTS.includes(fault.kind))) {
    client.fail(spentBudget(outcome, settings), stream?.writer);
    return;
  }
  const { status = 200, bodyText = "", innerError } = turn;
  // The client's own back-off takes over from a wait that is too long to sit through in silence.
  const isRetryable =
    (fault.retryAfterMs ?? 0) > settings.policy.provider_transient.maxRetryAfterMs && fault.kind !== "quota";
  const parsed = parseJson(bodyText);
  const said = innerError ?? asObject(asObject(parsed)?.error);
  if (status >= 300 && status < 400) {
    client.fail(redirected(status), stream?.writer);
  } else if (channel.translate) {
    client.fail({ status: statusFor(fault), details: wire.errorOf(fault), isRetryable }, stream?.writer);
  } else if (status >= 400 && !client.hasBegun && (parsed !== undefined || turns.length === 1)) {
    client.send(status, bodyText, isRetryable ? {} : { "x-should-retry": "false" });
  } else if (stream && said) {
    client.endStream(stream.writer.failure(said));
  } else {
    const code = last?.class ?? "provider_fatal";
    client.fail(new GatewayError(fault.status ?? 502, code, fault.message, isRetryable), stream?.writer);
  }
}

/** A 400 is the one status that no common client retries. */
export function spentBudget({ errors, id }: Outcome, settings: GatewaySettings): GatewayError {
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
