import { html } from "hono/html";
import type { RunEvent } from "../../agent/events.js";
import { clipMiddle } from "../../base/clip.js";
import { whole } from "../../base/format.js";
import { asObject, own, parseJson } from "../../base/json.js";
import { plainText } from "../../base/plain-text.js";
import type { Call, Reply } from "../../conversation/messages.js";
import type { StoredRun } from "../../journal/journal.js";
import { isFreeRemedy } from "../../journal/treatments.js";
import { defaultPolicy } from "../../recovery/policy.js";
import { describeCompaction, sentence, span } from "../format.js";
import { requestOf, type Turn } from "../turns.js";
import { mediaList } from "./media.js";
import { type Html, type PageContent, prose } from "./parts.js";
import { meaningOf } from "./remedies-page.js";

export interface TurnContext {
  stored: StoredRun;
  /** Links to the runs that a call started. */
  subAgents?(callId: string): PageContent;
  /** Shorten nothing. */
  isFull?: boolean;
  /** Where the turn is shown with nothing shortened. */
  fullLink?: string;
}

export type Shortening = Pick<TurnContext, "isFull" | "fullLink">;

type FailureEvent = Extract<RunEvent, { type: "failure" }>;

const SHOWN_CHARACTERS = 3000;
const MAX_PIPS = 12;

export const step = (label: string, content: PageContent, look = ""): Html =>
  html`<div class="step ${look}"><h4>${label}</h4><div>${content}</div></div>`;

export function textBlock(caption: PageContent, text: string, { isFull, fullLink }: Shortening = {}): Html {
  const shown = isFull ? text : clipMiddle(text, SHOWN_CHARACTERS);
  const more = shown !== text && fullLink && html` · <a href="${fullLink}">show all</a>`;
  return html`<figure class="text">${(caption || more) && html`<figcaption>${caption}${more}</figcaption>`}<pre>${plainText(shown)}</pre></figure>`;
}

/** One turn in order: what came, what unloop made of it, and what it did about it. */
export const turnDetail = (turn: Turn, context: TurnContext): Html =>
  html`<div class="steps">${turn.events.map((event) => eventRows(event, turn, context))}</div>`;

export const callBlocks = (calls: Call[], context: Shortening): PageContent =>
  calls.map(({ name, arguments: values }) => callBlock(name, JSON.stringify(values, null, 2), context));

const callCaption = (name: string): Html => html`call <code>${name}</code>`;

/** A value of several lines, such as a file's contents, is shown as those lines and not as one JSON string. */
function callBlock(name: string, json: string, context: Shortening): PageContent {
  const entries = Object.entries(asObject(parseJson(json)) ?? {});
  const long = entries.filter(([, value]) => typeof value === "string" && value.includes("\n"));
  if (!long.length) return textBlock(callCaption(name), json, context);
  const others = entries.filter((entry) => !long.includes(entry));
  const short = others.map(([key, value]) => `${key}: ${JSON.stringify(value)}`).join("\n");
  return [
    short && textBlock(callCaption(name), short, context),
    long.map(([key, value]) => textBlock(short ? key : html`${callCaption(name)} · ${key}`, String(value), context)),
  ];
}

function eventRows(event: RunEvent, turn: Turn, context: TurnContext): PageContent {
  switch (event.type) {
    case "reply":
      return step(
        requestOf(turn)?.plan.purpose.kind === "summary" ? "Summary" : "Raw reply",
        replyBlocks(event.reply, turn, context),
      );
    case "fault":
      return step(
        "Provider",
        textBlock(`${event.fault.kind} after ${span(event.durationMs)}`, event.fault.message, context),
      );
    case "failure":
      return failureRows(event, context);
    case "note":
      return step("unloop said", textBlock("", event.text, context));
    case "model_changed":
      return step("Model", html`<p><code>${event.provider}:${event.model}</code> took over.</p>`, "recovered");
    case "paused": {
      const names = event.pending.map(({ name }, at) => html`${at > 0 && ", "}<code>${name}</code>`);
      return step("Paused", html`<p>For approval of ${names}.</p>`, "paused");
    }
    case "call_started": {
      const links = context.subAgents?.(event.call.id);
      return links && step("Sub-agent", links);
    }
    case "call_finished": {
      const { name, content, parts, isError, durationMs } = event.result;
      const text = textBlock(`${name} · ${span(durationMs)}`, content, context);
      return step(isError ? "Tool error" : "Result", [text, mediaList(parts)], isError ? "partial" : "");
    }
    case "recovery": {
      const { class: name, remedy, message, worked } = event.recovery;
      const how = isFreeRemedy(remedy) ? prose(message) : html`<code>${remedy}</code> worked`;
      return worked && step("Recovered", html`<p><code>${name}</code>: ${how}</p>`, "recovered");
    }
    case "checked":
      return !event.failure && step("Check", html`<p>The answer passed.</p>`, "succeeded");
    case "compacted":
      return step("Compacted", html`<p>${sentence(describeCompaction(event))}.</p>`);
    default:
      return "";
  }
}

function replyBlocks({ parts, finish, finishDetail, usage }: Reply, turn: Turn, context: TurnContext): PageContent {
  // Where something was wrong with a reply, how it was written matters.
  const isAsSent = turn.events.some(({ type }) => type === "failure");
  const blocks = parts.flatMap((part): PageContent[] => {
    if (part.type === "call")
      return [
        isAsSent ? textBlock(callCaption(part.name), part.raw, context) : callBlock(part.name, part.raw, context),
      ];
    return part.type === "opaque" || !part.text.trim()
      ? []
      : [textBlock(part.type === "text" ? "" : part.type, part.text, context)];
  });
  const tokens = usage ? ` · ${whole(usage.inputTokens)} in, ${whole(usage.outputTokens)} out` : "";
  return [
    blocks.length ? blocks : html`<p>No text or call is recorded.</p>`,
    html`<p class="quiet">Finish: ${finishDetail ?? finish}${tokens}</p>`,
  ];
}

function failureRows(event: FailureEvent, context: TurnContext): PageContent {
  const { failure, remedy } = event;
  const diagnosis = [
    html`<p><span class="badge failed mono">${failure.class}</span> ${prose(failure.message)}</p>`,
    failure.detail && textBlock("", failure.detail, context),
  ];
  const treatment = remedy
    ? html`<p><span class="badge recovered mono">${remedy}</span> ${prose(meaningOf(remedy))}</p>`
    : html`<p>None was left, so the run ended.</p>`;
  return [
    step("Diagnosis", diagnosis, "failed"),
    step("Remedy", treatment),
    step("Budgets left", html`<ul class="budgets">${budgetsAfter(event, context)}</ul>`),
  ];
}

/** The budget of each failure that is still open at this one, and the run's turns. */
function budgetsAfter(current: FailureEvent, { stored: { events, request } }: TurnContext): Html[] {
  const open = new Map<string, FailureEvent>();
  for (const event of events.slice(0, events.indexOf(current) + 1)) {
    if ((event.type === "request" && event.turn === 1) || event.type === "model_changed") open.clear();
    if (event.type === "failure") open.set(`${event.failure.class} ${event.failure.tool}`, event);
    if (event.type === "recovery" && !isFreeRemedy(event.recovery.remedy))
      open.delete(`${event.recovery.class} ${event.recovery.tool}`);
  }
  const budgets = [...open.values()].map(({ failure: { class: name }, remaining }) => {
    const budget = own(request?.policy ?? {}, name)?.budget ?? own(defaultPolicy, name)?.budget;
    // Without the run's own policy, the size of a budget would be a guess.
    const size = request?.traits && budget !== undefined && budget >= remaining ? budget : undefined;
    const pips = Array.from(
      { length: size && size <= MAX_PIPS ? size : 0 },
      (_, at) => html`<i class="${at < remaining && "left"}"></i>`,
    );
    return html`<li><span class="mono">${name}</span>${pips.length > 0 && html`<span class="pips">${pips}</span>`}${remaining}${size ? ` of ${size}` : ""}</li>`;
  });
  const limit = request?.limits?.turns;
  return limit
    ? [...budgets, html`<li><span class="mono">turns</span>${limit - current.turn} of ${limit}</li>`]
    : budgets;
}
