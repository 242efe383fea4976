import { expect, onTestFinished } from "vitest";
import { durationMs } from "../../src/base/duration.js";
import { serveReview } from "../../src/review/web/server.js";

/** Serves the review from this process until the test ends, and returns its address. */
export async function servePage(journal, actions = {}) {
  const services = { journal, adviceFor: () => "", durationMs, ...actions };
  const server = await serveReview(services, { port: 0, report: expect.unreachable });
  onTestFinished(() => server.close());
  return server.url;
}

/** The words of a page, with one space for each run of markup. */
export async function pageText(journal, path) {
  const response = await fetch(new URL(path, await servePage(journal)));
  return (await response.text()).replace(/(?:<[^>]*>|\s)+/g, " ");
}
