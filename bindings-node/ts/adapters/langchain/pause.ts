// A held call of a LangChain agent, as an interrupt of its graph.

import type { BaseCheckpointSaver } from "@langchain/langgraph";
import type { Runtime } from "langchain";
import type { PersonAnswer, ToolCall } from "../../host/call.js";
import type { Decision } from "../../host/decision.js";
import type { Args } from "../../types.js";
import { lacks } from "../versions.js";

/** What LangGraph keeps for a running task. It has no public way to look at a task's answers without pausing. */
interface Task {
  /** The answers that the task has been given, in order. */
  resume: unknown[];
  /** The position of the last answer that was taken. */
  interruptCounter: number;
  /** An answer that came with no interrupt's id. */
  nullResume: unknown;
  consumeNullResume(): unknown;
}

/** A person's answer, in any shape that LangChain's own approvals take. */
interface Resumption {
  type?: string;
  message?: string;
  editedAction?: { name?: string; args?: Args };
  edited_action?: Resumption["editedAction"];
  decisions?: Resumption[];
}

/**
 * LangGraph gives a task all its answers again each time that it resumes, in order. This takes the place of one that
 * hookline has read, so that it reaches neither a later ticket nor an interrupt of the tool's own.
 */
const READ = "hookline has read this answer";

/** What an answer with no interrupt's id is stored under. */
const NO_TASK = "00000000-0000-0000-0000-000000000000";

/** All of LangGraph's private names that hookline uses. It gives nothing if the graph has no checkpointer. */
function internalsOf({ configurable = {}, interrupt }: Runtime) {
  const saver = configurable.__pregel_checkpointer as BaseCheckpointSaver | undefined;
  const task = configurable.__pregel_scratchpad as Task | undefined;
  const save = configurable.__pregel_send as ((writes: [string, unknown][]) => void) | undefined;
  if (
    !interrupt ||
    !save ||
    !Array.isArray(task?.resume) ||
    !Number.isInteger(task.interruptCounter) ||
    !task.consumeNullResume
  ) {
    throw lacks("@langchain/langgraph", "a task's record of its interrupts");
  }
  return saver && { saver, task, save, interrupt, configurable };
}

type Graph = NonNullable<ReturnType<typeof internalsOf>>;

/** The task's next answer. It interrupts the graph if there is none. */
function takeAnswer({ task, save, interrupt }: Graph, question: unknown): unknown {
  const answer = interrupt(question);
  task.resume[task.interruptCounter] = READ;
  save([["__resume__", task.resume]]);
  return answer;
}

function replyIn(answer: unknown): PersonAnswer | undefined {
  if (typeof answer === "boolean") return { approves: answer };
  const given: Resumption = typeof answer === "string" ? { type: answer } : Object(answer);
  const { type = "", message, editedAction, edited_action: edit = editedAction } = given.decisions?.[0] ?? given;
  if (type === "respond") return { approves: true, result: message };
  if (!["approve", "edit", "reject"].includes(type)) return undefined;
  return { approves: type !== "reject", reason: message, args: edit?.args, tool: edit?.name };
}

/** Interrupts the graph until it is resumed with a decision. */
function pause(graph: Graph, { ticket, reason, args }: Record<"ticket" | "reason" | "args", unknown>, call: ToolCall) {
  for (;;) {
    const reply = replyIn(takeAnswer(graph, { ticket, reason, toolName: call.toolName, args }));
    if (reply) return reply;
  }
}

/** The graphs around a subagent keep their last answer while it runs, and would give it to its next pause as well. */
async function forgetAnswers({ saver, configurable: { thread_id, checkpoint_map } }: Graph): Promise<void> {
  for (const [checkpoint_ns, checkpoint_id] of Object.entries(checkpoint_map ?? {}).slice(0, -1)) {
    const graph = { configurable: { thread_id, checkpoint_ns, checkpoint_id } };
    await saver.putWrites(graph, [["__resume__", undefined]], NO_TASK);
  }
}

/** With no checkpointer there is nothing to resume. The model is then told the ticket, and can call again. */
export const canPause = (runtime: Runtime): boolean => internalsOf(runtime) !== undefined;

export async function decide(call: ToolCall, runtime: Runtime): Promise<Decision> {
  const graph = internalsOf(runtime);
  if (!graph) return call.decide();
  const { task } = graph;
  while (task.resume[task.interruptCounter + 1] === READ) task.interruptCounter += 1;
  const hasAnswer = () => task.resume.length > task.interruptCounter + 1 || task.nullResume !== undefined;
  const held = await call.ticket();
  // The ticket has been answered elsewhere. An answer that comes with the resume was meant for it all the same.
  if (held?.state === "approved" && held.by !== "hookline" && hasAnswer()) takeAnswer(graph, null);
  // Any other answer is for an interrupt of the tool's own, or else is stale, which the host layer finds out.
  const answer = held?.state === "pending" ? pause(graph, held, call) : hasAnswer() && { approves: true };
  const decision = await (answer ? call.resume(answer) : call.decide());
  if (decision.ruling !== "pause") return decision;
  await forgetAnswers(graph);
  // No answer that the graph has already can be for this new ticket. Once there is none left, this throws.
  for (;;) pause(graph, { ...decision, reason: decision.verdict.reason }, call);
}

/** The tool has paused, by itself or in a subagent. */
export function interrupted(call: ToolCall, runtime: Runtime): Promise<unknown> {
  // A graph that saves only as it exits would write the forgotten answer back.
  internalsOf(runtime)?.task.consumeNullResume();
  return call.renew();
}
