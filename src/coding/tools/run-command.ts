import { z } from "zod";
import { defineTool, type Tool } from "../../agent/tool.js";
import type { Shell } from "../shell.js";

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 1800;

const COMMAND = z.strictObject({
  command: z.string().min(1),
  timeout_seconds: z.number().positive().max(MAX_SECONDS).optional().describe(`${DEFAULT_SECONDS} if absent`),
});

export const runCommandTool = (shell: Shell): Tool =>
  defineTool({
    name: "run_command",
    description: "Run a shell command in the repository's root. It gets no input, and what it starts ends with it.",
    input: COMMAND,
    errorsAreResults: true,
    rescue: "cautious",
    aliases: ["bash", "shell"],
    parameterAliases: { command: ["cmd"] },
    // The command's own time-out comes first, because it keeps the output.
    timeoutMs: (MAX_SECONDS + 10) * 1000,
    async execute({ command, timeout_seconds: seconds = DEFAULT_SECONDS }, { signal }) {
      const { output, succeeded, ending } = await shell(command, { timeoutMs: seconds * 1000, signal });
      if (!succeeded) throw new Error(`${ending}\n${output}`);
      return `${ending}\n${output}`;
    },
  });
