import { dirname, resolve } from "node:path";
import { connectMcp, type McpConnection } from "../agent/mcp/connect.js";
import { checkServer, type McpServer } from "../agent/mcp/servers.js";
import { JobFailure } from "../coding/assignment.js";
import { own } from "../reading/json.js";
import { messageOf, UsageError } from "../recovery/usage-error.js";
import type { CodingExtra } from "./coding-extras.js";
import { type Config, loadConfig } from "./config.js";

type ServerSetting = NonNullable<Config["mcpServers"]>[string];

/** A job stores where its servers are configured and not how, because any of their settings can be a secret. */
export const mcpExtra: CodingExtra<{ config: string }> = {
  isLocal: true,

  settings(_flags, config) {
    const { path, mcpServers = {} } = config;
    if (!path || !Object.keys(mcpServers).length) return undefined;
    for (const [name, server] of Object.entries(serversIn(config, path, "workspace"))) checkServer(name, server);
    return { config: resolve(path) };
  },

  async open({ config: path }, { context }) {
    let connection: McpConnection | undefined;
    return {
      async toolsIn(workspace) {
        context.doing("starting MCP servers");
        try {
          connection = await connectMcp(serversIn(loadConfig(path), path, workspace), context);
        } catch (error) {
          throw new JobFailure({ class: "environment", message: messageOf(error) });
        }
        for (const warning of connection.warnings) context.warn(warning);
        return connection.tools;
      },
      close: async () => connection?.close(),
    };
  },
};

function serversIn({ mcpServers = {} }: Config, path: string, workspace: string): Record<string, McpServer> {
  const serverFor = (name: string, { timeout, startTimeout, ...setting }: ServerSetting) => {
    const fill = (text: string) =>
      text.replace(/\$\$\{|\$\{(\w+)\}/g, (_, variable?: string) => {
        if (variable === undefined) return "${";
        const value = variable === "workspace" ? workspace : own(process.env, variable);
        if (value !== undefined) return value;
        throw new UsageError("missing_variable", `${path}: mcpServers.${name} needs ${variable}, which is not set`);
      });
    const fillAll = (values: Record<string, string> = {}) =>
      Object.fromEntries(Object.entries(values).map(([key, value]) => [key, fill(value)]));
    const { command = "", args = [], env, cwd = ".", url, headers } = setting;
    // Servers run outside the sandbox, so by default they do not start where the model could rewrite their code.
    const way =
      url === undefined
        ? { command: fill(command), args: args.map(fill), env: fillAll(env), cwd: resolve(dirname(path), fill(cwd)) }
        : { url: fill(url), headers: fillAll(headers) };
    return { ...setting, ...way, timeoutMs: timeout, startTimeoutMs: startTimeout } as McpServer;
  };
  return Object.fromEntries(Object.entries(mcpServers).map(([name, setting]) => [name, serverFor(name, setting)]));
}
