import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";
import { attach } from "../../../bindings-node/ts/adapters/mastra/index.js";
import { Hooks } from "../../../bindings-node/ts/index.js";

const hooks = new Hooks();
const inputSchema = z.object({ path: z.string() });
const read = createTool({ id: "read", description: "Reads.", inputSchema, execute: async ({ path }) => path });

const agent = new Agent(
  attach(
    hooks,
    {
      id: "reader",
      name: "Reader",
      model: "openai/gpt-5",
      instructions: ({ requestContext }) => `Help ${requestContext.get("name")}.`,
      tools: { read },
    },
    { user: (context) => ({ id: String(context.get("name")) }) },
  ),
);
agent.id satisfies "reader";
(await agent.listTools()).read satisfies typeof read;

// @ts-expect-error: an agent needs a model
attach(hooks, { id: "a", name: "A", instructions: "" });
