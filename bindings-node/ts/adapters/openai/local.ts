// The policy around the shell and patch tools of the OpenAI Agents SDK.

import { createHash } from "node:crypto";
import type {
  ApplyPatchOperation,
  ApplyPatchResult,
  ApplyPatchTool,
  Editor,
  Shell,
  ShellAction,
  ShellResult,
  ShellTool,
} from "@openai/agents";
import type { ToolCall } from "../../host/call.js";
import { goesOn, isError, type Outcome, skipped } from "../../host/decision.js";
import { textOf, withContext } from "../../host/text.js";
import type { Args } from "../../types.js";
import { readsAs } from "../../values/read.js";
import { admit, pauses } from "./approval.js";
import type { Owner } from "./tools.js";

/** A shell or an editor is given an action and no call id, so the action's hash stands for one. */
function callWithoutId(owner: Owner, name: string, args: unknown): ToolCall {
  return owner.call(name, args, createHash("sha256").update(JSON.stringify(args)).digest("hex"));
}

/** Gives the tool's own result, unless hooks replace it or add to it: then `fromText` makes one. */
async function perform<Result>(
  call: ToolCall,
  run: (args: Args) => Promise<Result>,
  failureIn: (result: Result) => string | undefined,
  fromText: (text: string, hasFailed: boolean) => Result,
): Promise<Result> {
  const decision = await call.decide();
  let outcome: Outcome;
  if (goesOn(decision)) {
    const result = await call
      .enter(() => run(decision.args as Args))
      .catch(async (error) => {
        throw (await call.finish("failed", error)).result;
      });
    const fault = failureIn(result);
    outcome = await call.finish(fault === undefined ? "succeeded" : "failed", fault ?? result);
    if (!outcome.isReplaced && outcome.context.length === 0) return result;
  } else outcome = skipped(decision);
  return fromText(withContext(textOf(outcome.result), outcome.context), isError(outcome));
}

/** The user's shell may run each command afresh or all in one process, so hooks get them both apart and as one script. */
function argsOf({ commands }: ShellAction) {
  return commands.length === 1 ? { command: commands[0] } : { command: commands.join("\n"), commands };
}

function revised(action: ShellAction, { command, commands = action.commands }: Args): ShellAction {
  if (!readsAs(action.commands, commands)) return { ...action, commands };
  return command === action.commands.join("\n") ? action : { ...action, commands: [command] };
}

export function guardShell(tool: ShellTool, shell: Shell, owner: Owner): ShellTool {
  const callOf = (action: ShellAction) => callWithoutId(owner, tool.name, argsOf(action));
  const isSuccess = ({ outcome }: ShellResult["output"][number]) => outcome.type === "exit" && outcome.exitCode === 0;
  const needsApproval: ShellTool["needsApproval"] = (context, action, id) =>
    pauses(callOf(action), action, (args) => tool.needsApproval(context, revised(action, args), id));
  const run: Shell["run"] = async (action) =>
    perform<ShellResult>(
      await admit(callOf(action), action),
      async (args) => shell.run(revised(action, args)),
      ({ output }) => (output.every(isSuccess) ? undefined : textOf(output)),
      (stdout, hasFailed) => ({
        output: [{ stdout, stderr: "", outcome: { type: "exit", exitCode: hasFailed ? 1 : 0 } }],
      }),
    );
  return { ...tool, needsApproval, shell: { run } } as ShellTool;
}

export function guardEditor(tool: ApplyPatchTool, owner: Owner): ApplyPatchTool {
  const callOf = (operation: ApplyPatchOperation) => callWithoutId(owner, tool.name, operation);
  const edit =
    (method: keyof Editor) => async (operation: ApplyPatchOperation, context?: Parameters<Editor["createFile"]>[1]) =>
      perform<ApplyPatchResult | undefined>(
        await admit(callOf(operation), operation),
        async (args) => (await tool.editor[method](args as never, context)) ?? undefined,
        (result) => (result?.status === "failed" ? (result.output ?? "") : undefined),
        (output, hasFailed) => ({ status: hasFailed ? "failed" : "completed", output }),
      );
  return {
    ...tool,
    needsApproval: (context, operation, id) =>
      pauses(callOf(operation), operation, (args) => tool.needsApproval(context, args as ApplyPatchOperation, id)),
    editor: { createFile: edit("createFile"), updateFile: edit("updateFile"), deleteFile: edit("deleteFile") },
  };
}
