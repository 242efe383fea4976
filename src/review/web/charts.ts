/** Charts are SVG with their sizes in attributes, so the page needs no script to draw them and no inline style. */
import { html } from "hono/html";
import { compact, counted, percent, whole } from "../../base/format.js";
import { sentence } from "../format.js";
import type { Bar, Buckets } from "../history.js";
import { RESULTS, type Result } from "../tallies.js";
import { type Html, stamp } from "./parts.js";

const HEIGHT = 100;
/** The least height of a part that is not zero: one failure among thousands must still be seen. */
const VISIBLE = 1.5;
const [HOUR, DAY] = [3_600_000, 86_400_000];
const MAX_TICKS = 8;
const TICK_STEPS = [HOUR / 60, HOUR / 12, HOUR / 4, HOUR, 4 * HOUR, 12 * HOUR, DAY, 2 * DAY, 5 * DAY];

const sumOf = (bar: Bar): number => RESULTS.reduce((sum, result) => sum + bar[result], 0);
const rounded = (value: number): number => Math.round(value * 100) / 100;

/** A round number, at least `value`, whose half is whole. */
function roundTop(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return [2, 3, 4, 5, 6, 8, 10].map((step) => step * unit).find((top) => top >= value && top % 2 === 0) ?? value;
}

export const legend = (results: readonly Result[] = RESULTS): Html =>
  html`<ul class="legend">${results.map((result) => html`<li class="${result}">${sentence(result)}</li>`)}</ul>`;

export function outcomeChart(
  bars: Bar[],
  { start, size }: Buckets,
  linkTo: (from: number, to: number) => string,
): Html {
  const top = roundTop(Math.max(...bars.map(sumOf)));
  const columns = bars.map((bar, at) => {
    if (!sumOf(bar)) return "";
    const from = start + at * size;
    let y = HEIGHT;
    // Failures stand on the axis, where they can be compared from bar to bar.
    const present = RESULTS.toReversed().filter((result) => bar[result]);
    const parts = present.map((result) => {
      const height = Math.max(VISIBLE, (HEIGHT * bar[result]) / top);
      y -= height;
      return html`<rect class="${result}" x="${at + 0.12}" y="${rounded(y)}" width="0.76" height="${rounded(height)}"/>`;
    });
    const summary = present.map((result) => `${whole(bar[result])} ${result}`).join(", ");
    return html`<a href="${linkTo(from, from + size)}" tabindex="-1"><title>${summary}</title>
      <rect class="column" x="${at}" width="1" height="${HEIGHT}"/>${parts}</a>`;
  });
  const step =
    TICK_STEPS.find((ms) => ms % size === 0 && ms * MAX_TICKS >= size * bars.length) ??
    size * Math.ceil(bars.length / MAX_TICKS);
  const ticks = bars.map(
    (_, at) =>
      html`<span>${(start + at * size) % step === 0 && at < bars.length - 2 && stamp(start + at * size, step < DAY ? "time" : "day")}</span>`,
  );
  const label = `Outcomes over time: ${counted(
    bars.reduce((sum, bar) => sum + sumOf(bar), 0),
    "run",
  )}`;
  return html`<figure class="chart">
    <div class="scale" aria-hidden="true">${[top, top / 2, 0].map((value) => html`<span>${compact(value)}</span>`)}</div>
    <svg viewBox="0 0 ${bars.length} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${label}">
      <path class="grid" d="${[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${bars.length}`).join("")}"/>${columns}</svg>
    <div class="ticks" aria-hidden="true">${ticks}</div>
  </figure>`;
}

export function sparkline(counts: number[]): Html {
  const top = Math.max(2, ...counts);
  const bars = counts.map((count, at) => {
    const height = rounded(count ? Math.max(15, (HEIGHT * count) / top) : 4);
    return html`<rect class="${count ? "some" : "none"}" x="${at}" y="${HEIGHT - height}" width="0.7" height="${height}"/>`;
  });
  return html`<svg class="spark" viewBox="0 0 ${counts.length} ${HEIGHT}" preserveAspectRatio="none" aria-hidden="true">${bars}</svg>`;
}

/** One bar, split by share. */
export function shareBar(parts: [look: Result, count: number][], all: number): Html {
  let x = 0;
  const pieces = parts.map(([look, count]) => {
    const width = all ? (100 * count) / all : 0;
    x += width;
    return html`<rect class="${look}" x="${rounded(x - width)}" width="${rounded(width)}" height="1"><title>${percent(count, all)}</title></rect>`;
  });
  return html`<svg class="share" viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">${pieces}</svg>`;
}
