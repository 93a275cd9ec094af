// The input processor, which reports the prompt, and puts the policy around each step's model and tools.

import { HooklineError, Refusal } from "../../errors.js";
import type { Host, OfferedTool } from "../../host/host.js";
import { textIn } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import { guardStreams, type Run } from "../ai/model.js";
import type { Model } from "../ai/sdk.js";
import { pastCalls } from "./history.js";
import type { InputProcessor, Message, ProcessInputArgs, RequestContext, Tool } from "./sdk.js";
import { guardTool } from "./tools.js";

export type TurnOf = (
  given: { requestContext?: RequestContext; abortSignal?: AbortSignal },
  messages: readonly Message[],
  earlier?: Turn,
) => Turn;

const MODEL_EVENTS = ["BeforeModel", "AfterModel", "Stop", "SubagentStop"] as const;

const guardedModels = new WeakSet<object>();

/** Mastra's way to end a run is a tripwire. */
async function orAbort<T>({ abort }: Pick<ProcessInputArgs, "abort">, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof Refusal) abort(error.message);
    throw error;
  }
}

/** The first prompt takes the one text that stands for them all. */
function mask(prompts: Message[], text: string): void {
  for (const [at, { content }] of prompts.entries()) {
    const own = at === 0 ? text : "";
    content.parts = [{ type: "text", text: own }, ...content.parts.filter(({ type }) => type !== "text")];
    if (content.content !== undefined) content.content = own;
  }
}

export function offered(host: Host, tools: Record<string, unknown>): OfferedTool[] {
  return Object.entries(tools as Record<string, Tool>).flatMap(([name, tool]) =>
    // The provider or the client runs a tool that has no `execute`.
    tool.execute ? host.described(name, () => Object(tool.parameters).jsonSchema) : [{ name, is_hidden: true }],
  );
}

export function processor(host: Host, turnOf: TurnOf): InputProcessor {
  const runs = new WeakMap<object, Run>();

  function start(state: object, turn: Turn, context: string[]): Run {
    const run = { turn, outer: undefined, context, sendBacks: [] };
    runs.set(state, run);
    return run;
  }

  return {
    id: "hookline",

    processInput: (args) =>
      orAbort(args, async () => {
        const { messageList, state } = args;
        const [all, fresh] = [messageList.get.all.db(), messageList.get.input.db()];
        const turn = turnOf(args, all);
        await turn.recall(() => pastCalls(all));
        // A program that keeps the history passes it all as input, and may end it with the start of an answer.
        const end = fresh.findLastIndex(({ role }) => role !== "assistant") + 1;
        const latest = fresh.slice(fresh.slice(0, end).findLastIndex(({ role }) => role === "assistant") + 1, end);
        const prompts = latest.filter(({ role }) => role !== "system");
        const isFirst = !all.some((it) => it.role === "assistant" && !fresh.slice(end).includes(it));
        const texts = prompts.map(({ content }) => textIn(content.parts));
        const { context, masked } = await turn.begin(texts, isFirst);
        if (masked !== null) mask(prompts, masked);
        start(state, turn, context);
        return messageList;
      }),

    processInputStep: (args) =>
      orAbort(args, async () => {
        const known = runs.get(args.state);
        const turn = known?.turn ?? turnOf(args, args.messageList.get.all.db());
        // A resumed run has made its calls by now, and beginning would clear a halt that one of them has met.
        turn.throwIfHalted();
        const run = known ?? start(args.state, turn, (await turn.begin([], false)).context);
        const { tools = {} } = args;
        host.offer(offered(host, tools));
        const guarded = Object.entries(tools as Record<string, Tool>).map(([name, tool]) => [
          name,
          tool.execute ? guardTool(name, tool, (call) => turnOf(call, call.getMessages?.() ?? [], turn)) : tool,
        ]);
        const model = guardStreams(args.model as object as Model, run) as object as typeof args.model;
        guardedModels.add(model);
        return { model, tools: Object.fromEntries(guarded) };
      }),

    processLLMRequest({ model }) {
      if (guardedModels.has(model) || !MODEL_EVENTS.some((event) => host.hasHookOn(event))) return;
      throw new HooklineError("`prepareStep` has replaced the model that hookline guards. Do so in an input processor");
    },
  };
}
