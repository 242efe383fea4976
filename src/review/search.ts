import { folded } from "../journal/search-text.js";

const MAX_WORDS = 12;

/** A match has all of them, in any order. */
export const wordsOf = (search = ""): string[] => folded(search).split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);

export function matches(text: string, words: string[]): boolean {
  const plain = folded(text);
  return words.every((word) => plain.includes(word));
}
