"""The records that the engine hands back. Each is a dict whose keys also read as attributes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    FailureKind = Literal[
        "timeout", "crashed", "missing", "bad_output", "untrusted", "too_large", "unconfigured", "bad_condition"
    ]
    Scope = Literal["builtin", "managed", "user", "project", "session"]


class Row(dict[str, "Any"]):
    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            try:
                return self[name]
            except KeyError:
                raise AttributeError(name) from None


class Failure(Row):
    """A hook that gave no answer."""

    hook: str
    kind: FailureKind
    message: str


class Match(Row):
    """The word of a call that made a hook match, and what led to it."""

    hook: str
    word: str
    through: list[str]


class Observed(Row):
    """What a hook that only observes would have answered."""

    hook: str
    action: str
    reason: str | None


class Diagnostic(Row):
    """Something wrong with a policy or the store."""

    severity: Literal["note", "warning", "error"]
    code: str
    message: str
    file: str | None
    line: int | None
    text: str | None


class Ticket(Row):
    """A held call. Its arguments have their credentials masked."""

    ticket: str
    state: Literal["pending", "approved", "rejected", "expired", "spent"]
    action: Literal["ask", "defer"]
    session_id: str
    user: dict[str, Any] | None
    subagent: str | None
    event: str
    tool_name: str
    args: Any
    cwd: str
    reason: str | None
    hooks: list[str]
    created: str
    expires: str
    age: int
    by: str | None
    comment: str | None


class Record(Row):
    """One line of the audit trail."""

    id: int
    time: str
    kind: Literal["hook", "verdict", "resolution"]
    project: str
    session: str
    user: dict[str, Any] | None
    observed: bool
    event: str
    tool: str
    hook: str | None
    scope: Scope | None
    answer: str
    reason: str | None
    duration_ms: float | None
    failure: FailureKind | None
    ticket: str | None
    by: str | None
    verified: bool
    args: Any
    asked: Any
    result: Any
    output: str | None
    word: str | None
    hooks: list[str]
    rules: list[str]
    machine: str | None
    agent: str | None
    policy: str | None


class HookInfo(Row):
    """One loaded hook."""

    id: str
    description: str | None
    on: list[str]
    action: str
    scope: Scope
    dialect: str
    file: str | None
    line: int | None
    state: Literal["enabled", "disabled", "untrusted"]
    guards: bool
    config: Any


class Review(Row):
    """A hook that waits for approval: what it would run, and what was last approved."""

    hook: dict[str, Any]
    trust: Literal["new", "changed"]
    current: dict[str, Any]
    approved: dict[str, Any] | None
