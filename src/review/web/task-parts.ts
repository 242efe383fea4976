/** What the page of a run shows of its task: the result, the later steps, and the form for feedback. */
import { html } from "hono/html";
import { asString, type JsonObject } from "../../base/json.js";
import type { StoredRun } from "../../journal/journal.js";
import { sentence } from "../format.js";
import type { TaskState } from "../jobs.js";
import { icon } from "./icons.js";
import { badge, type PageContent, panel, prose } from "./parts.js";
import { type Shortening, step, textBlock } from "./turn-detail.js";
import { jobPath, runPath, type View } from "./view.js";

function describeEvidence({ evidence, failedBefore }: JsonObject = {}): [look: string, meaning: string] {
  if (evidence === "proven")
    return ["succeeded", "`verify` failed before the change, and passes after it with the checks as they were."];
  if (evidence !== "checked") return ["", "No `verify` command has passed on this work."];
  const rest = failedBefore ? "but not with just the checks that failed before" : "and did before the change too";
  return ["recovered", `\`verify\` passes, ${rest}.`];
}

export function resultPanel(
  view: View,
  { run, details }: StoredRun,
  task: TaskState | undefined,
  shortening: Shortening,
): PageContent {
  const [evidence, answer] = [asString(details?.evidence), asString(details?.answer)];
  const [look, meaning] = describeEvidence(details);
  const steps = task?.own.run_id === run.id ? task.steps : [];
  const interrupted = task?.isInterrupted && task.current.id;
  const rows = [
    evidence &&
      step("Evidence", html`<p><span class="badge ${look}">${sentence(evidence)}</span> ${prose(meaning)}</p>`),
    details?.isReviewed === true && step("Reviewer", html`<p>Approved.</p>`),
    ...steps.map(({ id, kind, state, run_id, claims, label, task }) =>
      step(
        sentence(kind.replace("_", " ")),
        html`<p>${badge(id === interrupted ? "interrupted" : state)} ${claims && state !== "queued" && state !== "running" ? html`<a href="${view.link(runPath(run_id))}">${label ?? task}</a>` : (label ?? task)}</p>`,
      ),
    ),
    answer && step("Last words", textBlock("", answer, shortening)),
  ].filter(Boolean);
  return run.status !== "running" && rows.length > 0 && panel("Result", html`<div class="steps">${rows}</div>`);
}

export function feedbackPanel(view: View, { run }: StoredRun, task: TaskState | undefined): PageContent {
  const isOver = task && ["succeeded", "partial", "failed", "dead"].includes(task.current.state);
  if (!isOver || task.own.kind !== "coding" || task.own.run_id !== run.id || !run.turns) return "";
  return panel(
    "Feedback",
    html`<form class="feedback padded" method="post" action="${jobPath(task.own.id)}/revise">
      <input type="hidden" name="back" value="${view.here}">
      <textarea name="feedback" rows="3" required aria-label="Feedback" data-key="f" placeholder="What should change, or the answer to its question"></textarea>
      <p class="quiet">The model carries on from the task's latest turns, and its work becomes one more commit.</p>
      <button class="button primary">${icon("arrow")}<span>Send feedback</span></button>
    </form>`,
  );
}
