import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { MCPClient } from "@mastra/mcp";
import { Memory } from "@mastra/memory";
import { adapters } from "../../adapters_node/installed.mjs";
import { SYSTEM } from "../../adapters_node/script.mjs";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

/** A model of version 2 or 3 of the AI SDK's specification. Mastra's own router is of version 2. */
export function modelFor(script, version = 2) {
  async function doGenerate({ prompt }) {
    const step = script.respond(JSON.parse(JSON.stringify(prompt, (key, it) => (key === "createdAt" ? 0 : it))));
    const isText = typeof step === "string";
    const toolCall = ({ id, name, args }) => {
      // Mastra names the tool of a subagent after it, and gives that a prompt.
      const [toolName, input] = name === "delegate" ? ["agent-delegate", { prompt: "Help.", ...args }] : [name, args];
      return { type: "tool-call", toolCallId: id, toolName, input: JSON.stringify(input) };
    };
    const reason = isText ? "stop" : "tool-calls";
    const tokens = version === 2 ? 1 : { total: 1 };
    return {
      content: isText ? [{ type: "text", text: step }] : step.map(toolCall),
      finishReason: version === 2 ? reason : { unified: reason },
      usage: { inputTokens: tokens, outputTokens: tokens },
      warnings: [],
    };
  }
  const partsOf = (part) =>
    part.type === "text"
      ? ["start", "delta", "end"].map((it) => ({ type: `text-${it}`, id: "t", delta: part.text }))
      : part;
  async function doStream(request) {
    const { content, finishReason, usage } = await doGenerate(request);
    return { stream: ReadableStream.from([...content.flatMap(partsOf), { type: "finish", finishReason, usage }]) };
  }
  return {
    specificationVersion: `v${version}`,
    provider: "test",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate,
    doStream,
  };
}

export function agentFor({ hooks, script, options, version, tools: more, ...rest }) {
  const tools = script.tools.map(({ name: id, schema: inputSchema, run: execute, needsApproval: requireApproval }) => [
    id,
    createTool({ id, description: id, inputSchema, execute, requireApproval }),
  ]);
  const config = {
    id: "main",
    name: "Main",
    description: "Helps.",
    instructions: SYSTEM,
    model: modelFor(script, version),
    tools: { ...Object.fromEntries(tools), ...more },
    defaultOptions: { maxSteps: 20, toolCallConcurrency: { strategy: "called" } },
    ...rest,
  };
  return new Agent(hooks ? adapters.mastra.attach(hooks, config, options) : config);
}

/** Registers the agent as a new process would, with only the storage in common. */
export const served = (main, storage = new InMemoryStore()) =>
  new Mastra({ agents: { main }, storage, logger: false }).getAgent("main");

/** The storage of each play, which outlives its restarts. */
const stores = new WeakMap();

async function start({ hooks, script, child, options, stream, mcp, anonymous }, version) {
  const storage = stores.get(script) ?? new InMemoryStore();
  stores.set(script, storage);
  const delegate = agentFor({
    hooks,
    script: child,
    id: "delegate",
    version,
    options: { unenforced: options.unenforced },
  });
  const memory = anonymous ? undefined : new Memory({ storage, options: { lastMessages: 100 } });
  const agent = served(agentFor({ hooks, script, options, version, agents: { delegate }, memory }), storage);
  const client = mcp ? new MCPClient({ id: crypto.randomUUID(), servers: { files: mcp } }) : undefined;
  const toolsets = await client?.listToolsets();
  const snapshots = await storage.getStore("workflows");

  async function finished(running) {
    const result = await running;
    const output = stream ? await result.getFullOutput() : result;
    if (output.error) throw output.error;
    return output;
  }

  async function resume({ runId, runs }, answer, settings) {
    for (const { workflowName, runId, resourceId, snapshot } of runs) {
      await snapshots.persistWorkflowSnapshot({ workflowName, runId, resourceId, snapshot });
    }
    const given = { approve: { approved: true }, reject: { approved: false, reason: "Not today." }, ticket: {} };
    const data = given[answer] ?? { approved: true, ...answer };
    const { toolCalls } = (await agent.listSuspendedRuns()).runs.find((it) => it.runId === runId);
    const [last, ...others] = toolCalls.map(({ toolCallId }) => ({ ...settings, runId, toolCallId }));
    // Mastra has no output to give while another call is still suspended.
    for (const call of others) await (await agent.resumeStream(data, call)).consumeStream();
    return finished(agent[stream ? "resumeStream" : "resumeGenerate"](data, last));
  }

  async function run({ conversation, prompt, prefill, saved, answer }) {
    const settings = { toolsets, memory: memory && { thread: conversation.id, resource: "u" } };
    const messages = [{ role: "user", content: prompt }, ...(prefill ? [{ role: "assistant", content: prefill }] : [])];
    const { finishReason, runId, text, tripwire } = await (saved
      ? resume(JSON.parse(saved), answer, settings)
      : finished(agent[stream ? "stream" : "generate"](messages, settings)));
    if (finishReason !== "suspended") return { text: tripwire?.reason ?? text };
    return { saved: JSON.stringify({ runId, runs: (await snapshots.listWorkflowRuns()).runs }) };
  }
  return { run, close: () => client?.disconnect() };
}

const CAPABILITIES =
  `halt pause turn continues before_model after_model after_calls synthesize_model prefill history schemas
  replace_error replace_prompt own_answers own_edits own_approvals separate_approvals anonymous_pauses subagents
  subagent_events subagent_pause mcp mcp_annotations`.split(/\s+/);

export const mastra = (version) => ({
  name: `Mastra, with a model of version ${version}`,
  can: CAPABILITIES,
  start: (parts) => start(parts, version),
});
