import { describe, expect, it } from "vitest";
import { SPELLINGS, TOOLS } from "../../../test/support/spellings.js";
import { readMarkup } from "./read-markup.js";

const read = (text, options = {}) => readMarkup({ text }, TOOLS, options);
const fenced = (code, language = "") => `\n\`\`\`${language}\n${code}\n\`\`\`\n`;

const FIND = { name: "find_notes", arguments: { topic: "neap" } };
const VALUES = JSON.stringify(FIND.arguments);
const TAG = SPELLINGS.llama_function([FIND]);
const PYTHON = 'find_notes(topic="neap")';

it.each([
  `To answer, I need to call \`find_notes\`.\n${fenced(TAG, "json")}`,
  `Let's begin with the notes:${fenced(TAG)}Please wait for the result.`,
  `I'll use \`find_notes\`. It returns what was noted.${fenced(TAG)}`,
  `I don't know the dates, so I will look them up.${fenced(TAG)}`,
  `I'll call it like this:${fenced(TAG)}`,
  `I can get them from the notes.${fenced(TAG)}`,
  `**Step 1: Find the notes**${fenced(TAG)}`,
  `First I will look.${fenced(JSON.stringify(FIND), "json")}Then I will write.`,
  `I will look.${fenced('<function=find_notes>{\\"topic\\": 1}</function>')}`,
  `Let me look.${fenced(`print(default_api.${PYTHON})`, "tool_code")}`,
  `Let me look.\n${PYTHON}`,
  `Looking them up now:${fenced(`# the notes\n${PYTHON}\nping()`, "python")}`,
  `I’ll call \`${TAG}\` now.`,
  `I'll run ${TAG} and then ${SPELLINGS.hermes([{ name: "ping", arguments: {} }])}`,
  `<think>The notes.</think>${fenced(TAG)}`,
  fenced(TAG),
  fenced(PYTHON, "python"),
  `\`${TAG}\``,
  `Calling find_notes with ${VALUES}`,
  `Calling \`find_notes\` with \`${VALUES}\` to see the dates.`,
  `I'll call the find_notes tool with these arguments:${fenced(VALUES, "json")}`,
  `[Called tool find_notes with arguments ${VALUES}]`,
  `Thought: the notes may help.\nAction: find_notes\nAction Input: ${VALUES}`,
  "Action: find_notes\nAction Input: neap",
  `find_notes(${VALUES})`,
])("asks again for a call that the reply is making: %j", (text) => {
  const reading = read(text);
  expect(reading).toMatchObject({ calls: [], problem: { kind: "unreadable", tool: "find_notes" }, text });
  expect(reading.unrunCall).toBeUndefined();
});

it.each([
  `Some models write a call like this:${fenced(TAG)}`,
  `Some models write a call like this:\n${TAG}`,
  `For example:\n${TAG}\nor\n${TAG}`,
  `For example:\n\`\`\`\n${TAG}`,
  "For example:\n<find_notes><topic>neap</topic></find_notes>",
  `You can call it like so:${fenced(PYTHON, "python")}`,
  `Let me show an example of a call:${fenced(TAG)}`,
  `The format is:${fenced(`Action: find_notes\nAction Input: ${VALUES}`)}`,
  `The reader now accepts ${TAG} in any chunk.`,
  `You could send ${TAG} and wait.`,
  `I ran \`${PYTHON}\`.`,
  `I ran these commands:\n- \`ping()\`\n- \`${PYTHON}\``,
  `I called find_notes with ${VALUES} and got two notes.`,
  `Running \`${PYTHON}\` confirmed it.`,
  `Calling find_notes with ${VALUES} returns a list.`,
  `I will not run \`${PYTHON}\` on that server.`,
  `\`ping()\` and \`${PYTHON}\` are the two tools.`,
  `Here is the script:${fenced(`notes = ${PYTHON}\nprint(len(notes))`, "python")}`,
  `${fenced("def find_notes(topic=None):\n    return []", "python")}Let's try it:${fenced(PYTHON, "python")}`,
  `Let me write it:${fenced("find_notes(x)\nindex.find_notes(topic='a')\nfind_notes(depth=2)", "python")}`,
  `I'll call it.${fenced("<function=wipe>{}</function>")}`,
  "I'll write `<function=find_notes>` first.",
  fenced(`const sample = '${TAG}';`, "js"),
])("leaves an example, a report or code alone: %j", (text) => {
  expect(read(text)).toEqual({ calls: [], text, answer: text });
});

it.each([
  `Ich suche die Notizen:${fenced(TAG)}`,
  `我来查一下。${fenced(TAG)}`,
  `Ich rufe find_notes mit ${VALUES} auf.`,
  `The request is:${fenced(JSON.stringify(FIND), "json")}`,
  `The first note is saved.${fenced(TAG)}`,
  `If you agree, I will run:${fenced(TAG)}`,
  `I'll run this:${fenced(TAG)}Shall I go ahead?`,
  `Let me know if I should call \`${PYTHON}\`.`,
  `We need to fix \`${PYTHON}\` in the loader.`,
  `I'll write a script:${fenced(`notes = ${PYTHON}\nprint(notes)`, "python")}`,
  'The reader accepts <function=find_notes>{"topic": ...}</function> too.',
  'find_notes("neap")',
  JSON.stringify({ tool: "find_notes", input: FIND.arguments }),
])("reports a call that may be either: %j", (text) => {
  expect(read(text)).toEqual({ calls: [], unrunCall: { tool: "find_notes" }, text, answer: text });
});

it.each([
  "I ran into an error:",
  "I used the wrong topic:",
  "Now the example:",
  "The example has a bug.",
  "The new file looks like this:",
  "I'll call it like this:",
  `I'll call \`${PYTHON}\`.`,
  `A call looks like this:\n${SPELLINGS.hermes([{ name: "ping", arguments: {} }])}\nNow I will look.`,
])("runs the markup that follows %j", (prose) => {
  expect(read(`${prose}\n${TAG}`)).toMatchObject({ calls: [FIND], text: prose });
});

it("does not look for such calls in reasoning", () => {
  const thought = `I'll call:${fenced(TAG)}`;
  expect(read(`<think>${thought}</think>Twice.`)).toEqual({ calls: [], text: expect.any(String), answer: "Twice." });
  expect(readMarkup({ text: "", reasoning: thought }, TOOLS)).toEqual({ calls: [], text: "", answer: "" });
});

describe("with options", () => {
  it("finds a fenced call in a caller's dialect", () => {
    const dialects = [{ name: "acme", opener: /DO (?<name>\w+) WITH /, body: { kind: "arguments" } }];
    expect(read(`I'll check.${fenced("DO ping WITH {}")}`, { dialects }).problem).toMatchObject({ tool: "ping" });
  });

  it.each([`I'll answer.${fenced(JSON.stringify(FIND), "json")}`, JSON.stringify({ tool: "ping", input: {} })])(
    "takes JSON for data when bare JSON is ruled out: %j",
    (text) => {
      expect(read(text, { bareJson: false })).toEqual({ calls: [], text, answer: text });
    },
  );
});
