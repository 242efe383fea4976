import { CHANNEL_TOKENS, type ChannelRole } from "./channels.js";
import type { Mark } from "./mark.js";

type CallMark = Exclude<Mark, { role: ChannelRole }>;

export const isCallMarkup = (mark: Mark): mark is CallMark => !(mark.role in CHANNEL_TOKENS);

/** A run of prose, or a run of call markup with only white space inside it. */
export interface Part {
  start: number;
  end: number;
  /** Empty for prose. */
  marks: CallMark[];
  isReasoning: boolean;
}

/** Divides a reply into parts. Channel tokens belong to none. */
export function partsOf(text: string, marks: readonly Mark[], startsInReasoning: boolean): Part[] {
  const parts: Part[] = [];
  let isReasoning = startsInReasoning;
  let at = 0;
  let settled = 0;
  for (const mark of marks) {
    const { start, end } = mark;
    const last = parts.at(-1);
    const joinsLast = last?.marks.length && last.end === at && !text.slice(at, start).trim();
    const isChannel = !isCallMarkup(mark);
    if (start > at && (isChannel || !joinsLast)) parts.push({ start: at, end: start, marks: [], isReasoning });
    at = end;
    if (!isChannel) {
      if (!joinsLast) parts.push({ start, end, marks: [], isReasoning });
      const part = parts.at(-1);
      part?.marks.push(mark);
      if (part) part.end = end;
      continue;
    }
    if (mark.role === "reasoning_end" && !isReasoning) {
      for (const part of parts.slice(settled)) part.isReasoning = true;
      settled = parts.length;
    }
    isReasoning = mark.role === "reasoning_start";
  }
  if (at < text.length) parts.push({ start: at, end: text.length, marks: [], isReasoning });
  return parts;
}
