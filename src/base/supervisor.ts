import { randomInt } from "node:crypto";
import { once } from "node:events";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * A process can leave its group, its session and its environment, but it hands its limits on. So a program is marked
 * with a limit of its own on resident memory, which Linux lists for each process and does not enforce. Elsewhere, only
 * its process group is ended. Libraries such as tree-kill follow parent ids, so they miss a daemon whose parent has exited.
 *
 * The watcher waits on a pipe from unloop, so it also acts when unloop is killed. It sweeps until it finds no process
 * that it has not killed already, because one may fork in between. In a sandbox, /proc can be that of an outer
 * namespace, so a process is killed by the id that it has in the watcher's own.
 */
const SCRIPT = `
mark=$1; shift
(
  trap '' HUP INT TERM
  ids_of() { while read -r name ids; do [ "$name" = NSpid: ] && return; done <"$1/status"; ids=\${1#/proc/}; }
  end() { ids_of /proc/self; set -- "$1" $ids; depth=$(($# - 1)); ids_of "$1"; set -- $ids; eval "kill -s KILL \\\${$depth}"; }
  read -r _ <&3
  while found=$(command -p grep -ls "^Max resident set  *$((mark * 1024)) " /proc/[0-9]*/limits); [ "$found" != "$last" ]; do
    for file in $found; do end "\${file%/limits}"; done
    last=$found
  done
  kill -s KILL 0
) >/dev/null 2>&1 &
ulimit -S -m "$mark" 2>/dev/null
exec "$@" 3<&-`;

/** In KiB, and far more than any machine has. */
const [LEAST_MARK, MOST_MARK] = [2 ** 40, 2 ** 41];
const SWEEP_MS = 5000;

/** The words that run a program under a watcher. Spawn them `detached`, with a pipe as descriptor 3. */
export function supervised(words: readonly string[], { joinsOutput = false } = {}): [program: string, words: string[]] {
  const mark = String(randomInt(LEAST_MARK, MOST_MARK));
  return ["/bin/sh", ["-c", joinsOutput ? `${SCRIPT} 2>&1` : SCRIPT, "sh", mark, ...words]];
}

/** Kills a supervised program and all that it started. */
export async function endAll(child: { pid?: number; stdio: readonly unknown[] }): Promise<void> {
  const pipe = child.stdio[3] as Duplex | undefined;
  if (pipe && !pipe.closed) {
    // The pipe closes, or breaks, when the watcher has gone. A command may have stopped or killed it.
    const isSwept = once(pipe.resume().end(), "close").catch(() => {});
    await Promise.race([isSwept, sleep(SWEEP_MS, undefined, { ref: false })]);
  }
  signalGroup(child.pid, "SIGKILL");
}

export function signalGroup(leader: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (leader) process.kill(-leader, signal);
  } catch (error) {
    // The group is gone already; macOS says EPERM for one that holds only zombies.
    if (!["ESRCH", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}
