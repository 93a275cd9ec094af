// A framework under a policy. The host layer in the core decides; this moves values to it and back.

import { addon, type Deciding, type NativeHost, type Slot } from "../addon.js";
import { finish, type Replacements } from "../driver.js";
import { type Engine, engineOf } from "../engine.js";
import { typed } from "../errors.js";
import { argsIn, type Given } from "../events.js";
import type { Hooks } from "../hooks.js";
import type { EventName } from "../types.js";
import { withValue } from "../values/tape.js";
import { blankDecision, type Decision } from "./decision.js";

/** What an adapter says of its framework, as `Capabilities` in the core reads it. */
export interface Capabilities {
  name: string;
  events: EventName[];
  lacks?: { [Event in EventName]?: ("pause" | "rewrite" | "synthesize" | "replace" | "context")[] };
  unenforced?: readonly string[] | undefined;
  is_guard?: boolean;
}

export interface OfferedTool {
  name: string;
  /** The JSON Schema of its arguments. */
  schema?: unknown;
  is_hidden?: boolean;
}

export const TOOL_EVENTS: EventName[] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
export const TURN_EVENTS: EventName[] = [...TOOL_EVENTS, "SessionStart", "UserPromptSubmit", "BeforeModel", "Stop"];

const hosts = new WeakMap<Hooks, Map<string, Host>>();

export class Host {
  readonly engine: Engine;
  readonly native: NativeHost;
  readonly #offered = new Set<string>();

  private constructor(
    readonly hooks: Hooks,
    capabilities: Capabilities,
  ) {
    this.engine = engineOf(hooks);
    this.native = withValue(capabilities, (tape) => new addon.Host(this.engine.handle, tape));
  }

  /**
   * Throws if the framework cannot enforce a guard. Programs attach for each request, and what a host remembers of its
   * sessions must outlast that, so the same capabilities give the same host.
   */
  static of(hooks: Hooks, capabilities: Capabilities): Host {
    const [known, key] = [hosts.get(hooks) ?? new Map<string, Host>(), JSON.stringify(capabilities)];
    typed(() => known.get(key)?.native.checkHooks());
    const host = known.get(key) ?? new Host(hooks, capabilities);
    hosts.set(hooks, known.set(key, host));
    host.engine.warn();
    return host;
  }

  /** The tool, unless it has been offered before. Making a schema can be slow, and some have no JSON form. */
  described(name: string, schemaOf: () => unknown): OfferedTool[] {
    if (this.#offered.has(name)) return [];
    try {
      return [{ name, schema: JSON.parse(JSON.stringify(schemaOf() ?? null)) }];
    } catch {
      return [{ name }];
    }
  }

  /** Throws if guards would never see the calls of one of these tools, and warns of rules that fit none. */
  offer(tools: OfferedTool[]): void {
    if (tools.length === 0) return;
    withValue(tools, (tape) => this.native.offer(tape));
    for (const { name, is_hidden } of tools) if (!is_hidden) this.#offered.add(name);
    this.engine.warn();
  }

  /** Whether a hook, and not just an observer, is on this event. */
  hasHookOn(event: EventName): boolean {
    return (
      this.hooks.hears(event) && this.hooks.list().some(({ on, state }) => state !== "disabled" && on.includes(event))
    );
  }

  /** A decision as the addon gives it, with the host's own values. */
  decision(decision: Decision | null, given: Given, replaced?: Replacements): Decision {
    return decision ? this.engine.restored(decision, given, replaced) : blankDecision(argsIn(given));
  }

  /** An agent takes only JSON from a hook, so the values in callbacks' answers are not restored. */
  async decide(start: (slot: Slot) => Deciding, given: Given): Promise<Decision> {
    const signal = given.fields?.signal as AbortSignal | undefined;
    signal?.throwIfAborted();
    const started = this.engine.drive(start, (decision) => this.decision(decision, given));
    return finish(started, signal);
  }
}
