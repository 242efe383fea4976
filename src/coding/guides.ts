/** A repository's own instructions for agents: AGENTS.md, or else CLAUDE.md, in any letter case. */
import { readdir } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Tool } from "../agent/tool.js";
import { clipMiddle } from "../base/clip.js";
import { messageOf } from "../base/errors.js";
import { asString } from "../base/json.js";
import { NOT_TEXT, textIn } from "../base/text-file.js";
import { readBytes } from "./tools/files.js";
import { isInside, pathInside, unlessAbsent } from "./tools/paths.js";

export const GUIDES = ["agents.md", "claude.md"];
const MAX_GUIDE_LENGTH = 64_000;

/** The guide in one folder of the tree, as the model is told it. */
export async function guideIn(
  tree: string,
  folder: string,
  warn: (message: string) => void,
): Promise<string | undefined> {
  const names = ((await readdir(await pathInside(tree, folder, "read")).catch(unlessAbsent)) ?? []).sort();
  for (const found of GUIDES.flatMap((guide) => names.filter((candidate) => candidate.toLowerCase() === guide))) {
    const name = join(folder, found);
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

/** Makes the tools that take a path add the guides of the folders above it to their result, once each. */
export function withNestedGuides(tools: readonly Tool[], tree: string, warn: (message: string) => void): Tool[] {
  const seen = new Set<string>();
  const guidesFor = async (written: string | undefined, isFile: boolean) => {
    const path = resolve(tree, written ?? ".");
    const steps = isInside(tree, path)
      ? relative(tree, isFile ? dirname(path) : path)
          .split(sep)
          .filter(Boolean)
      : [];
    const folders = steps.map((_, at) => join(...steps.slice(0, at + 1))).filter((folder) => !seen.has(folder));
    // An installed package's guide is a stranger's, and for that package's own developers.
    if (steps.some((step) => /^(?:\.\.|node_modules|site-packages|\.git)$/.test(step))) return [];
    for (const folder of folders) seen.add(folder);
    const read = (folder: string) =>
      guideIn(tree, folder, warn).catch((error) => `The guide in ${folder} cannot be read: ${messageOf(error)}`);
    return (await Promise.all(folders.map(read))).filter((guide) => guide !== undefined);
  };
  return tools.map((tool) => ({
    ...tool,
    async run(values, context) {
      const result = await tool.run(values, context);
      if (typeof result !== "string") return result;
      const file = asString(values.file_path);
      const guides = await guidesFor(file ?? asString(values.path), file !== undefined);
      return guides.length
        ? [result, "[End of the result. What follows applies to the files in its folder.]", ...guides].join("\n\n")
        : result;
    },
  }));
}
