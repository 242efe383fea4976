#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { messageOf, UsageError } from "../base/errors.js";
import { packageVersion } from "../base/own-package.js";
import { COMMANDS } from "./command-list.js";
import { EXIT, printJson, say, watchStdout } from "./output.js";
import { outliveTerminal } from "./terminal.js";

const words = process.argv.slice(2);

async function main(): Promise<void> {
  const program = new Command("unloop")
    .description("Runs LLM agents unattended, gets them out of their mistakes, and never calls a broken run done.")
    .version(packageVersion())
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  const wanted = words[0] === "help" ? words[1] : words[0];
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).description(summary);
    // Only the command that runs is loaded, with its database and its servers.
    if (name === wanted) (await load()).define(command);
  }
  await program.parseAsync(words, { from: "user" });
}

function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.succeeded;
  if (error instanceof CommanderError && error.code === "commander.help") return EXIT.usage;
  const isUsage = error instanceof UsageError || error instanceof CommanderError;
  const message = messageOf(error).replace(/^error: /, "");
  say(`unloop: ${message.replace(/\s*\n\s*/g, " ")}`);
  if (!isUsage && error instanceof Error && process.env.UNLOOP_DEBUG) say(error.stack ?? "");
  const code = error instanceof UsageError ? error.code : isUsage ? "usage" : "internal";
  if (words.includes("--json")) printJson({ status: "failed", runs: [], error: { code, message } });
  return isUsage ? EXIT.usage : EXIT.failed;
}

outliveTerminal();
watchStdout();

await main().catch((error: unknown) => {
  process.exitCode = report(error);
});
