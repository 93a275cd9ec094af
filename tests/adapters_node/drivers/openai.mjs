import {
  Agent,
  MCPServerStdio,
  MemorySession,
  RunState,
  run as sdkRun,
  setTracingDisabled,
  shellTool,
  tool,
} from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";
import { z } from "zod";
import { adapters } from "../installed.mjs";
import { SYSTEM } from "../script.mjs";

setTracingDisabled(true);

function itemOf({ id: callId, name, args }) {
  return name === "shell"
    ? { type: "shell_call", callId, status: "completed", action: args }
    : functionCall(name, args, { callId });
}

export function modelFor(script) {
  const respond = ({ request }) => {
    const step = script.respond([request.systemInstructions, request.input]);
    if (typeof step === "string") return [assistantMessage(step)];
    return step.map((it) => (it.type ? it : itemOf(it)));
  };
  return new ScriptedModel(Array.from({ length: 100 }, () => modelResponder(respond)));
}

export function agentFor({ hooks, options, script, child, name = "main", tools = [], ...more }) {
  const errorFunction = (_, error) => `It failed: ${error}`;
  const own = script.tools.map(({ name, run, needsApproval, schema }) =>
    tool({ name, description: name, parameters: schema, execute: run, needsApproval, errorFunction }),
  );
  if (child) {
    const agent = agentFor({ script: child, name: "child" });
    if (hooks) adapters.openai.attach(hooks, agent, { unenforced: options?.unenforced });
    own.push(agent.asTool({ toolName: "delegate", parameters: z.object({}) }));
  }
  return new Agent({ name, instructions: SYSTEM, model: modelFor(script), tools: [...own, ...tools], ...more });
}

function shellFor(script) {
  const output = [{ stdout: "", stderr: "", outcome: { type: "exit", exitCode: 0 } }];
  const run = async ({ commands }) => script.ran.push(...commands.map((command) => `shell ${command}`)) && { output };
  return shellTool({ shell: { run } });
}

async function start({ stream, home, mcp, anonymous, conversation, hasShell, ...parts }) {
  const server = mcp ? new MCPServerStdio({ ...mcp, clientSessionTimeoutSeconds: 120 }) : undefined;
  const agent = agentFor({
    ...(hasShell && { tools: [shellFor(parts.script)] }),
    mcpServers: server ? [server] : [],
    ...parts,
  });
  await server?.connect();

  async function run({ conversation, prompt, prefill, saved, answer }) {
    if (!anonymous) conversation.session ??= new MemorySession({ sessionId: conversation.id });
    const opening = prefill ? [{ role: "user", content: prompt }, assistantMessage(prefill)] : prompt;
    const input = saved ? await RunState.fromString(agent, saved) : opening;
    for (const item of saved ? input.getInterruptions() : []) {
      if (answer === "approve") input.approve(item);
      if (answer === "reject") input.reject(item, { message: "Not today." });
    }
    // The tests that save a state as text and name the session have no `Session`.
    const options = { stream, maxTurns: 1000, session: parts.options.sessionId ? undefined : conversation.session };
    const result = await (parts.hooks
      ? adapters.openai.run(parts.hooks, agent, input, { ...options, ...parts.options })
      : sdkRun(agent, input, options));
    if (stream) {
      for await (const _ of result);
      await result.completed;
    }
    return result.interruptions.length > 0 ? { saved: result.state.toString() } : { text: result.finalOutput };
  }
  return { run, close: () => server?.close() };
}

export const openai = {
  name: "OpenAI Agents",
  can: [
    "halt",
    "pause",
    "turn",
    "continues",
    "before_model",
    "prefill",
    "history",
    "schemas",
    "replace_error",
    "own_answers",
    "own_approvals",
    "anonymous_pauses",
    "subagents",
    "subagent_pause",
    "mcp",
    "shell",
  ],
  toolsOf: (name, parameters, execute) => [tool({ name, description: name, parameters, execute })],
  start,
};
