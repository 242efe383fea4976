/** Scripts that put no space between words, and Korean, which joins particles to them. */
const UNSPACED = "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{scx=Hang}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmr}\\p{sc=Mymr}";
const RUNS = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, "gu");
const WORDS = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const MAX_TERM_LENGTH = 64;

const STOP_WORDS = new Set(
  `a about an and any are as at be but by can could did do does for from had has have he her his how i if in is it its
  me my no not of on or our please s she so t that the their them then there these they this to us was we were what when
  where which who why will with would you your`.split(/\s+/),
);

const pairsOf = (characters: string[]): string[] => characters.slice(1).map((next, at) => `${characters[at]}${next}`);

function termsOf(text: string, divide: (characters: string[]) => string[]): string[] {
  const words = text.normalize("NFKC").toLowerCase().match(WORDS) ?? [];
  return words
    .flatMap((word) =>
      /^[a-z\d]+$/.test(word)
        ? word
        : [...word.matchAll(RUNS)].flatMap(([run, unspaced]) => (unspaced ? divide([...run]) : run)),
    )
    .map((term) => term.slice(0, MAX_TERM_LENGTH));
}

/** Text as FTS5 is given it. Unspaced text becomes its characters and their pairs, so that any part of it is found. */
export const indexedText = (text: string): string =>
  termsOf(text, (characters) => [...characters, ...pairsOf(characters)]).join(" ");

/** The distinct terms of a query, the most repeated first. They are letters and digits, so none is FTS5 syntax. */
export function queryTerms(query: string): string[] {
  const counts = new Map<string, number>();
  for (const term of termsOf(query, (characters) => (characters.length > 1 ? pairsOf(characters) : characters))) {
    counts.set(term, (counts.get(term) ?? 0) + 1);
  }
  const terms = [...counts].sort(([, one], [, other]) => other - one).map(([term]) => term);
  const telling = terms.filter((term) => !STOP_WORDS.has(term));
  return telling.length ? telling : terms;
}
