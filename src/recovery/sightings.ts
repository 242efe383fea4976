import { isObject, type Json } from "../base/json.js";
import type { Call } from "../conversation/messages.js";
import { gistOf } from "./noise.js";
import type { Execution, Round, Sighting } from "./state.js";

export interface StoredSightings {
  pairs: [string, { times: number; amount: number; isFalling: boolean }][];
  results: [number, number][];
}

/**
 * How often a run has met each call and each result. It is kept beside the state, like the history, so that a step
 * costs the same however long the run is. Unlike the history, it is never compacted.
 */
export class Sightings {
  private readonly pairs: Map<string, StoredSightings["pairs"][number][1]>;
  private readonly results: Map<number, number>;
  /** A run that circles gives the same result again and again, and reading one is the dearest part of a turn. */
  private latest: { content: string; isError: boolean; resultHash: number; amount: number } | undefined;

  constructor(stored?: StoredSightings) {
    [this.pairs, this.results] = [new Map(stored?.pairs), new Map(stored?.results)];
  }

  stored(): StoredSightings {
    return { pairs: [...this.pairs], results: [...this.results] };
  }

  see(executions: readonly Execution[]): Round {
    return executions.map((execution) => ({ ...execution, seen: this.count(execution) }));
  }

  private count({ call, result }: Execution): Sighting {
    const { resultHash, amount } = this.read(result.content, result.isError && !call.errorsAreResults);
    const key = `${callKey(call)}${resultHash}`;
    const earlier = this.pairs.get(key);
    const isFalling = !earlier || (earlier.isFalling && amount < earlier.amount);
    const times = earlier && !isFalling ? earlier.times + 1 : 1;
    this.pairs.set(key, { times, amount, isFalling });
    if (earlier && isFalling) return { key: `${key}.${amount}`, times, resultTimes: 1 };
    const ofTool = hashText(call.name, resultHash);
    const resultTimes = (this.results.get(ofTool) ?? 0) + 1;
    this.results.set(ofTool, resultTimes);
    return { key, times, resultTimes };
  }

  private read(content: string, isError: boolean): { resultHash: number; amount: number } {
    if (content !== this.latest?.content || isError !== this.latest.isError) {
      const { text, amount } = gistOf(content, isError);
      this.latest = { content, isError, amount, resultHash: hashText(text, SEED) };
    }
    return this.latest;
  }
}

/** How the key of each sighting of this call starts. Arguments count exactly: work over a list of ids differs in nothing else. */
export const callKey = (call: Call): string => `${hashValue([call.name, call.arguments], SEED)}.`;

const SEED = 0x811c9dc5;

/**
 * FNV-1a. A collision makes one result look old, and it takes many old ones to make a loop.
 * Checkpoints hold these hashes, so with another function a resumed run would forget its cycle.
 */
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
