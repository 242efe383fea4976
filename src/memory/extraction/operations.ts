import { pathOf } from "../../agent/schema-issues.js";
import { clip } from "../../base/clip.js";
import type { Chunk, ChunkPiece } from "../../transcripts/chunks.js";
import { dayOf, isBefore, isoTimeIn, localTimeIn } from "../dates.js";
import type { Citation, Memory } from "../folder/memory-file.js";
import { keepsAllOf } from "../writing/kept-text.js";
import type { Proposal, Rejection } from "../writing/proposal.js";
import { OPERATION, type Operation } from "./answer.js";

/** A transcript may have any name for a role. One that is none of these is the user, or a speaker in a chat. */
const NO_PERSON =
  /^(?:tool|function|mcp)|^(?:assistant|bot|agent|runner|note|observation|ipython|environment|computer|browser|search|shell|terminal|console|std(?:out|err)|output|result|response|context|document|log|trace|debug|info|notice|warn(?:ing)?|error|fatal)s?$/i;
const ABOUT_THE_USER = ["profile", "preference"];
const RELATIVE_DAY =
  /\b(?:yesterday|today|tonight|tomorrow|(?:last|next|this) (?:night|morning|week(?:end)?|month|year|(?:mon|tues|wednes|thurs|fri|satur|sun)day)|(?:days?|weeks?|months?|years?) ago)\b/i;

/** Holds the operations of a chunk's answers against the messages that they cite, and passes the good ones on. */
export class Operations {
  /** After one of these, an empty answer does not mean that there was nothing to remember. */
  readonly refused: Rejection[] = [];
  /** The memories that an older statement was not allowed to change. */
  readonly outdated = new Set<string>();
  /** How many more refusals there have been than new operations after them. */
  private unanswered = 0;
  private hasAskedForDates = false;
  private readonly shown: ChunkPiece[];

  constructor(
    private readonly chunk: Chunk,
    private readonly cited: Omit<Citation, "messages">,
    private readonly proposal: Proposal,
  ) {
    this.shown = [...chunk.before, ...chunk.pieces];
  }

  add(operations: readonly unknown[]): Rejection[] {
    const targets = new Set<string>();
    const told = { outdated: new Set(this.outdated), dates: this.hasAskedForDates };
    const [held, refused] = [this.proposal.size, this.refused.length];
    const rejections = operations.flatMap((written, at): Rejection[] => {
      const rejection = (problem: string): Rejection => ({
        class: "invalid_operation",
        message: clip(`operations[${at}] ${problem}`, 400),
      });
      const { data, error } = OPERATION.safeParse(written);
      const base = data && data.op !== "create" ? this.proposal.asRead(data.id) : undefined;
      const issues = error?.issues.map(({ path, message }) => `${pathOf(path.map(String))} ${message}`.trim());
      let problem = data ? this.unfounded(data, base) : `is not valid: ${issues?.join("; ")}`;
      if (data && !problem) {
        const older = base && this.olderThan(base, data);
        if (older) this.outdated.add(base.id);
        // Nothing is lost when the newer statement stands, so a model that insists does not fail the chunk.
        if (older) return told.outdated.has(base.id) ? [] : [rejection(older)];
        problem = (told.dates ? undefined : this.undated(data, base)) ?? this.accept(data, targets);
      }
      if (!problem) return [];
      this.refused.push(rejection(problem));
      return [rejection(problem)];
    });
    this.unanswered = Math.max(this.unanswered - (this.proposal.size - held), this.refused.length - refused, 0);
    return rejections;
  }

  /** The refusals after which the model sent nothing new. */
  get dropped(): string[] {
    return this.unanswered ? this.refused.slice(-this.unanswered).map(({ message }) => message) : [];
  }

  private sourcesOf({ sources }: Operation): ChunkPiece[] {
    return this.shown.filter(({ index }) => sources.includes(index));
  }

  private timeOf(operation: Operation, read = isoTimeIn): string | undefined {
    const { time, about } = this.chunk.conversation;
    const times = this.sourcesOf(operation).flatMap((piece) => read(piece.time) ?? read(time) ?? read(about) ?? []);
    return times.sort().at(-1);
  }

  private unfounded(operation: Operation, base: Memory | undefined): string | undefined {
    const sources = this.sourcesOf(operation);
    const absent = operation.sources.find((cited) => !sources.some(({ index }) => index === cited));
    if (absent !== undefined) {
      const last = this.shown.at(-1)?.index ?? 0;
      return `cites message ${absent}, ${absent > last ? `and the last one is ${last}` : "which you were not shown"}`;
    }
    const hasOddDate = base && /\d{4}/.test(base.said ?? "") && !isoTimeIn(base.said);
    if (hasOddDate && this.timeOf(operation) && !this.onlyAdds(base, operation))
      return `would ${operation.op} ${base.id}, which may be newer: its \`said\` is not a date such as 2026-03-01. It can only be added to until a person corrects that`;
    const kind = (operation.op === "create" ? operation.kind : base?.kind) ?? "";
    if (!ABOUT_THE_USER.includes(kind) || sources.some((piece) => this.restsOnPerson(piece))) return undefined;
    return `would ${operation.op} a ${kind}, and cites no message that a person wrote. If no person said it, leave it out`;
  }

  /** A reply that follows a person at once will do too, since no tool's output has come between. */
  private restsOnPerson(piece: ChunkPiece): boolean {
    const isPersons = ({ role }: ChunkPiece) => !NO_PERSON.test(role);
    const partsOf = (message: number) => this.shown.filter(({ index }) => index === message);
    const [previous, own] = [partsOf(piece.index - 1), partsOf(piece.index)];
    const isDirectReply = previous.length > 0 && previous.every(isPersons) && !own.some(({ role }) => role === "tool");
    return isPersons(piece) || (piece.role === "assistant" && isDirectReply);
  }

  /** An older statement may add to a memory, and may take nothing from it. */
  private olderThan(base: Memory, operation: Operation): string | undefined {
    const [said, held] = [this.timeOf(operation), isoTimeIn(base.said)];
    const isOlder = said && held && isBefore(said, held);
    if (!isOlder && !this.wasOvertaken(base, operation)) return undefined;
    if (this.onlyAdds(base, operation)) return undefined;
    const cites = isOlder ? `messages of ${said}` : "earlier messages";
    return `cites ${cites}, and ${base.id} holds what was said later${isOlder ? `, on ${held}` : ""}. The newer statement wins: leave it out, or keep the title and the whole body and only add new sentences`;
  }

  private onlyAdds(base: Memory, operation: Operation): boolean {
    const [title, body] = [this.proposal.masked(base.title), this.proposal.masked(base.body)];
    return operation.op === "update" && (operation.title ?? title) === title && keepsAllOf(body, operation.body);
  }

  /** Within one conversation the order is known, with or without dates. */
  private wasOvertaken({ sources }: Memory, operation: Operation): boolean {
    const { transcript, conversation, messages = [] } = sources.at(-1) ?? {};
    const isSame = transcript === this.cited.transcript && conversation === this.cited.conversation;
    return Boolean(this.chunk.isRetry) && isSame && Math.max(...messages) > Math.max(...operation.sources);
  }

  /** Asked once, since "what was done yesterday" may be a habit and no day. */
  private undated(operation: Operation, base: Memory | undefined): string | undefined {
    if (operation.op === "delete" || (operation.op === "create" ? operation.kind : base?.kind) === "preference") return;
    const said = this.timeOf(operation, localTimeIn);
    const added = operation.body.split("\n").filter((line) => !base?.body.includes(line) && !/\b\d{4}\b/.test(line));
    const [words] = RELATIVE_DAY.exec(added.join("\n")) ?? [];
    if (!said || !words) return undefined;
    this.hasAskedForDates = true;
    return `says "${words}", which will be wrong when it is read. That was said on ${dayOf(said)}, and the day before was ${dayOf(said, -1)}. Give the date in its place`;
  }

  private accept(operation: Operation, targets: Set<string>): string | undefined {
    const messages = [...new Set(operation.sources)].sort((one, other) => one - other);
    return this.proposal.accept(
      operation,
      { citation: { ...this.cited, messages }, said: this.timeOf(operation) },
      targets,
    );
  }
}
