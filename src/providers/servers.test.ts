import { afterEach, describe, expect, it, vi } from "vitest";
import { classesOf, desk, dsmlCall, NO_WAITING, NOTE, save, withoutBody } from "../../test/support/desk.js";
import { rawStream, startModelServer } from "../../test/support/model-server.js";
import { runAgent } from "../agent/run-agent.js";
import { openaiCompatible } from "./compatible.js";

async function play(script, options = {}, id = "scripted") {
  const { origin, requests } = await startModelServer(script);
  const { tools, ran } = desk();
  const model = openaiCompatible(id, { baseURL: `${origin}/v1`, ...options });
  return { outcome: await runAgent({ model, prompt: "Go.", tools, policy: NO_WAITING }), ran, requests };
}

const chunk = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });
const piece = (index, id, name, text) =>
  chunk({ role: "", tool_calls: [{ index, id, function: { name, arguments: text } }] });
const ending = (...events) =>
  rawStream(": keep-alive\n\n", { choices: [] }, ...events, chunk({ tool_calls: [] }, "stop"));
const [A, B] = ['{"line":"a"}', '{"line":"b"}'];
const none = undefined;

afterEach(() => vi.unstubAllEnvs());

describe("call deltas", () => {
  it.each([
    ["no index and no id", [piece(null, none, "shell", A), piece(null, none, "shell", ""), piece(null, none, none, B)]],
    ["one index for both", [piece(0, "x", "shell", A), piece(0, "y", "shell", B)]],
    ["one index and one id for both", [piece(0, "x", "shell", A), piece(0, "x", "shell", B)]],
    ["one index, and a name only once", [piece(0, none, "shell", A), piece(0, none, none, B)]],
    [
      "indexes from 1, interleaved",
      [
        piece(1, "x", "shell", '{"line"'),
        piece(2, "y", "shell", '{"line"'),
        piece(1, none, none, ':"a"}'),
        piece(2, none, none, ':"b"}'),
      ],
    ],
    [
      "ids and no index, interleaved",
      [
        piece(none, "x", "shell", '{"line"'),
        piece(none, "y", "shell", '{"line"'),
        piece(none, "x", none, ':"a"}'),
        piece(none, "y", none, ':"b"}'),
      ],
    ],
    [
      "blank ids and names later",
      [piece(0, "x", "shell", ""), piece(0, "", "", A), piece(1, "y", "shell", ""), piece(1, "", "", B)],
    ],
    [
      "the name in every chunk",
      [
        piece(0, none, "shell", '{"line":'),
        piece(0, none, "shell", '"a"}'),
        piece(0, none, "shell", ""),
        piece(1, none, "shell", B),
      ],
    ],
    [
      "a new id in every chunk",
      [
        piece(0, "w", "shell", '{"line":'),
        piece(0, "x", "shell", '"a"}'),
        piece(1, "y", "shell", '{"line":'),
        piece(1, "z", none, '"b"}'),
      ],
    ],
    [
      "a name that is late, or in pieces",
      [piece(0, "x", none, A), piece(0, none, "shell", ""), piece(1, "y", "sh", ""), piece(1, none, "ell", B)],
    ],
    ["a whole call sent again", [piece(0, "x", "shell", A), piece(0, "x", "shell", A), piece(1, "y", "shell", B)]],
    ["arguments as objects", [piece(0, "x", "shell", { line: "a" }), piece(1, "y", "shell", { line: "b" })]],
  ])("with %s give two calls", async (_, deltas) => {
    const { outcome, ran } = await play([ending(...deltas), "Done."]);
    expect(ran.map(({ values }) => values.line)).toEqual(["a", "b"]);
    expect(outcome.status).toBe("succeeded");
  });

  it("in the legacy field give a call", async () => {
    expect((await play([ending(chunk({ function_call: { name: "shell", arguments: A } })), "Done."])).ran).toHaveLength(
      1,
    );
  });

  it("are not run when one of them was lost", async () => {
    const { ran } = await play([
      ending(piece(0, "x", "shell", '{"line":"a'), "data: {broken\n\n", piece(0, none, none, 'c"}')),
      "Done.",
    ]);
    expect(ran).toEqual([]);
  });
});

it.each([
  ["insufficient_system_resource", "provider_transient"],
  ["error", "provider_transient"],
  ["function_call_filter: MALFORMED_FUNCTION_CALL", "empty_reply"],
  ["MAX_TOKENS", "cut_off"],
  ["sunspots", "unclassified"],
])("the finish reason %s is %s", async (finish, expected) => {
  expect(classesOf((await play([{ finish }, "Done."])).outcome.recoveries)).toEqual([expected]);
});

it("runs a call that came back as a 400", async () => {
  const error = {
    type: "tool_use_failed",
    message: "Failed to call a function.",
    failed_generation: dsmlCall("save", NOTE),
  };
  expect((await play([{ status: 400, error }, "Done."])).ran).toEqual([{ name: "save", values: NOTE }]);
});

describe("a named server", () => {
  const stuck = [withoutBody(), withoutBody(), JSON.stringify(NOTE), "Done."];
  const lastHistory = async (server) => (await play(stuck, { server })).requests.at(-1).history;
  const turnsWithCalls = async (server) => (await lastHistory(server)).filter((message) => message.tool_calls);

  it("ollama has its tools left out on a template turn", async () => {
    const { body } = (await play(stuck, { server: "ollama" })).requests[2];
    expect([body.tools, body.tool_choice]).toEqual([undefined, undefined]);
  });

  it("mistral gets short ids, and no user message straight after a result", async () => {
    const history = await lastHistory("mistral");
    expect(history.map(({ role }) => role).join()).not.toContain("tool,user");
    for (const { tool_call_id: id } of history.filter(({ role }) => role === "tool"))
      expect(id).toMatch(/^[a-z\d]{9}$/i);
  });

  it("deepseek and kimi get reasoning_content on every turn with calls, and kimi its own ids", async () => {
    expect((await turnsWithCalls("deepseek")).map((turn) => turn.reasoning_content)).toEqual(["", "", ""]);
    expect((await turnsWithCalls("kimi"))[2].tool_calls[0].id).toMatch(/^functions\.save:\d+$/);
  });

  it("gemini gets its signature back, and a stand-in for a call that it did not make", async () => {
    const signature = chunk({ tool_calls: [{ extra_content: { google: { thought_signature: "sig" } } }] });
    const { requests } = await play(
      [ending(piece(none, "x", "shell", A), signature), dsmlCall("save", NOTE), "Done."],
      { server: "gemini" },
    );
    const signatures = requests[2].history.flatMap(
      (message) => message.tool_calls?.[0].extra_content.google.thought_signature ?? [],
    );
    expect(signatures).toEqual(["sig", "skip_thought_signature_validator"]);
  });
});

it.each([
  [
    "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
    ({ body }) => body.max_completion_tokens && !body.max_tokens,
  ],
  ["Extra inputs are not permitted: stream_options", ({ body }) => !body.stream_options],
  [
    "The `reasoning_content` in the thinking mode must be passed back to the API.",
    ({ history }) => history[1].reasoning_content === "",
  ],
])("an unnamed server's quirk is learned from %j", async (message, isAdapted) => {
  const { requests } = await play([
    save(),
    { status: 400, error: { type: "invalid_request_error", message } },
    "Done.",
  ]);
  expect(requests.slice(1).map((request) => Boolean(isAdapted(request)))).toEqual([false, true]);
});

it("sends nothing of OpenAI's from the environment", async () => {
  for (const name of ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"])
    vi.stubEnv(name, "private");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-team: private");
  const { headers } = (await play(["Done."])).requests[0];
  expect(JSON.stringify(headers)).not.toContain("private");
  expect(headers.authorization).toBeUndefined();
});

describe("Claude through OpenRouter", () => {
  const claude = (script, options = {}) =>
    play(script, { server: "openrouter", ...options }, "anthropic/claude-sonnet-5.6");
  const detail = (more) => ({ type: "reasoning.text", format: "anthropic-claude-v1", index: 0, ...more });
  const thinks = (...details) =>
    ending(
      ...details.map((one) => chunk({ reasoning: one.text, reasoning_details: [one] })),
      piece(0, "x", "shell", A),
    );

  it("gets each thinking block back whole and signed", async () => {
    const sealed = { type: "reasoning.encrypted", data: "sealed" };
    const pieces = [
      { text: "One ", signature: "" },
      { text: "two." },
      { signature: "a" },
      { text: "Three.", signature: "b" },
    ];
    const { requests } = await claude([thinks(...pieces.map(detail), sealed), "Done."]);
    expect(requests[1].history[1].reasoning_details).toEqual([
      detail({ text: "One two.", signature: "a" }),
      detail({ text: "Three.", signature: "b" }),
      sealed,
    ]);
  });

  it("gets no thinking that lacks its signature, or whose signature it has refused", async () => {
    const unsigned = await claude([thinks(detail({ text: "Hm." })), "Done."]);
    const error = { message: "Provider returned error", metadata: { raw: "Invalid `signature` in `thinking` block" } };
    const refused = await claude([
      thinks(detail({ text: "Hm.", signature: "a" })),
      { status: 400, body: { error } },
      "Done.",
    ]);
    for (const { outcome, requests } of [unsigned, refused]) {
      expect(outcome.status).toBe("succeeded");
      expect(JSON.stringify(requests.at(-1).history)).not.toContain("Hm.");
    }
  });

  it("is cached, unless that is refused or turned off, and no other model is marked", async () => {
    const marks = async (run) => (await run).requests.map(({ body }) => body.cache_control);
    const refusal = { status: 400, error: { message: "cache_control is not supported" } };
    const hour = { type: "ephemeral", ttl: "1h" };
    expect(await marks(claude([refusal, "Done."]))).toEqual([{ type: "ephemeral" }, undefined]);
    expect(await marks(claude(["Done."], { extraBody: { cache_control: hour } }))).toEqual([hour]);
    expect(await marks(claude(["Done."], { quirks: { cachesClaude: false } }))).toEqual([undefined]);
    expect(await marks(play(["Done."], { server: "openrouter" }))).toEqual([undefined]);
  });
});
