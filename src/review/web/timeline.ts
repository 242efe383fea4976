import { html } from "hono/html";
import { clip } from "../../base/clip.js";
import { counted } from "../../base/format.js";
import { asString } from "../../base/json.js";
import { plainLine } from "../../base/plain-text.js";
import { textOf } from "../../conversation/messages.js";
import type { StoredRun } from "../../journal/journal.js";
import { NO_MODEL } from "../../journal/tables.js";
import { span } from "../format.js";
import { changesModel, firstBadTurn, requestOf, type Turn, turnsOf } from "../turns.js";
import { emptyState, type Html, type PageContent, panel, prose } from "./parts.js";
import { type TurnContext, turnDetail } from "./turn-detail.js";
import type { View } from "./view.js";

/** A long run is shown a stretch at a time, around the turn that is open. */
const [TURNS_BEFORE, TURNS_SHOWN, TURNS_FOLLOWED] = [20, 60, 300];

const PURPOSES: Record<string, string> = {
  template: "template turn",
  reflect: "reflection",
  answer: "tools off",
  forced: "forced call",
  summary: "summary",
};

/** `start` is the first turn on show. A live page asks for it again, so that no turn goes while it is being read. */
export function timeline(
  view: View,
  stored: StoredRun,
  subAgents: TurnContext["subAgents"],
): { html: PageContent; start: number } {
  const turns = turnsOf(stored.events);
  if (!turns.length) {
    const nothing = emptyState(
      "list",
      "No turn is recorded",
      "The model was never asked, or this run's bodies are not kept.",
    );
    return { html: stored.run.model !== NO_MODEL && panel("Timeline", nothing), start: 1 };
  }
  const bad = firstBadTurn(turns, stored.outcome?.errors[0]);
  const asked = turns[(view.number("turn") ?? 0) - 1];
  const open = asked ?? bad ?? (turns.at(-1) as Turn);
  const centre = stored.run.status === "running" && !asked ? turns.length : open.position;
  const given = view.number("start");
  const start = given ? given - 1 : Math.max(0, Math.min(centre - 1 - TURNS_BEFORE, turns.length - TURNS_SHOWN));
  const end = Math.min(turns.length, start + (given && !asked ? TURNS_FOLLOWED : TURNS_SHOWN));
  const linkTo = (turn: number, full?: number) => `${view.with({ turn, full, start: undefined })}#turn-${turn}`;
  const jump = (turn: number, text: string) => html`<p class="more"><a href="${linkTo(turn)}">${text}</a></p>`;
  const firstModel = changesModel(stored.events) ? stored.run.model : undefined;
  const items = turns.slice(start, end).map((turn) => {
    const isFull = turn === open && view.parameter("full") !== undefined;
    const detail = turnDetail(turn, {
      stored,
      subAgents,
      isFull,
      fullLink: linkTo(turn.position, 1),
    });
    return html`<details id="turn-${turn.position}" class="turn ${lookOf(turn)} ${turn === bad && "first-bad"}" ${turn === open && "open"}>
      ${summaryOf(turn, turn === bad, firstModel)}${detail}</details>`;
  });
  const toBad =
    bad &&
    html`<a data-key="b" href="${view.with({ turn: undefined, full: undefined, start: undefined })}#turn-${bad.position}">First bad turn: ${bad.number}</a>`;
  const body = [
    start > 0 && jump(start, counted(start, "earlier turn")),
    html`<div class="timeline">${items}</div>`,
    end < turns.length && jump(end + 1, counted(turns.length - end, "later turn")),
  ];
  return { html: panel("Timeline", body, toBad), start: start + 1 };
}

/** A command that exits with an error is a result to the run, and no failure. It must still not look like a success. */
const failedCall = (events: Turn["events"]) =>
  events.flatMap((event) => (event.type === "call_finished" && event.result.isError ? event.result : []))[0];

function lookOf({ events }: Turn): string {
  if (events.at(-1)?.type === "paused") return "paused";
  if (events.some(({ type }) => type === "failure")) return "failed";
  if (!events.some(({ type }) => type === "reply")) return "";
  if (failedCall(events)) return "partial";
  return events.some(({ type }) => type === "recovery") ? "recovered" : "succeeded";
}

/** With `firstModel`, the models that were asked in the turn are named. */
function summaryOf(turn: Turn, isFirstBad: boolean, firstModel: string | undefined): Html {
  const request = requestOf(turn);
  const asked = turn.events.flatMap((event) => (event.type === "request" ? [event.fallback?.model ?? firstModel] : []));
  const model = firstModel && [...new Set(asked)].join(" → ");
  const purpose = request && PURPOSES[request.plan.purpose.kind];
  const took = (turn.events.at(-1)?.at ?? 0) - (turn.events[0]?.at ?? 0);
  const error = lookOf(turn) === "partial" && failedCall(turn.events);
  return html`<summary data-row><span class="number">${turn.number}</span><span class="gist">${gistOf(turn)}</span>
    ${error && html`<span class="badge partial">${/^(?:Error: )?(exit code \d+)/.exec(error.content)?.[1] ?? "error"}</span>`}
    ${isFirstBad && html`<span class="badge failed extra">First bad turn</span>`}
    ${purpose && html`<span class="badge extra">${purpose}</span>`}
    ${model && html`<span class="badge model" title="${model}">${model}</span>`}<span class="took extra">${span(took)}</span></summary>`;
}

function gistOf(turn: Turn): PageContent {
  const { events } = turn;
  const line = (text: string) => clip(plainLine(text.slice(0, 800)), 200);
  const failed = events.find((event) => event.type === "failure");
  if (failed) return prose(failed.failure.message);
  if (requestOf(turn)?.plan.purpose.kind === "summary") return "Asked for a summary of the oldest turns, to make room";
  const last = events.at(-1);
  const calls =
    last?.type === "paused"
      ? last.pending
      : events.flatMap((event) => (event.type === "call_started" ? [event.call] : []));
  if (calls[0]) {
    const subject = Object.values(calls[0].arguments).find(asString);
    const others = calls.length > 1 ? ` and ${counted(calls.length - 1, "more call")}` : "";
    return html`<code>${calls[0].name}</code> ${line(`${subject ?? ""}`)}${others}`;
  }
  const parts = events.findLast((event) => event.type === "reply")?.reply.parts;
  if (!parts) return "No reply yet";
  return line(textOf(parts)) || parts.map((part) => part.type === "call" && html`<code>${line(part.name)}</code> `);
}
