/** On Linux the sandbox has a loopback of its own, and a database client does not go through a proxy. */

const LOCAL_PORT = /^(localhost|127(?:\.\d+){3}):(\d+)$/;
/** Where the sandbox runtime listens, inside the sandbox. */
export const PROXY_PORT = 3128;
const SOCKS_PORT = 1080;
/** Nothing in the sandbox has the right to listen below it. */
const LEAST_PORT = 1024;

function localPortsIn(hosts: readonly string[]) {
  return hosts.flatMap((allowed) => {
    const [, host, port] = LOCAL_PORT.exec(allowed) ?? [];
    if (!host) return [];
    const isFree = Number(port) >= LEAST_PORT && ![PROXY_PORT, SOCKS_PORT].includes(Number(port));
    return { allowed, isFree, address: host === "localhost" ? "127.0.0.1" : host, port: Number(port) };
  });
}

/** Those of the allowed hosts that are ports of this machine, and that only the proxy can reach. */
export const unforwardable = (hosts: readonly string[]): string[] =>
  process.platform === "linux" ? localPortsIn(hosts).flatMap(({ allowed, isFree }) => (isFree ? [] : allowed)) : [];

const isListening = (port: number) => `grep -qis ':${port.toString(16).padStart(4, "0")} 0*:0000 0A' /proc/net/tcp{,6}`;

/** It gives up after about ten seconds, and says so. */
const waitFor = (port: number) =>
  `(for _ in {1..2000}; do ${isListening(port)} && exit; sleep 0.005; done; echo "The sandbox could not open port ${port}"); `;

/**
 * Shell to put before a command. It listens on each allowed local port, and passes connections to the proxy, which still
 * decides what is allowed. Then it waits for the listeners, the proxy's too: the runtime does not, and Go is quicker.
 */
export function networkPrelude(hosts: readonly string[], token: string | undefined): string {
  if (!hosts.length) return "";
  const ports = localPortsIn(hosts).filter(({ isFree }) => isFree);
  const distinct = [...new Map(ports.map((local) => [`${local.address}:${local.port}`, local])).values()];
  const forwards = distinct.map(({ allowed, address, port }) => {
    const listen = `TCP4-LISTEN:${port},bind=${address},fork,reuseaddr,nodelay,backlog=128`;
    const proxy = `PROXY:127.0.0.1:${allowed},proxyport=${PROXY_PORT},nodelay${token ? `,proxyauth=srt:${token}` : ""}`;
    // In a subshell, so that a command's `wait` does not wait for it.
    return `(socat ${listen} ${proxy} </dev/null >/dev/null 2>&1 &); `;
  });
  return [...forwards, ...[PROXY_PORT, ...distinct.map(({ port }) => port)].map(waitFor)].join("");
}
