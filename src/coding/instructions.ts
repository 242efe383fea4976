import { readdir } from "node:fs/promises";
import { clipMiddle } from "../base/clip.js";
import { NOT_TEXT, textIn } from "../base/text-file.js";
import type { Assignment } from "./assignment.js";
import type { Baseline } from "./baseline.js";
import { readBytes } from "./tools/files.js";
import { pathInside } from "./tools/paths.js";

const GUIDES = ["agents.md", "claude.md"];
const MAX_GUIDE_LENGTH = 64_000;

const ROLE = `You are a software engineer working alone in a clone of a repository. Nobody can answer questions.
Change only what the task needs. Do not commit. Files that git ignores, and changes inside a submodule, are not delivered.
Add tests where they help, but do not remove, skip or weaken a test, or change how tests are run, unless the task says so.
If the task cannot be done, call give_up with the reason.`;

/** It follows what verify printed, which a small model would otherwise only explain. */
const METHOD = `Use the tools to read the code and to change it: describing a change does not make it.
When the work is done, reply with a short summary and no tool call.`;

export async function systemPrompt(
  tree: string,
  { workplace: { verify, protect, sandbox }, system: more, context }: Assignment,
  baseline: Baseline | undefined,
): Promise<string> {
  const hosts = sandbox.allowHosts?.length ? `only these hosts: ${sandbox.allowHosts.join(", ")}` : "no network";
  const limits = `Commands ${sandbox.mode === "required" ? "run" : "may run"} in a sandbox, where they can write only in the repository and $TMPDIR, and reach ${hosts}.`;
  return [
    ROLE,
    sandbox.mode !== "off" && limits,
    protect?.length && `You may not change files that match: ${protect.join(", ")}`,
    verify.length &&
      `Your work is accepted only if this command then succeeds in a fresh clone: ${verify.join(" && ")}`,
    baseline?.failure && `Before your work, ${baseline.failure.message}\n${baseline.failure.detail}`.trimEnd(),
    METHOD,
    await guideIn(tree, context.warn),
    more,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** AGENTS.md, or else CLAUDE.md, in any letter case. */
async function guideIn(tree: string, warn: (message: string) => void): Promise<string | undefined> {
  const names = (await readdir(tree)).sort();
  for (const name of GUIDES.flatMap((guide) => names.filter((candidate) => candidate.toLowerCase() === guide))) {
    const bytes = await readBytes(await pathInside(tree, name, "read"), name);
    if (!bytes) continue;
    const text = textIn(bytes);
    if (text !== undefined) return `The repository's ${name} says:\n\n${clipMiddle(text.trim(), MAX_GUIDE_LENGTH)}`;
    // Nobody could mend it for this task, whose commit is fixed.
    warn(`${name} ${NOT_TEXT}. The model is told to read it with a command`);
    return `The repository's ${name} holds instructions for you, and is not UTF-8. Read it first, with iconv.`;
  }
  return undefined;
}
