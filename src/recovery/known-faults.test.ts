// The ways in which agent loops are known to break, as far as the model is to blame. The wires have their own tests.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import {
  call,
  classesOf,
  dsmlCall,
  FACTS,
  NOTE,
  object,
  play,
  remediesOf,
  STRING,
  save,
} from "../../test/support/desk.js";
import { defineTool } from "../agent/tool.js";

const saved = [{ name: "save", values: NOTE }];
const json = JSON.stringify(NOTE);

describe("a reply that ran out of room", () => {
  const onlyPath = save({ path: NOTE.path }, { finish: "length" });

  it("is not taken for a missing value: the cap rises, then smaller calls are asked for", async () => {
    const { outcome, requests, told } = await play([onlyPath, onlyPath, save(), "Done."], {
      traits: { maxTokens: 1000 },
    });
    expect(requests.map(({ maxTokens }) => maxTokens)).toEqual([1000, 4000, 4000, 4000]);
    expect(requests[1].messages).toHaveLength(1);
    expect(told(3)).toMatch(/cut off.*smaller/);
    expect(remediesOf(outcome)).toEqual(["cut_off raise_cap", "cut_off ask_smaller"]);
  });

  it("goes straight to asking when the cap cannot rise", async () => {
    const { told } = await play([onlyPath, save(), "Done."], { traits: { maxTokens: 1000, maxTokensCeiling: 1000 } });
    expect(told(2)).toContain("cut off");
  });

  it.each([
    ["inside a string", save('{"path": "a", "body": "hal')],
    ["inside a list", call("find", '{"words": "a", "labels": ["b", "c"')],
    ["before its last brace", save(json.slice(0, -1))],
    ["under a normal finish", save('{"path": "a", "body": "hal', { finish: "stop" })],
    [
      "with valid arguments, at the cap",
      save({ path: "a", body: "hal" }, { usage: { inputTokens: 1, outputTokens: 8192 } }),
    ],
    [
      "after a whole call",
      {
        calls: [
          { name: "shell", arguments: { line: "ls" } },
          { name: "save", arguments: "{" },
        ],
      },
    ],
  ])("runs nothing when it ends %s", async (_, cut) => {
    const { outcome, ran } = await play([cut, save(), "Done."]);
    expect(ran).toEqual(saved);
    expect(classesOf(outcome.recoveries)).toEqual(["cut_off"]);
  });

  it("is no success when the model then only claims the write", async () => {
    expect((await play([onlyPath, "Saved.", "Saved."])).outcome.status).toBe("partial");
  });
});

describe("a slip with one meaning", () => {
  it.each([
    ["arguments encoded twice", save(JSON.stringify(json))],
    ["raw line breaks", save(json.replace("\\n", "\n"))],
    ["a trailing comma", save(json.replace("}", ",}"))],
    ["single quotes", save(`{'path': '${NOTE.path}', 'body': 'High water at "six".\\n'}`)],
    ["a brace too many", save(`${json}}`)],
    ["an end token", save(`${json}\n</tool_call>`)],
    ["an empty object first", save(`{}${json}`)],
    ["the same object twice", save(json + json)],
    ["an envelope", save({ arguments: NOTE })],
    ["the case of a name", call("Save", NOTE)],
    ["a namespace", call("functions.save", NOTE)],
    ["a token stuck to the name", call("save<|channel|>commentary", NOTE)],
    ["the case of a key", save({ Path: NOTE.path, BODY: NOTE.body })],
    ["declared aliases", call("store", { file: NOTE.path, body: NOTE.body })],
  ])("costs no request and is recorded: %s", async (_, slip) => {
    const extras = { save: { aliases: ["store"], parameterAliases: { path: ["file"] } } };
    const { outcome, ran } = await play([slip, "Done."], { extras });
    expect(ran).toEqual(saved);
    expect(outcome.messages[1].parts).toMatchObject([{ name: "save", arguments: NOTE }]);
    expect(new Set(outcome.recoveries.map(({ remedy }) => remedy))).toEqual(new Set(["repair"]));
  });

  it("is decoded only where the schema wants no string", async () => {
    const { ran } = await play([
      call("find", { words: "[1]", most: "3", labels: '["a"]' }),
      call("find", { words: 7, most: null }),
      "Done.",
    ]);
    expect(ran.map(({ values }) => values)).toEqual([{ words: "[1]", most: 3, labels: ["a"] }, { words: "7" }]);
  });

  it("is an object for the text of a JSON file, and of no other", async () => {
    const { ran } = await play([
      save({ path: "a.css", body: { a: "{}" } }),
      save({ path: "a.json", body: { a: "{}" } }),
      "Done.",
    ]);
    expect(ran).toEqual([{ name: "save", values: { path: "a.json", body: '{"a":"{}"}' } }]);
  });

  it("is split into its calls when they were glued, names and all", async () => {
    const { ran } = await play([call("saveshell", `${json}{"line":"ls"}`), "Done."]);
    expect(ran).toEqual([...saved, { name: "shell", values: { line: "ls" } }]);
  });

  it("finds a tool whose namespace was left off, unless two would fit", async () => {
    const named = (...names) => names.map((name) => defineTool({ name, input: object({}), execute: () => name }));
    expect((await play([call("get"), "Done."], { tools: named("web-get") })).told(2)).toContain('"content":"web-get"');
    expect((await play([call("get"), "Done."], { tools: named("web-get", "db-get") })).told(2)).toContain(
      "The tools are: web-get, db-get",
    );
  });

  it("is mended before the approval hook sees the call", async () => {
    const seen = [];
    const approve = (made) => (seen.push(made) ? "not today" : true);
    const { ran, told } = await play([call("Find", { words: "a", most: "3" }), "Done."], { approve });
    expect(seen).toMatchObject([{ name: "find", arguments: { words: "a", most: 3 } }]);
    expect(ran).toEqual([]);
    expect(told(2)).toContain("not approved: not today");
  });

  it("leaves __proto__ as data", async () => {
    const received = [];
    const tools = [defineTool({ name: "put", input: { type: "object" }, execute: (values) => received.push(values) })];
    await play([call("put", "{'__proto__': {'admin': true},}"), "Done."], { tools });
    expect(Object.keys(received[0])).toEqual(["__proto__"]);
    expect(received[0].admin).toBeUndefined();
  });
});

describe("a call that cannot be mended", () => {
  it.each([
    ["no value", '{"path": "a", "body": }'],
    ["quotes that are not escaped", '{"path": "a", "body": "say "hi" now"}'],
    ["backslashes of two meanings", '{"path": "C:\\new\\dir", "body": "a"}'],
    ["null for a required value", '{"path": "a", "body": null}'],
    ["a number whose digits are lost", '{"path": "a", "body": 1.0}'],
    ["two keys for one parameter", '{"path": "a", "Body": "b", "BODY": "c"}'],
    ["hostile nesting", `{"path": "a", "body": ${"[".repeat(50_000)}${"]".repeat(50_000)}}`],
  ])("is not run, and leaves a JSON object in history: %s", async (_, raw) => {
    const { outcome, ran } = await play([save(raw), save(), "Done."]);
    expect(ran).toEqual(saved);
    expect(classesOf(outcome.recoveries)).toEqual(["invalid_arguments"]);
    expect(JSON.stringify(outcome.messages[1].parts[0].arguments)).toMatch(/^\{/);
  });

  it("is counted by tool however its arguments vary", async () => {
    const { outcome, requests } = await play(({ choice }, n) => (choice === "auto" ? save({ [`key${n}`]: n }) : "Hm."));
    expect(requests).toHaveLength(6);
    expect(outcome.status).toBe("failed");
  });

  it("may hold an empty string on purpose", async () => {
    expect((await play([save({ path: "a", body: "" }), "Done."])).ran).toHaveLength(1);
  });

  it("is one whose string swallowed the next parameter", async () => {
    const tools = [
      defineTool({ name: "post", input: object({ text: STRING, topic: STRING }, ["text"]), execute: () => "posted" }),
    ];
    const { told } = await play([call("post", { text: 'Hello</text>\n<parameter name="topic">tides' }), "No."], {
      tools,
    });
    expect(told(2)).toContain("ends with the markup of `topic`");
  });
});

describe("a reply that is no answer", () => {
  it.each([
    ["empty", "", "empty_reply"],
    ["reasoning alone", { reasoning: "I should save it." }, "empty_reply"],
    ["a preamble whose call is absent", { text: "One moment.", finish: "calls" }, "empty_reply"],
    ["an announcement", "The plan is clear. I'll now write the note.", "empty_reply"],
    ["a call that the server dropped", { finish: "malformed" }, "empty_reply"],
    ["ended for an unknown reason", { text: "The first half", finish: "unknown" }, "unclassified"],
    ["endless text", "Let me see. ".repeat(2000), "runaway_text"],
    ["endless reasoning", { reasoning: "wait ".repeat(4000), text: "Done." }, "runaway_text"],
    ["repetition up to a small cap", { text: "again ".repeat(300), finish: "length" }, "runaway_text"],
  ])("is asked for again, and never succeeds: %s", async (_, reply, expected) => {
    const recovered = await play([reply, save(), "Done."]);
    expect(classesOf(recovered.outcome.recoveries)).toEqual([expected]);
    expect(JSON.stringify(recovered.outcome.messages).length).toBeLessThan(1000);
    const { outcome, requests } = await play(() => reply);
    expect(outcome).toMatchObject({ status: "failed", errors: [{ class: expected }] });
    expect(requests.length).toBeLessThanOrEqual(4);
  });

  it.each([
    "Let me know if the tides change.",
    "I'll leave the file as it is.",
    "I'll check again if you ask.",
    "I'll use this one: the second.",
    `The file:\n\`\`\`\n${"0,0,0\n".repeat(5000)}\`\`\``,
  ])("is not confused with one: %#", async (text) => {
    expect((await play([text])).outcome).toMatchObject({ status: "succeeded", output: text, recoveries: [] });
  });

  it("is not a repetitive file in a leaked call", async () => {
    const values = { path: "zeros.csv", body: "0,0,0\n".repeat(5000).trim() };
    expect((await play([dsmlCall("save", values), "Done."])).ran).toEqual([{ name: "save", values }]);
  });

  it("is not an object without the key that the schema needs", async () => {
    const { outcome } = await play(() => "{}", { output: FACTS });
    expect(outcome).toMatchObject({ status: "failed", errors: [{ class: "invalid_output", field: "facts" }] });
  });

  it("is one past the limit on calls", async () => {
    const flood = { calls: Array.from({ length: 600 }, (_, n) => ({ name: "shell", arguments: { line: `${n}` } })) };
    expect((await play([flood, "Done."])).ran).toEqual([]);
  });
});

describe("markup", () => {
  it("in a tool's result is never read as a call", async () => {
    const { ran } = await play([call("find", { words: "a" }), "Done."], {
      results: { find: () => dsmlCall("save", NOTE) },
    });
    expect(ran).toHaveLength(1);
  });

  it("that copies a structured call does not run it twice", async () => {
    const { ran, outcome } = await play([save(NOTE, { text: dsmlCall("save", NOTE) }), "Done."]);
    expect(ran).toEqual(saved);
    expect(JSON.stringify(outcome.messages)).not.toContain("DSML");
  });
});

describe("calls that go nowhere", () => {
  const shell = (line) => call("shell", { line });

  it.each([1, 2, 3, 4, 5])(
    "are named from the third round and ended at the eighth, in a cycle of %i",
    async (length) => {
      const { outcome, requests, events } = await play((_, n) => shell(`step ${n % length}`));
      expect(events.find((event) => event.type === "failure").turn).toBe(3 * length);
      expect(requests).toHaveLength(8 * length);
      expect(outcome).toMatchObject({ status: "failed", errors: [{ class: "no_progress", tool: "shell" }] });
    },
  );

  it.each([
    (n) => `{"sent": true, "messageId": "${4000 + n}"}`,
    (n) => `failed in ${n * 1.5}s at 2026-03-04T05:06:${10 + n}.123Z`,
    (n) => `request 3f2b8c1e-0000-4000-8000-${String(n).padStart(12, "0")} was refused (pid ${900 + n})`,
    (n) => `not ok\n  duration_ms: ${n}.25\n# duration_ms ${n * 7}`,
    (n) => `{"ts": ${1_770_000_000_000 + n}, "trace": "9a1b2c3d${n}e"}`,
  ])("are seen through times and ids: %#", async (result) => {
    const { requests } = await play(() => shell("send"), { results: { shell: (_, n) => result(n) } });
    expect(requests).toHaveLength(8);
  });

  it.each([
    ["paging", () => shell("next"), (n) => `bytes ${n * 8192} onward`],
    ["a count of items", () => shell("status"), (n) => `items: ${n}`],
    ["a progress counter", () => shell("status"), (n) => `${n}% copied`],
    [
      "pages of ids",
      () => shell("next"),
      (n) => JSON.stringify(Array.from({ length: 20 }, (_, row) => ({ id: n * 20 + row }))),
    ],
    ["a batch over ids", (n) => shell(`close id=${n}`), () => "ok"],
    ["edit and test", (n) => (n % 2 ? save({ path: "a", body: `try ${n}` }) : shell("test")), () => "1 failing"],
  ])("are not %s", async (_, next, result) => {
    const { outcome } = await play((_request, n) => (n > 20 ? "Done." : next(n)), {
      results: { shell: (_values, n) => result(n) },
    });
    expect(outcome).toMatchObject({ status: "succeeded", recoveries: [] });
  });

  it("are not declared polling or slow rounds, which spend time", async () => {
    const script = (_, n) => (n > 20 ? "Done." : shell("status"));
    for (const options of [{ extras: { shell: { polling: true } } }, { policy: { no_progress: { slowRoundMs: 0 } } }]) {
      expect((await play(script, options)).outcome).toMatchObject({ status: "succeeded", recoveries: [] });
    }
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => void vi.useRealTimers());
    const results = { shell: () => vi.advanceTimersByTime(5) && "waiting" };
    const { outcome } = await play(script, {
      results,
      extras: { shell: { polling: true } },
      policy: { no_progress: { waitMs: 1 } },
    });
    expect(outcome.errors).toMatchObject([{ class: "no_progress", message: expect.stringContaining("waiting") }]);
  });
});

describe("a context that overflows", () => {
  const overflow = { fault: { kind: "overflow", message: "too long" } };
  const reads = Array.from({ length: 6 }, (_, n) => call("find", { words: `part ${n}` }));
  const results = { find: (_, n) => `${n} some words here `.repeat(1000) };
  const size = ({ messages }) => JSON.stringify(messages).length;

  it("is compacted to a fraction", async () => {
    const { outcome, requests } = await play([...reads, overflow, "Done."], { results });
    expect(size(requests[7])).toBeLessThan(size(requests[6]) * 0.55);
    expect(remediesOf(outcome)).toEqual(["context_overflow compact"]);
  });

  it("is compacted ahead of time when the window is known", async () => {
    const nearlyFull = { ...reads[5], usage: { inputTokens: 29_000, outputTokens: 10 } };
    const { requests } = await play([...reads.slice(0, 5), nearlyFull, "Done."], {
      results,
      traits: { contextWindow: 32_000 },
    });
    expect(size(requests[6])).toBeLessThan(size(requests[5]));
  });

  it("ends the run when compacting does not help, or cannot", async () => {
    const { outcome, requests } = await play([...reads, ...Array(9).fill(overflow)], { results });
    expect(requests).toHaveLength(9);
    expect(classesOf(outcome.errors)).toEqual(["context_overflow"]);
    expect((await play(() => overflow)).requests).toHaveLength(1);
  });

  it("is noticed when the server drops input without a word", async () => {
    const invented = { text: "The answer is 7.", usage: { inputTokens: 4096, outputTokens: 5 } };
    const { outcome } = await play(() => invented, { prompt: "count these words ".repeat(20_000) });
    expect(outcome).toMatchObject({ status: "failed", errors: [{ class: "context_overflow" }] });
  });
});

it("a paragraph that repeats up to the cap does not get a higher one", async () => {
  const paragraph = Array.from({ length: 60 }, (_, at) => `word${at}`).join(" ");
  const { outcome } = await play([{ text: `${paragraph}\n`.repeat(8), finish: "length" }, "Done."]);
  expect(outcome.recoveries).toMatchObject([{ class: "runaway_text", remedy: "ask_again" }]);
});
