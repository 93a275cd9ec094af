"""Written by scripts/generate_types.py. Do not edit."""

# ruff: noqa: E501, UP013
from collections.abc import Mapping, Sequence
from re import Pattern
from typing import Literal, TypedDict

# fmt: off
EventName = Literal[
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "PermissionRequest",
    "PermissionDenied",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "BeforeModel",
    "AfterModel",
    "SessionStart",
    "SessionEnd",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "PreCompact",
    "PostCompact",
    "FileChanged",
    "SemanticEvent",
    "Error",
    "TicketOpened",
    "TicketResolved",
    "Setup",
    "Notification",
    "TaskCreated",
    "TaskCompleted",
    "TeammateIdle",
    "InstructionsLoaded",
    "ConfigChange",
    "CwdChanged",
    "DirectoryAdded",
    "WorktreeCreate",
    "WorktreeRemove",
    "Elicitation",
    "ElicitationResult",
    "MessageDisplay",
    "PreModelSwitch",
    "PostModelSwitch",
    "Interrupt",
    "PreSkillShellCommand",
]
"""A point in an agent's life at which hooks run."""

_ArgTestsKeywords = TypedDict("_ArgTestsKeywords", {"in": Sequence[object]}, total=False)
class ArgTests(_ArgTestsKeywords, total=False):
    """Tests of one argument, which must all hold. A list means any of."""
    equals: object
    contains: str | Sequence[str]
    glob: str | Sequence[str]
    regex: str | Pattern[str] | Sequence[str | Pattern[str]]
    is_secret: bool
    not_from: str | Sequence[str]

class MatchFields(TypedDict, total=False):
    """All fields must hold. A list means any of."""
    tool: str | Sequence[str]
    """The tool's whole name: `Bash`, `Write|Edit`, `github_*`."""
    path: str | Sequence[str]
    """A path that the call touches: `vendor/`, `.env`, `./dist/`, `~/.ssh/`, `"!.env.example"`."""
    access: Literal["read", "write", "contents", "remove"]
    """With `path`: only reads, writes, what shows or changes a file's `contents`, or what would `remove` a folder."""
    command: str | Sequence[str]
    """A program, with subcommands and flags: `git push --force`."""
    output: Literal["run"]
    """With `command`: only if the line goes on to `run` what that prints or saves."""
    host: str | Sequence[str]
    """A host that the call names: `*.prod.example.com`."""
    args: Mapping[str, ArgTests | str | float | bool | Sequence[object] | None]
    """By dotted field: a value, or `equals`, `contains`, `glob`, `in`, `regex`, `is_secret` or `not_from`."""
    pattern: str | Pattern[str] | Sequence[str | Pattern[str]]
    """A regex that is found in some string of the arguments, or in the prompt."""
    secret: bool
    """Whether one of those strings holds a credential."""
    source: str | Sequence[str]
    """The event's `source`."""
    annotations: Mapping[str, object]
    """The tool's annotations: `{destructive: true}`."""
    when: str
    """A condition in CEL: `args.amount > 100 && user.role != "manager"`."""

_LimitRequired = TypedDict("_LimitRequired", {"max": float}, total=True)
class Limit(_LimitRequired, total=False):
    """A budget."""
    sum: str
    """What each call adds, in CEL. By default, 1."""
    per: str
    """What has a count of its own, in CEL. By default, `session`."""
    window: float | str
    """How far back calls count. By default, the session's life."""

_RedactFieldsRequired = TypedDict("_RedactFieldsRequired", {"regex": str | Pattern[str]}, total=True)
class RedactFields(_RedactFieldsRequired, total=False):
    pass

_HttpRequired = TypedDict("_HttpRequired", {"url": str}, total=True)
class Http(_HttpRequired, total=False):
    """A URL with headers, or a body of its own."""
    body: object
    """JSON to send in place of the event. `${ticket.reason}` and the like are filled in from the event."""
    headers: Mapping[str, str]
    """A value may use `$NAME` if the hook lists the name under `env`."""

_RuleKeywords = TypedDict("_RuleKeywords", {"async": bool}, total=False)
class Rule(_RuleKeywords, total=False):
    """One hook: an event, a match and exactly one action."""
    id: str
    """Its name in verdicts and logs. By default, its file and line."""
    description: str
    """A note for readers."""
    on: EventName | Sequence[EventName]
    """The events that it runs on. By default, PreToolUse."""
    match: MatchFields
    """What must hold of the event."""
    limit: Limit
    """With `deny` or `ask`: it applies only to a call that would take a count past `max`."""
    deny: str
    """Refuse, with this reason. At a stop, send the agent back."""
    ask: str
    """Hold the call for a person, with this reason."""
    approve: bool
    """Let the host skip its own prompt."""
    context: str
    """Add this text for the model."""
    modify: Mapping[str, object]
    """Patch the arguments."""
    retry: Mapping[str, object]
    """Deny, and hand the model the arguments with this patch to call again with."""
    redact: bool | Literal["secrets", "email", "card"] | RedactFields | Sequence[Literal["secrets", "email", "card"] | RedactFields]
    """What to mask in a result, a prompt or a model request. `true` is `[secrets]`."""
    remember: Mapping[str, str]
    """Names and CEL expressions, kept in the session's `memory`."""
    run: str | Sequence[str]
    """A shell line, or a program and its arguments."""
    http: str | Http
    """Where to POST the event."""
    judge: str
    """A question for the evaluator."""
    halt: bool
    """With `deny`: also end the agent's run."""
    mode: Literal["enforce", "observe"]
    """With `observe`, it only records what it would have answered."""
    enabled: bool
    """False turns the hook off."""
    timeout: float | str
    """How long it may take. By default, 30s."""
    fail: Literal["closed", "open"]
    """Whether its failure denies a tool, a prompt or a model call. By default, closed."""
    max_denials: int
    """How often it may send the agent back in one run. By default, 1 for a `deny` rule."""
    after: MatchFields
    """It applies once such a call has succeeded in the session."""
    until: MatchFields
    """It stops applying once such a call has succeeded: until `after` matches again, or without one, the next prompt."""
    env: str | Sequence[str]
    """Credentials that a script inherits, or variables that a URL and its headers may use."""

class CallbackOptions(TypedDict, total=False):
    """When a callback runs, and how."""
    tool: str | Sequence[str]
    """The tool's whole name: `Bash`, `Write|Edit`, `github_*`."""
    path: str | Sequence[str]
    """A path that the call touches: `vendor/`, `.env`, `./dist/`, `~/.ssh/`, `"!.env.example"`."""
    access: Literal["read", "write", "contents", "remove"]
    """With `path`: only reads, writes, what shows or changes a file's `contents`, or what would `remove` a folder."""
    command: str | Sequence[str]
    """A program, with subcommands and flags: `git push --force`."""
    output: Literal["run"]
    """With `command`: only if the line goes on to `run` what that prints or saves."""
    host: str | Sequence[str]
    """A host that the call names: `*.prod.example.com`."""
    args: Mapping[str, ArgTests | str | float | bool | Sequence[object] | None]
    """By dotted field: a value, or `equals`, `contains`, `glob`, `in`, `regex`, `is_secret` or `not_from`."""
    pattern: str | Pattern[str] | Sequence[str | Pattern[str]]
    """A regex that is found in some string of the arguments, or in the prompt."""
    secret: bool
    """Whether one of those strings holds a credential."""
    source: str | Sequence[str]
    """The event's `source`."""
    annotations: Mapping[str, object]
    """The tool's annotations: `{destructive: true}`."""
    when: str
    """A condition in CEL: `args.amount > 100 && user.role != "manager"`."""
    id: str
    """Its name in verdicts and logs. By default, the function's."""
    description: str
    """A note for readers."""
    enabled: bool
    """False turns the hook off."""
    mode: Literal["enforce", "observe"]
    """With `observe`, it only records what it would have answered."""
    timeout: float | str
    """How long it may take. By default, 30s."""
    fail: Literal["closed", "open"]
    """Whether its failure denies a tool, a prompt or a model call. By default, closed."""
    max_denials: int
    """How often it may send the agent back in one run. By default, 1 for a `deny` rule."""
    after: MatchFields
    """It applies once such a call has succeeded in the session."""
    until: MatchFields
    """It stops applying once such a call has succeeded: until `after` matches again, or without one, the next prompt."""

class Limits(TypedDict, total=False):
    """Bounds on events, answers and runs."""
    event_bytes: int
    """Bytes in one event. By default, 32 MiB."""
    event_depth: int
    """Levels of nesting in the arguments. By default, 128; at most 512."""
    event_values: int
    """Items and fields in one event, at all levels. By default, 2,000,000."""
    output_bytes: int
    """Bytes that one hook may print. By default, 16 MiB."""
    policy_bytes: int
    """Bytes in each file that is read after this one. By default, 32 MiB."""
    send_backs: int
    """Send-backs in one run, over all hooks. By default, 8."""
    context_chars: int
    """Characters of context in one run. By default, 50000."""
    ticket_ttl: float | str
    """How long a ticket waits for an answer. By default, 24h."""
    audit_records: int
    """Records kept in the audit trail. By default, 1000000."""

class AnswerFields(TypedDict, total=False):
    """What a callback returns, if it has anything to say."""
    action: Literal["allow", "approve", "deny", "block", "halt", "ask", "defer", "modify", "synthesize"]
    """`approve` lets the host skip its own prompt; `block` is `deny`."""
    reason: str | None
    args: Mapping[str, object] | None
    """Replaces all of the arguments."""
    result: object
    """Stands in for the tool or, after a tool or a model, replaces what the agent sees."""
    context: str | Sequence[str] | None
    """Text for the model."""
