// One held call, and a person's answer to it.

import { ApiError, messageOf, parse, request } from "./api.mjs";
import { argumentTable, call, hasFields } from "./call.mjs";
import { button, byId, element, joined, marked, tone, visible, when } from "./text.mjs";

/**
 * @typedef {Record<"ticket" | "state" | "event" | "tool_name" | "session_id" | "cwd" | "created" | "expires", string>
 *   & Partial<Record<"reason" | "by" | "comment" | "subagent", string>>
 *   & {args: unknown, user: any, hooks: string[], matches: {hook: string, word: string, through: string[]}[]}} Ticket
 * @typedef {{ticket: Ticket, changes: import("./call.mjs").Change[], answer: Answer | null}} Review
 * @typedef {{args: unknown, result?: unknown}} Answer
 */

/** @type {Record<string, string>} */
const OUTCOMES = { approved: "Approved", spent: "Approved", rejected: "Rejected", expired: "Expired" };
/** In JSON text, what the server puts at the end of a value that it has cut. */
const CUT = /\.\.\. \(\d+ bytes\)"|"\.\.\."/;
/** The server cuts no arguments that are shorter than this. */
const UNCUT_LENGTH = 200_000;

/** @param {string} json */
const isCut = (json) => json.length > UNCUT_LENGTH && CUT.test(json);

/** @param {string} expires */
function timeLeft(expires) {
  const minutes = Math.floor((Date.parse(expires) - Date.now()) / 60_000);
  if (minutes < 1) return "under a minute left";
  return minutes < 120 ? `${minutes} min left` : `${Math.floor(minutes / 60)} h left`;
}

/** Which hook matched what, where the marks in the call do not say it all.
 * @param {Ticket["matches"]} matches @param {Element} shownCall */
function evidence(matches, shownCall) {
  const marks = [...shownCall.querySelectorAll(".match")].map((mark) => mark.textContent);
  const isPlain = matches.every(({ word, through }) => word === matches[0].word && through.length === 0);
  if (isPlain && marks.includes(matches[0]?.word)) return [];
  return matches.map(({ hook, word, through }) => {
    const shown = word.length > 200 ? `${word.slice(0, 200)}…` : word;
    const route = through.length > 0 ? ` through ${through.join(", ")}` : "";
    return element("p", "quiet", `${hook} matched `, element("code", "", marked(shown, [shown])), route);
  });
}

/** @param {string} id @returns {Promise<Review>} */
export const review = (id) => request(`reviews/${encodeURIComponent(id)}`);

export class Card {
  isAnswered = false;
  isSending = false;

  /** @param {Review} review @param {() => void} onAnswer Called when the person at this page has answered. */
  constructor({ ticket, changes }, onAnswer) {
    this.ticket = ticket;
    this.onAnswer = onAnswer;
    const title = ticket.tool_name || ticket.event;
    const matches = ticket.matches.filter(({ word }) => word);
    const words = [...new Set(matches.map(({ word }) => word))];
    const canEdit = hasFields(ticket.args) && ticket.tool_name !== "";

    this.note = Object.assign(element("input", ""), {
      placeholder: "Note (sent if you reject)",
      ariaLabel: "Note",
    });
    this.edit = Object.assign(element("textarea", ""), { rows: 8, spellcheck: false });
    this.editor = Object.assign(element("label", "editor", "Arguments to run with", this.edit), { hidden: true });
    this.approve = button("Approve", "primary", () => this.answer("allow"));
    this.toggle = button("Edit", "", () => this.toggleEditor());
    this.buttons = [button("Reject", "", () => this.answer("deny")), this.approve, ...(canEdit ? [this.toggle] : [])];
    this.time = element("span", "quiet");
    this.outcome = Object.assign(element("p", ""), { tabIndex: -1 });
    this.edited = element("div", "");
    this.progress = Object.assign(element("p", "notice"), { ariaLive: "polite" });
    this.problem = Object.assign(element("p", "notice bad"), { role: "alert" });
    const origin = joined(
      `Held by ${ticket.hooks.join(", ")}`,
      ticket.user?.id != null && `for ${ticket.user.id}`,
      ticket.subagent && `subagent ${ticket.subagent}`,
      ticket.session_id && `session ${ticket.session_id}`,
      ticket.cwd && `in ${ticket.cwd}`,
      ticket.ticket,
    );
    const unfold = button("Show the call", "link unfold", () => {
      this.element.classList.remove("folded");
      this.element.focus();
    });
    const shownCall = element("div", "", ...call(ticket.args, changes, words));
    const cut = "These arguments are too long to keep, so only a part is shown. An approval lets all of them through.";
    const gist = element("code", "gist quiet", (changes[0]?.path ?? JSON.stringify(ticket.args)).slice(0, 200));
    this.element = element(
      "article",
      "card",
      element("div", "heading", element("h3", "", title), gist, unfold, this.time),
      element(
        "div",
        "full",
        element("p", "reason", ticket.reason),
        isCut(JSON.stringify(ticket.args)) ? element("p", "notice wary", cut) : null,
        shownCall,
        ...evidence(matches, shownCall),
        element("p", "quiet", origin),
        this.editor,
      ),
      element("div", "answer", element("div", "choices", this.note, ...this.buttons), this.outcome),
      this.edited,
      this.progress,
      this.problem,
    );
    Object.assign(this.element, { ariaLabel: title, tabIndex: -1 });
    this.showTime();
  }

  showTime() {
    const text = joined(when(this.ticket.created), !this.isAnswered && timeLeft(this.ticket.expires));
    if (this.time.textContent !== text) this.time.textContent = text;
  }

  toggleEditor() {
    const opens = this.editor.hidden;
    this.editor.hidden = !opens;
    this.edit.value = opens ? JSON.stringify(this.ticket.args, null, 2) : "";
    this.toggle.textContent = opens ? "Discard the edit" : "Edit";
    this.approve.textContent = opens ? "Approve as edited" : "Approve";
    this.problem.replaceChildren();
    if (opens) this.edit.focus();
  }

  /** The edited arguments, if there are any. It throws if they should not be sent. */
  async checkedEdit() {
    if (this.editor.hidden) return null;
    const args = parse(this.edit.value);
    if (args?.constructor !== Object) throw new Error("the arguments must be a JSON object");
    const [text, before] = [args, this.ticket.args].map((value) => JSON.stringify(value));
    if (text === before) return null;
    if ([text, before].every((json) => json.includes("[REDACTED]")) || (isCut(before) && CUT.test(text))) {
      throw new Error("it has a masked or shortened value, which the tool would get as it is written here");
    }
    const { ticket, event, tool_name, session_id, cwd, user } = this.ticket;
    const tried = { hook_event_name: event, tool_name, session_id, cwd, user: user ?? undefined, tool_input: args };
    const { action, hooks, reason } = await request(`reviews/${encodeURIComponent(ticket)}`, tried);
    if (action === "deny") throw new Error(`${hooks.join(", ")} would deny it (${reason})`);
    return args;
  }

  /** @param {"allow" | "deny"} action */
  async answer(action) {
    if (this.isAnswered || this.isSending) return;
    this.setSending(true);
    this.problem.replaceChildren();
    let failure = "The edit was not sent";
    try {
      const args = action === "allow" ? await this.checkedEdit() : null;
      failure = "Your answer was not confirmed";
      const by = byId("name").value.trim() || "a person on the approvals page";
      const decision = { action, by, reason: this.note.value.trim() || null, args };
      this.settle(await request(`permissions/${encodeURIComponent(this.ticket.ticket)}`, decision), { args });
      // A slow answer must not take the focus from the next call.
      if (this.element.matches(":focus-within") || document.activeElement === document.body) {
        this.outcome.focus({ preventScroll: true });
      }
      this.onAnswer();
    } catch (error) {
      const wasLate = error instanceof ApiError && error.status === 409;
      const text = wasLate ? "Your answer came too late, and does not count." : `${failure}: ${messageOf(error)}.`;
      if (wasLate || !this.isAnswered) this.problem.replaceChildren(visible(text));
      this.problem.classList.toggle("lasting", wasLate);
    }
    this.setSending(false);
  }

  /** @param {boolean} isSending */
  setSending(isSending) {
    this.isSending = isSending;
    for (const button of this.buttons) button.ariaDisabled = String(isSending);
    this.progress.textContent = isSending ? "Sending your answer…" : "";
  }

  /** What has become of a ticket that no longer waits. @returns {Promise<Parameters<Card["settle"]>>} */
  async lookUp() {
    try {
      const { ticket, answer } = await review(this.ticket.ticket);
      return [ticket, answer];
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      return [{ state: "gone" }, null];
    }
  }

  /** @param {Pick<Ticket, "state" | "by" | "comment">} ticket @param {Answer | null} answer */
  settle({ state, by, comment }, answer) {
    if (state === "pending" || this.isAnswered) return;
    this.isAnswered = true;
    this.element.classList.add("answered");
    this.outcome.className = `state ${tone(state)}`;
    const outcome = `${OUTCOMES[state] ?? "No longer waiting"}${by ? ` by ${by}` : ""}${comment ? `: ${comment}` : ""}`;
    this.outcome.replaceChildren(visible(outcome));
    const { args, result } = answer ?? {};
    if (args != null) this.edited.append(element("p", "", "With these arguments instead:"), argumentTable(args));
    if (result != null) this.edited.append(element("p", "", "The tool does not run:"), argumentTable({ result }));
    this.progress.replaceChildren();
    if (!this.problem.classList.contains("lasting")) this.problem.replaceChildren();
  }
}
