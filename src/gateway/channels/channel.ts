import type { ReasoningPart, ReplyPart } from "../../conversation/messages.js";
import type { ThinkingRules } from "../../hand-off/delivery.js";
import type { SendOptions } from "../../providers/model.js";
import type { ToolSpec } from "../../reading/schema.js";
import type { ModelTraits } from "../../recovery/state.js";
import type { ModelRequest } from "../../wires/codec.js";
import type { Frame, UpstreamTurn } from "./turn.js";
export interface TurnOptions extends SendOptions {
  /** Called once the upstream has taken the request. */
  onOpen(): void;
  /** Absent when the client is to get none of this turn as it comes. */
  onFrame?(frame: Frame): void;
}

/** How one client request reaches one model. */
export interface Channel {
  traits: ModelTraits;
  /** The tools that a reply may call. */
  tools: readonly ToolSpec[];
  thinking: ThinkingRules;
  /** Sends one turn, and leaves what came of it in `turn`. */
  ask(turn: UpstreamTurn, request: ModelRequest, options: TurnOptions): Promise<void>;
  /** Present if the model is on another wire: the parts that are `due` of an answer, in the client's terms. */
  translate?(due: ReplyPart[], whole: ReplyPart[]): ReplyPart[];
}

/** Signed thinking without its signature was cut off, and no later request could hold it. */
export const isWholeThinking = ({ native }: ReasoningPart): boolean => native?.data.signature !== "";
