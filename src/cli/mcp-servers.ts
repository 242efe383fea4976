import { dirname, resolve } from "node:path";
import { checkServer, type McpServer } from "../agent/mcp/servers.js";
import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import type { McpSource } from "../jobs/host.js";
import { type Config, readConfig } from "./config.js";
import { isGuardedVariable } from "./untrusted-file.js";

type ServerSetting = NonNullable<Config["mcpServers"]>[string];

const PLACEHOLDER = /\$\$\{|\$\{(\w+)\}/g;

/** What a job stores of the config's servers. Those that could not be started are refused here, before any work. */
export function mcpSourceOf({ sandbox = false }, config: Config): McpSource | undefined {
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
}

export const mcpServersOf = (source: McpSource, workspace: string): Record<string, McpServer> =>
  serversIn(readConfig(source.config, !source.untrusted), source, workspace);

function serversIn(config: Config, settings: McpSource, workspace: string): Record<string, McpServer> {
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
