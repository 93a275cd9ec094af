// The policy in the settings of the AI SDK, versions 6 and 7.

import { refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { Coverage } from "../../host/coverage.js";
import { type Kind, Turn, textIn, unanswered } from "../../host/turn.js";
import type { AdapterOptions } from "../../types.js";
import { requireVersions } from "../versions.js";
import { guardApproval, type ToolApproval } from "./approval.js";
import { guardModel, type Run } from "./model.js";
import type { Message, Model, PrepareStep, StopCondition, Tool } from "./sdk.js";
import { guardStop } from "./stop.js";
import { answeredIn, GuardedTool } from "./tools.js";

export interface AttachOptions extends AdapterOptions {
  /** The conversation that tickets, budgets and history belong to. A function is called for each event. */
  sessionId?: string | (() => string | undefined);
  /** Marks an agent that runs inside another's tool. It fires `SubagentStart` and `SubagentStop`. */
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

const EVENTS = ["BeforeModel", "AfterModel", "SubagentStart", "SubagentStop"];

function kindOf({ role, content }: Message): Kind {
  if (role === "user") return "prompt";
  if (role === "system") return "other";
  return role === "assistant" && !(Array.isArray(content) && content.some(({ type }) => type === "tool-call"))
    ? "words"
    : "work";
}

/** Gives context for the model. */
async function begin(turn: Turn, messages: Message[]): Promise<string[]> {
  // The SDK keeps a rejected call from its tool, so this is the only place to learn of it.
  for (const { call, approved, reason } of answeredIn(messages)) {
    if (approved || !call) continue;
    turn.call(call.toolName, call.input, { toolUseId: call.toolCallId }).answer({ approves: false, reason });
  }
  const { prompts, isFirst } = unanswered(messages, kindOf);
  if (prompts.length === 0) return [];
  return turn.begin(prompts.map(({ content }) => textIn(content)).join("\n"), isFirst);
}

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
  const { sessionId, agentId, unenforced } = refuseUnknown(options, ["sessionId", "agentId", "unenforced"]);
  requireVersions("ai");
  const own: Known = settings;
  const cover = () => new Coverage(hooks, "the AI SDK", unenforced);
  const coverage = cover().requireEvents(EVENTS);
  const turn = new Turn(hooks, {
    get sessionId() {
      return typeof sessionId === "function" ? sessionId() : sessionId;
    },
    agentId,
    signal: own.abortSignal,
  });

  let isPrepared = false;
  const requirePrepared = () => {
    if (!isPrepared) cover().requireToolEventsOnly("keep the `prepareStep` that `attach` returns");
  };

  const guarded = new Map<string, GuardedTool>();
  const tools = { ...own.tools };
  for (const [name, tool] of Object.entries(tools)) {
    if (tool.execute) guarded.set(name, new GuardedTool(turn, name, tool, requirePrepared));
    else coverage.requireTool(name, "it has no `execute`, so the provider or the client runs it");
    tools[name] = guarded.get(name)?.tool() ?? tool;
  }

  const buffers: Run["buffers"] = ({ responseFormat }) => {
    const now = cover();
    return now.hears("AfterModel") || (responseFormat?.type === "json" && now.hears(agentId ? "SubagentStop" : "Stop"));
  };
  // A run is known by its latest prompt, and by its list of steps: each is one object throughout.
  const runs = new WeakMap<object, Run>();

  const prepareStep: PrepareStep = async (step) => {
    isPrepared = true;
    const { initialMessages: messages = step.messages } = step as { initialMessages?: Message[] };
    const key = messages.findLast(({ role }) => role === "user") ?? messages[0] ?? step.steps;
    const isFirst = step.stepNumber === 0;
    const known = isFirst ? undefined : runs.get(key);
    const run = known ?? { turn, context: isFirst ? await begin(turn, messages) : [], sendBacks: [], buffers };
    runs.set(key, run).set(step.steps, run);
    const prepared = await (own.prepareStep ?? own.experimental_prepareStep)?.(step);
    const model = prepared?.model ?? step.model;
    return {
      ...prepared,
      model: guardModel((typeof model === "string" ? await modelNamed(model) : model) as Model, run),
    };
  };

  // Version 7 overlaps steps only under conditions that it knows, so an empty policy leaves them be.
  const stopWhen = coverage.active.some(({ scope }) => scope !== "builtin") && own.stopWhen;
  return {
    ...settings,
    ...(stopWhen && { stopWhen: guardStop(stopWhen, (steps) => runs.get(steps)) }),
    ...(own.tools && { tools }),
    ...(own.toolApproval && { toolApproval: guardApproval(own.toolApproval, guarded) }),
    prepareStep,
  };
}
