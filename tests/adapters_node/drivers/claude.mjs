import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { environmentFor, serveModel } from "../anthropic-mock.mjs";
import { adapters } from "../installed.mjs";
import { SYSTEM } from "../script.mjs";

const TASK = "Help with this.";

function callOf({ id, name, args }) {
  if (name === "Bash") return { id, name, args: { command: args.command ?? args.path } };
  if (name === "fetch") return { id, name: "mcp__files__fetch", args };
  if (name !== "delegate") return { id, name: `mcp__test__${name}`, args };
  return {
    id,
    name: "Agent",
    args: { description: "Help", prompt: TASK, subagent_type: "general-purpose", run_in_background: false },
  };
}

/** A resumed query needs no prompt, only an input that stays open until its result. */
async function* silence(until) {
  yield* await until.then(() => []);
}

async function start({ hooks, script, child, stream, home, mcp, conversation, options: own, sdkOptions }) {
  const server = await serveModel(({ system, messages }) => {
    const isChild = JSON.stringify(messages[0]).includes(TASK);
    const step = (isChild ? child : script).respond([system.at(-1), messages]);
    return typeof step === "string" ? step : step.map(callOf);
  });
  const close = () => void server.close();
  const toolOf = ({ name, run, schema }) =>
    tool(name, name, schema.shape, async (args) => ({ content: [{ type: "text", text: await run(args) }] }));
  let options = {
    cwd: home,
    env: environmentFor(server, home),
    systemPrompt: SYSTEM,
    settingSources: [],
    permissionMode: "default",
    tools: ["Bash", "Agent"],
    allowedTools: ["mcp__test__read", "mcp__test__write", "mcp__test__release", "mcp__files__fetch", "Bash", "Agent"],
    mcpServers: {
      ...(mcp && { files: { ...mcp, alwaysLoad: true } }),
      test: createSdkMcpServer({ name: "test", tools: (child ?? script).tools.map(toolOf) }),
    },
    includePartialMessages: stream,
    resume: conversation?.session,
    ...sdkOptions,
  };
  if (child) child.files = script.files;
  try {
    if (hooks) options = adapters.claude.attach(hooks, options, own);
  } catch (error) {
    close();
    throw error;
  }

  async function run({ conversation, prompt, saved }) {
    let [finish, notices] = [undefined, ""];
    const input = saved ? silence(new Promise((resolve) => (finish = resolve))) : prompt;
    try {
      for await (const message of query({
        prompt: input,
        options: { ...options, resume: saved ?? conversation.session },
      })) {
        if (message.subtype === "informational") notices += `${message.content}\n`;
        if (message.type !== "result") continue;
        if (message.is_error) throw new Error(message.result);
        // With no request there is no transcript to resume.
        if (script.requests.length > 0) conversation.session = message.session_id;
        return message.deferred_tool_use ? { saved: message.session_id } : { text: notices + message.result };
      }
      throw new Error("the query gave no result");
    } finally {
      finish?.();
    }
  }
  return { run, close };
}

export const claude = {
  name: "Claude Agent SDK",
  can: ["halt", "pause", "turn", "continues", "subagents", "subagent_events", "mcp", "bash"],
  start,
};
