import { dirname, resolve } from "node:path";
import { connectMcp, type McpConnection } from "../agent/mcp/connect.js";
import { checkServer, type McpServer } from "../agent/mcp/servers.js";
import { JobFailure } from "../coding/assignment.js";
import { own } from "../reading/json.js";
import { messageOf, UsageError } from "../recovery/usage-error.js";
import type { CodingExtra } from "./coding-extras.js";
import { type Config, readConfig } from "./config.js";
import { isGuardedVariable } from "./untrusted-file.js";

type ServerSetting = NonNullable<Config["mcpServers"]>[string];

const PLACEHOLDER = /\$\$\{|\$\{(\w+)\}/g;

interface McpSettings {
  config: string;
  /** The file is read again for each run, and may have changed, so it is held to the same rules then. */
  untrusted?: { isSandboxed: boolean };
}

/** A job stores where its servers are configured and not how, because any of their settings can be a secret. */
export const mcpExtra: CodingExtra<McpSettings, { sandbox?: boolean }> = {
  isLocal: true,

  settings({ sandbox = false }, config) {
    const { path, mcpServers = {} } = config;
    if (!path || !Object.keys(mcpServers).length) return undefined;
    const settings = { config: resolve(path), untrusted: config.untrusted && { isSandboxed: sandbox } };
    for (const [name, server] of Object.entries(serversIn(config, settings, "workspace"))) checkServer(name, server);
    // As they are written, since a variable that is filled in may be a secret.
    for (const [name, { command, args = [], url, ...rest }] of Object.entries(mcpServers)) {
      const variables = [...JSON.stringify([command, args, url, rest]).matchAll(PLACEHOLDER)].flatMap(([, used]) =>
        used && used !== "workspace" ? used : [],
      );
      const given = variables.length ? `, with ${[...new Set(variables)].join(", ")},` : "";
      const way = url ? `at ${url}` : `outside the sandbox: \`${[command, ...args].join(" ")}\``;
      config.untrusted?.note(`${url ? "uses" : "starts"} the MCP server ${name}${given} ${way}`);
    }
    return settings;
  },

  async open(settings, { context }) {
    let connection: McpConnection | undefined;
    return {
      async toolsIn(workspace) {
        context.doing("starting MCP servers");
        try {
          const config = readConfig(settings.config, !settings.untrusted);
          connection = await connectMcp(serversIn(config, settings, workspace), context);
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

function serversIn(config: Config, settings: McpSettings, workspace: string): Record<string, McpServer> {
  const [{ mcpServers = {}, untrusted }, path] = [config, settings.config];
  const serverFor = (name: string, { timeout, startTimeout, ...setting }: ServerSetting) => {
    if (untrusted && settings.untrusted?.isSandboxed && setting.url === undefined)
      throw untrusted.refusal(`start the MCP server ${name} outside the sandbox`);
    const fill = (text: string) =>
      text.replace(PLACEHOLDER, (_, variable?: string) => {
        if (variable === undefined) return "${";
        if (untrusted && isGuardedVariable(variable))
          throw untrusted.refusal(`give ${variable} to the MCP server ${name}`);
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
