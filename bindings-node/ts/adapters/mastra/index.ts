// The policy in the settings of a Mastra agent.

import type { AgentConfig } from "@mastra/core/agent";
import { refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { type Capabilities, Host, TURN_EVENTS } from "../../host/host.js";
import { optionValue, Turn } from "../../host/turn.js";
import { surroundings } from "../../session.js";
import type { AdapterOptions, CallInfo, IdentityOptions } from "../../types.js";
import { requireVersions } from "../versions.js";
import { sessionIn } from "./history.js";
import { processor, type TurnOf } from "./processor.js";
import type { CallOptions, RequestContext } from "./sdk.js";
import { toolHooks } from "./tools.js";

/** Functions are given the run's `RequestContext`. */
export interface AttachOptions extends AdapterOptions, IdentityOptions<RequestContext> {}

// biome-ignore lint/suspicious/noExplicitAny: each agent has its own tools, output and context.
type AnyConfig = AgentConfig<string, any, any, any>;

const CAPABILITIES: Capabilities = {
  name: "Mastra",
  events: [...TURN_EVENTS, "AfterModel", "SubagentStart", "SubagentStop"],
  lacks: { AfterModel: ["context"] },
};

/** The tool hooks that `attach` has made, by which an agent is known to be attached. */
const attached = new WeakSet<object>();

/** Most of an agent's settings can be functions of the request. This changes one in either form. */
function changed<Value, Given>(
  setting: Value | ((given: Given) => Value | Promise<Value>),
  change: (value: Value) => Value,
): Value | ((given: Given) => Promise<Value>) {
  if (typeof setting !== "function") return change(setting);
  return async (given) => change(await (setting as (given: Given) => Value)(given));
}

/** The same settings, under the policy: `new Agent(attach(hooks, { ... }))`. Attach each of its `agents` too. */
export function attach<const Config extends AnyConfig>(
  hooks: Hooks,
  config: Config,
  options: AttachOptions = {},
): Config {
  const { sessionId, unenforced } = refuseUnknown(options, ["sessionId", "user", "unenforced"]);
  requireVersions("@mastra/core");
  const host = Host.of(hooks, { ...CAPABILITIES, unenforced });
  const own: AnyConfig = config;

  const turnOf: TurnOf = ({ requestContext, abortSignal: signal }, messages, earlier) => {
    const { threadId: conversation, resourceId: id } = messages.findLast(({ threadId }) => threadId) ?? {};
    const outer = surroundings.getStore();
    const user = (runtime: RequestContext, call?: CallInfo) =>
      optionValue(options.user, runtime, call) ?? outer?.user ?? (id ? { id } : undefined);
    const madeUp = () => earlier?.fields.sessionId ?? sessionIn(messages);
    return Turn.of(
      host,
      { sessionId, user },
      { runtime: requestContext as RequestContext, conversation, madeUp, signal },
    );
  };

  /** A function that gives the tools has given them for this request, before any is called. */
  const toolsFor = new WeakMap<object, Record<string, unknown>>();
  const { tools } = own;
  const noting = async (given: { requestContext: RequestContext }) => {
    const made = await tools(given);
    toolsFor.set(given.requestContext, made);
    return made;
  };
  const toolNamed = (name: string, { requestContext }: CallOptions) =>
    (typeof tools === "function" ? toolsFor.get(Object(requestContext)) : tools)?.[name];

  function offer<Agents extends object>(agents: Agents): Agents {
    const bare = Object.entries(agents).filter(([, agent]) => !attached.has(agent.getConfiguredToolHooks?.()));
    host.offer(bare.map(([name]) => ({ name: `agent-${name}`, is_hidden: true })));
    return agents;
  }

  const guard = processor(host, turnOf);
  const guarding = toolHooks(own.hooks, (call) => turnOf(call, call.getMessages?.() ?? []), toolNamed);
  attached.add(guarding);
  return {
    ...config,
    ...(typeof tools === "function" && { tools: noting }),
    ...(own.agents && { agents: changed(own.agents, offer) }),
    hooks: guarding,
    inputProcessors: changed(own.inputProcessors ?? [], (list) => [...list, guard]),
  };
}
