import type { JsonObject } from "../../base/json.js";
import type { Dialect } from "./dialect.js";

export interface LeakedCall {
  /** The offered tool's own name. */
  name: string;
  /** Raw values are typed by the tool's schema. Nothing is validated yet. */
  arguments: JsonObject;
  dialect: string;
}

/** An attempted call that must not run. `tool` is the name as written, when there is one. */
export interface MarkupProblem {
  kind: "cut_off" | "unreadable" | "unknown_tool";
  tool?: string;
  detail: string;
}

export interface MarkupReading {
  /** Empty whenever there is a problem: the model is asked for the whole reply again. */
  calls: LeakedCall[];
  problem?: MarkupProblem;
  /** The answer holds a call of this offered tool that may or may not be an example. Never set with a call or a problem. */
  unrunCall?: { tool: string };
  /** The answer holds a tool's result, which the model made up. After a call, the reply is read as ending there. */
  inventsResult?: true;
  /** The reply's text without the markup of its calls. With no markup in it, this is the text unchanged. */
  text: string;
  /** `text` without the reasoning and channel tokens that a server left in it. */
  answer: string;
}

export interface MarkupOptions {
  /** False when the reply's own JSON could be mistaken for a call that has no marker. */
  bareJson?: boolean;
  /** Dialects to read as well as the built-in ones, and tried before them. Pass the same array each time: it is compiled once. */
  dialects?: readonly Dialect[];
}
