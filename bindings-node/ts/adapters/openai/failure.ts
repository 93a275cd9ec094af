// The SDK returns a text in place of what a tool throws or when it times out, so a failure looks like a result.

import type { FunctionTool, Span, SpanData } from "@openai/agents";
import type { Sdk } from "./sdk.js";

export type Invocation = Parameters<FunctionTool["invoke"]>;

/** The SDK's one sign of an error that it has caught is that it tells the current span, whether or not tracing is on. */
function watchingSpan<T>(sdk: Sdk, toolName: string, onError: () => void, work: () => Promise<T>): Promise<T> {
  const own =
    sdk.getCurrentSpan() ?? new sdk.NoopSpan({ type: "custom", name: toolName, data: {} }, undefined as never);
  const setError: Span<SpanData>["setError"] = (error) => {
    if (error.data?.tool_name === toolName) onError();
    own.setError(error);
  };
  // A span has private fields, which only the span itself can reach.
  const span = new Proxy(own, {
    get(_, name) {
      const value = name === "setError" ? setError : Reflect.get(own, name);
      return typeof value === "function" ? value.bind(own) : value;
    },
    set: (_, name, value) => Reflect.set(own, name, value),
  });
  return sdk.withTraceContext({ trace: sdk.getCurrentTrace() ?? new sdk.NoopTrace(), span }, work);
}

/** Runs a tool under its own timeout. Were that left to the SDK, hooks would count against it and never hear of it. */
export async function invokeTool(
  sdk: Sdk,
  tool: FunctionTool,
  ...[runContext, input, details]: Invocation
): Promise<{ output: unknown; hasFailed: boolean }> {
  let signal: AbortSignal | undefined;
  let hasThrown = false;
  const invoke = (...given: Invocation) => {
    signal = given[2]?.signal;
    return tool.invoke(...given);
  };
  const onError = () => {
    hasThrown = true;
  };
  const output = await watchingSpan(sdk, tool.name, onError, () =>
    sdk.invokeFunctionTool({ tool: { ...tool, invoke }, runContext, input, details }),
  );
  return { output, hasFailed: hasThrown || signal?.reason instanceof sdk.ToolTimeoutError };
}
