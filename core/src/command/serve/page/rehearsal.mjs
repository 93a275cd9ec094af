// Trying a call against the rules.

import { messageOf, parse, request } from "./api.mjs";
import { byId, element, facts, tone } from "./text.mjs";

/** @param {{word: string, through: string[]}} match */
const evidence = ({ word, through }) => (through.length > 0 ? `${word} (through ${through.join(", ")})` : word);

async function verdictCard() {
  const text = byId("try-args").value.trim();
  const verdict = await request("rehearsals", {
    hook_event_name: "PreToolUse",
    tool_name: byId("try-tool").value.trim(),
    tool_input: text.startsWith("{") ? parse(text) : { command: text },
  });
  const { action, approved, reason, hooks, matches, args, context } = verdict;
  const details = facts({
    hooks: hooks.join(", "),
    matched: matches.map(evidence).join("\n"),
    arguments: action === "modify" ? args : null,
    context: context.join("\n"),
  });
  return element(
    "div",
    "card",
    element("h3", tone(action), approved ? `${action} (approved)` : action),
    element("p", "reason", reason ?? (action === "allow" ? "No rule objects." : null)),
    details.hasChildNodes() ? details : null,
  );
}

export async function rehearse() {
  const shown = await verdictCard().catch((error) => {
    const why = error instanceof SyntaxError ? `the arguments are not JSON (${error.message})` : messageOf(error);
    return element("p", "notice bad", `This cannot be tried: ${why}.`);
  });
  byId("verdict").replaceChildren(shown);
}
