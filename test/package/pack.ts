import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";

/** Packs the tarball, which builds it, into a folder from which nothing of this checkout can be resolved. */
export default async function pack({ provide }) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "unloop-package-")));
  await execa("npm", ["pack", "--ignore-scripts=false", "--pack-destination", folder]);
  provide("tarball", join(folder, readdirSync(folder)[0]));
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
