import type { Sqlite } from "../../journal/sqlite.js";
import { beginningOf, queryTerms } from "./terms.js";

export interface Match {
  path: string;
  /** Higher is better. Only scores from the same search can be compared. */
  score: number;
}

/** BM25 costs time for each match, so about this many matches are ranked, however large the folder is. */
const MAX_RANKED = 2000;
const MAX_TERMS = 48;
/** Each of these costs BM25 a pass over all its matches, and says little. */
const MAX_COMMON_TERMS = 3;
/** Of a word that only begins like one of the query's, against the word itself. */
const BEGINNING_WEIGHT = 0.5;
/** For a term in a smaller share of the memories, `lostWeight` is too small to be worth a query. */
const FREQUENT_SHARE = 1 / 8;

/** A condition on `files`. Its parameter, `?1`, is made by `scopeOf`. */
export const IN_SCOPE = "(?1 is null or project is null or project in (select value from json_each(?1)))";
export const scopeOf = (projects?: readonly string[]): string | null => (projects ? JSON.stringify(projects) : null);

const NEWEST = `from terms where terms match ?2
  and (?1 is null or exists (select 1 from files where seq = terms.rowid and ${IN_SCOPE}))
  order by rowid desc limit ?3`;
const COUNT = `select count(*) as count from (select 1 ${NEWEST})`;
const SCORES = `select rowid as seq, -bm25(terms, 3, 1) as score ${NEWEST}`;

const joined = (terms: string[], operator: "AND" | "OR"): string =>
  `(${terms.map((term) => `"${term}"`).join(` ${operator} `)})`;

export const bestFirst = (one: Match, other: Match): number =>
  other.score - one.score || (one.path < other.path ? -1 : 1);

/**
 * FTS5 gives no weight to a term that is in half of the memories, as the name of a person or a project may well be.
 * This is what its weight lacks of ln(1 + odds), the form of BM25 that stays above zero.
 */
function lostWeight(count: number, total: number): number {
  const odds = (total - count + 0.5) / (count + 0.5);
  return Math.log(1 + odds) - Math.max(0, Math.log(odds));
}

/** The rarest terms whose matches can all be ranked, and a few of the others. */
function byRarity(counted: { term: string; count: number }[]): { rare: string[]; common: string[] } {
  const rare: string[] = [];
  const common: string[] = [];
  let matches = 0;
  for (const { term, count } of counted.toSorted((one, other) => one.count - other.count)) {
    matches += count;
    if (count && matches < MAX_RANKED) rare.push(term);
    else if (count && common.length < MAX_COMMON_TERMS) common.push(term);
  }
  return { rare, common };
}

/**
 * The best matches by words. The rarest terms choose the candidates. Where those are too few, common terms add the most
 * recently changed of their matches.
 */
export function rank(database: Sqlite, query: string, limit: number, scope: string | null): Match[] {
  const countOf = (sql: string, ...values: (string | number | null)[]) =>
    database.get<{ count: number }>(sql, ...values)?.count ?? 0;
  const scored = (match: string, most = MAX_RANKED) =>
    database.all<{ seq: number; score: number }>(SCORES, scope, match, most);
  const scores = new Map<number, number>();
  const add = (seq: number, score: number) => scores.set(seq, (scores.get(seq) ?? 0) + score);

  const counted = queryTerms(query)
    .slice(0, MAX_TERMS)
    .map((term) => ({ term, count: countOf(COUNT, null, `"${term}"`, MAX_RANKED) }));
  const { rare, common } = byRarity(counted);
  // Each rare term stands twice in this query, so the scores are halved, and a common term counts half.
  const withRare = rare.length ? scored(`${joined(rare, "OR")} AND ${joined([...rare, ...common], "OR")}`) : [];
  for (const { seq, score } of withRare) add(seq, score / 2);
  for (const match of common.length ? new Set([joined(common, "AND"), joined(common, "OR")]) : []) {
    if (scores.size >= limit) break;
    for (const { seq, score } of scored(match, Math.max(limit, MAX_RANKED))) if (!scores.has(seq)) add(seq, score / 2);
  }

  const total = countOf("select count(*) as count from files");
  for (const { term, count } of counted.filter(({ count }) => count < MAX_RANKED)) {
    const beginning = beginningOf(term);
    const alike = beginning ? scored(`"${beginning}"* NOT "${term}"`, Math.ceil(MAX_RANKED / counted.length)) : [];
    for (const { seq, score } of alike) add(seq, score * BEGINNING_WEIGHT);
    if (count <= total * FREQUENT_SHARE || !rare.includes(term)) continue;
    for (const { seq } of scored(`"${term}"`)) add(seq, lostWeight(count, total));
  }

  return [...scores]
    .sort(([oneSeq, one], [otherSeq, other]) => other - one || oneSeq - otherSeq)
    .slice(0, limit)
    .flatMap(([seq, score]) =>
      database.all<{ path: string }>("select path from files where seq = ?", seq).map(({ path }) => ({ path, score })),
    )
    .sort(bestFirst);
}
