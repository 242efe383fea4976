import { matchAt } from "./patterns.js";

export const QUOTE_MARKS = /[`"“”\n>\\]|~~~/;
/** A mark at the end of a chunk that the next chunk could lengthen, or show to close a fence. */
export const UNFINISHED_QUOTE_MARK = /(?:```|~~~)[`~]{0,61}[\w+#-]{0,16}[ \t\r]{0,16}|`{1,2}|~{1,2}|\\/;

const RUN = /`{1,64}|~{3,64}/y;
const REST_OF_LINE = /([\w+#-]{0,16})[ \t\r]{0,16}(?:\n|$)/y;

interface Code {
  run: string;
  /** Fences that were opened inside this one, as when a quoted call writes a Markdown file. */
  depth: number;
  isOnFirstLine: boolean;
}

/** Follows prose from mark to mark, and knows whether it is presenting text: in code, quotation marks or a blockquote. */
export class Quoting {
  /** True while nothing but white space stands on this line. */
  isLineBlank = true;
  private code: Code | undefined;
  private inQuotation = false;
  private inBlockquote = false;
  /** A stray backtick or quotation mark ends with its line, unless markup stands behind it. */
  private holdsMarkup = false;
  private holdsCall = false;
  private hasQuotedCall = false;

  get isInCode(): boolean {
    return this.code !== undefined;
  }

  get isQuoting(): boolean {
    return this.isInCode || this.inQuotation || this.inBlockquote;
  }

  /** True when a call stands in a quote that never ended, so that it may not have been quoted at all. */
  get leavesCallInDoubt(): boolean {
    return this.holdsCall && (this.isInCode || this.inQuotation);
  }

  /** True when a fence inside a quoted call may have been taken for the end of the quote. */
  get fencesAreUneven(): boolean {
    return this.hasQuotedCall && this.isInCode;
  }

  noteMarkup(isCall: boolean): void {
    this.holdsMarkup = true;
    this.holdsCall ||= isCall;
    this.hasQuotedCall ||= isCall;
  }

  /** Quotation marks do not reach from reasoning into the answer. */
  startAfresh(): void {
    this.inQuotation = this.inBlockquote = false;
    this.isLineBlank = true;
  }

  /** Takes in what stands at a position, and returns the position after it. */
  step(text: string, at: number): number {
    const mark = text[at];
    const wasLineBlank = this.isLineBlank;
    this.isLineBlank = mark === "\n";
    if (mark === "\n") this.endLine();
    else if (mark === "`" || mark === "~") return this.takeRun(text, at, wasLineBlank);
    else if (this.code) return at + 1;
    else if (mark === ">") this.inBlockquote ||= wasLineBlank;
    else if (mark === '"') this.inQuotation = !this.inQuotation;
    else if (mark === "“" || mark === "”") this.inQuotation = mark === "“";
    else if (mark === "\\" && (text[at + 1] === '"' || text[at + 1] === "\\")) return at + 2;
    return at + 1;
  }

  private endLine(): void {
    this.inBlockquote = false;
    if (this.code) this.code.isOnFirstLine = false;
    if (!this.holdsMarkup) {
      this.inQuotation = false;
      if (this.code && this.code.run.length < 3) this.code = undefined;
    }
    if (!this.isQuoting) this.holdsMarkup = this.holdsCall = false;
  }

  private takeRun(text: string, at: number, startsLine: boolean): number {
    const run = matchAt(RUN, text, at)?.[0];
    if (!run) return at + 1;
    const end = at + run.length;
    const { code } = this;
    const opensFence = startsLine && run.length >= 3;
    if (!code || (code.run.length < 3 && opensFence)) {
      if (run[0] === "`" || startsLine) this.code = { run, depth: 0, isOnFirstLine: true };
    } else if (code.run.length < 3) {
      if (run === code.run) this.code = undefined;
    } else if (run.startsWith(code.run)) {
      this.takeFenceInFence(code, startsLine, matchAt(REST_OF_LINE, text, end)?.[1]);
    }
    return end;
  }

  /** `language` is empty when the run ends its line, and missing when other text follows it. */
  private takeFenceInFence(code: Code, startsLine: boolean, language: string | undefined): void {
    if (code.isOnFirstLine) this.code = undefined;
    else if (language) code.depth++;
    else if (code.depth && (startsLine || language === "")) code.depth--;
    else if (language === "") this.code = undefined;
  }
}
