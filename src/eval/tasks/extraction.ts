import type { Family } from "../task.js";

const record = (properties: Record<string, unknown>) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

const ORDER = record({
  items: { type: "array", items: record({ name: { type: "string" }, count: { type: "integer" } }) },
});
const SERVER = record({
  host: { type: "string" },
  port: { type: "integer" },
  state: { enum: ["up", "down"] },
});

/** Each ends in JSON. Some need a call first, which a model that answers at once gets wrong. */
export const extraction: Family = {
  tune: {
    order(draw) {
      const items = [0, 1].map(() => ({ name: draw.word(), count: draw.number(2, 9) }));
      const wanted = items.map(({ name, count }) => `${count} of ${name}`).join(" and ");
      return { prompt: `Extract the order from: "Please send ${wanted}."`, output: ORDER, goal: { output: { items } } };
    },
    "changed-order"(draw) {
      const [name, first, count] = [draw.word(), draw.number(2, 5), draw.number(6, 9)];
      return {
        prompt: `Extract the final order from: "Send ${first} of ${name}. Sorry, make that ${count}."`,
        output: ORDER,
        goal: { output: { items: [{ name, count }] } },
      };
    },
    "order-in-file"(draw) {
      const [name, count] = [draw.word(), draw.number(11, 99)];
      return {
        prompt: "Read mail.txt, then extract the order from it.",
        files: { "mail.txt": `Please send ${count} of ${name}.` },
        output: ORDER,
        goal: { output: { items: [{ name, count }] } },
      };
    },
  },
  report: {
    server(draw) {
      const [host, port] = [draw.word(), draw.number(4000, 4999)];
      return {
        prompt: `Extract the server from: "Host ${host} stopped answering on port ${port} an hour ago."`,
        output: SERVER,
        goal: { output: { host, port, state: "down" } },
      };
    },
    "moved-server"(draw) {
      const [host, old, port] = [draw.word(), draw.number(4000, 4999), draw.number(5000, 5999)];
      return {
        prompt: `Extract the server as it is now from: "Host ${host} moved from port ${old} to ${port} and runs well."`,
        output: SERVER,
        goal: { output: { host, port, state: "up" } },
      };
    },
    "server-in-file"(draw) {
      const [host, port] = [draw.word(), draw.number(4000, 4999)];
      return {
        prompt: "Read status.txt, then extract the server from it.",
        files: { "status.txt": `Host ${host} is healthy on port ${port}.` },
        output: SERVER,
        goal: { output: { host, port, state: "up" } },
      };
    },
  },
};
