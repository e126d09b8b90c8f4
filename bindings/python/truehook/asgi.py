"""A webhook endpoint as an ASGI application, to run alone or to route to in Starlette."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, TypeAlias

from truehook._adapter import Answer, BodyBuffer, Function, Handler, check_receiver
from truehook._async import call
from truehook._native import Delivery, Receiver, Response

__all__ = ["webhook"]

Scope: TypeAlias = MutableMapping[str, Any]
Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]
# Runs the handler. It gives None, a Reply, or an application that sends the handler's response.
Run: TypeAlias = Callable[[Delivery, Receive], Awaitable[Any]]

_REMEDY = (
    "an ASGI middleware that reads it must hand on a `receive` that gives it again, and a "
    "dependency or an HTTP middleware must call `await request.body()` first"
)
# Seconds to wait for a body to begin, before a last one. Senders write it with the headers.
_PATIENCE = 4.0


def webhook(receiver: Receiver, *, url: str | None = None) -> Callable[[Function], App]:
    """Turns a handler into an application. `url` is the public URL, for providers that sign it.

    The handler takes the delivery, and `scope` or Starlette's `request` if it names them. It
    returns None, a Reply or a Starlette response.
    """
    check_receiver(receiver)
    return lambda function: _Endpoint(receiver, url, Handler(function))


class _Endpoint:
    """A class, because Starlette's `Route` would call a function with a request instead."""

    def __init__(self, receiver: Receiver, url: str | None, handler: Handler) -> None:
        self._receiver, self._url, self._handler = receiver, url, handler

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def run(delivery: Delivery, replay: Receive) -> Any:
            offered: dict[str, object] = {"scope": scope}
            if "request" in self._handler.parameters:
                from starlette.requests import Request

                offered["request"] = Request(scope, replay)
            args, kwargs = self._handler.arguments(delivery, offered)
            return await call(self._handler.function, *args, **kwargs)

        for message in await serve(self._receiver, self._url, scope, receive, run):
            await send(message)


async def serve(
    receiver: Receiver, url: str | None, scope: Scope, receive: Receive, run: Run
) -> list[Message]:
    """Handles one request, and gives the messages of its response."""
    body = await _read(receiver, scope, receive)
    if isinstance(body, Response):
        return _messages(body)
    answer = Answer(_messages)

    async def handler(delivery: Delivery) -> Any:
        result = await run(delivery, _replay(body))
        if not callable(result):
            return answer.plain(result)
        # Held back, since a transaction may yet fail to commit after the response is "sent".
        messages: list[Message] = []

        async def hold(message: Message) -> None:
            # Under Starlette's test client, a template sends this before the response's start.
            if message["type"] != "http.response.debug":
                messages.append(message)

        await result(scope, _replay(body), hold)
        return answer.keep(messages, messages[0]["status"])

    query = scope.get("query_string", b"").decode(errors="replace")
    return answer.choose(
        await receiver.handle_async(
            body, scope["headers"], handler, url=url, query=query, method=scope["method"]
        )
    )


async def _read(receiver: Receiver, scope: Scope, receive: Receive) -> bytes | Response:
    length = next((value for name, value in scope["headers"] if name == b"content-length"), b"")
    buffer = BodyBuffer(receiver, length.decode("latin-1"), _REMEDY)
    receiving: Receive = functools.partial(_first_message, receive)
    while not buffer.is_over_limit:
        try:
            message = await receiving()
        except (EOFError, TimeoutError):
            return buffer.consumed()
        if message["type"] != "http.request":
            return buffer.broken()
        buffer.add(message.get("body", b""))
        if not message.get("more_body"):
            break
        receiving = receive
    return buffer.result(may_have_hung_up=False)


async def _first_message(receive: Receive) -> Message:
    """A drained `receive` only waits for the sender to leave, so nothing but time tells of it."""
    loop = asyncio.get_running_loop()
    async with asyncio.timeout(None) as timeout:
        # In two steps, so that a body that came while the loop was blocked is still read.
        timer = loop.call_later(_PATIENCE, lambda: timeout.reschedule(loop.time() + 1))
        try:
            return await receive()
        finally:
            timer.cancel()


def _replay(body: bytes) -> Receive:
    """Gives the body again, and never tells of a hang-up, which would cut a response short."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await asyncio.Future[Message]()

    return receive


def _messages(response: Response) -> list[Message]:
    pairs = ((name.lower().encode(), value.encode()) for name, value in response.headers.items())
    headers = [pair for pair in pairs if pair[0] != b"content-length"]
    headers.append((b"content-length", b"%d" % len(response.body)))
    return [
        {"type": "http.response.start", "status": response.status, "headers": headers},
        {"type": "http.response.body", "body": response.body},
    ]
