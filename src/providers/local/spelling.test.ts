import { expect, test } from "vitest";
import { textOfTokens } from "./spelling.js";

test("a byte-level vocabulary keeps the space before punctuation, and its characters may span tokens", () => {
  const tokens = ["cd", "Ġ..", "Ċ", "cafÃ", "©", "Ġ!=", "<｜end｜>"];
  const model = {
    fileInfo: { metadata: { tokenizer: { ggml: { model: "gpt2", tokens } } } },
    getTokenAttributes: (token) => ({ control: token === 6 }),
  };
  expect(textOfTokens(model, [...tokens.keys()], [])).toBe("cd ..\ncafé !=<｜end｜>");
  expect(textOfTokens(model, [3], [])).toBe("caf\ufffd");
});
