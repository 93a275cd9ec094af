// The types that users see.

import type { Answer, EventName, Limits, Rule } from "./schema.js";

export type { Answer, ArgTests, CallbackOptions, EventName, Limits, MatchFields, Rule } from "./schema.js";

export type OneOrMany<T> = T | readonly T[];
export type MaybePromise<T> = T | PromiseLike<T>;

/** A value whose shape only the user's program knows. It is not `unknown`, so that callbacks need no casts. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Unchecked = any;

/** A tool's arguments. Their shape is the tool's, which hookline does not know. */
export type Args = Record<string, Unchecked>;

/** The person that an agent acts for, with whatever else the host knows of them. */
export interface User {
  id: string | number;
  [field: string]: Unchecked;
}

/** Whose conversation an event belongs to. */
export interface Session {
  /** Tickets, budgets and history are kept by session. */
  sessionId?: string | undefined;
  user?: User | undefined;
}

/** What a host can say about any event. Other fields reach scripts in snake case. */
export interface Fields extends Session {
  /** The agent's working directory. By default, the project root. */
  cwd?: string | undefined;
  toolUseId?: string | undefined;
  toolAnnotations?: Record<string, unknown> | undefined;
  /** Set for a subagent. */
  agentId?: string | undefined;
  source?: string | undefined;
  /** Aborting rejects an async call with the signal's reason, and stops its scripts. */
  signal?: AbortSignal | undefined;
  [field: string]: unknown;
}

/** The fields of an event given to `emit`. */
export interface EventFields extends Fields {
  toolName?: string | undefined;
  /** The tool's arguments or, on model events, the request. */
  args?: unknown;
  /** What the tool or the model returned. */
  result?: unknown;
  prompt?: string | undefined;
  error?: unknown;
  /** On a stop: the agent has already been sent back in this run. */
  stopHookActive?: boolean | undefined;
}

/** An event as scripts read it. */
export interface WireEvent {
  hook_event_name: string;
}

/** What a callback is given. Any other field of the event is here too, in camel case. */
export interface HookEvent {
  event: EventName;
  /** Empty when the host has no sessions. */
  sessionId: string;
  /** Empty on events that are not about a tool. */
  toolName: string;
  /** A copy of the arguments, with earlier rewrites. Changing it in place is a rewrite, and rules check it again. */
  args: Args;
  /** After a tool or a model: a copy of what it returned. Changing it in place replaces the result. */
  result?: Unchecked;
  user?: User;
  prompt?: string;
  error?: string;
  cwd?: string;
  toolUseId?: string;
  agentId?: string;
  source?: string;
  stopHookActive?: boolean;
  /** On `TicketOpened` and `TicketResolved`. */
  ticket?: Ticket;
  [field: string]: Unchecked;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a callback that only logs returns void
export type Callback = (event: HookEvent) => MaybePromise<Answer | null | undefined | void>;

/** Hears of an event whose answer counts for nothing. */
export type Listener = (event: HookEvent) => unknown;

/** Hears every verdict, and cannot change it. */
export type Observer = (verdict: Verdict & { readonly event: HookEvent }) => unknown;

/** Answers `judge`, prompt and agent hooks: with a boolean, `{ ok, reason }` or a model's text. */
export type Evaluator = (request: {
  hook: string;
  kind: "prompt" | "agent";
  model: string | null;
  instructions: string;
  prompt: string;
  event: WireEvent & Record<string, Unchecked>;
}) => MaybePromise<boolean | string | { ok: boolean; reason?: string }>;

/** Calls an MCP tool for an `mcp_tool` hook, and returns its result. */
export type McpCaller = (request: { server: string; tool: string; input: Args }) => unknown;

/** Answers a ticket on the spot: with a boolean or an answer such as `deny(reason)`. Nothing leaves it pending. */
export type Approver = (ticket: Ticket) => MaybePromise<boolean | (Answer & { by?: string }) | null | undefined>;

/** What the host is to do. As JSON it has the same fields as in Python and from the command. */
export interface Verdict<A = Unchecked> {
  /** The strictest answer: `deny`, `defer`, `ask`, `synthesize`, `modify`, `allow`. */
  action: "allow" | "modify" | "synthesize" | "ask" | "defer" | "deny";
  /** The tool may run now, with `args`. True for `allow` and `modify` only. */
  allowed: boolean;
  reason: string | null;
  /** The ids of the hooks that decided. */
  hooks: string[];
  /** The final arguments: the caller's own object, unless a hook rewrote them. */
  args: A;
  /** On `synthesize`, what stands in for the tool. After a tool or a model, on `modify`, the new result. */
  result: Unchecked;
  /** Texts for the model. */
  context: string[];
  /** A hook approved and none objected, so the host may skip its own prompt. */
  approved: boolean;
  /** On `ask` and `defer`: the id to approve or reject. */
  ticket: string | null;
  failures: Failure[];
  matches: Match[];
  /** Fields that only a host can act on, such as `continue` and `systemMessage`. */
  directives: Record<string, Unchecked>;
  /** What the hooks with `mode: observe` would have answered. */
  observed: { hook: string; action: string; reason: string | null }[];
}

export type FailureKind =
  "timeout" | "crashed" | "missing" | "bad_output" | "untrusted" | "too_large" | "unconfigured" | "bad_condition";
export type Scope = "builtin" | "managed" | "user" | "project" | "session";
export type Dialect = "native" | "neo" | "clio" | "gitagent" | "syntic" | "claude";

/** A hook that gave no answer. */
export interface Failure {
  hook: string;
  kind: FailureKind;
  message: string;
}

/** The word of a call that made a hook match, and what led to it. */
export interface Match {
  hook: string;
  word: string;
  through: string[];
}

/** Something wrong with a policy or the store. */
export interface Diagnostic {
  severity: "note" | "warning" | "error";
  code: string;
  message: string;
  file: string | null;
  line: number | null;
  text: string | null;
}

/** A held call. Its arguments have their credentials masked. */
export interface Ticket {
  ticket: string;
  state: "pending" | "approved" | "rejected" | "expired" | "spent";
  action: "ask" | "defer";
  session_id: string;
  user: User | null;
  subagent: string | null;
  event: EventName;
  tool_name: string;
  args: Unchecked;
  cwd: string;
  reason: string | null;
  hooks: string[];
  matches: Match[];
  project: string;
  created: string;
  expires: string;
  /** In seconds. */
  age: number;
  by: string | null;
  comment: string | null;
}

/** One line of the audit trail. */
export interface AuditRecord {
  id: number;
  time: string;
  kind: "hook" | "verdict" | "resolution";
  project: string;
  session: string;
  user: User | null;
  machine: string | null;
  agent: string | null;
  /** A digest of the hooks that were in force. */
  policy: string | null;
  event: EventName;
  tool: string;
  hook: string | null;
  hooks: string[];
  /** Names for those hooks that stay the same when their lines move. */
  rules: string[];
  observed: boolean;
  word: string | null;
  scope: Scope | null;
  answer: string;
  reason: string | null;
  duration_ms: number | null;
  failure: FailureKind | null;
  ticket: string | null;
  by: string | null;
  /** Whether `by` comes from a login. */
  verified: boolean;
  args: Unchecked;
  /** On a resolution: the arguments that the person was asked about, and any result that they supplied. */
  asked: Unchecked;
  result: Unchecked;
  /** What a script printed. */
  output: string | null;
}

export interface TicketFilter {
  /** A user's id. */
  user?: string;
  session?: string;
  tool?: string;
}

export interface LogFilter extends TicketFilter {
  kind?: AuditRecord["kind"];
  project?: string;
  event?: EventName;
  hook?: string;
  answer?: string;
  ticket?: string;
  /** A text that is anywhere in the record. */
  text?: string;
  /** Seconds since 1970. */
  since?: number;
  until?: number;
  /** A record's id. */
  after?: number;
  /** A record's id. */
  before?: number;
  /** By default 1000. `null` means all. */
  limit?: number | null;
}

/** One loaded hook. */
export interface HookInfo {
  id: string;
  description: string | null;
  on: EventName[];
  /** `deny`, `ask`, `run`, `callback` and so on. */
  action: string;
  scope: Scope;
  dialect: Dialect;
  file: string | null;
  line: number | null;
  state: "enabled" | "disabled" | "untrusted";
  /** It is there to refuse or withhold something, so a host that cannot enforce it must say so. */
  guards: boolean;
  /** Its entry, with credentials masked. */
  config: Unchecked;
}

/** What a hook would run. */
export interface Snapshot {
  fingerprint: string;
  config: string;
  scripts: [path: string, text: string | null][];
}

/** What the model is to read after a call of the rules tool. */
export type RulesToolResult =
  | { status: "listed"; rules: Args[] }
  | { status: "pending" | "applied" | "rejected" | "expired" | "refused"; ticket?: string | null; message: string };

/** A hook that waits for approval. */
export interface Review {
  hook: HookInfo;
  trust: "new" | "changed";
  current: Snapshot;
  approved: Snapshot | null;
}

type GitAgentName = "onSessionStart" | "onSessionEnd" | "preQuery" | "postResponse" | "postToolFailure";

/** Callbacks under each event's name with a small first letter, or under GitAgent's names. They may be methods. */
export type Callbacks = { [Name in Uncapitalize<EventName> | GitAgentName]?: OneOrMany<Callback> | undefined } & {
  onError?: OneOrMany<Listener> | undefined;
  onVerdict?: OneOrMany<Observer> | undefined;
};

export interface Options {
  rules?: readonly Rule[];
  hooks?: Callbacks;
  /** The project root. By default, the working directory. */
  root?: string | URL;
  /** Where tickets, budgets and the audit trail are kept: `"memory"`, a SQLite file or a `postgres://` URL. */
  store?: string | URL | undefined;
  limits?: Limits;
  evaluator?: Evaluator;
  mcpCaller?: McpCaller;
  approver?: Approver;
}

export interface DiscoverOptions extends Options {
  /** Other systems whose locations are read too. */
  dialects?: readonly Dialect[];
  /** Trust a project's hook the first time that it is seen. A later change still needs approval. */
  firstSight?: boolean;
}

/** Any other option is a field of every call. One that is a function is called with each call's parameters. */
export interface GuardOptions<P extends unknown[] = unknown[]> {
  /** The tool's name. By default, the function's. */
  name?: string;
  /** The names that rules know positional parameters by. By default, those in the function's source. */
  params?: readonly string[];
  /** Values for the arguments that a call leaves out. Give those that the function computes, so that hooks see them. */
  defaults?: Args;
  sessionId?: string | ((...params: P) => string | undefined) | undefined;
  user?: User | ((...params: P) => User | undefined) | undefined;
  signal?: AbortSignal | ((...params: P) => AbortSignal | undefined) | undefined;
  /** Takes the texts that hooks have for the model. Without it, they are appended to a result that is a string. */
  onContext?: (context: string[]) => void;
  /** With `return`, a refused or held call gives a text for the model, which names any ticket. */
  onRefusal?: "throw" | "return";
  [field: string]: unknown;
}

/** What a guarded function gives if it returns its refusals. */
export type OrRefusal<Result> =
  Result extends PromiseLike<infer Value>
    ? Promise<Value | string>
    : Result extends Generator<infer Item>
      ? Generator<Item | string>
      : Result extends AsyncGenerator<infer Item>
        ? AsyncGenerator<Item | string>
        : Result | string;

/** A tool call, as an adapter's `user` function is given it. */
export interface CallInfo {
  toolName: string;
  args: Args;
}

/** How an adapter is told whose conversation it is. `Runtime` is what its framework passes along with a run. */
export interface IdentityOptions<Runtime> {
  /** The conversation that tickets, budgets and history belong to. */
  sessionId?: string | ((runtime: Runtime) => string | undefined) | undefined;
  /** A function is given the call too, for the events that are about one. */
  user?: User | ((runtime: Runtime, call?: CallInfo) => User | undefined) | undefined;
}

/** What every adapter takes. */
export interface AdapterOptions {
  /**
   * Guards, by id, and tools, by name, that you accept the framework cannot enforce or show to hookline.
   * Attaching throws a `PolicyError` for any other.
   */
  unenforced?: readonly string[];
}
