// One check for each key of a step's `expect` in tests/turns. Each takes the expected value and what the player saw.

import assert from "node:assert/strict";
import { hookline } from "./installed.mjs";

const { PolicyError, Refusal } = hookline;
const ERRORS = { error: Error, policy_error: PolicyError, refused: Refusal, halted: Refusal, any: Error };

const has = (texts, whole) =>
  assert.deepEqual(
    texts.filter((text) => !whole.includes(text)),
    [],
    `missing in ${whole}`,
  );
const lacks = (texts, whole) =>
  assert.deepEqual(
    texts.filter((text) => whole.includes(text)),
    [],
    `found in ${whole}`,
  );

function fits(value, expected) {
  if (typeof expected !== "object") return value === expected;
  if ("present" in expected) return Boolean(value) === expected.present;
  const field = (name) => value?.[name] ?? value?.[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())];
  return Object.entries(expected).every(([name, wanted]) => fits(field(name), wanted));
}

function isEvent(event, expected) {
  const { error = "", ...fields } = typeof expected === "string" ? { event: expected } : expected;
  return (event.error ?? "").includes(error) && fits(event, fields);
}

export const checks = {
  end(expected, { error, text = "", saved, last }) {
    const [kind, words] = typeof expected === "string" ? [expected, ""] : Object.entries(expected)[0];
    if (error) {
      if (!ERRORS[kind] || !(error instanceof ERRORS[kind]) || !error.message.includes(words)) throw error;
    } else if (kind !== "any") {
      assert.ok(["answer", "refused", "halted", "paused"].includes(kind), `it ended with ${text}`);
      assert.equal(Boolean(saved), kind === "paused", `${saved ? "paused" : "not paused"} after ${last}`);
      assert.ok(kind === "answer" ? text.endsWith(words) : text.includes(words), `it ended with ${text}`);
    }
  },
  ran: (expected, { ran, last }) => assert.deepEqual(ran, expected.toSorted(), `${ran} ran; the model read ${last}`),
  requests: (expected, { requests }) => assert.equal(requests.length, expected),
  model_read(expected, { last }) {
    if (Array.isArray(expected)) return has(expected, last);
    for (const [text, count] of Object.entries(expected))
      assert.equal(last.split(text).length - 1, count, `${text} in ${last}`);
  },
  in_order(expected, { last }) {
    let rest = last;
    for (const text of expected) {
      assert.ok(rest.includes(text), `${text} is missing or early in ${last}`);
      rest = rest.slice(rest.indexOf(text) + text.length);
    }
  },
  always_read(expected, { requests }) {
    assert.ok(requests.length > 0);
    for (const request of requests) has(expected, request);
  },
  child_read: (expected, { childRequests }) => has(expected, childRequests.at(-1)),
  never_read: (expected, { requests, childRequests }) => lacks(expected, [...requests, ...childRequests].join("\n")),
  noticed: (expected, { last, text, error }) => has([expected], `${last} ${text} ${error}`),
  answer_lacks: (expected, { text }) => lacks(expected, text),
  events(expected, { events }) {
    assert.ok(
      events.length === expected.length && events.every((it, at) => isEvent(it, expected[at])),
      JSON.stringify(events),
    );
  },
  events_in_any_order(expected, { events }) {
    const isHeard = (wanted) => events.some((event) => isEvent(event, wanted));
    assert.ok(events.length === expected.length && expected.every(isHeard), JSON.stringify(events));
  },
  sessions: (expected, { sessions }) => assert.deepEqual([sessions.size, sessions.has("")], [expected, false]),
  pending: (expected, { pending }) =>
    assert.deepEqual(
      pending.map((it) => it.args.path ?? it.tool_name.replace(/^agent-/, "")).sort(),
      expected.toSorted(),
    ),
  tickets: (expected, { tickets }) => assert.deepEqual(tickets, expected),
  scripts: (expected, { scripts }) => assert.equal(scripts.length, expected),
  warns: (expected, { warned }) => has(expected, warned),
  never_warns: (expected, { warned }) => lacks(expected, warned),
};
