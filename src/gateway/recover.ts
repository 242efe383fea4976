import { InputWatch } from "../agent/input-watch.js";
import type { AssistantMessage } from "../conversation/messages.js";
import { type Outcome, withError } from "../recovery/outcome.js";
import { UpstreamTurns } from "./ask-upstream.js";
import { type Delivery, deliverFailure, deliverReply } from "./deliver.js";
import type { ModelVisit } from "./exchange.js";
import { spelledOut } from "./final-parts.js";
import { GatewayError } from "./gateway-error.js";
import { Judge } from "./judge.js";
import { Relay } from "./relay.js";
import type { UpstreamTurn } from "./turn.js";

/** Answers a client's request with one good reply, or with the reason that there is none. */
export async function recover(exchange: ModelVisit): Promise<Outcome> {
  const { request, client, signal, record } = exchange;
  const relay = request.isStreamed ? new Relay(exchange) : undefined;
  const asked = new UpstreamTurns(exchange, relay);
  const { turns } = asked;
  const judge = new Judge(exchange);
  const { outcome, reply } = await judge.run((...given) => asked.ask(...given), {
    signal,
    onEvent: (event) => record.event(event, turns.at(-1)?.result),
  });
  try {
    if (signal.reason instanceof GatewayError) throw signal.reason;
    if (!signal.aborted) deliver({ exchange, relay, turns }, outcome, reply, judge.isUnjudged);
    return withShortfalls(outcome, turns.at(-1), exchange);
  } catch (error) {
    if (!(error instanceof GatewayError)) throw error;
    client.fail(error, relay?.writer);
    return withError(outcome, error.failure);
  }
}

function deliver(delivery: Delivery, outcome: Outcome, accepted: AssistantMessage | undefined, isUnjudged: boolean) {
  const turn = delivery.turns.at(-1);
  const reply = turn?.result.type === "reply" ? turn.result : undefined;
  if (!turn || !reply) return deliverFailure(delivery, outcome);
  if (isUnjudged && outcome.errors.at(-1)?.class !== "abandoned_call")
    return deliverReply(delivery, turn, reply, reply.parts, false);
  if (accepted) return deliverReply(delivery, turn, reply, spelledOut(accepted, delivery.turns), true);
  // The client must see these for what they are. A call in them was never finished.
  const isClientsToSee = reply.finish === "refusal" || (reply.finish === "window" && turn.isClean);
  if (!isClientsToSee) return deliverFailure(delivery, outcome);
  const parts = reply.parts.filter(({ type }) => type !== "call");
  return deliverReply(delivery, turn, reply, parts, false);
}

/** A reply that went to the client although it is less than a whole answer must not pass for one in the review. */
export function withShortfalls(outcome: Outcome, turn: UpstreamTurn | undefined, { request }: ModelVisit): Outcome {
  if (outcome.status !== "succeeded" || turn?.result.type !== "reply") return outcome;
  if (turn.result.finish === "length")
    return withError(
      outcome,
      { class: "cut_off", message: "the text of the reply ended at the output cap" },
      "partial",
    );
  const dropped = request.prunesHistory
    ? undefined
    : new InputWatch().droppedFrom(request.history.messages, turn.result);
  return dropped ? withError(outcome, { class: dropped.class, message: dropped.message }, "partial") : outcome;
}
