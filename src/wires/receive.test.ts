import { expect, test } from "vitest";
import { ChatDecoder } from "./chat/read-reply.js";
import { receive } from "./receive.js";

async function tapped(status, text) {
  const seen = [];
  const response = { status, header: () => undefined, read: async (onText) => onText(text) };
  await receive(response, new ChatDecoder({ onProgress() {} }, []), [], {
    onEvent: ({ data }, payload) => seen.push([data, payload]),
    onBody: (body, whole) => seen.push([body, whole]),
  });
  return seen;
}

test("a tap gets each event as it was spelled, with those that the decoder skips", async () => {
  expect(await tapped(200, 'data: {"a": 1.0}\n\nevent: ping\ndata: {}\n\ndata: [DONE]\n\n')).toEqual([
    ['{"a": 1.0}', { a: 1 }],
    ["{}", undefined],
    ["[DONE]", undefined],
  ]);
});

test("a tap gets a body that is no stream, whatever its status", async () => {
  expect(await tapped(200, '{"choices": []}')).toEqual([['{"choices": []}', { choices: [] }]]);
  expect(await tapped(502, "<h1>Bad Gateway</h1>")).toEqual([["<h1>Bad Gateway</h1>", undefined]]);
});
