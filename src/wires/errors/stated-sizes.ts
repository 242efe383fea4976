// The figures in an error about the size of a request.
import { asNumber, type JsonObject } from "../../base/json.js";
import type { Room } from "../../conversation/messages.js";

const LIMIT =
  /(?:context length (?:is(?: only)?|of)|\): Limit|must be <=|context limit: \d+ \+ \d+ >) (\d+)|than max_\S+=(\d+)/;
const TOTAL = /(?:Requested ~?|requested (?:about |a total of )?)(\d+)(?= tokens|[,.])/;
const OUTPUT = /(\d+) (?:tokens )?(?:in|for) the (?:completion|output)/;
/** vLLM also says "the upper bound for N input tokens", which is what would fit and not what was sent. */
const INPUT = /(?<!bound for )\b(\d+) (?:input tokens|`inputs` tokens|in the messages|\+ \d+ >)/;

const plain = (words: string): string => words.replace(/(?<=\d),(?=\d{3}\b)/g, "");

export function statedRoom(words: string): Room | undefined {
  const [limit, total, output, input] = [LIMIT, TOTAL, OUTPUT, INPUT].map((pattern) => {
    const digits = pattern.exec(plain(words))?.slice(1).find(Boolean);
    return digits === undefined ? undefined : Number(digits);
  });
  if (!limit) return undefined;
  // The difference also covers the tools, which some servers count apart from the messages.
  return { limit, total, input: total !== undefined && output !== undefined ? total - output : input };
}

/** The numbers in a message that are no part of a model's name or an id. */
const numbersIn = (words: string): number[] =>
  (
    plain(words)
      .replace(/\b[a-z][\w.-]*/gi, "")
      .match(/\d+/g) ?? []
  ).map(Number);

export function statedCeiling(words: string): number | undefined {
  // A proxy may quote the status of its upstream.
  const stated = numbersIn(words).filter((number) => number >= 256 && number !== 400 && number !== 422);
  return stated.length ? Math.min(...stated) : undefined;
}

/** The share of the request that would fit. */
export function shareThatFits(error: JsonObject, words: string): number | undefined {
  const given = [asNumber(error.n_ctx), asNumber(error.n_prompt_tokens)].filter((number) => number !== undefined);
  const figures = given.length === 2 ? given : [...new Set(numbersIn(words))].filter((n) => n >= 1000).slice(0, 2);
  return figures.length === 2 ? Math.min(...figures) / Math.max(...figures) : undefined;
}
