// The audit trail, newest first.

import { request } from "./api.mjs";
import { byId, joined, row, when } from "./text.mjs";

/**
 * @typedef {{id: number, time: string, kind: string, answer: string, event: string, tool: string}
 *   & Partial<Record<"hook" | "reason" | "by", string> & {args: unknown}>} LogRecord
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
function line(record) {
  const { id, time, kind, answer, event, tool, hook, reason, by, args } = record;
  const source =
    kind === "hook" ? `hook ${hook} ran` : kind === "resolution" ? `by ${by ?? "a person"}` : `by hook ${hook}`;
  const item = row({
    state: answer,
    title: joined(tool, (!tool || event !== "PreToolUse") && event, source),
    aside: when(time),
    gist: joined(args != null && JSON.stringify(args), reason),
    details: record,
  });
  item.value = id;
  item.classList.toggle("minor", kind === "hook");
  return item;
}

function query() {
  const fields = [...new FormData(byId("filters"))].map(([name, value]) => [name, String(value).trim()]);
  return String(new URLSearchParams([["limit", String(PAGE)], ...fields.filter(([, value]) => value)]));
}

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
  if (asked !== shownQuery || leavesGap) {
    [shownQuery, wanted] = [asked, KEPT];
    list.replaceChildren();
    addOlder(page);
  } else {
    for (const record of page.records.reverse().filter(({ id }) => !rows.some((it) => it.value === id))) {
      list.insertBefore(line(record), rows.find((it) => it.value < record.id) ?? null);
    }
    while (list.children.length > wanted) {
      list.lastChild.remove();
      byId("older").hidden = false;
    }
  }
  byId("no-records").hidden = list.children.length > 0;
}

export async function showOlder() {
  const [asked, oldest] = [shownQuery, list.lastChild];
  const page = await request(`log?${asked}&before=${oldest.value}`);
  if (oldest !== list.lastChild) return;
  wanted += PAGE;
  addOlder(page);
}
