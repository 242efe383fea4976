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

/**
 * Shell to put before a command. It listens on each allowed port, and passes connections to the proxy, which still
 * decides what is allowed. The command starts once the listener is there, or has failed and said why.
 */
export function forwardLocalPorts(hosts: readonly string[], token: string | undefined): string {
  const ports = localPortsIn(hosts).filter(({ isFree }) => isFree);
  const distinct = new Map(ports.map((local) => [`${local.address}:${local.port}`, local]));
  const scripts = [...distinct.values()].map(({ allowed, address, port }) => {
    const listen = `TCP4-LISTEN:${port},bind=${address},fork,reuseaddr,nodelay,backlog=128`;
    const proxy = `PROXY:127.0.0.1:${allowed},proxyport=${PROXY_PORT},nodelay${token ? `,proxyauth=srt:${token}` : ""}`;
    const isListening = (on: number) => `grep -qis ':${on.toString(16).padStart(4, "0")} 0*:0000 0A' /proc/net/tcp{,6}`;
    const ready = `${isListening(port)} && ${isListening(PROXY_PORT)}`;
    const gone = `kill -0 $! 2>/dev/null || { echo "${allowed} could not be forwarded into the sandbox"; break; }`;
    return `(socat ${listen} ${proxy} </dev/null >/dev/null 2>&1 & until ${ready}; do ${gone}; sleep 0.005; done); `;
  });
  return scripts.join("");
}
