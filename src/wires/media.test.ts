// Images and files, on every wire and through the AI SDK, over real HTTP.
import { describe, expect, it, vi } from "vitest";
import { startModelServer } from "../../test/support/model-server.js";
import { modelOn } from "../../test/support/models.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { fromAiSdk } from "../ai-sdk/index.js";
import { local } from "../providers/local/model.js";
import { recordModel, replayModel } from "../providers/recording.js";

const base64 = (text) => Buffer.from(text).toString("base64");
const PICTURE = { type: "image", mediaType: "image/png", data: base64("the bytes of a picture") };
const REPORT = { type: "file", mediaType: "application/pdf", name: "report.pdf", data: base64("%PDF-1.7 report") };
const LOOK = { type: "text", text: "Look." };

const asking = (...media) => [{ role: "user", text: "Look.", parts: [LOOK, ...media] }];
const returning = (media, isError = false) => [
  { role: "user", text: "Go." },
  { role: "assistant", parts: ["a", "b"].map((id) => ({ type: "call", id, name: "shoot", arguments: {} })) },
  {
    role: "tool",
    results: [
      { id: "a", name: "shoot", content: "Look.", parts: [LOOK, ...media], isError },
      { id: "b", name: "shoot", content: "Nothing.", isError: false },
    ],
  },
];
const send = (model, messages) =>
  model.send(
    { messages, tools: [], choice: "auto", adaptations: [], maxTokens: 99 },
    { signal: new AbortController().signal, onDelta() {} },
  );

async function sent(wire, messages, step = "Seen.", options = {}) {
  const server = await startModelServer([step]);
  const result = await send(modelOn(wire, server, options), messages);
  return { result, history: server.requests[0]?.history };
}

/** The objects that hold this text in a field of their own, or in that of their source. */
function holdersOf(text, value) {
  if (typeof value !== "object" || !value) return [];
  const fields = [value, value.source, value.image_url, value.file].flatMap((part) => Object.values(part ?? {}));
  const holds = fields.some((field) => typeof field === "string" && field.includes(text));
  return holds ? [value] : Object.values(value).flatMap((child) => holdersOf(text, child));
}

const [PICTURE_URL, REPORT_URL] = [PICTURE, REPORT].map(({ mediaType, data }) => `data:${mediaType};base64,${data}`);
const FORMS = {
  anthropic: [
    { type: "image", source: { type: "base64", media_type: "image/png", data: PICTURE.data } },
    {
      type: "document",
      title: "report.pdf",
      source: { type: "base64", media_type: "application/pdf", data: REPORT.data },
    },
  ],
  responses: [
    { type: "input_image", image_url: PICTURE_URL, detail: "auto" },
    { type: "input_file", filename: "report.pdf", file_data: REPORT_URL },
  ],
  chat: [
    { type: "image_url", image_url: { url: PICTURE_URL } },
    { type: "file", file: { filename: "report.pdf", file_data: REPORT_URL } },
  ],
};

describe.each(["anthropic", "responses", "chat", "sdk anthropic", "sdk chat"])("on %s", (wire) => {
  const forms = FORMS[wire.replace("sdk ", "")];

  it.each([
    ["a prompt", asking(PICTURE, REPORT)],
    ["a result", returning([PICTURE, REPORT])],
    ["an error", returning([PICTURE, REPORT], true)],
  ])("the media of %s are sent once, in the wire's own form", async (_, messages) => {
    const { result, history } = await sent(wire, messages);
    expect(result.type).toBe("reply");
    expect([PICTURE, REPORT].flatMap(({ data }) => holdersOf(data, history))).toEqual(forms);
    expect(JSON.stringify(history).match(/Look\./g)).toHaveLength(1);
  });

  it("sends a picture by its URL, a picture in a file as a picture, and a file of text as its text", async () => {
    const linked = { type: "image", mediaType: "image/png", url: "https://example.com/a.png" };
    const table = { type: "file", mediaType: "text/csv; charset=utf-8", name: "a.csv", data: base64("潮,1") };
    const { history } = await sent(wire, asking(linked, { ...PICTURE, type: "file" }, table));
    expect(holdersOf(linked.url, history)).toMatchObject([{ type: forms[0].type }]);
    expect(holdersOf(PICTURE.data, history)).toEqual([forms[0]]);
    expect(holdersOf("潮,1", history)).toMatchObject([{ text: 'The file "a.csv":\n潮,1' }]);
  });

  it.each([
    [{ ...REPORT, name: "a.zip", mediaType: "application/zip" }, 'the file "a.zip" (application/zip)'],
    [{ type: "file", mediaType: "text/plain", data: "/w==" }, "a file (text/plain): its text is not in UTF-8"],
  ])("sends nothing for a file that it has no form for: %#", async (file, words) => {
    for (const messages of [asking(file), returning([file])]) {
      const { result, history } = await sent(wire, messages);
      expect(result).toMatchObject({
        kind: "fatal",
        message: expect.stringContaining(`this model cannot take ${words}`),
      });
      expect(history).toBeUndefined();
    }
  });

  it("does not take a 500 about images for an outage", async () => {
    const message = "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj";
    const { result } = await sent(wire, returning([PICTURE]), {
      status: 500,
      error: { type: "server_error", message },
    });
    expect(result).toMatchObject({ kind: "fatal", message: `this model cannot take images: HTTP 500: ${message}` });
  });
});

const THE_REPORT = 'the file "report.pdf" (application/pdf)';

it.each([
  ["OpenAI", 400, "Invalid content type. image_url is only supported by certain models.", "images"],
  [
    "DeepSeek",
    400,
    "Failed to deserialize the JSON body: messages[1]: unknown variant `image_url`, expected `text`",
    "images",
  ],
  ["OpenRouter", 404, "No endpoints found that support image input", "images"],
  ["vLLM", 400, "qwen3 is not a multimodal model", "images"],
  ["vLLM", 501, "Unknown part type: file", THE_REPORT],
  ["Ollama", 500, "this model is missing data required for image input", "images"],
  ["Ollama", 400, "this model does not support image input", "images"],
  ["llama.cpp", 500, "unsupported content[].type", `images or ${THE_REPORT}`],
  ["Anthropic", 400, "messages.1.content.1.image.source.base64: image exceeds 5 MB maximum", "one of the images"],
])("says what %s means by %s %s", async (_, status, message, subject) => {
  const { result } = await sent("chat", asking(PICTURE, REPORT), { status, body: { error: { message } } });
  expect(result).toMatchObject({
    kind: "fatal",
    message: `this model cannot take ${subject}: HTTP ${status}: ${message}`,
  });
});

it.each([
  [asking(PICTURE), 404, "The model `llama-vision` does not exist. See https://example.com/images."],
  [asking(PICTURE), 503, "The image service is overloaded"],
  [asking(), 400, "image_generation is not allowed"],
])("does not blame the media for another error: %#", async (messages, status, message) => {
  const { result } = await sent("chat", messages, { status, body: { error: { message } } }, { id: "llama-vision" });
  expect(result.message).toBe(`HTTP ${status}: ${message}`);
});

it("tags a file's data for a model of AI SDK 7", async () => {
  const doStream = vi.fn().mockRejectedValue(new Error("Enough."));
  const linked = { type: "image", mediaType: "image/png", url: "https://example.com/a.png" };
  await send(fromAiSdk({ specificationVersion: "v4", provider: "p", modelId: "m", doStream }), asking(PICTURE, linked));
  expect(doStream.mock.calls[0][0].prompt[0].content.map(({ data }) => data)).toEqual([
    undefined,
    { type: "data", data: PICTURE.data },
    { type: "url", url: new URL(linked.url) },
  ]);
});

it("refuses a picture for a local model before it is loaded", async () => {
  vi.stubEnv("HF_ENDPOINT", (await startModelServer([])).origin);
  const result = await send(local(undefined, { folder: scratchFolder() }), returning([PICTURE]));
  vi.unstubAllEnvs();
  expect(result).toMatchObject({ kind: "fatal", message: expect.stringMatching(/^this model cannot take an image/) });
});

it("records and replays a request with a picture, and keeps none of its bytes", async () => {
  const model = recordModel(modelOn("chat", await startModelServer(["Seen."])));
  const reply = await send(model, asking(PICTURE));
  expect(await send(replayModel(model.recording), asking(PICTURE))).toEqual(reply);
  expect(JSON.stringify(model.recording)).not.toContain(PICTURE.data);
});
