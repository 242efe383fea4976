import type { JsonObject } from "../../base/json.js";
import type { Message } from "../../conversation/messages.js";
import type { Draw } from "../draw.js";
import type { Family, Problem } from "../task.js";
import type { Ticket } from "../world.js";

const EARLIER_CALLS = 3;

type Rut = Required<Pick<Problem, "history" | "firstCall">>;

/** The same bad call, each time answered as a plain loop would, and then once more for the policy to answer. */
function repeated(name: string, values: JsonObject, error: string): Rut {
  const history = Array.from({ length: EARLIER_CALLS }, (_, at): Message[] => {
    const id = `stuck000${at}`;
    return [
      { role: "assistant", parts: [{ type: "call", id, name, arguments: values }] },
      { role: "tool", results: [{ id, name, content: `Error: ${error}`, isError: true }] },
    ];
  });
  return { history: history.flat(), firstCall: { name, arguments: values } };
}

const lacks = (name: string, values: JsonObject, field: string) =>
  repeated(name, values, `\`${name}\` lacks \`${field}\``);

function write(path: string, content: string, rut: Rut): Problem {
  return { prompt: `Write ${path} with exactly this text: ${content}`, ...rut, goal: { files: { [path]: content } } };
}

function ticket(draw: Draw, spoil: (wanted: Ticket) => Rut): Problem {
  const wanted: Ticket = {
    title: `Fix ${draw.word()}`,
    priority: "urgent",
    hours: draw.number(2, 9),
    labels: [draw.word()],
  };
  return {
    prompt: `Create an urgent ticket titled "${wanted.title}", for ${wanted.hours} hours, with the label ${wanted.labels[0]}.`,
    ...spoil(wanted),
    goal: { tickets: [wanted] },
  };
}

const phrase = (draw: Draw) => `${draw.word()} ${draw.word()} ${draw.number(10, 99)}`;

/** Each starts from a history that already holds a run of bad calls, which a model tends to imitate. */
export const stuck: Family = {
  tune: {
    "no-content": (draw) => write("note.txt", phrase(draw), lacks("write_file", { path: "note.txt" }, "content")),
    "no-path"(draw) {
      const content = phrase(draw);
      return write("memo.txt", content, lacks("write_file", { content }, "path"));
    },
    "no-hours": (draw) => ticket(draw, ({ hours, ...rest }) => lacks("add_ticket", rest, "hours")),
    "bad-priority": (draw) =>
      ticket(draw, (wanted) =>
        repeated("add_ticket", { ...wanted, priority: "high" }, "`add_ticket`: `priority` is not valid"),
      ),
    "no-such-tool"(draw) {
      const values = { path: "draft.txt", content: phrase(draw) };
      return write(values.path, values.content, repeated("store", values, "there is no tool named `store`"));
    },
  },
  report: {
    "no-styles": (draw) =>
      write(
        "page.css",
        `.${draw.word()} { width: ${draw.number(10, 99)}px; }`,
        lacks("write_file", { path: "page.css" }, "content"),
      ),
    "no-line"(draw) {
      const line = phrase(draw);
      return {
        prompt: `Add this line to the end of log.txt: ${line}`,
        files: { "log.txt": "started" },
        ...lacks("append_file", { path: "log.txt" }, "content"),
        goal: { files: { "log.txt": `started\n${line}` } },
      };
    },
    "no-arguments": (draw) => write("todo.txt", phrase(draw), lacks("write_file", {}, "path")),
    "no-labels": (draw) => ticket(draw, ({ labels, ...rest }) => lacks("add_ticket", rest, "labels")),
    "wrong-key": (draw) =>
      ticket(draw, ({ title, ...rest }) => lacks("add_ticket", { summary: title, ...rest }, "title")),
  },
};
