// The calls that wait for a person. An answer from elsewhere moves no card, so a click lands where it was aimed.

import { request } from "./api.mjs";
import { Card, review } from "./card.mjs";
import { arrange, byId, element } from "./text.mjs";

/** @typedef {{ticket: string, session: string, user: string, hooks: string[]}} Entry */

const NAME = "hookline-name";
/** Waiting cards that are shown before a person asks for more. */
const PAGE = 20;
/** Answered cards that are kept when they fold. */
const KEPT = 20;
/** How long the buttons ignore the pointer after cards have moved. */
const SETTLING_MS = 500;
/** What calls can be filtered and grouped by. @type {Record<string, (entry: Entry) => string[]>} */
const FACETS = { session: ({ session }) => [session], user: ({ user }) => [user], rule: ({ hooks }) => hooks };

const list = byId("tickets");
const filters = byId("queue-filters").elements;
/** The calls that wait, and those with an answered card, oldest first. @type {Map<string, Entry>} */
const entries = new Map();
/** @type {Map<string, Card>} */
const cards = new Map();
let room = PAGE;
let knowsName = false;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let settling;

const waiting = () => [...entries.values()].filter(({ ticket }) => !cards.get(ticket)?.isAnswered);

/** @param {Entry} entry */
const fits = (entry) =>
  Object.entries(FACETS).every(([name, of]) => !filters[name].value || of(entry).includes(filters[name].value));

/** The entries that fit the filters, under their groups' names. */
function groups() {
  const by = filters.group.value;
  /** @type {Map<string, Entry[]>} */
  const found = new Map();
  for (const entry of [...entries.values()].filter(fits)) {
    const name = by && (FACETS[by](entry).join(", ") || `No ${by}`);
    found.set(name, [...(found.get(name) ?? []), entry]);
  }
  return found;
}

/** Offers each session, user and rule that has a waiting call, and the one that is chosen. */
function showFacets() {
  for (const [name, of] of Object.entries(FACETS)) {
    const select = filters[name];
    const [chosen, values] = [select.value, waiting().flatMap(of)];
    const options = [...new Set(["", ...values, chosen])].map((value) => {
      const label = value ? `${value} (${values.filter((it) => it === value).length})` : "All";
      return new Option(label, value, false, value === chosen);
    });
    const isSame = options.map(({ text }) => text).join("") === select.textContent;
    if (!isSame) select.replaceChildren(...options);
  }
}

/** @param {() => void} [change] Something that may move the cards. */
function show(change) {
  const shownBefore = [...cards.values()].filter((card) => !card.isAnswered && card.element.offsetParent);
  const places = shownBefore.map((card) => card.element.offsetTop);
  change?.();
  const children = [...groups()].flatMap(([name, members]) => {
    const shown = members.flatMap(({ ticket }) => cards.get(ticket)?.element ?? []);
    return name && shown.length > 0 ? [element("h3", "group", name), ...shown] : shown;
  });
  const headings = [...list.querySelectorAll(".group")];
  arrange(
    list,
    children.map((child) => headings.find((heading) => heading.isEqualNode(child)) ?? child),
  );
  if (shownBefore.some((card, at) => card.element.offsetTop !== places[at])) {
    list.classList.add("moving");
    clearTimeout(settling);
    settling = setTimeout(() => list.classList.remove("moving"), SETTLING_MS);
  }

  const count = waiting().length;
  const unseen = waiting().filter((entry) => fits(entry) && !cards.has(entry.ticket)).length;
  for (const card of cards.values()) card.showTime();
  showFacets();
  byId("waiting-count").textContent = count || "";
  byId("no-tickets").hidden = children.length + unseen > 0;
  byId("no-tickets").textContent =
    count > 0 ? "No waiting call fits the filters." : "Nothing is waiting. Held calls appear here as they come.";
  Object.assign(byId("more"), { hidden: unseen === 0, textContent: `Show more (${unseen} not shown)` });
  byId("clear").hidden = count === entries.size;
  document.title = count ? `(${count}) hookline` : "hookline";
}

const answered = () => [...cards.values()].filter((card) => card.isAnswered);

/** @param {Card} card */
function remove({ ticket }) {
  cards.delete(ticket.ticket);
  entries.delete(ticket.ticket);
}

function foldAnswered() {
  show(() => {
    for (const card of answered()) card.element.classList.add("folded");
    const unfocused = answered().filter((card) => !card.element.matches(":focus-within"));
    unfocused.slice(0, -KEPT).forEach(remove);
  });
}

export function clearAnswered() {
  if (answered().length > 0) show(() => answered().forEach(remove));
}

/** Fetches the calls that there is room for. The queue holds no arguments, so that it stays small. */
async function fill() {
  const open = new Set(waiting());
  const wanted = [...groups().values()].flat().filter((entry) => open.has(entry));
  const missing = wanted.slice(0, room).filter(({ ticket }) => !cards.has(ticket));
  const reviews = await Promise.all(missing.map(({ ticket }) => review(ticket)));
  show(() => {
    for (const found of reviews) {
      const id = found.ticket.ticket;
      if (entries.has(id) && !cards.has(id)) cards.set(id, new Card(found, foldAnswered));
    }
  });
}

async function showName() {
  const { name, from_header } = await request("me");
  if (from_header) Object.assign(byId("name"), { value: name ?? "", readOnly: true, placeholder: "not signed in" });
  knowsName = true;
}

export async function refresh() {
  if (!knowsName) await showName();
  /** @type {{queue: Entry[]}} */
  const { queue } = await request("queue");
  for (const entry of queue) entries.set(entry.ticket, entry);
  const ids = new Set(queue.map(({ ticket }) => ticket));
  for (const { ticket } of waiting().filter(({ ticket }) => !ids.has(ticket))) {
    const outcome = await cards.get(ticket)?.lookUp();
    if (outcome) show(() => cards.get(ticket)?.settle(...outcome));
    else entries.delete(ticket);
  }
  await fill();
}

/** @param {Card | undefined} from @param {1 | -1} direction */
function move(from, direction) {
  const byElement = new Map([...cards.values()].map((card) => [card.element, card]));
  const order = [...list.children].flatMap((child) => byElement.get(child) ?? []);
  if (direction < 0) order.reverse();
  const next = order.slice(from ? order.indexOf(from) + 1 : 0).find((card) => !card.isAnswered);
  next?.element.focus({ preventScroll: true });
  next?.element.scrollIntoView();
}

/** A key answers only the card that has the focus, and holding it down answers no other. @param {KeyboardEvent} event */
export function onKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const card = [...cards.values()].find(({ element }) => element.contains(document.activeElement));
  if (event.key === "j" || event.key === "k") move(card, event.key === "j" ? 1 : -1);
  if (!card || event.repeat || !["a", "r"].includes(event.key)) return;
  const { top, bottom } = card.element.getBoundingClientRect();
  // A card keeps the focus after it has been scrolled away, and the key may be meant for one that is in view.
  if (bottom < 0 || top > innerHeight) card.element.scrollIntoView();
  else card.answer(event.key === "a" ? "allow" : "deny");
}

export function showMore() {
  room += PAGE;
  return fill();
}

export function refilter() {
  room = PAGE;
  return fill();
}

byId("clear").addEventListener("click", clearAnswered);
byId("name").value = localStorage.getItem(NAME) ?? "";
byId("name").addEventListener("input", () => localStorage.setItem(NAME, byId("name").value));
