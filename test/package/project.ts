import { dirname, join } from "node:path";
import { execa } from "execa";
import { inject } from "vitest";

export const projectFolder = (name) => join(dirname(inject("tarball")), name);

/** Installs what the project's package.json names, and the tarball, as a user would. */
export const install = (cwd) =>
  execa("npm", ["install", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", inject("tarball")], {
    cwd,
  });
