import { clip } from "../base/clip.js";
import { asString } from "../base/json.js";
import type { ModelResult } from "../conversation/messages.js";
import type { OnWords } from "../conversation/reply-events.js";
import type { HandedOff, HandOffOptions } from "../hand-off/hand-off.js";
import { handOff } from "../hand-off/hand-off.js";
import type { HandOffRules } from "../hand-off/rules.js";
import { GATEWAY_RULES } from "../hand-off/rules.js";
import { OfferedTools } from "../hand-off/schemas/offered-tools.js";
import type { Model, SendOptions } from "../providers/model.js";
import type { Policy } from "../recovery/policy.js";
import type { Limits } from "../recovery/spending.js";
import type { ModelRequest } from "../wires/codec.js";
import type { Channel } from "./channels/channel.js";
import { UpstreamTurn } from "./channels/turn.js";
import type { ClientStream } from "./client-stream.js";
import type { RequestRecord } from "./record/request-record.js";
import type { Destination } from "./routes.js";
import { Upstream } from "./upstream.js";
import type { ModelVisit } from "./visit.js";

const BATCH_LENGTH = 256;

/** The machine wants the text only to see it run away, which takes kilobytes. */
function inBatches(onDelta: OnWords): OnWords {
  const batches = { text: { pieces: [] as string[], length: 0 }, reasoning: { pieces: [] as string[], length: 0 } };
  return (kind, text) => {
    const batch = batches[kind];
    batch.pieces.push(text);
    batch.length += text.length;
    if (batch.length < BATCH_LENGTH) return;
    batch.length = 0;
    onDelta(kind, batch.pieces.splice(0).join(""));
  };
}

export interface AttemptOptions {
  visit: ModelVisit;
  destination: Destination;
  channel: Channel;
  record: RequestRecord;
  policy: Policy;
  limits: Limits;
  /** Absent when the client wants a whole body. */
  stream?: ClientStream;
  /** The client gets nothing before the verdict, so that a failure has its own status. */
  isHeld?: boolean;
  owesCall?: boolean;
}

/** One run of the machine, to get a client's request answered by one model. */
export class ModelAttempt {
  readonly turns: UpstreamTurn[] = [];
  readonly rules: HandOffRules;
  private readonly offered: OfferedTools;
  private readonly asked: HandOffOptions;

  constructor(readonly options: AttemptOptions) {
    const { visit, destination, channel, record, policy, limits } = options;
    const { wire, request, body, settings, signal } = visit;
    const { requiresCall, isStructured, allowsSeveralCalls, history } = request;
    const isSameWire = !channel.translate;
    this.rules = {
      ...GATEWAY_RULES,
      requiresCall,
      owesCall: options.owesCall,
      isStructured,
      allowsOneCall: !allowsSeveralCalls,
      hasUnlistedTools: isSameWire && request.hasUnlistedTools,
      prunesHistory: isSameWire && request.prunesHistory,
    };
    this.offered = new OfferedTools(channel.tools, settings.pollingTools);
    const { via, model: id = asString(body.model) } = destination;
    const names =
      via instanceof Upstream ? { provider: (destination.wire ?? wire).provider, id: id ?? "unknown" } : via;
    const model: Model = {
      provider: names.provider,
      id: names.id,
      traits: channel.traits,
      send: (...given) => this.send(...given),
    };
    const { tools } = this.offered;
    this.asked = { id: record.id, model, messages: history.messages, tools, rules: this.rules, policy, limits, signal };
    if (names.id !== body.model && typeof body.model === "string") record.details.askedFor = clip(body.model, 200);
    record.begin(body, this.asked);
  }

  async run(changes: Partial<HandOffOptions> = {}): Promise<HandedOff> {
    const { record } = this.options;
    const handed = await handOff({ ...this.asked, onEvent: (event) => record.event(event), ...changes });
    const shortcuts = [...this.offered.shortcuts].map(([tool, reason]) => `${clip(tool, 64)}: ${reason}`);
    if (shortcuts.length) record.details.checkedForRequiredKeysOnly = shortcuts.join("; ");
    return handed;
  }

  private async send(request: ModelRequest, { signal, onDelta }: SendOptions): Promise<ModelResult> {
    const { visit, destination, channel, stream, isHeld } = this.options;
    const { tools, messages } = this.asked;
    const turn = new UpstreamTurn(request.messages.length === messages.length);
    this.turns.push(turn);
    turn.isLive = stream?.relay.begin(turn.isDirect && !isHeld, tools, this.rules) ?? false;
    await channel.ask(turn, request, {
      signal,
      onDelta: tools.length ? inBatches(onDelta) : () => {},
      onOpen: () => stream && !isHeld && visit.client.keepAlive(visit.settings.keepAliveMs),
      onFrame: stream && turn.isLive ? (frame) => signal.aborted || stream.take(frame) : undefined,
    });
    if (destination.key) turn.conceal(destination.key);
    // A retry is wasted on a stream that cannot take its reply.
    if (turn.result.type === "fault" && stream?.writer.canGoOn === false)
      turn.result = { ...turn.result, kind: "fatal" };
    return turn.result;
  }
}
