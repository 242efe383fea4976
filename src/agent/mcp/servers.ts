import { UsageError } from "../../base/errors.js";

interface CommonSettings {
  /** Only these of the server's tools are offered, by the names that the server gives them. */
  tools?: readonly string[];
  /** Tools whose results may stay the same while they wait for something. */
  pollingTools?: readonly string[];
  /** False for a model that takes only text: pictures and PDFs are then named, and not sent. */
  media?: boolean;
  /** For each call. */
  timeoutMs?: number;
  /** For starting the server and listing its tools. */
  startTimeoutMs?: number;
}

export interface StdioServer extends CommonSettings {
  type?: "stdio";
  command: string;
  args?: readonly string[];
  /** All that the server gets of the environment, besides a few basics such as `PATH` and `HOME`. */
  env?: Readonly<Record<string, string>>;
  cwd?: string;
}

export interface HttpServer extends CommonSettings {
  /** `http` is Streamable HTTP, and `sse` the transport that came before it. */
  type?: "http" | "sse";
  url: string;
  headers?: Readonly<Record<string, string>>;
}

export type McpServer = StdioServer | HttpServer;

export const isStdio = (server: McpServer): server is StdioServer =>
  (server as Partial<StdioServer>).command !== undefined;

/** With no `__` inside or at the end of a server's name, two servers' tools can never get the same name. */
export const SERVER_NAME = /^(?=.{1,32}$)[a-zA-Z][a-zA-Z\d]*(?:[-_][a-zA-Z\d]+)*$/;
export const SERVER_NAME_RULE = "needs a name of up to 32 letters and digits, with single - or _ between them";

export function checkServer(name: string, server: McpServer): void {
  const refuse = (problem: string) => new UsageError("invalid_mcp_server", `MCP server "${name}" ${problem}`);
  if (!SERVER_NAME.test(name)) throw refuse(SERVER_NAME_RULE);
  const { command, url, type } = (server ?? {}) as Partial<Record<"command" | "url" | "type", unknown>>;
  if ((command === undefined) === (url === undefined)) throw refuse("needs either a command or a url");
  const types = command === undefined ? ["http", "sse"] : ["stdio"];
  if (type !== undefined && !types.includes(String(type))) throw refuse(`must have the type ${types.join(" or ")}`);
  for (const key of ["timeoutMs", "startTimeoutMs"] as const) {
    if (server[key] !== undefined && !(server[key] > 0)) throw refuse(`needs a ${key} above 0`);
  }
  if (isStdio(server)) {
    if (typeof command !== "string" || !command.trim()) throw refuse("needs a command that is not blank");
    return;
  }
  const parsed = URL.canParse(server.url) ? new URL(server.url) : undefined;
  if (!parsed || !/^https?:$/.test(parsed.protocol)) throw refuse("needs a url that begins with http:// or https://");
  if (parsed.username || parsed.password) throw refuse("must have its credentials in headers, not in the url");
}
