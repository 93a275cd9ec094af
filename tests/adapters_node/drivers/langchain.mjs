import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { Command, MemorySaver } from "@langchain/langgraph";
import { AIMessage, createAgent, humanInTheLoopMiddleware, MiddlewareError, tool } from "langchain";
import { adapters } from "../installed.mjs";
import { SYSTEM, schema } from "../script.mjs";

export class ScriptedModel extends BaseChatModel {
  constructor(script) {
    super({});
    this.script = script;
  }

  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    const step = this.script.respond(messages.map(({ type, content, status }) => ({ type, content, status })));
    const message = new AIMessage(typeof step === "string" ? step : { content: "", tool_calls: step });
    return { generations: [{ text: message.text, message }] };
  }
}

export function agentFor({
  hooks,
  options,
  script,
  child,
  tools = [],
  checkpointer,
  bareChild,
  around = (own) => own,
  responseFormat,
}) {
  const own = script.tools.map(({ name, run, schema }) => tool(run, { name, description: name, schema }));
  if (child) {
    let agent;
    const delegate = async () => {
      agent ??= agentFor({ hooks: bareChild ? undefined : hooks, script: child });
      return (await agent.invoke({ messages: "Help." })).messages.at(-1).text;
    };
    own.push(tool(delegate, { name: "delegate", description: "delegate", schema: schema.partial() }));
  }
  const middleware = [humanInTheLoopMiddleware({ interruptOn: { deploy: true } })];
  if (hooks) middleware.push(adapters.langchain.middleware(hooks, options));
  const model = new ScriptedModel(script);
  return createAgent({
    model,
    systemPrompt: SYSTEM,
    tools: [...own, ...tools],
    middleware: around(middleware),
    checkpointer,
    responseFormat,
  });
}

function commandFor(answer, interrupts) {
  if (answer === "ticket") return null;
  const edit = { type: "edit", editedAction: { name: answer.tool ?? interrupts[0].value.toolName, args: answer.args } };
  const decision = { decisions: [answer.args ? edit : { type: answer, message: "Not today." }] };
  return new Command({
    resume: interrupts.length > 1 ? Object.fromEntries(interrupts.map(({ id }) => [id, decision])) : decision,
  });
}

function start({ stream, anonymous, ...parts }) {
  // A checkpointer needs a thread's id.
  const checkpointer = anonymous ? undefined : new MemorySaver();
  const agent = agentFor({ ...parts, checkpointer });

  async function run({ conversation, prompt, prefill, saved, answer }) {
    const memory = structuredClone(saved?.memory ?? conversation.memory);
    if (checkpointer) Object.assign(checkpointer, memory);
    const messages = [{ role: "user", content: prompt }, ...(prefill ? [{ role: "assistant", content: prefill }] : [])];
    const input = saved ? commandFor(answer, saved.interrupts) : { messages };
    const config = { configurable: { thread_id: conversation.id }, recursionLimit: 1000 };
    let state = stream ? {} : await agent.invoke(input, config);
    for await (const values of stream ? await agent.stream(input, { ...config, streamMode: "values" }) : []) {
      state = { ...state, ...values };
    }
    conversation.memory = structuredClone({ storage: checkpointer?.storage, writes: checkpointer?.writes });
    if (!state.__interrupt__) return { text: state.messages.at(-1).text };
    return { saved: { memory: conversation.memory, interrupts: state.__interrupt__ } };
  }
  // LangChain wraps whatever a middleware throws.
  return {
    run: (step) => run(step).catch((error) => Promise.reject(MiddlewareError.isInstance(error) ? error.cause : error)),
  };
}

export const langchain = {
  name: "LangChain",
  can: [
    "halt",
    "pause",
    "turn",
    "continues",
    "before_model",
    "after_model",
    "after_calls",
    "synthesize_model",
    "prefill",
    "history",
    "schemas",
    "replace_error",
    "own_answers",
    "own_edits",
    "own_tool_edits",
    "own_approvals",
    "separate_approvals",
    "subagents",
    "subagent_events",
    "subagent_pause",
  ],
  toolsOf: (name, schema, run) => [tool(run, { name, description: name, schema })],
  start,
};
