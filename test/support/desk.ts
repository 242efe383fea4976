// A small set of tools that act on memory, and words for scripting the model that uses them.
import { runAgent } from "../../src/agent/run-agent.js";
import { defineTool } from "../../src/agent/tool.js";
import { scriptedModel } from "../../src/providers/scripted.js";

export const object = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
export const STRING = { type: "string" };
export const FACTS = object({ facts: { type: "array", items: object({ subject: STRING, claim: STRING }) } });
export const NOTE = { path: "notes/tides.txt", body: 'High water at "six".\n' };
export const NO_WAITING = { provider_transient: { firstDelayMs: 0 } };

export const call = (name, values = {}, more = {}) => ({ calls: [{ name, arguments: values }], ...more });
export const save = (values = NOTE, more = {}) => call("save", values, more);
export const withoutBody = () => save({ path: NOTE.path });
export const dsmlCall = (name, values) =>
  [
    "<｜DSML｜function_calls>",
    `<｜DSML｜invoke name="${name}">`,
    ...Object.entries(values).map(
      ([key, value]) => `<｜DSML｜parameter name="${key}" string="true">${value}</｜DSML｜parameter>`,
    ),
    "</｜DSML｜invoke>",
    "</｜DSML｜function_calls>",
  ].join("\n");

/** `results[name](values, count)` replaces a tool's result. `ran` lists every execution. */
export function desk(results = {}, extras = {}) {
  const ran = [];
  const tool = (name, input, readOnly) =>
    defineTool({
      name,
      input,
      readOnly,
      ...extras[name],
      execute(values) {
        ran.push({ name, values: structuredClone(values) });
        return results[name]?.(values, ran.filter((entry) => entry.name === name).length) ?? `${name} is done`;
      },
    });
  const tools = [
    tool("save", object({ path: STRING, body: STRING }), false),
    tool(
      "find",
      object({ words: STRING, most: { type: "integer" }, labels: { type: "array", items: STRING } }, ["words"]),
      true,
    ),
    tool("shell", object({ line: STRING }), false),
  ];
  return { tools, ran };
}

/** Runs a scripted model at a desk. */
export async function play(script, { results, extras, traits, ...options } = {}) {
  const { tools, ran } = desk(results, extras);
  const model = scriptedModel(script, traits);
  const events = [];
  const outcome = await runAgent({
    model,
    prompt: "Do the work.",
    tools,
    policy: NO_WAITING,
    onEvent: (event) => events.push(event),
    ...options,
  });
  return {
    outcome,
    ran,
    events,
    requests: model.requests,
    told: (count) => JSON.stringify(model.requests[count - 1].messages.at(-1)),
  };
}

export const playTask = (script, options) => play(script, { prompt: undefined, task: "Do the work.", ...options });

/** A tool's result that is an error. */
export const failing = (message) => () => {
  throw new Error(message);
};

export const classesOf = (entries) => entries.map((entry) => entry.class);
export const remediesOf = (outcome) => outcome.recoveries.map(({ class: name, remedy }) => `${name} ${remedy}`);
