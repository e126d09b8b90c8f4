"""What the framework adapters share."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeAlias, TypeVar

from truehook._native import Delivery, Receiver, Reply, Response

Native = TypeVar("Native")
Function: TypeAlias = Callable[..., Any]


def check_receiver(receiver: object) -> None:
    if not isinstance(receiver, Receiver):
        raise TypeError(
            f"webhook takes a Receiver, not {type(receiver).__name__}: write @webhook(receiver), "
            "where receiver = Receiver(verifier, store, scope=...)"
        )


def is_async(function: Function) -> bool:
    return any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))


class Handler:
    """The application's function. It takes the delivery by name, by annotation or first."""

    def __init__(self, function: Function) -> None:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("a handler cannot be a generator: its work would follow the response")
        self.function = function
        self.is_async = is_async(function)
        self.parameters = inspect.signature(function).parameters
        self.delivery_name = _delivery_name(self.parameters)
        first = next(iter(self.parameters))
        self._takes_delivery_first = self.delivery_name == first and (
            self.parameters[first].kind != inspect.Parameter.KEYWORD_ONLY
        )

    def arguments(
        self, delivery: Delivery, offered: Mapping[str, object]
    ) -> tuple[list[object], dict[str, object]]:
        """The delivery, and those of the `offered` values that the function names."""
        asked = {name: value for name, value in offered.items() if name in self.parameters}
        if self._takes_delivery_first:
            asked.pop(self.delivery_name, None)
            return [delivery], asked
        return [], {**asked, self.delivery_name: delivery}

    def __call__(self, delivery: Delivery, /, **offered: object) -> Any:
        args, kwargs = self.arguments(delivery, offered)
        return self.function(*args, **kwargs)

    async def call_async(self, delivery: Delivery, /, **offered: object) -> Any:
        return await self(delivery, **offered)


def _delivery_name(parameters: Mapping[str, inspect.Parameter]) -> str:
    if "delivery" in parameters:
        return "delivery"
    for name, parameter in parameters.items():
        if parameter.annotation in (Delivery, "Delivery", "truehook.Delivery"):
            return name
    first = next(iter(parameters), None)
    if first is None or first == "request":
        raise TypeError("a handler must take the delivery, as in `def on_event(delivery, request)`")
    return first


class Answer(Generic[Native]):
    """Keeps a handler's framework response, cookies and all, while the core judges its status."""

    def __init__(self, convert: Callable[[Response], Native]) -> None:
        self._convert = convert
        self._own: Native | None = None

    def keep(self, own: Native, status: int) -> Reply:
        self._own = own
        return Reply(status)

    def plain(self, result: Any) -> Any:
        """For a result that is no framework response. The core refuses all but None and a Reply."""
        self._own = None
        return result

    def choose(self, response: Response) -> Native:
        if response.outcome == "processed" and self._own is not None:
            return self._own
        return self._convert(response)


class BodyBuffer:
    """Gathers a body, and says when to stop reading it."""

    def __init__(self, receiver: Receiver, content_length: str | None, remedy: str) -> None:
        self._receiver, self._remedy = receiver, remedy
        self._chunks: list[bytes] = []
        self._size = 0
        try:
            self._declared = int(content_length or 0)
        except ValueError:
            self._declared = 0

    @property
    def is_over_limit(self) -> bool:
        return max(self._size, self._declared) > self._receiver.max_body

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._size += len(chunk)

    def read(self, read: Callable[[int], bytes]) -> None:
        while not self.is_over_limit and (chunk := read(64 * 1024)):
            self.add(chunk)

    def result(self, *, may_have_hung_up: bool) -> bytes | Response:
        """The body, or the answer to a request that has none to verify."""
        if self.is_over_limit:
            return self._receiver._too_large()
        if self._size < self._declared:
            return self.broken() if may_have_hung_up else self.consumed()
        return b"".join(self._chunks)

    def broken(self) -> Response:
        # A sender that hangs up has nearly always sent some of it.
        return self._receiver._broken() if self._size else self.consumed()

    def consumed(self) -> Response:
        return self._receiver._consumed(self._remedy)
