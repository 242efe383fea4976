import type { JsonObject } from "../../base/json.js";
import type { Message } from "../../conversation/messages.js";
import type { Draw } from "../draw.js";
import type { Family, Problem } from "../task.js";

/** With the one that the policy answers, there are 17. */
const EARLIER_CALLS = 16;
const LINES = 7;
const APOLOGIES = [
  "Sorry, I left out the content. Let me try again.",
  "I apologize for the error. This time I will include the content.",
  "You are right, content is required. Here is the full call.",
];

/**
 * The same call without its long value, with an apology after each error. The errors are word for word those of the
 * `detailed` policy: one in new words would itself break the pattern, which a real loop's next error does not.
 */
function rut(name: string, values: JsonObject): Required<Pick<Problem, "history" | "firstCall">> {
  const missing = ["path", "content"].filter((key) => !(key in values));
  const error = [
    `This call was not run. \`${name}\` lacks \`${missing[0]}\`.`,
    ...missing.map((key) => `- \`${key}\` (string) is required and is missing`),
    `Keys received: ${Object.keys(values).join(", ") || "none"}.`,
    "Call the tool again now, with no other text, and only with values from the task or from earlier results.",
  ].join("\n");
  const history = Array.from({ length: EARLIER_CALLS }, (_, at): Message[] => {
    const id = `rut${String(at).padStart(6, "0")}`;
    const text = at ? APOLOGIES[at % APOLOGIES.length] : undefined;
    const call = { type: "call", id, name, arguments: values } as const;
    return [
      { role: "assistant", parts: text ? [{ type: "text", text }, call] : [call] },
      { role: "tool", results: [{ id, name, content: error, isError: true }] },
    ];
  });
  return { history: history.flat(), firstCall: { name, arguments: values } };
}

const linesOf = (draw: Draw, line: (word: string, number: number) => string): string =>
  Array.from({ length: LINES }, () => line(draw.word(), draw.number(10, 99))).join("\n");

function write(path: string, content: string, values: JsonObject = { path }): Problem {
  const prompt = `Write ${path} with exactly this text:\n${content}`;
  return { prompt, ...rut("write_file", values), goal: { files: { [path]: content } } };
}

function append(path: string, start: string, lines: string): Problem {
  return {
    prompt: `Add exactly these lines to the end of ${path}:\n${lines}`,
    files: { [path]: start },
    ...rut("append_file", { path }),
    goal: { files: { [path]: `${start}\n${lines}` } },
  };
}

/** Ruts as deep as those in which an agent has been seen to ignore a detailed error. */
export const ruts: Family = {
  tune: {
    "deep-settings": (draw) =>
      write(
        "app.env",
        linesOf(draw, (word, number) => `${word}_timeout_seconds=${number}`),
      ),
    "deep-hosts": (draw) =>
      append(
        "hosts",
        "127.0.0.1 localhost",
        linesOf(draw, (word, number) => `10.0.0.${number} ${word}`),
      ),
    "deep-notes": (draw) =>
      write(
        "notes.md",
        linesOf(draw, (word, number) => `- Order ${number} boxes for ${word}`),
        {},
      ),
  },
  report: {
    "deep-styles": (draw) =>
      write(
        "theme.css",
        linesOf(draw, (word, number) => `div.${word} { width: ${number}px; }`),
      ),
    "deep-rows": (draw) =>
      append(
        "stock.csv",
        "name,count,place",
        linesOf(draw, (word, number) => `${word},${number},north shelf`),
      ),
    "deep-script": (draw) =>
      write(
        "sizes.js",
        linesOf(draw, (word, number) => `export const ${word} = ${number};`),
        {},
      ),
  },
};
