// Trying a call against the rules.

import { messageOf, parse, request } from "./api.mjs";
import { byId, element, facts, tone } from "./text.mjs";

/** @param {{word: string, through: string[]}} match */
const evidence = ({ word, through }) => (through.length > 0 ? `${word} (through ${through.join(", ")})` : word);

/** The argument that plain text stands for, by the tool's name. @type {[RegExp, string][]} */
const PLAIN_TEXT = [
  [/bash|shell|terminal|^(run|exec|execute)_?command$/i, "command"],
  [/^(read|write|edit|multiedit|view|delete)(_?file)?$/i, "file_path"],
  [/fetch/i, "url"],
];
/** The start of a JSON object, with or without its brace. */
const LIKE_JSON = /^(\{|["'][^"']*["']\s*:)/;

/** Counts changes of the input, so that a late verdict is not shown under another call. */
let version = 0;

/** @param {string} tool @param {string} text */
function argumentsOf(tool, text) {
  if (LIKE_JSON.test(text)) return parse(text);
  const field = PLAIN_TEXT.find(([name]) => name.test(tool))?.[1];
  if (!field) throw new Error(`write the arguments of ${tool} as a JSON object`);
  return { [field]: text };
}

async function verdictCard() {
  const tool = byId("try-tool").value.trim();
  const tried = argumentsOf(tool, byId("try-args").value.trim());
  const verdict = await request("rehearsals", { hook_event_name: "PreToolUse", tool_name: tool, tool_input: tried });
  const { action, approved, reason, hooks, matches, args, context, skipped, observed, failures } = verdict;
  const details = facts({
    tried: JSON.stringify(tried),
    hooks: hooks.join(", "),
    matched: matches.map(evidence).join("\n"),
    arguments: action === "modify" ? args : null,
    context: context.join("\n"),
    observed: observed.map((/** @type {any} */ { hook, action }) => `${hook} would answer ${action}`).join("\n"),
    failed: failures.map((/** @type {any} */ { hook, message }) => `${hook}: ${message}`).join("\n"),
  });
  return element(
    "div",
    "card",
    element("h3", tone(action), approved ? `${action} (approved)` : action),
    element("p", "reason", reason ?? (action === "allow" ? "No rule objects." : null)),
    skipped.length > 0 ? element("p", "wary", `Not run, and could change this: ${skipped.join(", ")}.`) : null,
    details,
  );
}

export function clear() {
  version += 1;
  byId("verdict").replaceChildren();
}

export async function rehearse() {
  const asked = ++version;
  const shown = await verdictCard().catch((error) => {
    const why = error instanceof SyntaxError ? `the arguments are not JSON (${error.message})` : messageOf(error);
    return element("p", "notice bad", `This cannot be tried: ${why}.`);
  });
  if (asked === version) byId("verdict").replaceChildren(shown);
}
