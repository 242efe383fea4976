import type { LlamaModel, Token } from "node-llama-cpp";

const isPrintable = (byte: number): boolean => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
/** A byte-level vocabulary writes these bytes as the characters from U+0100 on, and every other byte as itself. */
const UNPRINTABLE = Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => !isPrintable(byte));

const bytesOf = (entry: string): Buffer =>
  Buffer.from([...entry].map((character) => UNPRINTABLE[character.charCodeAt(0) - 256] ?? character.charCodeAt(0)));

/**
 * The text of tokens that follow `previous`. For the vocabularies of SmolLM3 and Llama 3, llama.cpp's own function takes
 * out the space before punctuation, and so turns `git add .` into `git add.`.
 */
export function textOfTokens(model: LlamaModel, tokens: Token[], previous: Token[]): string {
  const vocabulary = model.fileInfo.metadata.tokenizer.ggml;
  if (vocabulary.model !== "gpt2") return model.detokenize(tokens, true, previous);
  const pieces = tokens.map((token) => {
    const { control, userDefined } = model.getTokenAttributes(token);
    const entry = vocabulary.tokens[token] ?? "";
    return control || userDefined ? Buffer.from(entry) : bytesOf(entry);
  });
  return Buffer.concat(pieces).toString();
}
