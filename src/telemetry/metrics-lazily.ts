import type { Journal } from "../journal/journal.js";

/** A journal's metrics as Prometheus text. The client is loaded only now, so that importing unloop stays cheap. */
export async function metricsText(journal: Journal): Promise<string> {
  return (await import("./metrics.js")).metricsText(journal);
}
