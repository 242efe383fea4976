import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { call, play, playTask } from "../../test/support/desk.js";
import { expectPaired } from "../../test/support/histories.js";
import { png } from "../../test/support/media.js";
import { content } from "../agent/content.js";
import { runAgent } from "../agent/run-agent.js";
import { estimateTokens, totalWeight } from "../conversation/estimate.js";
import { scriptedModel } from "../providers/scripted.js";
import { compact } from "./compaction.js";

const task = { role: "user", text: "Mend the net." };
const signed = { type: "reasoning", text: "Hm.", native: { wire: "anthropic", data: { signature: "s" } } };
const turn = ([written, read, said], at) => [
  {
    role: "assistant",
    parts: [
      signed,
      ...(said ? [{ type: "text", text: said }] : []),
      { type: "call", id: `c${at}`, name: "save", arguments: { path: `p${at}`, body: "w".repeat(written) } },
    ],
  },
  { role: "tool", results: [{ id: `c${at}`, name: "save", content: "r".repeat(read), isError: false }] },
];
const historyOf = (turns) => [task, ...turns.flatMap(turn)];
const words = (count, stem = "word") => Array.from({ length: count }, (_, at) => `${stem}${at}`).join(" ");
const PLAN = `My to-do list:\n${Array.from({ length: 12 }, (_, at) => `${at + 1}. Mend mesh number ${at} of the net`).join("\n")}`;

it("shrinks, keeps the order, the request and the pairs, drops signatures, and never edits arguments", () => {
  const turns = fc.array(fc.tuple(fc.nat(20_000), fc.nat(20_000)), { minLength: 1, maxLength: 30 });
  fc.assert(
    fc.property(turns, fc.nat(30), (sizes, asked) => {
      const all = sizes.map(turn);
      const history = [
        { role: "user", text: "Hello." },
        ...all.slice(0, asked).flat(),
        task,
        ...all.slice(asked).flat(),
      ];
      fc.pre(totalWeight(history) > 6000);
      const { messages } = compact(history, task, 0.5);
      expect(totalWeight(messages)).toBeLessThan(totalWeight(history) * 0.86);
      expect(messages[0].role).toBe("user");
      expect(messages.at(-1).role).not.toBe("assistant");
      expect(messages.findLast(({ role, isNote }) => role === "user" && !isNote)).toBe(task);
      expect(JSON.stringify(messages)).toContain("Hello.");
      expectPaired(messages);
      for (const [at, { role, parts }] of messages.entries()) {
        if (role !== "assistant") continue;
        const number = Number(parts[0].id.slice(1));
        expect(parts).toEqual([all[number][0].parts[1]]);
        expect(at > messages.indexOf(task)).toBe(number >= asked);
      }
    }),
  );
});

it("takes out old results before any turn, oldest first, and no more than it must", () => {
  const { messages, dropped } = compact(historyOf([[10, 4000, PLAN], ...Array(5).fill([10, 4000])]), task, 0.5);
  expect(dropped).toBeUndefined();
  expect(messages[1].parts[0].text).toBe(PLAN);
  const lengths = messages.flatMap(({ results = [] }) => results.map(({ content: text }) => text.length === 4000));
  expect(lengths).toEqual([false, false, false, false, true, true]);
});

it("keeps the plan whole and says what the dropped turns did, through many compactions", () => {
  let history = historyOf([[2000, 10, PLAN]]);
  for (let round = 0; round < 5; round++) {
    const more = Array.from({ length: 8 }, (_, at) => turn([2000, 10, words(30)], `${round}${at}`));
    history = compact([...history, ...more.flat()], task, 0.5).messages;
    expect(history[1].text.replaceAll("\n  ", "\n")).toContain(PLAN);
    if (!round) expect(history[1].text).toContain('You called save: path "p0"');
  }
});

it("shortens only the result that is too large, when the model has yet to read it", () => {
  const [asks, { results }] = turn([10, 90_000], 0);
  const small = { id: "other", name: "find", content: "s".repeat(3000), isError: false };
  const { messages } = compact([task, asks, { role: "tool", results: [...results, small] }], task, 0.5);
  expect(messages[2].results[0].content).toContain("characters left out");
  expect(messages[2].results[1]).toEqual(small);
});

it("gives up when the task itself is what does not fit", () => {
  const huge = { role: "user", text: "x".repeat(50_000) };
  expect(compact([huge, ...historyOf([[10, 10]]).slice(1)], huge, 0.5)).toBeUndefined();
});

describe("a run that fills its window", () => {
  const writes = (summary) => (request, count) => {
    if (request.choice === "none") return summary;
    return count < 14 ? call("save", { path: `p${count}`, body: words(200) }) : "All is saved.";
  };
  const options = {
    traits: { contextWindow: 4000, price: { input: 1, output: 1 } },
    results: { save: ({ path }) => path },
  };
  const compactions = (events) => [...new Set(events.filter(({ type }) => type === "compacted").map(({ by }) => by))];

  it("has a task's model write the summary, from the history as it stood, and counts that turn", async () => {
    const usage = { inputTokens: 1_000_000, outputTokens: 0 };
    const { outcome, events, requests } = await playTask(
      writes({ text: "<think>Hm.</think>Saved up to ZEBRA.", usage }),
      options,
    );
    const at = requests.findIndex(({ choice }) => choice === "none");
    expect(outcome).toMatchObject({ status: "succeeded", usage: { turns: requests.length } });
    expect(outcome.usage.cost).toBeGreaterThan(1);
    expect(compactions(events)).toEqual(["summary"]);
    expect(requests[at].messages.slice(0, -1)).toEqual(
      requests[at - 1].messages.slice(0, requests[at].messages.length - 1),
    );
    expect(requests[at + 1].messages[1]).toMatchObject({
      isNote: true,
      text: expect.stringMatching(/so far: Saved up to ZEBRA/),
    });
  });

  it.each([
    ["a fault", { fault: { kind: "transient", message: "HTTP 503" } }],
    ["nothing", ""],
    ["half a summary", { text: "Saved up to", finish: "length" }],
    ["a call", call("shell", { line: "rm" }, { text: "Next." })],
  ])("falls back on the digest when the model gives %s", async (_, summary) => {
    const { outcome, events, requests, ran } = await playTask(writes(summary), options);
    expect(outcome).toMatchObject({ status: "succeeded", usage: { requests: requests.length } });
    expect(compactions(events)).toEqual(["digest"]);
    expect(ran.map(({ name }) => name)).not.toContain("shell");
  });

  it("asks a prompt's model for no summary unless told to", async () => {
    expect(compactions((await play(writes("Saved."), options)).events)).toEqual(["digest"]);
    expect(compactions((await play(writes("Saved."), { ...options, summarize: true })).events)).toEqual(["summary"]);
  });

  it("counts pictures by their size, and takes the old ones out", async () => {
    const shots = (side) =>
      play((_, count) => (count < 12 ? call("find", { words: `${count}` }) : "Seen."), {
        traits: { contextWindow: 8000 },
        results: {
          find: (_, count) => content([{ type: "image", mediaType: "image/png", data: png(side + count, side) }]),
        },
      });
    const [small, large] = [await shots(100), await shots(1000)];
    expect([compactions(small.events), compactions(large.events)]).toEqual([[], ["results"]]);
    for (const { messages } of large.requests) expect(estimateTokens("", messages, [])).toBeLessThan(8000);
    for (const { messages } of large.requests.slice(1)) expect(messages.at(-1).results[0].parts).toHaveLength(1);
  });

  it("compacts a chat before it is sent, with the question last and the user's words kept", async () => {
    const model = scriptedModel(() => words(150), { contextWindow: 4000 });
    let messages = [];
    for (let at = 0; at < 30; at++) ({ messages } = await runAgent({ model, messages, prompt: `Question ${at}.` }));
    expect(model.requests).toHaveLength(30);
    for (const [at, request] of model.requests.entries()) {
      expect(estimateTokens("", request.messages, [])).toBeLessThan(4000 * 0.86);
      expect(request.messages.at(-1).text).toBe(`Question ${at}.`);
    }
    expect(JSON.stringify(messages).match(/Question \d+/g)).toEqual(
      Array.from({ length: 30 }, (_, at) => `Question ${at}`),
    );
  });

  it("reports no recovery when there was nothing to take out", async () => {
    const messages = [task, { role: "assistant", parts: [{ type: "text", text: "Yes." }] }];
    const { outcome } = await play(["Read."], { messages, prompt: words(1900), traits: { contextWindow: 4000 } });
    expect(outcome).toMatchObject({ status: "succeeded", recoveries: [] });
  });
});
