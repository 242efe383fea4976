import { join } from "node:path";
import type { Sqlite } from "../../journal/sqlite.js";
import { openRebuildable } from "./database.js";
import { addTo, dot, type Embedding, TEXTS_A_CALL, unit } from "./embedding.js";
import { bestFirst, type Match } from "./ranking.js";
import type { IndexedText, SearchIndex } from "./search-index.js";
import { PRIVATE_FOLDER } from "./staging.js";

const FILE = "vectors-1.db";
const SCHEMA = `create table vectors (
  embedder text not null, text_hash text not null, dimensions integer not null, passages blob not null,
  primary key (text_hash, embedder)
)`;

const DEFAULT_MIN_SIMILARITY = 0.25;
/** How many of the best by words, and of the best by meaning, are ranked together. */
const CANDIDATES = 100;
/** The average of a few memories says little about what they share, so it is taken as if there were this many more, all zeros. */
const AVERAGE_DAMPING = 20;

interface Embedded extends IndexedText {
  passages: Float32Array[];
}

const nearest = (passages: Float32Array[], query: Float32Array): number =>
  passages.reduce((best, passage) => Math.max(best, dot(passage, query)), -1);

/** Adds lists of scores, each as a share of its own best. */
function fuse(...lists: Match[][]): Match[] {
  const sums = new Map<string, number>();
  for (const list of lists) {
    const best = list.reduce((most, { score }) => Math.max(most, score), Number.MIN_VALUE);
    for (const { path, score } of list) sums.set(path, (sums.get(path) ?? 0) + Math.max(0, score) / best);
  }
  return [...sums].map(([path, score]) => ({ path, score })).sort(bestFirst);
}

/** The memories' vectors, and search by words and meaning together. Its file can be deleted, at the cost of embedding again. */
export class VectorIndex {
  private readonly database: Sqlite;
  private memories: Embedded[] = [];
  private average: Float32Array = new Float32Array();
  private version: string | undefined;
  private loading: Promise<unknown> = Promise.resolve();

  constructor(
    root: string,
    private readonly index: SearchIndex,
    private readonly embedding: Embedding,
  ) {
    this.database = openRebuildable(join(root, PRIVATE_FOLDER, FILE), SCHEMA);
  }

  /** Embeds the memories that have no vectors yet. Calls take turns, so that none repeats another's work. */
  catchUp(dimensions?: number): Promise<void> {
    const done = Promise.allSettled([this.loading]).then(() => this.load(dimensions));
    this.loading = done;
    return done;
  }

  async search(query: string, limit: number, projects?: readonly string[]): Promise<Match[]> {
    const vector = await this.embedding.ofQuery(query);
    if (!vector) return [];
    return this.index.unlessStale(async () => {
      await this.catchUp(vector.length);
      const depth = Math.max(limit, CANDIDATES);
      const byWords = this.index.byWords(query, depth, projects);
      return fuse(byWords, this.byMeaning(vector, byWords, depth, projects)).slice(0, limit);
    });
  }

  close(): void {
    this.database.close();
  }

  /** Scores the nearest memories that are near enough, and those that the words found. */
  private byMeaning(query: Float32Array, byWords: Match[], depth: number, projects?: readonly string[]): Match[] {
    const { minSimilarity = DEFAULT_MIN_SIMILARITY } = this.embedding.embedder;
    const hasWords = new Set(byWords.map(({ path }) => path));
    const near: (Match & Pick<Embedded, "passages">)[] = [];
    for (const { path, project, passages } of this.memories) {
      if (projects && project !== null && !projects.includes(project)) continue;
      const score = nearest(passages, query);
      if (score >= minSimilarity || hasWords.has(path)) near.push({ path, score, passages });
    }
    // What all the memories share, such as their owner's name, tells none from another.
    const centred = (vector: Float32Array) => unit(addTo(vector.slice(), this.average, -1));
    const centredQuery = centred(query);
    return near
      .sort(bestFirst)
      .filter(({ path }, at) => at < depth || hasWords.has(path))
      .map(({ path, passages }) => ({ path, score: nearest(passages.map(centred), centredQuery) }));
  }

  private async load(dimensions: number | undefined): Promise<void> {
    const version = this.index.version();
    if (version === this.version) return this.checkLength(this.memories[0]?.passages, dimensions);
    const held = new Map(this.memories.map(({ textHash, passages }) => [textHash, passages]));
    const texts = this.index.texts();
    const missing: IndexedText[] = [];
    let length = dimensions;
    for (const text of texts) {
      const passages = held.get(text.textHash) ?? this.stored(text.textHash);
      this.checkLength(passages, length);
      length ??= passages?.[0]?.length;
      if (passages) held.set(text.textHash, passages);
      else missing.push(text);
    }
    for (let at = 0; at < missing.length; at += TEXTS_A_CALL) {
      const paths = missing.slice(at, at + TEXTS_A_CALL).map(({ path }) => path);
      const batch = [...this.index.read(paths)].filter(([textHash]) => !held.has(textHash));
      const embedded = await this.embedding.ofDocuments(
        batch.map(([, text]) => text),
        length,
      );
      length ??= embedded[0]?.[0]?.length;
      for (const [place, [textHash]] of batch.entries()) held.set(textHash, embedded[place] ?? []);
      this.store(batch.map(([textHash]) => [textHash, held.get(textHash) ?? []]));
    }
    const current = missing.length ? this.index.texts() : texts;
    const hashes = new Set(current.map(({ textHash }) => textHash));
    if (this.version === undefined || [...held.keys()].some((hash) => !hashes.has(hash))) this.keepOnly(hashes);
    this.hold(current.map((text) => ({ ...text, passages: held.get(text.textHash) ?? [] })));
    this.version = version;
  }

  private hold(memories: Embedded[]): void {
    const vectors = memories.flatMap(({ passages }) => passages);
    if (vectors.length && !vectors.some((vector) => vector.some(Boolean))) {
      this.database.run("delete from vectors where embedder = ?", this.embedding.embedder.id);
      throw this.embedding.failure("gave nothing but zeros");
    }
    const weight = 1 / (vectors.length + AVERAGE_DAMPING);
    this.average = vectors.reduce(
      (sum, vector) => addTo(sum, vector, weight),
      new Float32Array(vectors[0]?.length ?? 0),
    );
    this.memories = memories.filter(({ passages }) => passages.length);
  }

  private checkLength(passages: Float32Array[] | undefined, dimensions: number | undefined): void {
    const stored = passages?.[0]?.length;
    if (!stored || !dimensions || stored === dimensions) return;
    const advice = `If its model has changed, give it another id, or delete ${PRIVATE_FOLDER}/${FILE}`;
    throw this.embedding.failure(`gave vectors of different lengths: ${stored} and ${dimensions}. ${advice}`);
  }

  private stored(textHash: string): Float32Array[] | undefined {
    const sql = "select dimensions, passages from vectors where text_hash = ? and embedder = ?";
    const row = this.database.get<{ dimensions: number; passages: Uint8Array }>(
      sql,
      textHash,
      this.embedding.embedder.id,
    );
    if (!row) return undefined;
    const { dimensions } = row;
    const all = new Float32Array(new Uint8Array(row.passages).buffer);
    return Array.from({ length: all.length / dimensions }, (_, at) =>
      all.subarray(at * dimensions, (at + 1) * dimensions),
    );
  }

  private store(batch: [textHash: string, passages: Float32Array[]][]): void {
    const { id } = this.embedding.embedder;
    this.database.locked(() => {
      for (const [textHash, passages] of batch) {
        const bytes = Buffer.concat(passages.map(({ buffer }) => new Uint8Array(buffer)));
        this.database.run("replace into vectors values (?, ?, ?, ?)", id, textHash, passages[0]?.length ?? 1, bytes);
      }
    });
  }

  /** A vector gives away much of its text, so none outlasts its memory, whichever embedder made it. */
  private keepOnly(hashes: Set<string>): void {
    const sql = "delete from vectors where text_hash not in (select value from json_each(?))";
    this.database.run(sql, JSON.stringify([...hashes]));
  }
}
