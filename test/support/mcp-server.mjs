// A real MCP server, built on the protocol's own SDK. Run as a program, it serves stdio.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const PAGE = 3;
const text = (value) => ({ content: [{ type: "text", text: value }] });
const string = { type: "string" };

/** `record` hears of each note that is added and each call that is cancelled. `crash` ends the server. */
export function notesServer({ record, crash }) {
  const tools = {
    add_note: {
      description: "Stores a note.",
      inputSchema: {
        $schema: "http://json-schema.org/draft-07/schema#",
        type: "object",
        properties: { title: string, body: string, stars: { type: "integer" } },
        required: ["title", "body"],
      },
      run: (note) => {
        record(note);
        return text(`Stored ${note.title}`);
      },
    },
    whoami: {
      annotations: { readOnlyHint: true },
      run: () => text(JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env })),
    },
    "notes.list": { run: () => text("dotted") },
    notes_list: { run: () => text("plain") },
    refuse: { run: () => ({ ...text("the notebook is full"), isError: true }) },
    throw: { run: () => Promise.reject(new Error("no such notebook")) },
    media: {
      run: () => ({
        content: [
          { type: "image", mimeType: "image/png", data: "AAAA" },
          { type: "resource", resource: { uri: "note://1", text: "milk" } },
          { type: "resource", resource: { uri: "note://2", blob: "AAAAAAAA" } },
          { type: "resource_link", name: "eggs", uri: "note://3" },
        ],
        structuredContent: { count: 3 },
      }),
    },
    flood: { run: () => text("x".repeat(500_000)) },
    hang: {
      run: (_, { signal }) => {
        record("hanging");
        return new Promise(() => signal.addEventListener("abort", () => record("cancelled")));
      },
    },
    crash: { run: () => new Promise(crash) },
    linger: {
      run: () => {
        process.on("SIGTERM", () => {});
        return text(String(spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "inherit" }).pid));
      },
    },
    unreadable: { inputSchema: { type: "object", properties: { a: { $ref: "#/nowhere" } } } },
  };
  const listed = Object.entries(tools).map(([name, { run, ...rest }]) => ({
    name,
    inputSchema: { type: "object" },
    ...rest,
  }));
  const server = new Server({ name: "notes", version: "1.0.0" }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
    const end = Number(params?.cursor ?? 0) + PAGE;
    return { tools: listed.slice(end - PAGE, end), nextCursor: end < listed.length ? String(end) : undefined };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
    tools[params.name].run(params.arguments, extra),
  );
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log('A banner that is no MCP message.\n{"level": "info"}');
  const record = (entry) => process.argv[2] && appendFileSync(process.argv[2], `${JSON.stringify(entry)}\n`);
  const crash = () => {
    console.error(`out of paper, with ${process.env.NOTES_TOKEN}`);
    process.exit(7);
  };
  await notesServer({ record, crash }).connect(new StdioServerTransport());
}
