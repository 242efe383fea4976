import { UsageError } from "./errors.js";

/**
 * Imports an optional peer. `install` is what `npm install` needs for it. The name is a variable, because a bundler that
 * could read it would fail where the peer is absent, and would take in its native parts where it is there.
 */
export async function optionalPeer<Module>(name: string, purpose: string, install: string): Promise<Module> {
  try {
    return await import(/* webpackIgnore: true */ /* @vite-ignore */ name);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new UsageError(
      "missing_peer",
      `${purpose} needs a package that is not installed. Beside unloop (with -g, if it is global): npm install ${install}`,
      {
        cause,
      },
    );
  }
}
