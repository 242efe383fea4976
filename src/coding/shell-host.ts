// A process that stays in one sandbox and runs its commands, so that they share its network and see each other's processes.
import { createInterface } from "node:readline";
import { answerWith } from "../base/rpc.js";
import { type CommandOptions, shellIn } from "./shell.js";

export interface ShellRequest extends Omit<CommandOptions, "signal"> {
  command: string;
}

// A model that stops its server with `pkill node` must not hit this process.
process.title = "unloop-shell";

const shell = shellIn(process.cwd(), process.env);
const run = ({ command, ...options }: ShellRequest) => shell.run(command, options);

createInterface({ input: process.stdin })
  .on("line", async (line) => process.stdout.write(`${JSON.stringify(await answerWith(run, JSON.parse(line)))}\n`))
  .on("close", () => process.exit());
