import { existsSync } from "node:fs";
import { join } from "node:path";

const NAMES = ["unloop.yaml", "unloop.yml", "unloop.json"];

/** The file named by `--config`, or else the one in `folder`, if there is one. */
export const configPath = (named: string | undefined, folder = "."): string | undefined =>
  named ?? NAMES.map((name) => join(folder, name)).find((candidate) => existsSync(candidate));
