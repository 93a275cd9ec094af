"""The engine as Python programs use it."""

from __future__ import annotations

import os
import time

from ._callbacks import Callbacks
from ._errors import TicketError
from ._rows import Ticket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
    from typing import Any, Literal, TypeVar, overload

    from typing_extensions import Unpack

    from ._native import Host, Operation, Path, Progress, Verdict
    from ._rows import Record, Review
    from ._types import DiscoverOptions, Options

    T = TypeVar("T")
    Self = TypeVar("Self", bound="Hooks")
    Function = TypeVar("Function", bound=Callable[..., Any])
    OnContext = Callable[[list[str]], object]
    OnRefusal = Literal["raise", "return"]


class Hooks(Callbacks):
    """A policy, its store and your callbacks. One instance can serve every thread and task."""

    @classmethod
    def load(cls: type[Self], paths: Path | Sequence[Path], /, *more: Path, **options: Unpack[Options]) -> Self:
        """Read these files, of any dialect. They are trusted. Options: `rules`, `root`, `store`, `limits`."""
        files = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        return cls(files=[*files, *more], **options)

    @classmethod
    def discover(cls: type[Self], *, dialects: Sequence[str] = (), **options: Unpack[DiscoverOptions]) -> Self:
        """Read the managed, user and project scopes, and the locations of these other systems."""
        return cls(dialects=dialects, **options)

    async def acheck(self, tool_name: str, args: object = None, **fields: object) -> Verdict:
        """`check`, without blocking the event loop."""
        return await _drive(self._begin_call(tool_name, args, fields))

    async def aemit(self, event: str | Mapping[str, object], /, **fields: object) -> Verdict:
        """`emit`, without blocking the event loop."""
        return await _drive(self._begin_event(event, fields))

    async def _perform(self, operation: Operation[T], *, blocks: bool) -> T:
        progress = self._finish(operation) if blocks else self._begin(operation)
        return await _drive(progress) if isinstance(progress, tuple) else progress

    @property
    def _hosts(self) -> dict[object, Host]:
        """The frameworks that this policy has been attached to."""
        hosts: dict[object, Host] = vars(self).setdefault("_attached_hosts", {})
        return hosts

    if TYPE_CHECKING:

        @overload
        def guard(
            self,
            function: Function,
            /,
            *,
            name: str | None = None,
            ignore: Collection[str] = (),
            on_context: OnContext | None = None,
            on_refusal: OnRefusal = "raise",
            **fields: object,
        ) -> Function: ...
        @overload
        def guard(
            self,
            /,
            *,
            name: str | None = None,
            ignore: Collection[str] = (),
            on_context: OnContext | None = None,
            on_refusal: OnRefusal = "raise",
            **fields: object,
        ) -> Callable[[Function], Function]: ...

    def guard(
        self,
        function: Any = None,
        /,
        *,
        name: str | None = None,
        ignore: Collection[str] = (),
        on_context: OnContext | None = None,
        on_refusal: OnRefusal = "raise",
        **fields: object,
    ) -> Any:
        """Put the policy around a function, as the tool `name`. Without a function, a decorator.

        A refused call raises `Denied` and a held one `ApprovalRequired`. With `on_refusal="return"` it returns a text
        for the model instead, unless a hook has ended the run. Hooks do not see the parameters in `ignore`.
        Context goes to `on_context`, or else is added to a text result. `fields`, such as `session_id`, go on every
        event; one that is a function is called for each call, with its arguments by name if it takes a parameter.
        """
        from ._guard import Guard  # it imports inspect, which is slow

        def decorate(function: Any) -> Any:
            return Guard(self, function, name, ignore, on_context, on_refusal, fields).wrapper()

        return decorate if function is None else decorate(function)

    def approve(
        self,
        ticket: str,
        *,
        by: str | None = None,
        reason: str | None = None,
        args: Mapping[str, object] | None = None,
        result: object = None,
    ) -> Ticket:
        """Let the held call through once: as it is, with other `args`, or with a `result` in its place."""
        return self._resolve(ticket, True, {"by": by, "reason": reason, "args": args, "result": result})

    def reject(self, ticket: str, reason: str | None = None, *, by: str | None = None) -> Ticket:
        """Deny the held call until the next prompt."""
        return self._resolve(ticket, False, {"by": by, "reason": reason})

    def _resolve(self, ticket: str, approves: bool, resolution: Mapping[str, object]) -> Ticket:
        progress = self._begin(self._resolution(ticket, approves, resolution))
        while isinstance(progress, tuple) and progress[1] is None:
            progress[0].work()
            progress = progress[0].worked()
        if not isinstance(progress, tuple):
            return Ticket(progress)
        from ._driver import drive_aside

        # The answer is stored by now, and only an async callback has yet to hear of it.
        resolved = self._known(ticket)
        drive_aside(progress)
        return resolved

    def wait(self, ticket: str, timeout: float | None = None) -> Ticket:
        """Wait until the ticket is no longer pending, or for `timeout` seconds. Then make the call again."""
        for pause in _pauses(timeout):
            if (found := self._known(ticket)).state != "pending":
                return found
            time.sleep(pause)
        return self._known(ticket)

    async def await_ticket(self, ticket: str, timeout: float | None = None) -> Ticket:
        """`wait`, without blocking the event loop."""
        import asyncio

        from ._driver import in_thread

        for pause in _pauses(timeout):
            if (found := await in_thread(lambda: self._known(ticket))).state != "pending":
                return found
            await asyncio.sleep(pause)
        return await in_thread(lambda: self._known(ticket))

    async def acall_rules_tool(self, args: Mapping[str, object], *, session_id: str = "") -> dict[str, Any]:
        """`call_rules_tool`, without blocking the event loop."""
        from ._driver import in_thread

        return await in_thread(lambda: self.call_rules_tool(args, session_id=session_id))

    def _known(self, ticket: str) -> Ticket:
        if (found := self.ticket(ticket)) is None:
            raise TicketError(f"there is no ticket `{ticket}`")
        return found

    def log(self, *, limit: int | None = 1000, **filters: object) -> list[Record]:
        """The latest audit records, oldest first.

        Filters: `session`, `user`, `event`, `tool`, `hook`, `answer`, `kind`, `project`, `since` (seconds since 1970),
        and `after` or `before` (a record's id).
        """
        return self._log({"limit": limit, **filters})

    def trust(self, reviews: Sequence[Review]) -> list[str]:
        """Approve hooks from `untrusted()`, exactly as they were shown, and return their ids."""
        return self._trust([review.current["fingerprint"] for review in reviews])


async def _drive(progress: Progress[T]) -> T:
    if not isinstance(progress, tuple):
        return progress
    from ._driver import drive  # it imports asyncio, which is slow

    return await drive(progress)


def _pauses(timeout: float | None) -> Iterator[float]:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    pause = 0.01
    while (left := deadline - time.monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 2, 0.25)
