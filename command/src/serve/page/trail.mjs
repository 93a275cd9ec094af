// The audit trail, newest first.

import { request } from "./api.mjs";
import { button, byId, joined, row, when } from "./text.mjs";

/**
 * @typedef {{id: number, time: string, kind: string, answer: string, event: string, tool: string}
 *   & {hooks: string[], verified: boolean, observed: boolean, args: unknown, asked: unknown}
 *   & Partial<Record<"hook" | "reason" | "by" | "ticket", string>>} LogRecord
 * @typedef {{records: LogRecord[], next: number | null}} Page
 */

const PAGE = 50;
/** Rows that are kept as new ones come, unless a person has asked for older ones. */
const KEPT = 500;

const list = byId("records");
/** The filters that the rows fit, or null before the first page. @type {string | null} */
let shownQuery = null;
let wanted = KEPT;

/** @param {LogRecord} record */
function source({ kind, hook, hooks, answer, by, verified, observed }) {
  if (kind === "hook") return `hook ${hook} ${observed && answer !== "failed" ? `would answer ${answer}` : "ran"}`;
  if (kind === "resolution") return `by ${by ?? "a person"} (${verified ? "verified" : "name not verified"})`;
  if (!hook) return "no hook objected";
  return hooks.length > 1 ? `by hooks ${hooks.join(", ")}` : `by hook ${hook}`;
}

/** @param {string} ticket */
function showTicket(ticket) {
  const filters = byId("filters");
  filters.reset();
  filters.elements.ticket.value = ticket;
  filters.elements.ticket.focus();
  filters.dispatchEvent(new Event("change"));
}

/** @param {LogRecord} record */
function line(record) {
  const { id, time, kind, answer, event, tool, reason, ticket } = record;
  const args = record.args ?? record.asked;
  const item = row({
    state: record.observed && answer !== "failed" ? "observed" : answer,
    title: joined(tool, (!tool || event !== "PreToolUse") && event, source(record)),
    aside: when(time),
    gist: joined(args != null && JSON.stringify(args), reason),
    details: record,
    link: ticket ? button("Show this call and its answer", "link", () => showTicket(ticket)) : undefined,
  });
  item.value = id;
  item.classList.toggle("minor", kind === "hook");
  return item;
}

function query() {
  const fields = new URLSearchParams({ limit: String(PAGE) });
  for (const [name, given] of new FormData(byId("filters"))) {
    const value = String(given).trim();
    if (value) fields.set(name, ["since", "until"].includes(name) ? String(Date.parse(value) / 1000) : value);
  }
  return String(fields);
}

const isBeingRead = () => list.querySelector("details[open], :focus") || list.getBoundingClientRect().top < 0;

/** @param {Page} page */
function addOlder({ records, next }) {
  list.append(...records.reverse().map(line));
  byId("older").hidden = next === null;
}

/** Reads the latest page each time: with several writers, a record can appear after one with a higher id. */
export async function refresh() {
  const asked = query();
  /** @type {Page} */
  const page = await request(`log?${asked}`);
  if (asked !== query()) return;
  /** @type {HTMLLIElement[]} */
  const rows = [...list.children];
  const leavesGap = page.next !== null && !(rows[0]?.value >= page.next);
  const wouldDropRows = leavesGap || (rows.length >= wanted && page.records.some(({ id }) => id > rows[0].value));
  const isPaused = asked === shownQuery && wouldDropRows && isBeingRead();
  byId("newer").hidden = !isPaused;
  if (isPaused) return;
  if (asked !== shownQuery || leavesGap) {
    [shownQuery, wanted] = [asked, KEPT];
    list.replaceChildren();
    addOlder(page);
  } else {
    for (const record of page.records.reverse().filter(({ id }) => !rows.some((it) => it.value === id))) {
      list.insertBefore(line(record), rows.find((it) => it.value < record.id) ?? null);
    }
    while (list.children.length > wanted && !isBeingRead()) {
      list.lastChild.remove();
      byId("older").hidden = false;
    }
  }
  byId("no-records").hidden = list.children.length > 0;
}

export function showNewer() {
  shownQuery = null;
  scrollTo(0, 0);
  return refresh();
}

export async function showOlder() {
  const [asked, oldest] = [shownQuery, list.lastChild];
  const page = await request(`log?${asked}&before=${oldest.value}`);
  if (oldest !== list.lastChild) return;
  wanted += PAGE;
  addOlder(page);
}
