"""Reading an ASGI request and holding back its response, for the ASGI and FastAPI adapters."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, NamedTuple, TypeAlias

from truehook._adapter import Webhook
from truehook._body import BodyBuffer, declared_length
from truehook._native import Response

Scope: TypeAlias = MutableMapping[str, Any]
Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

REMEDY = (
    "an ASGI middleware that reads it must replay it through `receive`, and a "
    "dependency or an HTTP middleware must call `await request.body()` first"
)


async def read(hook: Webhook, scope: Scope, receive: Receive) -> bytes | Response:
    """The body, or the answer to a request that has none to verify.

    `receive` raises EOFError if other code has consumed the body.
    """
    length = content_length(scope)
    limit = hook.screen(length, scope["headers"])
    if isinstance(limit, Response):
        return limit
    buffer = BodyBuffer(hook, length, limit, REMEDY)
    while not buffer.is_over_limit:
        try:
            message = await receive()
        except EOFError:
            return hook.consumed(REMEDY)
        if message["type"] != "http.request":
            return hook.broken()
        buffer.add(message.get("body", b""))
        if not message.get("more_body"):
            break
    return buffer.result(may_have_hung_up=False)


def content_length(scope: Scope) -> int | None:
    for name, value in scope["headers"]:
        if name == b"content-length":
            return declared_length(value)
    return None


def replay(body: bytes) -> Receive:
    """Gives the body again, and never tells of a hang-up, which would cut a response short."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await asyncio.Future[Message]()

    return receive


class Recorded(NamedTuple):
    """A whole response that has not been sent."""

    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def of(cls, response: Response) -> "Recorded":
        return cls(response.status, response._asgi_headers(), response.body)

    @classmethod
    async def of_starlette(cls, response: Any, scope: Scope) -> tuple["Recorded", Any]:
        """Runs a response to its end, as a stream may yet fail. Also gives its background tasks."""
        messages: list[Message] = []

        async def hold(message: Message) -> None:
            # Under Starlette's test client, a template sends this before the response's start.
            if message["type"] != "http.response.debug":
                messages.append(message)

        background, response = response.background, copy.copy(response)
        response.background = None
        # Without extensions, so that a file is sent as a plain body.
        await response({**scope, "extensions": {}}, replay(b""), hold)
        start, *rest = messages
        body = b"".join(message.get("body", b"") for message in rest)
        return cls(start["status"], list(start["headers"]), body), background

    async def send(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers})
        await send({"type": "http.response.body", "body": self.body})
