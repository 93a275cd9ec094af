// The events of an agent's turn other than its tool calls, as every adapter fires them.

import { FOR_AGENT } from "../engine.js";
import { refusal, warn } from "../errors.js";
import type { Hooks } from "../hooks.js";
import type { EventFields, EventName, Fields } from "../types.js";
import { AgentCall, textOf } from "./call.js";

export type Kind = "prompt" | "words" | "work" | "other";
export interface ModelRequest<M> {
  system?: string | undefined;
  messages: M[];
}

const begun = new WeakMap<Hooks, Set<string>>();
const REMEMBERED_SESSIONS = 10_000;

export class Turn {
  /** Whether a held call can pause it. If not, the model is told the ticket. */
  canPause = true;

  constructor(
    readonly hooks: Hooks,
    readonly fields: Fields,
  ) {
    Object.assign(fields, { [FOR_AGENT]: true }); // a copy would fix a getter at its first value
  }

  call(toolName: string, args: unknown, fields: Fields): AgentCall {
    const call = new AgentCall(this.hooks, toolName, args, { ...this.fields, ...fields });
    call.canPause = this.canPause;
    return call;
  }

  async #pass(event: EventName, fields: EventFields) {
    const verdict = await this.hooks.emit(event, { ...this.fields, ...fields });
    if (!verdict.allowed && verdict.action !== "synthesize") throw refusal(verdict);
    return verdict;
  }

  /**
   * Throws a `Refusal` if the agent is not to read the prompt.
   */
  async begin(prompt: string, isFirst: boolean): Promise<string[]> {
    // A parent's words are no prompt: they must not reset budgets or lift a person's rejections.
    if (this.fields.agentId) return (await this.#pass("SubagentStart", { prompt })).context;
    const opening = await this.#open(isFirst);
    return [...opening, ...(await this.#pass("UserPromptSubmit", { prompt })).context];
  }

  async #open(isFirst: boolean) {
    const id = this.fields.sessionId ?? "";
    const sessions = begun.get(this.hooks) ?? new Set();
    begun.set(this.hooks, sessions);
    if (sessions.has(id) && !(id === "" && isFirst)) return [];
    const { context } = await this.#pass("SessionStart", { source: isFirst ? "startup" : "resume" });
    if (sessions.add(id).size > REMEMBERED_SESSIONS) sessions.delete(sessions.values().next().value ?? "");
    return context;
  }

  /**
   * Throws `Denied` if the request is not to be made.
   */
  async beforeModel<M>(
    request: ModelRequest<M>,
  ): Promise<ModelRequest<M> & { context: string[]; reply: string | undefined }> {
    if (!this.hooks.hears("BeforeModel")) return { ...request, context: [], reply: undefined };
    const { action, args, result, context } = await this.#pass("BeforeModel", { args: request });
    if (!Array.isArray(args.messages)) throw new TypeError("a hook's rewrite of a model request needs `messages`");
    return {
      system: args.system ?? request.system,
      messages: args.messages,
      context,
      reply: action === "synthesize" ? textOf(result) : undefined,
    };
  }

  /**
   * Throws `Denied` if the answer is withheld.
   */
  async afterModel(text: string): Promise<string> {
    const { action, result } = await this.#pass("AfterModel", { result: text });
    return action === "modify" ? textOf(result) : text;
  }

  async stop(lastAssistantMessage: string, stopHookActive: boolean): Promise<string | undefined> {
    const event = this.fields.agentId ? "SubagentStop" : "Stop";
    const verdict = await this.hooks.emit(event, { ...this.fields, lastAssistantMessage, stopHookActive });
    if (verdict.ticket !== null) warn([`a stop cannot pause, so ticket ${verdict.ticket} holds nothing`]);
    return verdict.action === "deny" ? (verdict.reason ?? "") : undefined;
  }

  /**
   * Tells `onError` what went wrong, and throws it on.
   */
  async fail(error: unknown): Promise<never> {
    if (!this.fields.signal?.aborted) await this.hooks.emit("Error", { ...this.fields, error });
    throw error;
  }
}

/**
 * The text of a message's content, which every framework gives as a string or as parts.
 */
export function textIn(content: string | readonly { type?: unknown; text?: unknown }[] = ""): string {
  if (typeof content === "string") return content;
  return content
    .flatMap(({ type, text }) => (text !== undefined && String(type).endsWith("text") ? [text] : []))
    .join("\n");
}

/**
 * The end of a conversation that no model has answered yet.
 */
export function unanswered<M>(
  messages: M[],
  kindOf: (message: M) => Kind,
): { prompts: M[]; prefill: M[]; isFirst: boolean } {
  const kinds = messages.map(kindOf);
  const end = kinds.findLastIndex((kind) => kind === "prompt" || kind === "work") + 1;
  const start = kinds.findLastIndex((kind, at) => at < end && (kind === "words" || kind === "work")) + 1;
  return {
    prompts: messages.filter((_, at) => at >= start && kinds[at] === "prompt"),
    prefill: messages.filter((_, at) => at >= end && kinds[at] === "words"),
    isFirst: start === 0,
  };
}
