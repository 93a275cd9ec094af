// What a callback can return. Each answer is a plain object, as a script would print it.

import { refuseUnknown } from "./errors.js";
import type { Answer, Args } from "./types.js";

interface WithContext {
  /** Text for the model. */
  context?: Answer["context"];
}

function answer(fields: Answer, options: object = {}, known: string[] = []): Answer {
  refuseUnknown(options, known);
  return Object.fromEntries(Object.entries({ ...fields, ...options }).filter(([, value]) => value !== undefined));
}

/** No objection. Returning nothing says the same. */
export function allow(options?: WithContext): Answer {
  return answer({ action: "allow" }, options, ["context"]);
}

/** Lets the host skip its own prompt. It never lifts a deny or an ask. */
export function approve(reason?: string, options?: WithContext): Answer {
  return answer({ action: "approve", reason }, options, ["context"]);
}

/** Refuses. After a tool it withholds the result; at a stop it sends the agent back. */
export function deny(reason?: string, options?: WithContext): Answer {
  return answer({ action: "deny", reason }, options, ["context"]);
}

/** Refuses, and ends the agent's run. */
export function halt(reason?: string): Answer {
  return answer({ action: "halt", reason });
}

/** Holds the call for a person, with these arguments if they are given. */
export function ask(reason?: string, options?: { args?: Args }): Answer {
  return answer({ action: "ask", reason }, options, ["args"]);
}

/** Puts the call off until a person resolves it. */
export function defer(reason?: string): Answer {
  return answer({ action: "defer", reason });
}

/** Replaces all of the arguments or, after a tool or a model, the result. */
export function modify(args: Args | undefined, options?: WithContext & { reason?: string; result?: unknown }): Answer {
  return answer({ action: "modify", args }, options, ["result", "reason", "context"]);
}

/** Supplies a result that stands in for the tool. */
export function synthesize(result: unknown, reason?: string): Answer {
  return answer({ action: "synthesize", result: result ?? null, reason });
}

/** Adds text for the model. */
export function context(text: string): Answer {
  return allow({ context: text });
}
