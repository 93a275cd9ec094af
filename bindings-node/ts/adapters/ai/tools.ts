// The policy around the tools of the AI SDK.

import { ToolError } from "../../errors.js";
import type { ToolCall } from "../../host/call.js";
import { goesOn, isError, type Outcome, skipped } from "../../host/decision.js";
import { failure, type Parser } from "../../host/schema.js";
import { textOf, withContext } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import { hasMethod, kindOf } from "../../values/read.js";
import { answeredIn, pastCalls } from "./history.js";
import type { CallOptions, Execute, ModelOutput, ToModelOutput, Tool } from "./sdk.js";

type Standard = Extract<Tool["inputSchema"], { "~standard": unknown }>;

function parserOf({ inputSchema }: Tool): Parser {
  const schema = typeof inputSchema === "function" && !("~standard" in inputSchema) ? inputSchema() : inputSchema;
  return async (args) => {
    if ("~standard" in schema) {
      const result = await (schema as Standard)["~standard"].validate(args);
      return result.issues ? failure(result) : { value: result.value, issues: [] };
    }
    const result = (await schema.validate?.(args)) ?? { success: true, value: args };
    return result.success ? { value: result.value, issues: [] } : failure(result.error);
  };
}

/** Whether every text in what a tool's `toModelOutput` has made is in the result, which hooks have read. */
function isExcerpt(made: unknown, result: unknown): boolean {
  try {
    const json = JSON.stringify(result) ?? "";
    const isRead = (value: unknown): boolean => {
      if (typeof value === "string") return value === json || json.includes(JSON.stringify(value).slice(1, -1));
      return Object.entries(value ?? {}).every(
        ([name, field]) => (name === "type" && field === "text") || isRead(field),
      );
    };
    return isRead(JSON.parse(JSON.stringify(made)));
  } catch {
    return false;
  }
}

function resultOf(outcome: Outcome): unknown {
  const { result, context } = outcome;
  if (!isError(outcome)) return result;
  throw context.length > 0 ? new ToolError(withContext(textOf(result), context)) : result;
}

const asText = ({ type }: ModelOutput, value: string): ModelOutput => ({
  type: type.startsWith("error") ? "error-text" : "text",
  value,
});

/** A generator's code runs when an item is asked for, so each asking enters the call's session. */
function entered(call: ToolCall, items: AsyncIterable<unknown>): AsyncIterable<unknown> {
  const own = items[Symbol.asyncIterator]();
  return {
    [Symbol.asyncIterator]: () => ({ next: () => call.enter(() => own.next()), return: own.return?.bind(own) }),
  };
}

export class GuardedTool {
  // The SDK hands one input object to each stage of a call, so these need no clearing.
  readonly #calls = new WeakMap<object, ToolCall>();
  readonly #outcomes = new WeakMap<object, { call: ToolCall; outcome: Outcome; shown?: Promise<ModelOutput> }>();

  /** `own` is the tool as the user wrote it. */
  constructor(
    private readonly turnOf: (options: CallOptions) => { turn: Turn; canPause: boolean },
    private readonly name: string,
    private readonly own: Tool,
    private readonly onNewCall: () => void,
  ) {}

  /** What the SDK is given. */
  tool(): Tool {
    const { own } = this;
    const isStream = kindOf(Object(own.execute)) === "AsyncGeneratorFunction";
    const guarded: Pick<Tool, "needsApproval" | "execute" | "toModelOutput"> = {
      needsApproval: (input, options) =>
        this.pauses(input, options, (args) =>
          typeof own.needsApproval === "function" ? own.needsApproval(args, options) : own.needsApproval,
        ),
      execute: (isStream ? this.#stream : this.#execute).bind(this),
      toModelOutput: (options) => this.#toModelOutput(options),
    };
    return { ...own, ...guarded } as Tool;
  }

  async #call(input: unknown, options: CallOptions): Promise<ToolCall> {
    const known = this.#calls.get(Object(input));
    if (known && known.fields.toolUseId === options.toolCallId) return known;
    const { turn, canPause } = this.turnOf(options);
    // An approved call runs before the run's first step.
    await turn.recall(() => pastCalls(options.messages));
    const fresh = turn.call(this.name, input, { toolUseId: options.toolCallId }, canPause);
    this.#calls.set(Object(input), fresh);
    return fresh;
  }

  #isApproved({ toolCallId, messages }: CallOptions): boolean {
    return answeredIn(messages).some(({ call, approved }) => approved && call?.toolCallId === toolCallId);
  }

  /** Whether the SDK is to pause, given what the user's own settings say of the final arguments. */
  async pauses(input: unknown, options: CallOptions, hostAsks: (args: unknown) => unknown): Promise<boolean> {
    // On resuming, the SDK drops an approval that the tool says it does not need.
    if (this.#isApproved(options)) return true;
    this.onNewCall();
    const waits = await (await this.#call(input, options)).pauses(hostAsks);
    if (waits) this.#calls.delete(Object(input));
    return waits;
  }

  async #execute(...given: Parameters<Execute>): Promise<unknown> {
    let last: unknown;
    for await (last of this.#stream(...given));
    return last;
  }

  /** The SDK takes the last value as the result, and shows the model no other. */
  async *#stream(...[input, options]: Parameters<Execute>): AsyncGenerator<unknown, void, undefined> {
    const call = await this.#call(input, options);
    this.#calls.delete(Object(input));
    await (this.#isApproved(options) ? call.resume({ approves: true }) : call.decide());
    let outcome: Outcome | undefined;
    let last: unknown;
    let isShown = false;
    try {
      const decision = await call.confirm(parserOf(this.own));
      if (goesOn(decision)) {
        const output = call.enter(() => this.own.execute?.(decision.args, options));
        if (!hasMethod(output, Symbol.asyncIterator)) last = await output;
        else {
          for await (last of entered(call, output as AsyncIterable<unknown>)) {
            // Any value may be the last, and none may be shown unread by a hook.
            isShown = !call.host.native.readsResult(this.name);
            if (isShown) yield last;
          }
        }
      } else outcome = skipped(decision);
    } catch (error) {
      return yield resultOf(await call.finish("failed", error));
    }
    outcome ??= await call.finish("succeeded", last);
    this.#outcomes.set(Object(input), { call, outcome });
    const result = resultOf(outcome);
    if (!isShown || result !== last) yield result;
  }

  /** What the tool's own `toModelOutput` has made. Hooks are shown that too, if it has text that they have not read. */
  async #review(call: ToolCall, making: ReturnType<ToModelOutput>, output: unknown): Promise<ModelOutput> {
    const made = await making;
    if (!("value" in made) || !call.host.native.readsResult(this.name) || isExcerpt(made.value, output)) return made;
    const { status, isReplaced, result } = await call.finish("succeeded", made.value);
    if (status === "refused") return { type: "error-text", value: textOf(result) };
    if (!isReplaced) return made;
    const fits = made.type === "content" ? Array.isArray(result) : made.type.endsWith("json");
    return fits ? ({ ...made, value: result } as ModelOutput) : { ...made, ...asText(made, textOf(result)) };
  }

  /** Context goes only to the model, so that the program's result keeps its type. */
  async #toModelOutput(options: Parameters<ToModelOutput>[0]): Promise<ModelOutput> {
    const { own } = this;
    const kept = this.#outcomes.get(Object(options.input));
    const { status, context = [] } = kept?.outcome ?? {};
    let shown = {
      type: typeof options.output === "string" ? "text" : "json",
      value: options.output ?? null,
    } as ModelOutput;
    if (own.toModelOutput && status !== "synthesized") {
      // The SDK may ask more than once.
      if (kept) kept.shown ??= this.#review(kept.call, own.toModelOutput(options), options.output);
      shown = await (kept?.shown ?? own.toModelOutput(options));
    }
    if (context.length === 0 || !("value" in shown)) return shown;
    if (shown.type === "content")
      return { ...shown, value: [...shown.value, { type: "text", text: withContext("", context) }] };
    return { ...shown, ...asText(shown, withContext(textOf(shown.value), context)) };
  }
}
