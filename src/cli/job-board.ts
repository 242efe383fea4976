import type { RunEvent } from "../agent/events.js";
import { clip } from "../base/clip.js";
import { money } from "../base/format.js";
import { plainLine } from "../base/plain-text.js";
import { textTable } from "../base/table.js";
import { redact } from "../journal/redact.js";
import type { JobEvent } from "../queue/job-run.js";
import type { JobRow } from "../queue/tables.js";
import { describeCall, describeError, describeEvent } from "./describe.js";
import { Progress } from "./progress.js";

interface Row {
  task: string;
  state: string;
  turn: number;
  tool: string;
  recoveries: number;
  cost?: number;
}

const HEADINGS = ["  TASK", "STATE", "TURN", "TOOL", "RECOVERIES", "COST"];
const ALWAYS_SHOWN: RunEvent["type"][] = ["failure", "recovery", "model_changed"];

/** The jobs of this process as they run: a live table on a terminal, and lines that stay everywhere. */
export class JobBoard {
  private readonly rows = new Map<string, Row>();
  private readonly ended = new Map<string, number>();
  /** Jobs that other jobs have added since the start. */
  private added = 0;
  private readonly progress = new Progress((spinner) => this.draw(spinner));

  /** `total` is the number of jobs to do, where that is known. A lone job is shown call by call. */
  constructor(
    private readonly secrets: readonly string[],
    private readonly total?: number,
  ) {}

  show(job: JobRow, event: JobEvent): void {
    const task = clip(plainLine(job.step_of ? `${job.task} (${job.kind})` : job.task), 40);
    const line = (text: string) => this.line(text, this.total === 1 ? "" : `[${task}] `);
    const row = this.rows.get(job.id);
    if (event.type === "started") {
      const { turns, cost } = event.usage;
      this.rows.set(job.id, { task, state: "starting", turn: turns, tool: "", recoveries: 0, cost });
      if (turns) line(`carrying on after turn ${turns}`);
      else if (this.total !== 1 && !this.progress.isLive) line("started");
    } else if (event.type === "warning") line(event.message);
    else if (event.type === "ended") {
      this.rows.delete(job.id);
      this.added += event.added ?? 0;
      const state = event.fate?.state ?? "queued";
      if (state !== "queued") this.ended.set(state, (this.ended.get(state) ?? 0) + 1);
      if (event.fate && (this.total !== 1 || event.fate.retryInMs)) line(describeEnding(event));
    } else if (row && event.type === "doing") Object.assign(row, { state: event.activity, tool: "" });
    else if (row && event.type === "run") {
      follow(row, event.event);
      const isShown = this.total === 1 || ALWAYS_SHOWN.includes(event.event.type);
      const text = isShown && describeEvent(event.event);
      if (text) line(text);
    }
  }

  line(text: string, task = ""): void {
    this.progress.line(task + redact(text, this.secrets));
  }

  stop(): void {
    this.progress.stop();
  }

  private draw(spinner: string): string[] {
    const room = Math.max(1, (process.stderr.rows || 24) - 4);
    const cells = [...this.rows.values()].slice(0, room).map(({ task, state, turn, tool, recoveries, cost }) => {
      const shown = clip(redact(tool, this.secrets), 30).padEnd(31);
      return [
        `${spinner} ${task}`,
        state.padEnd(10),
        String(turn),
        shown,
        String(recoveries),
        cost === undefined ? "-" : money(cost),
      ];
    });
    const counts = [["running", this.rows.size], ...this.ended].map(([state, count]) => `${count} ${state}`);
    const footer =
      this.total === 1 ? [] : [`  ${counts.join(", ")}${this.total ? `, of ${this.total + this.added}` : ""}`];
    return [...(cells.length ? textTable([HEADINGS, ...cells]) : []), ...footer];
  }
}

function follow(row: Row, event: RunEvent): void {
  if (event.type === "request") Object.assign(row, { state: "thinking", turn: event.turn, tool: "" });
  if (event.type === "call_started") Object.assign(row, { state: "working", tool: describeCall(event.call) });
  if (event.type === "failure" && event.remedy === "back_off") row.state = "waiting";
  if (event.type === "recovery" && event.recovery.worked) row.recoveries++;
  if (event.type === "reply" && event.cost !== undefined) row.cost = (row.cost ?? 0) + event.cost;
}

function describeEnding({ fate, result }: Extract<JobEvent, { type: "ended" }>): string {
  const [cause] = result?.errors ?? [];
  const because = cause ? `: ${describeError(cause)}` : "";
  if (fate?.retryInMs) return `will be tried again in ${Math.ceil(fate.retryInMs / 1000)} s${because}`;
  if (fate?.pause) return `paused the batch: ${describeError(fate.pause)}`;
  return fate?.state === "queued" ? "stopped, and can be resumed" : `${fate?.state}${because}`;
}
