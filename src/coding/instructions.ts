import { readdir } from "node:fs/promises";
import { clipMiddle } from "../reading/clip.js";
import { decodeText } from "../reading/text-file.js";
import { readBytes } from "./tools/files.js";
import { pathInside } from "./tools/paths.js";

const GUIDES = ["agents.md", "claude.md"];
const MAX_GUIDE_LENGTH = 64_000;

const ROLE = `You are a software engineer working alone in a clone of a repository. Nobody can answer questions.
Use the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.
Do not commit. When the work is done, reply with a short summary and no tool call.`;

export async function systemPrompt(
  tree: string,
  verify: string | undefined,
  more: string | undefined,
): Promise<string> {
  const check = verify && `Your work is accepted only if this command then succeeds: ${verify}`;
  return [ROLE, check, await guideIn(tree), more].filter(Boolean).join("\n\n");
}

/** AGENTS.md, or else CLAUDE.md, in any letter case. */
async function guideIn(tree: string): Promise<string | undefined> {
  const names = (await readdir(tree)).sort();
  for (const name of GUIDES.flatMap((guide) => names.filter((candidate) => candidate.toLowerCase() === guide))) {
    const bytes = await readBytes(await pathInside(tree, name, "read"), name);
    if (bytes) return `The repository's ${name} says:\n\n${clipMiddle(decodeText(bytes).trim(), MAX_GUIDE_LENGTH)}`;
  }
  return undefined;
}
