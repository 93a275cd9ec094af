// The OpenAI Agents SDK has an ESM and a CommonJS build, and neither knows the other's objects.

import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type * as agents from "@openai/agents";
import type * as internal from "@openai/agents-core/utils/internal";
import { HooklineError } from "../../errors.js";
import type { Unchecked } from "../../types.js";
import { once } from "../once.js";
import { lacks } from "../versions.js";

/** The SDK spells an agent of any context and output like this too. */
export type AnyAgent = agents.Agent<Unchecked, Unchecked>;

/** A function tool keeps its schema to itself. The SDK's runners reach it through these two, which are not public. */
export type Sdk = typeof agents & Pick<typeof internal, "prepareFunctionToolInput" | "setFunctionToolPreparedInput">;

const entry = once(() => require.resolve("@openai/agents"));
const builds = new Map<boolean, Promise<Sdk>>();

async function load(isCommonJs: boolean): Promise<Sdk> {
  const missing = lacks("@openai/agents", "a way to read a tool's parsed arguments");
  let inner: typeof internal;
  try {
    const file = createRequire(entry()).resolve("@openai/agents-core/utils/internal");
    inner = isCommonJs ? require(file) : await import(pathToFileURL(file.replace(/\.js$/, ".mjs")).href);
  } catch (cause) {
    throw Object.assign(missing, { cause });
  }
  const { prepareFunctionToolInput, setFunctionToolPreparedInput } = inner;
  if (!prepareFunctionToolInput || !setFunctionToolPreparedInput) throw missing;
  const sdk = isCommonJs ? require("@openai/agents") : await import("@openai/agents");
  return { ...sdk, prepareFunctionToolInput, setFunctionToolPreparedInput };
}

/** The build that made the agent. */
export async function sdkOf(agent: AnyAgent): Promise<Sdk> {
  const required: typeof agents | undefined = require.cache[entry()]?.exports;
  const isCommonJs = required !== undefined && agent instanceof required.Agent;
  const build = builds.get(isCommonJs) ?? load(isCommonJs);
  builds.set(isCommonJs, build);
  const sdk = await build;
  if (agent instanceof sdk.Agent) return sdk;
  // Another copy's schemas cannot be reached, so hooks would not see the arguments that a tool is given.
  throw new HooklineError(
    "this agent was made by another copy of @openai/agents than the one beside hookline. In a bundle, mark " +
      "`@openai/agents` as external. Otherwise, run `npm dedupe`.",
  );
}
