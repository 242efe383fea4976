import { CLIENT_INFO_META_KEY, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { clip } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import { asObject, asString, type Json, type JsonObject } from "../base/json.js";
import { packageVersion } from "../base/own-package.js";
import { plainLine } from "../base/plain-text.js";
import type { MemoryFolder } from "./folder/memory-folder.js";
import { type MemoryToolOptions, memoryTools } from "./tools.js";

const INSTRUCTIONS =
  "The user's long-term memory, kept across sessions. Search it when earlier work, or what the user prefers, may matter.";

function serverFor(folder: MemoryFolder, options: MemoryToolOptions): McpServer {
  const server = new McpServer({ name: "unloop-memory", version: packageVersion() }, { instructions: INSTRUCTIONS });
  let client: string | undefined;
  const source = () => `mcp:${clip(plainLine(client ?? "client"), 100)}`;
  for (const tool of memoryTools(folder, { ...options, source })) {
    const config = {
      description: tool.description,
      inputSchema: fromJsonSchema<JsonObject>(tool.schema),
      annotations: {
        readOnlyHint: Boolean(tool.readOnly),
        destructiveHint: tool.name === "forget",
        openWorldHint: false,
      },
    };
    server.registerTool(tool.name, config, async (values, { mcpReq }) => {
      // A client names itself in each request or, under older versions of the protocol, only once.
      const named = asObject(asObject(mcpReq.envelope as Json)?.[CLIENT_INFO_META_KEY]);
      client = asString(named?.name) ?? server.server.getClientVersion()?.name;
      // JSON Schema cannot say all that the tool's own schema does.
      const issues = await tool.validate(values);
      if (issues.length) throw new Error(issues.map(({ path, message }) => `${path} ${message}`).join("; "));
      const result = await tool.run(values, { signal: mcpReq.signal, callId: String(mcpReq.id) });
      return { content: [{ type: "text", text: typeof result === "string" ? result : JSON.stringify(result) }] };
    });
  }
  return server;
}

/** Serves the folder on stdin and stdout, until the client has gone and every call has been answered. */
export function serveMemory(folder: MemoryFolder, options: MemoryToolOptions, warn: (message: string) => void): void {
  serveStdio(() => serverFor(folder, options), { onerror: (error) => warn(messageOf(error)) });
}
