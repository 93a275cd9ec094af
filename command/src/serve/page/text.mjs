// Building the page from other people's text. It only ever becomes text nodes.

/** What shows as nothing, passes for a space or changes direction. Line breaks and tabs show as themselves. */
const HIDDEN = String.raw`(?![\n\t ]|\r\n)[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`;
/** Where such characters are part of the spelling: in an emoji, and between the letters of scripts that join them. */
const JOINING = String.raw`[\p{sc=Arabic}\p{sc=Devanagari}\p{sc=Bengali}\p{sc=Kannada}\p{sc=Malayalam}\p{sc=Sinhala}\p{sc=Telugu}]`;
const SPELLING = String.raw`(?=\p{Emoji}[^\x00-\x7f])\p{RGI_Emoji}|(?<=${JOINING})[\u200c\u200d](?=${JOINING})`;
const RIGHT_TO_LEFT = String.raw`[[\p{L}\p{M}\p{N}\p{P}]&&[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]]`;
const WORD = String.raw`${RIGHT_TO_LEFT}+(?:[\u200c\u200d]${RIGHT_TO_LEFT}+)*`;
/** A Cyrillic or Greek letter that passes for a Latin one, beside a Latin letter that is not part of an escape. */
const TWIN = String.raw`[\u0391\u0392\u0395-\u0397\u0399\u039a\u039c\u039d\u039f\u03a1\u03a4\u03a5\u03a7\u03bf\u0405\u0406\u0408\u0410\u0412\u0415\u041a\u041c-\u041e\u0420-\u0422\u0425\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0455\u0456\u0458]`;
const LOOK_ALIKE = String.raw`(?<=(?<![\\%])[a-zA-Z])${TWIN}|${TWIN}(?=[a-zA-Z])`;
/** @param {string} run What is read from the right as one piece. */
const pieces = (run) => new RegExp(`(?<run>${run})|${SPELLING}|(?<hidden>${HIDDEN}|${LOOK_ALIKE})`, "gv");
const IN_PROSE = pieces(`${WORD}(?:[,.]? ${WORD})*`);
/** The words of a command stay in the order in which the shell reads them. */
const IN_COMMAND = pieces(WORD);
const COMMAND_FIELD = /command|cmd|script|argv|code/i;
/** Characters that are shown on each side of a matched word that lies beyond the opening. */
const AROUND = 120;
/** The start of a long value, which is shown before a person asks for the rest. */
const OPENING = /^(?:[^\n]*\n){0,15}[^\n]*/;
export const OPENING_LENGTH = 1500;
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
  observing: "wary",
  observed: "wary",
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
  return element("mark", "code-point", `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
}

/** @param {string} text */
export function visible(text, pattern = IN_PROSE) {
  const nodes = new DocumentFragment();
  let end = 0;
  for (const { 0: piece, index, groups } of text.matchAll(pattern)) {
    if (!groups?.run && !groups?.hidden) continue;
    const shown = groups.run ? Object.assign(document.createElement("bdi"), { textContent: piece }) : mark(piece);
    nodes.append(text.slice(end, index), shown);
    end = index + piece.length;
  }
  nodes.append(text.slice(end));
  return nodes;
}

/** A regular expression for a matched word. A rule reads a command without its quotes, escapes and extra spaces.
 * @param {string} word */
function spellings(word) {
  /** @param {string} text */
  const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // A regular expression has a greatest size.
  const parts =
    word
      .slice(0, 300)
      .replace(/['"\\]/g, "")
      .match(/\S+/g) ?? [];
  const loose = parts.map((part) => [...part].map(escaped).join(String.raw`['"\\]*`)).join(String.raw`[\s'"\\]+`);
  return [escaped(word.slice(0, 1000)), loose].filter(Boolean).join("|");
}

/** @type {WeakMap<string[], RegExp>} */
const finders = new WeakMap();

/** The text between these words, with each of them at an odd index. @param {string} text @param {string[]} words */
export function around(text, words) {
  if (words.length === 0) return [text];
  const finder = finders.get(words) ?? new RegExp(`(${words.map(spellings).join("|")})`);
  finders.set(words, finder);
  return text.split(finder);
}

/** As `visible`, with these words marked wherever they are. @param {string} text @param {string[]} words */
export function marked(text, words, isCommand = true) {
  const pattern = isCommand ? IN_COMMAND : IN_PROSE;
  const nodes = new DocumentFragment();
  for (const [at, piece] of around(text, words).entries()) {
    nodes.append(at % 2 === 0 ? visible(piece, pattern) : element("mark", "match", visible(piece, pattern)));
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

/** @param {string} label @param {string} classes @param {() => unknown} act */
export function button(label, classes, act) {
  const made = element("button", classes, label);
  made.addEventListener("click", act);
  return made;
}

/** A text whose start and matched words are in view, however long it is. @param {string} text @param {string[]} words */
export function excerpt(text, words, isCommand = true) {
  const opening = text.slice(0, OPENING_LENGTH).match(OPENING)?.[0] ?? "";
  const shown = element("pre", "", marked(opening, words, isCommand));
  if (opening === text) return [shown];
  for (const word of words) {
    const places = [...text.matchAll(new RegExp(spellings(word), "g"))];
    const found = places.find(({ 0: piece, index }) => index + piece.length > opening.length);
    if (!found) continue;
    const end = found.index + Math.min(found[0].length, OPENING_LENGTH);
    const near = text.slice(Math.max(0, found.index - AROUND), end + AROUND);
    shown.append(element("span", "quiet gap", "[…]"), marked(near, words, isCommand));
  }
  const more = button(`Show ${text.length - opening.length} more characters`, "link", () => {
    shown.replaceChildren(marked(text, words, isCommand));
    shown.tabIndex = -1;
    shown.focus({ preventScroll: true });
    more.remove();
  });
  return [shown, more];
}

/** Names with their values. @param {[string, unknown][]} entries @param {string[]} words */
export function table(entries, words = []) {
  const list = element("dl", "arguments");
  for (const [name, value] of entries) {
    const isPlain = typeof value === "string" && !NEEDS_QUOTES.test(value);
    const text = isPlain ? value : JSON.stringify(value, null, 2);
    const isCommand = COMMAND_FIELD.test(name) || typeof value !== "string";
    list.append(element("dt", "", name), element("dd", "", ...excerpt(text, words, isCommand)));
  }
  return list;
}

/** The same, without the blank ones. @param {Record<string, unknown>} fields */
export const facts = (fields) => table(Object.entries(fields).filter(([, value]) => !isBlank(value)));

/** @param {unknown} value */
const isBlank = (value) => value == null || value === "" || (Array.isArray(value) && value.length === 0);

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
 * @param {{state: string, title: string, aside: string, gist: string, details: Record<string, unknown>, link?: Node}} parts
 */
export function row({ state, title, aside, gist, details, link }) {
  const summary = element(
    "summary",
    "",
    element("span", `state ${tone(state)}`, state),
    element("span", "", title),
    element("span", "quiet", aside),
    element("span", "gist quiet", gist.slice(0, 200)),
  );
  const box = element("details", "", summary);
  box.addEventListener("toggle", () => box.append(link ?? "", facts(details)), { once: true });
  return element("li", "", box);
}

/** Gives `parent` these children, and moves none that is in its place, since a move would take its focus.
 * @param {Element} parent @param {Element[]} children */
export function arrange(parent, children) {
  for (const child of [...parent.children]) {
    if (!children.includes(child)) child.remove();
  }
  for (const [at, child] of children.entries()) {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  }
}
