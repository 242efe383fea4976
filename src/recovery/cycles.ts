import { isObject, type Json } from "../reading/json.js";
import type { Call } from "./messages.js";

/** The calls of one turn that ran, and what they gave. */
export interface Round {
  calls: readonly (Pick<Call, "name" | "arguments"> & { result: string })[];
  /** A tool declares polling, or the tools were slow. */
  waiting: boolean;
}

export interface Cycles {
  /** The latest rounds, newest first. */
  recent: { signature: string; tools: string[]; waiting: boolean }[];
  /** At index n: how many rounds in a row have equalled the round n + 1 before them. */
  streaks: number[];
}

export const NO_CYCLES: Cycles = { recent: [], streaks: [] };

export interface Repetition {
  cycles: Cycles;
  /** The round equals none of the recent ones. */
  isNew: boolean;
  /** How often the longest-running cycle has gone round, counting its first time. */
  rounds: number;
  /** This round completed a turn of that cycle. */
  closesRound: boolean;
  tools: string[];
  waiting: boolean;
}

export function observeRound(cycles: Cycles, round: Round, longest: number): Repetition {
  const signature = signatureOf(round);
  const streaks = cycles.recent.map((earlier, at) =>
    earlier.signature === signature ? (cycles.streaks[at] ?? 0) + 1 : 0,
  );
  const latest = { signature, tools: round.calls.map((call) => call.name), waiting: round.waiting };
  const recent = [latest, ...cycles.recent].slice(0, longest);
  let [length, repeats, closesRound] = [1, 0, false];
  for (const [at, streak] of streaks.entries()) {
    if (Math.floor(streak / (at + 1)) <= repeats) continue;
    [length, repeats, closesRound] = [at + 1, Math.floor(streak / (at + 1)), streak % (at + 1) === 0];
  }
  const members = recent.slice(0, length).reverse();
  return {
    cycles: { recent, streaks },
    isNew: streaks.every((streak) => streak === 0),
    rounds: repeats + 1,
    closesRound,
    tools: [...new Set(members.flatMap((member) => member.tools))],
    waiting: members.some((member) => member.waiting),
  };
}

/** Whether the last round made the same calls as one of the `longest` before it, whatever they gave. */
export function endsInRepeatedCalls(rounds: readonly Round[], longest: number): boolean {
  const signatures = rounds
    .slice(-longest - 1)
    .map((round) => signatureOf({ ...round, calls: round.calls.map((call) => ({ ...call, result: "" })) }));
  const last = signatures.pop();
  return signatures.some((signature) => signature === last);
}

/** Arguments are compared exactly: work over a list of ids differs in nothing else. */
const signatureOf = (round: Round): string =>
  round.calls
    .map((call) => `${hashValue([call.name, call.arguments], SEED)}.${hashText(withoutNoise(call.result), SEED)}`)
    .sort()
    .join();

const TIMES = new RegExp(
  [
    /\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d)?(?:[.,]\d{1,9})?/,
    /\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?/,
    /\d{1,12}(?:\.\d{1,9})? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|mins?|minutes?|m(?=\s?\d))(?![a-z])/,
    /1\d{9}(?:\d{3}|\.\d{1,9})?\b/,
  ]
    .map(({ source }) => `(?<!\\d)${source}`)
    .join("|"),
  "g",
);
const NAMED_TIMES =
  /([dD]uration|[eE]lapsed|[tT]ook|[tT]ime(?:stamp)?|[lL]atency|_ms|[a-z]Ms)(["']?[:= ] {0,2}["']?)\d[\d.]{0,24}/g;
const IDS = new RegExp(
  [
    /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/,
    /(?:\b(?:p?id|P?ID|Id)|[_-](?:id|ID)|[a-z]I[dD])["']?[:= ] {0,2}["'#]?(?=[\w-]{0,64}\d)[\w-]{1,64}/,
    /\b(?:req|msg|call|run|job|trace|tmp)[_.-](?=[a-zA-Z]{0,64}\d)[a-zA-Z\d]{4,64}/,
    /\b0x[\da-f]{6,16}\b/,
    /\b(?=\d{0,63}[a-f])(?=[a-f]{0,63}\d)[\da-f]{7,64}\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** A result with more ids than this is a listing, and its ids are its content. */
const MAX_INCIDENTAL_IDS = 8;

function withoutNoise(result: string): string {
  if (!/\d/.test(result)) return result;
  const timeless = result.replace(TIMES, "#").replace(NAMED_TIMES, "$1$2#");
  const ids = new Set<string>();
  const masked = timeless.replace(IDS, (id) => {
    ids.add(id);
    return "#";
  });
  return ids.size > MAX_INCIDENTAL_IDS ? timeless : masked;
}

const SEED = 0x811c9dc5;

/** FNV-1a. A collision would have to recur round after round to be taken for a cycle. */
function hashText(text: string, seed: number): number {
  let hash = seed ^ text.length;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

function hashValue(value: Json, seed: number): number {
  if (Array.isArray(value)) return value.reduce<number>((hash, item) => hashValue(item, hash), hashText("[", seed));
  if (!isObject(value)) return hashText(String(value), hashText(typeof value, seed));
  const keys = Object.keys(value).sort();
  return keys.reduce((hash, key) => hashValue(value[key] ?? null, hashText(key, hash)), hashText("{", seed));
}
