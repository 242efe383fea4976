import { CHANNEL_TOKENS, type ChannelRole, MESSAGE_END } from "./channels.js";
import type { Dialect } from "./dialect.js";
import { BUILT_IN_DIALECTS, BUILT_IN_STARTS } from "./dialects/built-in.js";
import { anyOf, anyStartOf, cached, findFrom, matchAt } from "./patterns.js";
import { QUOTE_MARKS, UNFINISHED_QUOTE_MARK } from "./quoting.js";
import { SPECIAL_TOKEN, TAG_START } from "./untaught.js";

type Meaning = { role: "opener"; dialect: Dialect } | { role: ChannelRole | "fragment" | "foreign" };
export type Token = Meaning & { match: RegExpExecArray };

/** No opener is longer than this, so only this much of a chunk's end can be part of one. */
const MAX_OPENER = 4096;

/** Every pattern that can matter in prose, compiled together. Each is compiled when it is first needed. */
class Lexicon {
  /** Finds each position where a token or a quote mark may start. */
  readonly stops: RegExp;
  /** Any dialect's closer, since models mix them. */
  readonly closers: RegExp;
  private readonly entries: (Meaning & { pattern: RegExp })[];
  private readonly starts: RegExp;
  private anyToken: RegExp | undefined;
  private unfinished: RegExp | undefined;

  constructor(added: readonly Dialect[]) {
    const dialects = [...added, ...BUILT_IN_DIALECTS];
    const fragments = new Map(dialects.flatMap(({ tokens }) => (tokens ? [[tokens.source, tokens]] : [])));
    const roles = Object.keys(CHANNEL_TOKENS) as ChannelRole[];
    this.entries = [
      ...dialects.map((dialect) => ({ role: "opener" as const, dialect, pattern: dialect.opener })),
      ...roles.flatMap((role) => CHANNEL_TOKENS[role].map((pattern) => ({ role, pattern }))),
      ...[...fragments.values()].map((pattern) => ({ role: "fragment" as const, pattern })),
      { role: "foreign", pattern: SPECIAL_TOKEN },
    ];
    const addedStarts = added.flatMap(({ opener, tokens }) => (tokens ? [opener, tokens] : [opener]));
    const starts = [BUILT_IN_STARTS, ...addedStarts];
    this.stops = new RegExp(anyOf([QUOTE_MARKS, TAG_START, ...starts]), "g");
    this.starts = new RegExp(`(${anyOf(starts)})|(?:${anyStartOf(starts)}|${UNFINISHED_QUOTE_MARK.source})$`, "g");
    this.closers = new RegExp(anyOf([MESSAGE_END, /<\/s>/, ...dialects.flatMap(({ closer }) => closer ?? [])]), "y");
  }

  tokenAt(text: string, at: number): Token | undefined {
    this.anyToken ??= new RegExp(anyOf(this.entries.map(({ pattern }) => pattern)), "y");
    if (!matchAt(this.anyToken, text, at)) return undefined;
    for (const entry of this.entries) {
      const match = matchAt(entry.pattern, text, at);
      if (match) return { ...entry, match };
    }
    return undefined;
  }

  /** The first position whose meaning more text could change. What follows a token tells a mention of it. */
  undecidedFrom(text: string, from: number): number {
    const start = findFrom(this.starts, text, Math.max(from, text.length - MAX_OPENER));
    // Most chunks hold no start of a token, and are decided without the large pattern.
    if (!start?.[1]) return start?.index ?? text.length;
    if (!this.unfinished) {
      const tokens = anyStartOf(this.entries.map(({ pattern }) => pattern));
      this.unfinished = new RegExp(`(?:${tokens}[^]{0,2}|${UNFINISHED_QUOTE_MARK.source})$`, "g");
    }
    return findFrom(this.unfinished, text, start.index)?.index ?? text.length;
  }
}

export type { Lexicon };

const NONE_ADDED: readonly Dialect[] = [];
const lexiconWith = cached((added: readonly Dialect[]) => new Lexicon(added));

export const lexiconOf = (added: readonly Dialect[] | undefined): Lexicon =>
  lexiconWith(added?.length ? added : NONE_ADDED);
