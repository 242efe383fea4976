import { UsageError } from "./errors.js";

/** Imports an optional peer. `install` is what `npm install` needs for it. */
export async function optionalPeer<Module>(purpose: string, install: string, load: () => Promise<Module>) {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new UsageError("missing_peer", `${purpose} needs a package that is not installed: npm install ${install}`, {
      cause,
    });
  }
}
