// The policy in the settings of the AI SDK, versions 6 and 7.

import { refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { type Capabilities, Host, type OfferedTool, TOOL_EVENTS, TURN_EVENTS } from "../../host/host.js";
import { textIn } from "../../host/text.js";
import { Turn, unanswered } from "../../host/turn.js";
import { surroundings } from "../../session.js";
import type { AdapterOptions, Args, IdentityOptions } from "../../types.js";
import { requireVersions } from "../versions.js";
import { guardApproval, type ToolApproval } from "./approval.js";
import { answeredIn, kindOf, pastCalls, sessionIn } from "./history.js";
import { guardModel, type Run } from "./model.js";
import type { CallOptions, Message, Model, PrepareStep, StopCondition, Tool } from "./sdk.js";
import { guardStop } from "./stop.js";
import { GuardedTool } from "./tools.js";

/** Functions are given the SDK's options for the first step or for a tool, which have the `messages` and the context. */
export interface AttachOptions extends AdapterOptions, IdentityOptions<Args> {
  /** Marks a subagent, which fires `SubagentStart` and `SubagentStop`. One inside a guarded tool needs no mark. */
  agentId?: string;
}

/** The settings that `attach` reads. */
interface Known {
  tools?: Record<string, Tool>;
  stopWhen?: StopCondition | StopCondition[];
  prepareStep?: PrepareStep;
  experimental_prepareStep?: PrepareStep;
  toolApproval?: ToolApproval;
  abortSignal?: AbortSignal;
}

const CAPABILITIES: Capabilities = {
  name: "the AI SDK",
  events: [...TURN_EVENTS, "AfterModel", "SubagentStart", "SubagentStop"],
  // The program keeps the history, so a prompt that was masked once would come again as it was written.
  lacks: { AfterModel: ["context"], UserPromptSubmit: ["replace"] },
};
const UNPREPARED: Capabilities = {
  name: "the AI SDK without the `prepareStep` that `attach` returns",
  events: TOOL_EVENTS,
};

/** Gives context for the model. */
async function begin(turn: Turn, messages: Message[]): Promise<string[]> {
  const answered = answeredIn(messages);
  // The SDK keeps a rejected call from its tool, so this is the only place to learn of it.
  for (const { call, approved, reason } of answered) {
    if (approved || !call) continue;
    await turn.call(call.toolName, call.input, { toolUseId: call.toolCallId }).resume({ approves: false, reason });
  }
  // The approved calls have run by now, and beginning would clear a halt that one of them has met.
  if (answered.length > 0) turn.throwIfHalted();
  await turn.recall(() => pastCalls(messages));
  const { prompts, isFirst } = unanswered(messages, kindOf);
  const texts = prompts.map(({ content }) => textIn(content));
  return (await turn.begin(texts, isFirst)).context;
}

/** A schema of the SDK's own has its JSON Schema, and a Standard Schema may be able to make one. */
function jsonSchemaOf({ inputSchema }: Tool): unknown {
  const { jsonSchema, "~standard": standard } = Object(inputSchema);
  return jsonSchema ?? standard?.jsonSchema?.input({ target: "draft-07" });
}

/** A run is known by its latest prompt, which is one object throughout. */
const keyOf = (messages: Message[] = []): object =>
  messages.findLast(({ role }) => role === "user") ?? messages[0] ?? {};

/** The SDK looks a name up only after `prepareStep`, where nothing could guard the model. */
async function modelNamed(name: string) {
  return (globalThis.AI_SDK_DEFAULT_PROVIDER ?? (await import("ai")).gateway).languageModel(name);
}

/**
 * The same settings, under the policy: for `generateText`, `streamText` or `new ToolLoopAgent`.
 * `tools`, `stopWhen`, `prepareStep` and `toolApproval` must be among them; others may be spread in afterwards.
 * A refused prompt or model call ends the run with a `Refusal`.
 */
export function attach<const Settings extends object>(
  hooks: Hooks,
  settings: Settings,
  options: AttachOptions = {},
): Settings {
  const { agentId, unenforced } = refuseUnknown(options, ["sessionId", "user", "agentId", "unenforced"]);
  requireVersions("ai");
  const own: Known = settings;
  const host = Host.of(hooks, { ...CAPABILITIES, unenforced });
  // A run is kept by its key and by its list of steps.
  const runs = new WeakMap<object, Run>();

  function turnOf(runtime: Pick<CallOptions, "messages" | "abortSignal">, run?: Run) {
    const madeUp = () => sessionIn(runtime.messages) ?? run?.turn.fields.sessionId;
    const [signal, outer] = [runtime.abortSignal ?? own.abortSignal, surroundings.getStore() ?? run?.outer];
    const turn = Turn.of(host, options, { runtime, madeUp, agentId, signal, outer });
    // The SDK has no way to pass a pause up from inside a tool.
    return { turn, outer, canPause: !(turn.fields.agentId && outer?.callId) };
  }

  let isPrepared = false;
  const requirePrepared = () => void (isPrepared || Host.of(hooks, { ...UNPREPARED, unenforced }));

  const guarded = new Map<string, GuardedTool>();
  const tools = { ...own.tools };
  const offered = Object.entries(tools).flatMap(([name, tool]): OfferedTool[] => {
    // The provider or the client runs a tool that has no `execute`.
    if (!tool.execute) return [{ name, is_hidden: true }];
    const wrapper = new GuardedTool(
      (call) => turnOf(call, runs.get(keyOf(call.messages))),
      name,
      tool,
      requirePrepared,
    );
    guarded.set(name, wrapper);
    tools[name] = wrapper.tool();
    return host.described(name, () => jsonSchemaOf(tool));
  });
  host.offer(offered);

  const prepareStep: PrepareStep = async (step) => {
    isPrepared = true;
    const { initialMessages: messages = step.messages } = step as { initialMessages?: Message[] };
    const isFirst = step.stepNumber === 0;
    let run = isFirst ? undefined : runs.get(keyOf(messages));
    if (!run) {
      const { turn, outer } = turnOf(step);
      run = { turn, outer, context: isFirst ? await begin(turn, messages) : [], sendBacks: [] };
    }
    runs.set(keyOf(messages), run).set(step.steps, run);
    const prepared = await (own.prepareStep ?? own.experimental_prepareStep)?.(step);
    // The tools are given these messages, if there are any.
    runs.set(keyOf(prepared?.messages ?? step.messages), run);
    const model = prepared?.model ?? step.model;
    return {
      ...prepared,
      model: guardModel((typeof model === "string" ? await modelNamed(model) : model) as Model, run),
    };
  };

  // Version 7 overlaps steps only under conditions that it knows, so an empty policy leaves them be.
  const stopWhen = CAPABILITIES.events.some((event) => hooks.hears(event)) && own.stopWhen;
  return {
    ...settings,
    ...(stopWhen && { stopWhen: guardStop(stopWhen, (steps) => runs.get(steps)) }),
    ...(own.tools && { tools }),
    ...(own.toolApproval && { toolApproval: guardApproval(own.toolApproval, guarded) }),
    prepareStep,
  };
}
