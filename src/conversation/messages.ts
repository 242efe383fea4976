import type { JsonObject } from "../base/json.js";
import type { ContentPart } from "./content.js";

/** What a wire must get back exactly as it sent it, such as a signature. Other wires ignore it. */
export interface Native {
  wire: string;
  data: JsonObject;
}

export interface TextPart {
  type: "text";
  text: string;
  /** The provider marked it as a note on progress, which is no answer and no part of one. */
  isCommentary?: true;
  native?: Native;
}

export interface ReasoningPart {
  type: "reasoning";
  text: string;
  native?: Native;
}

/** A block that unloop only carries, such as a provider's own tool use. */
export interface OpaquePart {
  type: "opaque";
  native: Native;
}

export interface Call {
  id: string;
  name: string;
  arguments: JsonObject;
}

export interface CallPart extends Call {
  type: "call";
  native?: Native;
}

/** A call as it arrived: its name may be wrong, its id absent and its arguments no JSON. */
export interface RawCallPart {
  type: "call";
  id?: string;
  name: string;
  raw: string;
  native?: Native;
}

export interface ToolResult {
  id: string;
  name: string;
  content: string;
  /** All of it, in order, when it is more than text. */
  parts?: ContentPart[];
  isError: boolean;
}

export interface UserMessage {
  role: "user";
  text: string;
  /** All of it, in order, when it is more than text. */
  parts?: ContentPart[];
  /** A program wrote it, and no person. */
  isNote?: true;
  /** Only in a stored history: it was given as a system message, and is one again when the history is carried on. */
  isSystem?: true;
}

export interface AssistantMessage {
  role: "assistant";
  parts: (TextPart | ReasoningPart | OpaquePart | CallPart)[];
  /** unloop did not accept it, or asked for it for its own ends, so it is no part of what a person was told. */
  isWithdrawn?: true;
}

/** Answers every call of the assistant message before it, in order. */
export interface ToolMessage {
  role: "tool";
  results: ToolResult[];
}

/** A message is never changed while its run lasts: codecs cache its encoding. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface TokenCounts {
  /** Includes the tokens read from and written to a cache. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
}

export type Finish =
  | "stop"
  | "calls"
  /** The output cap was reached. */
  | "length"
  /** The context window was reached, so a higher cap will not help. */
  | "window"
  | "refusal"
  /** The provider wants the reply sent back so that the model can go on. */
  | "pause"
  /** The server saw an attempted call and could not parse it. */
  | "malformed"
  /** unloop or the server stopped the stream, because it kept repeating itself. */
  | "runaway"
  | "unknown";

export type ReplyPart = TextPart | ReasoningPart | OpaquePart | RawCallPart;

export interface Reply {
  type: "reply";
  parts: ReplyPart[];
  finish: Finish;
  /** The provider's own word for the finish, or its explanation. */
  finishDetail?: string;
  usage?: TokenCounts;
  /** It also holds a file, or a use of the provider's own tools, which only its adapter can hand on. */
  hasOtherContent?: boolean;
  /** Strict tool use made the model write null for the optional values that it left out. */
  nullMeansAbsent?: boolean;
  /** The provider lets the output run past the cap, so even a count that equals it is no sign of a cut. */
  passedCap?: boolean;
}

/** A change to every later request of a run, made after the server refused one. */
export type Adaptation =
  | "no_strict"
  | "no_forcing"
  | "omit_tools"
  | "no_stream_usage"
  | "no_caching"
  | "no_effort"
  | "no_format"
  | "no_sampling"
  | "no_signed_thinking"
  | "other_cap_field"
  | "no_reasoning_echo"
  | "always_reasoning_content"
  | "alternate_roles";

/** What a server said of a limit that the input and the output cap share, in tokens. */
export interface Room {
  limit: number;
  input?: number;
  /** The input and the cap together. */
  total?: number;
}

/** How a server points at the tool whose definition it refused: by name, by position, or by quoting its schema. */
export interface ToolClue {
  name?: string;
  index?: number;
  quote?: string;
}

export interface ProviderFault {
  type: "fault";
  kind:
    | "rate_limit"
    | "transient"
    | "auth"
    | "quota"
    | "fatal"
    /** A content policy blocked the request or its reply. */
    | "refusal"
    | "overflow"
    | "cap_too_high"
    | "refused_option"
    | "unknown";
  message: string;
  status?: number;
  retryAfterMs?: number;
  /** For `refused_option`: what would make the request acceptable. */
  adaptation?: Adaptation;
  /** For `cap_too_high`: the highest cap that the server will take, when it said. */
  maxTokens?: number;
  /** For `cap_too_high`: the cap is too high only beside this input. */
  room?: Room;
  /** For `fatal`: the request was refused for one of its tools. */
  toolClue?: ToolClue;
  /** For `overflow`: the share of the request that would fit, when the server gave both figures. */
  fits?: number;
  /** Tokens that were paid for before the reply broke off. */
  usage?: TokenCounts;
}

export type ModelResult = Reply | ProviderFault;

type AnyPart = ReplyPart | CallPart;

function joined(parts: readonly AnyPart[], type: "text" | "reasoning"): string {
  let text = "";
  for (const part of parts) if (part.type === type) text += part.text;
  return text;
}

export const textOf = (parts: readonly AnyPart[]): string => joined(parts, "text");
export const reasoningOf = (parts: readonly AnyPart[]): string => joined(parts, "reasoning");
export const callsOf = (message: AssistantMessage): CallPart[] => message.parts.filter((part) => part.type === "call");

/** The last that a person said. */
export const promptIn = (messages: readonly Message[]): string | undefined =>
  messages.findLast((message): message is UserMessage => message.role === "user" && !message.isNote)?.text;
export const rawCallsIn = (parts: readonly ReplyPart[]): RawCallPart[] => parts.filter((part) => part.type === "call");

/** The history up to what the model is to answer. */
export const withoutLastReply = (messages: readonly Message[]): readonly Message[] =>
  messages.at(-1)?.role === "assistant" ? messages.slice(0, -1) : messages;

/** The parts of a prompt, or of all the results in a message. */
export const partsIn = (message: Message): ContentPart[] =>
  (message.role === "tool" ? message.results : message.role === "user" ? [message] : []).flatMap(
    ({ parts = [] }) => parts,
  );
