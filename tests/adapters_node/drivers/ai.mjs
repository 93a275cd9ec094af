import { adapters } from "../installed.mjs";
import { SYSTEM, schema } from "../script.mjs";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

const CAPABILITIES = [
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
  "own_approvals",
  "anonymous_pauses",
  "subagents",
  "subagent_events",
];

/** A person's answer to each call that waits for one. */
function answerTo(messages, approved) {
  const { content } = messages.findLast(({ role }) => role === "assistant");
  const requests = content.filter(({ type }) => type === "tool-approval-request");
  const answer = { type: "tool-approval-response", approved, reason: approved ? undefined : "Not today." };
  return { role: "tool", content: requests.map(({ approvalId }) => ({ ...answer, approvalId })) };
}

function partsOf(part) {
  if (part.type !== "text") return [part];
  return ["text-start", "text-delta", "text-end"].map((type) => ({ type, id: "t", delta: part.text }));
}

export async function aiDriver(version) {
  const name = version === 6 ? "ai" : "ai7";
  const [sdk, mocks] = [await import(name), await import(`${name}/test`)];

  function modelFor(script) {
    const doGenerate = async ({ prompt }) => {
      const step = script.respond(prompt);
      const toolCall = ({ id, name, args }) => ({
        type: "tool-call",
        toolCallId: id,
        toolName: name,
        input: JSON.stringify(args),
      });
      const content = typeof step === "string" ? [{ type: "text", text: step }] : step.map(toolCall);
      return {
        content,
        finishReason: { unified: typeof step === "string" ? "stop" : "tool-calls" },
        usage,
        warnings: [],
      };
    };
    const doStream = async (request) => {
      const { content, finishReason } = await doGenerate(request);
      return { stream: ReadableStream.from([...content.flatMap(partsOf), { type: "finish", finishReason, usage }]) };
    };
    return new (version === 6 ? mocks.MockLanguageModelV3 : mocks.MockLanguageModelV4)({ doGenerate, doStream });
  }

  function settingsFor({ hooks, script, child, options = { sessionId: "s1" }, tools: more, ...rest }) {
    const toolOf = ({ schema, run, needsApproval }) => sdk.tool({ inputSchema: schema, execute: run, needsApproval });
    const tools = { ...Object.fromEntries(script.tools.map((it) => [it.name, toolOf(it)])), ...more };
    if (child) {
      let inner;
      const delegate = async () => {
        inner ??= settingsFor({ hooks, script: child, options: { agentId: "child", unenforced: options.unenforced } });
        return (await sdk.generateText({ ...inner, prompt: "Help." })).text;
      };
      tools.delegate = toolOf({ schema: schema.partial(), run: delegate });
    }
    const settings = { model: modelFor(script), system: SYSTEM, tools, stopWhen: sdk.stepCountIs(1000), ...rest };
    return hooks ? adapters.ai.attach(hooks, settings, options) : settings;
  }

  function start({ stream, options, home, mcp, anonymous, conversation: current, hasShell, ...parts }) {
    const settings = settingsFor({ ...parts, options: { sessionId: () => current.id, ...options } });

    async function run({ conversation, prompt, prefill, saved, answer }) {
      current = conversation;
      const messages = JSON.parse(saved ?? conversation.history ?? "[]");
      messages.push(saved ? answerTo(messages, answer !== "reject") : { role: "user", content: prompt });
      if (prefill) messages.push({ role: "assistant", content: prefill });
      const result = await (stream
        ? sdk.streamText({ ...settings, messages, onError() {} })
        : sdk.generateText({ ...settings, messages }));
      if (stream) for await (const part of result.fullStream) if (part.type === "error") throw part.error;
      const added = (await result.responseMessages) ?? (await result.response).messages;
      conversation.history = JSON.stringify([...messages, ...added]);
      const isPaused = (await result.content).some(({ type }) => type === "tool-approval-request");
      return isPaused ? { saved: conversation.history } : { text: await result.text };
    }
    return { run };
  }

  return {
    name: `AI SDK ${version}`,
    can: CAPABILITIES,
    toolsOf: (name, inputSchema, execute) => ({ [name]: sdk.tool({ inputSchema, execute }) }),
    sdk,
    settingsFor,
    start,
  };
}
