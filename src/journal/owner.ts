import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";

/** The process that holds a lease, or is doing a run. */
export interface Owner {
  host: string;
  /** Within which the pid means this process: one boot of one machine, and one container. */
  space: string;
  pid: number;
  /** Tells the process from a later one with the same pid, where the system says. */
  started?: string;
  /** How long it may stay silent. Version 0.1 did not say. */
  leaseMs?: number;
}

/** /proc is absent on some systems and hides other users' processes on others; a signal then has to do. */
function fromProc(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function statusOf(pid: number): { state?: string; started?: string } {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state: fields?.[0], started: fields?.[19] };
}

export const THIS_PROCESS: Owner = {
  host: hostname(),
  space: [
    fromProc(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()),
    fromProc(() => readlinkSync("/proc/self/ns/pid")),
  ].join(" "),
  pid: process.pid,
  started: statusOf(process.pid).started,
};

/** Of a process on another machine nothing is known until its lease runs out. */
export function livenessOf({ host, space, pid, started }: Owner): "alive" | "suspended" | "dead" | "unknown" {
  if (host !== THIS_PROCESS.host || space !== THIS_PROCESS.space) return "unknown";
  const now = statusOf(pid);
  if (now.state === "Z" || (now.state && now.started !== started)) return "dead";
  if (now.state) return now.state === "T" ? "suspended" : "alive";
  try {
    process.kill(pid, 0);
    return "alive";
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH" ? "dead" : "alive";
  }
}
