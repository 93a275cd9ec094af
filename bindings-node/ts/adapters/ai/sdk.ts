// The types of the AI SDK that the adapter uses. They are checked against versions 6 and 7.

import type * as sdk from "ai";

export type Model = Extract<Parameters<NonNullable<sdk.LanguageModelMiddleware["wrapGenerate"]>>[0]["model"], object>;
export type Params = Parameters<Model["doGenerate"]>[0];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
export type Streaming = Awaited<ReturnType<Model["doStream"]>>;
export type Part = Streaming["stream"] extends ReadableStream<infer P> ? P : never;

export type Message = sdk.ModelMessage;
export type Step = sdk.StepResult<sdk.ToolSet>;
export type StopCondition = sdk.StopCondition<sdk.ToolSet>;
export type PrepareStep = sdk.PrepareStepFunction<sdk.ToolSet>;

export type Tool = sdk.Tool<unknown, unknown>;
export type Execute = NonNullable<Tool["execute"]>;
export type CallOptions = Pick<Parameters<Execute>[1], "toolCallId" | "messages" | "abortSignal">;
export type ToModelOutput = NonNullable<Tool["toModelOutput"]>;
export type ModelOutput = Awaited<ReturnType<ToModelOutput>>;
