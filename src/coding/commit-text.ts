/** What unloop writes into a repository besides files. All of it may be pushed, and forges act on some of it. */

import { clip } from "../base/clip.js";
import { plainText } from "../base/plain-text.js";
import { callsOf, type Message, textOf } from "../conversation/messages.js";
import { redact } from "../journal/redact.js";
import type { JobContext } from "../queue/job.js";
import type { Outcome } from "../recovery/outcome.js";
import { subjectIn, subjectOfFiles, subjectOfRequest } from "./commit-subject.js";
import type { TreeChange } from "./guarded-git.js";

const MAX_BODY_LENGTH = 2000;

/** The words with which GitHub, GitLab, Gitea and Bitbucket change an issue, when a reference directly follows. */
const KEYWORD = /clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed|ing)?/;
const REFERENCE = /[\w./-]{0,200}[#!]\d+|G[HL]-\d+|https?:\/\/\S{1,300}?\/\d+\b/;
const CLOSING = new RegExp(
  String.raw`((?<![a-z])(?:${KEYWORD.source})[\s:*_]{0,10}(?:(?:issue|bug|ticket)s?\s{1,10})?\[?)(${REFERENCE.source})`,
  "gi",
);
/** Such as `Co-authored-by:`, `skip-checks:`, `Release-As:` and unloop's own. */
const TRAILER = /(^[ \t]*(?:[a-z]+(?:-[a-z]+)+|BREAKING CHANGE)|\b(?:co-authored|signed-off)-by)[ \t]*:/gim;
const CI_SWITCH = /\[((?:skip|no)[ _-][\w -]{1,20}|\w{1,20}[ _-]skip)\]/gi;
/** Git takes such a line for the end of the message: before it come the trailers, and after it a patch. */
const DIVIDER = /^(?=---|diff -|Index: )/gm;

/** The same words, spelled so that neither git nor a forge acts on them. */
export const inert = (text: string): string =>
  text.replace(CLOSING, "$1(see $2)").replace(TRAILER, "$1 -").replace(CI_SWITCH, "($1)").replace(DIVIDER, "  ");

/**
 * The subject is the model's, or else the request if that is short, or else names the files. It is never cut off. Only the
 * user's own words may close an issue, once the task is done.
 */
export function commitMessage(
  request: string,
  { id, status, output = "", errors: [cause], messages }: Outcome<string>,
  files: readonly TreeChange[],
  secrets: readonly string[],
): string {
  // Masked before it is cut, since half a secret would not be known for one.
  const masked = (text: string) => redact(plainText(text), secrets).trim();
  const asked = subjectOfRequest(masked(request));
  const ofFiles = () => inert(masked(subjectOfFiles(files)));
  const offeredIn = (answer: string) => {
    const offered = subjectIn(masked(answer));
    return offered && inert(offered.subject) === offered.subject ? offered : undefined;
  };
  // An answer to a hand-back tends to speak only of the last mend.
  const own = [...answersIn(messages), output].map(offeredIn).find(Boolean)?.subject;
  const last = offeredIn(output);
  const subject = cause ? `Unfinished: ${own ?? (asked ? inert(asked) : ofFiles())}` : (own ?? asked ?? ofFiles());
  const answer = last && last.subject === own ? last.rest : masked(output);
  const said = cause ? masked(`The run ended as ${status}: ${cause.message}`) : answer;
  const closes = !cause && own && asked && inert(asked) !== asked ? `Task: ${asked}` : "";
  return `${[subject, inert(clip(said, MAX_BODY_LENGTH)), closes, `Unloop-Run: ${id}`].filter(Boolean).join("\n\n")}\n`;
}

/** The replies of this run that were meant as its last, and that have a summary under their first line. */
const answersIn = (messages: readonly Message[]): string[] =>
  messages
    .slice(messages.findLastIndex((message) => message.role === "user" && !message.isNote))
    .flatMap((message) =>
      message.role === "assistant" && !callsOf(message).length ? textOf(message.parts).trim() : [],
    )
    .filter((text) => text.includes("\n\n"));

export function mergeMessage({ job, runId, journal }: JobContext, body?: string): string {
  return `${[`Merge ${publicId(job.task, journal.secrets)}`, body ?? [], `Unloop-Run: ${runId}`].flat().join("\n\n")}\n`;
}

export const branchName = (task: string, runId: string, secrets: readonly string[]): string =>
  `unloop/${publicId(task, secrets)}-${runId.slice(0, 6)}`;

/** A task's id is the user's to choose, so only a value that is known to be a secret is taken out of it. */
const publicId = (task: string, secrets: readonly string[]): string =>
  secrets.reduce((rest, secret) => rest.replaceAll(secret, "x").replaceAll(secret.toLowerCase(), "x"), task);
