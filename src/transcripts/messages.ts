import { asArray, asObject, asString, isObject, type Json, type JsonObject, own } from "../base/json.js";
import { plainText } from "../base/plain-text.js";
import { fingerprint, readsAsError } from "../conversation/client-history.js";
import { foldName } from "../reading/names.js";
import type { Utterance } from "./entries.js";

/** A key's value, whatever its letter case and separators. */
export function field(record: JsonObject | undefined, name: string): Json | undefined {
  if (!record || Object.hasOwn(record, name)) return record?.[name];
  const wanted = folded(name);
  for (const key in record) if (folded(key) === wanted) return record[key];
  return undefined;
}

/** A log has the same few keys on every line, and most keys that are asked for are absent. */
const FOLDED = new Map<string, string>();

function folded(key: string): string {
  const known = FOLDED.get(key);
  if (known !== undefined) return known;
  if (FOLDED.size < 1000 && key.length < 100) FOLDED.set(key, foldName(key));
  return foldName(key);
}

/** A value that is one of a few names, such as a role or a type. */
export const tag = (record: JsonObject | undefined, name: string): string | undefined =>
  asString(field(record, name))?.trim().toLowerCase();

const ROLES: Record<string, string> = { human: "user", ai: "assistant", model: "assistant", function: "tool" };
/** Instructions are the harness's words, and would be learned again from every conversation. */
const HIDDEN_ROLES = ["system", "developer"];
const RECALLING_TOOLS = ["search_memory", "read_memory"];
const RESULT_IDS = ["tool_use_id", "tool_call_id", "call_id", "id"];
/** The provider runs these itself, and no result follows as a message. */
const PROVIDERS_OWN_CALL =
  /^(?:server_tool_use|(?:web_search|file_search|tool_search|image_generation|code_interpreter|mcp)_call)$/;
const INJECTED = /<(system-reminder|recalled-memories|environment_context|user_instructions|local-command-stdout)>/g;

/** Text without the blocks whose opening tags `openers` finds. An unclosed tag is somebody's words, and stays. */
export function withoutBlocks(text: string, openers: RegExp): string {
  const unclosed = new Set<string>();
  let [kept, from] = ["", 0];
  for (const { index, 1: name = "" } of text.matchAll(openers)) {
    if (index < from || unclosed.has(name)) continue;
    const end = text.indexOf(`</${name}>`, index);
    if (end < 0) unclosed.add(name);
    else [kept, from] = [kept + text.slice(from, index), end + `</${name}>`.length];
  }
  return kept + text.slice(from);
}

export function said(role: string, text: string): Utterance[] {
  const words = plainText(withoutBlocks(text, INJECTED).replace(/\r\n?/g, "\n")).trim();
  return words && !HIDDEN_ROLES.includes(role) ? [{ role, text: words }] : [];
}

/** What stands for a user's part of which only `words` are a person's. */
export function narrowedTo(words: string, part: Utterance): Utterance[] {
  if (words.trim() === part.text) return [part];
  return [...added(said("user", words)), { ...part, isInjected: true }];
}

export const added = (parts: Utterance[]): Utterance[] => parts.map((part) => ({ ...part, isAdded: true }));

const asText = (value: Json | undefined): string => asString(value) ?? JSON.stringify(value ?? "");

function called(call: JsonObject): Utterance[] {
  const inner = asObject(field(call, "function")) ?? call;
  const values = ["arguments", "input", "action", "raw"].map((key) => field(inner, key)).find(Boolean) ?? {};
  const [name, raw] = [asString(field(inner, "name")) ?? String(tag(call, "type")), asText(values)];
  const parts = said("tool_call", `${name} ${raw}`);
  const type = tag(call, "type") ?? "";
  if (PROVIDERS_OWN_CALL.test(type)) return parts;
  const id = asString(field(call, "call_id") ?? field(call, "tool_call_id") ?? field(call, "id"));
  const json = type === "custom_tool_call" ? JSON.stringify({ input: raw }) : raw;
  return parts.map((part) => ({ ...part, call: { type: "call", id, name, raw: json } }));
}

export function returned(result: JsonObject): Utterance[] {
  const content = field(result, "content") ?? field(result, "output");
  const text = Array.isArray(content)
    ? content.map((block) => asString(field(asObject(block), "text")) ?? attachmentName(block)).join("\n")
    : asText(content);
  const flag = field(result, "is_error");
  const [part] = said("tool", flag === true ? `Failed: ${text}` : text);
  const words = part?.text.slice(flag === true ? "Failed: ".length : 0) ?? "";
  const attachments = asArray(content).filter((block) => isObject(block) && field(block, "text") === undefined);
  const hasFlag = typeof flag === "boolean" || tag(result, "type") === "tool_result";
  const logged = {
    id: RESULT_IDS.map((key) => asString(field(result, key))).find(Boolean),
    content: attachments.length ? `${words}\n${fingerprint(attachments)}` : words,
    isError: hasFlag ? flag === true : readsAsError(words),
  };
  const isShown = part && !RECALLING_TOOLS.includes(tag(result, "name") ?? "");
  return [isShown ? { ...part, result: logged } : { role: "tool", text: "", isAdded: true, result: logged }];
}

const attachmentName = (block: Json): string => asString(block) ?? `[${tag(asObject(block), "type") ?? "attachment"}]`;

/** The blocks of OpenAI's two wires, Anthropic's and unloop's own. Nothing when it is none of them. */
export function readBlock(block: JsonObject, role: string): Utterance[] | undefined {
  const type = tag(block, "type") ?? "";
  if (/thinking|reasoning|opaque/.test(type)) return [];
  if (/(?:^|[_-])(?:call|tool_use)$/.test(type)) return called(block);
  if (/(?:call_output|tool[_-]result)$/.test(type)) return returned(block);
  const text = asString(field(block, "text") ?? field(block, "refusal"));
  return text === undefined ? undefined : said(role, text);
}

/** What a `{ role, ... }` message says. Nothing when it is no message, or its content is in no form that we know. */
export function readMessage(record: JsonObject | undefined): Utterance[] | undefined {
  const written = tag(record, "role");
  if (!record || !written) return undefined;
  const role = own(ROLES, written) ?? written;
  const contents = ["content", "parts", "text", "refusal"].map((key) => field(record, key));
  const content = contents.find((value) => value !== undefined && value !== null);
  const calls = [...asArray(field(record, "tool_calls")), field(record, "function_call")].filter(isObject);
  const results = asArray(field(record, "results")).filter(isObject);
  if (role === "tool") return (results.length ? results : [record]).flatMap(returned);
  if (!calls.length && contents.every((value) => value === undefined)) return undefined;
  const blocks = content === undefined ? [] : Array.isArray(content) ? content : [content];
  const words = blocks.flatMap((block) =>
    isObject(block) ? (readBlock(block, role) ?? said(role, attachmentName(block))) : said(role, asText(block)),
  );
  const speaker = asString(field(record, "name") ?? field(record, "speaker"));
  const named = speaker ? words.map((part) => (part.role === role ? { ...part, speaker } : part)) : words;
  return [...named, ...calls.flatMap(called)];
}

/** `time` is a date, or seconds or milliseconds since 1970. */
export function timeIn(time: Json | undefined): string | undefined {
  const value = typeof time === "number" && time < 1e11 ? time * 1000 : time;
  const date = new Date(typeof value === "number" || typeof value === "string" ? value : Number.NaN);
  if (Number.isNaN(date.getTime())) return undefined;
  // A date with no zone would be read in this machine's, so one that is already text stays as it is.
  return typeof time === "string" ? time.slice(0, 40) : date.toISOString();
}

const TIME_KEYS = ["timestamp", "created_at", "create_time", "created", "start_time", "date_time", "date", "time"];

/** When a message or a conversation says that it began. Words that are no date to a program may be one to a model. */
export function timeOf(record: JsonObject | undefined): string | undefined {
  for (const key of TIME_KEYS) {
    const written = field(record, key);
    const time = timeIn(written) ?? asString(written)?.trim().slice(0, 60);
    if (time) return time;
  }
  return undefined;
}

export function dated(parts: Utterance[], written: Json | undefined): Utterance[] {
  const time = timeIn(written);
  return time === undefined ? parts : parts.map((part) => ({ ...part, time }));
}
