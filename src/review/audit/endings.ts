/** What the rest of a session says about one stretch's ending. A task of unloop's own has no such surroundings. */

import type { Doubt } from "../../recovery/outcome.js";
import type { Ending, Facts } from "../../recovery/state.js";
import { asksForChange, wordingOf } from "../../recovery/wording.js";

/** A longer prompt is mostly pasted pages and templates, whose verbs are no orders. */
const MAX_ORDER = 600;

export const ordersChange = (prompt: string): boolean => prompt.length <= MAX_ORDER && asksForChange(prompt);

/** Too loose to raise a doubt. It only shows that what a person said next was a reply. */
const TURNS_TO_PERSON =
  /[?？؟](?:\s|\*|$)|\b(?:please|tell me|once you|if you (?:want|prefer)|you(?:['’]ll)? need to)\b/i;
const CLOSING_LENGTH = 500;

/** The ending of a stretch after which a person spoke. A question explains why the work stopped, and is no failure. */
export function onceAnswered(ending: Ending, { failedWrites }: Facts): Ending {
  const reply = typeof ending.output === "string" ? ending.output : "";
  const asked = ending.doubts.some(({ kind }) => kind === "asked");
  if (!ending.doubts.length || !(asked || TURNS_TO_PERSON.test(reply.slice(-CLOSING_LENGTH)))) return ending;
  const words = wordingOf(reply);
  // "It is saved. Anything else?" is as false with its question as without.
  const claims = words.claimsAction || words.claimsEdit;
  const stands = ({ kind }: Doubt) =>
    kind === "unbacked"
      ? claims
      : kind === "failed_call"
        ? claims || (!asked && failedWrites.length > 0)
        : kind === "unrun_call";
  const doubts = ending.doubts.filter(stands);
  const errors = ending.errors.filter((error) => error.class !== "unfinished" || doubts.length);
  return { ...ending, doubts, errors, status: errors.length ? ending.status : "succeeded" };
}
