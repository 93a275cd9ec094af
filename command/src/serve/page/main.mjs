// Signing in, moving between the views, and keeping them up to date.

import { ApiError, forgetToken, hasToken, keepToken, messageOf } from "./api.mjs";
import * as hooks from "./hooks.mjs";
import * as rehearsal from "./rehearsal.mjs";
import { byId, visible } from "./text.mjs";
import * as trail from "./trail.mjs";
import * as waiting from "./waiting.mjs";

const VIEWS = ["waiting", "trail", "hooks", "try"];
const POLL_MS = 1000;
/** The listing of hooks costs the server more, and changes less. */
const HOOKS_POLL_MS = 10_000;

let view = "";
let hooksRead = 0;

/** Shows what goes wrong, until something goes right. @param {() => Promise<unknown>} work */
async function attempt(work) {
  try {
    await work();
    byId("trouble").replaceChildren();
  } catch (error) {
    const isRefused = error instanceof ApiError && [401, 403].includes(error.status);
    const text = `${isRefused ? "Not signed in" : "This page is out of date"}: ${messageOf(error)}.`;
    if (byId("trouble").textContent !== text) byId("trouble").replaceChildren(visible(text));
    if (isRefused) {
      forgetToken();
      route();
    }
  }
}

async function refreshHooks() {
  if (Date.now() - hooksRead < HOOKS_POLL_MS) return;
  hooksRead = Date.now();
  await hooks.refresh(view === "hooks");
}

async function refresh() {
  if (!hasToken()) return;
  await attempt(() => Promise.all([waiting.refresh(), refreshHooks(), view === "trail" && trail.refresh()]));
}

function route() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    keepToken(token);
    // It is to stay out of screenshots and bookmarks.
    history.replaceState(null, "", location.pathname);
  }
  view = hasToken() ? (VIEWS.find((name) => location.hash === `#${name}`) ?? "waiting") : "sign-in";
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `view-${view}`;
  for (const link of byId("views").children) link.ariaCurrent = link.hash === `#${view}` ? "page" : null;
  byId("views").hidden = view === "sign-in";
  if (view === "hooks" || view === "sign-in") hooksRead = 0;
  if (view !== "waiting") waiting.clearAnswered();
  return refresh();
}

/** @param {string} id @param {() => unknown} act */
function onSubmit(id, act) {
  byId(id).addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    act();
  });
}

onSubmit("sign-in", () => {
  keepToken(byId("token").value);
  byId("token").value = "";
  route();
});
onSubmit("rehearsal", rehearsal.rehearse);
byId("rehearsal").addEventListener("input", rehearsal.clear);
byId("period").addEventListener("change", route);
byId("newer").addEventListener("click", () => attempt(trail.showNewer));
byId("filters").addEventListener("change", refresh);
byId("older").addEventListener("click", () => attempt(trail.showOlder));
byId("more").addEventListener("click", () => attempt(waiting.showMore));
byId("queue-filters").addEventListener("change", () => attempt(waiting.refilter));
addEventListener("hashchange", route);
addEventListener("keydown", (event) => view === "waiting" && waiting.onKey(event));

await route();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  await refresh();
}
