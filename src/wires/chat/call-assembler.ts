import { asObject, asString, type Json, type JsonObject } from "../../base/json.js";
import type { RawCallPart } from "../../conversation/messages.js";
import type { ToolSpec } from "../../reading/schema.js";

class Assembly {
  raw = "";
  extra: Json | undefined;
  private unscanned: string[] = [];
  private readonly scan = { depth: 0, inString: false, escaped: false, began: false, last: "" };

  constructor(
    public id: string | undefined,
    public name: string,
    /** Nothing but its place in the stream shows that it is a new call, and not the last one sent again. */
    readonly mayBeEcho: boolean,
  ) {}

  add(piece: string): void {
    this.raw += piece;
    this.unscanned.push(piece);
  }

  /** Whether the arguments so far are a closed object. Each character is looked at once, and only when it matters. */
  isClosed(): boolean {
    const { scan } = this;
    for (const character of this.unscanned.join("")) {
      if (character > " ") scan.last = character;
      if (scan.escaped) scan.escaped = false;
      else if (scan.inString && character === "\\") scan.escaped = true;
      else if (character === '"') scan.inString = !scan.inString;
      else if (!scan.inString && character === "{") Object.assign(scan, { depth: scan.depth + 1, began: true });
      else if (!scan.inString && character === "}") scan.depth--;
    }
    this.unscanned = [];
    return scan.began && scan.depth === 0 && !scan.inString;
  }

  /** Whether a `{` could come next in these arguments. */
  takesBrace(): boolean {
    return !this.isClosed() && (this.scan.inString || ":[,".includes(this.scan.last));
  }
}

/** Joins tool-call deltas into calls, whether their ids and indexes are missing, blank, repeated or reused. */
export class CallAssembler {
  private readonly calls: Assembly[] = [];
  private readonly byIndex = new Map<Json, Assembly>();
  private readonly byId = new Map<string, Assembly>();

  constructor(private readonly tools: readonly ToolSpec[]) {}

  get count(): number {
    return this.calls.length;
  }

  /** Returns what the delta added. `isWhole` says that it is an entry of a reply that was not streamed. */
  add(delta: JsonObject, isWhole = false): string {
    const written = asObject(delta.function) ?? {};
    const id = asString(delta.id)?.trim() || undefined;
    const name = asString(written.name) ?? "";
    const piece = asString(written.arguments) ?? (written.arguments == null ? "" : JSON.stringify(written.arguments));
    const index = delta.index ?? undefined;
    const current = isWhole ? undefined : this.current(index, id, name);
    const call = current && !this.beginsAnother(current, id, name, piece) ? current : this.begin(id, name, current);
    if (index !== undefined) this.byIndex.set(index, call);
    call.id ??= id;
    if (name && name !== call.name) call.name = name.startsWith(call.name) ? name : call.name + name;
    if (piece) call.add(piece);
    call.extra = delta.extra_content ?? call.extra;
    return piece || (call === current ? "" : name);
  }

  parts(): RawCallPart[] {
    const real = this.calls.filter((call, at) => {
      const isEcho = call.mayBeEcho && (!call.raw.trim() || call.raw === this.calls[at - 1]?.raw);
      const wasPrelude =
        call.raw.trim() === "{}" && this.calls[at + 1]?.mayBeEcho && this.calls[at + 1]?.raw.includes(":");
      return !isEcho && !wasPrelude && (call.name || call.raw);
    });
    return real.map(({ id, name, raw, extra }) => ({
      type: "call",
      id,
      name,
      raw,
      ...(extra && { native: { wire: "chat", data: { extra_content: extra } } }),
    }));
  }

  private current(index: Json | undefined, id: string | undefined, name: string): Assembly | undefined {
    const known = id === undefined ? undefined : this.byId.get(id);
    if (index === undefined) return known ?? this.calls.at(-1);
    const atIndex = this.byIndex.get(index);
    if (atIndex) return known && atIndex.id !== id && !name ? known : atIndex;
    // Some servers count deltas, not calls: a nameless one under a new index continues an unfinished call.
    const last = this.calls.at(-1);
    return (!name && (known ?? (id === undefined && last && !last.isClosed() ? last : undefined))) || undefined;
  }

  private beginsAnother(current: Assembly, id: string | undefined, name: string, piece: string): boolean {
    const hasOtherId = id !== undefined && current.id !== undefined && id !== current.id;
    if (!name) return hasOtherId && current.isClosed() && piece.trimStart().startsWith("{");
    if (!current.name) return false;
    if (name === current.name) {
      const startsAfresh = !piece || piece.trimStart().startsWith("{");
      return startsAfresh && (current.isClosed() || (hasOtherId && !(piece && current.takesBrace())));
    }
    if (hasOtherId || current.raw) return true;
    const continuesName = (tool: ToolSpec) =>
      tool.name.startsWith(current.name + name) || name.startsWith(current.name);
    return this.tools.some((tool) => tool.name === current.name) && !this.tools.some(continuesName);
  }

  private begin(id: string | undefined, name: string, previous: Assembly | undefined): Assembly {
    const mayBeEcho = previous?.name === name && (id === undefined || id === previous.id);
    const call = new Assembly(id, name, mayBeEcho);
    this.calls.push(call);
    if (id !== undefined) this.byId.set(id, call);
    return call;
  }
}
