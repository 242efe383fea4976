// Replies that are valid, or merely long, and that would do harm if they were taken as they are.
import { describe, expect, it } from "vitest";
import { call, classesOf, NOTE, play, save } from "../../test/support/desk.js";

const saved = [{ name: "save", values: NOTE }];
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });
const shell = (line) => call("shell", { line });

describe("one write many times in a reply", () => {
  it.each([
    ["in a row", Array(4).fill(shell("pay 7"))],
    [
      "in turn with another",
      Array(5)
        .fill([shell("pay 7"), shell("mail 7")])
        .flat(),
    ],
  ])("runs nothing, and is still owed: %s", async (_, calls) => {
    const { outcome, ran } = await play([together(...calls), "Paid.", "Paid."]);
    expect([ran, outcome.status, ...classesOf(outcome.errors)]).toEqual([
      [],
      "partial",
      "runaway_text",
      "abandoned_call",
    ]);
  });

  it.each([
    ["three key presses", Array(3).fill(shell("down"))],
    ["reads", Array(6).fill(call("find", { words: "a" }))],
    ["a test after each edit", [1, 2, 3, 4, 5].flatMap((n) => [save({ path: "a", body: `${n}` }), shell("test")])],
  ])("is not %s", async (_, calls) => {
    expect((await play([together(...calls), "Done."])).ran).toHaveLength(calls.length);
  });
});

describe("line breaks that are escaped twice", () => {
  const ranFirst = async (body) => (await play([save({ path: "a", body }), save(), "Done."])).ran[0].values.body;

  it.each([
    String.raw`ebb\nflow\nslack`,
    String.raw`if (up) {\n\tsay(\"it's high\");\n}\n`,
    String.raw`print('a')\nprint("b")\n`,
  ])("are asked for again in %s", async (body) => expect(await ranFirst(body)).toBe(NOTE.body));

  it.each([
    String.raw`console.log("a\nb\nc", 'd\ne\n');`,
    String.raw`C:\notes\new\names.txt`,
    String.raw`$\nabla f \neq \frac{1}{2}$`,
    String.raw`Lines end in \n here.`,
    `${String.raw`\n and \n`}\n`,
  ])("are not %j", async (body) => expect(await ranFirst(body)).toBe(body));
});

describe("a reply that fills the cap", () => {
  const capsFor = async (reply) => {
    const { requests, ran } = await play([{ ...reply, finish: "length" }, save(), "Done."], {
      traits: { maxTokens: 1000 },
    });
    expect(ran).toEqual(saved);
    return requests[1].maxTokens;
  };
  const lines = (line) => Array.from({ length: 150 }, (_, n) => line(n)).join("\n");

  it.each([
    ["white space in its arguments", save(`{"path": "a",${" \n".repeat(900)}`)],
    ["white space in a leaked call", { text: `<tool_call>{"name": "save", "arguments": {${"\t".repeat(2000)}` }],
    [
      "thoughts that go round",
      { reasoning: lines((n) => [`Wait, is step ${n} right?`, "Let me think again."][n % 2]) },
    ],
  ])("with %s earns no higher one", async (_, reply) => expect(await capsFor(reply)).toBe(1000));

  it.each([
    [
      "thoughts that go on",
      { reasoning: lines((n) => `Consider the ${n.toString(26).replace(/\d/g, (d) => "qrstuvwxyz"[d])} case here.`) },
    ],
    ["a long table", { text: lines((n) => `Row ${n} has a height of ${n * 3} cm.`) }],
  ])("with %s does", async (_, reply) => expect(await capsFor(reply)).toBe(4000));
});

it("takes no babble for an answer because it came to a stop", async () => {
  expect((await play(["Nearly there. ".repeat(200), "Six."])).outcome.output).toBe("Six.");
});

it("runs no call that follows a result which the model wrote itself", async () => {
  const text = "<tool_response>\nHigh water is at four.\n</tool_response>";
  const { ran, outcome } = await play([save({ path: "a", body: "four" }, { text }), save(), "Done."]);
  expect(ran).toEqual(saved);
  expect(JSON.stringify(outcome.messages)).not.toContain("four");
});

it.each([
  "Fine. I'll use fathoms.",
  "Right. I'll try to be brief.",
  "Sure, I'll write in Dutch.",
  "Let's make it a good day.",
])("takes %j for talk, and for no announced call", async (text) =>
  expect((await play([text])).outcome).toMatchObject({ status: "succeeded", recoveries: [] }),
);

it.each(["I'll use find.", "Let me try again.", "I'll read the table.", "Let me look:"])(
  "asks again after %j",
  async (text) => {
    expect(classesOf((await play([text, "Six."])).outcome.recoveries)).toEqual(["empty_reply"]);
  },
);
