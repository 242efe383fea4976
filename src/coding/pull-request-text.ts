import { clipMiddle } from "../base/clip.js";
import { counted, money, whole } from "../base/format.js";
import { asArray, asString, type JsonObject } from "../base/json.js";
import { plainText } from "../base/plain-text.js";
import type { Outcome, Usage } from "../recovery/outcome.js";
import { inert } from "./commit-text.js";

/** GitHub takes 65,536 characters in all. */
const MAX_PASSAGE_LENGTH = 8000;

const EVIDENCE: Record<string, string> = {
  proven: "proven: `verify` failed before the change, and passes after it with the checks as they were",
  checked: "checked: `verify` passes, but did before too, or needs the changes to the checks",
  none: "none: there was no `verify`, or the work was not accepted",
};

/** In a fence, nothing mentions a person, loads a picture or hides in a comment. */
function fenced(text: string): string {
  const shown = inert(clipMiddle(plainText(text).trim(), MAX_PASSAGE_LENGTH)).replace(/<!--(?= \/?unloop)/g, "<!- -");
  const longest = Math.max(2, ...(shown.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${shown}\n${fence}`;
}

interface Facts extends Pick<Outcome, "status" | "errors" | "doubts"> {
  prompt: string;
  feedback: readonly string[];
  verify: readonly string[];
  details: JsonObject;
  /** Of the task and all its revisions. */
  usage: Usage;
  runId: string;
}

export function pullRequestBody({
  prompt,
  feedback,
  verify,
  details,
  status,
  errors,
  doubts,
  usage,
  runId,
}: Facts): string {
  const section = (title: string, text: string | undefined) => (text?.trim() ? `### ${title}\n\n${fenced(text)}` : []);
  const tokens = `${counted(usage.turns, "turn")}, ${whole(usage.inputTokens + usage.outputTokens)} tokens`;
  const needs = asArray(details.needs).map((id) => `\`${id}\``);
  const facts = [
    `- **Status:** ${status}`,
    `- **Evidence:** ${EVIDENCE[String(details.evidence)] ?? EVIDENCE.none}`,
    ...(details.isReviewed ? ["- **Review:** a model read the diff against the task, and approved it"] : []),
    ...(needs.length
      ? [
          `- **Also holds** the commits of ${needs.join(", ")}. Their evidence and doubts are in their own pull requests`,
        ]
      : []),
    `- **Doubts:** ${doubts.length || "none"}`,
    `- **Cost:** ${usage.cost === undefined ? "unknown" : money(usage.cost)} (${tokens}), without attempts that were discarded`,
    `- **Run:** \`unloop show ${runId}\``,
  ];
  return [
    facts.join("\n"),
    section("Why it is a draft", errors.map((error) => `${error.class}: ${error.message}`).join("\n")),
    section("Doubts", doubts.map(({ kind, message }) => `${kind}: ${message}`).join("\n")),
    section("Task", prompt),
    section("Feedback", feedback.join("\n\n")),
    section("Verify", verify.join("\n")),
    section("What the model says", asString(details.answer)),
  ]
    .flat()
    .join("\n\n");
}
