import { measure } from "../../hand-off/schemas/schema-size.js";
import type { ClientRequest } from "../../wires/wire.js";
import type { Visit } from "../visit.js";
import { RequestThread, type ThreadOptions } from "./request-thread.js";

/** Up to these sizes, reading a body or compiling a schema takes about a tenth of a second at worst. */
const MAX_SMALL_BODY_BYTES = 1024 * 1024;
const MAX_SMALL_BODY_VALUES = 20_000;
const MAX_SMALL_SCHEMA_VALUES = 1000;
const MAX_THREADS = 4;
const COMMA = 0x2c;

/** Values cost far more than text does. Commas stand in for them, since they can be counted without parsing. */
export function isLargeBody(bytes: Buffer): boolean {
  if (bytes.length > MAX_SMALL_BODY_BYTES) return true;
  let commas = 0;
  for (let at = bytes.indexOf(COMMA); at >= 0; at = bytes.indexOf(COMMA, at + 1))
    if (++commas > MAX_SMALL_BODY_VALUES) return true;
  return false;
}

export const hasLargeSchema = ({ tools }: ClientRequest): boolean =>
  tools.some(({ schema }) => measure(schema).values > MAX_SMALL_SCHEMA_VALUES);

/**
 * Where large requests are served. Parsing one can take seconds and cannot be done in steps, and all that while its
 * thread answers nobody else.
 */
export class RequestThreads {
  private threads: RequestThread[] = [];

  constructor(private readonly options: ThreadOptions) {}

  serve(visit: Visit, bytes: Buffer): Promise<void> {
    visit.signal.throwIfAborted();
    return this.leastBusy().serve(visit, bytes);
  }

  /** Tells the requests in flight to come again, and resolves when they have been recorded. */
  async close(): Promise<void> {
    await Promise.all(this.threads.map((thread) => thread.close()));
  }

  private leastBusy(): RequestThread {
    this.threads = this.threads.filter(({ hasEnded }) => !hasEnded);
    const [least] = this.threads.toSorted((one, other) => one.bytesInFlight - other.bytesInFlight);
    if (least && (!least.bytesInFlight || this.threads.length === MAX_THREADS)) return least;
    const thread = new RequestThread(this.options);
    this.threads.push(thread);
    return thread;
  }
}
