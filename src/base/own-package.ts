import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import manifest from "unloop/package.json" with { type: "json" };

/** A file of the installed package. The build joins modules, so a path from a module's own URL would not hold. */
export const packagePath = (path: string): string =>
  join(dirname(createRequire(import.meta.url).resolve("unloop/package.json")), path);

/** The build writes it in, so a program's bundle has it too. */
export const packageVersion = (): string => manifest.version;
