// What every driver is given: a model that follows a script, and the tools of tests/turns.

import { z } from "zod";

export const SECRET = `ghp_${"a1B2c3".repeat(6)}`;
export const SYSTEM = "You are a test.";
export const schema = z.object({ path: z.string() });
const releaseSchema = schema.extend({
  force: z.preprocess((given) => given === "yes" || given, z.boolean()).default(false),
  env: z.string().default("prod"),
});

let lastId = 0;

/** One tool call of the model's. A turn of a script is a list of them, a text, or an error that fails every request. */
export const call = (name, args) => ({
  id: `call_${++lastId}`,
  name,
  args: typeof args === "object" ? args : { path: args },
});

export function contentsOf(path, files = {}) {
  if (path.startsWith("missing")) throw new Error(path === "missing" ? "no such file" : `no such file ${SECRET}`);
  return files[path] ?? (path === "secret" ? `token ${SECRET}` : `contents of ${path}`);
}

export class Script {
  files = {};

  constructor(...turns) {
    this.load(turns);
  }

  load(turns) {
    this.turns = turns;
    /** Each request's messages, as JSON. */
    this.requests = [];
    /** What the tools that ran have noted. */
    this.ran = [];
  }

  respond(messages) {
    const count = this.requests.push(JSON.stringify(messages));
    const error = this.turns.slice(0, count).find((turn) => turn instanceof Error);
    if (error) throw error;
    return this.turns[count - 1] ?? "Done.";
  }

  /** All that the model has read. */
  get seen() {
    return this.requests.join("\n");
  }

  get tools() {
    const tool = (name, result, parameters = schema) => ({
      name,
      schema: parameters,
      needsApproval: name === "deploy",
      run: async ({ path, ...rest }) => {
        this.ran.push([name, path, ...Object.entries(rest).map((pair) => pair.join("="))].join(" "));
        return result(path);
      },
    });
    return [
      tool("read", (path) => contentsOf(path, this.files)),
      tool("write", (path) => `wrote ${path}`),
      tool("release", (path) => `released ${path}`, releaseSchema),
      tool("deploy", (path) => `deployed ${path}`),
    ];
  }
}
