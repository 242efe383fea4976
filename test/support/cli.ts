import { resolve } from "node:path";
import { execa } from "execa";

const MAIN = resolve("dist/cli/main.js");

/** Starts the built command with its data in `home`. Await it for `{ exitCode, stdout, stderr }`. */
export const unloop = (words, { home, env = {}, cwd = home, ...options }) =>
  execa(process.execPath, [MAIN, ...words], { cwd, env: { UNLOOP_HOME: home, ...env }, reject: false, ...options });

/** The flags that aim the command at a scripted server. */
export const modelFlags = (server) => ["--model", "compatible:scripted", "--base-url", `${server.origin}/v1`];
