const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\]|\[::ffff:7f[\da-f]{2}:[\da-f]+\])$/;

/** Whether a name or an address, in any of its spellings, can only mean this machine. */
export function isLoopback(host: string): boolean {
  const url = `http://${host.includes(":") && !host.startsWith("[") ? `[${host}]` : host}`;
  return URL.canParse(url) && LOOPBACK.test(new URL(url).hostname);
}
