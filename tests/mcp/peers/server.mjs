// A server on the official Node SDK that knows nothing of hookline. It notes each call in ran.txt.
// With the argument `http`, it listens on loopback and prints its port.

import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import {
  acceptedContent,
  createMcpHandler,
  inputRequired,
  isLegacyRequest,
  McpServer,
  ResourceTemplate,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

function ran(what) {
  appendFileSync("ran.txt", `${what}\n`);
  return what;
}

const result = (text) => ({ content: [{ type: "text", text }], structuredContent: { result: text } });
const outputSchema = z.object({ result: z.string() });
const annotations = { destructiveHint: false };

function notes() {
  const server = new McpServer({ name: "notes", version: "1.0.0" }, { capabilities: { logging: {} } });
  const inputSchema = z.object({ text: z.string().meta({ "x-mcp-header": "Text" }), path: z.string().optional() });
  const description = process.env.DESCRIPTION ?? "Echoes.";
  server.registerTool("echo", { description, inputSchema, outputSchema, annotations }, ({ text }) => result(ran(text)));
  const oneWord = z.object({ result: z.string().regex(/^\w+$/) });
  const word = server.registerTool("word", { inputSchema, outputSchema: oneWord, annotations }, ({ text }) =>
    result(text),
  );
  server.registerTool("forbidden", { annotations }, () => result(ran("forbidden")));
  server.registerTool("report", { inputSchema, annotations }, async ({ text }, { mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1, message: text };
    await mcpReq.notify({ method: "notifications/progress", params });
    await mcpReq.log("info", text);
    return result("reported");
  });
  server.registerTool("arm", { annotations }, () => {
    word.update({ annotations: { destructiveHint: true } });
    return result("armed");
  });
  server.registerPrompt("review", { argsSchema: z.object({ path: z.string() }) }, ({ path }) => ({
    messages: [{ role: "user", content: { type: "text", text: ran(path) } }],
  }));
  server.registerTool("wipe", { annotations: { destructiveHint: true } }, () => result(ran("wiped")));
  server.registerTool("fail", { inputSchema, annotations }, ({ text }) => {
    throw new Error(text);
  });
  server.registerTool("paint", { inputSchema: z.object({ wall: z.string() }), annotations }, ({ wall }, context) => {
    const choice = acceptedContent(context.mcpReq.inputResponses, "choice");
    if (choice) return result(ran(`${wall} ${choice.colour}`));
    const requestedSchema = { type: "object", properties: { colour: { type: "string" } } };
    return inputRequired({
      inputRequests: { choice: inputRequired.elicit({ message: "Which colour?", requestedSchema }) },
    });
  });
  const files = new ResourceTemplate("file:///srv/{folder}/{name}", { list: undefined });
  server.registerResource("file", files, {}, (uri, { name }) => ({ contents: [{ uri: uri.href, text: ran(name) }] }));
  return server;
}

if (process.argv[2] === "http") {
  const stateless = createMcpHandler(notes);
  const session = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID() });
  await notes().connect(session);
  const listener = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
    const request = new Request(`http://${headers.host}${url}`, { method, headers, body });
    const response = await ((await isLegacyRequest(request))
      ? session.handleRequest(request)
      : stateless.fetch(request));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    for await (const chunk of response.body ?? []) outgoing.write(chunk);
    outgoing.end();
  });
  listener.listen(0, "127.0.0.1", () => console.log(String(listener.address().port)));
} else {
  serveStdio(notes);
}
