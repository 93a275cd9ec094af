// The SDK has no middleware, so each agent's tools are wrapped as it hands them out.

import { AsyncLocalStorage } from "node:async_hooks";
import type { CallModelInputFilter, FunctionTool, Handoff, Tool } from "@openai/agents";
import { refuseUnknown } from "../../errors.js";
import type { Hooks } from "../../hooks.js";
import { withContext } from "../../host/call.js";
import { Coverage } from "../../host/coverage.js";
import { Turn } from "../../host/turn.js";
import type { AdapterOptions } from "../../types.js";
import { requireVersions } from "../versions.js";
import { guardEditor, guardShell } from "./local.js";
import { type AnyAgent, sdkOf } from "./sdk.js";
import { guardFunction, isAgentTool, type Owner } from "./tools.js";

export const FRAMEWORK = "the OpenAI Agents SDK";
export const EVENTS: string[] = ["BeforeModel"];

export const turns: AsyncLocalStorage<Turn> = new AsyncLocalStorage();
/** It is set while a guarded tool runs. */
const callers = new AsyncLocalStorage<{ policy: Policy; canPause: boolean }>();
/** The prototypes of `Agent`, one for each build of the SDK, whose agents look in `callers`. */
const watched = new WeakSet<object>();
export const attached: WeakMap<object, { hooks: Hooks; unenforced: readonly string[] }> = new WeakMap();
/** The `invoke` of each tool made from an attached agent, which copies of the tool keep. */
const subagents = new WeakSet<object>();

/** Why hookline cannot see what the tool does, if it cannot. */
function gapIn(tool: Tool): string | undefined {
  if (tool.type === "function") {
    const isHidden = isAgentTool(tool) && !subagents.has(tool.invoke);
    return isHidden ? "it hides an agent; make it with `attach(hooks, agent).asTool(...)`" : undefined;
  }
  return tool.type === "apply_patch" || (tool.type === "shell" && tool.shell)
    ? undefined
    : "it is no function, local shell or patch tool";
}

/** `own` is the user's filter. */
export function modelFilter(own: CallModelInputFilter | undefined, turnOf: () => Turn): CallModelInputFilter {
  const filter: CallModelInputFilter = async (request) => {
    const data = own ? await own(request) : request.modelData;
    const { system, messages, context, reply } = await turnOf().beforeModel({
      system: data.instructions,
      messages: data.input,
    });
    if (reply !== undefined) throw new TypeError(`in ${FRAMEWORK}, a hook cannot answer in the model's place`);
    return { ...data, input: messages, instructions: context.length > 0 ? withContext(system ?? "", context) : system };
  };
  filter.preserveInputIdentity = own?.preserveInputIdentity;
  return filter;
}

/** Hooks, as they are put around the tools of any agent. */
class Policy {
  readonly #reported = new WeakSet<object>();

  constructor(
    readonly hooks: Hooks,
    readonly unenforced: readonly string[],
  ) {}

  cover(): Coverage {
    return new Coverage(this.hooks, FRAMEWORK, this.unenforced);
  }

  turn(canPause = true): Turn {
    return Object.assign(new Turn(this.hooks, turns.getStore()?.fields ?? {}), { canPause });
  }

  report(tool: Tool): void {
    const gap = this.#reported.has(tool) ? undefined : gapIn(tool);
    if (gap) this.cover().requireTool(tool.name, gap);
    this.#reported.add(tool);
  }

  async guard(agent: AnyAgent, tools: Tool[], canPause = true): Promise<Tool[]> {
    const turnOf = () => this.turn(canPause);
    const enter: Owner["enter"] = (call, isAgent, work) => {
      const turn = new Turn(this.hooks, { ...turnOf().fields, agentId: call.fields.toolUseId });
      // The SDK passes a pause up only from an agent that it has made a tool of.
      return turns.run(turn, () => callers.run({ policy: this, canPause: canPause && isAgent }, work));
    };
    const sdk = await sdkOf(agent);
    return tools.map((tool) => {
      this.report(tool);
      if (tool.type === "function") return guardFunction(tool as FunctionTool, { sdk, agent, turnOf, enter });
      if (tool.type === "shell" && tool.shell) return guardShell(tool, tool.shell, turnOf);
      return tool.type === "apply_patch" ? guardEditor(tool, turnOf) : tool;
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
    const [tools, caller] = [await own.apply(this, given), callers.getStore()];
    if (!caller || attached.get(this)?.hooks === caller.policy.hooks) return tools;
    return caller.policy.guard(this, tools, caller.canPause);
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
  const policy = new Policy(hooks, unenforced);
  const coverage = policy.cover().requireEvents(EVENTS);
  const isSandbox = "capabilities" in agent;
  if (isSandbox) coverage.requireTool(agent.name, "the SDK runs a copy of a sandbox agent");
  for (const tool of agent.tools) policy.report(tool);
  watchAgents(agent);

  const follow = (next: AnyAgent | Handoff) => attach(hooks, "agent" in next ? next.agent : next, { unenforced });
  const { asTool, clone, getAllTools, getSystemPrompt }: AnyAgent = agent;
  const overrides: Pick<AnyAgent, "getAllTools" | "clone" | "getSystemPrompt"> & { asTool: unknown } = {
    getAllTools: async (...given) => policy.guard(agent, await getAllTools.apply(agent, given)),
    clone(config) {
      const copy = clone.call(agent, config);
      return isSandbox ? copy : follow(copy);
    },
    // The SDK calls this before each request, so it tells whether `run` was bypassed.
    getSystemPrompt(context) {
      if (!turns.getStore())
        policy.cover().requireToolEventsOnly("start the agent with `run` from hookline/openai-agents");
      return getSystemPrompt.call(agent, context);
    },
    asTool(options: Parameters<typeof asTool>[0]) {
      const own = options.runOptions?.callModelInputFilter ?? options.runConfig?.callModelInputFilter;
      const runOptions = { ...options.runOptions, callModelInputFilter: modelFilter(own, () => policy.turn()) };
      const tool = asTool.call(agent, { ...options, runOptions });
      subagents.add(tool.invoke);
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
