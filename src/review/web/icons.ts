import { html } from "hono/html";

/** Strokes on a grid of 16. */
const PATHS = {
  logo: "M2 12.5h4.5a4 4 0 1 0-3.8-5.2M6.5 12.5H14m-2.3-2.3L14 12.5l-2.3 2.3",
  inbox: "M2 9l1.8-6h8.4L14 9v4H2zM2 9h3.5l1 1.8h3l1-1.8H14",
  list: "M5.5 4H14M5.5 8H14M5.5 12H14M2.3 4h.1M2.3 8h.1M2.3 12h.1",
  pulse: "M1.5 8.5h3l2-5.5 3 10 2-4.5h3",
  remedy: "M6 2.5h4V6h3.5v4H10v3.5H6V10H2.5V6H6z",
  check: "M3 8.5l3.3 3.3L13 4.5",
  mute: "M2.5 6v4H5l3.5 3V3L5 6zM11 6.2l3.5 3.6M14.5 6.2L11 9.8",
  undo: "M3 3v3.5h3.5M3.3 6.5a5 5 0 1 1 .2 3.8",
  warning: "M8 2.2l6.3 11.1H1.7zM8 6.5v3M8 11.4v.1",
  download: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M2.5 13.5h11",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3L14 14",
  theme: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  keys: "M1.5 4h13v8h-13zM5 9.7h6M4 6.7h.1M6.6 6.7h.1M9.3 6.7h.1M12 6.7h.1",
  arrow: "M3 8h10M9 4l4 4-4 4",
  stop: "M4 4l8 8M12 4l-8 8",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
};

export type IconName = keyof typeof PATHS;

export const icon = (name: IconName) =>
  html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${PATHS[name]}"/></svg>`;
