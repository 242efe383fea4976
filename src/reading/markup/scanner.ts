import { skipSpace } from "../loose-json.js";
import type { ToolSpec } from "../schema.js";
import { CHANNEL_TOKENS, type ChannelRole, MESSAGE_HEADER } from "./channels.js";
import type { Dialect } from "./dialect.js";
import { barePython, NAME_FIRST_DIALECTS, UNFINISHED_NAME_FIRST } from "./dialects/name-first.js";
import { type Lexicon, lexiconOf, type Token } from "./lexicon.js";
import type { Mark } from "./mark.js";
import { anyOf, findFrom, matchAt } from "./patterns.js";
import { Quoting } from "./quoting.js";
import { type CallReading, MAX_REREADS, readCall } from "./read-call.js";
import type { MarkupOptions } from "./reading.js";
import { restartOf } from "./repeats.js";
import { followsWord, isMention } from "./sentences.js";
import type { Span } from "./spans.js";
import { TAG_START } from "./untaught.js";

/** What a finished scan found. */
export interface Scan {
  marks: readonly Mark[];
  /** Where unquoted tags of no known dialect start. */
  tagStarts: readonly number[];
  /** Each fence, code span, quotation and blockquote, with its marks. */
  quotes: readonly Span[];
  quotedOpeners: readonly { start: number; dialect: Dialect }[];
  quoting: Pick<Quoting, "leavesCallInDoubt" | "fencesAreUneven">;
  /** Where the first thing that may be call markup starts. Nothing from here on is released before the end. */
  heldFrom: number;
  readsBareJson: boolean;
}

const REASONING_END = new RegExp(anyOf([...CHANNEL_TOKENS.reasoning_end, ...CHANNEL_TOKENS.boundary]), "g");
const PIECE = /^[<[](?=.*(?:[|｜]|tool|func|invo))/is;
/** A name that was written before the model started its call again. */
const ABANDONED_NAME = /\s{0,8}[\w.-]{1,128}\s{0,8}(?=<)/y;
const WORD = /[\w.:/-]{1,129}/y;
const BLANKS = /[ \t\r]*/y;
/** What the scanner returns in place of a position when it needs the whole reply to go on. */
const WAIT = -1;

const skipBlanks = (text: string, at: number): number => at + (matchAt(BLANKS, text, at)?.[0].length ?? 0);

/**
 * Walks a reply once and marks what is not prose. Prose can be fed in windows. From the first real opener on it waits
 * for the whole reply, since what follows a call decides whether that was a call at all.
 */
export class Scanner implements Scan {
  readonly marks: Mark[] = [];
  readonly tagStarts: number[] = [];
  readonly quotes: Span[] = [];
  readonly quotedOpeners: { start: number; dialect: Dialect }[] = [];
  readonly quoting = new Quoting();
  heldFrom = Infinity;
  readonly readsBareJson: boolean;
  private readonly lexicon: Lexicon;
  private hasProse = false;
  private openQuote: Span | undefined;
  private rereads = 0;
  private text = "";
  private offset = 0;
  private isWhole = false;

  constructor(
    private readonly tools: readonly ToolSpec[],
    options: MarkupOptions,
    private isReasoning = false,
  ) {
    this.lexicon = lexiconOf(options.dialects);
    this.readsBareJson = options.bareJson !== false;
  }

  /** Scans a window that starts at `offset` in the reply, and returns the position in it that is not decided yet. */
  advance(window: string, offset: number, from: number): number {
    [this.text, this.offset] = [window, offset];
    return this.scan(from, this.lexicon.undecidedFrom(window, from));
  }

  /** Scans the rest of the whole reply. */
  finish(text: string, from: number): void {
    [this.text, this.offset, this.isWhole] = [text, 0, true];
    this.scan(from, text.length);
  }

  private scan(from: number, limit: number): number {
    const { text, quoting } = this;
    const { stops } = this.lexicon;
    let at = from;
    while (at < limit) {
      const stop = Math.min(findFrom(stops, text, at)?.index ?? limit, limit);
      const word = !this.hasProse || quoting.isLineBlank ? skipBlanks(text, at) : stop;
      if (word < stop) {
        const end = this.hasProse ? undefined : this.takeLeadingName(word);
        if (end === WAIT) return word;
        if (end !== undefined) {
          at = end;
          continue;
        }
        [this.hasProse, quoting.isLineBlank] = [true, false];
      }
      if (stop === limit) return limit;
      at = this.take(stop);
      if (at === WAIT) return stop;
    }
    return at;
  }

  private take(at: number): number {
    const { text } = this;
    // Line breaks and quotation marks are the commonest stops, and start no token.
    if (text[at] !== "\n" && text[at] !== '"') {
      const token = this.lexicon.tokenAt(text, at);
      const end = (token && this.takeToken(token)) ?? this.takeLeadingName(at) ?? this.takePiece(at);
      if (end !== undefined) return end;
      if (!this.quoting.isQuoting && matchAt(TAG_START, text, at)) this.tagStarts.push(this.offset + at);
    }
    this.hasProse ||= text[at] !== "\n";
    const end = this.quoting.step(text, at);
    this.trackQuote(at, text[at] === "\n" ? at : end);
    return end;
  }

  /** Notes a quote that the mark between these positions has opened or closed. */
  private trackQuote(start: number, end: number): void {
    if (this.quoting.isQuoting === (this.openQuote !== undefined)) return;
    if (this.openQuote) this.openQuote.end = this.offset + end;
    this.openQuote = this.openQuote ? undefined : { start: this.offset + start, end: Infinity };
    if (this.openQuote) this.quotes.push(this.openQuote);
  }

  /** Returns the position after the token and what belongs to it, or nothing when it is prose after all. */
  private takeToken(token: Token): number | undefined {
    const { text, quoting } = this;
    const start = token.match.index;
    const end = start + token.match[0].length;
    if (token.role !== "opener" && token.role !== "fragment" && token.role !== "foreign") {
      return this.takeChannelToken(token.role, start, end);
    }
    if (!this.tools.length) return undefined;
    // A model can go on to its next message without ending its reasoning.
    if (this.isReasoning && MESSAGE_HEADER.test(token.match[0])) this.takeChannelToken("boundary", start, start);
    if (token.role === "opener") {
      const { dialect } = token;
      if (!this.readsBareJson && dialect.unmarked && dialect.body.kind === "calls") return undefined;
      if (quoting.isQuoting) this.quotedOpeners.push({ start: this.offset + start, dialect });
    }
    if (token.role === "opener" && token.dialect.unmarked) return this.takeUnmarked(token.match, token.dialect);
    if (quoting.isQuoting) return void quoting.noteMarkup(token.role === "opener");
    if (end === start || isMention(text, start, end)) return undefined;
    if (this.mustWait(start)) return WAIT;
    if (token.role === "opener") return this.takeCall(token.match, token.dialect);
    if (token.role === "foreign") return undefined;
    const afterName = end + (matchAt(ABANDONED_NAME, text, end)?.[0].length ?? 0);
    const isRestarted = text.startsWith(text.slice(start, afterName).trimEnd(), afterName);
    return this.mark({ role: "fragment", start, end: isRestarted ? afterName : end });
  }

  private takeChannelToken(role: ChannelRole, start: number, end: number): number | undefined {
    const { text, quoting } = this;
    const endsReasoning = this.isReasoning && role !== "reasoning_start";
    if (endsReasoning ? quoting.isInCode : quoting.isQuoting) return undefined;
    const isInSentence = !quoting.isLineBlank && text[start - 1] === " ";
    if (!endsReasoning && isInSentence && isMention(text, start, end)) return undefined;
    if (endsReasoning || role === "reasoning_end") this.hasProse = false;
    this.isReasoning = role === "reasoning_start";
    quoting.startAfresh();
    this.trackQuote(start, start);
    return this.mark({ role, start, end });
  }

  private takeCall(opener: RegExpExecArray, dialect: Dialect): number | undefined {
    const { text } = this;
    const start = opener.index;
    const reading = readCall(opener, dialect, this.tools);
    if (reading.kind === "whole") return this.markCall(start, reading, dialect);
    const canReread = ++this.rereads <= MAX_REREADS;
    if (reading.kind === "data") {
      const problem = { kind: "unreadable", detail: "it holds a tool's definition" } as const;
      return canReread ? undefined : this.mark({ role: "broken", start, end: text.length, problem });
    }
    const { problem, namesOfferedTool } = reading;
    if (canReread && !namesOfferedTool && problem.kind !== "cut_off" && followsWord(text, start)) return undefined;
    const restart = canReread && opener[0] ? restartOf(text, start, opener[0]) : undefined;
    if (restart) return this.mark({ role: "fragment", start, end: restart });
    // Nothing after a broken call can be trusted to lie outside its values, except the end of open reasoning.
    const resume = canReread && this.isReasoning ? findFrom(REASONING_END, text, start + 1)?.index : undefined;
    return this.mark({ role: "broken", start, end: resume ?? text.length, problem });
  }

  private takeUnmarked(opener: RegExpExecArray, dialect: Dialect): number | undefined {
    if (this.isReasoning || this.quoting.isQuoting || this.rereads >= MAX_REREADS) return undefined;
    if (this.hasProse && dialect.unmarked === "leading") return undefined;
    const start = opener.index;
    if (this.mustWait(start)) return WAIT;
    const reading = readCall(opener, dialect, this.tools);
    if (reading.kind === "whole") return this.markCall(start, reading, dialect);
    this.rereads++;
    if (reading.kind === "data" || !reading.namesOfferedTool) return undefined;
    if ((this.hasProse || dialect === barePython) && reading.problem.kind !== "cut_off") return undefined;
    return this.mark({ role: "broken", start, end: this.text.length, problem: reading.problem });
  }

  private takeLeadingName(at: number): number | undefined {
    if (this.hasProse) return undefined;
    const { text } = this;
    const isNamed = this.tools.some(
      ({ name }) => name[0] === text[at] && name.startsWith(text.slice(at, at + name.length)),
    );
    if (!isNamed) return undefined;
    for (const dialect of NAME_FIRST_DIALECTS) {
      const opener = matchAt(dialect.opener, text, at);
      if (!opener) continue;
      const name = matchAt(WORD, text, at)?.[0];
      return this.tools.some((tool) => tool.name === name) ? this.takeUnmarked(opener, dialect) : undefined;
    }
    return !this.isWhole && matchAt(UNFINISHED_NAME_FIRST, text, at) ? WAIT : undefined;
  }

  /** The reply may end part of the way through an opener. */
  private takePiece(at: number): number | undefined {
    const { text } = this;
    if (!this.isWhole || text.length - at > 200 || !this.tools.length || this.quoting.isQuoting) return undefined;
    const piece = text.slice(at);
    if (!PIECE.test(piece) || /[>\]]/.test(piece) || this.lexicon.undecidedFrom(piece, 0) > 0) return undefined;
    this.mustWait(at);
    return this.mark({ role: "fragment", start: at, end: text.length });
  }

  private markCall(start: number, reading: CallReading & { kind: "whole" }, dialect: Dialect): number {
    const { text } = this;
    const { calls, problem } = reading;
    let { end, isOpen } = reading;
    let isUnmarked = Boolean(dialect.unmarked);
    for (;;) {
      const closer = matchAt(this.lexicon.closers, text, skipSpace(text, end));
      if (!closer?.[0]) break;
      // A closer that only call markup uses vouches for a call that has lost its opener.
      isUnmarked &&= this.lexicon.tokenAt(text, closer.index)?.role !== "fragment";
      [end, isOpen] = [closer.index + closer[0].length, false];
    }
    this.quoting.isLineBlank = false;
    return this.mark({ role: "call", start, end, dialect, calls, problem, isUnmarked, isOpen });
  }

  private mustWait(at: number): boolean {
    this.heldFrom = Math.min(this.heldFrom, this.offset + at);
    return !this.isWhole;
  }

  private mark(mark: Mark): number {
    this.marks.push({ ...mark, start: this.offset + mark.start, end: this.offset + mark.end });
    return mark.end;
  }
}
