import { createHash } from "node:crypto";

/** A whole number below 2^31 that depends on nothing but its parts. */
export const seedFrom = (...parts: (string | number)[]): number =>
  createHash("sha256").update(JSON.stringify(parts)).digest().readUInt32BE() >>> 1;

const WORDS = [
  "amber",
  "birch",
  "cedar",
  "delta",
  "ember",
  "flint",
  "grove",
  "heron",
  "ivory",
  "jade",
  "kelp",
  "lotus",
];

/** The values of one task, which differ from seed to seed so that no answer can be learned by heart. */
export class Draw {
  private count = 0;

  constructor(private readonly seed: number) {}

  number(from: number, to: number): number {
    return from + (seedFrom(this.seed, this.count++) % (to - from + 1));
  }

  /** A word that no earlier call gave. */
  word(): string {
    const [word] = this.unused.splice(this.number(0, Math.max(0, this.unused.length - 1)), 1);
    if (!word) throw new RangeError(`a task can draw at most ${WORDS.length} words`);
    return word;
  }

  private readonly unused = [...WORDS];
}
