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

const announces = (sentence: string): boolean =>
  (wordingOf(sentence).plans || NEXT_STEP.test(sentence)) && !DECLINES.test(sentence);

export function objectionToReason(reason = ""): Objection | undefined {
  const objection = (problem: string, advice: string): Objection => ({
    class: "unexplained_empty",
    message: `the answer has no operation${problem}`,
    detail: `${advice} or, if nothing is worth remembering, say why in \`reason\`.`,
  });
  if (!/\p{L}/u.test(reason)) return objection(" and no reason", "Give the operations");
  const clauses = reason.trim().split(/(?<=[.!?;,])\s+|\s+[-–—]\s+|\n+/);
  if (!wordingOf(reason).endsInColon && !clauses.slice(-20).some(announces)) return undefined;
  return objection(
    ", and its reason only says what is to be done next",
    "Your answer ends the work, so call the tools before you give it. Then give the operations",
  );
}

/** Whether a reply listed something, in whatever shape and however broken. */
export const listsOperations = ({ parts }: Reply): boolean =>
  parts.some((part) => part.type === "text" && /\[\s*\{|"operations"\s*:\s*\[\s*"|["']op["']\s*:/.test(part.text));
