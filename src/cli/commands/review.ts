import { type Command, Option } from "commander";
import { markdownReport } from "../../review/report/markdown.js";
import { outline } from "../../review/report/outline.js";
import { terminalReport } from "../../review/report/terminal.js";
import { buildReview } from "../../review/review.js";
import { duration } from "../flag-values.js";
import { EXIT, printJson } from "../output.js";
import { addStoreFlag, type StoreFlags, withStore } from "../store.js";

interface ReviewFlags extends StoreFlags {
  since: number;
  kind?: string;
  model?: string;
  all?: boolean;
  json?: boolean;
  markdown?: boolean;
  check?: boolean;
}

export function define(command: Command): void {
  addStoreFlag(command)
    .addOption(new Option("--since <duration>", "how far back to look").argParser(duration).default(86_400_000, "24h"))
    .option("--kind <kind>", "only runs of this kind, such as coding or extract")
    .option("--model <id>", "only runs on this model")
    .option("--all", "list every group, model and remedy, also resolved and muted groups")
    .option("--json", "print the review as JSON")
    .addOption(new Option("--markdown", "print the review as Markdown").conflicts("json"))
    .option("--check", "exit with 1 when anything needs attention")
    .action(async (flags: ReviewFlags) => {
      const { since: sinceMs, kind, model } = flags;
      const review = await withStore(flags, ({ db }) => buildReview(db, { sinceMs, kind, model }));
      const blocks = () => outline(review, flags.all ?? false);
      if (flags.json) printJson(review);
      else if (flags.markdown) process.stdout.write(markdownReport(blocks()));
      else process.stdout.write(terminalReport(blocks(), process.stdout.isTTY && process.stdout.hasColors()));
      if (flags.check && review.needsAttention) process.exitCode = EXIT.failed;
    });
}
