// A policy on a Mastra agent, with a scripted model.
// npm install hookline @mastra/core zod

import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Hooks } from "hookline";
import { attach } from "hookline/mastra";
import { z } from "zod";

process.env.MASTRA_TELEMETRY_DISABLED = "1";

const hooks = new Hooks({
  rules: [
    { match: { path: "vendor/" }, deny: "vendor/ is off limits." },
    { match: { path: "prod/" }, ask: "Production needs sign-off." },
  ],
});

const script = [
  { type: "tool-call", toolCallId: "1", toolName: "writeFile", input: '{"path": "vendor/lib.js"}' },
  { type: "tool-call", toolCallId: "2", toolName: "writeFile", input: '{"path": "prod/app.env"}' },
  { type: "text", text: "Done." },
];
let lastPrompt;
const model = {
  specificationVersion: "v2",
  provider: "example",
  modelId: "scripted",
  supportedUrls: {},
  async doGenerate({ prompt }) {
    lastPrompt = prompt;
    return {
      content: [script.shift()],
      finishReason: script.length > 0 ? "tool-calls" : "stop",
      usage: {},
      warnings: [],
    };
  },
};
const writeFile = createTool({
  id: "writeFile",
  description: "Writes a file.",
  inputSchema: z.object({ path: z.string() }),
  execute: async ({ path }) => `Wrote ${path}.`,
});

const settings = { id: "writer", name: "Writer", instructions: "You write files.", model, tools: { writeFile } };
const agent = new Agent(attach(hooks, settings));
// A run can be resumed only if its agent has storage.
new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });

const { runId, suspendPayload } = await agent.generate("Ship it.");
console.log("held:", suspendPayload.suspendPayload.reason);

await agent.resumeGenerate({ approved: true }, { runId });
for (const { role, content } of lastPrompt) {
  if (role === "tool") console.log("the model read:", content[0].output.value);
}
