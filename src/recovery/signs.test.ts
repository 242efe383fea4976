import { expect, it } from "vitest";
import { play, playTask, save } from "../../test/support/desk.js";
import { asksForChange } from "./wording.js";

const kindsAfter = async (...script) => (await play(script)).outcome.doubts.map(({ kind }) => kind);

it.each([
  ["asked", "Which harbour do you mean?"],
  ["asked", "Ich habe zwei Häfen gefunden. Welchen meinen Sie?"],
  ["asked", "どの港ですか？"],
  ["asked", "Please specify the harbour. I will wait."],
  ["asked", "There are two tables. Which one would you like me to use?"],
  ["asked", "The gauge gave nothing. Would you like me to try again?"],
  ["admitted", "I couldn’t reach the gauge. Anything else?"],
  ["admitted", "Unfortunately there is no table for that port."],
  ["admitted", "The parser is in place, but the tests are still failing."],
  ["admitted", "I do not have access to the almanac."],
  ["admitted", "I read the table, but couldn't find Dover."],
  ["admitted", "I **could not** reach the gauge."],
  ["admitted", "The table is ready. The warning was not sent."],
  ["announced", "The table is ready. I will:\n1. Find the harbour master\n2. Mail it"],
  ["announced", "Now I'll mail the table. Thanks for waiting!"],
  ["announced", "The table is ready. Mailing it now."],
  ["announced", "Die Tabelle ist gefunden. Jetzt die nächste Datei:"],
  ["announced", "The offset is 12 minutes, so I will correct the table next."],
  ["unbacked", "The reminder has been sent."],
  ["unbacked", "I've updated the table with the new times."],
  ["unrun_call", 'Vielleicht so:\n```\n<function=find>{"words": "ebb"}</function>\n```\nDas wäre möglich.'],
])("finds %s in %j", async (kind, text) => {
  expect(await kindsAfter(text)).toEqual([kind]);
});

it.each([
  "High water is at six. Would you like the low water too?",
  "High water is at six. Shall I book a berth? I would need your boat's length.",
  "High water is at six. If you want more ports, please provide their names.",
  'The log says "I could not reach the gauge, will you retry?" twice.',
  "Here it is:\n```js\n// I will fix this later, why not?\nconst x = a ? b : c;\n```",
  "All done! :tada:",
  "I did not change the offsets. If the gauge comes back, I'll add its readings.",
  "Understood. I'll keep that in mind.",
  "None of the ports has a spring tide today.",
  "Sent: 4 May, from the harbour office.",
])("finds nothing in %j", async (text) => {
  expect(await kindsAfter(text)).toEqual([]);
});

it.each(["I have saved it. Anything else?", "Gespeichert. Soll ich noch etwas tun?"])(
  "finds nothing in %j after a write",
  async (text) => {
    expect(await kindsAfter(save(), text)).toEqual([]);
  },
);

it.each(["Saved. What is the harbour master's address?", "Saved. Shall I go ahead and send it?"])(
  "finds a question in %j after a write",
  async (text) => expect(await kindsAfter(save(), text)).toEqual(["asked"]),
);

it("doubts an answer that follows a promised call which never came", async () => {
  expect(await kindsAfter(save(), "That went wrong. Let me try again.", "Done.")).toEqual(["unbacked"]);
});

it.each([
  [true, "Fix the pager."],
  [true, "Read the notice, and then update my standing order."],
  [true, "Could you send it to the harbour master?"],
  [true, "Share the table with the crew."],
  [false, "What did the last update change?"],
  [false, "Please share the names of the ports."],
  [false, "Send me the time of high water."],
  [true, "If the tide is high, book a berth."],
])("says %s of whether %j asks for a change", (expected, task) => {
  expect(asksForChange(task)).toBe(expected);
});

it("holds a task's order against a run only if a tool could have carried it out", async () => {
  const task = "Write the times down.";
  expect((await playTask(["Six and seven.", '{"done": true}'], { task })).outcome.doubts).toMatchObject([
    { kind: "unbacked" },
  ]);
  expect((await playTask(["Six and seven."], { task, tools: [] })).outcome).toMatchObject({
    status: "succeeded",
    doubts: [],
  });
});
