// What is loaded, and what is wrong with it.

import { request } from "./api.mjs";
import { byId, element, joined, row, tone, visible, when } from "./text.mjs";

/**
 * @typedef {{count: number, failed: number, last: string | null}} Runs
 * @typedef {{id: string, state: string, file: string | null, line: number | null} & Partial<
 *   Record<"action" | "scope" | "description" | "error", string> & {on: string[], runs: Runs, config: any}>} Hook
 * @typedef {{severity: string, message: string, file: string | null, line: number | null}} Diagnostic
 */

let shown = "";

/** @param {Hook | Diagnostic} place */
const placeOf = ({ file, line }) => [file, line].filter(Boolean).join(":");

/** @param {Runs} runs */
function summary({ count, failed, last }) {
  if (!last) return "no runs";
  return joined(`${count} recent ${count === 1 ? "run" : "runs"}`, failed > 0 && `${failed} failed`, when(last));
}

/** @param {Hook} hook */
function line(hook) {
  const { id, state, action, on, scope, description, error, runs, config } = hook;
  return row({
    state,
    title: id,
    aside: runs ? summary(runs) : "",
    gist: error ?? joined(`${action} on ${on?.join(", ")}`, scope, description),
    details: { place: placeOf(hook), error, scope, ...config },
  });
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

export async function refresh() {
  /** @type {{root: string, store: string, files: string[], hooks: Hook[], diagnostics: Diagnostic[]}} */
  const { root, store, files, hooks, diagnostics } = await request("hooks");
  const current = JSON.stringify([files, hooks, diagnostics]);
  if (current === shown) return;
  shown = current;
  const policy = files.length > 0 ? `Policy ${files.join(", ")}` : `No policy file was found in ${root}`;
  byId("places").replaceChildren(visible(joined(policy, `store ${store}`)));
  byId("problem-count").textContent = diagnostics.filter(({ severity }) => severity !== "note").length || "";
  byId("diagnostics").replaceChildren(...diagnostics.map(notice));
  // A row that is being read stays as it is.
  const list = byId("hook-list");
  if (list.querySelector("details[open], :focus-visible")) shown = "";
  else list.replaceChildren(...hooks.map(line));
}
