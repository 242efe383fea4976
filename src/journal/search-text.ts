/** The two databases differ on case outside ASCII and neither ignores accents, so both sides of a search pass through this. */
export const folded = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/\p{M}|`/gu, "")
    .toLowerCase();

/** What a search looks through. Null when that is only an ASCII label, which a database can fold by itself. */
export function searchText(label: string | null, cause: string | null, branch: unknown): string | null {
  const text = [label, cause, branch].filter((part) => part && typeof part === "string").join(" ");
  return text === (label ?? "") && /^[ -_a-~]*$/.test(text) ? null : folded(text);
}
