// Written by scripts/generate_types.py. Do not edit.
// biome-ignore-all format: the script lays it out

import type { Args } from "./types.js";

/** A point in an agent's life at which hooks run. */
export type EventName =
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseFailure"
  | "PostToolBatch"
  | "PermissionRequest"
  | "PermissionDenied"
  | "UserPromptSubmit"
  | "UserPromptExpansion"
  | "BeforeModel"
  | "AfterModel"
  | "SessionStart"
  | "SessionEnd"
  | "SubagentStart"
  | "SubagentStop"
  | "Stop"
  | "StopFailure"
  | "PreCompact"
  | "PostCompact"
  | "FileChanged"
  | "SemanticEvent"
  | "Error"
  | "TicketOpened"
  | "TicketResolved"
  | "Setup"
  | "Notification"
  | "TaskCreated"
  | "TaskCompleted"
  | "TeammateIdle"
  | "InstructionsLoaded"
  | "ConfigChange"
  | "CwdChanged"
  | "DirectoryAdded"
  | "WorktreeCreate"
  | "WorktreeRemove"
  | "Elicitation"
  | "ElicitationResult"
  | "MessageDisplay"
  | "PreModelSwitch"
  | "PostModelSwitch"
  | "Interrupt"
  | "PreSkillShellCommand";

/** Tests of one argument, which must all hold. A list means any of. */
export interface ArgTests {
  equals?: unknown;
  in?: ReadonlyArray<unknown>;
  contains?: string | ReadonlyArray<string>;
  glob?: string | ReadonlyArray<string>;
  regex?: string | RegExp | ReadonlyArray<string | RegExp>;
  is_secret?: boolean;
  not_from?: string | ReadonlyArray<string>;
}

/** All fields must hold. A list means any of. */
export interface MatchFields {
  /** The tool's whole name: `Bash`, `Write|Edit`, `github_*`. */
  tool?: string | ReadonlyArray<string>;
  /** A path that the call touches: `vendor/`, `.env`, `./dist/`, `~/.ssh/`, `"!.env.example"`. */
  path?: string | ReadonlyArray<string>;
  /** With `path`: only reads, writes, what shows or changes a file's `contents`, or what would `remove` a folder. */
  access?: "read" | "write" | "contents" | "remove";
  /** A program, with subcommands and flags: `git push --force`. */
  command?: string | ReadonlyArray<string>;
  /** With `command`: only if the line goes on to `run` what that prints or saves. */
  output?: "run";
  /** A host that the call names: `*.prod.example.com`. */
  host?: string | ReadonlyArray<string>;
  /** By dotted field: a value, or `equals`, `contains`, `glob`, `in`, `regex`, `is_secret` or `not_from`. */
  args?: Record<string, ArgTests | string | number | boolean | ReadonlyArray<unknown> | null>;
  /** A regex that is found in some string of the arguments, or in the prompt. */
  pattern?: string | RegExp | ReadonlyArray<string | RegExp>;
  /** Whether one of those strings holds a credential. */
  secret?: boolean;
  /** The event's `source`. */
  source?: string | ReadonlyArray<string>;
  /** The tool's annotations: `{destructive: true}`. */
  annotations?: Args;
  /** A condition in CEL: `args.amount > 100 && user.role != "manager"`. */
  when?: string;
}

/** A budget. */
export interface Limit {
  /** The most that the count may reach. */
  max: number;
  /** What each call adds, in CEL. By default, 1. */
  sum?: string;
  /** What has a count of its own, in CEL. By default, `session`. */
  per?: string;
  /** How far back calls count. By default, the session's life. */
  window?: number | string;
}

export interface RedactFields {
  regex: string | RegExp;
}

/** A URL with headers, or a body of its own. */
export interface Http {
  /** It may use `$NAME` if the hook lists the name under `env`. */
  url: string;
  /** JSON to send in place of the event. `${ticket.reason}` and the like are filled in from the event. */
  body?: unknown;
  /** A value may use `$NAME` if the hook lists the name under `env`. */
  headers?: Record<string, string>;
}

/** One hook: an event, a match and exactly one action. */
export interface Rule {
  /** Its name in verdicts and logs. By default, its file and line. */
  id?: string;
  /** A note for readers. */
  description?: string;
  /** The events that it runs on. By default, PreToolUse. */
  on?: EventName | ReadonlyArray<EventName>;
  /** What must hold of the event. */
  match?: MatchFields;
  /** With `deny` or `ask`: it applies only to a call that would take a count past `max`. */
  limit?: Limit;
  /** Refuse, with this reason. At a stop, send the agent back. */
  deny?: string;
  /** Hold the call for a person, with this reason. */
  ask?: string;
  /** Let the host skip its own prompt. */
  approve?: boolean;
  /** Add this text for the model. */
  context?: string;
  /** Patch the arguments. */
  modify?: Args;
  /** Deny, and hand the model the arguments with this patch to call again with. */
  retry?: Args;
  /** What to mask in a result, a prompt or a model request. `true` is `[secrets]`. */
  redact?: boolean | "secrets" | "email" | "card" | RedactFields | ReadonlyArray<"secrets" | "email" | "card" | RedactFields>;
  /** Names and CEL expressions, kept in the session's `memory`. */
  remember?: Record<string, string>;
  /** A shell line, or a program and its arguments. */
  run?: string | ReadonlyArray<string>;
  /** Where to POST the event. */
  http?: string | Http;
  /** A question for the evaluator. */
  judge?: string;
  /** With `deny`: also end the agent's run. */
  halt?: boolean;
  /** With `observe`, it only records what it would have answered. */
  mode?: "enforce" | "observe";
  /** False turns the hook off. */
  enabled?: boolean;
  /** How long it may take. By default, 30s. */
  timeout?: number | string;
  /** Whether its failure denies a tool, a prompt or a model call. By default, closed. */
  fail?: "closed" | "open";
  /** Do not wait for it. */
  async?: boolean;
  /** How often it may send the agent back in one run. By default, 1 for a `deny` rule. */
  max_denials?: number;
  /** It applies once such a call has succeeded in the session. */
  after?: MatchFields;
  /** It stops applying once such a call has succeeded: until `after` matches again, or without one, the next prompt. */
  until?: MatchFields;
  /** Credentials that a script inherits, or variables that a URL and its headers may use. */
  env?: string | ReadonlyArray<string>;
}

/** When a callback runs, and how. */
export interface CallbackOptions {
  /** The tool's whole name: `Bash`, `Write|Edit`, `github_*`. */
  tool?: string | ReadonlyArray<string>;
  /** A path that the call touches: `vendor/`, `.env`, `./dist/`, `~/.ssh/`, `"!.env.example"`. */
  path?: string | ReadonlyArray<string>;
  /** With `path`: only reads, writes, what shows or changes a file's `contents`, or what would `remove` a folder. */
  access?: "read" | "write" | "contents" | "remove";
  /** A program, with subcommands and flags: `git push --force`. */
  command?: string | ReadonlyArray<string>;
  /** With `command`: only if the line goes on to `run` what that prints or saves. */
  output?: "run";
  /** A host that the call names: `*.prod.example.com`. */
  host?: string | ReadonlyArray<string>;
  /** By dotted field: a value, or `equals`, `contains`, `glob`, `in`, `regex`, `is_secret` or `not_from`. */
  args?: Record<string, ArgTests | string | number | boolean | ReadonlyArray<unknown> | null>;
  /** A regex that is found in some string of the arguments, or in the prompt. */
  pattern?: string | RegExp | ReadonlyArray<string | RegExp>;
  /** Whether one of those strings holds a credential. */
  secret?: boolean;
  /** The event's `source`. */
  source?: string | ReadonlyArray<string>;
  /** The tool's annotations: `{destructive: true}`. */
  annotations?: Args;
  /** A condition in CEL: `args.amount > 100 && user.role != "manager"`. */
  when?: string;
  /** Its name in verdicts and logs. By default, the function's. */
  id?: string;
  /** A note for readers. */
  description?: string;
  /** False turns the hook off. */
  enabled?: boolean;
  /** With `observe`, it only records what it would have answered. */
  mode?: "enforce" | "observe";
  /** How long it may take. By default, 30s. */
  timeout?: number | string;
  /** Whether its failure denies a tool, a prompt or a model call. By default, closed. */
  fail?: "closed" | "open";
  /** How often it may send the agent back in one run. By default, 1 for a `deny` rule. */
  maxDenials?: number;
  /** It applies once such a call has succeeded in the session. */
  after?: MatchFields;
  /** It stops applying once such a call has succeeded: until `after` matches again, or without one, the next prompt. */
  until?: MatchFields;
}

/** Bounds on events, answers and runs. */
export interface Limits {
  /** Bytes in one event. By default, 32 MiB. */
  event_bytes?: number;
  /** Levels of nesting in the arguments. By default, 128; at most 512. */
  event_depth?: number;
  /** Items and fields in one event, at all levels. By default, 2,000,000. */
  event_values?: number;
  /** Bytes that one hook may print. By default, 16 MiB. */
  output_bytes?: number;
  /** Bytes in each file that is read after this one. By default, 32 MiB. */
  policy_bytes?: number;
  /** Send-backs in one run, over all hooks. By default, 8. */
  send_backs?: number;
  /** Characters of context in one run. By default, 50000. */
  context_chars?: number;
  /** How long a ticket waits for an answer. By default, 24h. */
  ticket_ttl?: number | string;
  /** Records kept in the audit trail. By default, 1000000. */
  audit_records?: number;
}

/** What a callback returns, if it has anything to say. */
export interface Answer {
  /** `approve` lets the host skip its own prompt; `block` is `deny`. */
  action?: "allow" | "approve" | "deny" | "block" | "halt" | "ask" | "defer" | "modify" | "synthesize";
  reason?: string | undefined;
  /** Replaces all of the arguments. */
  args?: Args | undefined;
  /** Stands in for the tool or, after a tool or a model, replaces what the agent sees. */
  result?: unknown;
  /** Text for the model. */
  context?: string | ReadonlyArray<string> | undefined;
}
