// One measurement of one loop, in a fresh process.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PAGE = "export const width = 80; // columns\n".repeat(56);
const schema = (...keys) => ({
  type: "object",
  properties: Object.fromEntries(keys.map((key) => [key, { type: "string" }])),
  required: keys,
});
let executed = 0;
const counted = (result) => (values) => {
  executed++;
  return result(values);
};
const TOOLS = [
  { name: "read", input: schema("path"), execute: counted(({ path }) => `${path}\n${PAGE}`) },
  { name: "write", input: schema("path", "content"), execute: counted(() => "Written.") },
];

/** The baseline: the least that a streaming loop can do over fetch. It checks nothing. */
async function bare({ origin, wire }) {
  const isChat = wire === "chat";
  const tools = TOOLS.map(({ name, input }) =>
    isChat ? { type: "function", function: { name, parameters: input } } : { name, input_schema: input },
  );
  const run = async (model) => {
    const messages = [{ role: "user", content: "Go." }];
    for (;;) {
      const body = JSON.stringify({ model, messages, tools, stream: true });
      const { id, name, json } = await readCall(
        await fetch(`${origin}/v1/${isChat ? "chat/completions" : "messages"}`, { method: "POST", body }),
      );
      if (!name) return;
      const input = JSON.parse(json);
      const content = TOOLS.find((tool) => tool.name === name).execute(input);
      if (isChat)
        messages.push(
          { role: "assistant", tool_calls: [{ id, type: "function", function: { name, arguments: json } }] },
          { role: "tool", tool_call_id: id, content },
        );
      else
        messages.push(
          { role: "assistant", content: [{ type: "tool_use", id, name, input }] },
          { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
        );
    }
  };
  return { run };
}

async function readCall(response) {
  const call = { json: "" };
  let unread = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const events = (unread + text).split("\n\n");
    unread = events.pop();
    for (const event of events.filter((candidate) => candidate.endsWith("}"))) {
      const data = JSON.parse(event.slice(event.indexOf("{")));
      const delta = data.choices?.[0]?.delta.tool_calls?.[0];
      call.id ??= delta?.id ?? data.content_block?.id;
      call.name ??= delta?.function.name ?? data.content_block?.name;
      call.json += delta?.function.arguments ?? data.delta?.partial_json ?? "";
    }
  }
  return call;
}

async function unloop({ origin, wire, loop }) {
  const { anthropic, defineTool, openaiCompatible, openJournal, runAgent } = await import("../dist/index.js");
  const home = mkdtempSync(join(tmpdir(), "unloop-bench-"));
  const journal = loop === "journal" ? await openJournal({ home }) : undefined;
  const run = async (id) => {
    const model =
      wire === "chat"
        ? openaiCompatible(id, { baseURL: `${origin}/v1` })
        : anthropic(id, { baseURL: origin, apiKey: "none" });
    const outcome = await runAgent({
      model,
      prompt: "Go.",
      tools: TOOLS.map(defineTool),
      limits: { turns: 5000 },
      journal,
    });
    if (outcome.status !== "succeeded") throw new Error(JSON.stringify(outcome.errors));
  };
  const close = async () => {
    await journal?.close();
    rmSync(home, { recursive: true });
  };
  return { run, close };
}

const job = JSON.parse(process.argv[2]);
const { run, close } = await (job.loop === "bare" ? bare : unloop)(job);
const bytesSent = async () => Number(await (await fetch(job.origin)).text());
await run("20-0");
executed = 0;
const [bytesBefore, began, cpuBefore] = [await bytesSent(), performance.now(), process.cpuUsage()];
await Promise.all(Array.from({ length: job.runs }, () => run(`${job.calls}-${job.bytes}`)));
const [wallMs, { user, system }] = [performance.now() - began, process.cpuUsage(cpuBefore)];
if (executed !== job.runs * job.calls) throw new Error(`${executed} calls ran`);
console.log(
  JSON.stringify({
    wallMs,
    cpuMs: (user + system) / 1000,
    peakMb: process.resourceUsage().maxRSS / 1024,
    sent: (await bytesSent()) - bytesBefore,
  }),
);
await close?.();
