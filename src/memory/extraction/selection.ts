import { existsSync } from "node:fs";
import { homedir } from "node:os";
import picomatch from "picomatch";
import { UsageError } from "../../base/errors.js";
import type { TranscriptEntry } from "../../transcripts/entries.js";
import { canonicalPath } from "../../transcripts/find-transcripts.js";
import { isoTimeIn } from "../dates.js";

/** Which conversations to read. One that is left out stays unread, so a later extraction can take it. */
export interface Selection {
  /** Leave out a conversation whose last message is older. A date, or milliseconds since 1970. */
  since?: Date | number;
  /** Leave out a conversation whose file, project or title holds one of these words or globs, in any letter case. */
  exclude?: readonly string[];
}

export interface Verdict {
  /** Why it is left out, if it is: `since`, or the pattern. */
  leftOutBy?: string;
  hasMessages: boolean;
}

export const selects = ({ since, exclude }: Selection): boolean => since !== undefined || Boolean(exclude?.length);

export function checkSelection({ since, exclude = [] }: Selection): void {
  if (since !== undefined && !Number.isFinite(Number(since)))
    throw new UsageError("invalid_since", "since must be a Date, or milliseconds since 1970");
  if (!Array.isArray(exclude) || exclude.some((pattern) => typeof pattern !== "string" || !pattern.trim()))
    throw new UsageError("invalid_exclude", "exclude must be a list of words or globs, none of them empty");
}

/** The first of the patterns that one of `names` holds. */
export function excludedBy({ exclude = [] }: Selection, ...names: (string | undefined)[]): string | undefined {
  // macOS stores an accent apart from its letter, and a keyboard types the two as one.
  const texts = names.map((name) => name?.normalize());
  return exclude.find((typed) => {
    const pattern = typed.replace(/^~(?=\/)/, homedir);
    const matches = picomatch(pattern.normalize(), { contains: true, dot: true, nocase: true, nonegate: true });
    const literals = [pattern, ...(existsSync(pattern) ? [canonicalPath(pattern)] : [])];
    const holds = (name: string) =>
      literals.some((text) => `${name}/`.toLowerCase().includes(text.normalize().toLowerCase()));
    return texts.some(
      (name) => name && (holds(name) || matches(name) || (pattern.endsWith("/*") && matches(`${name}/any`))),
    );
  });
}

/** A bare day counts to its end. */
function millisecondsIn(text: string | undefined): number {
  const time = isoTimeIn(text) ?? "";
  return Date.parse(time.length === 10 ? `${time}T23:59:59` : time) || 0;
}

/**
 * A verdict on each conversation, in order. The first is on whatever comes before any is announced, which is all of an
 * agent's log. One that has no date is taken to be as old as its file.
 */
export async function verdictsOn(
  entries: AsyncIterable<TranscriptEntry> | TranscriptEntry[],
  selection: Selection,
  file: { name: string; changedAt: number },
): Promise<Verdict[]> {
  let current = { names: new Set<string | undefined>(), latest: 0, hasMessages: false };
  const conversations = [current];
  for await (const entry of entries) {
    if (entry.type === "conversation") {
      current = {
        names: new Set([entry.about, entry.project]),
        latest: millisecondsIn(entry.time),
        hasMessages: false,
      };
      conversations.push(current);
    } else if ("parts" in entry) {
      current.names.add(entry.project).add(entry.title);
      if (!entry.parts.length) continue;
      current.hasMessages = true;
      current.latest = Math.max(current.latest, millisecondsIn(entry.parts[0]?.time ?? entry.time));
    }
  }
  return conversations.map(({ names, latest, hasMessages }) => {
    const isOld = (latest || file.changedAt) < Number(selection.since ?? -Infinity);
    return { leftOutBy: excludedBy(selection, file.name, ...names) ?? (isOld ? "since" : undefined), hasMessages };
  });
}
