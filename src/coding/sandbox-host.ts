// A process that owns one configuration of the sandbox runtime. The runtime is a singleton that handles signals, scans
// the current folder and starts a bridge which would outlive a killed parent, so it is kept out of unloop's own process.
import { existsSync, rmSync } from "node:fs";
import { rgPath } from "@vscode/ripgrep";
import { optionalPeer } from "../journal/optional-peer.js";
import { answerQuestions } from "./helper-process.js";

export interface HostRequest {
  command: string;
  filesystem: { allowWrite: string[]; allowRead: string[]; denyRead: string[] };
}

const PEER = "@anthropic-ai/sandbox-runtime";
const ownFolder = process.cwd();

async function start(allowedDomains: string[]) {
  const runtime = await optionalPeer("the sandbox", `${PEER}@0.0.78`, () => import("@anthropic-ai/sandbox-runtime"));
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
  return SandboxManager.wrapWithSandbox(command, undefined, { filesystem: { ...filesystem, denyWrite } });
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
