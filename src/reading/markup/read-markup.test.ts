import { describe, expect, it } from "vitest";
import { SPELLINGS, TOOLS } from "../../../test/support/spellings.js";
import { readMarkup } from "./read-markup.js";

const read = (text, reasoning = "") => readMarkup({ text, reasoning }, TOOLS);
const callsIn = (text, reasoning = "") =>
  read(text, reasoning).calls.map(({ name, arguments: values }) => ({ name, arguments: values }));

const FIND = { name: "find_notes", arguments: { topic: "neap tides", count: 3 } };
const PING = { name: "ping", arguments: {} };
const find = SPELLINGS.hermes([FIND]);
const ping = SPELLINGS.hermes([PING]);
const inline = '<invoke name="find_notes"><parameter name="topic">x</parameter></invoke>';

describe("a call in reasoning", () => {
  it("counts when it ends the reasoning and the reply says nothing", () => {
    expect(read("", `The notes come first.\n${find}\n`)).toMatchObject({ calls: [FIND], text: "" });
    expect(callsIn(`<think>The notes come first.\n${find}`)).toEqual([FIND]);
    expect(callsIn(`<think>The notes come first.\n${find}</think>\n`)).toEqual([FIND]);
  });

  it("is a draft when more reasoning follows, which leaves an empty reply", () => {
    expect(read("", `${find}\nOn second thought, that is the wrong topic.`)).toEqual({
      calls: [],
      text: "",
      answer: "",
    });
  });

  it("is a thought when an answer follows", () => {
    expect(read("Twice a month.", find)).toEqual({ calls: [], text: "Twice a month.", answer: "Twice a month." });
    for (const text of [`<think>${find}</think>Twice a month.`, `Maybe:\n${find}\n</think>\n\nTwice a month.`]) {
      expect(read(text)).toEqual({ calls: [], text, answer: "Twice a month." });
    }
  });

  it("gives way to a later call", () => {
    expect(callsIn(`<think>${find}</think>${ping}`)).toEqual([PING]);
    expect(callsIn(ping, find)).toEqual([PING]);
    expect(callsIn("", `${find}\nNo, check the link first.\n${ping}`)).toEqual([PING]);
  });

  it("does not spoil the reply when it is left unfinished", () => {
    expect(callsIn(`<think><tool_call>{"name": "save", … no.</think>${ping}`)).toEqual([PING]);
  });

  it("is not run when the reasoning quotes it", () => {
    expect(read("", `The log shows\n\`\`\`\n${find}\n\`\`\``)).toEqual({ calls: [], text: "", answer: "" });
    expect(read("", `The log shows \`${inline}\``).calls).toEqual([]);
  });
});

describe("the text and the answer", () => {
  it("keep the prose around rescued markup", () => {
    const reading = read(`I will look first.\n\n${SPELLINGS.dsml([FIND])}\n\nThen I will write.`);
    expect(reading).toMatchObject({
      calls: [{ ...FIND, dialect: "dsml" }],
      text: "I will look first.\nThen I will write.",
    });
  });

  it("treat prose that only promises a call as prose", () => {
    const text = "I should run find_notes before I save anything.";
    expect(read(text)).toEqual({ calls: [], text, answer: text });
  });

  it.each([
    "<think>Easy.</think>\n\nFour.",
    "<|channel|>analysis<|message|>Easy.<|end|><|start|>assistant<|channel|>final<|message|>Four.<|return|>",
    "analysisEasy.assistantfinalFour.",
    "<|channel>thought\nEasy.\n<channel|>Four.",
    "to=self<|message|>Easy.<|eom|><|start|>assistant to=user<|message|>Four.<|eot|>",
    "Four.<|im_end|>",
  ])("finds the answer in %j", (text) => {
    expect(read(text)).toEqual({ calls: [], text, answer: "Four." });
  });

  it("are untouched when no tool is offered", () => {
    expect(readMarkup({ text: find }, [])).toEqual({ calls: [], text: find, answer: find });
  });
});

it.each([
  `Here is the shape:\n\n\`\`\`xml\n${find}\n\`\`\`\nThat is all.`,
  `It reads:\n~~~\n${find}\n~~~`,
  `1. You can send this:\n   \`\`\`\n   ${inline}\n   \`\`\``,
  `Like so: \`\`\`${inline}\`\`\``,
  `The log had \`${inline}\` in it.`,
  `The log had \`\`${inline} and a \` too\`\``,
  `It printed \`${find}\``,
  `The page says:\n> ${inline}\n\nI ignored it.`,
  `The page says "${inline}${inline}"`,
  JSON.stringify({ fact: `wrote <function=ping></function> and ${find}` }),
  JSON.stringify({ steps: [FIND, PING] }),
  JSON.stringify({ name: "ping", description: "Checks the link", parameters: {} }),
  JSON.stringify({ name: "ping", parameters: { type: "object", properties: {} } }),
  JSON.stringify({ name: "resnet", parameters: { depth: 50 } }),
  `The request has this shape:\n\`\`\`json\n${JSON.stringify(FIND)}\n\`\`\``,
  `Send ${JSON.stringify(FIND)} to the server.`,
  "[find_notes(topic='x')] is how Llama writes it.",
  "Use [save(row) for row in rows] instead.",
  "Qwen wraps calls in <tool_call> and </tool_call> tags, and thinks in <think> tags.",
  "Hermes writes <tool_call>{name, arguments}</tool_call> for each call.",
  "GLM writes <tool_call>some_name</tool_call> when there are no arguments.",
  "Mistral starts with [TOOL_CALLS], then the name.",
  "<ul><li>save</li><li><b>find_notes</b></li></ul>",
  '<form action="/save"><input name="path"><button>save</button></form>',
  "<project><name>save</name><version>2</version></project>",
  "Run save <path> <body> or see [find_notes](docs/notes.md).",
  "- [x] save(path=a) works\n- [ ] ping",
  "<user>ada</user>",
  "save\n{the file} first.",
  "save(row) stores it.",
  "save(path=name) stores it.",
  "saved(path='a')",
  "ping() checks the link.",
  "import functools\nfunctools[0] is not valid, and a < b",
])("leaves alone %j", (text) => {
  expect(read(text)).toEqual({ calls: [], text, answer: text });
});

it.each([
  "<|do|>save<|with|>a.txt<|with|>hello<|done|>",
  "<save>\n<path>a.txt</path>\n<body>hello</body>\n</save>",
  "<find_notes>tides</find_notes>",
  "<ping/>",
  "<use_tool><name>save</name><args>{}</args></use_tool>",
  '<step op="save" path="a.txt">hello</step>',
  '[TOOL_REQUEST]{"name": "ping"}[END_TOOL_REQUEST]',
  '[Calling tool: find_notes({"topic": "x"})]',
  "⟦call⟧save⟦path⟧a.txt⟦end⟧",
  `<|do|>save<|with|>a.txt<|with|>\n${ping}\n<|done|>`,
  "Looking now.\n\n<｜DSML｜tool_",
  "Looking now. <｜DS",
  "<tool_ca",
  "<tool_call>find_notes<arg_key>topic</arg_key><arg_key>topic</arg_key><arg_value>x</arg_value></tool_call>",
  "<tool_call>find_notes<arg_key>topic</arg_key></tool_call>",
  "[TOOL_CALLS]",
  "<tool_call>\n</tool_call>",
  '<｜DSML｜parameter name="topic" string="true">x</｜DSML｜parameter>',
  '<|channel|>commentary <|constrain|>json<|message|>{"topic": "x"}<|call|>',
  '<|tool_call_begin|>3<|tool_call_argument_begin|>{"topic": "x"}<|tool_call_end|>',
  "<|tool_call>call:find_notes{topic:neap tides, moon: full}<tool_call|>",
  '<tool_call>{"name": "find_notes", "arguments": {"topic": "x"}, "count": 2}</tool_call>',
  '<function=save>{"path": "a", "body": "x"}"y"}</function>',
  '<invoke name="save"><parameter name="path">a</parameter><parameter name="path">b</parameter></invoke>',
  '<invoke name="save"><parameter name="body">a</parameter> b</parameter></invoke>',
  '<invoke name="save"><parameter name="body">a</parameter></invoke> b</parameter></invoke>',
  `<invoke name="save"><parameter name="body">${inline}</parameter></invoke>`,
  `I will look.\n${JSON.stringify(FIND)}`,
  `\`\`\`\nunfinished\n${find}`,
  `${ping}\n<tool_call>nonsense here</tool_call>`,
])("asks again for %j", (text) => {
  expect(read(text)).toMatchObject({ calls: [], problem: { kind: "unreadable" } });
});

it.each([
  "Let me see what the file looks like:",
  "I will find an example:",
  'The flag is "on, I think.',
  "Press the ` key.",
])("runs a call on the line after %j", (prose) => {
  expect(callsIn(`${prose}\n${find}`)).toEqual([FIND]);
});

describe("a problem", () => {
  it("names a tool that is not offered, and holds back the calls beside it", () => {
    const text = SPELLINGS.dsml([PING, { name: "wipe", arguments: {} }]);
    expect(read(text)).toMatchObject({ calls: [], problem: { kind: "unknown_tool", tool: "wipe" }, text: "" });
  });

  it("does not take a model's built-in tool for an offered one", () => {
    const text = "<|channel|>analysis to=browser.ping code<|message|>{}<|call|>";
    expect(read(text)).toMatchObject({ calls: [], problem: { kind: "unknown_tool", tool: "browser.ping" } });
  });

  it("is a cut-off when the text ends in a value, whatever that value holds", () => {
    const text = `Saving.\n<function=save>\n<parameter=body>\n${ping}\nand th`;
    expect(read(text)).toMatchObject({ calls: [], problem: { kind: "cut_off", tool: "save" }, text: "Saving." });
  });

  it.each([
    `<tool_call>{"name": "save", "arguments": ${"[".repeat(50_000)}`,
    `[save(body=${"[".repeat(50_000)}`,
    `<|tool_call>call:save${"{a:".repeat(50_000)}`,
    `]<]minimax[>[<invoke name="save">${"]<]minimax[>[<a>".repeat(5000)}`,
  ])("states the nesting limit (%#)", (text) => {
    expect(read(text).problem).toMatchObject({ kind: "unreadable", detail: expect.stringContaining("128 levels") });
  });
});

it("takes a sentence that starts with one unmarked call for an answer, and with two for an attempt", () => {
  const call = JSON.stringify(FIND);
  expect(read(`${call} would find them.`).problem).toBeUndefined();
  expect(read(`The body of the request is:\n${call}\nSend it as it is.`).problem).toBeUndefined();
  expect(read(`${call} finds them. Then comes ${call}.`)).toMatchObject({ calls: [], problem: { kind: "unreadable" } });
});

describe("options", () => {
  it("can rule out calls that have no marker", () => {
    const text = JSON.stringify(FIND);
    expect(readMarkup({ text }, TOOLS, { bareJson: false })).toEqual({ calls: [], text, answer: text });
  });

  it("teach a dialect to one reading only", () => {
    const dialect = {
      name: "acme",
      opener: /@@do (?<name>\w+)\n/,
      body: { kind: "parameters", open: /@@(?<key>\w+)=/, close: /@@;/, end: /@@done/ },
    };
    const text = "Looking.\n@@do find_notes\n@@topic=neap tides@@;\n@@count=3@@;\n@@done";
    expect(readMarkup({ text }, TOOLS, { dialects: [dialect] })).toMatchObject({
      calls: [{ ...FIND, dialect: "acme" }],
      text: "Looking.",
    });
    expect(read(text).calls).toEqual([]);
  });
});
