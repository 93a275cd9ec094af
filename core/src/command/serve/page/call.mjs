// What a held call would do: its arguments, and its changes to files.

import { button, element, excerpt, marked, table } from "./text.mjs";

/**
 * @typedef {{kind: "added" | "removed" | "same" | "header", old: number | null, new: number | null, text: string}} Line
 * @typedef {{path: string | null, notes: string[], rest: object, lines: Line[]}} Change
 */

const SIGNS = { added: "+", removed: "-", same: "", header: "" };
/** Lines that are shown before a person asks for the rest. */
const OPENING_LINES = 60;

/** @param {unknown} args @returns {args is object} */
export const hasFields = (args) => args instanceof Object && !Array.isArray(args) && Object.keys(args).length > 0;

/** @param {unknown} args @param {string[]} words */
export const argumentTable = (args, words = []) =>
  table(hasFields(args) ? Object.entries(args) : [["arguments", args]], words);

/** @param {Line[]} lines @param {string[]} words */
function diffRows(lines, words) {
  const rows = new DocumentFragment();
  for (const line of lines) {
    const margin = [line.old, line.new, SIGNS[line.kind]].map((text) => element("td", "", String(text ?? "")));
    rows.append(element("tr", line.kind, ...margin, element("td", "", ...excerpt(line.text, words, false))));
  }
  return rows;
}

/** @param {Change} change @param {string[]} words */
function diff({ path, notes, rest, lines }, words) {
  const later = lines.slice(OPENING_LINES);
  const matched = later.filter(({ text }) => words.some((word) => text.includes(word))).slice(0, 5);
  const body = element("tbody", "", diffRows([...lines.slice(0, OPENING_LINES), ...matched], words));
  const changed = later.filter(({ kind }) => SIGNS[kind]).length;
  const more = button(`Show all ${lines.length} lines (${changed} more changed)`, "link", () => {
    body.replaceChildren(diffRows(lines, words));
    body.tabIndex = -1;
    body.focus({ preventScroll: true });
    more.remove();
  });
  return element(
    "div",
    "change",
    path ? element("p", "path", marked(path, words)) : null,
    ...notes.map((note) => element("p", "quiet", note)),
    hasFields(rest) ? argumentTable(rest, words) : null,
    element("table", "diff", body),
    later.length > 0 ? more : null,
  );
}

/** @param {unknown} args @param {Change[]} changes @param {string[]} words */
export function call(args, changes, words) {
  if (changes.length === 0) return args === null ? [] : [argumentTable(args, words)];
  const asSent = element("details", "", element("summary", "", "The arguments as they were sent"));
  asSent.addEventListener("toggle", () => asSent.append(argumentTable(args, words)), { once: true });
  return [...changes.map((change) => diff(change, words)), asSent];
}
