// The AI SDK, its provider packages and HTTP are real, and the model is scripted.
import { APICallError, jsonSchema, tool } from "ai";
import { describe, expect, it, onTestFinished } from "vitest";
import { FILE, LEAK, OMIT, runSdk, WRITE } from "../../test/support/ai-sdk.js";
import { scratchFolder } from "../../test/support/scratch.js";
import { openJournal } from "../journal/journal.js";
import { RecoveryError, unloopMiddleware } from "./index.js";

const refused = (message, status = 400, type = "invalid_request_error") => ({ status, error: { type, message } });
const STATUS = { calls: [{ name: "status" }] };

describe.each([
  { wire: "chat", mode: "stream" },
  { wire: "chat", mode: "generate" },
  { wire: "anthropic", mode: "stream" },
  { wire: "anthropic", mode: "generate" },
])("on $wire, with $mode", (way) => {
  it("climbs the ladder out of sight, counts every token, and leaves a history that the server accepts", async () => {
    const thinking = (step, at) => ({ ...step, reasoning: `Thought ${at}.` });
    const run = await runSdk(way, [OMIT, OMIT, { text: JSON.stringify(FILE) }, { text: "Done." }].map(thinking));
    expect(run).toMatchObject({ text: "Done.", writes: [FILE], usage: { inputTokens: 400, outputTokens: 40 } });
    expect(run.requests.map(({ choice }) => choice)).toEqual(["auto", "auto", "none", "auto"]);
    expect(new Set(run.requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
    const [, answer, ...rest] = run.requests[3].history;
    expect(rest).toHaveLength(1);
    if (way.wire === "chat") expect(answer.reasoning_content).toContain("Thought");
    else expect(answer.content).toMatchObject([{ type: "thinking", thinking: "Thought 0." }, { type: "tool_use" }]);
    expect(run.steps[0].providerMetadata.unloop.recoveries.at(-1)).toMatchObject({ remedy: "template_turn" });
    expect(run.steps[1].providerMetadata).not.toHaveProperty("unloop");
  });

  it("runs a leaked call and keeps its markup from the caller", async () => {
    const run = await runSdk(way, [`I'll write it.\n\n${LEAK}`, "Done."]);
    expect(run.writes).toEqual([FILE]);
    expect(run.steps.map(({ text }) => text)).toEqual(["I'll write it.", "Done."]);
  });

  it.each([
    ["blank text", { ...WRITE, text: "\n\n" }],
    ["no id", { calls: [{ ...WRITE.calls[0], id: undefined }] }],
    ["an id from another wire", { calls: [{ ...WRITE.calls[0], id: "functions.replace_file:0" }] }],
  ])("hands on a call with %s in a form that can be sent back", async (_, step) => {
    const run = await runSdk(way, [{ ...step, reasoning: "Only once." }, "Done."]);
    expect(run).toMatchObject({ text: "Done.", writes: [FILE] });
    expect(JSON.stringify(run.requests[1].history).match(/Only once/g)).toHaveLength(1);
    if (way.wire === "anthropic") expect(run.steps[0].toolCalls[0].toolCallId).toMatch(/^[\w-]+$/);
  });

  it("keeps the good call that came with a bad one", async () => {
    const other = { ...FILE, file_path: "other.css" };
    const both = { calls: [{ name: "replace_file", arguments: other }, ...OMIT.calls] };
    const run = await runSdk(way, [both, both, JSON.stringify(FILE), "Done."]);
    expect(run.writes).toEqual([other, FILE]);
  });

  it("ends a spent budget with an error that names the cause, which the SDK does not retry", async () => {
    const run = await runSdk(way, ({ choice }) => (choice === "none" ? "Sorry." : OMIT));
    expect(run.error).toBeInstanceOf(RecoveryError);
    expect(run.error.message).toMatch(/invalid_arguments: .*content.*6 times/);
    expect(run.requests).toHaveLength(6);
    expect(run.writes).toEqual([]);
  });

  it("does not let the SDK's retries multiply its own", async () => {
    const run = await runSdk(way, () => refused("Overloaded", 529, "overloaded_error"));
    expect(run.error.outcome.errors).toMatchObject([{ class: "provider_transient", count: 7 }]);
    expect(run.error.cause.statusCode).toBe(529);
    expect(run.requests).toHaveLength(7);
  });

  it.each([refused("invalid key", 401, "authentication_error"), refused("prompt is too long: 9000 tokens > 8000")])(
    "passes on the provider's own error for $error.message",
    async (step) => {
      const run = await runSdk(way, [step]);
      expect(APICallError.isInstance(run.error) && run.error.statusCode).toBe(step.status);
      expect(run.requests).toHaveLength(1);
    },
  );

  const cut = { calls: [{ name: "replace_file", arguments: '{"file_path": "a", "content": "bo' }], finish: "length" };

  it("raises a cap that the caller left open", async () => {
    const run = await runSdk(way, [cut, WRITE, "Done."]);
    expect(run.writes).toEqual([FILE]);
    expect(run.requests[1].cap).toBe((run.requests[0].cap ?? 4096) * 4);
  });

  it("never passes the caller's cap, and hands on text that ends at it", async () => {
    const run = await runSdk({ ...way, maxOutputTokens: 50 }, [cut, WRITE, { text: "I wro", finish: "length" }]);
    expect(run).toMatchObject({ writes: [FILE], text: "I wro", finishReason: "length" });
    expect(run.requests.map(({ cap }) => cap)).toEqual([50, 50, 50]);
    expect(run.requests[1].last).toContain("cut off");
  });

  it("makes no call when the caller allowed none", async () => {
    const run = await runSdk({ ...way, toolChoice: "none" }, [LEAK]);
    expect(run).toMatchObject({ text: LEAK, writes: [] });
  });

  it("insists on the call that the caller required", async () => {
    const toolChoice = { type: "tool", toolName: "replace_file" };
    const run = await runSdk({ ...way, toolChoice, stopWhen: undefined }, ["No.", STATUS, WRITE]);
    expect(run.steps[0].toolCalls).toMatchObject([{ toolName: "replace_file" }]);
    expect(run.requests.map(({ choice }) => choice)).toEqual(Array(3).fill("replace_file"));
  });
});

describe("loops", () => {
  it("are seen in the caller's history, warned of, and ended", async () => {
    const run = await runSdk({ wire: "anthropic" }, () => ({ ...STATUS, reasoning: "Again." }));
    expect(run.error.outcome.errors).toMatchObject([{ class: "no_progress", tool: "status" }]);
    expect(run.requests.map(({ last }) => last.includes("same result"))).toEqual([
      ...Array(3).fill(false),
      ...Array(5).fill(true),
    ]);
  });

  it("do not include polling", async () => {
    const run = await runSdk({ options: { pollingTools: ["status"] } }, ({ count }) => (count < 10 ? STATUS : "Done."));
    expect(run.text).toBe("Done.");
    expect(run.requests.some(({ last }) => last.includes("same result"))).toBe(false);
  });

  it("do not include screenshots that differ", async () => {
    let shots = 0;
    const toModelOutput = ({ output }) => ({
      type: "content",
      value: [{ type: "image-data", mediaType: "image/png", data: btoa(`shot ${output}`) }],
    });
    const tools = {
      status: tool({ inputSchema: jsonSchema({ type: "object" }), execute: () => ++shots, toModelOutput }),
    };
    const run = await runSdk({ tools }, ({ count }) => (count < 6 ? STATUS : "Done."));
    expect(run.text).toBe("Done.");
    expect(run.requests.some(({ last }) => last.includes("same result"))).toBe(false);
  });
});

describe("servers with demands", () => {
  it("gets an empty reasoning_content to one that wants the field on every call", async () => {
    const lacks = ({ history }) => history.some((turn) => turn.tool_calls && turn.reasoning_content === undefined);
    const run = await runSdk({}, (request) => {
      if (lacks(request)) return refused("The reasoning_content in the thinking mode must be passed back");
      return request.count === 1 ? LEAK : "Done.";
    });
    expect(run).toMatchObject({ text: "Done.", writes: [FILE] });
  });

  it("takes the tools away from one that ignores tool_choice", async () => {
    const run = await runSdk({}, ({ choice, count }) =>
      count > 4 ? "Done." : choice === "omit" ? JSON.stringify(FILE) : { ...OMIT, reasoning: "Hm." },
    );
    expect(run.requests[3].history[1].reasoning_content).toBe("Hm.");
    expect(run.requests.map(({ choice }) => choice)).toEqual(["auto", "auto", "none", "omit", "auto"]);
    expect(run.writes).toEqual([FILE]);
  });

  it("bridges a note for one whose roles must alternate", async () => {
    const run = await runSdk({ stopWhen: undefined }, ({ history, choice }) => {
      if (history.at(-1).role === "user" && history.at(-2)?.role === "tool") return refused("Unexpected role 'user'");
      return choice === "none" ? JSON.stringify(FILE) : OMIT;
    });
    expect(run.writes).toEqual([FILE]);
  });

  it("gives Gemini a stand-in signature for a call that it did not make", async () => {
    const run = await runSdk({ id: "gemini-3-pro" }, [LEAK, "Done."]);
    expect(run.requests[1].history[1].tool_calls[0].extra_content.google.thought_signature).toMatch(/^skip_/);
  });

  it("takes neither thinking beyond the cap nor a history pruned on request for a failure", async () => {
    const anthropic = {
      thinking: { type: "enabled", budgetTokens: 2000 },
      contextManagement: { edits: [{ type: "clear_tool_uses_20250919" }] },
    };
    const settings = { wire: "anthropic", maxOutputTokens: 100, prompt: "word ".repeat(9000) };
    const run = await runSdk({ ...settings, providerOptions: { anthropic } }, [
      { ...WRITE, usage: { input: 2000, output: 900 } },
      "Done.",
    ]);
    expect(run).toMatchObject({ text: "Done.", writes: [FILE] });
  });
});

describe("options", () => {
  it("report each call to the listeners and the journal", async () => {
    const journal = await openJournal({ home: scratchFolder() });
    onTestFinished(() => journal.close());
    const [events, outcomes] = [[], []];
    const listeners = { onEvent: ({ type }) => events.push(type), onOutcome: (outcome) => outcomes.push(outcome) };
    const policy = { invalid_arguments: { budget: 1 } };
    await runSdk({ options: { journal, label: "styles", policy, ...listeners } }, [OMIT, WRITE, OMIT, OMIT]);
    expect(events).toEqual(expect.arrayContaining(["request", "reply", "failure", "recovery"]));
    const stored = await Promise.all(outcomes.map(({ id }) => journal.readRun(id)));
    expect(stored.map(({ run }) => run)).toMatchObject([
      { kind: "ai-sdk", label: "styles", status: "succeeded", recoveries: 1 },
      { status: "failed", turns: 2 },
    ]);
  });

  it("keep a good reply when the journal breaks, and say so", async () => {
    const journal = { begin: () => ({ event() {}, end: () => Promise.reject(new Error("disk full")) }) };
    const run = await runSdk({ options: { journal } }, ["Done."]);
    expect(run.text).toBe("Done.");
    expect(run.steps[0].providerMetadata.unloop.errors[0].message).toContain("disk full");
  });

  it("can limit a call, and let an announcement stand", async () => {
    const limited = await runSdk({ options: { limits: { turns: 2 } } }, () => "Let me read the file.");
    expect(limited.error.outcome.errors.map((error) => error.class)).toEqual(["empty_reply", "limit"]);
    const chat = await runSdk({ options: { announcementsFail: false } }, ["Let me read the file."]);
    expect(chat.text).toBe("Let me read the file.");
  });

  it.each([
    [{ polling: ["a"] }, 'no option "polling"'],
    [{ pollingTools: "a" }, "a list of tool names"],
    [{ journal: Promise.resolve() }, "await openJournal()"],
    [{ policy: { cut_off: { budget: -1 } } }, "policy.cut_off"],
  ])("%j are refused at once", (options, reason) => {
    expect(() => unloopMiddleware(options)).toThrow(reason);
  });

  it("warn of a schema that cannot be checked, and let its calls through", async () => {
    const inputSchema = jsonSchema({ type: "object", properties: { job: { type: "string", pattern: "(" } } });
    const run = await runSdk({ tools: { status: tool({ inputSchema, execute: () => "ok" }) } }, [STATUS, "Done."]);
    expect(run.steps[0].toolResults).toHaveLength(1);
    expect(run.steps[0].warnings).toMatchObject([{ message: expect.stringContaining("cannot check calls of status") }]);
  });
});
