"""The session and the user of the surrounding request."""

from __future__ import annotations

from ._native import surrounding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class session:
    """Within `with session(...)`, this is the session and the user of whatever is given none of its own."""

    def __init__(self, session_id: str | None = None, *, user: Mapping[str, object] | None = None) -> None:
        if callable(session_id) or callable(user):
            raise TypeError("`session` takes values, not functions")
        given = {"session_id": session_id, "user": user}
        self._fields = {name: value for name, value in given.items() if value is not None}

    def __enter__(self) -> None:
        self._token = surrounding.set({**surrounding.get(), **self._fields})

    def __exit__(self, *error: object) -> None:
        surrounding.reset(self._token)
