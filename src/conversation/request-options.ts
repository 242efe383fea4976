import type { Json, JsonObject } from "../base/json.js";

export const EFFORTS = ["low", "medium", "high"] as const;

/** What a request can ask for on any wire, besides its history, its tools and its cap. */
export interface RequestOptions {
  temperature?: number;
  topP?: number;
  stop?: string[];
  /** How hard the model is to think. */
  effort?: (typeof EFFORTS)[number];
  /** The answer is JSON, of this schema if there is one. */
  format?: { name?: string; schema?: JsonObject; strict?: boolean };
  toolChoice?: "none" | "required" | { tool: string };
  /** A reply may hold one call at most. */
  oneCall?: boolean;
}

/** The nearest of the efforts that every wire has. */
export function effortNamed(name: Json | undefined): RequestOptions["effort"] {
  if (name === "minimal") return "low";
  return name === "xhigh" || name === "max" ? "high" : EFFORTS.find((effort) => effort === name);
}
