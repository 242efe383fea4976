import { compact, sizeOf } from "../recovery/compaction.js";
import { callsOf, type Message, textOf } from "../recovery/messages.js";

/** No real window is smaller, and a server that drops input still reports about a window's worth. */
const SMALLEST_WINDOW = 2000;
const SUSPECT_CHARACTERS_A_TOKEN = 8;

/** A run's messages, with the totals that would otherwise be recomputed on every turn. */
export class History {
  messages: Message[] = [];
  readonly callIds = new Set<string>();
  private size = 0;
  /** How many of the messages have been measured, and how many have had their words counted. */
  private measured = 0;
  private readonly words = { messages: 0, count: 0 };

  /** `task` is the text of the user message that compaction must keep whole. */
  constructor(
    messages: readonly Message[],
    private readonly task: string | undefined,
  ) {
    for (const message of messages) this.append(message);
  }

  append(message: Message): void {
    this.messages.push(message);
    if (message.role === "assistant") for (const { id } of callsOf(message)) this.callIds.add(id);
  }

  get characters(): number {
    for (const message of this.messages.slice(this.measured)) this.size += sizeOf(message);
    this.measured = this.messages.length;
    return this.size;
  }

  compact(share: number): boolean {
    const pinned = this.messages.find(
      (message) => message.role === "user" && (this.task ?? message.text) === message.text,
    );
    const compacted = compact(this.messages, pinned, share);
    if (!compacted) return false;
    // Copies, because a codec's cached encoding of a message may depend on the one before it.
    this.messages = compacted.map((message) => ({ ...message }));
    [this.size, this.measured, this.words.messages, this.words.count] = [0, 0, 0, 0];
    return true;
  }

  /**
   * The share of the history that a server read, when it reports fewer than half as many tokens as there are words.
   * Ollama drops old messages without a word, and the model then answers from what is left.
   */
  shareSilentlyKept(inputTokens: number): number | undefined {
    if (inputTokens < SMALLEST_WINDOW || this.characters < inputTokens * SUSPECT_CHARACTERS_A_TOKEN) return undefined;
    for (const message of this.messages.slice(this.words.messages)) this.words.count += wordsIn(message);
    this.words.messages = this.messages.length;
    return inputTokens < this.words.count / 2 ? inputTokens / this.words.count : undefined;
  }
}

function wordsIn(message: Message): number {
  const texts =
    message.role === "tool"
      ? message.results.map((result) => result.content)
      : [message.role === "user" ? message.text : textOf(message.parts)];
  return texts.reduce((sum, text) => sum + (text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0), 0);
}
