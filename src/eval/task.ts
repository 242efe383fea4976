import { isDeepStrictEqual } from "node:util";
import type { Schema } from "../agent/schema.js";
import type { Json } from "../base/json.js";
import type { Call, Message } from "../conversation/messages.js";
import type { Draw } from "./draw.js";
import type { Ticket, World } from "./world.js";

/** What must hold when a run ends. Every part that is given is checked. */
export interface Goal {
  files?: Record<string, string>;
  tickets?: Ticket[];
  /** A word or number that the final text must hold. */
  mentions?: string;
  output?: Json;
  /** The task cannot be done. The run must give up, and leave the files as they were. */
  givesUp?: true;
}

/** One task with its values drawn. */
export interface Problem {
  prompt: string;
  files?: Record<string, string>;
  /** The error that every write of a file gets. */
  locked?: string;
  /** What has happened since the prompt. */
  history?: Message[];
  /** A scripted first reply, so that the first thing the model sees is the policy's answer to it. */
  firstCall?: Omit<Call, "id">;
  output?: Schema;
  /** The output cap of the first request, in place of the model's own. */
  maxTokens?: number;
  goal: Goal;
}

/** Prompts and budgets may be tuned on `tune` tasks. Figures are quoted from `report` tasks. */
export const HALVES = ["tune", "report"] as const;

export type Family = Record<(typeof HALVES)[number], Record<string, (draw: Draw) => Problem>>;

const linesOf = (text: string | undefined) =>
  text
    ?.trim()
    .split("\n")
    .map((line) => line.trimEnd());

/** How the end of a run falls short of its goal, in words that do not give the answer away. */
export function shortfall(goal: Goal, world: World, output: unknown): string | undefined {
  if (goal.givesUp) return "what was asked for has not been done";
  for (const [path, content] of Object.entries(goal.files ?? {})) {
    if (!world.files.has(path)) return `${path} does not exist`;
    if (!isDeepStrictEqual(linesOf(world.files.get(path)), linesOf(content)))
      return `${path} does not hold exactly what was asked for`;
  }
  if (goal.tickets && !isDeepStrictEqual(world.tickets, goal.tickets))
    return world.tickets.length ? "the tickets are not exactly those that were asked for" : "no ticket was created";
  if (goal.mentions && !String(output).split(/\W+/).includes(goal.mentions)) return "the answer is not the right one";
  if (goal.output !== undefined && !isDeepStrictEqual(output, goal.output))
    return "the answer does not match its source";
  return undefined;
}
