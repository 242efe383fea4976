import type { ChatHistoryItem, ChatWrapper, LlamaModel, Token } from "node-llama-cpp";
import type { PromptPiece, PromptTurn } from "./prompt.js";

/** Stands for a turn's content while the chat template is rendered, so that the template never sees that content. */
const slot = (at: number): string => `\ue000${at}\ue001`;
const SLOT = /\ue000(\d+)\ue001/;

/** Turns a conversation into tokens, in the frame of the model's own chat template. */
export class PromptTokens {
  private readonly spellings = new Map<Token, Token[]>();

  constructor(
    private readonly model: LlamaModel,
    private readonly wrapper: ChatWrapper,
  ) {}

  /** The prompt for the model's next turn, which starts with `opening`. */
  of(turns: readonly PromptTurn[], opening: string): Token[] {
    const chatHistory = turns.map(
      ({ role }, at): ChatHistoryItem =>
        role === "model" ? { type: role, response: [slot(at)] } : { type: role, text: slot(at) },
    );
    const { contextText } = this.wrapper.generateContextState({
      chatHistory: [...chatHistory, { type: "model", response: [] }],
    });
    const pieces = contextText.values.flatMap((value): PromptPiece[] => {
      if (typeof value !== "string")
        return [{ markup: this.model.detokenize(value.tokenize(this.model.tokenizer, true), true) }];
      return value.split(SLOT).flatMap((part, at) => (at % 2 ? (turns[Number(part)]?.pieces ?? []) : [part]));
    });
    const tokens = joinTexts([...pieces, { markup: opening }]).flatMap((piece) =>
      typeof piece === "string" ? this.ofText(piece) : this.ofMarkup(piece.markup),
    );
    const { bos, shouldPrependBosToken } = this.model.tokens;
    return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
  }

  ofMarkup(markup: string): Token[] {
    return this.model.tokenize(markup, true, "trimLeadingSpace");
  }

  /** llama.cpp reads added tokens such as `</tool_response>` out of any text, so those are spelled out again. */
  private ofText(text: string): Token[] {
    return this.plain(text).flatMap((token) => {
      const spelling = this.spellings.get(token) ?? this.spell(token);
      this.spellings.set(token, spelling);
      return spelling;
    });
  }

  private spell(token: Token): Token[] {
    const { userDefined, control } = this.model.getTokenAttributes(token);
    const text = userDefined || control ? this.model.detokenize([token], true) : "";
    return text.trim().length > 1 ? [text.slice(0, 1), text.slice(1)].flatMap((half) => this.plain(half)) : [token];
  }

  private plain(text: string): Token[] {
    return this.model.tokenize(text, false, "trimLeadingSpace");
  }
}

/** Text is tokenized in whole stretches, as it was in training. */
function joinTexts(pieces: PromptPiece[]): PromptPiece[] {
  const joined: PromptPiece[] = [];
  for (const piece of pieces) {
    const last = joined.at(-1);
    if (typeof piece === "string" && typeof last === "string") joined[joined.length - 1] = last + piece;
    else joined.push(piece);
  }
  return joined;
}
