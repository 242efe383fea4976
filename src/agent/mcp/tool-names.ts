import { createHash } from "node:crypto";

const MAX_LENGTH = 64;
const DIGEST_LENGTH = 8;

/**
 * For each of a server's tools, a name that every provider accepts and no other tool has. It does not depend on the
 * order of the list or on other servers, so the names in a resumed run's history still mean the same tools.
 */
export function offeredNames(server: string, tools: readonly string[]): Map<string, string> {
  const plainName = (tool: string) => `${server}__${tool.replace(/[^\w-]/g, "_")}`;
  const claims = new Map<string, number>();
  for (const name of [...new Set(tools)].map(plainName)) claims.set(name, (claims.get(name) ?? 0) + 1);
  const nameOf = (tool: string) => {
    const plain = plainName(tool);
    if (plain.length <= MAX_LENGTH && (claims.get(plain) === 1 || plain === `${server}__${tool}`)) return plain;
    const digest = createHash("sha256").update(tool).digest("hex").slice(0, DIGEST_LENGTH);
    return `${plain.slice(0, MAX_LENGTH - DIGEST_LENGTH - 1)}_${digest}`;
  };
  return new Map(tools.map((tool) => [tool, nameOf(tool)]));
}
