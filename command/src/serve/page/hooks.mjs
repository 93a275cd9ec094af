// What is loaded, and what is wrong with it.

import { request } from "./api.mjs";
import { chart } from "./chart.mjs";
import { arrange, byId, element, joined, row, tone, visible, when } from "./text.mjs";

/**
 * @typedef {{count: number, failed: number, last: string | null}} Runs
 * @typedef {{id: string, state: string, file: string | null, line: number | null} & Partial<
 *   Record<"action" | "scope" | "description" | "error" | "mode", string> & {on: string[], runs: Runs, config: any}>} Hook
 * @typedef {{severity: string, code: string, message: string, file: string | null, line: number | null}} Diagnostic
 * @typedef {Record<"fired" | "approved" | "rejected" | "failed", number> & {last: string | null, isOverridden?: boolean}} Figures
 */

/** The codes of a policy file that has been emptied, cut off or deleted. */
const LOSSES = ["missing-file", "empty-file", "cut-off"];

let shownDiagnostics = "";
/** Each row, by the JSON text of all that it shows. @type {Map<string, HTMLLIElement>} */
let rows = new Map();

/** @param {Hook | Diagnostic} place */
const placeOf = ({ file, line }) => [file, line].filter(Boolean).join(":");

/** @param {Runs} runs */
function summary({ count, failed, last }) {
  if (!last) return "no runs";
  return joined(`${count} recent ${count === 1 ? "run" : "runs"}`, failed > 0 && `${failed} failed`, when(last));
}

/** @param {Figures} figures */
function tally({ fired, approved, rejected, failed, last }) {
  return joined(
    fired > 0 ? `fired ${fired}` : "not fired",
    approved + rejected > 0 && `${approved} approved, ${rejected} rejected`,
    failed > 0 && `${failed} failed`,
    last && `last ${when(last)}`,
  );
}

/** @param {Hook} hook @param {Figures} [figures] */
function line(hook, figures) {
  const { id, state, mode, action, on, scope, description, error, runs, config } = hook;
  const does = `${action}${mode === "observe" ? " (observe)" : ""} on ${on?.join(", ")}`;
  const item = row({
    state: state === "enabled" && mode === "observe" ? "observing" : state,
    title: id,
    aside: figures ? tally(figures) : "",
    gist: error ?? joined(figures?.isOverridden && "Nearly always approved", does, scope, description),
    details: { place: placeOf(hook), error, scope, runs: runs && summary(runs), ...config },
  });
  item.dataset.hook = id;
  return item;
}

/** A row that has not changed is left alone, and one that has stays open and keeps the focus.
 * @param {Hook[]} hooks @param {Record<string, Figures>} figures */
function showRows(hooks, figures) {
  const list = byId("hook-list");
  /** @param {string} test */
  const idsWith = (test) => [...list.querySelectorAll(`li:has(${test})`)].map((item) => item.dataset.hook);
  const [open, focused] = [idsWith("[open]"), idsWith(":focus")];
  // The few hooks that have fired or failed would be lost among the packs' many rules.
  const isActive = (/** @type {Hook} */ { id }) => figures[id]?.fired > 0 || figures[id]?.failed > 0;
  rows = new Map(
    [...hooks.filter(isActive), ...hooks.filter((hook) => !isActive(hook))].map((hook) => {
      const key = JSON.stringify([hook, figures[hook.id]]);
      return [key, rows.get(key) ?? line(hook, figures[hook.id])];
    }),
  );
  arrange(list, [...rows.values()]);
  for (const item of list.children) {
    item.firstChild.open = open.includes(item.dataset.hook);
    if (focused.includes(item.dataset.hook) && !item.matches(":focus-within")) item.querySelector("summary").focus();
  }
}

/** @param {Diagnostic} diagnostic */
function notice(diagnostic) {
  const { severity, message } = diagnostic;
  return element(
    "div",
    `notice ${tone(severity)}`,
    element("p", "", `${severity}: ${message}`),
    element("p", "quiet", placeOf(diagnostic)),
  );
}

/** The figures cost the server a reading of the trail, so they are fetched only while they are in view.
 * @param {boolean} isInView */
export async function refresh(isInView) {
  /** @type {{root: string, store: string, files: string[], hooks: Hook[], diagnostics: Diagnostic[]}} */
  const { root, store, files, hooks, diagnostics } = await request("hooks");
  const current = JSON.stringify([files, diagnostics]);
  if (current !== shownDiagnostics) {
    shownDiagnostics = current;
    const none = `No policy file was found in ${root}`;
    const loss = diagnostics.find(({ code }) => LOSSES.includes(code));
    const warning = loss ? `${placeOf(loss)}: ${loss.message}.` : files.length === 0 ? `${none}.` : "";
    byId("policy-warning").replaceChildren(...(warning ? [visible(warning)] : []));
    byId("places").replaceChildren(
      visible(joined(files.length > 0 ? `Policy ${files.join(", ")}` : none, `store ${store}`)),
    );
    byId("problem-count").textContent = diagnostics.filter(({ severity }) => severity !== "note").length || "";
    byId("diagnostics").replaceChildren(...diagnostics.map(notice));
  }
  if (!isInView) return;
  const days = Number(byId("period").value);
  let figures = {};
  try {
    const stats = await request(`stats?since=${Math.floor(Date.now() / 1000) - days * 86_400}`);
    for (const id of stats.nearly_always_approved) stats.hooks[id].isOverridden = true;
    figures = stats.hooks;
    byId("chart").replaceChildren(chart(stats.hours, days));
  } finally {
    // The hooks are worth showing while the store is away.
    showRows(hooks, figures);
  }
}
