// Text in, checked vectors out. Nothing else calls an embedder.

import { messageWithCause, UsageError } from "../../base/errors.js";
import { redact } from "../../journal/redact.js";
import type { Embedder, Purpose } from "../../providers/embedder.js";

export const TEXTS_A_CALL = 32;
/** Many models read only 512 tokens, and llama-server refuses more. No token is shorter than a byte. */
const PASSAGE_BYTES = 480;
const MAX_QUERY_PASSAGES = 8;

export function checkEmbedder(embedder: Embedder): void {
  if (typeof embedder?.id !== "string" || !embedder.id.trim() || typeof embedder.embed !== "function")
    throw new UsageError("invalid_option", "embedder must be an object with an id and an embed(texts) function");
  const { minSimilarity = 0 } = embedder;
  if (typeof minSimilarity !== "number" || !(Math.abs(minSimilarity) <= 1))
    throw new UsageError("invalid_option", `minSimilarity must be a number from -1 to 1, and is ${minSimilarity}`);
}

/** Pieces of a text, each ending with a line, a sentence or a word where one ends in its second half. */
function passagesOf(text: string): string[] {
  const passages: string[] = [];
  const [encoder, room] = [new TextEncoder(), new Uint8Array(PASSAGE_BYTES)];
  for (let rest = text.trim(); rest; ) {
    const fits = rest.slice(0, encoder.encodeInto(rest.slice(0, PASSAGE_BYTES + 1), room).read);
    const ends = fits === rest ? [] : [/^.*(?:\n|[.!?] |[。！？])/s, /^.*\s/s].map((end) => end.exec(fits)?.[0] ?? "");
    const passage = ends.find(({ length }) => length > fits.length / 2) ?? fits;
    passages.push(passage.trimEnd());
    rest = rest.slice(passage.length).trimStart();
  }
  return passages;
}

export function dot(one: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < one.length; at++) sum += (one[at] as number) * (other[at] as number);
  return sum;
}

export function addTo(sum: Float32Array, vector: Float32Array, weight = 1): Float32Array {
  for (let at = 0; at < sum.length; at++) sum[at] = (sum[at] as number) + weight * (vector[at] as number);
  return sum;
}

/** Of length 1. Zeros, which some models give for words that they do not know, stay zeros. */
export function unit(vector: Float32Array): Float32Array {
  return addTo(new Float32Array(vector.length), vector, 1 / (Math.sqrt(dot(vector, vector)) || 1));
}

export class Embedding {
  constructor(
    readonly embedder: Embedder,
    private readonly secrets: readonly string[],
  ) {}

  /** One vector for the start of a query, or none for a blank one. */
  async ofQuery(query: string): Promise<Float32Array | undefined> {
    const [first, ...others] = await this.embed(this.passages(query).slice(0, MAX_QUERY_PASSAGES), "query");
    return first && unit(others.reduce((sum, vector) => addTo(sum, vector), first));
  }

  /** For each text, the vectors of its passages. */
  async ofDocuments(texts: string[], dimensions: number | undefined): Promise<Float32Array[][]> {
    const divided = texts.map((text) => this.passages(text));
    const vectors = await this.embed(divided.flat(), "document", dimensions);
    return divided.map(({ length }) => vectors.splice(0, length));
  }

  failure(problem: string, cause?: unknown): UsageError {
    const message = redact(`the embedder "${this.embedder.id}" ${problem}`, this.secrets);
    return new UsageError("embedder_failed", message, { cause });
  }

  /** Masking comes first, since a secret that was cut in two would not be recognised. */
  private passages(text: string): string[] {
    return passagesOf(redact(text, this.secrets));
  }

  private async embed(texts: string[], purpose: Purpose, dimensions?: number): Promise<Float32Array[]> {
    const vectors: Float32Array[] = [];
    for (let at = 0; at < texts.length; at += TEXTS_A_CALL) {
      for (const given of await this.call(texts.slice(at, at + TEXTS_A_CALL), purpose)) {
        vectors.push(this.checked(given, dimensions ?? vectors[0]?.length));
      }
    }
    return vectors;
  }

  private async call(texts: string[], purpose: Purpose): Promise<unknown[]> {
    const { length } = texts;
    let given: unknown;
    try {
      given = await this.embedder.embed(texts, purpose);
    } catch (cause) {
      throw this.failure(`failed: ${messageWithCause(cause)}`, cause);
    }
    if (!Array.isArray(given)) throw this.failure("must give a list of vectors, and gave no list");
    if (given.length !== length) throw this.failure(`gave ${given.length} vectors for ${length} texts`);
    return given;
  }

  private checked(given: unknown, dimensions: number | undefined): Float32Array {
    const values = typeof given === "object" && given ? Array.from(given as ArrayLike<unknown>) : [];
    if (!values.length) throw this.failure("gave a vector that is empty, or is no list of numbers");
    if (dimensions && values.length !== dimensions)
      throw this.failure(`gave vectors of different lengths: ${dimensions} and ${values.length}`);
    const vector = Float32Array.from(values, (value) => (typeof value === "number" ? value : Number.NaN));
    if (!vector.every(Number.isFinite)) throw this.failure("gave a vector with a value that is no finite number");
    return unit(vector);
  }
}
