import { spawnSync } from "node:child_process";

export const canSandbox =
  process.platform === "darwin" ||
  spawnSync("sh", ["-c", "command -v socat && bwrap --ro-bind / / --unshare-net --unshare-pid true"]).status === 0;
if (!canSandbox) process.stderr.write('Skipped "in the sandbox": it needs bubblewrap, socat and user namespaces\n');
