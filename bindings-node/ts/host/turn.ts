// The events of an agent's turn other than its tool calls.

import { addon, parse, type Slot } from "../addon.js";
import { blankVerdict } from "../engine.js";
import { Denied, Refusal } from "../errors.js";
import { type Surroundings, surroundings } from "../session.js";
import type { Args, CallInfo, EventName, Fields, IdentityOptions } from "../types.js";
import { withValue } from "../values/tape.js";
import { ToolCall } from "./call.js";
import { type Decision, goesOn, passes, refusal } from "./decision.js";
import type { Host } from "./host.js";

/** `words` are the model's, with no tool call. `work` is a tool call or its result. */
export type MessageKind = "prompt" | "words" | "work" | "other";

export interface PastCall {
  name: string;
  args: unknown;
  result: unknown;
}

export interface ModelRequest<Message> {
  system?: string | undefined;
  messages: Message[];
}

/** What a framework knows of a run. */
export interface RunInfo<Runtime> {
  /** What the functions among the options are given. */
  runtime: Runtime;
  /** The framework's own id for the conversation. */
  conversation?: string | undefined;
  /** The session that hookline has made up earlier for a conversation that has no id. */
  madeUp?: (() => string | undefined) | undefined;
  agentId?: string | undefined;
  signal?: AbortSignal | undefined;
  /** The surroundings in which the run began, where the framework may have left them since. */
  outer?: Surroundings | undefined;
}

/** A session that was noted in a history. A client may have written that, so it cannot name a session of the program's. */
export function madeUpSession(noted: unknown): string | undefined {
  return typeof noted === "string" && /^run-[0-9a-f]{16}$/.test(noted) ? noted : undefined;
}

/** An option's value. */
export function optionValue<Value, Given extends unknown[]>(
  option: Value | ((...given: Given) => Value),
  ...given: Given
): Value {
  return typeof option === "function" ? (option as (...given: Given) => Value)(...given) : option;
}

/** The end of a conversation that no model has answered yet. A prefill is an answer that the caller has begun. */
export function unanswered<M>(
  messages: M[],
  kindOf: (message: M) => MessageKind,
): { prompts: M[]; prefill: M[]; isFirst: boolean } {
  const { prompts, prefill, is_first } = parse(withValue(messages.map(kindOf), addon.unanswered));
  const at = (positions: number[]) => positions.map((position) => messages[position] as M);
  return { prompts: at(prompts), prefill: at(prefill), isFirst: is_first };
}

export class Turn {
  private constructor(
    readonly host: Host,
    /** They go on every event. With `agentId`, the turn is a subagent's. */
    readonly fields: Fields & { sessionId: string },
    /** Whether the session is one that hookline has made up, and that the adapter must keep with the conversation. */
    readonly isAnonymous: boolean,
    private readonly userOf: (call?: CallInfo) => Fields["user"],
  ) {}

  static of<Runtime>(host: Host, options: IdentityOptions<Runtime>, run: RunInfo<Runtime>): Turn {
    const outer = run.outer ?? surroundings.getStore();
    const parent = outer?.callId === undefined ? undefined : outer.sessionId;
    const named = optionValue(options.sessionId, run.runtime) || parent || run.conversation || outer?.sessionId;
    const sessionId = named || run.madeUp?.() || addon.newSessionId();
    const agentId = run.agentId ?? (sessionId === parent ? outer?.callId : undefined);
    const userOf = (call?: CallInfo) => optionValue(options.user, run.runtime, call) ?? outer?.user;
    return new Turn(host, { sessionId, agentId, signal: run.signal }, !named, userOf);
  }

  withSignal(signal: AbortSignal | undefined): Turn {
    return new Turn(this.host, { ...this.fields, signal }, this.isAnonymous, this.userOf);
  }

  /** If the call cannot pause the run, the model is told any ticket. */
  call(toolName: string, args: unknown, fields: Fields, canPause = true): ToolCall {
    const user = this.userOf({ toolName, args: args as Args });
    return new ToolCall(this.host, toolName, args, { ...this.fields, user, ...fields }, canPause);
  }

  #given(name: EventName, fields: Fields) {
    return { name, fields: { ...this.fields, user: this.userOf(), ...fields } };
  }

  #report(name: EventName, fields: Fields): Promise<Decision> {
    const [{ host }, given] = [this, this.#given(name, fields)];
    return host.decide((slot) => host.engine.send(given, (event) => host.native.report(slot, event)), given);
  }

  /** Arms the guards that the conversation's earlier calls have armed, if this process has not seen those calls. */
  async recall(history: () => PastCall[] | Promise<PastCall[]>): Promise<void> {
    const { engine, native } = this.host;
    if (this.fields.agentId || !native.wantsHistory(this.fields.sessionId)) return;
    const calls = await history();
    const start = (slot: Slot) =>
      engine.send(this.#given("SessionStart", {}), (turn) =>
        withValue(calls, (tape) => native.recall(slot, turn, tape)),
      );
    await engine.perform(start, this.fields.signal);
  }

  /**
   * Gives context for the model and, if a hook has masked the prompts, the one text that is to stand for them all.
   * It throws a `Refusal` if the model is not to read them.
   */
  async begin(prompts: string[], isFirst: boolean): Promise<{ context: string[]; masked: string | null }> {
    const { host } = this;
    const given = this.#given("UserPromptSubmit", { prompt: prompts.length > 0 ? prompts.join("\n") : undefined });
    const decision = await host.decide(
      (slot) => host.engine.send(given, (turn) => host.native.begin(slot, turn, isFirst)),
      given,
    );
    if (!passes(decision)) throw refusal(decision);
    return { context: decision.context, masked: decision.text };
  }

  /** Throws `Denied` if a hook has ended the run. */
  throwIfHalted(): void {
    const reason = this.host.native.haltOf(this.fields.sessionId);
    if (reason !== null) throw new Denied({ ...blankVerdict(null), action: "deny", allowed: false, reason });
  }

  /** Whether a hook is to be shown the next request. It throws `Denied` if a hook has ended the run. */
  showsRequest(): boolean {
    this.throwIfHalted();
    return this.host.hooks.hears("BeforeModel");
  }

  /** Throws a `Refusal` if the request is not to be made. Any `reply` stands for the model's. */
  async beforeModel<M>(request: ModelRequest<M>): Promise<ModelRequest<M> & { context: string[]; reply?: string }> {
    const decision = await this.#report("BeforeModel", { args: request });
    if (decision.ruling === "synthesize") return { ...request, context: [], reply: decision.text ?? "" };
    if (!goesOn(decision)) throw refusal(decision);
    const { system = request.system, messages } = decision.args as ModelRequest<M>;
    if (!Array.isArray(messages)) throw new TypeError("a hook's rewrite of a model request needs `messages`");
    return { system, messages, context: decision.context };
  }

  /** Gives the text to go on with, or throws `Denied` if the answer is withheld. */
  async afterModel(text: string): Promise<string> {
    this.fields.signal?.throwIfAborted();
    if (!this.host.hooks.hears("AfterModel")) return text;
    const decision = await this.#report("AfterModel", { result: text });
    if (!passes(decision)) throw refusal(decision);
    return decision.text ?? text;
  }

  /** Gives the reason why the agent must go back to work, if it must. It throws if a hook holds the stop. */
  async stop(lastAssistantMessage: string, stopHookActive: boolean): Promise<string | undefined> {
    const decision = await this.#report("Stop", { lastAssistantMessage, stopHookActive });
    if (decision.ticket !== null) throw refusal(decision);
    return decision.ruling === "refuse" ? (decision.text ?? "") : undefined;
  }

  /** Tells `onError` what went wrong, and throws it on. */
  async fail(error: unknown): Promise<never> {
    if (!this.fields.signal?.aborted && !(error instanceof Refusal)) await this.#report("Error", { error });
    throw error;
  }
}
