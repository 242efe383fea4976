import type { JsonObject } from "../../base/json.js";
import { asString } from "../../base/json.js";
import { carrierOf } from "../../conversation/carrier.js";
import { CHARACTERS_A_TOKEN, estimateTokens } from "../../conversation/estimate.js";
import type { Message, ReplyPart } from "../../conversation/messages.js";
import { callsOf, textOf, withoutLastReply } from "../../conversation/messages.js";
import type { OnWords } from "../../conversation/reply-events.js";
import type { RequestOptions } from "../../conversation/request-options.js";
import { replyLength } from "../../recovery/diagnose-ending.js";
import type { ModelRequest } from "../../wires/codec.js";
import { NotPortable } from "../../wires/codec.js";
import { underChoice } from "../../wires/tool-choice.js";
import type { ModelVisit } from "../visit.js";
import type { Channel, TurnOptions } from "./channel.js";
import type { Frame, UpstreamTurn } from "./turn.js";
/** A model that is asked in neutral terms. */
export interface NeutralModel extends Pick<Channel, "traits" | "thinking"> {
  /** Throws `NotPortable` for a request that it could not be sent. */
  check(request: ModelRequest): void;
  send(turn: UpstreamTurn, request: ModelRequest, options: TurnOptions): Promise<void>;
}

/** Some clients keep a turn in which the model said nothing, and servers refuse one. */
const saysSomething = (message: Message): boolean =>
  message.role !== "assistant" || callsOf(message).length > 0 || textOf(message.parts).trim() !== "";

/** To a model that does not speak the client's wire. Throws `NotPortable`. */
export function translated(visit: ModelVisit, modelFor: (options: RequestOptions) => NeutralModel): Channel {
  const { wire, body, request } = visit;
  const { history, maxTokens } = request;
  const { tools, options, showsReasoning } = wire.readPortable(body);
  if (history.foreign) throw new NotPortable(history.foreign);
  const model = modelFor(options);
  const system = history.system.filter(Boolean).join("\n\n");
  const whole = (asked: ModelRequest): ModelRequest => ({
    ...asked,
    system: system || undefined,
    // Responses takes a history that ends in words of the model's. Any other wire would take them for a prefill.
    messages: withoutLastReply(asked.messages.filter(saysSomething)),
    tools,
  });
  model.check(whole({ messages: history.messages, tools, choice: "auto", maxTokens, adaptations: [] }));
  const inputTokens = estimateTokens(system, history.messages, tools);
  const head = wire.newEnvelope(body, inputTokens);
  const isShown = (part: ReplyPart) =>
    part.type === "reasoning"
      ? showsReasoning && part.text !== ""
      : part.type !== "opaque" && !(request.isStructured && part.type === "text" && part.isCommentary);

  return {
    tools: underChoice(tools, body.tool_choice).tools,
    thinking: model.thinking,
    traits: { ...model.traits, ...(maxTokens && { maxTokens, maxTokensCeiling: maxTokens }) },
    async ask(turn, asked, options) {
      const { onFrame, onDelta: hear } = options;
      const live = wire.liveEvents(head);
      const onDelta: OnWords = (kind, text) => {
        hear(kind, text);
        if (!onFrame || !text || (kind === "reasoning" && !showsReasoning)) return;
        const events = live.piece(kind, text);
        for (const event of events) onFrame(frameOf(event, kind === "text" && event === events.at(-1) ? text : ""));
      };
      await model.send(turn, whole(asked), { ...options, onDelta });
      if (!options.signal.aborted) for (const event of live.end?.() ?? []) onFrame?.(frameOf(event, ""));
      // Only the model's own wire can say that a turn goes on, so to this client it is unfinished.
      if (turn.result.type === "reply" && turn.result.finish === "pause")
        turn.result = { ...turn.result, finish: "length" };
      const { result } = turn;
      const isReply = result.type === "reply";
      const guess = isReply && { inputTokens, outputTokens: Math.ceil(replyLength(result) / CHARACTERS_A_TOKEN) };
      const usage = result.usage ?? guess;
      turn.envelope = usage ? wire.endEnvelope(head, isReply ? result : { finish: "stop" }, usage) : {};
    },
    translate: (due, all) =>
      wire.adopt(
        due.filter(isShown).map(({ native, ...part }) => part as ReplyPart),
        carrierOf(all, showsReasoning),
      ),
  };
}

const frameOf = (payload: JsonObject, text: string): Frame => ({
  message: { event: asString(payload.type), data: JSON.stringify(payload) },
  payload,
  text,
});
