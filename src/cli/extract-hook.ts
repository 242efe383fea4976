import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { UsageError } from "../base/errors.js";
import { asObject, asString, parseJson } from "../base/json.js";
import { say } from "./output.js";
import { requestFrom } from "./request-text.js";

/**
 * Runs this command again in the background, on the log that a hook's input names. An agent gives a hook at the end of
 * a session only a second or two. Given a path, the same flags extract it in the foreground.
 */
export async function extractInBackground(): Promise<void> {
  const input = asObject(parseJson(await requestFrom("-", "the hook's input")));
  if (input?.transcript_path === undefined)
    throw new UsageError(
      "usage",
      "--hook needs JSON with a transcript_path on stdin, as Claude Code and Codex give it",
    );
  const log = asString(input.transcript_path);
  // A session in which nothing was said has no log.
  if (!log || !existsSync(log))
    return say(`There is nothing to extract: the session has no log${log ? ` at ${log}` : ""}.`);
  const words = process.argv.slice(1);
  const child = spawn(process.execPath, [...process.execArgv, ...words, "--", log], {
    detached: true,
    stdio: "ignore",
  });
  await once(child, "spawn");
  child.unref();
}
