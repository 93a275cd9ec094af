// The policy around a model of the AI SDK. The SDK ends a run at the first answer without a tool call, so sending the
// agent back means asking the model again, here, before the SDK sees that answer end.

import { HooklineError } from "../../errors.js";
import { textIn, withContext } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import type { Surroundings } from "../../session.js";
import type { Fields } from "../../values/read.js";
import type { Generated, Model, Params, Part, Streaming } from "./sdk.js";

export interface Run {
  turn: Turn;
  outer: Surroundings | undefined;
  /** The context for the prompt. The SDK's history has no place for it, nor for send-backs. */
  context: string[];
  /** Each send-back, with the answer that it refused and the number of the SDK's messages that came before. */
  sendBacks: { at?: number; answer?: string; reason: string }[];
}

type Finish = Pick<Generated, "finishReason" | "usage">;

const FINISHED: Finish = {
  finishReason: { unified: "stop", raw: undefined },
  usage: {
    inputTokens: { total: 0, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
    outputTokens: { total: 0, text: undefined, reasoning: undefined },
  },
};

function message(role: "user" | "assistant", text: string): Params["prompt"][number] {
  return { role, content: [{ type: "text", text }] };
}

function exchange({ answer, reason }: Run["sendBacks"][number]): Params["prompt"] {
  return [...(answer ? [message("assistant", answer)] : []), message("user", reason)];
}

const textParts = (delta: string, id = "hookline"): Part[] => [
  { type: "text-start", id },
  { type: "text-delta", id, delta },
  { type: "text-end", id },
];

function addUsage(earlier: unknown, later: unknown): unknown {
  if (typeof earlier === "number") return earlier + Number(later ?? 0);
  if (typeof earlier !== "object" || earlier === null) return later;
  const [first, second]: Fields[] = [Object(earlier), Object(later)];
  return Object.fromEntries(
    Object.keys({ ...first, ...second }).map((key) => [key, addUsage(first?.[key], second?.[key])]),
  );
}

/** One step of a run: a request, and any more that send-backs add. */
class Step {
  readonly turn: Turn;
  readonly prompt: Params["prompt"];
  /** The sum for the answers so far. */
  usage: Finish["usage"] | undefined;

  constructor(
    readonly run: Run,
    readonly params: Params,
  ) {
    this.turn = run.turn.withSignal(params.abortSignal);
    this.prompt = [...params.prompt];
    const promptEnd = this.prompt.findLastIndex(({ role }) => role === "user") + 1;
    for (const sendBack of run.sendBacks.toReversed()) {
      sendBack.at ??= params.prompt.length;
      // If `prepareStep` has dropped messages, the place may now be between a call and its result.
      let at = Math.max(sendBack.at, promptEnd);
      while (this.prompt[at]?.role === "tool") at++;
      this.prompt.splice(at, 0, ...exchange(sendBack));
    }
    if (run.context.length > 0) this.prompt.splice(promptEnd, 0, message("user", withContext("", run.context)));
  }

  /** Whether a streamed answer must be whole before any of it is shown. Two answers in one stream would be no JSON. */
  buffers(): boolean {
    const { host, fields } = this.turn;
    const isJson = this.params.responseFormat?.type === "json";
    return host.hasHookOn("AfterModel") || (isJson && host.hasHookOn(fields.agentId ? "SubagentStop" : "Stop"));
  }

  /** The SDK keeps a call's metadata in the history, so a resumed run finds there the session that was made up. */
  noted<P extends Part | Generated["content"][number]>(part: P): P {
    if (part.type !== "tool-call" || !this.turn.isAnonymous) return part;
    return {
      ...part,
      providerMetadata: { ...part.providerMetadata, hookline: { session: this.turn.fields.sessionId } },
    };
  }

  async request<T>(send: (params: Params) => PromiseLike<T>, standIn: (reply: string) => T): Promise<T> {
    let prompt = [...this.prompt];
    if (this.turn.showsRequest()) {
      const { messages, context, reply } = await this.turn.beforeModel({ messages: this.prompt });
      if (reply !== undefined) return standIn(reply);
      prompt = context.length > 0 ? [...messages, message("user", withContext("", context))] : [...messages];
    }
    try {
      return await send({ ...this.params, prompt });
    } catch (error) {
      return this.turn.fail(error);
    }
  }

  async isSentBack(text: string, parts: (Part | Generated["content"][number])[], finish?: Finish): Promise<boolean> {
    const { run } = this;
    this.usage = addUsage(this.usage, finish?.usage) as Finish["usage"];
    const goesOn = parts.some(
      (part) => part.type === "tool-approval-request" || (part.type === "tool-call" && !part.providerExecuted),
    );
    // Before version 3 of the specification, the reason was a plain text.
    if (goesOn || (finish?.finishReason?.unified ?? finish?.finishReason) !== "stop") return false;
    const reason = await this.turn.stop(text, run.sendBacks.length > 0);
    if (reason === undefined) return false;
    const sendBack = { at: this.params.prompt.length, answer: text, reason };
    run.sendBacks.push(sendBack);
    this.prompt.push(...exchange(sendBack));
    return true;
  }
}

async function generate(model: Model, step: Step): Promise<Generated> {
  const standIn = (text: string): Generated => ({ ...FINISHED, content: [{ type: "text", text }], warnings: [] });
  for (;;) {
    const result = await step.request((params) => model.doGenerate(params), standIn);
    const said = textIn(result.content);
    const text = await step.turn.afterModel(said);
    const others = result.content.filter((part) => part.type !== "text");
    if (await step.isSentBack(text, others, result)) continue;
    const content: Generated["content"] = text === said ? result.content : [{ type: "text", text }, ...others];
    return { ...result, content: content.map((part) => step.noted(part)), usage: step.usage ?? result.usage };
  }
}

async function* relay(
  first: Streaming,
  request: () => Promise<Streaming>,
  step: Step,
  buffers: boolean,
): AsyncGenerator<Part> {
  const { turn } = step;
  for (let answer = first; ; answer = await request()) {
    const parts: Part[] = [];
    let finish: Extract<Part, { type: "finish" }> | undefined;
    for await (const given of answer.stream) {
      const part = step.noted(given);
      if (part.type === "error") await turn.fail(part.error).catch(() => {});
      if (part.type === "finish") finish = part;
      else parts.push(part);
      if (!buffers && part !== finish) yield part;
    }
    const said = parts.map((part) => (part.type === "text-delta" ? part.delta : "")).join("");
    const text = await turn.afterModel(said);
    if (!parts.some(({ type }) => type === "error") && (await step.isSentBack(text, parts, finish))) continue;
    if (buffers && text === said) yield* parts;
    else if (buffers)
      yield* [...parts.filter(({ type }) => !type.startsWith("text-") && type !== "raw"), ...textParts(text)];
    if (finish) yield { ...finish, usage: step.usage ?? finish.usage };
    return;
  }
}

async function stream(send: Model["doStream"], step: Step, buffers = step.buffers()): Promise<Streaming> {
  const standIn = (text: string) => ({
    stream: ReadableStream.from<Part>([...textParts(text), { type: "finish", ...FINISHED }]),
  });
  const request = () => step.request<Streaming>(send, standIn);
  const first = await request();
  return { ...first, stream: ReadableStream.from(relay(first, request, step, buffers)) };
}

/** `wrapLanguageModel` would do, but it is tied to one version of the SDK, and a program may have two. */
function withCalls(model: Model, calls: Partial<Model>): Model {
  return new Proxy(model, {
    get(_, name: keyof Model | "constructor") {
      const value = (Object.hasOwn(calls, name) ? calls : model)[name];
      // A method can read its class's private fields only on the model itself.
      return typeof value === "function" && name !== "constructor" ? value.bind(model) : value;
    },
  });
}

export function guardModel(model: Model, run: Run): Model {
  // Older models say in another way why they finished, so a stop would go unnoticed.
  if (String(model.specificationVersion) < "v3") {
    throw new HooklineError(`the model \`${model.modelId}\` is made for AI SDK 5. Upgrade \`ai\` and its provider.`);
  }
  return withCalls(model, {
    doGenerate: (params) => generate(model, new Step(run, params)),
    doStream: (params) => stream((it) => model.doStream(it), new Step(run, params)),
  });
}

/** For Mastra's models, whose `doGenerate` gives a stream too. */
export function guardStreams(model: Model, run: Run): Model {
  const whole = (params: Params) => model.doGenerate(params) as object as Promise<Streaming>;
  return withCalls(model, {
    doGenerate: (params) => stream(whole, new Step(run, params), true) as object as Promise<Generated>,
    doStream: (params) => stream((it) => model.doStream(it), new Step(run, params)),
  });
}
