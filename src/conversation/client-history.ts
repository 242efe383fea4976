import { createHash } from "node:crypto";
import type { Json, JsonObject } from "../base/json.js";
import { asString, isObject, isTooDeep, parseJson } from "../base/json.js";
import { withCarried } from "./carrier.js";
import type { ContentPart } from "./content.js";
import { isMedia } from "./content.js";
import type { Message } from "./messages.js";

/** Reads one wire's content. What it cannot read stands as `{ type: "unknown" }`. */
export type ReadContent = (content: Json | undefined) => (ContentPart | { type: "unknown"; data: JsonObject })[];

/** On a wire with no flag for an error, a result's first word is all that tells. */
export const readsAsError = (result: string): boolean => /^\s*Error\b/i.test(result);

/** Builds a client's history in neutral form, from what a wire's reader finds in it. */
export class ClientHistory {
  readonly messages: Message[] = [];
  readonly system: string[] = [];
  /** The first thing in it that only the client's own wire can say. */
  foreign: string | undefined;
  private readonly names = new Map<string, string>();

  constructor(private readonly readContent: ReadContent) {}

  /** Many chat templates take instructions only at the start, so later ones become notes. */
  instructions(content: Json | undefined): void {
    if (this.messages.length) this.user(content, { isNote: true });
    else this.system.push(this.read(content).text);
  }

  user(content: Json | undefined, { isNote = false } = {}): void {
    const { text, parts } = this.read(content);
    this.messages.push({ role: "user", text, ...(parts && { parts }), ...(isNote && { isNote }) });
  }

  text(content: Json | undefined): void {
    this.assistantParts().push({ type: "text", text: this.read(content).text });
  }

  /** As Chat Completions servers want it back. The other wires take only what they have signed. */
  reasoning(text: string | undefined): void {
    const native = { wire: "chat", data: { field: "reasoning_content" } };
    const parts = text ? this.assistantParts() : [];
    const earlier = parts.find((part) => part.type === "reasoning");
    if (earlier) earlier.text += `\n\n${text}`;
    else if (text) parts.push({ type: "reasoning", text, native });
  }

  call(id: Json | undefined, name: Json | undefined, written: Json | undefined): void {
    const parsed = typeof written === "string" ? parseJson(written.trim() || "{}") : written;
    const values = isObject(parsed) && !isTooDeep(parsed) ? parsed : { written: written ?? null };
    const call = { id: asString(id) ?? "", name: asString(name) ?? "", arguments: values };
    this.names.set(call.id, call.name);
    this.assistantParts().push({ type: "call", ...call });
  }

  /** Puts what a carrier held back into the latest assistant turn. Call it when that turn is whole. */
  restore(carrier: Json | undefined): void {
    const turn = this.messages.findLast((message) => message.role === "assistant");
    if (turn) turn.parts = withCarried(turn.parts, carrier);
  }

  /** Only the Messages wire has a flag for an error, and not every client sets it. */
  result(given: Json | undefined, content: Json | undefined, isFlagged = false): void {
    const [id, { text, parts, others }] = [asString(given) ?? "", this.read(content)];
    const saysError = readsAsError(text);
    const result = {
      id,
      name: this.names.get(id) ?? "",
      // On a wire with no flag, the words must say it.
      content:
        (isFlagged && !saysError ? "Error: " : "") + [...(text ? [text] : []), ...others.map(fingerprint)].join("\n"),
      ...(parts && { parts }),
      isError: isFlagged || saysError,
    };
    // A client may put a note between the calls and their results, which most servers refuse.
    const at = this.messages.findLastIndex((message) => !(message.role === "user" && message.isNote));
    const last = this.messages[at];
    if (last?.role === "tool") last.results.push(result);
    else this.messages.splice(at + 1, 0, { role: "tool", results: [result] });
  }

  cannotCarry(what: string): void {
    this.foreign ??= what;
  }

  private read(content: Json | undefined): { text: string; parts?: ContentPart[]; others: object[] } {
    if (typeof content === "string") return { text: content, others: [] };
    const all = this.readContent(content);
    const others = all.filter((part) => part.type !== "text");
    const parts = all.filter((part) => part.type !== "unknown");
    for (const part of all) if (part.type === "unknown") this.cannotCarry(`content of the type "${part.data.type}"`);
    const text = parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
    return { text, others, ...(parts.some(isMedia) && { parts }) };
  }

  private assistantParts() {
    const last = this.messages.at(-1);
    const message = last?.role === "assistant" ? last : { role: "assistant" as const, parts: [] };
    if (message !== last) this.messages.push(message);
    return message.parts;
  }
}

/** A new screenshot is a new result. It has letters only, because ids and numbers are ignored in finding a loop. */
export const fingerprint = (part: object): string =>
  createHash("sha1")
    .update(JSON.stringify(part))
    .digest("base64")
    .replace(/[^a-z]/gi, "");
