// What a held call would do: its arguments, and its changes to files.

import { around, button, element, excerpt, marked, OPENING_LENGTH, table } from "./text.mjs";

/**
 * @typedef {{kind: "added" | "removed" | "same" | "header", old: number | null, new: number | null, text: string}} Line
 * @typedef {{path: string | null, notes: string[], rest: object, lines: Line[]}} Change
 */

const SIGNS = { added: "+", removed: "-", same: "", header: "" };
/** Lines that are shown before a person asks for the rest. */
const OPENING_LINES = 40;
/** Unchanged lines that are shown on each side of a change. */
const CONTEXT = 3;

/** @param {unknown} args @returns {args is object} */
export const hasFields = (args) => args instanceof Object && !Array.isArray(args) && Object.keys(args).length > 0;

/** @param {unknown} args @param {string[]} words */
export const argumentTable = (args, words = []) =>
  table(hasFields(args) ? Object.entries(args) : [["arguments", args]], words);

/** Each line that was replaced one for one, and its counterpart. @param {Line[]} lines */
function counterparts(lines) {
  /** @type {Map<Line, Line>} */
  const pairs = new Map();
  const signs = lines.map(({ kind }) => SIGNS[kind] || " ").join("");
  for (const { 1: removed, 2: added, index } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length !== added.length) continue;
    for (let at = index; at < index + added.length; at++) {
      pairs.set(lines[at], lines[at + added.length]).set(lines[at + added.length], lines[at]);
    }
  }
  return pairs;
}

/** A line's text, with the words in which it differs picked out.
 * @param {Line} line @param {Line | undefined} other @param {string[]} words */
function lineText({ text }, other, words) {
  if (!other || text.length > OPENING_LENGTH || around(text, words).length > 1) return excerpt(text, words, false);
  const [own, others] = [text, other.text].map((it) => it.split(/([ \t()[\]{},;:"'])/));
  const most = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === others[start]) start++;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) end++;
  if (start + end === 0) return excerpt(text, words, false);
  const parts = [own.slice(0, start), own.slice(start, own.length - end), own.slice(own.length - end)];
  const [before, changed, after] = parts.map((part) => part.join(""));
  return [element("pre", "", before, element("span", "differs", changed), after)];
}

/** @param {Line[]} lines @param {string[]} words @param {(at: number) => boolean} isShown */
function diffRows(lines, words, isShown) {
  const [rows, pairs] = [new DocumentFragment(), counterparts(lines)];
  for (const [at, line] of lines.entries()) {
    if (isShown(at)) {
      const margin = [line.old, line.new, SIGNS[line.kind]].map((text) => element("td", "", String(text ?? "")));
      rows.append(element("tr", line.kind, ...margin, element("td", "", ...lineText(line, pairs.get(line), words))));
    } else if (at === 0 || isShown(at - 1)) {
      rows.append(element("tr", "header", Object.assign(element("td", "", "[…]"), { colSpan: 4 })));
    }
  }
  return rows;
}

/** Which lines are shown at first: the first changes with their context, and those that matched.
 * @param {Line[]} lines @param {string[]} words */
function opening(lines, words) {
  const all = [...lines.keys()];
  /** @param {number} at */
  const isNearChange = (at) =>
    lines.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(({ kind }) => kind !== "same");
  const first = all.filter(isNearChange).slice(0, OPENING_LINES);
  const matched = all.filter((at) => !first.includes(at) && around(lines[at].text, words).length > 1).slice(0, 5);
  return new Set(lines.length <= 4 * CONTEXT ? all : [...first, ...matched]);
}

/** @param {Change} change @param {string[]} words */
function diff({ path, notes, rest, lines }, words) {
  const shown = opening(lines, words);
  const body = element(
    "tbody",
    "",
    diffRows(lines, words, (at) => shown.has(at)),
  );
  const changed = lines.filter(({ kind }, at) => kind !== "same" && !shown.has(at)).length;
  const hidden = changed > 0 ? `${changed} more changed` : "the others are unchanged";
  const more = button(`Show all ${lines.length} lines (${hidden})`, "link", () => {
    body.replaceChildren(diffRows(lines, words, () => true));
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
    shown.size < lines.length ? more : null,
  );
}

/** @param {unknown} args @param {Change[]} changes @param {string[]} words */
export function call(args, changes, words) {
  if (changes.length === 0) return args === null ? [] : [argumentTable(args, words)];
  const asSent = element("details", "", element("summary", "", "The arguments as they were sent"));
  asSent.addEventListener("toggle", () => asSent.append(argumentTable(args, words)), { once: true });
  return [...changes.map((change) => diff(change, words)), asSent];
}
