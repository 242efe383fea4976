import { sizeOf } from "../conversation/estimate.js";
import { callsOf, type Message, type Reply, textOf } from "../conversation/messages.js";
import type { Finding, RequestPlan } from "../recovery/state.js";

/** No real window is smaller. */
const SMALLEST_WINDOW = 2000;
/** Text never has this many characters to a token, so only a count that low is worth counting the words for. */
const SUSPECT_CHARACTERS_A_TOKEN = 8;
/** A router may pass two requests to servers that count a little differently. */
const SLACK = 0.02;

/** In a script that has no spaces, three characters count as a word. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,3}|[\p{L}\p{N}]+/gu;

/** A request whose count of input tokens was in keeping with what it held. */
interface InputBaseline {
  messages: number;
  tokens: number;
  /** What else decides the count: whether tools were sent, and how. */
  form: string;
}

/**
 * Sees that a server has dropped the start of the history, as Ollama does without a word, after which the model answers
 * from what is left. A history only grows, so its count of tokens must grow with it.
 */
export class InputWatch {
  private history: readonly Message[] | undefined;
  private whole = new Extent(0);
  private added = new Extent(0);
  private baseline: InputBaseline | undefined;
  private hasGrown = false;
  /** Output tokens of the replies that had reasoning, which a chat template may leave out of a later request. */
  private reasoning = { sinceUser: 0, lastTwo: [0, 0] };

  droppedFrom(messages: readonly Message[], reply: Reply, plan?: RequestPlan): Finding | undefined {
    if (!reply.usage) return undefined;
    // A compaction makes a new list.
    if (messages !== this.history) [this.history, this.whole, this.baseline] = [messages, new Extent(0), undefined];
    const { inputTokens: tokens, outputTokens } = reply.usage;
    const now = { messages: messages.length, tokens, form: JSON.stringify([plan?.choice, plan?.adaptations]) };
    const fits =
      (tokens >= SMALLEST_WINDOW && this.shareOfWhole(messages, tokens)) || this.shareByGrowth(messages, now);
    // A provider's own tools take turns inside one request, and each adds to its count.
    if (reply.parts.some(({ type }) => type === "opaque")) this.baseline = undefined;
    const thought = reply.parts.some(({ type }) => type === "reasoning") ? outputTokens : 0;
    const { sinceUser, lastTwo } = this.reasoning;
    this.reasoning = { sinceUser: sinceUser + thought, lastTwo: [lastTwo[1] ?? 0, thought] };
    if (!fits) return undefined;
    const message = `the server read only ${tokens} tokens of a longer history, and dropped the rest`;
    return { class: "context_overflow", kind: "overflow", message, fits };
  }

  private shareOfWhole(messages: readonly Message[], tokens: number): number | undefined {
    const least = this.whole.leastTokens(messages, tokens);
    return tokens < least ? tokens / (least * 2) : undefined;
  }

  private shareByGrowth(messages: readonly Message[], now: InputBaseline): number | undefined {
    const { baseline, added, reasoning } = this;
    // Some servers report one figure whatever they are sent.
    const isConstant = !this.hasGrown && now.tokens === baseline?.tokens;
    if (baseline?.form !== now.form || isConstant) return this.advance(now, false);
    const growth = now.tokens - baseline.tokens;
    const least = added.leastTokens(messages, growth);
    const hasUser = added.hasUser;
    if (growth >= least) return this.advance(now, hasUser, growth > 0);
    const expected = baseline.tokens + least * 3;
    const leftOut = hasUser ? reasoning.sinceUser : (reasoning.lastTwo[0] ?? 0);
    const isShort = growth + leftOut + baseline.tokens * SLACK < least;
    const couldBeFull = expected >= SMALLEST_WINDOW && Math.max(baseline.tokens, now.tokens) >= SMALLEST_WINDOW / 2;
    if (isShort && couldBeFull) return Math.max(baseline.tokens, now.tokens) / Math.max(expected, now.tokens);
    // A small shortfall is left to add up, unless reasoning explains it.
    return leftOut ? this.advance(now, hasUser) : undefined;
  }

  private advance(now: InputBaseline, hasUser: boolean, grew = false): undefined {
    [this.baseline, this.added] = [now, new Extent(now.messages)];
    this.hasGrown ||= grew;
    if (hasUser) this.reasoning = { ...this.reasoning, sinceUser: 0 };
    return undefined;
  }
}

/** The size of the messages from one position on. Each is measured once, and its words are counted only if need be. */
class Extent {
  hasUser = false;
  private characters = 0;
  private words = 0;
  private measured: number;
  private counted: number;

  constructor(from: number) {
    this.measured = this.counted = from;
  }

  /** Half a token a word, which no tokenizer goes under; or 0, when `reported` is plainly enough. */
  leastTokens(messages: readonly Message[], reported: number): number {
    for (const message of messages.slice(this.measured)) {
      this.characters += sizeOf(message);
      this.hasUser ||= message.role === "user";
    }
    this.measured = messages.length;
    if (this.characters < reported * SUSPECT_CHARACTERS_A_TOKEN) return 0;
    for (const message of messages.slice(this.counted)) this.words += wordsIn(message);
    this.counted = messages.length;
    return this.words / 2;
  }
}

function wordsIn(message: Message): number {
  const texts =
    message.role === "assistant"
      ? [textOf(message.parts), ...callsOf(message).map((call) => JSON.stringify(call.arguments))]
      : message.role === "tool"
        ? message.results.map((result) => result.content)
        : [message.text];
  return texts.reduce((sum, text) => sum + (text.match(WORD)?.length ?? 0), 0);
}
