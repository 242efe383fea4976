import { existsSync, mkdtempSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, UsageError } from "../base/errors.js";
import { HelperProcess } from "../base/helper-process.js";
import { shellWord } from "../base/shell-word.js";
import { journalPath } from "../journal/database.js";
import { commandEnvironment } from "./environment.js";
import type { HostRequest } from "./sandbox-host.js";
import { type Shell, shellIn } from "./shell.js";
import { type Workspace, workspacesIn } from "./workspace.js";

export interface SandboxSettings {
  /** `auto` uses the sandbox where it works, and warns once where it does not. */
  mode?: "auto" | "required" | "off";
  allowHosts?: string[];
  /** Paths are absolute, or begin with `~/`. */
  allowWrite?: string[];
  allowRead?: string[];
  denyRead?: string[];
}

const CREDENTIALS = `.ssh .gnupg .aws .azure .kube .docker .netrc .npmrc .pypirc .pgpass .pg_service.conf .my.cnf
  .git-credentials .vault-token .password-store .terraform.d .gem/credentials .cargo/credentials .cargo/credentials.toml
  .m2/settings.xml .claude .claude.json .codex .config/gh .config/gcloud .config/git/credentials
  .config/anthropic .config/op .local/share/keyrings .cache/huggingface/token Library/Keychains`.split(/\s+/);

/** A rule covers all that is under its path, so a `/**` at the end adds nothing. */
export const expandedPath = (path: string): string =>
  resolve(path.startsWith("~/") ? join(homedir(), path.slice(2)) : path).replace(/\/\*\*$/, "") || "/";

/** It answers with the command line that runs a command in the sandbox. */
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
    const probe = await host.ask({ command: "true", filesystem: { allowWrite: [], allowRead: [], denyRead: [] } });
    const { succeeded, output, ending } = await shellIn("/", commandEnvironment())(probe, { timeoutMs: 60_000 });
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

interface ShellOptions {
  settings: SandboxSettings;
  home: string;
  passEnv?: readonly string[];
  warn(message: string): void;
}

/** The shell for a workspace's commands. The sandbox starts with the first of them. */
export function workspaceShell(
  workspace: Pick<Workspace, "tree" | "temp" | "repository">,
  { settings, home, passEnv, warn }: ShellOptions,
): Shell {
  const { tree, temp, repository } = workspace;
  const hostIfAny = () =>
    workingHost(settings).catch((error: unknown) => {
      if (settings.mode === "required") throw error;
      if (!hasWarned) warn(`Commands run without a sandbox: ${messageOf(error)}`);
      hasWarned = true;
    });
  return async (command, options) => {
    const shell = shellIn(tree, commandEnvironment(passEnv));
    const host = settings.mode === "off" ? undefined : await hostIfAny();
    if (!host) return shell(command, options);
    const { allowWrite = [], allowRead = [], denyRead = [] } = settings;
    const allowed = allowRead.map(expandedPath);
    const own = [workspacesIn(home), ...["", "-wal", "-shm"].map((ending) => journalPath(home) + ending)];
    const denied = [...CREDENTIALS.map((path) => join(homedir(), path)), ...own, ...denyRead.map(expandedPath)];
    const folders = Object.entries({
      TMPDIR: temp,
      XDG_CACHE_HOME: join(temp, "cache"),
      npm_config_cache: join(temp, "npm"),
    });
    const exported = folders.map(([name, path]) => `${name}=${shellWord(path)}`).join(" ");
    const filesystem = {
      allowWrite: [tree, temp, ...allowWrite.map(expandedPath)],
      allowRead: [tree, temp, join(repository.gitDir, "objects"), ...allowed],
      denyRead: denied.filter((path) => !allowed.includes(path) && existsSync(path)),
    };
    return shell(await host.ask({ command: `export ${exported}; ${command}`, filesystem }), options);
  };
}
