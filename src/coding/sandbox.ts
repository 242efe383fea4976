import { randomUUID } from "node:crypto";
import { existsSync, mkdtempSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.js";
import { HelperProcess } from "../base/helper-process.js";
import { shellWord } from "../base/shell-word.js";
import { journalPath } from "../journal/database.js";
import type { CommandResult } from "./command-output.js";
import { credentialPaths, type ReadRules, visibleText } from "./credentials.js";
import { commandEnvironment } from "./environment.js";
import { LastingSandbox, shellHostCommand } from "./lasting-sandbox.js";
import { SHELL } from "./launch.js";
import { cacheSettings, copyDownloads, createCache } from "./package-caches.js";
import type { HostRequest } from "./sandbox-host.js";
import { type CommandOptions, type Shell, shellIn, type Words } from "./shell.js";
import { workspacesIn } from "./workspace-folder.js";

export interface SandboxSettings {
  /** `auto` uses the sandbox where it works, and warns once where it does not. */
  mode?: "auto" | "required" | "off";
  allowHosts?: string[];
  /** Paths are absolute, or begin with `~/`. */
  allowWrite?: string[];
  allowRead?: string[];
  denyRead?: string[];
}

/** A rule covers all that is under its path, so a `/**` at the end adds nothing. */
export const expandedPath = (path: string): string =>
  resolve(path.startsWith("~/") ? join(homedir(), path.slice(2)) : path).replace(/\/\*\*$/, "") || "/";

type SandboxHost = HelperProcess<HostRequest, string>;

const hosts = new Map<string, Promise<SandboxHost>>();
let hasWarned = false;

/** A host that has been seen to run a command. One that failed to stays failed; one that died later is replaced. */
function workingHost({ allowHosts = [] }: SandboxSettings): Promise<SandboxHost> {
  const key = JSON.stringify(allowHosts);
  const start = async () => {
    let hasWorked = false;
    const options = { cwd: mkdtempSync(join(tmpdir(), "unloop-sandbox-")), env: commandEnvironment() };
    const host: SandboxHost = new HelperProcess(
      "coding/sandbox-host",
      allowHosts,
      options,
      () => hasWorked && hosts.delete(key),
    );
    const filesystem = { allowWrite: [], allowRead: [], denyRead: [] };
    const probe = await host.ask({ type: "wrap", id: "probe", command: "true", filesystem, credentials: [] });
    const { succeeded, output, ending } = await shellIn("/", commandEnvironment()).run(probe, { timeoutMs: 60_000 });
    if (!succeeded) throw new Error(output.trim() || ending);
    hasWorked = true;
    return host;
  };
  const host = hosts.get(key) ?? start();
  hosts.set(key, host);
  return host;
}

/** Refuses to go on when the sandbox is required and does not work here. */
export async function checkSandbox(settings: SandboxSettings): Promise<void> {
  if (settings.mode !== "required") return;
  await workingHost(settings).catch((cause: unknown) => {
    throw new UsageError("no_sandbox", `the sandbox is required, and cannot be used: ${messageOf(cause)}`, { cause });
  });
}

interface Place {
  tree: string;
  temp: string;
  /** For package managers. */
  cache: string;
  /** The git objects that the tree's repository borrows. */
  objects: string;
}

interface ShellOptions {
  settings: SandboxSettings;
  home: string;
  passEnv?: readonly string[];
  warn(message: string): void;
  /** Outside the sandbox, `$TMPDIR` stays the user's. A clone's own is too long a path for the socket of a browser. */
  keepsUsersTemp?: boolean;
  /** An earlier process ran background commands for the same caller. */
  hadBackground?: boolean;
}

const BACKGROUND_ENDED = "The background commands from before have ended. Start again any that you still need.";

/**
 * The shell for a workspace's commands. Each has a sandbox of its own until one goes to the background. From then on
 * they share one, so that they can reach it.
 */
export class WorkspaceShell implements Shell {
  private readonly env: NodeJS.ProcessEnv;
  private readonly local: Shell;
  /** Tells this shell's blocked requests from those of other tasks. */
  private readonly id = randomUUID();
  private lasting: LastingSandbox | undefined;
  private background: "none" | "started" | "ended unannounced";

  constructor(
    private readonly place: Place,
    private readonly options: ShellOptions,
  ) {
    this.env = { ...commandEnvironment(options.passEnv), ...(!options.keepsUsersTemp && { TMPDIR: place.temp }) };
    this.local = shellIn(place.tree, this.env);
    this.background = options.hadBackground ? "ended unannounced" : "none";
  }

  async run(command: string, options: CommandOptions): Promise<CommandResult> {
    const host = await this.hostIfAny();
    if (this.lasting?.hasEnded) await this.endBackground();
    const news = this.background === "ended unannounced" ? [BACKGROUND_ENDED] : [];
    if (options.background) this.background = "started";
    else if (news.length) this.background = "none";
    const result = await (host ? this.runInSandbox(host, command, options) : this.local.run(command, options));
    return { ...result, notes: [...news, ...result.notes] };
  }

  async endBackground(): Promise<void> {
    const { lasting } = this;
    this.lasting = undefined;
    if (this.background === "started") this.background = "ended unannounced";
    await Promise.all([lasting?.end(), this.local.endBackground()]);
  }

  async confine(words: Words): Promise<Words> {
    const host = this.lasting && (await this.hostIfAny());
    if (!host) return words;
    const line = await this.wrap(host, words.map(shellWord).join(" "));
    return ["/usr/bin/env", "-i", `PATH=${this.env.PATH}`, SHELL, "-c", line];
  }

  /** Starts another cache with this one's downloads. */
  copyDownloadsTo(cache: string): Promise<void> {
    return copyDownloads(this.place.cache, cache, this.readRules());
  }

  private readRules(): ReadRules {
    const { home, settings } = this.options;
    const allowRead = settings.allowRead?.map(expandedPath) ?? [];
    const own = [workspacesIn(home), ...["", "-wal", "-shm"].map((ending) => journalPath(home) + ending)];
    const denied = [...own, ...(settings.denyRead?.map(expandedPath) ?? [])];
    return { allowRead, denyRead: denied.filter((path) => !allowRead.includes(path) && existsSync(path)) };
  }

  private async hostIfAny(): Promise<SandboxHost | undefined> {
    const { settings, warn } = this.options;
    if (settings.mode === "off") return undefined;
    return workingHost(settings).catch((error: unknown) => {
      if (settings.mode === "required") throw error;
      if (!hasWarned) warn(`Commands run without a sandbox: ${messageOf(error)}`);
      hasWarned = true;
      return undefined;
    });
  }

  private async runInSandbox(host: SandboxHost, command: string, options: CommandOptions): Promise<CommandResult> {
    if (options.background && !this.lasting) {
      const line = await this.wrap(host, shellHostCommand());
      options.signal?.throwIfAborted();
      this.lasting = new LastingSandbox(line, this.place.tree, this.env);
    }
    const result = await (this.lasting?.run(command, options) ??
      this.local.run(await this.wrap(host, command), options));
    const blocked = (await host.ask({ type: "blocked", id: this.id })).split(" ").filter(Boolean);
    return { ...result, blocked };
  }

  private wrap(host: SandboxHost, command: string): Promise<string> {
    const { tree, temp, cache, objects } = this.place;
    const { allowWrite = [] } = this.options.settings;
    const { allowRead, denyRead } = this.readRules();
    createCache(cache, { allowRead, denyRead });
    const filesystem = {
      allowWrite: [tree, temp, cache, ...allowWrite.map(expandedPath)],
      allowRead: [tree, temp, cache, objects, ...allowRead],
      denyRead,
    };
    const credentials = credentialPaths()
      .filter((path) => !allowRead.includes(path) && existsSync(path))
      .map((path) => ({ path, visible: visibleText(path, { allowRead, denyRead }) }));
    const script = `${cacheSettings(cache, temp)}; ${command}`;
    return host.ask({ type: "wrap", id: this.id, command: script, filesystem, credentials });
  }
}
