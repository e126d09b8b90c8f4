"""A webhook endpoint as an ASGI application, to run alone or to route to in Starlette."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from truehook._adapter import Answer, Webhook, adapter
from truehook._asgi import App, Receive, Recorded, Scope, Send, read, replay
from truehook._async import call
from truehook._handler import Handler
from truehook._lifespan import lifespan
from truehook._native import Delivery, Response
from truehook._results import is_instance
from truehook._types import Function

__all__ = ["webhook"]


@adapter
def webhook(hook: Webhook) -> App:
    """Makes an application: `@webhook(receiver)`, `webhook(receiver, router)` or `webhook(inbox)`.

    A handler takes the delivery, and `scope` or Starlette's `request` if it names them. To set the
    answer, it returns a Reply or a Starlette response. A function given as `tenant`, `scope` or
    `url` takes Starlette's request, or the ASGI scope if its parameter is named `scope`.
    """
    return _Endpoint(hook)


class _Endpoint:
    """A class, because Starlette's `Route` would call a function with a request instead."""

    def __init__(self, hook: Webhook) -> None:
        self._hook = hook
        for name, lookup in hook.lookups.items():
            if "scope" in inspect.signature(lookup).parameters:
                hook.lookups[name] = functools.partial(_with_scope, lookup)
            else:
                hook.lookups[name] = functools.partial(_with_request, lookup)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._live(receive, send)
        elif scope["type"] == "http":
            body = await read(self._hook, scope, receive)
            if isinstance(body, Response):
                await Recorded.of(body).send(send)
            else:
                await self._serve(scope, body, send)

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        async with lifespan(self._hook.receiver):
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})

    async def _serve(self, scope: Scope, body: bytes, send: Send) -> None:
        answer = Answer(Recorded.of)
        later: list[Callable[[], Awaitable[None]]] = []

        async def run(handler: Handler, delivery: Delivery) -> Any:
            answer.reset()
            offered: dict[str, object] = {"scope": scope}
            if "request" in handler.parameters:
                offered["request"] = _request(scope, body)
            result = await handler.call_async(delivery, offered)
            if not is_instance(result, "starlette.responses", "Response"):
                return result
            own, background = await Recorded.of_starlette(result, scope)
            reply = answer.keep(own, own.status, own.headers)
            if background and reply.is_success:
                later.append(background)
            return reply

        query = scope.get("query_string", b"").decode(errors="replace")
        response = await self._hook.respond_async(
            (scope, body), body, scope["headers"], scope["method"], query, run, call
        )
        await answer.choose(response).send(send)
        for background in later:
            await background()


def _with_scope(lookup: Function, incoming: tuple[Scope, bytes]) -> object:
    return lookup(incoming[0])


def _with_request(lookup: Function, incoming: tuple[Scope, bytes]) -> object:
    return lookup(_request(*incoming))


def _request(scope: Scope, body: bytes) -> object:
    from starlette.requests import Request

    return Request(scope, replay(body))
