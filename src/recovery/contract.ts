import type { Json } from "../base/json.js";
import type { Reply } from "../conversation/messages.js";
import type { MarkupOptions } from "../reading/markup/reading.js";
import type { JsonSchema, ToolSpec } from "../reading/schema.js";

export interface Issue {
  /** Such as `items[0].title`; empty for the value as a whole. */
  path: string;
  /** Follows the path in a sentence: "must be integer". */
  message: string;
  missing?: boolean;
}

/** A Standard Schema may validate asynchronously, which is the only reason that diagnosis is asynchronous. */
export type Validate = (value: Json) => readonly Issue[] | Promise<readonly Issue[]>;

export interface OfferedTool extends ToolSpec {
  readOnly?: boolean;
  polling?: boolean;
  errorsAreResults?: boolean;
  validate: Validate;
}

/** What a reply is held against. */
export interface Contract {
  tools: readonly OfferedTool[];
  output?: { schema: JsonSchema; validate: Validate; isEmpty(value: Json): boolean | Promise<boolean> };
  markup?: MarkupOptions;
  /** False when a reply that only announces its next step may stand as an answer, as it may in a chat. */
  announcementsFail?: boolean;
  /**
   * Picks the replies that somebody else's loop must get though they are no whole answer: text that ends at the client's
   * own cap, a paused turn, an image. It is asked only of a reply that attempts no call.
   */
  stands?(reply: Reply): boolean;
}

/** True when the value holds a list or a string, and every one of them is empty; or holds nothing at all. */
export function isEmptyValue(value: Json): boolean {
  const contents = contentsOf(value);
  if (contents.some((content) => content === "filled")) return false;
  return contents.includes("empty") || !contents.includes("scalar");
}

function contentsOf(value: Json): ("empty" | "filled" | "scalar")[] {
  if (typeof value === "string") return [value.trim() ? "filled" : "empty"];
  if (Array.isArray(value)) return [value.length ? "filled" : "empty"];
  if (value === null) return [];
  return typeof value === "object" ? Object.values(value).flatMap(contentsOf) : ["scalar"];
}
