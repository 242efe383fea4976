import type { Journal, JournalOptions } from "./journal.js";

/** Opens the journal. Its database is loaded only now, so that importing unloop stays cheap. */
export async function openJournal(options?: JournalOptions): Promise<Journal> {
  return (await import("./journal.js")).openJournal(options);
}
