// The calls that wait for a person. A card stays where it is until it is cleared, so a click lands where it was aimed.

import { ApiError, messageOf, request } from "./api.mjs";
import { byId, element, joined, table, tone, visible, when } from "./text.mjs";

/**
 * @typedef {object} Ticket
 * @property {string} ticket
 * @property {string} state
 * @property {string} event
 * @property {string} tool_name
 * @property {unknown} args
 * @property {string} session_id
 * @property {string} cwd
 * @property {string | null} reason
 * @property {string[]} hooks
 * @property {string} created
 * @property {string | null} by
 */

const NAME = "hookline-name";
/** @type {Record<string, string>} */
const OUTCOMES = { approved: "Approved", spent: "Approved", rejected: "Rejected", expired: "Expired" };

/** @type {Map<string, Card>} */
const cards = new Map();

class Card {
  isAnswered = false;

  /** @param {Ticket} ticket */
  constructor(ticket) {
    this.path = `permissions/${encodeURIComponent(ticket.ticket)}`;
    this.note = Object.assign(element("input", ""), { placeholder: "Note (optional)", ariaLabel: "Note" });
    this.buttons = [this.button("Reject", "deny", ""), this.button("Approve", "allow", "primary")];
    this.outcome = Object.assign(element("p", ""), { tabIndex: -1 });
    this.problem = Object.assign(element("p", "notice bad"), { role: "alert" });
    const title = ticket.tool_name || ticket.event;
    const { args } = ticket;
    this.element = element(
      "article",
      "card",
      element("div", "heading", element("h3", "", title), element("span", "quiet", when(ticket.created))),
      element("p", "reason", ticket.reason),
      args === null ? null : table(hasFields(args) ? Object.entries(args) : [["arguments", args]]),
      element(
        "p",
        "quiet",
        joined(
          `Held by ${ticket.hooks.join(", ")}`,
          ticket.session_id && `session ${ticket.session_id}`,
          ticket.cwd && `in ${ticket.cwd}`,
          ticket.ticket,
        ),
      ),
      element("div", "answer", element("div", "choices", this.note, ...this.buttons), this.outcome),
      this.problem,
    );
    this.element.ariaLabel = title;
  }

  /** @param {string} label @param {"allow" | "deny"} action @param {string} classes */
  button(label, action, classes) {
    const button = element("button", classes, label);
    button.addEventListener("click", () => this.answer(action));
    return button;
  }

  /** @param {"allow" | "deny"} action */
  async answer(action) {
    for (const button of this.buttons) button.disabled = true;
    this.problem.replaceChildren();
    try {
      const by = byId("name").value.trim() || "a person on the approvals page";
      this.settle(await request(this.path, { action, by, reason: this.note.value.trim() || null }));
      this.outcome.focus({ preventScroll: true });
    } catch (error) {
      this.problem.append(visible(`Your answer was not confirmed: ${messageOf(error)}.`));
    }
    for (const button of this.buttons) button.disabled = false;
  }

  /** Finds out what has become of a ticket that no longer waits. */
  async catchUp() {
    try {
      this.settle(await request(this.path));
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      this.settle({ state: "gone", by: null });
    }
  }

  /** @param {Pick<Ticket, "state" | "by">} ticket */
  settle({ state, by }) {
    if (state === "pending") return;
    this.isAnswered = true;
    this.element.classList.add("answered");
    this.outcome.className = `state ${tone(state)}`;
    this.outcome.replaceChildren(visible(`${OUTCOMES[state] ?? "No longer waiting"}${by ? ` by ${by}` : ""}`));
    count();
  }
}

/** @param {unknown} args @returns {args is object} */
const hasFields = (args) => args instanceof Object && !Array.isArray(args) && Object.keys(args).length > 0;

function count() {
  const waiting = [...cards.values()].filter((card) => !card.isAnswered).length;
  byId("waiting-count").textContent = waiting || "";
  byId("no-tickets").hidden = cards.size > 0;
  byId("clear").hidden = waiting === cards.size;
  document.title = waiting ? `(${waiting}) hookline` : "hookline";
}

export function clearAnswered() {
  for (const [id, card] of cards) {
    if (card.isAnswered && cards.delete(id)) card.element.remove();
  }
  count();
}

export async function refresh() {
  /** @type {{permissions: Ticket[]}} */
  const { permissions } = await request("permissions");
  for (const ticket of permissions.filter(({ ticket }) => !cards.has(ticket))) {
    const card = new Card(ticket);
    cards.set(ticket.ticket, card);
    byId("tickets").append(card.element);
  }
  count();
  const waiting = new Set(permissions.map(({ ticket }) => ticket));
  for (const [id, card] of cards) {
    if (!card.isAnswered && !waiting.has(id)) await card.catchUp();
  }
}

byId("clear").addEventListener("click", clearAnswered);
byId("name").value = localStorage.getItem(NAME) ?? "";
byId("name").addEventListener("input", () => localStorage.setItem(NAME, byId("name").value));
