// Verdicts over time, as stacked bars.

import { element, joined } from "./text.mjs";

const HOUR = 3_600_000;
const KINDS = [
  { name: "denied", tone: "bad" },
  { name: "held", tone: "wary" },
  { name: "let through", tone: "good" },
];

/** Its place in KINDS. @param {string} action */
const kindOf = (action) => (action === "deny" ? 0 : ["ask", "defer"].includes(action) ? 1 : 2);
/** @param {number[]} counts */
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
/** @param {number[]} counts */
const inWords = (counts) => KINDS.map(({ name }, at) => `${counts[at]} ${name}`);

/** @param {Record<string, Record<string, number>>} hours Counts by UTC hour and action. @param {number} days */
export function chart(hours, days) {
  const step = days === 1 ? HOUR : days <= 7 ? 6 * HOUR : 24 * HOUR;
  const start = Math.floor(Date.now() / HOUR) * HOUR - days * 24 * HOUR;
  const bars = Array.from({ length: (days * 24 * HOUR) / step + 1 }, () => KINDS.map(() => 0));
  for (const [hour, actions] of Object.entries(hours)) {
    const bar = bars[Math.floor((Date.parse(`${hour}:00Z`) - start) / step)];
    for (const [action, count] of Object.entries(bar ? actions : {})) bar[kindOf(action)] += count;
  }
  const tallest = Math.max(1, ...bars.map(sum));
  const totals = inWords(KINDS.map((_, at) => sum(bars.map((bar) => bar[at]))));
  /** @param {number} at */
  const timeOf = (at) => new Date(start + at * step).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const drawn = bars.map((counts, at) => {
    const parts = counts.map((count, kind) => {
      const part = element("span", KINDS[kind].tone);
      part.style.height = `${(100 * count) / tallest}%`;
      return part;
    });
    return Object.assign(element("div", "", ...parts), { title: joined(timeOf(at), ...inWords(counts)) });
  });
  return element(
    "figure",
    "",
    Object.assign(element("div", "bars", ...drawn), { role: "img", ariaLabel: `Verdicts: ${totals.join(", ")}` }),
    element(
      "figcaption",
      "heading quiet",
      element("span", "", `Verdicts since ${timeOf(0)}`),
      ...totals.map((total, at) => element("span", KINDS[at].tone, `■ ${total}`)),
    ),
  );
}
