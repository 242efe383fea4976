import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const load = createRequire(import.meta.url);

/** A file of the installed package. The build joins modules, so a path from a module's own URL would not hold. */
export const packagePath = (path: string): string => join(dirname(load.resolve("unloop/package.json")), path);

export const packageVersion = (): string => load("unloop/package.json").version;
