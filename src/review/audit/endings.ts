/**
 * Which of the machine's doubts stand. A task of unloop's own gets a closing turn, so a false alarm costs one request.
 * Nobody can be asked here, so the rest of the session has to settle what it can.
 */

import type { Doubt } from "../../recovery/outcome.js";
import type { Ending, Facts } from "../../recovery/state.js";
import { asksForChange, wordingOf } from "../../recovery/wording.js";
import type { FailedCommands } from "./failed-commands.js";

/** A longer prompt is mostly pasted pages and templates, whose verbs are no orders. */
const MAX_ORDER = 600;

export const ordersChange = (prompt: string): boolean => prompt.length <= MAX_ORDER && asksForChange(prompt);

/** Too loose to raise a doubt. It only shows that what a person said next was a reply. */
const TURNS_TO_PERSON =
  /[?？؟](?:\s|\*|$)|\b(?:please|tell me|once you|if you (?:want|prefer)|you(?:['’]ll)? need to)\b/i;
const GREETING = /^(?:hi|hey|hello|test|ping)\W*$/i;
const CLOSING_LENGTH = 500;
const REPORT_LENGTH = 1500;
/** Tables, and the crosses that coding agents use as bullets. */
const LISTED = /^[ \t]*\|.*|❌/gm;
/** These agents do come back, when a command in the background ends or a person gives the word. */
const COMES_BACK =
  /\bI(?:['’]ll| will) (?:report|notify|let you know|update you|monitor|watch|keep|check back|handle it)\b/i;

/** A long report speaks of the work in its first and last paragraphs. Between them it lists what is wrong with the code. */
function ownWords(reply: string): string {
  if (reply.length <= REPORT_LENGTH) return reply.replace(LISTED, "");
  const paragraphs = reply.split(/\n\s*\n/);
  return [paragraphs[0], ...paragraphs.slice(1).slice(-2)].join("\n\n").replace(LISTED, "");
}

export interface Surroundings {
  prompt: string;
  facts: Facts;
  madeCalls: boolean;
  /** A person spoke again. */
  isAnswered: boolean;
  commands: FailedCommands;
}

export function withStandingDoubts(ending: Ending, around: Surroundings): Ending {
  const { prompt, facts, madeCalls, isAnswered, commands } = around;
  const reply = typeof ending.output === "string" ? ending.output : "";
  const ofCommands = reply ? commands.doubtAbout(reply) : undefined;
  if (!ending.doubts.length && !ofCommands) return ending;
  const [words, closing] = [wordingOf(ownWords(reply)), reply.slice(-CLOSING_LENGTH)];
  const claims = words.claimsAction || words.claimsEdit;
  const asked = ending.doubts.some(({ kind }) => kind === "asked");
  // A question that was answered explains why the work stopped. It does not make "It is saved" true.
  const handedOver = isAnswered && (asked || TURNS_TO_PERSON.test(closing));
  const isTalk = !madeCalls && !ordersChange(prompt);
  const stands = ({ kind }: Doubt): boolean => {
    if (kind === "unbacked") return claims || facts.hasPromisedCall === true || (!isAnswered && ordersChange(prompt));
    if (kind === "failed_call") return !handedOver || claims || (!asked && facts.failedWrites.length > 0);
    if (kind === "admitted") return !handedOver && words.admits && !(isTalk && /[?？]/.test(prompt));
    if (kind === "announced") return !handedOver && !COMES_BACK.test(closing);
    if (kind === "asked") return !handedOver && !(isTalk && GREETING.test(prompt));
    return true;
  };
  const doubts = ending.doubts.filter(stands);
  if (ofCommands && stands(ofCommands) && !doubts.some(({ kind }) => kind === ofCommands.kind)) doubts.push(ofCommands);
  const errors = ending.errors.filter((error) => error.class !== "unfinished" || doubts.length);
  return { ...ending, doubts, errors, status: errors.length ? ending.status : "succeeded" };
}
