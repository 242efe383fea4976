/** Scripts that put no space between words, and Korean, which joins particles to them. */
const UNSPACED = "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{scx=Hang}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmr}\\p{sc=Mymr}";
const RUNS = new RegExp(`([${UNSPACED}]+)|[^${UNSPACED}]+`, "gu");
const WORDS = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
const MAX_TERM_LENGTH = 64;
const BEGINNING_LENGTH = 6;

const STOP_WORDS = new Set(
  `a about also am an and any are as at be been being but by can could did do does doing during for from had has have
  he her him his how i if in into is it its just me might must my no not of on or our please s shall she should so
  some t than that the their them then there these they this those to us very was we were what when where which
  while who whom whose why will with would you your`.split(/\s+/),
);

/** English forms that stemming does not join, each after its plain form. */
const IRREGULAR = `
  become/became begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
  child/children choose/chose/chosen come/came draw/drew/drawn drink/drank/drunk drive/drove/driven eat/ate/eaten
  fall/fell/fallen feed/fed feel/felt fight/fought find/found fly/flew/flown foot/feet forget/forgot/forgotten
  freeze/froze/frozen get/got/gotten give/gave/given go/went/gone/goes grow/grew/grown hear/heard hide/hid/hidden
  hold/held keep/kept know/knew/known lead/led lend/lent lose/lost make/made man/men mean/meant meet/met mouse/mice
  pay/paid person/people ride/rode/ridden run/ran say/said see/saw/seen seek/sought sell/sold send/sent shoot/shot
  show/shown sing/sang/sung sit/sat sleep/slept speak/spoke/spoken spend/spent stand/stood steal/stole/stolen
  swim/swam take/took/taken teach/taught tell/told think/thought throw/threw/thrown tooth/teeth
  understand/understood wake/woke wear/wore/worn wife/wives win/won woman/women write/wrote/written`;
const PLAIN_FORMS = new Map(
  IRREGULAR.split(/\s+/).flatMap((group) => {
    const [plain = "", ...forms] = group.split("/");
    return forms.map((form) => [form, plain] as const);
  }),
);

/** The form itself stays, since it may be a word of its own: "found" is also the stem of "founded". */
function withPlainForm(word: string): string | string[] {
  const plain = PLAIN_FORMS.get(word);
  return plain ? [word, plain] : word;
}

const pairsOf = (characters: string[]): string[] => characters.slice(1).map((next, at) => `${characters[at]}${next}`);

function termsOf(text: string, divide: (characters: string[]) => string[]): string[] {
  const words =
    text
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\bwon['’]t\b/g, "will not")
      .match(WORDS) ?? [];
  return words
    .flatMap((word) =>
      /^[a-z\d]+$/.test(word)
        ? withPlainForm(word)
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

/** The first letters of a word, which "postgres" shares with "postgresql". A short word or a code has none. */
export const beginningOf = (term: string): string | undefined =>
  /^[\p{L}\p{M}]{4,}$/u.test(term) ? [...term].slice(0, BEGINNING_LENGTH).join("") : undefined;
