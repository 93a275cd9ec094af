// Version 7's `toolApproval` takes the place of a tool's `needsApproval`, so it must pause for hookline as well.

import type { GenericToolApprovalFunction, ToolApprovalConfiguration, ToolApprovalStatus, ToolSet } from "ai7";
import type { CallOptions } from "./sdk.js";
import type { GuardedTool } from "./tools.js";

export type ToolApproval = ToolApprovalConfiguration<ToolSet, unknown>;
type Question = Parameters<GenericToolApprovalFunction<ToolSet, never, unknown>>[0];

export function guardApproval(own: ToolApproval, guarded: Map<string, GuardedTool>): ToolApproval {
  async function combine(
    name: string,
    input: unknown,
    options: object,
    status: ToolApprovalStatus,
  ): Promise<ToolApprovalStatus> {
    const [tool, type] = [guarded.get(name), typeof status === "object" ? status?.type : status];
    if (!tool || type === "denied") return status;
    const asks = type === "user-approval";
    if (await tool.pauses(input, options as CallOptions, () => asks)) return asks ? status : "user-approval";
    return asks ? undefined : status;
  }
  if (typeof own === "function") {
    return async (question: Omit<Question, "toolsContext">) => {
      const { toolName, input, toolCallId } = question.toolCall;
      return combine(toolName, input, { toolCallId, messages: question.messages }, await own(question as Question));
    };
  }
  const entries = Object.entries(own).filter(([, say]) => say !== undefined && say !== null);
  return Object.fromEntries(
    entries.map(([name, say]) => [
      name,
      async (input: unknown, options: object) =>
        combine(name, input, options, typeof say === "function" ? await say(input as never, options as never) : say),
    ]),
  );
}
