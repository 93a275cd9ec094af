// The official Node client, driven a line at a time. Usage: client.mjs VERSION SERVER...

import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [version, command, ...args] = process.argv.slice(2);
const client = new Client(
  { name: "tests", version: "1.0.0" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: version < "2026" ? "legacy" : "auto" } },
);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { colour: "green" } }));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
// Only then does this client check results against their schemas.
await client.listTools();
console.log(JSON.stringify(client.getNegotiatedProtocolVersion()));

const methods = { call: "callTool", list: "listTools", prompt: "getPrompt", read: "readResource" };
for await (const line of createInterface({ input: process.stdin })) {
  const { method, params } = JSON.parse(line);
  const result = client[methods[method]](params);
  console.log(JSON.stringify(await result.catch((error) => ({ error: error.message }))));
}
await client.close();
