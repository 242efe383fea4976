import { existsSync } from "node:fs";
import { join } from "node:path";
import { plainLine, plainText } from "../../base/plain-text.js";
import { redact } from "../../journal/redact.js";
import { isBefore, isoTimeIn } from "../dates.js";
import type { FileChange } from "../folder/diff.js";
import {
  type Citation,
  hasConflictMarks,
  hashOf,
  idFor,
  type Memory,
  parseMemory,
  readBytes,
} from "../folder/memory-file.js";
import { renderMemory } from "../folder/render-memory.js";
import { namesOf } from "../project.js";
import { type Create, type Edit, MAX_BODY_LENGTH } from "./edits.js";
import { placeholderIn, withSecretsOf } from "./kept-text.js";

export interface Rejection {
  class: "invalid_operation" | "memory_conflict";
  message: string;
  /** The memory that has the title which was asked for. */
  rival?: string;
}

/** Where an edit comes from. */
export interface Origin extends Pick<Memory, "said"> {
  citation: Citation;
}

/** `base` is the memory as the model had read it when it answered. Reading it again later does not renew it. */
type Accepted = Origin & ({ edit: Create; base?: undefined } | { edit: Exclude<Edit, Create>; base: Memory });

/** Nothing when the files are already as the edit would leave them. */
type Planned = FileChange | Omit<Rejection, "class"> | undefined;

interface Setting {
  root: string;
  /** The one in which the conversation took place. */
  project?: string;
  secrets: readonly string[];
  /** Tell of a taken title even when its memory has been read. A tool's caller may only have left out the id. */
  namesEveryRival?: boolean;
}

/** What is said again on a later day has to outrank whatever was said in between. */
function isRestated(memory: Memory, { said }: Origin): boolean {
  const held = isoTimeIn(memory.said);
  return Boolean(held && said && isBefore(held.slice(0, 10), said));
}

/**
 * The edits that a model has asked for, and the checks that each must pass. Asked to mend one, some models send the whole
 * list again and some only that one, so the good ones are held here, and a later one on the same memory takes an earlier
 * one's place.
 */
export class Proposal {
  private readonly read = new Map<string, Memory>();
  private readonly accepted = new Map<string, Accepted>();
  private readonly takenTitles = new Set<string>();

  constructor(private readonly setting: Setting) {}

  get size(): number {
    return this.accepted.size;
  }

  get project(): string | undefined {
    return this.setting.project || undefined;
  }

  noteRead(memory: Memory): void {
    this.read.set(memory.id, memory);
  }

  asRead(id: string): Memory | undefined {
    return this.read.get(id);
  }

  /** Drops the edits, and keeps what the model has read and been told. */
  clear(): void {
    this.accepted.clear();
  }

  /** Gives the end of a sentence about the edit, when it is refused. `targets` are those of the same answer. */
  accept(written: Edit, origin: Origin, targets = new Set<string>()): string | undefined {
    const edit = this.cleaned(written);
    if (edit.op !== "delete" && !(edit.body && edit.title !== "")) return "has no printable title or body";
    if (edit.op !== "delete" && hasConflictMarks(edit.body)) return "has git's conflict marks outside a code fence";
    if (edit.op === "create") {
      let target = `new ${idFor(edit.kind, edit.title)}`;
      while (targets.has(target)) target += "+";
      targets.add(target);
      this.accepted.set(target, { ...origin, edit });
      return undefined;
    }
    const base = this.read.get(edit.id);
    if (!base) return `would ${edit.op} ${edit.id}, which has not been read. Call read_memory first`;
    if (this.project && base.project && !namesOf(this.project).includes(base.project))
      return `would ${edit.op} ${base.id}, which belongs to another project. Create a memory for this one`;
    if (targets.has(base.id)) return `is a second operation on ${base.id}`;
    if (edit.op === "update" && base.body.length > MAX_BODY_LENGTH)
      return `would replace ${base.id}, which is too long to be written whole. Create a memory beside it`;
    const placeholder = edit.op === "update" && placeholderIn(edit.body, this.masked(base.body));
    if (placeholder)
      return `has "${placeholder}" in place of text of ${base.id}, which would be lost. Give the whole new body`;
    targets.add(base.id);
    this.accepted.set(base.id, { ...origin, edit, base });
    return undefined;
  }

  /** What the edits come to on the files as they are now. One that conflicts with them is dropped. */
  plan(): { changes: FileChange[]; conflicts: Rejection[] } {
    const changes = new Map<string, FileChange>();
    const conflicts: Rejection[] = [];
    for (const [target, { edit, base, ...origin }] of this.accepted) {
      const planned = base ? this.planChange(edit, base, origin) : this.planCreate(edit, origin, changes);
      if (planned && "message" in planned) {
        this.accepted.delete(target);
        conflicts.push({ class: "memory_conflict", ...planned });
      } else if (planned) changes.set(planned.path, planned);
    }
    return { changes: [...changes.values()], conflicts };
  }

  masked(text: string): string {
    return redact(text, this.setting.secrets);
  }

  private cleaned(edit: Edit): Edit {
    if (edit.op === "delete") return edit;
    const clean = (text: string) => this.masked(plainText(text)).trim();
    const title = edit.title && { title: plainLine(clean(edit.title)) };
    return { ...edit, ...title, body: clean(edit.body) };
  }

  private planChange(edit: Exclude<Edit, Create>, base: Memory, origin: Origin): Planned {
    const { id, path, kind } = base;
    const before = readBytes(this.setting.root, path);
    if (!before) return edit.op === "delete" ? undefined : { message: `${id} was deleted after it was read` };
    if (hashOf(before) !== base.hash)
      return { message: `${id} has changed since it was read. Call read_memory for it again` };
    if (edit.op === "delete") return { path, before, after: null };
    const title = edit.title && this.masked(base.title) === base.title ? edit.title : base.title;
    const body = withSecretsOf(base.body, edit.body, this.setting.secrets);
    const held = isoTimeIn(base.said);
    if (title === base.title && body === base.body && !isRestated(base, origin)) return undefined;
    const keepsSaid = held ? origin.said && isBefore(origin.said, held) : base.said;
    const said = keepsSaid ? undefined : origin.said;
    return { path, before, after: renderMemory({ kind, title, body, ...origin, said }, { path, bytes: before }) };
  }

  /** A create never overwrites. It gets a numbered name once the model knows of the memory that has its title. */
  private planCreate(
    { kind, title, body, scope = kind === "lesson" ? "project" : "global" }: Create,
    origin: Origin,
    planned: ReadonlyMap<string, FileChange>,
  ): Planned {
    const id = idFor(kind, title);
    const project = scope === "project" && kind !== "profile" ? this.project : undefined;
    let rival: string | undefined;
    let path = `${id}.md`;
    for (let serial = 2; planned.has(path) || existsSync(join(this.setting.root, path)); serial++) {
      const holder = this.holderOf(path, planned.get(path));
      const appliesHere = holder && (!holder.project || holder.project === project);
      if (appliesHere && holder.title === title && holder.body === body) {
        const isNews = !planned.has(path) && isRestated(holder, origin);
        return isNews
          ? this.planChange({ op: "update", id: holder.id, body: this.masked(body) }, holder, origin)
          : undefined;
      }
      const wasRead = !this.setting.namesEveryRival && this.read.has(holder?.id ?? "");
      const isKnown = planned.has(path) || wasRead || this.takenTitles.has(id);
      if (appliesHere && !isKnown && (holder.id === id || holder.title === title)) rival ??= holder.id;
      path = `${id}-${serial}.md`;
    }
    if (!rival) return { path, before: null, after: renderMemory({ kind, title, body, project, ...origin }) };
    this.takenTitles.add(id);
    return { rival, message: `${rival} already has that title. Read it and update it or, to keep both, send it again` };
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
