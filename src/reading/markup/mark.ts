import type { ChannelRole } from "./channels.js";
import type { Dialect } from "./dialect.js";
import type { LeakedCall, MarkupProblem } from "./reading.js";

/** A stretch of the reply that is not prose. Positions count from the start of the reply. */
export type Mark = { start: number; end: number } & (
  | { role: ChannelRole }
  | { role: "fragment" }
  | {
      role: "call";
      dialect: Dialect;
      calls: LeakedCall[];
      problem?: MarkupProblem;
      isUnmarked: boolean;
      isOpen: boolean;
    }
  | { role: "broken"; problem: MarkupProblem }
);
