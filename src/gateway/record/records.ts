import type { ServerResponse } from "node:http";
import type { Outcome } from "../../recovery/outcome.js";
import type { RecordOptions } from "./request-record.js";
import { RequestRecord } from "./request-record.js";
/** The records of one client request: one for each model that was tried. The client is told of the last. */
export class Records {
  latest: RequestRecord;

  constructor(
    private readonly options: RecordOptions,
    private readonly response: ServerResponse,
  ) {
    this.latest = this.create();
  }

  /** Ends the latest record, whose model is given up, and starts that of its fallback. */
  next(outcome: Outcome): void {
    const given = this.latest;
    this.latest = this.create();
    given.details.fallback = this.latest.id;
    this.latest.details.fallbackFor = given.id;
    given.end(outcome);
  }

  private create(): RequestRecord {
    const record = new RequestRecord(this.options);
    if (!this.options.settings.observe && !this.response.headersSent)
      this.response.setHeader("x-unloop-run", record.id);
    return record;
  }
}
