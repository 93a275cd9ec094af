// What a framework cannot enforce, said when the policy is attached to it.

import { PolicyError, warn } from "../errors.js";
import type { Hooks } from "../hooks.js";
import type { HookInfo } from "../types.js";

/** The events that every adapter fires. */
const COMMON_EVENTS = [
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "SessionStart",
  "UserPromptSubmit",
  "Stop",
  "Error",
];
const TOOL_EVENTS = ["PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"];

const warned = new WeakMap<Hooks, Set<string>>();

export class Coverage {
  readonly active: HookInfo[];

  constructor(
    readonly hooks: Hooks,
    readonly framework: string,
    readonly unenforced: readonly string[] = [],
  ) {
    this.active = hooks.list().filter((hook) => hook.state !== "disabled");
  }

  hears(event: string): boolean {
    return this.active.some((hook) => hook.on.some((name) => name === event));
  }

  /**
   * Reports the hooks on any other event than these and the common ones.
   */
  requireEvents(more: readonly string[]): this {
    const fired = [...COMMON_EVENTS, ...more];
    for (const { id, on, action, guards } of this.active) {
      // The engine also applies these before a tool.
      const missed = on.filter(
        (event) => !fired.includes(event) && !(event === "PermissionRequest" && action === "ask"),
      );
      if (missed.length > 0) this.#report(id, guards, `\`${id}\` cannot fire: it has no ${missed.join(" or ")} event`);
      else if (action === "ask" && on.includes("Stop"))
        this.#report(id, true, `\`${id}\` cannot hold: a stop cannot pause`);
      else if (action === "context" && on.includes("AfterModel")) {
        this.#report(id, false, `\`${id}\` adds nothing: there is no place for context after the model`);
      }
    }
    return this;
  }

  /**
   * Reports the hooks on any event that is not about a tool.
   */
  requireToolEventsOnly(remedy: string): void {
    for (const { id, on, guards } of this.active) {
      if (on.every((event) => TOOL_EVENTS.includes(event) || event === "Error")) continue;
      this.#report(id, guards, `\`${id}\` cannot fire unless you ${remedy}`);
    }
  }

  /**
   * Reports a tool whose calls hookline will not see.
   */
  requireTool(name: string, why: string): void {
    const evaded = this.active.filter((hook) => hook.on.some((event) => TOOL_EVENTS.includes(event)));
    const own = evaded.filter((hook) => hook.scope !== "builtin" && !this.unenforced.includes(hook.id));
    const named = own.find((hook) => hook.guards) ?? own[0];
    if (named) this.#report(name, named.guards, `\`${named.id}\` cannot cover \`${name}\`: ${why}`);
  }

  #report(name: string, isGuard: boolean, gap: string) {
    if (this.unenforced.includes(name)) return;
    const message = `In ${this.framework}, ${gap}.`;
    if (isGuard) throw new PolicyError(`${message} To go on without that, pass unenforced: [${JSON.stringify(name)}].`);
    const said = warned.get(this.hooks) ?? new Set();
    if (!said.has(message)) warn([message]);
    warned.set(this.hooks, said.add(message));
  }
}
