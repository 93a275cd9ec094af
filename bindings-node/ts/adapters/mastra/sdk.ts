// The types of Mastra that the adapter uses.

import type { MastraDBMessage } from "@mastra/core/agent";
import type { CoreTool, MastraToolInvocationOptions } from "@mastra/core/tools";

export type { InputProcessor, ProcessInputArgs } from "@mastra/core/processors";
export type { RequestContext } from "@mastra/core/request-context";
export type { ToolHooks } from "@mastra/core/tools";

export type Message = MastraDBMessage;
export type CallOptions = MastraToolInvocationOptions;

/** A tool as Mastra has made it ready to run. `validateInput` also makes the repairs that Mastra makes before a call. */
export type Tool = CoreTool & { validateInput?: (input: unknown) => { data?: unknown; error?: unknown } };
