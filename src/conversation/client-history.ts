import { createHash } from "node:crypto";
import { asArray, asString, isObject, isTooDeep, type Json, parseJson, without } from "../base/json.js";
import type { Message } from "./messages.js";

/** A client's history in neutral form. It is only looked at, for loops and used ids, and never sent. */
export class ClientHistory {
  readonly messages: Message[] = [];

  human(content: Json | undefined): void {
    this.messages.push({ role: "user", text: textIn(content, false) });
  }

  text(content: Json | undefined): void {
    this.assistantParts().push({ type: "text", text: textIn(content, false) });
  }

  call(id: Json | undefined, name: Json | undefined, written: Json | undefined): void {
    const parsed = typeof written === "string" ? parseJson(written) : written;
    const values = isObject(parsed) && !isTooDeep(parsed) ? parsed : { written: written ?? null };
    this.assistantParts().push({ type: "call", id: asString(id) ?? "", name: asString(name) ?? "", arguments: values });
  }

  /** Only the Messages wire has a flag for an error, and not every client sets it. */
  result(id: Json | undefined, given: Json | undefined, isFlagged = false): void {
    const content = textIn(given, true);
    const result = { id: asString(id) ?? "", name: "", content, isError: isFlagged || /^\s*Error\b/i.test(content) };
    const last = this.messages.at(-1);
    if (last?.role === "tool") last.results.push(result);
    else this.messages.push({ role: "tool", results: [result] });
  }

  private assistantParts() {
    const last = this.messages.at(-1);
    const message = last?.role === "assistant" ? last : { role: "assistant" as const, parts: [] };
    if (message !== last) this.messages.push(message);
    return message.parts;
  }
}

function textIn(content: Json | undefined, withMedia: boolean): string {
  if (typeof content === "string") return content;
  const parts = isObject(content) ? [content] : asArray(content).filter(isObject);
  return parts
    .map((part) => asString(part.text) ?? (withMedia ? fingerprint(without(part, "cache_control")) : ""))
    .join("\n");
}

/** A new screenshot is a new result. Digits are left out, or the fingerprint would be masked as an id. */
const fingerprint = (part: Json): string =>
  createHash("sha1").update(JSON.stringify(part)).digest("base64").replace(/\d/g, "");
