import { randomBytes } from "node:crypto";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../../base/errors.js";
import { makeFolders } from "../../journal/home.js";
import { environmentSecrets } from "../../journal/redact.js";
import type { Embedder } from "../../providers/embedder.js";
import { changedMidway, type FileChange, netChanges, sameBytes, unifiedDiff } from "./diff.js";
import { checkEmbedder, Embedding } from "./embedding.js";
import { type Author, Ledger, type LedgerEntry } from "./ledger.js";
import { idOf, type Memory, readBytes } from "./memory-file.js";
import {
  type Listed,
  type ListOptions,
  readMemory,
  SearchIndex,
  type SearchOptions,
  type Unreadable,
} from "./search-index.js";
import { PRIVATE_FOLDER } from "./staging.js";
import { VectorIndex } from "./vector-index.js";

export interface Change {
  op: "create" | "update" | "delete";
  id: string;
}

export interface ChangeSet {
  changes: Change[];
  /** In the unified format. */
  diff: string;
}

export const changeSetOf = (files: readonly FileChange[]): ChangeSet => ({
  changes: files.map(({ path, before, after }) => ({
    op: before ? (after ? "update" : "delete") : "create",
    id: idOf(path),
  })),
  diff: unifiedDiff(files),
});

/** A folder of memories. The Markdown files are the truth, and a person may change them at any time. */
export class MemoryFolder {
  constructor(
    readonly path: string,
    /** @internal */
    readonly ledger: Ledger,
    private readonly index: SearchIndex,
    private readonly vectors?: VectorIndex,
  ) {}

  /**
   * Looks at every file, and embeds what is new. Only a large folder that is kept open needs this, to find words that
   * were edited in place.
   */
  async refresh(): Promise<void> {
    this.ledger.finish();
    await this.index.refresh();
    await this.vectors?.catchUp();
  }

  async list(options: ListOptions = {}): Promise<Listed[]> {
    await this.catchUp();
    return this.index.list(options);
  }

  /** The best matches for plain words, best first. Nothing in a query is syntax. */
  async search(query: string, { limit = 10, projects }: SearchOptions = {}): Promise<Memory[]> {
    await this.catchUp();
    const { index, vectors } = this;
    const found = await (vectors
      ? vectors.search(query, limit, projects)
      : index.unlessStale(() => index.byWords(query, limit, projects)));
    return found.flatMap(({ path }) => readMemory(this.path, path) ?? []);
  }

  /** An id is looked up among the memories, and is never taken as a path. */
  async read(id: string): Promise<Memory | undefined> {
    await this.catchUp();
    const path = id.includes("\0") ? undefined : (this.index.pathOf(id) ?? this.index.pathOf(idOf(id)));
    return path === undefined ? undefined : readMemory(this.path, path);
  }

  async unreadable(): Promise<Unreadable[]> {
    await this.catchUp();
    return this.index.unreadable();
  }

  /** The runs that changed the folder, newest first. */
  history(): LedgerEntry[] {
    return this.ledger.entries();
  }

  /** What a run changed. The start of its id will do. */
  changesOf(run: string): ChangeSet {
    return changeSetOf(this.ledger.changesOf(this.entryFor(run).run));
  }

  /** Reverts all that a run changed, or nothing. By default, the latest extraction that still stands. */
  undo(run?: string): ChangeSet & { run: string; undoes: string } {
    const author = { run: randomBytes(6).toString("hex"), undoes: "" };
    const reverted = this.commit(author, () => {
      const stands = ({ undoes, isUndone }: LedgerEntry) => !undoes && !isUndone;
      const entry = run === undefined ? this.history().find(stands) : this.entryFor(run);
      if (!entry) throw new UsageError("nothing_to_undo", `there is nothing to undo in ${this.path}`);
      author.undoes = entry.run;
      const refusal = (cause: string) => new UsageError("cannot_undo", `cannot undo run ${entry.run}: ${cause}`);
      const changes = this.ledger.everyChangeOf(entry.run);
      const edited = changedMidway(changes);
      if (edited) throw refusal(`${edited} was also edited while it ran, and that edit would be lost`);
      return netChanges(changes).map(({ path, before, after }) => {
        if (sameBytes(readBytes(this.path, path), after)) return { path, before: after, after: before };
        throw refusal(entry.isUndone ? "it was undone already" : `${path} has changed since`);
      });
    });
    return { ...author, ...changeSetOf(reverted) };
  }

  /** @internal `decide` runs under the folder's lock, in the transaction that records what it gives. */
  commit(author: Author, decide: () => FileChange[]): FileChange[] {
    const changes = this.ledger.record(author, decide);
    const paths = changes.map(({ path }) => path);
    this.index.around(paths, () => this.ledger.finish());
    return changes;
  }

  close(): void {
    this.vectors?.close();
    this.index.close();
    this.ledger.database.close();
  }

  private async catchUp(): Promise<void> {
    this.ledger.finish();
    await this.index.catchUp();
  }

  private entryFor(start: string): LedgerEntry {
    const matches = this.history().filter(({ run }) => start && run.startsWith(start));
    const entry = matches.length === 1 ? matches[0] : matches.find(({ run }) => run === start);
    if (entry) return entry;
    const problem = matches.length ? "could be several runs: give more of the id" : `has not changed ${this.path}`;
    throw new UsageError("unknown_run", `run ${start} ${problem}`);
  }
}

export interface OpenOptions {
  /** Whether a folder that does not exist is made. It is by default. */
  create?: boolean;
  /** With one, search goes by meaning as well as by words. */
  embedder?: Embedder;
  /** Masked in what the embedder is given, beside those known by their shape. By default, the environment's. */
  secrets?: readonly string[];
}

/** Opens a folder of memories, and completes a commit that a crash interrupted. */
export function openMemory(folder: string, { create = true, embedder, secrets }: OpenOptions = {}): MemoryFolder {
  if (typeof folder !== "string" || !folder.trim()) throw new UsageError("unusable_memory", "name a memory folder");
  if (embedder !== undefined) checkEmbedder(embedder);
  const root = resolve(folder);
  const own = join(root, PRIVATE_FOLDER);
  let ledger: Ledger | undefined;
  let index: SearchIndex | undefined;
  try {
    const stats = statSync(root, { throwIfNoEntry: false });
    if (stats ? !stats.isDirectory() : !create) throw new Error(stats ? "it is not a folder" : "it does not exist");
    makeFolders(own);
    if (!existsSync(join(own, ".gitignore"))) writeFileSync(join(own, ".gitignore"), "*\n");
    ledger = new Ledger(root);
    ledger.finish();
    index = new SearchIndex(root);
    const embedding = embedder && new Embedding(embedder, secrets ?? environmentSecrets());
    return new MemoryFolder(root, ledger, index, embedding && new VectorIndex(root, index, embedding));
  } catch (cause) {
    index?.close();
    ledger?.database.close();
    throw new UsageError("unusable_memory", `cannot use ${root} for memories: ${messageOf(cause)}`, { cause });
  }
}
