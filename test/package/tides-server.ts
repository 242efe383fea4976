import { once } from "node:events";
import { createServer } from "node:http";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";

const TIMES = { sound: "06:12", unsound: 612 };
const outputSchema = { type: "object", properties: { time: { type: "string" } } };

/** The URL of an MCP server, one of whose two tools gives a result that breaks its own schema. */
export async function startTidesServer() {
  const http = createServer(async (request, response) => {
    const server = new Server({ name: "tides", version: "1.0.0" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.keys(TIMES).map((name) => ({ name, inputSchema: { type: "object" }, outputSchema })),
    }));
    server.setRequestHandler(CallToolRequestSchema, ({ params: { name } }) => ({
      content: [{ type: "text", text: String(TIMES[name]) }],
      structuredContent: { time: TIMES[name] },
    }));
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  return `http://127.0.0.1:${http.address().port}`;
}
