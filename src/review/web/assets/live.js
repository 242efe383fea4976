// Keeps a page up to date. Only the nodes that changed are touched, so scroll, focus and what is unfolded stay.
const REFRESH_MS = 1000;

const [DAY, TIME] = [
  { month: "short", day: "numeric" },
  { hour: "numeric", minute: "2-digit" },
];
const TIME_FORMS = { day: DAY, time: TIME, full: { ...DAY, ...TIME } };

export function showLocalTimes(page) {
  for (const element of page.querySelectorAll("time")) {
    const date = new Date(element.dateTime);
    element.title = date.toLocaleString();
    if (element.dataset.form) element.textContent = date.toLocaleString(undefined, TIME_FORMS[element.dataset.form]);
  }
}

function isSame(node, fresh) {
  return node.nodeName === fresh.nodeName && node.id === fresh.id && node.action === fresh.action;
}

function patch(node, fresh) {
  if (node.isEqualNode(fresh) || node.matches?.("[aria-busy], textarea")) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const kept = new Set([...fresh.children].map(({ id }) => id));
  for (const child of [...node.children]) if (child.id && !kept.has(child.id)) child.remove();
  let next = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    let twin = next;
    // A node without an id is not looked for beyond one with an id, which would then have to move.
    while (twin && !isSame(twin, child)) twin = twin.id && !child.id ? null : twin.nextSibling;
    if (!twin) {
      if (child.matches?.("details.turn") && node.querySelector("details.turn")) child.open = false;
      node.insertBefore(child, next);
      continue;
    }
    while (next !== twin && !next.id) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (twin === next) next = next.nextSibling;
    else node.insertBefore(twin, next);
    patch(twin, child);
  }
  while (next?.nextSibling) next.nextSibling.remove();
  next?.remove();
}

/** Takes these parts of the page from a newer copy of it. */
export function adopt(markup, selectors) {
  const fresh = new DOMParser().parseFromString(markup, "text/html");
  showLocalTimes(fresh);
  for (const selector of selectors) {
    const [node, twin] = [document, fresh].map((page) => page.querySelector(selector));
    if (node && twin) patch(node, twin);
  }
}

export const keepUpToDate = () => setTimeout(refresh, REFRESH_MS);

async function refresh() {
  const main = document.querySelector("main[data-live]");
  if (!main) return;
  const began = performance.now();
  try {
    if (!document.hidden && getSelection().isCollapsed) {
      const response = await fetch(main.dataset.live);
      if (response.status === 401) return location.reload();
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      adopt(await response.text(), ["main", ".sidebar nav"]);
    }
  } catch {
    main.classList.add("stale");
  }
  // A page that is slow to make is asked for less often, so that watching takes little from the work.
  setTimeout(refresh, Math.max(REFRESH_MS, 5 * Math.min(2000, performance.now() - began)));
}
