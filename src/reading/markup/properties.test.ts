import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { SPELLINGS, TOOLS, UNMARKED_SPELLINGS } from "../../../test/support/spellings.js";
import { MarkupStream } from "./markup-stream.js";
import { readMarkup } from "./read-markup.js";

const runs = (numRuns) => ({ seed: 4580, numRuns });
const FIND = { name: "find_notes", arguments: { topic: "tides" } };
const EVERY_SPELLING = Object.entries({ ...SPELLINGS, ...UNMARKED_SPELLINGS });

const joined = (pieces, maxLength) =>
  fc
    .array(
      fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...pieces) }, fc.string({ maxLength: 3, unit: "grapheme" })),
      {
        maxLength,
        size: "max",
      },
    )
    .map((parts) => parts.join(""));

const AWKWARD = ["\n", " ", "\t", '"', "'", "\\", "\\n", "`", "```", "{", "}", "[", "]", ",", "<b>", "</b>", "&amp;"];
const value = joined(
  [...AWKWARD, "｜", "|", "1.50", "null", "true", "</think>", "<tool_call>", "[TOOL_CALLS]", "潮"],
  6,
);
const call = fc.oneof(
  fc.record({ name: fc.constant("save"), arguments: fc.record({ path: value, body: value }) }),
  fc.record({ name: fc.constant("ping"), arguments: fc.constant({}) }),
  fc.record({
    name: fc.constant("find_notes"),
    arguments: fc.record(
      {
        topic: value,
        count: fc.integer(),
        strict: fc.boolean(),
        labels: fc.array(value, { maxLength: 2 }),
        range: fc.record({ from: fc.integer().map((quarters) => quarters / 4), unit: value }),
      },
      { requiredKeys: ["topic"] },
    ),
  }),
);
const calls = fc.array(call, { minLength: 1, maxLength: 3 }).map((list) => JSON.parse(JSON.stringify(list)));
const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1, maxLength: 5 });

/** Streams a text in chunks of these sizes, and checks that nothing depends on them. */
function readInChunks(text, chunkSizes) {
  const stream = new MarkupStream(TOOLS);
  let released = "";
  for (let at = 0, turn = 0; at < text.length; turn++) {
    const end = at + chunkSizes[turn % chunkSizes.length];
    released += stream.push(text.slice(at, end));
    at = end;
  }
  const { rest, ...reading } = stream.end();
  expect(reading).toEqual(readMarkup({ text }, TOOLS));
  expect(released + rest).toBe(reading.text);
  return reading;
}

const plain = (reading) => reading.calls.map(({ name, arguments: values }) => ({ name, arguments: values }));

describe.each(EVERY_SPELLING)("%s", (label, spell) => {
  it("reads any calls back, wherever the stream is split", () => {
    const lead = label in SPELLINGS ? fc.constantFrom("", "One moment.\n", "Looking. ") : fc.constant("");
    const property = fc.property(calls, lead, sizes, (written, prose, chunkSizes) => {
      const reading = readInChunks(prose + spell(written), chunkSizes);
      expect(plain(reading)).toEqual(written);
      expect(reading.text).toBe(prose.trim());
    });
    fc.assert(property, runs(15));
  });

  it("ends at a result that the model made up", () => {
    const result = fc.constantFrom("<tool_response>", "[TOOL_RESULTS]", "<|tool_response|>", "Observation: ");
    const property = fc.property(calls, result, value, sizes, (written, opener, invented, chunkSizes) => {
      const tail = `${opener}4${invented.replaceAll("</think>", "")}\n${SPELLINGS.hermes([FIND])}`;
      const reading = readInChunks(`${spell(written)}\n${tail}`, chunkSizes);
      expect(plain(reading)).toEqual(written);
      expect(reading).toMatchObject({ text: "", answer: "", inventsResult: true });
    });
    fc.assert(property, runs(5));
  });

  it("yields no call from a prefix that ends inside a value", () => {
    const property = fc.property(value, (body) => {
      const text = spell([{ name: "save", arguments: { path: "a.txt", body: `FIRST${body}LAST` } }]);
      for (let end = text.indexOf("FIRST"); end <= text.indexOf("LAST") + "LAST".length; end++) {
        expect(readMarkup({ text: text.slice(0, end) }, TOOLS)).toMatchObject({ calls: [], problem: {} });
      }
    });
    fc.assert(property, runs(3));
  });
});

describe.each(Object.entries(SPELLINGS))("%s, quoted", (_, spell) => {
  it("is asked for again when the reply says that it is making the call", () => {
    const text = `I need the notes, so I'll look them up.\n\n\`\`\`\n${spell([FIND])}\n\`\`\``;
    const problem = { kind: "unreadable", tool: "find_notes", detail: "it stands in a code fence" };
    expect(readInChunks(text, [5])).toEqual({ calls: [], problem, text, answer: text });
  });

  it("is left alone in a fence", () => {
    const markup = spell([
      { name: "save", arguments: { path: "a.md", body: "```js\nrun()\n```\n" } },
      { name: "ping", arguments: {} },
    ]);
    const text = `It reads:\n\n\`\`\`\n${markup}\n\`\`\`\n\nNothing was changed.`;
    expect(readInChunks(text, [5])).toEqual({ calls: [], text, answer: text });
  });
});

describe("arbitrary text", () => {
  const sample = [{ name: "find_notes", arguments: { topic: "tides", count: 2 } }];
  const markup = EVERY_SPELLING.map(([, spell]) => spell(sample));
  const tokens = [...new Set(markup.flatMap((text) => text.split(/(?=<)|(?<=>)/)))];
  const prose = [
    ...AWKWARD,
    ...AWKWARD,
    "~~~",
    "\n> ",
    "word ",
    " and",
    ".",
    "<think>",
    "</think>",
    "save",
    "ping{",
    "ping",
    "(",
    ")",
    "<user>",
    "<tool_response>",
    "\nObservation:",
    "I'll call ",
    "For example:",
  ];
  const cutMarkup = fc.tuple(fc.constantFrom(...markup), fc.nat(200)).map(([text, end]) => text.slice(0, end));
  const soup = fc.array(fc.oneof(joined(prose, 5), joined(prose, 5), joined(tokens, 3), cutMarkup), { maxLength: 6 });

  it("never throws, and reads the same wherever it is split", () => {
    const property = fc.property(soup, sizes, (pieces, chunkSizes) => {
      const reading = readInChunks(pieces.join(""), chunkSizes);
      if (reading.problem) expect(reading.calls).toEqual([]);
    });
    fc.assert(property, runs(1000));
  });

  it("keeps every byte when it holds no markup", () => {
    const property = fc.property(joined(AWKWARD, 30), sizes, (text, chunkSizes) => {
      expect(readInChunks(text, chunkSizes)).toEqual({ calls: [], text, answer: text });
    });
    fc.assert(property, runs(200));
  });
});
