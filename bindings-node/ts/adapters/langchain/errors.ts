// What LangChain makes of an error that passes through a middleware.

import { once } from "../once.js";

const langchain = once((): typeof import("langchain") => require("langchain"));
const langgraph = once((): typeof import("@langchain/langgraph") => require("@langchain/langgraph"));

const recoverable = new WeakSet<object>();

/** Whether the graph is pausing or handing over, which is no failure. */
export const isControlFlow = (error: unknown): boolean => langgraph().isGraphBubbleUp(error);
export const isPause = (error: unknown): boolean => langgraph().isGraphInterrupt(error);

/** Whether another middleware has failed, and not the tool. */
export function isMiddlewareFault(error: unknown): boolean {
  return langchain().MiddlewareError.isInstance(error) && !recoverable.has(error);
}

/** The words that LangChain gives the model for a tool's error when there is no middleware. */
export function wordsFor(error: unknown): string {
  return langchain().ToolInvocationError.isInstance(error) ? error.message : `${error}\n Please fix your mistakes.`;
}

/**
 * A middleware further out, such as one that retries, must still catch the tool's own error. But an error that no
 * middleware catches ends the run, unless it passes for a `MiddlewareError` that a `ToolInvocationError` caused: then the
 * model reads `words`. This marks the error so, and says whether LangChain will take it for one.
 */
export function markRecoverable(error: Error, words: string): boolean {
  const { MiddlewareError, ToolInvocationError } = langchain();
  const marks = { "~brand": { value: "ToolInvocationError" }, message: { value: words } };
  const cause = Object.create(error.cause instanceof Error ? error.cause : Error.prototype, marks);
  recoverable.add(error);
  Reflect.defineProperty(error, "~brand", { value: "MiddlewareError", configurable: true });
  Reflect.defineProperty(error, "cause", { value: cause, configurable: true });
  return MiddlewareError.isInstance(error) && ToolInvocationError.isInstance(error.cause);
}
