import { messageOf } from "../base/errors.js";
import { type GitOptions, git } from "./git.js";

/** Long enough to touch a key or to answer a dialogue on the desktop. */
const TIMEOUT_MS = 60_000;

/** Nobody is at the terminal, so a signer that would ask there must fail at once. */
const NO_PROMPT = { GPG_TTY: undefined, SSH_ASKPASS_REQUIRE: "never" };

/** Runs `commit-tree` in the user's repository, so that their own config picks the key, and no workspace is in sight. */
export async function signedCommit(root: string, words: readonly string[], options: GitOptions): Promise<string> {
  const command = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", "--gpg-sign", ...words];
  try {
    return await git(root, command, { ...options, env: { ...options.env, ...NO_PROMPT }, timeoutMs: TIMEOUT_MS });
  } catch (cause) {
    const reason = messageOf(cause).replace(/\s+/g, " ");
    throw new Error(`commit.gpgsign is set, and signing failed (${reason}). Unlock or mend the key, and resume`, {
      cause,
    });
  }
}
