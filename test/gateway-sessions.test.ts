// What an agent's whole session needs of the gateway, beyond one good reply.
import { describe, expect, test } from "vitest";
import { recordingOf } from "../src/review/replay/export-run.js";
import { replay } from "../src/review/replay/replay.js";
import {
  bodyFor,
  conversation,
  fill,
  gatewayAt,
  gatewayFor,
  LEAK,
  MODES,
  post,
  rawServer,
  slip,
  WIRE_NAMES,
  write,
} from "./support/gateway.js";

const stuck = ({ choice }) => (choice === "none" ? "No." : slip({ text: "Now." }));
const busy = { status: 503, error: { type: "overloaded_error", message: "Busy" } };

test.each(MODES)(
  "$wire, streamed: $stream: silence after a tool has run is handed on, and is no success",
  async (mode) => {
    const { url, runs } = await gatewayFor(({ count }) => (count === 1 ? write() : {}));
    const { ask } = conversation(url, mode);
    await ask();
    expect(await ask()).toMatchObject({ text: "", calls: [], tokens: 110 });
    expect((await runs())[1].outcome).toMatchObject({ status: "partial", errors: [{ class: "empty_reply" }] });
  },
);

describe.each(WIRE_NAMES)("a %s client that sends a failed request again", (wire) => {
  async function statusesOf(url, bodies) {
    const statuses = [];
    for (const fields of bodies) {
      const response = await post(url, wire, bodyFor(wire, fields));
      statuses.push(/"error":\{/.test(await response.text()) ? `error ${response.status}` : "ok");
    }
    return statuses;
  }
  const [streamed, whole] = [{ stream: true }, { stream: false }];

  test("pays for one more turn, and gets a status that it does not retry", async () => {
    const { url, requests } = await gatewayFor(stuck);
    const statuses = await statusesOf(url, [streamed, streamed, whole, streamed]);
    expect([statuses, requests.length]).toEqual([["error 200", "error 400", "error 400", "error 400"], 7]);
    await statusesOf(url, [{ model: "other" }]);
    expect(requests).toHaveLength(13);
  });

  test("is served if that turn is good", async () => {
    const { url } = await gatewayFor((request) => (request.count > 6 ? write() : stuck(request)));
    expect(await statusesOf(url, [streamed, streamed, streamed])).toEqual(["error 200", "ok", "ok"]);
  });

  test("asks a server that is down once each time, until it is back", async () => {
    let isDown = true;
    const { url, requests } = await gatewayFor(() => (isDown ? busy : "Hello."));
    await statusesOf(url, [whole]);
    const ladder = requests.length;
    expect(await statusesOf(url, [whole, whole])).toEqual(["error 503", "error 503"]);
    isDown = false;
    expect([await statusesOf(url, [whole]), requests.length]).toEqual([["ok"], ladder + 3]);
  });
});

test("a retry that ends in what the failed stream had said is known for one, and is no prefill", async () => {
  const { url, requests } = await gatewayFor(stuck, { upstreamWire: "messages" });
  const body = bodyFor("responses", { stream: true });
  await (await post(url, "responses", body)).text();
  body.input.push({ role: "assistant", content: "Now." });
  expect([(await post(url, "responses", body)).status, requests.length]).toEqual([400, 7]);
});

test("a model request on an unknown path passes whole, and is named once", async () => {
  const { origin } = await rawServer((response, body) => response.end(body));
  const { url, lines } = await gatewayAt(origin);
  const asking = JSON.stringify({ contents: [{ parts: [{ text: "x".repeat(300_000) }] }] });
  for (const [path, body] of [
    ["/v1beta/models/m:generateContent?key=secret", asking],
    ["/v1beta/models/m:generateContent", asking],
    ["/v1/embeddings", '{"input": "x"}'],
    ["/v1/messages/count_tokens", '{"messages": []}'],
  ])
    expect(await (await fetch(url + path, { method: "POST", body })).text()).toBe(body);
  expect(lines).toEqual([expect.stringMatching(/^requests to \/v1beta\/models\/m:generateContent seem/)]);
});

test.each([
  ['{"path": "a"}', "succeeded"],
  ['Sure! {"pa', "partial"],
])("%s in answer to a request for JSON is handed on, and has %s", async (text, status) => {
  const { url, runs } = await gatewayFor([text]);
  const { ask } = conversation(url, { wire: "chat" }, { response_format: { type: "json_object" } }, {});
  expect([(await ask()).text, (await runs())[0].run.status]).toEqual([text, status]);
});

test("a second call that the client does not allow is left out, with a doubt", async () => {
  const { url, runs } = await gatewayFor([{ calls: [...write().calls, { name: "read", arguments: { path: "b" } }] }], {
    upstreamWire: "messages",
  });
  expect((await conversation(url, { wire: "chat" }, { parallel_tool_calls: false }).ask()).calls).toHaveLength(1);
  expect((await runs())[0].outcome.doubts).toMatchObject([{ kind: "unrun_call" }]);
});

const RUNS = {
  "a ladder": { script: [slip(), slip(), fill()] },
  "a spent budget": { script: stuck },
  "a leaked call": { script: [LEAK] },
  "an announcement": { script: ["Let me read the file."] },
  "cut text": { script: [{ text: "Once upon", finish: "length" }] },
  "a cut call": { script: [write('{"path": "a', { finish: "length" }), write()], fields: { max_tokens: 900 } },
  "a required call": { script: ["No need.", write()], fields: { tool_choice: "required" } },
  "markup with no tools": { script: [LEAK], fields: { tool_choice: "none" } },
  "JSON that looks like a call": {
    script: [fill()],
    fields: { response_format: { type: "json_schema", json_schema: { schema: {} } } },
  },
  "a refusal": { script: [{ text: "I cannot", finish: "refusal" }] },
  "an outage": { script: () => busy },
  "a quiet ending": { script: ({ count }) => (count === 1 ? write() : {}), asks: 2 },
  "a loop": { script: () => write(), asks: 8 },
  "a wait": { script: () => write(), asks: 5, options: { pollingTools: ["write"] } },
  "a turn limit": { script: stuck, options: { limits: { turns: 2 } } },
};

describe.each([undefined, "messages"])("an exported run, with the upstream's wire %s", (upstreamWire) => {
  test.each(Object.entries(RUNS))(
    "replays with no difference: %s",
    async (_, { script, fields, options, asks = 1 }) => {
      const { url, runs } = await gatewayFor(script, { ...options, upstreamWire, keepBodies: true });
      const { ask } = conversation(url, { wire: "chat", stream: true }, fields);
      for (let round = 0; round < asks; round++) await ask().catch(() => {});
      const stored = await runs();
      expect(stored).toHaveLength(asks);
      for (const run of stored) {
        const recording = recordingOf(run);
        expect(await replay(recording)).toEqual({ steps: recording.run.steps, status: run.run.status });
      }
    },
  );
});
