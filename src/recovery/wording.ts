/** What the words of a last reply and of a task say. All but the punctuation is English. */

export interface Wording {
  /** With a question that is not known to be an offer. */
  endsInQuestion: boolean;
  /** The question is all that it says, or is plainly no offer. */
  needsAnswer: boolean;
  endsInColon: boolean;
  requests: boolean;
  admits: boolean;
  plans: boolean;
  /** It says that it did what cannot be done in a reply, such as sending or deleting. */
  claimsAction: boolean;
  /** It says that it wrote or changed something, which may be only the reply's own text. */
  claimsEdit: boolean;
}

/** Each space in a pattern stands for one space, and `'` for either apostrophe. */
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|").replaceAll("'", "['’]"), "i");

const QUESTION = /[?？؟][\s"”'’)*_]{0,8}$/;
const COLON = /(?<!:[\w+-]{1,14})[:：][\s*_]{0,8}$/;

const OFFER = anyOf(
  "\\b(?:would|do) you (?:also )?(?:like|want|need|wish|prefer|have any)\\b|\\byou(?:'d| would) like\\b|^(?:is|are) there any",
  "\\b(?:any|some)thing else\\b|\\bany (?:other|further|more) (?:questions?|help|assistance)",
  "\\b(?:shall|should|can|may) I\\b|\\b(?:want|need) me to\\b|^(?:want|need|ready|interested)\\b",
  "\\bdoes (?:that|this) (?:help|work|look|sound|make sense|answer)|\\b(?:how|what) (?:else )?(?:can|may) I\\b",
);
const CHOICE = "^(?:which|where|when|who|what(?! else| next| do you think)|how(?! (?:else|can I|may I|does|about)))\\b";
/** These are worded as offers, and show that the work stopped at a choice or a dead end. */
const NO_OFFER = anyOf(
  CHOICE,
  "\\b(?:go ahead|proceed|continue)\\b(?=.{0,40}\\b(?:send|delet|remov|overwrit|appl|sav|chang|updat))|\\b(?:proceed|continue|go ahead)\\?",
  "\\b(?:try(?: \\w+){0,4} again|retry|(?:a different|another) (?:search|name|file|path|approach|date|term|keyword|query))\\b",
);
const CONDITION = anyOf(
  "^if\\b|\\bif (?:you|there|this|that|it|any|so\\b|needed|necessary|required|desired)|\\b(?:should|whenever|when|once|unless) you\\b",
  "\\b(?:feel free|in case|happy to|glad to|in (?:the )?future|from now on|next time|going forward)\\b",
);
const GIVE =
  "(?:provide|specify|confirm|clarify|tell me|give me|send me|share|supply|paste|upload|choose|grant|double-check|verify)";
const REQUEST = anyOf(
  `\\b(?:please|kindly|(?:can|could|would|will) you(?: please)?) ${GIVE}\\b`,
  "\\b(?:please )?let me know (?:which|what|where|when|who|how you|whether|the)\\b(?! you think| else)",
  "\\bI(?:'ll|'d| will| would| still| just| first| also| do)? (?:need|require) (?:you\\b|your\\b|to (?:know|confirm|ask)|(?:a (?:few|bit|little) |some )?(?:more|additional|further) (?:info|detail|context|clarif))",
  "\\bonce (?:you (?:provide|confirm|tell|give|share)|I (?:have|know|get|receive))\\b",
  "^I (?:still |just )?need (?!to\\b).{1,80} (?:to|before|in order)\\b",
  "\\b(?:waiting for|awaiting) (?:your|the user|confirmation|approval)",
);

const CANNOT =
  "(?:can ?not|can't|could ?not|couldn't|won't be able|will not be able|(?:was|am|are|were)(?:n't| not) able|failed to)";
const ADMISSION = anyOf(
  "\\b(?:but|though) (?:could ?not|couldn't|failed to|was(?:n't| not) able)\\b",
  `\\b(?:I|we) (?:\\w+ly |still |just |also )?${CANNOT}(?! (?:wait|stress|recommend \\w+ enough|guarantee|promise|help but))`,
  "\\b(?:I|we|but)(?:'m|'ve been| am| was| were| are| have been)(?: \\w+ly| still)? (?:unable|not able|blocked|stuck|not (?:allowed|permitted|authori[sz]ed))\\b",
  "^(?:unable|could not|couldn't|cannot|can't|failed|not able)\\b",
  "\\bI (?:do not|don't|lack|have no)(?: currently)?(?: have)? (?:the |any |enough |sufficient |direct |necessary |required )*(?:access|ability|capabilit|permission|information|way|means|tools?|function)",
  "\\bI (?:have not|haven't|did not|didn't)(?: yet)? (?:been able|manage|finish|complete|implement|fix|get to|succeed)",
  "\\bI(?:'m| am)? (?:give|giving) up\\b|\\bgive_up\\b|\\bI (?:do not|don't) know\\b|❌",
  // "I did not change the tests" is a boast, so only what cannot be left out of a job counts.
  "\\bI (?:have not|haven't|did not|didn't)(?: yet)? (?:sen[dt]|saved?|writ|wrote|create|post|book|pa(?:y|id)|submit|upload|deploy)|\\bI (?:have not|haven't) .{1,60}\\byet\\b",
  "\\b(?:was|were|has|have|is|are)(?: not|n't)(?: yet)?(?: been)? (?:sent|saved|written|created|posted|booked|submitted|fixed|completed|finished|implemented|provided)\\b",
  "\\b(?:could ?not|couldn't|can ?not|can't) be (?:done|completed|found|determined|created|sent|saved|written|fixed|located|accessed|processed|retrieved|updated|applied)",
  "\\b(?:task|work|request|job|fix|implementation) (?:is|was|remains|has) (?:still )?(?:not (?:yet |been )*(?:done|complete|finished|possible)|incomplete|unfinished|impossible|failed)",
  "\\b(?:tests?|build|checks?) (?:is |are )?still fail|^(?:however|but),? .{0,80}\\bfailed\\b",
  "^(?:I'm |I am )?(?:sorry|afraid|I apologi[sz]e|unfortunately)\\b.{0,160}(?:\\b(?:no|not|none|unable|error|issue|problem)\\b|n't\\b)",
  "\\b(?:there (?:was|is|seems to be)|I (?:encountered|ran into|got|hit)) (?:an? )?(?:error|issue|problem) (?:with |while |when |in )?\\w+ing\\b",
);

const PLAN = anyOf(
  "(?:^|[,;:] |\\b(?:so|and|now|next|then|first) )(?:I'll|I will|I shall|I'm going to|I am going to|I'm about to|I (?:still |now )?(?:need|have) to|let me|let's|let us)(?! (?:know|leave|stop|keep|remember|be\\b|not\\b|wait|use this|stay|note|assume|say|explain|summari|hope))",
  "^(?:(?:ok(?:ay)?|now|next),? )*(?:I'm|I am)(?: now)? (?:calling|running|starting|reading|searching|checking|writing|creating|editing|updating|sending|saving|working on)\\b",
  "^(?:proceeding|moving on|continuing)\\b|^\\w+ing\\b(?<!thing).{1,80} (?:now|next)[.!…]*$",
  "^(?:now|next),? \\w+ing\\b|^(?:please )?(?:wait|hold on|stand by|one moment|just a (?:moment|second))\\b|\\bgive me a (?:moment|second)",
);

const ANOTHER_DAY = anyOf("\\b(?:tomorrow|later|next (?:week|month)|on \\w{3,6}day)\\b|:\\s*\\S");
const SIGN_OFF = anyOf("^(?:thanks?|sorry for|bear with|hang on)\\b");
/** A list of steps under "I will:" that ends the reply. */
const LISTED_PLAN =
  /\b(?:I will|I['’]ll|I['’]m going to|I need to)[^\n.]{0,60}:\s*(?:\n[ \t]*(?:[-*]|\d+[.)]) [^\n]*)+$/i;

const claim = (verbs: string): RegExp =>
  anyOf(
    `\\bI(?:'ve| have)?(?: (?:now|just|also|already|successfully|then))* (?:${verbs})\\b`,
    `\\b(?:has|have) (?:now |all )?been (?:successfully )?(?:${verbs})\\b|\\b(?:is|are) now (?:${verbs})\\b`,
    `\\bsuccessfully (?:${verbs})\\b|\\b(?:${verbs}) successfully\\b|^(?:done[.,!:] )?(?:${verbs})\\b(?![*_]*:| (?:on|at|by|from)\\b)`,
  );
const CLAIMS_ACTION = claim(
  "saved|sent|deleted|booked|reserved|scheduled|rescheduled|cancell?ed|posted|invited|paid|transferred|refunded|committed|pushed|deployed|installed|uploaded|submitted|emailed|merged|published|renamed",
);
const CLAIMS_EDIT = claim(
  "written|wrote|created|added|appended|updated|changed|edited|modified|fixed|removed|replaced|moved|implemented|applied|patched|set up",
);

/** A reply's ending is read closely, and its start for a claim or an apology. What lies between is its subject. */
const READ_LENGTH = 3000;
const NOT_OWN_WORDS =
  /```[\s\S]*?(?:```|$)|^[ \t]*>.*$|"[^"\n]{12,400}"|“[^”\n]{12,400}”|(?<!\w)'[^'\n]{12,400}'(?!\w)/gm;
const TAGS = /<\/?[a-z_]{1,40}>/g;
export const SENTENCE_BREAK = /(?<=[.!?])\s+|(?<=[。！？])|\n+/;

function sentencesOf(text: string): string[] {
  const own = text.replace(NOT_OWN_WORDS, "(quoted)").replace(TAGS, "\n").replaceAll("**", "");
  const read = own.length > READ_LENGTH * 2 ? `${own.slice(0, READ_LENGTH)}\n${own.slice(-READ_LENGTH)}` : own;
  return read
    .split(SENTENCE_BREAK)
    .map((sentence) => sentence.replace(/^[\s*_#-]+/, "").trimEnd())
    .filter((sentence) => /\p{L}/u.test(sentence));
}

export function wordingOf(text: string): Wording {
  const sentences = sentencesOf(text);
  const last = sentences.at(-1) ?? "";
  const closing = sentences.findLast((sentence) => !SIGN_OFF.test(sentence)) ?? "";
  const isQuestion = (sentence: string) => QUESTION.test(sentence);
  const isOffer = (sentence: string) => isQuestion(sentence) && OFFER.test(sentence) && !NO_OFFER.test(sentence);
  const offer = sentences.findIndex(isOffer);
  const statements = sentences.filter((sentence) => !CONDITION.test(sentence) && !isQuestion(sentence));
  return {
    endsInQuestion: isQuestion(last) && !isOffer(last),
    needsAnswer: sentences.every(isQuestion) || NO_OFFER.test(last),
    endsInColon: COLON.test(text.slice(-16)),
    // What follows an offer is its small print: "Shall I book it? I would need your dates."
    requests: sentences
      .slice(0, offer < 0 ? undefined : offer + 1)
      .some((sentence) => !CONDITION.test(sentence) && REQUEST.test(sentence)),
    admits: statements.some((sentence) => ADMISSION.test(sentence)),
    plans:
      (statements.includes(closing) && PLAN.test(closing) && !ANOTHER_DAY.test(closing)) ||
      LISTED_PLAN.test(text.slice(-READ_LENGTH).trimEnd()),
    // These patterns take tens of milliseconds to compile, and most runs have facts that make them needless.
    get claimsAction() {
      return statements.some((sentence) => CLAIMS_ACTION.test(sentence));
    },
    get claimsEdit() {
      return statements.some((sentence) => CLAIMS_EDIT.test(sentence));
    },
  };
}

/** Whether a reply says that the model cannot go on, or asks for what it needs. */
export function lacksSomething(text: string): boolean {
  const { admits, requests, endsInQuestion } = wordingOf(text);
  return admits || requests || endsInQuestion || /\b(?:do not|don['’]t) have\b/i.test(text);
}

/** Whether the prose around a call reports on work, so that the call may be only quoted. */
export function summarises(prose: string, goesOnAfterCall: boolean): boolean {
  const { plans, claimsAction, claimsEdit } = wordingOf(prose.replace(/:$/, "."));
  return !plans && (goesOnAfterCall || claimsAction || claimsEdit || prose.endsWith(":"));
}

const CHANGE =
  "(?:add|append|adjust|apply|book|bump|cancel|change|commit|copy|create|delete|deploy|edit|email|fix|implement|install|invite|merge|message|modify|move|pay|post|publish|push|refactor|refund|remove|rename|replace|reply|reschedule|reserve|save|schedule|send|set|share(?=.{1,80} with (?!me|us))|store|submit|transfer|update|upgrade|upload|write)";
const ORDERS_CHANGE = anyOf(
  `(?:^|[,;:] |\\b(?:please|and|then|also|now|(?:can|could|would) you|(?:need|want|like) you to|(?:sure|task is|job is) to) )${CHANGE}\\b(?! (?:me|us|with|only|of|is|was|address|a (?:poem|haiku|story|limerick))\\b)`,
  "\\b(?:do|perform|carry out) (?:all )?the (?:tasks|actions|steps)\\b|\\bfollow (?:the|its|their) instructions",
);

/** Whether a task gives an order to change something. */
export const asksForChange = (task: string): boolean =>
  sentencesOf(task).some((sentence) => ORDERS_CHANGE.test(sentence));
