import { z } from "zod";
import { SERVER_NAME, SERVER_NAME_RULE } from "../agent/mcp/servers.js";

const names = z.array(z.string());
const values = z.record(z.string(), z.string());

/** The `mcpServers` key of the config file. */
export function mcpServersSetting(duration: z.ZodType<number, string>) {
  const server = z
    .strictObject({
      type: z.enum(["stdio", "http", "sse"]),
      command: z.string(),
      args: names,
      env: values,
      cwd: z.string(),
      url: z.string(),
      headers: values,
      tools: names,
      pollingTools: names,
      media: z.boolean(),
      timeout: duration,
      startTimeout: duration,
    })
    .partial()
    .refine(({ command, url }) => (command === undefined) !== (url === undefined), "needs either a command or a url")
    .refine(({ url, args, env, cwd }) => !(url && (args || env || cwd)), "with a url takes no args, env or cwd")
    .refine(({ command, headers }) => !(command && headers), "with a command takes no headers");
  const error = ({ code }: { code?: string }) => (code === "invalid_key" ? SERVER_NAME_RULE : undefined);
  return z.record(z.string().regex(SERVER_NAME), server, { error });
}
