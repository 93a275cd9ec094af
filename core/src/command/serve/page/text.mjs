// Building the page from other people's text. It only ever becomes text nodes.

/** What shows as nothing, passes for a space or changes direction. Line breaks and tabs show as themselves. */
const HIDDEN = /((?![\n\t ])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
/** The start of a long value, which is shown before a person asks for the rest. */
const OPENING = /^(?:[^\n]*\n){0,15}[^\n]*/;
const OPENING_LENGTH = 1500;
/** Text that would pass for another type, or whose end could not be seen. */
const NEEDS_QUOTES = /^(true|false|null|-?[\d.]*|.* )$/;

/** @type {Record<string, string>} */
const TONES = {
  allow: "good",
  approve: "good",
  approved: "good",
  spent: "good",
  enabled: "good",
  ask: "wary",
  defer: "wary",
  untrusted: "wary",
  warning: "wary",
  deny: "bad",
  reject: "bad",
  rejected: "bad",
  failed: "bad",
  invalid: "bad",
  error: "bad",
};

/** @param {string} word An answer, a state or a severity. */
export const tone = (word) => TONES[word] ?? "";

/** @param {string} id @returns {any} */
export const byId = (id) => document.getElementById(id);

/** @param {string} character */
function mark(character) {
  return element("mark", "", `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
}

/** @param {string} text */
export function visible(text) {
  const nodes = new DocumentFragment();
  for (const [at, piece] of text.split(HIDDEN).entries()) {
    nodes.append(at % 2 === 0 ? piece : mark(piece));
  }
  return nodes;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} classes @param {...(Node | string | null | undefined)} children
 */
export function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  made.className = classes;
  for (const child of children) {
    if (child) made.append(typeof child === "string" ? visible(child) : child);
  }
  return made;
}

/** @param {unknown} value */
function shownValue(value) {
  const text = typeof value === "string" && !NEEDS_QUOTES.test(value) ? value : JSON.stringify(value, null, 2);
  const opening = text.slice(0, OPENING_LENGTH).match(OPENING)?.[0] ?? "";
  const shown = element("pre", "", opening);
  if (opening === text) return element("dd", "", shown);
  const more = element("button", "link", `Show ${text.length - opening.length} more characters`);
  more.addEventListener("click", () => {
    shown.replaceChildren(visible(text));
    shown.tabIndex = -1;
    shown.focus({ preventScroll: true });
    more.remove();
  });
  return element("dd", "", shown, more);
}

/** Names with their values. @param {[string, unknown][]} entries */
export function table(entries) {
  const list = element("dl", "arguments");
  for (const [name, value] of entries) list.append(element("dt", "", name), shownValue(value));
  return list;
}

/** The same, without the blank ones. @param {Record<string, unknown>} fields */
export const facts = (fields) => table(Object.entries(fields).filter(([, value]) => value != null && value !== ""));

/** @param {...(string | null | undefined | false)} parts */
export const joined = (...parts) => parts.filter(Boolean).join(" · ");

/** @param {string} time In RFC 3339 form. */
export function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}

/**
 * A line of a list, which opens to show all that is known of it.
 * @param {{state: string, title: string, aside: string, gist: string, details: Record<string, unknown>}} parts
 */
export function row({ state, title, aside, gist, details }) {
  const summary = element(
    "summary",
    "",
    element("span", `state ${tone(state)}`, state),
    element("span", "", title),
    element("span", "quiet", aside),
    element("span", "gist quiet", gist.slice(0, 200)),
  );
  const box = element("details", "", summary);
  box.addEventListener("toggle", () => box.append(facts(details)), { once: true });
  return element("li", "", box);
}
