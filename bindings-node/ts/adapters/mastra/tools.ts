// The policy around Mastra's tools. Each step wraps them, and the agent's own tool hooks catch any call that it missed.

import { isDeepStrictEqual } from "node:util";
import { ToolError } from "../../errors.js";
import { failure, type Parser } from "../../host/schema.js";
import { textOf, withContext } from "../../host/text.js";
import type { Turn } from "../../host/turn.js";
import { type Surroundings, surroundings } from "../../session.js";
import { type Fields, isRecord } from "../../values/read.js";
import { type Described, MastraCall } from "./call.js";
import type { CallOptions, Tool, ToolHooks } from "./sdk.js";

type TurnOf = (options: CallOptions) => Turn;

/** The options of the calls that a wrapper has checked. */
const checked = new WeakSet<object>();

/** `tool` is one that is ready to run, or one as the user wrote it. */
export function described(name: string, tool: unknown): Described {
  const { validateInput, parameters, inputSchema = parameters, mcp } = Object(tool) as Tool & { inputSchema?: unknown };
  const parse: Parser = async (args) => {
    if (validateInput) {
      const { data, error } = validateInput(args);
      return error ? failure(error) : { value: data, issues: [] };
    }
    const result = (await Object(inputSchema)["~standard"]?.validate(args)) ?? { value: args };
    return result.issues ? failure(result) : { value: result.value, issues: [] };
  };
  return { name, parse, annotations: mcp?.annotations && { ...mcp.annotations } };
}

/** A tool's own `toModelOutput` would leave the hooks' context out. */
function keepingContext(own: NonNullable<Tool["toModelOutput"]>): Tool["toModelOutput"] {
  return async (output) => {
    if (!isRecord(output) || !Array.isArray(output.hook_context)) return own(output);
    const { hook_context: context, ...result } = output;
    const made = Object(await own(result));
    if (made.value === undefined) return undefined;
    const text = withContext(made.type === "content" ? "" : textOf(made.value), context as string[]);
    return made.type === "content"
      ? { ...made, value: [...made.value, { type: "text", text }] }
      : { type: "text", value: text };
  };
}

type Run = (input: Fields, options: CallOptions) => unknown;

async function execute(call: MastraCall, input: Fields, run: Run): Promise<unknown> {
  const next = await call.start(input);
  if ("output" in next) return next.output;
  checked.add(next.options);
  let result: unknown;
  try {
    result = await call.enter(() => run(next.input, next.options));
  } catch (error) {
    return call.end("failed", error);
  }
  return call.end("succeeded", result);
}

export function guardTool(name: string, tool: Tool, turnOf: TurnOf): Tool {
  const known = described(name, tool);
  const run: Run = (input, options) => tool.execute?.(input, options);

  /** A tool that a processor has added is made ready later. So it gets a tool's context, and input that is validated. */
  function executeAdded(input: Fields, context: CallOptions & { agent: object }) {
    const options = { ...context, ...context.agent };
    // Mastra does not validate the input of a call that is resumed.
    const isSame = (args: unknown) => options.resumeData == null && isDeepStrictEqual(args, input);
    const parse: Parser = async (args) => (isSame(args) ? { value: args, issues: [] } : known.parse(args));
    return execute(new MastraCall(turnOf(options), { ...known, parse }, options), input, (args, next) => {
      Object.assign(context.agent, {
        resumeData: next.resumeData,
        suspendPayload: next.suspendPayload,
        suspend: next.suspend,
      });
      // The tool validates its input only in a context that Mastra has not made.
      return run(args, isSame(args) ? context : { ...context });
    });
  }

  const guarded: Partial<Tool> = {
    execute: (input, options) =>
      "agent" in options
        ? executeAdded(input, options as CallOptions & { agent: object })
        : execute(new MastraCall(turnOf(options), known, options), input, run),
    ...(tool.toModelOutput && { toModelOutput: keepingContext(tool.toModelOutput) }),
  };
  return Object.assign(Object.create(Object.getPrototypeOf(tool)), tool, guarded);
}

function become(target: Fields, source: object): void {
  for (const key of Object.keys(target)) delete target[key];
  Object.assign(target, source);
}

/**
 * The agent's tool hooks, around the user's `own`. A run that is resumed in a new process calls its tools before its
 * first step, and so before anything can wrap them.
 */
export function toolHooks(
  own: ToolHooks | undefined,
  turnOf: TurnOf,
  toolNamed: (name: string, options: CallOptions) => unknown,
): ToolHooks {
  const running = new WeakMap<object, { call: MastraCall; leave: () => void }>();
  return {
    async beforeToolCall(given) {
      const [options, input] = [given.context as CallOptions, given.input as Fields];
      if (checked.has(options)) return own?.beforeToolCall?.(given);
      const [turn, outer] = [turnOf(options), surroundings.getStore()];
      // Mastra calls the tool next, and its code inherits only what is entered before this function first waits.
      const inner: Surroundings = { ...outer };
      surroundings.enterWith(inner);
      const tool = described(given.toolName, toolNamed(given.toolName, options));
      const call = new MastraCall(turn, tool, { ...options });
      const next = await call.start({ ...input });
      if ("output" in next) return { proceed: false, output: next.output };
      become(input, next.input);
      Object.assign(options, next.options);
      const answer = await own?.beforeToolCall?.(given);
      if (answer) return { proceed: false, output: await call.end("succeeded", answer.output) };
      call.enter(() => Object.assign(inner, surroundings.getStore()));
      running.set(options, { call, leave: () => become(inner as Fields, { ...outer }) });
      return undefined;
    },
    async afterToolCall(given) {
      const found = running.get(given.context as object);
      found?.leave();
      await own?.afterToolCall?.(given);
      if (!found) return;
      const result = await ("error" in given
        ? found.call.end("failed", given.error)
        : found.call.end("succeeded", given.output));
      // An error is all that this hook can put in the place of a result.
      if (result !== given.output) throw new ToolError(`The call has succeeded. Its result is:\n${textOf(result)}`);
    },
  };
}
