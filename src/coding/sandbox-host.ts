// A process that owns one configuration of the sandbox runtime. The runtime is a singleton that handles signals, scans
// the current folder and starts a bridge which would outlive a killed parent, so it is kept out of unloop's own process.
import { existsSync, rmSync } from "node:fs";
import { rgPath } from "@vscode/ripgrep";
import { answerQuestions } from "../base/helper-process.js";
import { optionalPeer } from "../base/optional-peer.js";

export interface HostRequest {
  command: string;
  filesystem: { allowWrite: string[]; allowRead: string[]; denyRead: string[] };
}

const PEER = "@anthropic-ai/sandbox-runtime";
const ownFolder = process.cwd();

async function start(allowedDomains: string[]) {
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
  return runtime;
}

const started = start(process.argv.slice(2));
// Each request is answered with the failure.
started.catch(() => {});

async function wrap({ command, filesystem }: HostRequest): Promise<string> {
  const { SandboxManager, getDefaultWritePaths } = await started;
  // The runtime would leave a few folders of other programs writable.
  const denyWrite = getDefaultWritePaths().filter((path) => !path.startsWith("/dev/") && existsSync(path));
  if (process.platform === "linux") return wrapOnLinux(command, { ...filesystem, denyWrite });
  const pattern = Object.values(filesystem)
    .flat()
    .find((path) => /[*?[\]]/.test(path));
  if (pattern) throw new Error(`the sandbox would take ${pattern} for a pattern: use a path with none of * ? [ ]`);
  return SandboxManager.wrapWithSandbox(command, undefined, { filesystem: { ...filesystem, denyWrite } });
}

/** The manager takes a path with `*`, `?` or brackets for a pattern, and cannot be told otherwise. The layer under it does not. */
async function wrapOnLinux(command: string, paths: HostRequest["filesystem"] & { denyWrite: string[] }) {
  const { SandboxManager: manager, getDefaultWritePaths } = await started;
  const linux = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/linux-sandbox-utils.js");
  const java = await import("@anthropic-ai/sandbox-runtime/dist/sandbox/java-proxy-agent.js");
  const jar = (await java.getJavaProxyAgentJarPathAsync()) ?? undefined;
  const { allowWrite, denyWrite, allowRead, denyRead } = paths;
  const devices = getDefaultWritePaths().filter((path) => path.startsWith("/dev/"));
  return linux.wrapCommandWithSandboxLinux({
    command,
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

answerQuestions(wrap);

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
