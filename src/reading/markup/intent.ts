/** What a reply means by a call that it writes out. */
export type Intent = "making" | "showing" | "unclear";

/** The prose on each side of a call, or of the fence or quotation that holds it. */
export interface Surroundings {
  before: string;
  after: string;
}

/** How much prose on each side of a call is read. */
export const REACH = 400;

const words = (...alternatives: RegExp[]) =>
  new RegExp(`\\b(?:${alternatives.map(({ source }) => source).join("|")})(?!\\w)`, "i");

const FIRST_PERSON = words(
  /(?:I|we)(?:'ll| will| shall| must| should|(?:'m|'re| am| are) (?:now |just )?(?!\w*thing)\w+ing)/,
  /(?:I|we) (?:\w+ )?(?:need|have|want) to|let me(?! know)|let's|let us/,
);
const NEXT_STEP =
  /^(?:(?:ok|okay|now|next|first|then|so),? ){0,2}(?:call|runn|invok|execut|us|try|read|writ|search|check|fetch|gett|list|look|open|creat|updat|edit|sav|send|apply|add|fix|start|proceed|retry|replac|delet|remov|query)ing\b/i;
const STEP_LABEL = /^\[?(?:action|(?:tool|function)[ _]call|next step):$|^\[(?:call|us|invok)(?:ed|ing)\b/i;
const NUMBERED_STEP = /^step \d+\b.*:/i;
/** Without one of these, a sentence such as "We need to fix `f()`" is about the call. */
const MAKES_USE_OF = /\b(?:call|us[ei]|run|invok|execut|try|retry|issu|send|do\b|with\b|via\b)\S*(?: \S+){0,3}$/i;
const SUPPOSES = words(/examples?|for instance|hypothetical\w*/);
const ABLE = words(/(?:I|we) can/);
const EXPLAINS = words(/show|explain|demonstrate|illustrate|describe|mention|note|give|walk|say|suppose|assume/);
const CONDITION = words(
  /(?<!see |check )if (?:you|I|we)|(?:once|when|after|until) you|would you|let me know|unless|later|next time/,
);
const REFUSAL = words(
  /(?:I|we)(?:'ll| will| shall| must| should| do| did| have|'m| am| are)? (?:not|never|cannot|\w+n't)/,
);
const AWAITS_RESULT = words(/wait(?:ing)? for (?:the|its)|(?:once|after|when) (?:I|we) (?:have|get|receive)/);

const OF_CALLS = words(/calls?|called|markup|format|syntax|invo[kc]\w+|models?|dialects?/);
const LIKENESS = words(/examples?|illustration|like (?:this|so)|as follows|would (?:be|look)|(?:is|are) written/);
/** Each leads straight into the call, so that "I ran into an error:" and "Now the example:" do not match. */
const INTRODUCES_SAMPLE = [
  /^(?:for (?:example|instance)|as an example)\b|(?:\bfor (?:example|instance)|\be\.g\.|\bsuch as)[,:]?$/i,
  /^(?:here(?:'s| is) )?(?:an? (?:\w+ )?)?(?:example|sample|usage)(?: (?:call|usage|of .*))?:$/i,
  /\b(?:you|one) (?:can|could|would|might|may) (?:\w+ )?(?:call|use|run|write|invoke|send|do)\b/i,
  /\b(?:I|we)(?:'ve| have| had| already| just| then| also){0,2} (?:ran|run|called|used|executed|invoked)(?: (?:this|these|the|following|tool|calls?|commands?|earlier|was|were)){0,4}:?$/i,
];
const TALKS_ABOUT = words(
  /examples?|samples?|usage|for instance|e\.g\.|hypothetical\w*|format|syntax|shape|signature|like (?:this|so)|looks? like/,
  /you (?:can|could|would|might|may|should)|would/,
  /shows|showed|says|said|reads|printed|contain(?:s|ed)|writes|wrote|emit(?:s|ted)|handles|parses|accepts|returns/,
);
const PAST = words(/ran|had|was|were|did|made|sent|\w{2,}[^e\W]ed/);
/** Wording is known only in English, so only an English sentence can be said to hold no sign of intent. */
const ENGLISH_OR_PAST = words(/the|is|are|it|its|and|with|to|of|that|which|when|for|from|would|will|returns/, PAST);
/** "Calling f() to check" makes the call. In "Calling f() returns a list" it is the subject. */
const GIVES_PURPOSE = /^(?:now )?(?:to|so|and)\b|^(?:now|next|again)\W*$/;

const LIST_MARKER = /^(?:[-*+>#]+|\d+[.)])(?:\s+|$)/;
const FULL_STOP = /(?<!\be\.g)[.!?。]$/;

/** The sentences of a text, without the code, emphasis and list markers that could hide a sign or pass for one. */
function sentencesOf(prose: string): string[] {
  const plain = prose
    .replace(/`[^`\n]*`/g, "_")
    .replace(/\*\*|[`"“”]/g, "")
    .replaceAll("’", "'");
  return plain
    .split("\n")
    .flatMap((line) =>
      line
        .trim()
        .replace(LIST_MARKER, "")
        .split(/(?<=[.!?。])(?<!\be\.g\.) +/),
    )
    .filter(Boolean);
}

const intends = (sentence: string): boolean =>
  (FIRST_PERSON.test(sentence) && !EXPLAINS.test(sentence.split(FIRST_PERSON).at(-1)?.slice(0, 16) ?? "")) ||
  NEXT_STEP.test(sentence);

function introducesSample(sentence: string): boolean {
  if (OF_CALLS.test(sentence) && /\b(?:example|illustration)\b.*:$/i.test(sentence)) return true;
  if (intends(sentence) || FULL_STOP.test(sentence)) return false;
  const likensCall = OF_CALLS.test(sentence) && LIKENESS.test(sentence) && !ABLE.test(sentence);
  return likensCall || INTRODUCES_SAMPLE.some((sign) => sign.test(sentence));
}

/** Whether prose ends by presenting an example or a past call. It takes this much to stop whole markup from running. */
export const leadsToSample = (before: string): boolean => introducesSample(sentencesOf(before).at(-1) ?? "");

/** Whether a call only continues a list of calls, and so shares the intent of the one before it. */
export const continuesList = (between: string): boolean =>
  /^[\s\p{P}\p{S}\d]*(?:(?:and|or|then|and then)[\s\p{P}]*)?$/iu.test(between);

export function intentOf({ before, after }: Surroundings): Intent {
  const sentences = sentencesOf(before);
  const leadIn = sentences.at(-1) ?? "";
  const endsReply = !/[\p{L}\p{N}]/u.test(after);
  if (!leadIn && endsReply) return "making";
  if (introducesSample(leadIn)) return "showing";
  const restOfLine = after.split("\n", 1)[0] ?? "";
  const context: Context = {
    leadIn,
    rest: endsReply || /^ ?[\p{Lu}.!?]/u.test(restOfLine) ? "" : (sentencesOf(restOfLine)[0] ?? ""),
    isInline: /[^\s:.!?。][ *]*$/.test(before.slice(-8)),
    isDue: endsReply || AWAITS_RESULT.test(after),
    hasPlan: ABLE.test(leadIn) || sentences.slice(-3).some(intends),
  };
  const intent = intentIn(context, after);
  const isOffer = CONDITION.test(`${leadIn} ${context.rest}`) || after.trimEnd().endsWith("?");
  return intent === "making" && (isOffer || SUPPOSES.test(leadIn)) ? "unclear" : intent;
}

interface Context {
  /** The last sentence before the call, or the start of the sentence that holds it. */
  leadIn: string;
  /** How that sentence goes on after the call. */
  rest: string;
  isInline: boolean;
  /** The reply ends with the call, or waits for its result. */
  isDue: boolean;
  /** One of the last sentences before the call says what the model means to do. */
  hasPlan: boolean;
}

function intentIn({ leadIn, rest, isInline, isDue, hasPlan }: Context, after: string): Intent {
  const [affirmed = "", ...denied] = leadIn.split(REFUSAL).reverse();
  if (denied.length && !intends(affirmed)) return isInline ? "showing" : "unclear";
  if (STEP_LABEL.test(leadIn) || (!isInline && NUMBERED_STEP.test(leadIn))) return "making";
  if (intends(affirmed)) {
    if (!isInline) return "making";
    if (!FIRST_PERSON.test(leadIn) && rest && !GIVES_PURPOSE.test(rest))
      return ENGLISH_OR_PAST.test(rest) ? "showing" : "unclear";
    // A call that a long answer names in passing is more likely a plan than its last act.
    return MAKES_USE_OF.test(leadIn) && (isDue || after.length < REACH) ? "making" : "unclear";
  }
  const sentence = `${FULL_STOP.test(leadIn) ? "" : leadIn} ${rest}`;
  if (TALKS_ABOUT.test(sentence) || (rest && ENGLISH_OR_PAST.test(sentence)) || (isInline && PAST.test(leadIn))) {
    return (hasPlan && isDue) || ABLE.test(leadIn) ? "unclear" : "showing";
  }
  return (hasPlan && isDue && !isInline) || AWAITS_RESULT.test(after) ? "making" : "unclear";
}
