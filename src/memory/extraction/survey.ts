import { statSync } from "node:fs";
import { canonicalPath, findTranscripts } from "../../transcripts/find-transcripts.js";
import { NoTranscript, readFile, withTextFile } from "../../transcripts/read-file.js";
import { excludedBy, type Selection, selects, verdictsOn } from "./selection.js";

export interface Survey {
  /** What is to be extracted, oldest first. A file that cannot be read is among them, so that its job names the cause. */
  files: string[];
  /** Files in an agent's folder that are no conversations. */
  passedOver: { file: string; why: string }[];
  /** How many conversations `since`, and each pattern, left out. */
  leftOut: Map<string, number>;
}

const entriesOf = (path: string) => withTextFile(path, (file) => readFile(file, path));

/** Reads no further than the first message. */
async function glanceAt(path: string): Promise<{ isAgents?: boolean; whyNone?: string }> {
  try {
    for await (const entry of entriesOf(path))
      if ("parts" in entry && (entry.agent || entry.parts.length)) return { isAgents: Boolean(entry.agent) };
  } catch (error) {
    if (error instanceof NoTranscript) return { whyNone: error.message };
  }
  return {};
}

/** What left out each conversation that was left out, and whether any remains. */
async function selectIn(name: string, selection: Selection): Promise<{ causes: string[]; remains: boolean }> {
  const pattern = excludedBy(selection, name);
  if (pattern) return { causes: [pattern], remains: false };
  try {
    const changedAt = statSync(name).mtimeMs;
    if (changedAt < Number(selection.since)) return { causes: ["since"], remains: false };
    const verdicts = (await verdictsOn(entriesOf(name), selection, { name, changedAt })).filter(
      (one) => one.hasMessages,
    );
    const causes = verdicts.flatMap(({ leftOutBy }) => leftOutBy ?? []);
    return { causes, remains: !causes.length || causes.length < verdicts.length };
  } catch {
    // Its own job reads it again, and fails with the cause.
    return { causes: [], remains: true };
  }
}

/**
 * Decides which files get a job. Agents keep other files beside their logs, and add new kinds with each release. In any
 * other folder, a file that is no transcript may be one in an unknown format, so there it is an error.
 */
export async function survey(paths: readonly string[], memory: string, selection: Selection): Promise<Survey> {
  const result: Survey = { files: [], passedOver: [], leftOut: new Map() };
  const named = new Set(paths.map(canonicalPath));
  const others = new Map<string, string>();
  for (const folder of named) {
    const glances = [];
    for (const file of findTranscripts([folder], memory))
      if (!named.has(file)) glances.push({ file, ...(await glanceAt(file)) });
    if (glances.some(({ isAgents }) => isAgents))
      for (const { file, whyNone } of glances) if (whyNone) others.set(file, whyNone);
  }
  for (const file of findTranscripts(paths, memory)) {
    const why = others.get(file);
    if (why) result.passedOver.push({ file, why });
    else {
      const { causes = [], remains = true } = selects(selection) ? await selectIn(file, selection) : {};
      for (const cause of causes) result.leftOut.set(cause, (result.leftOut.get(cause) ?? 0) + 1);
      if (remains) result.files.push(file);
    }
  }
  return result;
}
