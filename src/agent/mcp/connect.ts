import type { Tool as ListedTool } from "@modelcontextprotocol/client";
import { messageOf, UsageError } from "../../base/errors.js";
import { isObject } from "../../base/json.js";
import { defineTool, type Tool } from "../tool.js";
import type { Link } from "./link.js";
import { checkServer, type McpServer } from "./servers.js";
import { offeredNames } from "./tool-names.js";

export interface McpConnection {
  /** For `runAgent`. Each is named `SERVER__TOOL`. */
  tools: Tool[];
  /** One line for each tool that had to be left out. */
  warnings: string[];
  /** Stops the servers that were started, and ends the HTTP sessions. */
  close(): Promise<void>;
}

/** Starts or reaches each server and lists its tools. If one cannot be used, this throws and leaves none running. */
export async function connectMcp(
  servers: Readonly<Record<string, McpServer>>,
  { signal }: { signal?: AbortSignal } = {},
): Promise<McpConnection> {
  if (!isObject(servers)) throw new UsageError("invalid_mcp_server", "connectMcp needs an object of servers by name");
  const entries: [string, McpServer][] = Object.entries(servers);
  for (const [name, server] of entries) checkServer(name, server);
  // The MCP client is loaded only now, so that importing unloop stays cheap.
  const { Link } = await import("./link.js");
  signal?.throwIfAborted();
  const links = entries.map(([name, server]) => new Link(name, server));
  const close = async () => {
    await Promise.all(links.map((link) => link.close()));
  };
  const failed = new AbortController();
  const starting = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal;
  try {
    const offers = await Promise.all(links.map((link) => offerOf(link, starting)));
    return {
      tools: offers.flatMap((offer) => offer.tools),
      warnings: offers.flatMap((offer) => offer.warnings),
      close,
    };
  } catch (error) {
    failed.abort(error);
    await close();
    throw error;
  }
}

async function offerOf(link: Link, signal: AbortSignal): Promise<Omit<McpConnection, "close">> {
  const { tools: wanted, pollingTools = [] } = link.server;
  const subject = `MCP server "${link.name}"`;
  const listed = await link.open(signal).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new UsageError("mcp_server_unavailable", `${subject} could not be started or reached: ${messageOf(error)}`);
  });
  const byName = new Map(listed.map((tool) => [tool.name, tool]));
  const absent = [...(wanted ?? []), ...pollingTools].find((name) => !byName.has(name));
  if (absent !== undefined) {
    const names = [...byName.keys()].join(", ") || "none";
    throw new UsageError("invalid_mcp_server", `${subject} has no tool "${absent}". Its tools: ${names}`);
  }
  const names = offeredNames(link.name, [...byName.keys()]);
  const warnings: string[] = [];
  const tools = [...byName.values()].flatMap((tool) => {
    if (wanted && !wanted.includes(tool.name)) return [];
    try {
      return [toolFor(link, tool, names.get(tool.name) ?? tool.name)];
    } catch (error) {
      if (wanted || !(error instanceof UsageError)) throw error;
      warnings.push(`${subject}: "${tool.name}" is left out, because ${error.message}`);
      return [];
    }
  });
  return { tools, warnings };
}

function toolFor(link: Link, listed: ListedTool, name: string): Tool {
  const { pollingTools, timeoutMs } = link.server;
  if (listed.execution?.taskSupport === "required")
    throw new UsageError("invalid_tool", `tool "${name}" runs only as an MCP task, which unloop does not support`);
  return defineTool({
    name,
    description: listed.description ?? listed.title,
    input: listed.inputSchema,
    readOnly: listed.annotations?.readOnlyHint === true,
    polling: pollingTools?.includes(listed.name),
    // A server's descriptions speak of its tools by their own names.
    aliases: [listed.name],
    timeoutMs,
    execute: (values, { signal }) => link.call(listed.name, values, signal),
  });
}
