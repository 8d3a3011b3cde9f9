// Fetches the page again, and swaps the parts marked data-live. A slow page is fetched less often.
const LEAST_MS = 2000, REST_PER_WAIT = 10, MOST_MS = 60000;
const stale = document.getElementById("stale");
let shownAt = new Date();

async function refresh() {
  const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(MOST_MS) });
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh) return location.reload();
    if (fresh.innerHTML !== part.innerHTML && !inUse(part)) swap(part, fresh);
  }
  shownAt = new Date();
}

function inUse(part) {
  const selection = getSelection();
  return (!selection.isCollapsed && part.contains(selection.anchorNode)) || part.querySelector(":focus-visible");
}

function swap(part, fresh) {
  const scrolled = [...part.querySelectorAll(".scroll")].map((each) => each.scrollLeft);
  part.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((each, index) => (each.scrollLeft = scrolled[index] ?? 0));
}

async function keepFresh() {
  const started = performance.now();
  if (!document.hidden) {
    stale.hidden = await refresh().then(() => true, () => false);
    stale.firstElementChild.textContent = shownAt.toLocaleString();
  }
  setTimeout(keepFresh, Math.min(Math.max(LEAST_MS, REST_PER_WAIT * (performance.now() - started)), MOST_MS));
}

if (document.querySelector("[data-live]")) setTimeout(keepFresh, LEAST_MS);
