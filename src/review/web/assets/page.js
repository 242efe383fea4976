// Every page works without this script. It adds keys, local times, the choice of theme, and live updates.
const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];
const REFRESH_MS = 2000;
const [DAY, TIME] = [
  { month: "short", day: "numeric" },
  { hour: "numeric", minute: "2-digit" },
];
const TIME_FORMS = { day: DAY, time: TIME, full: { ...DAY, ...TIME } };

root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function showLocalTimes() {
  for (const element of all("time")) {
    const date = new Date(element.dateTime);
    element.title = date.toLocaleString();
    if (element.dataset.form) element.textContent = date.toLocaleString(undefined, TIME_FORMS[element.dataset.form]);
  }
}

function moveFocus(step) {
  const rows = all("[data-row]");
  const current = document.activeElement.closest("tr, li, details")?.querySelector("[data-row]");
  const at = rows.indexOf(current ?? document.querySelector("details[open] > [data-row]"));
  rows[Math.max(0, at + step)]?.focus();
}

/** A key presses its control in the row that has the focus, or else the one that is in no row. */
function press(key) {
  const controls = all("[data-key]").filter((control) => control.dataset.key === key);
  const row = document.activeElement.closest("tr");
  const control =
    controls.find((candidate) => candidate.closest("tr") === row) ??
    controls.find((candidate) => !candidate.closest("tr"));
  if (control?.matches("input")) control.focus();
  else control?.click();
  return control !== undefined;
}

async function refresh() {
  const region = document.querySelector("[data-live]");
  if (!region) return;
  const isReading = document.hidden || !getSelection().isCollapsed;
  try {
    if (!isReading) await update(region);
    region.classList.remove("stale");
  } catch {
    region.classList.add("stale");
  }
  setTimeout(refresh, REFRESH_MS);
}

async function update(region) {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
  if (!fresh) return location.reload();
  for (const turn of fresh.querySelectorAll("details")) turn.open = document.getElementById(turn.id)?.open ?? turn.open;
  const focused = all("[data-row]").indexOf(document.activeElement);
  region.replaceChildren(...fresh.childNodes);
  all("[data-row]")[focused]?.focus({ preventScroll: true });
  showLocalTimes();
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (event.key === "j" || event.key === "k") moveFocus(event.key === "j" ? 1 : -1);
  else if (press(event.key)) event.preventDefault();
});

addEventListener("DOMContentLoaded", () => {
  showLocalTimes();
  document.getElementById("theme")?.addEventListener("click", switchTheme);
  for (const select of all("select")) select.addEventListener("change", () => select.form.submit());
  const open = location.hash ? undefined : document.querySelector("details[open]");
  if (open?.getBoundingClientRect().top > innerHeight * 0.6) open.scrollIntoView();
  setTimeout(refresh, REFRESH_MS);
});
