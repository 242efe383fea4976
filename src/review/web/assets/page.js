// Every page works without its scripts. They add keys, local times, the choice of theme, busy states and live updates.
import { adopt, keepUpToDate, showLocalTimes } from "./live.js";

const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];

function switchTheme() {
  const isDark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function moveFocus(step) {
  const rows = all("[data-row]");
  const current = document.activeElement.closest("tr, li, details")?.querySelector("[data-row]");
  const at = rows.indexOf(current ?? document.querySelector("details[open] > [data-row]"));
  rows[Math.max(0, at + step)]?.focus();
}

/** A key presses its control in the row that has the focus, or else the one that is in no row. */
function press(key) {
  const controls = all("[data-key]").filter((control) => control.dataset.key === key && control.checkVisibility());
  const row = document.activeElement.closest("tr");
  const control =
    controls.find((candidate) => candidate.closest("tr") === row) ??
    controls.find((candidate) => !candidate.closest("tr"));
  if (control?.matches("input, textarea")) control.focus();
  else control?.click();
  return control !== undefined;
}

function setBusy(form, isBusy) {
  form.ariaBusy = isBusy ? "true" : null;
  form.querySelector("button:not([type=button])").ariaDisabled = isBusy ? "true" : null;
}

/** The row stays where it is, with a way back, so that a second click cannot land on the next group. */
async function markInPlace(form, row) {
  const isUndo = form.closest(".undo") !== null;
  const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  adopt(await response.text(), [".groups .tabs"]);
  row.classList.toggle("marked", !isUndo);
  row.querySelector(".undo output").value =
    { resolved: "Resolved", muted: "Muted" }[form.elements.mark.value] ?? "Reopened";
  for (const button of row.querySelectorAll(".row-actions button")) button.disabled = !isUndo;
  row.querySelector("[data-row]").focus({ preventScroll: true });
  setBusy(form, false);
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  setBusy(form, true);
  const row = form.closest(".groups tr");
  if (!row) return sessionStorage.setItem("place", JSON.stringify({ address: location.href, top: scrollY }));
  event.preventDefault();
  // Sent in the ordinary way, the form gets a page that says what is wrong.
  markInPlace(form, row).catch(() => form.submit());
});

addEventListener("pageshow", () => {
  for (const form of all("form[aria-busy]")) setBusy(form, false);
});

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select, textarea")) return;
  if (event.key === "j" || event.key === "k") moveFocus(event.key === "j" ? 1 : -1);
  else if (press(event.key)) event.preventDefault();
});

addEventListener("click", ({ target }) => {
  const file = target.closest(".files a");
  if (file) document.querySelector(file.hash).open = true;
});

showLocalTimes(document);
keepUpToDate();
document.getElementById("theme")?.addEventListener("click", switchTheme);
for (const select of all("select")) select.addEventListener("change", () => select.form.submit());

const place = JSON.parse(sessionStorage.getItem("place") ?? "{}");
sessionStorage.removeItem("place");
const bad = location.hash || document.querySelector(".diff") ? null : document.querySelector(".first-bad[open]");
if (place.address === location.href) scrollTo(0, place.top);
else if (bad?.getBoundingClientRect().top > innerHeight * 0.6) bad.scrollIntoView();
