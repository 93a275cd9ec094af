// Serves `fetch`, and notes each call in the file that it is given.

import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { contentsOf, schema } from "./script.mjs";

const server = new McpServer({ name: "files", version: "1.0.0" });
server.registerTool("fetch", { inputSchema: schema.shape, annotations: { readOnlyHint: true } }, ({ path }) => {
  appendFileSync(process.argv[2], `fetch ${path}\n`);
  return { content: [{ type: "text", text: contentsOf(path) }] };
});
await server.connect(new StdioServerTransport());
