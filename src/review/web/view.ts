import { UsageError } from "../../base/errors.js";
import { plainLine } from "../../base/plain-text.js";
import type { Journal } from "../../journal/journal.js";
import type { RunError } from "../../recovery/outcome.js";
import { type Filters, type ReviewScope, scopeOf } from "../scope.js";

/** Each runs one task, its later steps and its dependants, and resolves once that has begun or is waiting for a place. */
export interface TaskActions {
  retry(jobId: string): Promise<void>;
  /** As `unloop revise`. Resolves with the batch that does it. */
  revise(jobId: string, feedback: string): Promise<string>;
}

/** What the pages need from the command that serves them. */
export interface PageServices extends TaskActions {
  journal: Journal;
  adviceFor(cause: RunError): string;
  /** Milliseconds in a duration such as `24h`; nothing when it is not one. */
  durationMs(text: string): number | undefined;
}

type PageQuery = Record<string, string | number | undefined>;

/** These follow the reader from page to page. */
const SHARED = ["since", "kind", "model"];
export const DEFAULT_PERIOD = "24h";

/** One request for a page. All that chooses what a page shows is in its address, so any view can be linked. */
export class View {
  readonly now = Date.now();
  readonly filters: Filters;
  readonly scope: ReviewScope;

  constructor(
    readonly services: PageServices,
    readonly url: URL,
  ) {
    const since = this.parameter("since") ?? DEFAULT_PERIOD;
    const sinceMs = services.durationMs(since);
    if (!sinceMs)
      throw new UsageError("invalid_filter", `"${since}" is no period. Give one with its unit, such as 24h or 7d`);
    this.filters = {
      sinceMs: Math.min(sinceMs, this.now),
      kind: this.parameter("kind"),
      model: this.parameter("model"),
    };
    this.scope = scopeOf(this.filters, this.now);
  }

  get db() {
    return this.services.journal.db;
  }

  /** This page's own address. */
  get here(): string {
    return this.url.pathname + this.url.search;
  }

  parameter(name: string): string | undefined {
    return plainLine(this.url.searchParams.get(name) ?? "") || undefined;
  }

  choice<Value extends string>(name: string, values: readonly Value[]): Value | undefined {
    const given = this.parameter(name);
    const value = values.find((candidate) => candidate === given);
    if (given && !value) throw new UsageError("invalid_filter", `${name} must be one of ${values.join(", ")}`);
    return value;
  }

  number(name: string): number | undefined {
    const given = this.parameter(name);
    if (given && !/^\d{1,15}$/.test(given)) throw new UsageError("invalid_filter", `${name} must be a whole number`);
    return given ? Number(given) : undefined;
  }

  /** Another page, under the same filters. */
  link(path: string, parameters: PageQuery = {}): string {
    return address(path, { ...Object.fromEntries(SHARED.map((name) => [name, this.parameter(name)])), ...parameters });
  }

  /** This page from its start, with some parameters changed. */
  with(changes: PageQuery): string {
    return address(this.url.pathname, {
      ...Object.fromEntries(this.url.searchParams),
      after: undefined,
      before: undefined,
      ...changes,
    });
  }
}

function address(path: string, parameters: PageQuery): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `${path}?${new URLSearchParams(Object.fromEntries(given))}` : path;
}

export const runPath = (id: string): string => `/runs/${encodeURIComponent(id)}`;
export const batchPath = (id: string): string => `/batches/${encodeURIComponent(id)}`;
export const jobPath = (id: string): string => `/jobs/${encodeURIComponent(id)}`;
export const groupPath = (fingerprint: string): string => `/groups/${encodeURIComponent(fingerprint)}`;
