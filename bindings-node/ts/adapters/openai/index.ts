// The policy on agents of the OpenAI Agents SDK. `run` stands around the SDK's own, for the events of a turn.

import type {
  AgentInputItem,
  NonStreamRunOptions,
  Runner,
  RunResult,
  RunState,
  RunToolApprovalItem,
  StreamedRunResult,
  StreamRunOptions,
} from "@openai/agents";
import { Denied } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { withContext } from "../../host/call.js";
import { Coverage } from "../../host/coverage.js";
import { type Kind, Turn, textIn, unanswered } from "../../host/turn.js";
import type { AdapterOptions } from "../../types.js";
import { lacks } from "../versions.js";
import { attach, attached, EVENTS, FRAMEWORK, modelFilter, turns } from "./attach.js";
import { type AnyAgent, type Sdk, sdkOf } from "./sdk.js";
import { chain, type Streamed } from "./stream.js";

export { attach };

export interface RunOptions extends AdapterOptions {
  /** By default, `conversationId` or the id of `session`. */
  sessionId?: string;
  /** By default, the SDK's own. */
  runner?: Runner;
}

type Input<Context, A extends AnyAgent> = string | AgentInputItem[] | RunState<Context, A>;
type State = RunState<unknown, AnyAgent>;
type Result = RunResult<unknown, AnyAgent> | Streamed;
type SdkOptions = Omit<NonStreamRunOptions<unknown, AnyAgent>, "stream"> & { stream?: boolean };

/** The states whose pending calls are known to have wrapped tools, with their sessions. */
const ownStates = new WeakMap<object, string | undefined>();

const userItem = (content: string): AgentInputItem => ({ role: "user", content });
const textOf = (item: AgentInputItem | undefined) => (item && "role" in item ? textIn(item.content) : "");

async function resumable(sdk: Sdk, turn: Turn, agent: AnyAgent, state: State): Promise<State> {
  // A state has no public way to say which calls a person has rejected, and the SDK keeps those from their tools.
  const context = state._context;
  if (!context) throw lacks("@openai/agents", "a state's `_context`");
  for (const { name: toolName = "", rawItem } of state.getInterruptions()) {
    if (!("callId" in rawItem) || context.isToolApproved({ toolName, callId: rawItem.callId }) !== false) continue;
    const reason = context.getRejectionMessage(toolName, rawItem.callId);
    turn.call(toolName, {}, { toolUseId: rawItem.callId }).answer({ approves: false, reason });
  }
  // A state that was read before the agent was attached holds its tools unwrapped.
  if (ownStates.has(state)) return state;
  return sdk.RunState.fromStringWithContext(agent, state.toString({ includeTracingApiKey: true }), context);
}

/**
 * The SDK pauses a wrapped tool's call if its arguments are no JSON. Once approved it goes back to the model as
 * an error, as it would have without hookline.
 */
function isGarbled({ rawItem }: RunToolApprovalItem): boolean {
  if (rawItem.type !== "function_call") return false;
  try {
    JSON.parse(rawItem.arguments);
    return false;
  } catch {
    return true;
  }
}

function kindOf(item: AgentInputItem): Kind {
  if (!("role" in item)) return "work";
  return item.role === "user" ? "prompt" : item.role === "assistant" ? "words" : "other";
}

async function prompted(turn: Turn, input: string | AgentInputItem[]): Promise<string | AgentInputItem[]> {
  const items = typeof input === "string" ? [userItem(input)] : input;
  const { prompts, prefill, isFirst } = unanswered(items, kindOf);
  if (prompts.length === 0) return input;
  const context = await turn.begin(prompts.map(textOf).join("\n"), isFirst);
  if (context.length === 0) return input;
  return [...items.filter((item) => !prefill.includes(item)), userItem(withContext("", context)), ...prefill];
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
  let { sessionId, unenforced, runner, ...given } = all;
  attach(hooks, agent, { unenforced });
  const coverage = new Coverage(hooks, FRAMEWORK, unenforced ?? attached.get(agent)?.unenforced).requireEvents(EVENTS);
  const cancellation = new AbortController();
  const signal = given.stream ? AbortSignal.any([cancellation.signal, given.signal ?? []].flat()) : given.signal;
  const parent = turns.getStore()?.fields;
  sessionId ??=
    ownStates.get(Object(input)) ?? given.conversationId ?? (await given.session?.getSessionId()) ?? parent?.sessionId;
  const turn = new Turn(hooks, { sessionId, agentId: parent && agent.name, signal });
  const options = { ...given, signal };
  if (coverage.hears("BeforeModel")) {
    options.callModelInputFilter = modelFilter(
      given.callModelInputFilter ?? runner?.config.callModelInputFilter,
      () => turn,
    );
  }
  const sdk = await sdkOf(agent);
  const start = (agent: AnyAgent, input: Input<unknown, AnyAgent>, options: SdkOptions): Promise<Result> =>
    turns.run(turn, () => (runner ?? sdk).run(agent, input, options as NonStreamRunOptions<unknown, AnyAgent>));
  const fail = (error: unknown) => (error instanceof Denied ? Promise.reject(error) : turn.fail(error));
  let wasSentBack = false;

  async function next(ended: Result): Promise<Result | undefined> {
    ownStates.set(ended.state, sessionId);
    if (("cancelled" in ended && ended.cancelled) || signal?.aborted) return undefined;
    const garbled = ended.interruptions.filter(isGarbled);
    for (const item of garbled) ended.state.approve(item);
    if (ended.interruptions.length > garbled.length) return undefined;
    if (garbled.length > 0) return start(agent, ended.state, options);
    const reason = await turn.stop(textOf(ended.output.findLast((item) => "role" in item)), wasSentBack);
    if (reason === undefined) return undefined;
    wasSentBack = true;
    const isKept = given.session || given.conversationId || given.previousResponseId;
    return start(ended.lastAgent ?? agent, [...(isKept ? [] : ended.history), userItem(reason)], {
      ...options,
      context: ended.runContext.context,
      previousResponseId: given.previousResponseId && ended.lastResponseId,
    });
  }

  const isPrompt = typeof input === "string" || Array.isArray(input);
  const opening = await (isPrompt ? prompted(turn, input) : resumable(sdk, turn, agent, input));
  let result = await start(agent, opening, options).catch(fail);
  if (given.stream)
    return chain(result as Streamed, next as Parameters<typeof chain>[1], fail, () => cancellation.abort());
  for (let later: Result | undefined = result; later; later = await next(later).catch(fail)) result = later;
  return result;
}
