// The SDK has no middleware, so each agent's tools are wrapped as it hands them out.

import { AsyncLocalStorage } from "node:async_hooks";
import type { CallModelInputFilter, FunctionTool, Handoff, Tool } from "@openai/agents";
import { PolicyError, refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { type Capabilities, Host, TOOL_EVENTS, TURN_EVENTS } from "../../host/host.js";
import { withContext } from "../../host/text.js";
import { Turn } from "../../host/turn.js";
import type { AdapterOptions } from "../../types.js";
import { requireVersions } from "../versions.js";
import { guardEditor, guardShell } from "./local.js";
import { type AnyAgent, sdkOf } from "./sdk.js";
import { guardFunction, isAgentTool, type Owner } from "./tools.js";

export const CAPABILITIES: Capabilities = {
  name: "the OpenAI Agents SDK",
  events: TURN_EVENTS,
  lacks: { BeforeModel: ["synthesize"] },
};
const BYPASSED: Capabilities = {
  name: "the OpenAI Agents SDK without `run` from hookline/openai-agents",
  events: TOOL_EVENTS,
};

interface Whereabouts {
  /** It is set within `run`, but not within its tools. */
  turn?: Turn;
  /** It is set while a guarded tool runs. */
  caller?: { policy: Policy; canPause: boolean; signal: AbortSignal | undefined } | undefined;
}

/** One storage holds both, since before Node 24 each adds to the cost of every promise. */
const whereabouts = new AsyncLocalStorage<Whereabouts>();
/** The prototypes of `Agent`, one for each build of the SDK, whose agents look for a `caller`. */
const watched = new WeakSet<object>();
export const attached: WeakMap<object, { hooks: Hooks; unenforced: readonly string[] }> = new WeakMap();
/** The attached agent behind each tool that is made from one, by the tool's `invoke`, which its copies keep. */
const subagents = new WeakMap<object, AnyAgent>();
/** The sessions made up for runs that the SDK's own `run` has started, by their contexts. */
const sessions = new WeakMap<object, string>();

export function inTurn<T>(turn: Turn, work: () => T): T {
  return whereabouts.run({ turn, caller: whereabouts.getStore()?.caller }, work);
}

/** Whether hookline cannot see what the tool does. */
function isHidden(tool: Tool): boolean {
  if (tool.type === "function") return isAgentTool(tool) && !subagents.has(tool.invoke);
  return !(tool.type === "apply_patch" || (tool.type === "shell" && tool.shell));
}

const targetOf = (next: AnyAgent | Handoff): AnyAgent => ("agent" in next ? next.agent : next);

/** These tools of the agent's, and those of each agent that it leads to, since a rule may be meant for any of them. */
function toolsWithin(agent: AnyAgent, tools: Tool[], seen = new Set<AnyAgent>()): Tool[] {
  if (seen.has(agent)) return [];
  seen.add(agent);
  const inner = tools.flatMap((tool) => (tool.type === "function" && subagents.get(tool.invoke)) || []);
  return [...tools, ...[...inner, ...agent.handoffs.map(targetOf)].flatMap((it) => toolsWithin(it, it.tools, seen))];
}

/** `own` is the user's filter. */
export function modelFilter(own: CallModelInputFilter | undefined, turnOf: () => Turn): CallModelInputFilter {
  const filter: CallModelInputFilter = async (request) => {
    const data = own ? await own(request) : request.modelData;
    const turn = turnOf();
    if (!turn.showsRequest()) return data;
    const { system, messages, context } = await turn.beforeModel({
      system: data.instructions,
      messages: data.input,
    });
    return { ...data, input: messages, instructions: context.length > 0 ? withContext(system ?? "", context) : system };
  };
  filter.preserveInputIdentity = own?.preserveInputIdentity;
  return filter;
}

/** Hooks, as they are put around the tools of any agent. */
class Policy {
  constructor(readonly host: Host) {}

  turn(context: object = {}): Turn {
    const { turn: own, caller } = whereabouts.getStore() ?? {};
    if (own?.host.hooks === this.host.hooks) return own;
    const signal = caller?.signal;
    const turn = Turn.of(this.host, {}, { runtime: context, madeUp: () => sessions.get(context), signal });
    sessions.set(context, turn.fields.sessionId);
    return turn;
  }

  offerHidden(tools: Tool[]): void {
    const hidden = tools.filter(isHidden);
    try {
      this.host.offer(hidden.map(({ name }) => ({ name, is_hidden: true })));
    } catch (error) {
      const advice = ". To cover an agent that is a tool, make it with `attach(hooks, agent).asTool(...)`";
      if (error instanceof PolicyError && hidden.some(isAgentTool)) error.message += advice;
      throw error;
    }
  }

  async guard(agent: AnyAgent, context: object, tools: Tool[], canPause = true): Promise<Tool[]> {
    this.offerHidden(tools);
    const schemaOf = (tool: Tool) => (tool.type === "function" ? tool.parameters : undefined);
    this.host.offer(toolsWithin(agent, tools).flatMap((tool) => this.host.described(tool.name, () => schemaOf(tool))));
    const owner: Owner = {
      hooks: this.host.hooks,
      sdk: await sdkOf(agent),
      agent,
      call: (toolName, args, toolUseId) => this.turn(context).call(toolName, args, { toolUseId }, canPause),
      enter: (call, isAgent, work) => {
        // The SDK passes a pause up only from an agent that it has made a tool of.
        const caller = { policy: this, canPause: canPause && isAgent, signal: call.fields.signal };
        return call.enter(() => whereabouts.run({ caller }, work));
      },
    };
    return tools.map((tool) => {
      if (tool.type === "function") return guardFunction(tool as FunctionTool, owner);
      if (tool.type === "shell" && tool.shell) return guardShell(tool, tool.shell, owner);
      return tool.type === "apply_patch" ? guardEditor(tool, owner) : tool;
    });
  }
}

/** Makes an agent that a guarded tool runs inherit the policy. Outside such a tool, nothing changes. */
function watchAgents(agent: AnyAgent): void {
  let base = agent;
  while (Object.getPrototypeOf(base).getAllTools) base = Object.getPrototypeOf(base);
  if (watched.has(base)) return;
  watched.add(base);
  const own = base.getAllTools;
  base.getAllTools = async function getAllTools(this: AnyAgent, ...given) {
    const [tools, caller] = [await own.apply(this, given), whereabouts.getStore()?.caller];
    if (!caller || attached.get(this)?.hooks === caller.policy.host.hooks) return tools;
    return caller.policy.guard(this, given[0], tools, caller.canPause);
  };
}

/**
 * Puts the policy around the tools of this agent, its MCP servers, handoffs and clones, in place. `run` does this
 * itself: call it for an agent that is to be a tool, before `asTool`.
 */
export function attach<A extends AnyAgent>(hooks: Hooks, agent: A, options: AdapterOptions = {}): A {
  const { unenforced = [] } = refuseUnknown(options, ["unenforced"]);
  requireVersions("@openai/agents");
  const earlier = attached.get(agent);
  if (earlier && earlier.hooks !== hooks) {
    throw new TypeError(`\`${agent.name}\` already has other hooks attached; make an agent for each Hooks`);
  }
  if (earlier) return agent;
  const policy = new Policy(Host.of(hooks, { ...CAPABILITIES, unenforced }));
  // The SDK runs a copy of a sandbox agent, which has none of the overrides below.
  const isSandbox = "capabilities" in agent;
  if (isSandbox) policy.host.offer([{ name: agent.name, is_hidden: true }]);
  policy.offerHidden(agent.tools);
  watchAgents(agent);

  const follow = (next: AnyAgent | Handoff) => attach(hooks, targetOf(next), { unenforced });
  const { asTool, clone, getAllTools, getSystemPrompt }: AnyAgent = agent;
  const overrides: Pick<AnyAgent, "getAllTools" | "clone" | "getSystemPrompt"> & { asTool: unknown } = {
    getAllTools: async (...given) => policy.guard(agent, given[0], await getAllTools.apply(agent, given)),
    clone(config) {
      const copy = clone.call(agent, config);
      return isSandbox ? copy : follow(copy);
    },
    // The SDK calls this before each request, so a halt ends the run here.
    getSystemPrompt(context) {
      if (whereabouts.getStore()) policy.turn(context).throwIfHalted();
      else Host.of(hooks, { ...BYPASSED, unenforced });
      return getSystemPrompt.call(agent, context);
    },
    asTool(options: Parameters<typeof asTool>[0]) {
      const own = options.runOptions?.callModelInputFilter ?? options.runConfig?.callModelInputFilter;
      const runOptions = { ...options.runOptions, callModelInputFilter: modelFilter(own, () => policy.turn()) };
      const tool = asTool.call(agent, { ...options, runOptions });
      subagents.set(tool.invoke, agent);
      return tool;
    },
  };

  // It is marked first, since handoffs may lead back to it.
  attached.set(agent, { hooks, unenforced });
  try {
    agent.handoffs.forEach(follow);
  } catch (error) {
    attached.delete(agent);
    throw error;
  }
  for (const [name, value] of Object.entries(overrides))
    Object.defineProperty(agent, name, { value, configurable: true });
  agent.on("agent_handoff", (_, next) => follow(next));
  return agent;
}
