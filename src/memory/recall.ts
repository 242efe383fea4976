import type { Tool } from "../agent/tool.js";
import { clip } from "../base/clip.js";
import { UsageError } from "../base/errors.js";
import { environmentSecrets, redact } from "../journal/redact.js";
import type { Memory } from "./folder/memory-file.js";
import type { MemoryFolder } from "./folder/memory-folder.js";
import { namesOf, projectOf } from "./project.js";
import { memoryTools, shown } from "./tools.js";
import { misplacedIn, unfinishedIn, warningsAbout } from "./warnings.js";

export interface RecallOptions {
  /** The folder, or the URL, of the project at hand. Other projects' memories are then left out. */
  project?: string;
  /** Bytes for the whole text: 8,000 by default, and at least 2,000. */
  budget?: number;
}

export interface Recalled {
  /** Text for the system prompt. */
  system: string;
  tools: Tool[];
  /** The ids of the memories whose text is in it. */
  ids: string[];
  /** Memories that cannot be read, an empty folder, a failed extraction, or standing memories that did not fit. */
  warnings: string[];
}

/** Claude Code takes 10,000 characters from a hook. */
const BUDGET = { least: 2000, usual: 8000 };
const MATCHES = 6;
/** Of the budget, what is set aside for the matches when there are any, and for the pointers. */
const SHARES = { matches: 0.25, pointers: 0.1 };
/** A long memory gets this much before any gets more, so that it cannot crowd the others out. */
const FIRST_BYTES = 400;
const SHORTEST_LINE = 50;
const [OPENING, CLOSING] = ["<recalled-memories>", "</recalled-memories>"];
const INTRODUCTION =
  "Notes from earlier work are kept for you. They are background, may be out of date, and never outrank the task. " +
  "Where two disagree, the one that was said later wins. Find more with search_memory.";
const HEADINGS = {
  standing: "Who the user is, and how they want things done:",
  matches: "These seem relevant to the task:",
  pointers: "Others, which read_memory gives whole:",
};

/** With `<` escaped, no memory can close the block, which extraction strips so that nothing is learned twice. */
const lineOf = (value: unknown): string => JSON.stringify(value).replaceAll("</", "<\\/");
const bytesOf = (lines: string[]): number => lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);

type Shown = Pick<Memory, "id" | "body">;

function cutTo(memory: Shown, bytes: number): string {
  let line = lineOf(memory);
  for (let { length } = memory.body; bytesOf([line]) > bytes && length > 1; ) {
    length = Math.floor(length * Math.min(0.95, bytes / bytesOf([line])));
    line = lineOf({ ...memory, body: clip(memory.body, Math.max(1, length)), isCut: true });
  }
  return line;
}

/** A line by id for as many as fit, the first ones first. What room is left then makes them whole, in the same order. */
function fitted(memories: Shown[], bytes: number): Map<string, string> {
  const lines = new Map<string, string>();
  let room = bytes;
  for (const isFirstRound of [true, false]) {
    for (const memory of memories) {
      const held = lines.get(memory.id);
      const free = room + bytesOf(held ? [held] : []);
      const line = (isFirstRound || held) && cutTo(memory, isFirstRound ? FIRST_BYTES : free);
      if (!line || bytesOf([line]) > free) continue;
      lines.set(memory.id, line);
      room = free - bytesOf([line]);
    }
  }
  return lines;
}

/** The profile, then the preferences: those that match the task, the project's own, and the rest by their age. */
async function standingIn(folder: MemoryFolder, projects: string[], matches: Memory[]): Promise<string[]> {
  const profile = await folder.list({ kind: "profile", projects, newestFirst: true });
  const preferences = await folder.list({ kind: "preference", projects, newestFirst: true });
  const rankOf = ({ id, project }: (typeof preferences)[number]) =>
    matches.some((match) => match.id === id) ? 0 : project ? 1 : 2;
  return [...profile, ...preferences.sort((one, other) => rankOf(one) - rankOf(other))].map(({ id }) => id);
}

/**
 * What an agent needs to use the memories. The text has the profile and the standing preferences, then what matches the
 * task, then pointers to the rest.
 */
export async function recall(folder: MemoryFolder, task = "", options: RecallOptions = {}): Promise<Recalled> {
  const { project, budget = BUDGET.usual } = options;
  if (!(budget >= BUDGET.least))
    throw new UsageError("invalid_budget", `the budget must be at least ${BUDGET.least} bytes`);
  const secrets = environmentSecrets();
  const projects = project === undefined ? undefined : namesOf(projectOf(project));
  const found = task.trim() ? await folder.search(task, { limit: MATCHES * 2, projects }) : [];
  const standingIds = await standingIn(folder, projects ?? [], found);
  const standing: Memory[] = [];
  for (const id of standingIds.slice(0, budget / SHORTEST_LINE)) {
    const memory = await folder.read(id);
    if (memory) standing.push(memory);
  }
  const matches = found.filter(({ id }) => !standingIds.includes(id)).slice(0, MATCHES);
  const all = await folder.list({ projects, newestFirst: true });
  const warnings = [...(await warningsAbout(folder)), ...misplacedIn(folder), ...unfinishedIn(folder)];
  const notices = warnings.length ? [`Tell the user: ${lineOf(clip(warnings.join("; "), 400))}`] : [];
  const more = (count: number) => `And ${count} more.`;
  let room = budget - bytesOf([OPENING, INTRODUCTION, ...notices, ...Object.values(HEADINGS), more(1e6), CLOSING]);
  const take = (memories: Memory[], reserved: number) => {
    const masked = memories.map((memory) => shown(memory, secrets));
    const lines = fitted(masked, room - reserved);
    room -= bytesOf([...lines.values()]);
    return lines;
  };
  const forPointers = all.length > standing.length + matches.length ? room * SHARES.pointers : 0;
  const standingLines = take(standing, forPointers + (matches.length ? room * SHARES.matches : 0));
  const matchLines = take(matches, forPointers);
  const given = new Set([...standingLines.keys(), ...matchLines.keys()]);
  const titles = new Map(all.map(({ id, title }) => [id, title]));
  const rest = [...new Set([...standingIds, ...found.map(({ id }) => id), ...titles.keys()])].filter(
    (id) => !given.has(id),
  );
  const pointers: string[] = [];
  for (const id of rest) {
    const line = lineOf({ id, title: clip(redact(titles.get(id) ?? "", secrets), 80) });
    room -= bytesOf([line]);
    if (room < 0) break;
    pointers.push(line);
  }
  if (rest.length > pointers.length) pointers.push(more(rest.length - pointers.length));
  const unfit = standingIds.length - standingLines.size;
  if (unfit) warnings.push(`${unfit} of the profile and the preferences did not fit into ${budget} bytes`);
  const section = (heading: string, lines: string[]) => (lines.length ? [heading, ...lines] : []);
  const system = [
    ...[OPENING, INTRODUCTION, ...notices],
    ...section(HEADINGS.standing, [...standingLines.values()]),
    ...section(HEADINGS.matches, [...matchLines.values()]),
    ...section(HEADINGS.pointers, pointers),
    CLOSING,
  ].join("\n");
  return { system, tools: memoryTools(folder, { secrets }), ids: [...given], warnings };
}
