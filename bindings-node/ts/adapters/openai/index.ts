// The policy on agents of the OpenAI Agents SDK. `run` stands around the SDK's own, for the events of a turn.

import type {
  AgentInputItem,
  NonStreamRunOptions,
  Runner,
  RunResult,
  RunState,
  RunToolApprovalItem,
  Session,
  StreamedRunResult,
  StreamRunOptions,
} from "@openai/agents";
import type { Hooks } from "../../hooks.js";
import { Host } from "../../host/host.js";
import { textIn, withContext, withText } from "../../host/text.js";
import { type MessageKind, type PastCall, Turn, unanswered } from "../../host/turn.js";
import type { AdapterOptions, IdentityOptions, Unchecked } from "../../types.js";
import { lacks } from "../versions.js";
import { attach, attached, CAPABILITIES, inTurn, modelFilter } from "./attach.js";
import { type AnyAgent, type Sdk, sdkOf } from "./sdk.js";
import { chain, type Streamed } from "./stream.js";

export { attach };

/** The session is by default `conversationId` or the id of `session`. Functions are given the run's `context`. */
export interface RunOptions extends AdapterOptions, IdentityOptions<Unchecked> {
  /** By default, the SDK's own. */
  runner?: Runner;
}

type Input<Context, A extends AnyAgent> = string | AgentInputItem[] | RunState<Context, A>;
type State = RunState<unknown, AnyAgent>;
type Result = RunResult<unknown, AnyAgent> | Streamed;
type SdkOptions = Omit<NonStreamRunOptions<unknown, AnyAgent>, "stream"> & { stream?: boolean };

/** The states whose pending calls are known to have wrapped tools. */
const ownStates = new WeakSet<object>();

const userItem = (content: string): AgentInputItem => ({ role: "user", content });
const textOfItem = (item: AgentInputItem | undefined) => (item && "role" in item ? textIn(item.content) : "");

/** A state has no public way to say which calls a person has rejected. */
function contextOf(state: State): State["_context"] {
  if (!state._context) throw lacks("@openai/agents", "a state's `_context`");
  return state._context;
}

async function resumable(sdk: Sdk, turn: Turn, agent: AnyAgent, state: State): Promise<State> {
  // The SDK keeps a rejected call from its tool, so this is the only place to learn of it.
  const context = contextOf(state);
  for (const { name: toolName = "", rawItem } of state.getInterruptions()) {
    if (!("callId" in rawItem) || context.isToolApproved({ toolName, callId: rawItem.callId }) !== false) continue;
    const reason = context.getRejectionMessage(toolName, rawItem.callId);
    await turn.call(toolName, {}, { toolUseId: rawItem.callId }).resume({ approves: false, reason });
  }
  await turn.recall(() => pastCalls(state.history));
  await turn.begin([], false);
  // A state that was read before the agent was attached holds its tools unwrapped.
  if (ownStates.has(state)) return state;
  return sdk.RunState.fromStringWithContext(agent, state.toString({ includeTracingApiKey: true }), context);
}

/**
 * The SDK pauses a wrapped tool's call if its arguments are no JSON. Once approved it goes back to the model as
 * an error, as it would have without hookline.
 */
function isGarbled({ rawItem }: RunToolApprovalItem): boolean {
  return rawItem.type === "function_call" && parsed(rawItem.arguments) === undefined;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** A paused run's session is noted on its last response, which a saved state keeps and no model is sent. */
function sessionIn(state: State): string | undefined {
  return state.toJSON().modelResponses.findLast((it) => it.providerData?.hooklineSession)?.providerData
    ?.hooklineSession;
}

function kindOf(item: AgentInputItem): MessageKind {
  if (!("role" in item)) return "work";
  return item.role === "user" ? "prompt" : item.role === "assistant" ? "words" : "other";
}

function pastCalls(items: AgentInputItem[]): PastCall[] {
  const calls = new Map<unknown, Omit<PastCall, "result">>();
  return items.flatMap((item) => {
    if (item.type === "function_call") calls.set(item.callId, { name: item.name, args: item.arguments });
    if (item.type === "shell_call") calls.set(item.callId, { name: "shell", args: { commands: item.action.commands } });
    if (item.type === "apply_patch_call") calls.set(item.callId, { name: "apply_patch", args: item.operation });
    const call = "output" in item && "callId" in item && calls.get(item.callId);
    return call
      ? { ...call, args: typeof call.args === "string" ? parsed(call.args) : call.args, result: item.output }
      : [];
  });
}

async function prompted(
  turn: Turn,
  input: string | AgentInputItem[],
  session: Session | undefined,
): Promise<string | AgentInputItem[]> {
  const items = typeof input === "string" ? [userItem(input)] : input;
  await turn.recall(async () => pastCalls([...((await session?.getItems()) ?? []), ...items]));
  const { prompts, prefill, isFirst } = unanswered(items, kindOf);
  const hasHistory =
    !isFirst || (turn.host.hooks.hears("SessionStart") && Boolean((await session?.getItems(1))?.length));
  const { context, masked } = await turn.begin(prompts.map(textOfItem), !hasHistory);
  if (context.length === 0 && masked === null) return input;
  const kept = items.flatMap((item): AgentInputItem[] => {
    if (prefill.includes(item)) return [];
    if (masked === null || !prompts.includes(item) || !("role" in item && item.role === "user")) return [item];
    // The last prompt gets the masked text of them all.
    const content = withText(item.content, item === prompts.at(-1) ? masked : "", "input_text");
    return content === "" ? [] : [{ ...item, content }];
  });
  return [...kept, ...(context.length > 0 ? [userItem(withContext("", context))] : []), ...prefill];
}

/** The SDK's `run`, under the policy. A refused prompt or model call throws a `Refusal`. */
export function run<A extends AnyAgent, Context = undefined>(
  hooks: Hooks,
  agent: A,
  input: Input<Context, A>,
  options?: NonStreamRunOptions<Context, A> & RunOptions,
): Promise<RunResult<Context, A>>;
export function run<A extends AnyAgent, Context = undefined>(
  hooks: Hooks,
  agent: A,
  input: Input<Context, A>,
  options: StreamRunOptions<Context, A> & RunOptions,
): Promise<StreamedRunResult<Context, A>>;
export async function run(
  hooks: Hooks,
  agent: AnyAgent,
  input: Input<unknown, AnyAgent>,
  all: SdkOptions & RunOptions = {},
): Promise<Result> {
  const { sessionId, user, unenforced = attached.get(agent)?.unenforced ?? [], runner, ...given } = all;
  if ("session_id" in given) throw new TypeError("unknown option `session_id`; use sessionId");
  attach(hooks, agent, { unenforced });
  const cancellation = new AbortController();
  const signal = given.stream ? AbortSignal.any([cancellation.signal, given.signal ?? []].flat()) : given.signal;
  const isPrompt = typeof input === "string" || Array.isArray(input);
  const conversation =
    (isPrompt ? undefined : sessionIn(input)) ?? given.conversationId ?? (await given.session?.getSessionId());
  const runtime = isPrompt ? given.context : contextOf(input).context;
  const turn = Turn.of(
    Host.of(hooks, { ...CAPABILITIES, unenforced }),
    { sessionId, user },
    { runtime, conversation, signal },
  );
  const options = { ...given, signal };
  if (turn.host.hasHookOn("BeforeModel")) {
    options.callModelInputFilter = modelFilter(
      given.callModelInputFilter ?? runner?.config.callModelInputFilter,
      () => turn,
    );
  }
  const sdk = await sdkOf(agent);
  const start = (agent: AnyAgent, input: Input<unknown, AnyAgent>, options: SdkOptions): Promise<Result> =>
    inTurn(turn, () => (runner ?? sdk).run(agent, input, options as NonStreamRunOptions<unknown, AnyAgent>));
  const fail = (error: unknown) => turn.fail(error);
  let wasSentBack = false;

  async function next(ended: Result): Promise<Result | undefined> {
    ownStates.add(ended.state);
    const last = ended.interruptions.length > 0 && ended.rawResponses.at(-1);
    if (last) last.providerData = { ...last.providerData, hooklineSession: turn.fields.sessionId };
    if (("cancelled" in ended && ended.cancelled) || signal?.aborted) return undefined;
    const garbled = ended.interruptions.filter(isGarbled);
    for (const item of garbled) ended.state.approve(item);
    if (ended.interruptions.length > garbled.length) return undefined;
    if (garbled.length > 0) return start(agent, ended.state, options);
    const reason = await turn.stop(textOfItem(ended.output.findLast((item) => "role" in item)), wasSentBack);
    if (reason === undefined) return undefined;
    wasSentBack = true;
    const isKept = given.session || given.conversationId || given.previousResponseId;
    return start(ended.lastAgent ?? agent, [...(isKept ? [] : ended.history), userItem(reason)], {
      ...options,
      context: ended.runContext.context,
      previousResponseId: given.previousResponseId && ended.lastResponseId,
    });
  }

  const opening = await (isPrompt ? prompted(turn, input, given.session) : resumable(sdk, turn, agent, input));
  let result = await start(agent, opening, options).catch(fail);
  if (given.stream)
    return chain(result as Streamed, next as Parameters<typeof chain>[1], fail, () => cancellation.abort());
  for (let later: Result | undefined = result; later; later = await next(later).catch(fail)) result = later;
  return result;
}
