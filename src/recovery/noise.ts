/** Tells what a tool's result says from what only differs between two runs of it: a clock, a duration, a request's id. */

const anyOf = (patterns: RegExp[], lead = ""): RegExp =>
  new RegExp(patterns.map(({ source }) => `${lead}${source}`).join("|"), "g");

/** Dates are kept, and so is a time on the full minute: a clock seldom shows one, and an appointment always does. */
const TIMES = anyOf(
  [
    /\d\d?:\d\d:(?:\d\d[.,](?!0{1,9}(?!\d))\d{1,9}|(?!00)\d\d(?:[.,]\d{1,9})?)/,
    /\d{1,12}(?:\.\d{1,9})? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|mins?|minutes?|m(?=\s?\d))(?![a-z]| of \d| ?\/ ?\d)/,
  ],
  "(?<!\\d)",
);
// These start with their first digit and look back from there, which is ten times quicker than looking back everywhere.
const NAMED_TIMES =
  /\d(?<=(?:[dD]uration|[eE]lapsed|[tT]ook|[tT]ime(?:stamp)?|[lL]atency|_ms|[a-z]Ms)["']?[:= ] {0,2}["']?\d)[\d.]{0,24}(?![\d:-])/g;
/** Of a time since 1970, the last quarter of an hour. */
const EPOCH_TAIL = /\d(?<=\b1\d{7})\d{2}(?:\d{3}|\.\d{1,9})?\b/g;
const TRIES = /\d(?<=\b(?:attempts?|retry|retries|try|tries|poll|check)(?: number)?["']?[:= ] ?#?\d)\d{0,5}\b/gi;
const NUMBERS = /\d{1,15}(?:\.\d{1,9})?/g;

const IDS = anyOf([
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/,
  /(?:\b(?:p?id|P?ID|Id)|[_-](?:id|ID)|[a-z]I[dD])["']?[:= ] {0,2}["'#]?(?=[\w-]{0,64}\d)[\w-]{1,64}/,
  /\b(?:req|msg|call|run|job|trace|tmp)[_.-](?=[a-zA-Z]{0,64}\d)[a-zA-Z\d]{4,64}/,
  /\b0x[\da-f]{6,16}\b/,
  /\b(?=\d{0,63}[a-f])(?=[a-f]{0,63}\d)[\da-f]{7,64}\b/,
]);
/** A result with more ids than this is a listing, and its ids are its content. */
const MAX_INCIDENTAL_IDS = 8;
/** In a result as short as this, an id may be all that the call was made for. */
const SHORT = 200;
const RECEIPT =
  /\b(?:req(?:uest)?|trace|span|correlation|message|msg|run|call)[_ -]?id|\b(?:(?<!pull )request|trace|nonce|pid)\b|\b(?:req|tmp)[_.-]|\b0x/i;
const TROUBLE =
  /\b(?:error|fail|invalid|unknown|denied|refused|rejected|cannot|can't|could not|not found|no such|no match|no result|nothing|locked|unavailable|timed out)(?!\w{0,4}["']?[:=] ?(?:null|0|false|none|\[\]|""))/i;

export interface Gist {
  text: string;
  /** The sum of the times and counts that were left out. One that keeps falling is a countdown, and no noise. */
  amount: number;
}

/** No number makes an error a new one. */
export function gistOf(result: string, isError: boolean): Gist {
  if (!/\d/.test(result)) return { text: result, amount: 0 };
  let amount = 0;
  const leaveOut = (written: string) => {
    amount += amountOf(written);
    return "#";
  };
  const kept = isError ? result.replace(IDS, "#") : withoutIncidentalIds(result);
  const timeless = kept.replace(TIMES, leaveOut).replace(EPOCH_TAIL, leaveOut);
  const text = isError
    ? timeless.replace(NUMBERS, leaveOut)
    : timeless.replace(NAMED_TIMES, leaveOut).replace(TRIES, "#");
  return { text, amount };
}

function withoutIncidentalIds(result: string): string {
  // Every id has a digit, and most lines have none.
  const ids = result
    .split("\n")
    .filter((line) => /\d/.test(line))
    .join("\n")
    .match(IDS);
  if (!ids) return result;
  const distinct = new Set(ids).size;
  const wrapsResult = result.includes("\n") && distinct < ids.length;
  const isIncidental = result.length > SHORT || wrapsResult || RECEIPT.test(result) || TROUBLE.test(result);
  return isIncidental && distinct <= MAX_INCIDENTAL_IDS ? result.replace(IDS, "#") : result;
}

/** In seconds, where it is a time. */
function amountOf(written: string): number {
  if (written.includes(":")) return written.split(":").reduce((sum, part) => sum * 60 + Number.parseFloat(part), 0);
  const scale = /(?:[nµum]s|millisec\w*)$/.test(written) ? 0.001 : /m(?:in\w*)?$/.test(written) ? 60 : 1;
  return Number.parseFloat(written) * scale;
}
