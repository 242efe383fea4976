/** When an answer with no operation does not mean that there was nothing to remember. */

import type { Objection } from "../../agent/options.js";
import type { Reply } from "../../conversation/messages.js";
import { wordingOf } from "../../recovery/wording.js";

const STEP = /(?:search|check|read|look|review|verify|see|analy[sz]|extract|creat|sav|stor|record|add|updat)/.source;
/** A reason often has no subject: "Need to search first". */
const NEXT_STEP = new RegExp(
  [
    `(?:^|[,;:] |\\b(?:I|we|so|but)(?:'d|'m| am| would)? )(?:(?:still|first|now|just) )?(?:need to|needs to|want to|like to|have to|going to|about to|plan to|intend to|will|should|must)(?: first| now)? ${STEP}`,
    `^(?:(?:first|now|still),? )?${STEP}\\w*ing\\b(?!.*\\b(?:found|show|gave|is|was))`,
    `^${STEP}\\w* .{0,80}\\bfirst\\b|^(?:waiting|pending|awaiting)\\b`,
    "我先|让我|(?:需要|我要|我会|我将)先?(?:搜索|查|读|检索)",
  ].join("|"),
  "i",
);
const DECLINES =
  /\b(?:no|not|nothing|none|never|empty|skip\w*|ignor\w+|pass|unnecessary|leave|already)\b(?! yet)|n['’]t\b/i;

const FILLER =
  /^\W*(?:(?:todo|tbd|string|reason|n\/?a|null|done|finished|completed?)\W*$|required when there is no operation)/i;
const INPUT = "(?:transcript|conversation|messages|input)";
const UNABLE = new RegExp(
  [
    "\\b(?:can ?not|can['’]t|could ?not|couldn['’]t|unable to) (?:read|access|open|parse|process|help|assist|use)\\b",
    "\\bI(?: can ?not| can['’]t| could ?not| couldn['’]t|(?: am|['’]m| was) unable to) (?:continue|proceed|finish|complete)\\b",
    `\\b${INPUT} (?:is|are|was|were|seems?|appears?)(?: to be)? (?:unreadable|missing(?! \\w)|corrupt|garbled)`,
    `\\bno ${INPUT} (?:(?:was|were|has been|have been) )?(?:provided|given|supplied)\\b(?! \\w)`,
  ].join("|"),
  "i",
);
const SAVED = "(?:saved|stored|recorded|created|added|updated)";
/** It says that there was something, and the answer holds nothing. */
const FOUND = new RegExp(
  [
    `^(?:I(?:['’]ve| have)? )?(?:${SAVED}|noted|remembered) \\b`,
    `\\b(?:memory|memories|preferences?|profile|lessons?) (?:(?:has|have) been |was |were )?(?:successfully )?${SAVED}(?: successfully| to memory)?\\W*$`,
    "\\b(?:is|are) worth (?:remembering|keeping)",
  ].join("|"),
  "i",
);

const announces = (sentence: string): boolean =>
  (wordingOf(sentence).plans || NEXT_STEP.test(sentence)) && !DECLINES.test(sentence);

export function objectionToReason(reason = ""): Objection | undefined {
  const objection = (problem: string, advice: string): Objection => ({
    class: "unexplained_empty",
    message: `the answer has no operation${problem}`,
    detail: `${advice} or, if nothing is worth remembering, say why in \`reason\`.`,
  });
  if (!/\p{L}/u.test(reason) || FILLER.test(reason)) return objection(" and no reason", "Give the operations");
  if (UNABLE.test(reason))
    return objection(
      ", and its reason is that the work could not be done",
      "Give the operations for the messages above",
    );
  if (FOUND.test(reason) && !DECLINES.test(reason))
    return objection(", though its reason says that something was found", "Only operations store anything. Give them");
  const clauses = reason.trim().split(/(?<=[.!?;,])\s+|\s+[-–—]\s+|\n+/);
  if (!wordingOf(reason).endsInColon && !clauses.slice(-20).some(announces)) return undefined;
  return objection(
    ", and its reason only says what is to be done next",
    "Your answer ends the work, so call the tools before you give it. Then give the operations",
  );
}

const LISTED = /\[\s*\{|"operations"\s*:\s*\[\s*"|\bop["']?\s*:\s*["']?(?:create|update|delete)/;
const WRITING_TOOL = /remember|forget|save|store|create|write|add|update|delete|record/i;

/** Whether a reply tried to store something: in a list of any shape, however broken, or with a tool that it does not have. */
export const triesToStore = ({ parts }: Reply): boolean =>
  parts.some((part) =>
    part.type === "call" ? WRITING_TOOL.test(part.name) : part.type === "text" && LISTED.test(part.text),
  );
