"""Reading a request's body, up to a limit."""

from collections.abc import Callable

from truehook._adapter import SMALL_BODY, Webhook
from truehook._native import Response


class BodyBuffer:
    """Gathers a body, and says when to stop reading it."""

    def __init__(self, hook: Webhook, length: int | None, limit: int, remedy: str) -> None:
        self._hook, self._declared, self._limit, self._remedy = hook, length or 0, limit, remedy
        self._chunks: list[bytes] = []
        self._size = 0

    @property
    def is_over_limit(self) -> bool:
        return max(self._size, self._declared) > self._limit

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._size += len(chunk)

    def read(self, read: Callable[[int], bytes]) -> None:
        while not self.is_over_limit and (chunk := read(SMALL_BODY)):
            self.add(chunk)

    def result(self, *, may_have_hung_up: bool) -> bytes | Response:
        """The body, or the answer to a request that has none to verify."""
        if self.is_over_limit:
            return self._hook.too_large()
        if self._size < self._declared:
            return self.broken() if may_have_hung_up else self.consumed()
        return b"".join(self._chunks)

    def broken(self) -> Response:
        return self._hook.broken()

    def consumed(self) -> Response:
        return self._hook.consumed(self._remedy)


def declared_length(header: str | bytes | None) -> int | None:
    try:
        return int(header) if header else None
    except ValueError:
        return None
