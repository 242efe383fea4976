/** The history that a caller gives, made into one that every wire takes. */
import { UsageError } from "../base/errors.js";
import { asObject, isObject, type JsonObject, parseJson } from "../base/json.js";
import { withUsableIds } from "../conversation/call-ids.js";
import { isMedia } from "../conversation/content.js";
import { type CallPart, callsOf, type Message, type ToolResult, type UserMessage } from "../conversation/messages.js";
import { INTERRUPTED } from "../recovery/notes.js";
import { type Part, readParts, resultWith, textIn } from "./content.js";

/** A message as most other libraries write it. Calls and results are in the form of Chat Completions. */
export interface PlainMessage {
  role: "system" | "developer" | "user" | "assistant" | "tool";
  content: string | readonly Part[] | null;
  tool_calls?: readonly { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
}

/** Where other libraries keep what would otherwise be lost without a word. */
const FOREIGN_KEYS = [
  "function_call",
  "toolCalls",
  "toolInvocations",
  "experimental_attachments",
  "attachments",
  "images",
];

const refuse = (subject: string, problem: string) => new UsageError("invalid_messages", `${subject} ${problem}`);

export function userMessage(said: string | readonly Part[], subject: string): UserMessage {
  if (typeof said === "string") return { role: "user", text: said };
  const parts = readParts(said, subject);
  return { role: "user", text: textIn(parts), ...(parts.some(isMedia) && { parts }) };
}

export const isBlank = ({ text, parts }: UserMessage): boolean => !text.trim() && !parts;

/** `system` holds the text of the system messages. */
export function readMessages(given: readonly (Message | PlainMessage)[]): { system: string[]; messages: Message[] } {
  if (!Array.isArray(given)) throw refuse("messages", "must be a list");
  const system: string[] = [];
  const messages: Message[] = [];
  for (const [at, entry] of given.entries()) {
    const subject = `messages[${at}]`;
    if (!isObject(entry as unknown)) throw refuse(subject, "must be an object");
    const foreign = FOREIGN_KEYS.find((key) => [(entry as JsonObject)[key] ?? []].flat().length > 0);
    if (foreign)
      throw refuse(subject, `has ${foreign}, which unloop cannot read. Give calls as tool_calls, and files as parts`);
    const isSystem = entry.role === "system" || entry.role === "developer" || entry.isSystem;
    const message = isSystem ? undefined : readMessage(entry, subject);
    if (isSystem) system.push(textOnly(entry.content ?? entry.text, subject));
    else if (message?.role === "tool") answer(messages, message.results, subject);
    else if (message) messages.push(message);
  }
  // An id in unloop's own history may hold a provider's signature, and so be as long as it likes.
  const isForeign = given.some((entry) => "tool_calls" in entry);
  return { system, messages: withUsableIds(withEveryResult(messages), isForeign) };
}

function readMessage(message: Message | PlainMessage, subject: string): Message | undefined {
  if ("content" in message || "tool_calls" in message) return readPlain(message as PlainMessage, subject);
  if (message.role === "user" && (message.parts || typeof message.text === "string")) {
    if (!message.parts) return message;
    const { parts, ...rest } = message;
    return { ...rest, ...userMessage(parts, `${subject}.parts`) };
  }
  if (message.role === "tool" && Array.isArray(message.results)) return message;
  if (message.role !== "assistant" || !Array.isArray(message.parts))
    throw refuse(subject, "must be { role, content }, or one of an outcome's messages");
  const odd = message.parts.find((part) => !["text", "reasoning", "opaque", "call"].includes(part?.type));
  if (odd) throw refuse(subject, `has a part of the unknown type ${JSON.stringify(odd.type)}`);
  return message;
}

function readPlain(message: PlainMessage, subject: string): Message | undefined {
  const { role, content, tool_calls: calls, tool_call_id: id } = message;
  if (role === "user") {
    const said = userMessage(content ?? "", `${subject}.content`);
    if (isBlank(said)) throw refuse(subject, "has no content");
    return said;
  }
  if (role === "tool") {
    if (typeof id !== "string") throw refuse(subject, "needs the tool_call_id of the call that it answers");
    const result =
      typeof content === "string" ? { content } : resultWith(readParts(content ?? [], `${subject}.content`));
    return { role, results: [{ id, name: "", ...result, isError: false }] };
  }
  if (role !== "assistant") throw refuse(subject, `has the unknown role ${JSON.stringify(role)}`);
  const text = textOnly(content, subject);
  const parts = [
    ...(text.trim() ? [{ type: "text" as const, text }] : []),
    ...(calls ?? []).map((call) => readCall(call, subject)),
  ];
  return parts.length ? { role, parts } : undefined;
}

function textOnly(content: PlainMessage["content"], subject: string): string {
  const { text, parts } = userMessage(content ?? "", `${subject}.content`);
  if (parts) throw refuse(subject, "can hold only text");
  return text;
}

function readCall({ id, function: made }: NonNullable<PlainMessage["tool_calls"]>[number], subject: string): CallPart {
  if (typeof id !== "string" || typeof made?.name !== "string")
    throw refuse(subject, "has a tool call with no id or no function name");
  const written: unknown = made.arguments || "{}";
  const values = asObject(typeof written === "string" ? parseJson(written) : written);
  return {
    type: "call",
    id,
    name: made.name.replace(/[^\w-]/g, "_").slice(0, 64),
    arguments: values ?? ({ written } as JsonObject),
  };
}

/** The results of one turn may come as one message each. */
function answer(messages: Message[], results: ToolResult[], subject: string): void {
  const last = messages.at(-1);
  const earlier = last?.role === "tool" ? last.results : [];
  if (last?.role === "tool") messages.pop();
  const turn = messages.at(-1);
  const calls = turn?.role === "assistant" ? callsOf(turn) : [];
  const named = results.map((result) => {
    const call = calls.find(({ id }) => id === result.id);
    if (!call)
      throw refuse(subject, `answers the call ${JSON.stringify(result.id)}, which the reply before it does not make`);
    return { ...result, name: result.name || call.name };
  });
  messages.push({ role: "tool", results: [...earlier, ...named] });
}

/** A history that was stored in the middle of a turn has calls with no result, which every provider refuses. */
function withEveryResult(messages: Message[]): Message[] {
  return messages.flatMap((message, at): Message[] => {
    if (message.role === "tool") return [];
    const calls = message.role === "assistant" ? callsOf(message) : [];
    if (!calls.length) return [message];
    const next = messages[at + 1];
    const left = next?.role === "tool" ? [...next.results] : [];
    const results = calls.map(({ id, name }) => {
      const found = left.findIndex((result) => result.id === id);
      return (found < 0 ? undefined : left.splice(found, 1)[0]) ?? { id, name, content: INTERRUPTED, isError: true };
    });
    return [message, { role: "tool", results }];
  });
}
