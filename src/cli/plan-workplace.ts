// Where and how the commands of `unloop run` are run: from the flags, then the tasks file, then the config.

import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { UsageError } from "../base/errors.js";
import type { Workplace } from "../coding/assignment.js";
import { isWithheld } from "../coding/environment.js";
import { unforwardable } from "../coding/local-ports.js";
import { checkSandbox, expandedPath, type SandboxSettings } from "../coding/sandbox.js";
import { isIgnored } from "../coding/source.js";
import { isInside } from "../coding/tools/paths.js";
import { chooseLimits } from "./model-choice.js";
import { say } from "./output.js";
import type { Order, RunFlags } from "./run-flags.js";
import { isGuardedVariable, type UntrustedFile } from "./untrusted-file.js";

export async function workplaceFor(order: Order): Promise<Workplace> {
  const { file, flags, config, source, root } = order;
  const verify = flags.verify ?? file.verify ?? config.verify;
  const sandbox = sandboxFor(flags, config.sandbox ?? {}, root ?? ".");
  const paths = await ignoredPaths(flags.copy ?? file.copy ?? config.copy ?? [], root);
  if (config.untrusted) vet(config.untrusted, order);
  await checkSandbox(sandbox);
  return {
    source,
    setup: flags.setup ?? file.setup ?? config.setup,
    copy: root && paths.length ? { from: root, paths } : undefined,
    verify: verify ? [verify] : [],
    protect: [...(config.protect ?? []), ...(file.protect ?? []), ...(flags.protect ?? [])],
    timeoutMs: config.verifyTimeout,
    passEnv: config.passEnv,
    sandbox,
    limits: chooseLimits(flags, config),
    policy: config.policy,
  };
}

/** Refuses what only the user may ask for, and notes the rest. */
function vet(untrusted: UntrustedFile, { file, flags, config, root = "." }: Order): void {
  const { mode, allowHosts = [], allowWrite = [], allowRead = [] } = config.sandbox ?? {};
  const copy = (flags.copy ?? file.copy) ? [] : (config.copy ?? []);
  const passed = config.passEnv?.filter(isWithheld) ?? [];
  const guarded = passed.find(isGuardedVariable);
  if (guarded) throw untrusted.refusal(`give ${guarded} to commands`);
  if (flags.sandbox) {
    // A relative path is no exception: it lies in the user's checkout, and not in the workspace.
    if (allowWrite.length) throw untrusted.refusal(`let sandboxed commands write to ${allowWrite.join(", ")}`);
    if (allowRead.length) throw untrusted.refusal(`let sandboxed commands read ${allowRead.join(", ")}`);
    const link = copy.find((path) => !isInside(realpathSync(root), realpathSync(join(root, path))));
    if (link) throw untrusted.refusal(`copy ${link}, which leads out of the repository, into the sandbox`);
  }
  const isOff = flags.sandbox === undefined ? mode === "off" : !flags.sandbox;
  const noteAll = (action: string, values: string[]) =>
    values.length && untrusted.note(`${action} ${values.join(", ")}`);
  if (isOff && flags.sandbox === undefined) untrusted.note("turns the sandbox off");
  if (!isOff) {
    noteAll("lets commands reach", allowHosts);
    noteAll("lets commands write to", allowWrite);
    noteAll("lets commands read", allowRead);
  }
  noteAll("gives commands", passed);
  noteAll("copies", copy);
  for (const key of ["setup", "verify"] as const)
    if (config[key] && (flags[key] ?? file[key]) === undefined) untrusted.note(`runs \`${config[key]}\``);
}

function sandboxFor(flags: RunFlags, given: SandboxSettings, root: string): SandboxSettings {
  const allowHosts = [...(given.allowHosts ?? []), ...(flags.allowHost ?? [])];
  // The sandbox would refuse these, and by default that means running without it.
  const bad = allowHosts.find(
    (host) => !/^(?:localhost|(?:\*\.[\w-]+|[\w-]+)(?:\.[\w-]+)+)(?::[1-9]\d{0,4})?$/.test(host),
  );
  if (bad !== undefined)
    throw new UsageError(
      "invalid_host",
      `"${bad}" is no host to allow: write a name such as example.com or *.example.com`,
    );
  for (const host of unforwardable(allowHosts))
    say(`${host} is reachable only through the sandbox's proxy: use a port from 1024 up, but not 1080 or 3128`);
  const absolute = (key: "allowWrite" | "allowRead" | "denyRead") =>
    given[key]?.map((written) => {
      const path = /^~(?:\/|$)/.test(written) ? `~/${written.slice(2)}` : resolve(root, written);
      if (path.includes("*") && !existsSync(expandedPath(path)))
        say(`sandbox.${key} takes paths and no patterns, and there is no file ${written}`);
      return path;
    });
  return {
    mode: flags.sandbox === undefined ? given.mode : flags.sandbox ? "required" : "off",
    allowHosts,
    allowWrite: absolute("allowWrite"),
    allowRead: absolute("allowRead"),
    denyRead: absolute("denyRead"),
  };
}

async function ignoredPaths(written: string[], root: string | undefined): Promise<string[]> {
  const paths = new Set<string>();
  for (const path of written) {
    const refuse = (problem: string) =>
      new UsageError("invalid_copy", `cannot copy ${path} into workspaces: ${problem}`);
    if (!root) throw refuse("the repository is a URL, and has no ignored files");
    const full = join(root, path);
    if (isAbsolute(path) || !isInside(root, full) || /\p{Cc}/u.test(path))
      throw refuse("give a path inside the repository, from its root");
    if (!existsSync(full)) throw refuse("it does not exist");
    if (!(await isIgnored(root, full))) throw refuse("git does not ignore it");
    paths.add(relative(root, full));
  }
  return [...paths].filter((path) => ![...paths].some((other) => path.startsWith(`${other}/`)));
}
