"""Takes a run through the steps that have to wait, on the caller's event loop."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ._native import Progress, Run

T = TypeVar("T")

#: A loop keeps only weak references to its tasks.
_tasks: set[asyncio.Task[object]] = set()


async def drive(progress: Progress[T]) -> T:
    while isinstance(progress, tuple):
        run, awaitable, seconds = progress
        progress = await (_work(run) if awaitable is None else _answer(run, awaitable, seconds))
    return progress


def drive_aside(progress: Progress[Any]) -> None:
    """For a caller that cannot await: a task if an event loop is running here, and otherwise a loop of its own."""
    if (loop := _running_loop()) is None:
        # `asyncio.run` would unset the loop that the thread may keep for later.
        with contextlib.closing(asyncio.new_event_loop()) as own:
            own.run_until_complete(drive(progress))
    else:
        _tasks.add(task := loop.create_task(drive(progress)))
        task.add_done_callback(_tasks.discard)


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


async def _work(run: Run[T]) -> Progress[T]:
    try:
        await in_thread(run.work)
    except BaseException:
        run.cancel()
        raise
    return run.worked()


async def _answer(run: Run[T], awaitable: Awaitable[object], seconds: float | None) -> Progress[T]:
    # A task of its own, so that a callback that swallows its cancellation cannot hold the verdict up.
    task = _start(awaitable)
    try:
        if not task.done():
            await asyncio.wait([task], timeout=seconds)
    finally:
        is_late = task.cancel()
    if is_late:
        return run.timed_out()
    if task.cancelled():
        return run.raised(RuntimeError("the callback was cancelled"))
    error = task.exception()
    return run.returned(task.result()) if error is None else run.raised(error)


def _start(awaitable: Awaitable[object]) -> asyncio.Future[object]:
    """Most callbacks never suspend. Where Python can start a task at once, they need no turn of the loop."""
    if sys.version_info >= (3, 12) and asyncio.iscoroutine(awaitable):
        return asyncio.Task(awaitable, loop=asyncio.get_running_loop(), eager_start=True)
    return asyncio.ensure_future(awaitable)


def in_thread(work: Callable[[], T]) -> asyncio.Future[T]:
    """Run `work` on a thread of its own: the loop's default executor would queue it, and hold up the exit."""
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def settle(outcome: Callable[[], None]) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(lambda: None if future.done() else outcome())

    def target() -> None:
        try:
            value = work()
        except Exception as error:
            failure = error
            settle(lambda: future.set_exception(failure))
        else:
            settle(lambda: future.set_result(value))

    threading.Thread(target=target, name="hookline", daemon=True).start()
    return future
