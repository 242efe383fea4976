import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathOf } from "../../agent/schema-issues.js";
import { clip } from "../../base/clip.js";
import { plainLine, plainText } from "../../base/plain-text.js";
import { redact } from "../../journal/redact.js";
import type { FileChange } from "../folder/diff.js";
import {
  type Citation,
  hashOf,
  idFor,
  type Memory,
  parseMemory,
  readBytes,
  renderMemory,
} from "../folder/memory-file.js";
import { OPERATION, type Operation } from "./answer.js";

export interface Rejection {
  class: "invalid_operation" | "memory_conflict";
  message: string;
}

type Create = Extract<Operation, { op: "create" }>;
/** `base` is the memory as the model had read it when it answered. Reading it again later does not renew it. */
type Accepted = { operation: Create; base?: undefined } | { operation: Exclude<Operation, Create>; base: Memory };

interface Setting {
  root: string;
  cited: Omit<Citation, "messages">;
  lastIndex: number;
  secrets: readonly string[];
}

/**
 * The good operations of every answer to one chunk. Asked to mend one, some models send the whole list again and some
 * only that one, so the good ones are held here, and a later one on the same memory takes an earlier one's place.
 */
export class Proposal {
  private readonly read = new Map<string, Memory>();
  private readonly accepted = new Map<string, Accepted>();
  private readonly takenTitles = new Set<string>();

  constructor(private readonly setting: Setting) {}

  get isEmpty(): boolean {
    return this.accepted.size === 0;
  }

  noteRead(memory: Memory): void {
    this.read.set(memory.id, memory);
  }

  add(operations: readonly unknown[]): Rejection[] {
    const targets = new Set<string>();
    return operations.flatMap((written, at): Rejection[] => {
      const problem = this.accept(written, targets);
      return problem ? [{ class: "invalid_operation", message: clip(`operations[${at}]${problem}`, 400) }] : [];
    });
  }

  /** What the operations come to on the files as they are now. One that conflicts with them is dropped. */
  plan(): { changes: FileChange[]; conflicts: Rejection[] } {
    const changes = new Map<string, FileChange>();
    const conflicts: Rejection[] = [];
    for (const [target, { operation, base }] of this.accepted) {
      const planned = base ? this.planChange(operation, base) : this.planCreate(operation, changes);
      if (typeof planned === "string") {
        this.accepted.delete(target);
        conflicts.push({ class: "memory_conflict", message: planned });
      } else if (planned) changes.set(planned.path, planned);
    }
    return { changes: [...changes.values()], conflicts };
  }

  /** Gives the end of a sentence about the operation, when it is refused. */
  private accept(written: unknown, targets: Set<string>): string | undefined {
    const { data, error } = OPERATION.safeParse(written);
    if (!data) {
      const issues = error.issues.map(({ path, message }) => `${pathOf(path.map(String))} ${message}`.trim());
      return ` is not valid: ${issues.join("; ")}`;
    }
    const absent = data.sources.find((index) => index > this.setting.lastIndex);
    if (absent !== undefined) return ` cites message ${absent}, and the last one is ${this.setting.lastIndex}`;
    const operation = this.cleaned(data);
    if (operation.op === "create") {
      let target = `new ${idFor(operation.kind, operation.title)}`;
      while (targets.has(target)) target += "+";
      targets.add(target);
      this.accepted.set(target, { operation });
      return undefined;
    }
    const base = this.read.get(operation.id);
    if (!base) return ` would ${operation.op} ${operation.id}, which has not been read. Call read_memory first`;
    if (targets.has(base.id)) return ` is a second operation on ${base.id}`;
    targets.add(base.id);
    this.accepted.set(base.id, { operation, base });
    return undefined;
  }

  private cleaned(operation: Operation): Operation {
    if (operation.op === "delete") return operation;
    const clean = (text: string) => redact(plainText(text), this.setting.secrets).trim();
    const title = operation.title && { title: plainLine(clean(operation.title)) };
    return { ...operation, ...title, body: clean(operation.body) };
  }

  private citationFor({ sources }: Operation): Citation {
    return { ...this.setting.cited, messages: [...new Set(sources)].sort((one, other) => one - other) };
  }

  private planChange(operation: Exclude<Operation, Create>, base: Memory): FileChange | string | undefined {
    const { id, path, kind } = base;
    const before = readBytes(this.setting.root, path);
    if (!before) return operation.op === "delete" ? undefined : `${id} was deleted after it was read`;
    if (hashOf(before) !== base.hash) return `${id} has changed since it was read. Call read_memory for it again`;
    if (operation.op === "delete") return { path, before, after: null };
    const { title = base.title, body } = operation;
    if (title === base.title && body === base.body) return undefined;
    return { path, before, after: renderMemory({ kind, title, body, citation: this.citationFor(operation) }, before) };
  }

  /** A create never overwrites. It gets a numbered name once the model knows of the memory that has its title. */
  private planCreate(operation: Create, planned: ReadonlyMap<string, FileChange>): FileChange | string | undefined {
    const { kind, title, body } = operation;
    const id = idFor(kind, title);
    let isUnknownRival = false;
    let path = `${id}.md`;
    for (let serial = 2; planned.has(path) || existsSync(join(this.setting.root, path)); serial++) {
      const holder = this.holderOf(path, planned.get(path));
      if (holder?.title === title && holder.body === body) return undefined;
      if (holder?.id === id && !planned.has(path)) isUnknownRival = !this.read.has(id) && !this.takenTitles.has(id);
      path = `${id}-${serial}.md`;
    }
    if (isUnknownRival) {
      this.takenTitles.add(id);
      return `${id} already has that title. Read it and update it or, to keep both, send the create again`;
    }
    return { path, before: null, after: renderMemory({ kind, title, body, citation: this.citationFor(operation) }) };
  }

  private holderOf(path: string, planned: FileChange | undefined): Memory | undefined {
    try {
      const bytes = planned ? planned.after : readBytes(this.setting.root, path);
      return bytes ? parseMemory(path, bytes) : undefined;
    } catch {
      // Whatever it is, it holds the name. Listing the folder reports why it cannot be read.
      return undefined;
    }
  }
}
