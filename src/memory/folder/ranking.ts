import type { Sqlite } from "../../journal/sqlite.js";
import { queryTerms } from "./terms.js";

/** BM25 costs time for each match, so about this many matches are ranked, however large the folder is. */
const MAX_RANKED = 2000;
const MAX_TERMS = 48;
/** Each of these costs BM25 a pass over all its matches, and says little. */
const MAX_COMMON_TERMS = 3;

/** A condition on `files`. Its parameter, `?1`, is made by `scopeOf`. */
export const IN_SCOPE = "(?1 is null or project is null or project in (select value from json_each(?1)))";
export const scopeOf = (projects?: readonly string[]): string | null => (projects ? JSON.stringify(projects) : null);

const MATCHES = `terms where terms match ?2
  and (?1 is null or exists (select 1 from files where seq = terms.rowid and ${IN_SCOPE}))`;
const NEWEST = `select rowid from ${MATCHES} order by rowid desc limit ?3`;
const BEST = `select path from (
    select rowid, bm25(terms, 3, 1) as score from ${MATCHES} and rowid >= ?3 order by score limit ?4
  ) as best join files on files.seq = best.rowid order by score, path`;

const joined = (terms: string[], operator: "AND" | "OR"): string =>
  `(${terms.map((term) => `"${term}"`).join(` ${operator} `)})`;

/**
 * The paths of the best matches. The rarest terms choose the candidates. Where those are too few, common terms add the
 * most recently changed of their matches.
 */
export function rank(database: Sqlite, query: string, limit: number, scope: string | null): string[] {
  const newest = (match: string, within: string | null = null) =>
    database.get<{ count: number; oldest: number | null }>(
      `select count(*) as count, min(rowid) as oldest from (${NEWEST})`,
      within,
      match,
      MAX_RANKED,
    ) ?? { count: 0, oldest: null };
  const counted = queryTerms(query)
    .slice(0, MAX_TERMS)
    .map((term) => ({ term, count: newest(`"${term}"`).count }))
    .filter(({ count }) => count)
    .sort((one, other) => one.count - other.count);
  const rare: string[] = [];
  const common: string[] = [];
  let matches = 0;
  for (const { term, count } of counted) {
    matches += count;
    if (matches < MAX_RANKED) rare.push(term);
    else if (common.length < MAX_COMMON_TERMS) common.push(term);
  }
  const found = new Set<string>();
  const add = (match: string, from: () => number | null) => {
    const oldest = found.size < limit ? from() : null;
    if (oldest === null) return;
    for (const { path } of database.all<{ path: string }>(BEST, scope, match, oldest, limit + found.size))
      found.add(path);
  };
  if (rare.length) add(`${joined(rare, "OR")} AND ${joined([...rare, ...common], "OR")}`, () => 0);
  for (const match of common.length ? new Set([joined(common, "AND"), joined(common, "OR")]) : []) {
    add(match, () => newest(match, scope).oldest);
  }
  return [...found].slice(0, limit);
}
