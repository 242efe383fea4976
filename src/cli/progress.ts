import { clearScreenDown, moveCursor } from "node:readline";
import { plainText } from "../base/plain-text.js";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 120;
/** Turning wrapping off keeps each live row to one line, however wide its characters are. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

const BAR_WIDTH = 24;

export const progressBar = (share: number): string => "█".repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");

/** Progress on stderr: lines that stay and, on a terminal only, live rows below them. */
export class Progress {
  readonly isLive = process.stderr.isTTY && process.env.TERM !== "dumb";
  private readonly timer = this.isLive ? setInterval(() => this.draw(""), FRAME_MS).unref() : undefined;
  private drawn = 0;

  constructor(private rows: (spinner: string) => string[]) {}

  line(text: string): void {
    this.draw(`${plainText(text)}\n`);
  }

  stop(): void {
    clearInterval(this.timer);
    this.rows = () => [];
    this.draw("");
  }

  private draw(lasting: string): void {
    const { stderr } = process;
    if (!this.isLive) return void stderr.write(lasting);
    const spinner = FRAMES.charAt(Math.floor(Date.now() / FRAME_MS) % FRAMES.length);
    const rows = this.rows(spinner).slice(0, Math.max(1, (stderr.rows || 24) - 1));
    stderr.cork();
    moveCursor(stderr, 0, -this.drawn);
    clearScreenDown(stderr);
    stderr.write(
      `${lasting}${NO_WRAP}${rows.map((row) => `${plainText(row).replace(/[\t\n]/g, " ")}\n`).join("")}${WRAP}`,
    );
    stderr.uncork();
    this.drawn = rows.length;
  }
}
