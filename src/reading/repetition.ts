/** So much text must repeat exactly before a reply that is still streaming is given up. */
const RUNAWAY_LENGTH = 8192;
const MIN_REPEATS = 4;

/** The unit that the last `length` characters repeat, if they are nothing else. */
function repeatedUnit(text: string, length: number): string | undefined {
  if (text.length < length) return undefined;
  const tail = text.slice(-length);
  const probe = tail.slice(0, length / MIN_REPEATS);
  const period = tail.indexOf(probe, 1);
  if (period < 0 || period > probe.length || !tail.startsWith(tail.slice(period))) return undefined;
  return tail.slice(0, period);
}

/** Anything that opens a value: a tag or token, a JSON key, or a keyword argument. */
const OPENS_A_VALUE =
  /<[|｜]|<\/?[\w:]*(?:tool|function|invoke|param|arg)|\{\s{0,40}["'][\w-]{1,64}["']\s{0,4}:|\w\(\w{1,64}=["']/i;

/** Whether the text before a repetition shows it to be data: a file in a fence, a call or a JSON value. */
function isData(text: string, unit: string): boolean {
  const repeated = unit.repeat(MIN_REPEATS);
  const before = text.slice(0, Math.max(0, text.indexOf(repeated)));
  const fences = before.match(/^[ \t]{0,8}(?:```|~~~)/gm)?.length ?? 0;
  return fences % 2 === 1 || OPENS_A_VALUE.test(before);
}

/** The unit that a text has ended up repeating, unless the repetition is part of a file. */
export function runawayUnit(text: string, length = RUNAWAY_LENGTH): string | undefined {
  const unit = repeatedUnit(text, length);
  return unit === undefined || isData(text, unit) ? undefined : unit;
}

const BLANK_FLOOD = 1024;

export const endsInBlanks = (text: string): boolean => text.length - text.trimEnd().length >= BLANK_FLOOD;

const RUMINATION = { length: 4096, sentences: 16, repeats: 4 };

/** Whether reasoning ends in a few sentences that come again and again, in any order and with any numbers in them. */
export function ruminates(text: string): boolean {
  const sentences = text
    .slice(-RUMINATION.length)
    .replace(/\d+/g, "#")
    .split(/[.!?。]\s+|\n+/)
    // A table or a calculation has few words, and is all numbers that differ.
    .filter((sentence) => /\p{L}{2}.*\p{L}{2}.*\p{L}{2}/u.test(sentence.slice(0, 200)));
  return sentences.length >= RUMINATION.sentences && new Set(sentences).size * RUMINATION.repeats <= sentences.length;
}

/** Watches a stream for runaway text, at a cost that is linear in its length. */
export class RepetitionWatch {
  text = "";
  private nextCheck = RUNAWAY_LENGTH;

  /** Returns the repeated unit once the stream has run away. */
  push(piece: string): string | undefined {
    this.text += piece;
    if (this.text.length < this.nextCheck) return undefined;
    this.nextCheck = this.text.length + Math.max(1024, this.text.length >> 3);
    return runawayUnit(this.text);
  }
}
