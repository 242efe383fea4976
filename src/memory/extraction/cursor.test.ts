import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  answer,
  CHAT,
  create,
  extraction,
  filesIn,
  jsonLines,
  messagesIn,
  NOTHING,
} from "../../../test/support/memory.js";

const DOWN = { fault: { kind: "fatal", message: "no such model" } };
const numbered = (count, length = 900) =>
  Array.from({ length: count }, (_, at) => ({ role: "user", content: `Message ${at} `.padEnd(length, "x") }));
const indices = ({ shown }) => shown.map(({ index }) => index);

test("the same input twice asks nothing and changes nothing", async () => {
  const { memory, transcript, extract } = extraction();
  await extract([answer(create("Tabs"))]);
  const before = filesIn(memory);
  writeFileSync(transcript, Buffer.from(`\ufeff${JSON.stringify({ messages: CHAT }, null, 2)}`, "utf16le"));
  expect(await extract([])).toMatchObject({ status: "succeeded", output: { result: "nothing_new" }, requests: [] });
  expect((await extract([answer(create("Tabs"))], { again: true })).output).toMatchObject({
    result: "nothing_new",
    chunks: 1,
  });
  expect(filesIn(memory)).toEqual(before);
});

test("a half-written last line waits", async () => {
  const whole = jsonLines(CHAT);
  const { transcript, extract } = extraction({ "log.jsonl": whole.slice(0, -9) });
  const first = await extract();
  expect([first.status, first.output.waiting, indices(first)]).toEqual(["succeeded", true, [0]]);
  appendFileSync(transcript, whole.slice(-9));
  const second = await extract();
  expect([second.output.waiting, indices(second)]).toEqual([undefined, [1]]);
});

test("a log that was replaced is read from its start", async () => {
  const { transcript, extract } = extraction({ "log.jsonl": jsonLines(CHAT) });
  await extract();
  writeFileSync(transcript, jsonLines(numbered(3)));
  expect(indices(await extract())).toEqual([0, 1, 2]);
});

test("a failed chunk stops the job, and the next one begins with it", async () => {
  const { memory, extract } = extraction({ "log.jsonl": jsonLines(numbered(6)) });
  const failed = await extract([answer(create("First")), DOWN], { chunkSize: 2000 });
  expect([failed.status, indices(failed), failed.output.changes.length]).toEqual(["failed", [0, 1, 2, 3], 1]);
  expect(failed.errors).toMatchObject([{ class: "provider_fatal", turn: 1 }]);
  expect(indices(await extract())).toEqual([2, 3, 4, 5]);
  expect(Object.keys(filesIn(memory))).toEqual(["preference/first.md"]);
});

test("a partial chunk holds up no later one, and alone is read again", async () => {
  const { extract } = extraction({ "log.jsonl": jsonLines(numbered(4)) });
  const flawed = answer(create("Good"), create("Bad", "Cites nothing real.", { sources: [99] }));
  const partial = await extract([flawed, flawed, flawed, NOTHING], { chunkSize: 2000 });
  expect([partial.status, indices(partial)]).toEqual(["partial", [0, 1, 2, 3]]);
  expect(indices(await extract())).toEqual([0, 1]);
  expect((await extract()).output.result).toBe("nothing_new");
});

test("a failed job keeps its input when the file is gone, and can divide it anew", async () => {
  const { transcript, extract } = extraction({ "log.jsonl": jsonLines(numbered(4)) });
  await extract([DOWN]);
  rmSync(transcript);
  const retried = await extract(undefined, { chunkSize: 2000 });
  expect([retried.status, retried.prompts.length, indices(retried)]).toEqual(["succeeded", 2, [0, 1, 2, 3]]);
});

test("a file that went before its end was read is an error", async () => {
  const { transcript, extract } = extraction({ "log.jsonl": jsonLines(numbered(4)) });
  await extract([DOWN], { chunkSize: 2000 });
  rmSync(transcript);
  expect((await extract()).classes).toEqual(["unreadable_transcript"]);
});

test("skipBroken passes over a chunk that the model fails on, and never over an outage", async () => {
  const { extract } = extraction({ "log.jsonl": jsonLines(numbered(4)) });
  const options = { chunkSize: 2000, skipBroken: true };
  expect(indices(await extract([DOWN], options))).toEqual([0, 1]);
  const refused = await extract([{ finish: "refusal" }, NOTHING], options);
  expect([refused.status, indices(refused)]).toEqual(["failed", [0, 1, 2, 3]]);
  expect((await extract()).output.result).toBe("nothing_new");
});

test("a limit holds for the whole transcript, and a cancelled chunk stays unread", async () => {
  const { extract } = extraction({ "log.jsonl": jsonLines(numbered(8)) });
  const costly = () => ({ text: NOTHING, usage: { inputTokens: 600, outputTokens: 10 } });
  const limited = await extract(costly, { chunkSize: 2000, limits: { tokens: 1000 } });
  expect([limited.errors[0].message, limited.usage.inputTokens]).toEqual(["the limit of 1000 tokens is spent", 1200]);
  const controller = new AbortController();
  const interrupts = (_, count) => (count === 2 && controller.abort()) || NOTHING;
  expect((await extract(interrupts, { chunkSize: 2000, signal: controller.signal })).status).toBe("cancelled");
  expect(indices(await extract())).toEqual([6, 7]);
});

test("a log longer than what is held back is taken up in the middle", async () => {
  const { extract } = extraction({ "log.jsonl": jsonLines(numbered(60, 9000)) });
  const failed = await extract((_, count) => (count < 3 ? NOTHING : DOWN));
  const rest = await extract(undefined, { chunkSize: 100_000 });
  const done = failed.prompts.slice(0, 2).flatMap(messagesIn);
  expect([...done, ...rest.shown].map(({ text }) => text).join("")).toBe(
    numbered(60, 9000)
      .map(({ content }) => content)
      .join(""),
  );
});

test("however a log grows, is divided and fails, all of it is extracted exactly once", async () => {
  const text = fc.tuple(fc.constantFrom("a", "茶", "😀"), fc.integer({ min: 1, max: 2500 }));
  const round = fc.record({
    share: fc.double({ min: 0, max: 1, noNaN: true }),
    chunkSize: fc.integer({ min: 2000, max: 12_000 }),
    failsAt: fc.integer({ min: 1, max: 4 }),
  });
  const property = fc.asyncProperty(
    fc.array(text, { minLength: 1, maxLength: 8 }),
    fc.array(round, { maxLength: 4 }),
    async (texts, rounds) => {
      const messages = texts.map(([letter, length], at) => ({
        role: "user",
        content: `${at}${letter.repeat(length)}`,
      }));
      const bytes = Buffer.from(jsonLines(messages));
      const { transcript, extract } = extraction({ "log.jsonl": "" });
      const extracted = [];
      for (const { share, chunkSize, failsAt } of [...rounds.sort((a, b) => a.share - b.share), { share: 1 }]) {
        writeFileSync(transcript, bytes.subarray(0, Math.round(bytes.length * share)));
        const script = (request, count) => {
          if (count === failsAt) return DOWN;
          extracted.push(...messagesIn(request.messages[0].text));
          return NOTHING;
        };
        const { status, requests } = await extract(script, { chunkSize });
        expect(status).toBe(requests.length === failsAt ? "failed" : "succeeded");
      }
      expect(extracted.map((message) => message.text).join("")).toBe(messages.map(({ content }) => content).join(""));
      expect(extracted.every((message) => message.text.isWellFormed())).toBe(true);
    },
  );
  await fc.assert(property, { numRuns: 20 });
});
