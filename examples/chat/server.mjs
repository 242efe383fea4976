// node server.mjs BASE_URL MODEL [PORT]
// One chat, for one person on this machine. Its history is kept in chat.json, in the current folder.
import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { defineTool, openaiCompatible, shownMessages, streamAgent } from "unloop";

const [baseURL, id, port = "3000"] = process.argv.slice(2);
const model = openaiCompatible(id, { baseURL });
const clock = defineTool({
  name: "clock",
  description: "The date and time now.",
  input: { type: "object" },
  readOnly: true,
  execute: () => new Date().toString(),
});

const load = async () => (existsSync("chat.json") ? JSON.parse(await readFile("chat.json", "utf8")) : []);

async function say(prompt, response) {
  const send = (event) => response.write(`${JSON.stringify(event)}\n`);
  const run = streamAgent({ model, tools: [clock], messages: await load(), prompt });
  for await (const event of run) if (event.type === "text" || event.type === "withdrawn") send(event);
  const { messages, errors } = await run.outcome;
  await writeFile("chat.json.tmp", JSON.stringify(messages));
  await rename("chat.json.tmp", "chat.json");
  if (errors[0]) send({ type: "error", text: errors[0].message });
}

let latest = Promise.resolve();

async function answer(request, response) {
  const { method, url, headers } = request;
  // No other site may read the chat or spend its tokens.
  const own = `127.0.0.1:${server.address().port}`;
  if (headers.host !== own || (headers.origin ?? `http://${own}`) !== `http://${own}`) response.writeHead(403);
  else if (url === "/") response.write(await readFile(new URL("index.html", import.meta.url)));
  else if (url !== "/messages") response.writeHead(404);
  else if (method === "GET") response.write(JSON.stringify(shownMessages(await load())));
  else {
    // One turn at a time, since each carries on the history that the one before it stored.
    const prompt = await text(request);
    const turn = () => say(prompt, response);
    latest = latest.then(turn, turn);
    await latest;
  }
}

const server = createServer((request, response) =>
  answer(request, response).then(
    () => response.end(),
    (error) => response.end(`${JSON.stringify({ type: "error", text: error.message })}\n`),
  ),
);
server.listen(Number(port), "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
