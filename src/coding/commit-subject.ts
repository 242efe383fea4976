import { basename } from "node:path";
import { plainLine } from "../base/plain-text.js";

const MAX_LENGTH = 72;
/** How a reply starts that talks to the user, and names no change. */
const CHATTER =
  /^(?:i|i'\w+|i’\w+|we|the|this|that|it|it's|all|done|here|here's|there|now|everything|summary|changes|task|tests?|verify|perfect|great|ok|okay|sure|yes|no)\b(?![:(]\S* ?\w)/i;

const firstLine = (text: string): string => plainLine(text.trim().split("\n", 1)[0] ?? "").trim();
const fits = (line: string): boolean => line.length > 0 && line.length <= MAX_LENGTH && !/[:?,]$/.test(line);
const withoutStop = (line: string): string => line.replace(/(?<!\.)\.$/, "");

/** The model is asked to begin its last reply with a subject. `rest` is the reply without it. */
export function subjectIn(answer: string): { subject: string; rest: string } | undefined {
  const label = /^(?:#+ *)?[*_`]*(?:(?:commit )?(?:subject|message|title)[*_]*:[*_ `]*)?/i;
  const line = firstLine(answer).replace(label, "");
  const bare = /^[#*_`]|^(?:commit|subject)/i.test(firstLine(answer)) ? line.replace(/[*_`]+$/, "") : line;
  const isSubject = fits(bare) && !CHATTER.test(bare) && /^\p{L}/u.test(bare) && bare.split(" ").length >= 3;
  return isSubject && !/[.!] /.test(bare)
    ? { subject: withoutStop(bare), rest: answer.trim().replace(/^.*/, "").trim() }
    : undefined;
}

/** The request's first line or sentence, if that is short enough to be whole. */
export function subjectOfRequest(request: string): string | undefined {
  const line = firstLine(request).replace(/^#+ +/, "");
  return [line, withoutStop(line.split(/(?<=[.!]) /, 1)[0] ?? "")].find(fits);
}

export function subjectOfFiles(files: readonly { path: string; status: "added" | "changed" | "deleted" }[]): string {
  const all = (status: string) => files.every((file) => file.status === status);
  const verb = all("added") ? "Add" : all("deleted") ? "Remove" : "Update";
  const [first = "", second] = files.map(({ path }) => plainLine(path));
  const named = (name: (path: string) => string) =>
    `${verb} ${name(first)}${files.length > 2 ? ` and ${files.length - 1} more files` : second ? ` and ${name(second)}` : ""}`;
  return (
    [named(String), named(basename)].find((line) => line.length <= MAX_LENGTH - "Unfinished: ".length) ??
    `${verb} ${files.length} files`
  );
}
