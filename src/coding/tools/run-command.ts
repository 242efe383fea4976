import { z } from "zod";
import { defineTool, type Tool, type ToolContext } from "../../agent/tool.js";
import { withNotes } from "../command-output.js";
import type { Shell } from "../shell.js";
import type { ToolScope } from "./paths.js";

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 1800;

const SLOW = "[A first build can be slow. Give timeout_seconds to wait longer, or background for a server.]";

const FIRST_INPUT = z.strictObject({
  command: z.string().min(1),
  timeout_seconds: z.number().positive().max(MAX_SECONDS).optional().describe(`${DEFAULT_SECONDS} if absent`),
});

const INPUT = FIRST_INPUT.extend({
  background: z.boolean().optional().describe("True for a server that later commands need: it keeps running"),
});

export function runCommandTool(shell: Shell, { version = 2, temp }: ToolScope): Tool {
  const isFirst = version === 1;
  return defineTool({
    name: "run_command",
    description: "Run a shell command in the repository's root. It gets no input, and what it starts ends with it.",
    input: isFirst ? FIRST_INPUT : INPUT,
    errorsAreResults: true,
    rescue: "cautious",
    aliases: ["bash", "shell"],
    parameterAliases: { command: ["cmd"], ...(!isFirst && { background: ["run_in_background", "is_background"] }) },
    // The command's own time-out comes first, because it keeps the output.
    timeoutMs: (MAX_SECONDS + 10) * 1000,
    async execute(input: z.infer<typeof INPUT>, { signal }: ToolContext) {
      const { command, timeout_seconds: seconds = DEFAULT_SECONDS, background } = input;
      const logs = isFirst ? undefined : temp;
      const result = await shell.run(command, { timeoutMs: seconds * 1000, signal, background, logs });
      const text = `${result.ending}\n${isFirst ? result.output : withNotes(result)}`;
      const mayBeSlow = !isFirst && !input.timeout_seconds && result.ending.startsWith("timed out");
      if (!result.succeeded) throw new Error(mayBeSlow ? `${text}\n${SLOW}` : text);
      return text;
    },
  });
}
