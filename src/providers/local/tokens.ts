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

  /** Whether the template turns thinking off by closing it before the model starts to write. */
  get closesThinking(): boolean {
    const last = this.frameOf([{ role: "user" }]).at(-1);
    return typeof last === "object" && last.markup.trimEnd().endsWith("</think>");
  }

  /** The prompt for the model's next turn, which starts with `opening`. */
  of(turns: readonly PromptTurn[], opening: string): Token[] {
    const pieces = this.withSystemClosed(this.frameOf(turns), turns).flatMap((value): PromptPiece[] => {
      if (typeof value !== "string") return [value];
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

  /** The template's own text, with a slot for each turn. */
  private frameOf(turns: readonly Pick<PromptTurn, "role">[]): PromptPiece[] {
    const chatHistory = turns.map(
      ({ role }, at): ChatHistoryItem =>
        role === "model" ? { type: role, response: [slot(at)] } : { type: role, text: slot(at) },
    );
    const { contextText } = this.wrapper.generateContextState({
      chatHistory: [...chatHistory, { type: "model", response: [] }],
    });
    return contextText.values.map((value) => {
      if (typeof value === "string") return value;
      const written = value.toJSON();
      if (typeof written === "object" && written.type === "specialTokensText") return { markup: written.value };
      // A token that the library knows only by its role, such as BOS, has to be spelled.
      return { markup: this.model.detokenize(value.tokenize(this.model.tokenizer), true) };
    });
  }

  /** SmolLM3's template ends the system turn only when it is given the tools itself, and no template here is. */
  private withSystemClosed(frame: PromptPiece[], turns: readonly PromptTurn[]): PromptPiece[] {
    const at = frame.indexOf(slot(0)) + 1;
    const [afterSystem, , afterUser] = frame.slice(at);
    if (!at || turns[0]?.role !== "system" || typeof afterSystem !== "object" || typeof afterUser !== "object")
      return frame;
    const controlsIn = (markup: string) =>
      this.ofMarkup(markup).filter((token) => this.model.getTokenAttributes(token).control);
    const [[next], [end, opener]] = [controlsIn(afterSystem.markup), controlsIn(afterUser.markup)];
    if (next === undefined || next !== opener || end === undefined || !this.model.isEogToken(end)) return frame;
    const [opening, ending] = [this.model.detokenize([next], true), this.model.detokenize([end], true)];
    return frame.with(at, { markup: afterSystem.markup.replace(opening, () => `${ending}\n${opening}`) });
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
