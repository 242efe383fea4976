// A process that owns one configuration of the sandbox runtime. The runtime is a singleton that handles signals, scans
// the current folder and starts a bridge which would outlive a killed parent, so it is kept out of unloop's own process.
import { createHash } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { answerQuestions } from "../base/helper-process.js";
import { optionalPeer } from "../base/optional-peer.js";
import type { ReadRules } from "./credentials.js";
import { networkPrelude } from "./local-ports.js";

/** Answered with the command line that runs the command in the sandbox. */
interface Wrap {
  type: "wrap";
  id: string;
  command: string;
  filesystem: ReadRules & { allowWrite: string[] };
  /** Files that are hidden. On Linux, one with a `visible` text is seen to hold that. */
  credentials: { path: string; visible?: string }[];
}

/** Answered with the hosts that commands of this id were refused since it was last asked, with spaces between them. */
interface Blocked {
  type: "blocked";
  id: string;
}

export type HostRequest = Wrap | Blocked;

const PEER = "@anthropic-ai/sandbox-runtime";
const ownFolder = process.cwd();
const allowedDomains = process.argv.slice(2);

const REFUSAL = /^deny network-outbound ([\w.:-]+):(\d+) \(host is not on the allow list\)$/;
const MAX_BLOCKED = 5;
const blocked = new Map<string, Set<string>>();

function noteRefusal({ line = "", encodedCommand = "" } = {}): void {
  const [, host, port] = REFUSAL.exec(line) ?? [];
  const id = Buffer.from(encodedCommand, "base64").toString();
  const hosts = blocked.get(id) ?? new Set();
  if (!host || hosts.size >= MAX_BLOCKED) return;
  blocked.set(id, hosts.add(port === "443" || port === "80" ? host : `${host}:${port}`));
}

function takeBlocked({ id }: Blocked): string {
  const hosts = [...(blocked.get(id) ?? [])];
  blocked.delete(id);
  return hosts.sort().join(" ");
}

async function start() {
  const runtime = await optionalPeer<typeof import("@anthropic-ai/sandbox-runtime")>(
    PEER,
    "the sandbox",
    `${PEER}@0.0.78`,
  );
  if (process.platform !== "linux" && process.platform !== "darwin") throw new Error("it needs Linux or macOS");
  const parsed = runtime.SandboxRuntimeConfigSchema.safeParse({
    network: { allowedDomains, deniedDomains: [], allowLocalBinding: true },
    filesystem: { allowWrite: [], denyWrite: [], denyRead: [] },
    ripgrep: { command: rgPath },
  });
  if (!parsed.success) throw new Error(`an allowed host is refused: ${parsed.error.issues[0]?.message}`);
  await runtime.SandboxManager.initialize(parsed.data);
  runtime.SandboxManager.getSandboxViolationStore().subscribe((violations) => noteRefusal(violations.at(-1)));
  return runtime;
}

const started = start();
// Each request is answered with the failure.
started.catch(() => {});

async function wrap(request: Wrap): Promise<string> {
  const { id, command, filesystem, credentials } = request;
  const { SandboxManager, getDefaultWritePaths } = await started;
  // The runtime would leave a few folders of other programs writable.
  const denyWrite = getDefaultWritePaths().filter((path) => !path.startsWith("/dev/") && existsSync(path));
  if (process.platform === "linux") return wrapOnLinux(request, denyWrite);
  const paths = { ...filesystem, denyRead: [...credentials.map(({ path }) => path), ...filesystem.denyRead] };
  const pattern = Object.values(paths)
    .flat()
    .find((path) => /[*?[\]]/.test(path));
  if (pattern) throw new Error(`the sandbox would take ${pattern} for a pattern: use a path with none of * ? [ ]`);
  return SandboxManager.wrapWithSandbox(command, undefined, { filesystem: { ...paths, denyWrite } }, undefined, {
    commandId: id,
  });
}

function fileHolding(text: string): string {
  const path = join(ownFolder, createHash("sha256").update(text).digest("hex"));
  if (!existsSync(path)) writeFileSync(path, text);
  return path;
}

/** The manager takes a path with `*`, `?` or brackets for a pattern, and cannot be told otherwise. The layer under it does not. */
async function wrapOnLinux({ id, command, filesystem, credentials }: Wrap, denyWrite: string[]) {
  const { SandboxManager: manager, getDefaultWritePaths } = await started;
  const linux = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js");
  const java = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/java-proxy-agent.js");
  const jar = (await java.getJavaProxyAgentJarPathAsync()) ?? undefined;
  const { allowWrite, allowRead } = filesystem;
  const standIns = credentials.flatMap(({ path, visible }) =>
    visible === undefined ? [] : { realPath: path, fakePath: fileHolding(visible) },
  );
  const denyRead = [
    ...credentials.flatMap(({ path, visible }) => (visible === undefined ? path : [])),
    ...filesystem.denyRead,
  ];
  const devices = getDefaultWritePaths().filter((path) => path.startsWith("/dev/"));
  return linux.wrapCommandWithSandboxLinux({
    command: networkPrelude(allowedDomains, manager.getProxyAuthToken()) + command,
    commandId: id,
    maskedFileBinds: standIns,
    needsNetworkRestriction: true,
    httpSocketPath: manager.getLinuxHttpSocketPath(),
    socksSocketPath: manager.getLinuxSocksSocketPath(),
    httpProxyPort: manager.getProxyPort(),
    socksProxyPort: manager.getSocksProxyPort(),
    proxyAuthToken: manager.getProxyAuthToken(),
    javaAgentJarPath: jar,
    readConfig: { denyOnly: denyRead, allowWithinDeny: jar ? [...allowRead, jar] : allowRead },
    writeConfig: { allowOnly: [...devices, ...allowWrite], denyWithinAllow: denyWrite },
    ripgrepConfig: { command: rgPath },
  });
}

answerQuestions(async (request: HostRequest) => (request.type === "wrap" ? wrap(request) : takeBlocked(request)));

async function end(): Promise<never> {
  await started.then(
    ({ SandboxManager }) => SandboxManager.reset(),
    () => {},
  );
  rmSync(ownFolder, { recursive: true, force: true });
  process.exit();
}

if (process.connected) process.on("disconnect", end);
else await end();
