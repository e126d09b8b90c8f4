"""A webhook endpoint for FastAPI.

FastAPI opens a route's `yield` dependencies before its function and closes them after the response
has gone out, too late for a failed commit to change it. So the receiver has to wrap the whole
route. A decorator cannot reach that far, and this module therefore wraps the function with which
FastAPI builds each route's request handler. Routes that are no webhooks are built as ever.
"""

import concurrent.futures
import copy
import functools
import inspect
import weakref
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import fastapi
import fastapi.routing
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_dependant
from starlette.requests import ClientDisconnect

from truehook._adapter import Function, Handler, check_receiver
from truehook._async import call
from truehook._native import Delivery, Receiver, Reply
from truehook.asgi import App, Message, Receive, Scope, Send, serve

__all__ = ["webhook"]

RequestHandler: TypeAlias = Callable[[fastapi.Request], Awaitable[fastapi.Response]]

_DELIVERY = "truehook.delivery"
# Results that can tell of failed or unfinished work, and which FastAPI might answer with 200.
_NO_SUCCESS = (int, tuple, BaseException, Awaitable, concurrent.futures.Future)

_ordinary_operations: weakref.WeakSet[Function] = weakref.WeakSet()


def webhook(receiver: Receiver, *, url: str | None = None) -> Callable[[Function], Function]:
    """Turns a handler into a path operation. `url` is the public URL, for providers that sign it.

    The handler takes the delivery, and whatever else a path operation can. Its dependencies are
    solved only for a verified, new event, and are closed before that event counts as handled.
    """
    check_receiver(receiver)

    def decorate(function: Function) -> Function:
        if inspect.isfunction(function) and inspect.unwrap(function) in _ordinary_operations:
            raise TypeError(
                f"{function.__name__} is already a route, on which nothing is verified: "
                "put @webhook below @app.post"
            )
        return _as_operation(Handler(function), _Webhook(receiver, url))

    return decorate


@dataclass(eq=False)
class _Webhook:
    """The dependency that gives a handler its delivery, and marks its route as a webhook."""

    receiver: Receiver
    url: str | None

    async def __call__(self, request: fastapi.Request) -> Any:
        if _DELIVERY not in request.scope:
            raise RuntimeError("nothing was verified: FastAPI built this route without truehook")
        return request.scope[_DELIVERY]


def _as_operation(handler: Handler, hook: _Webhook) -> Function:
    @functools.wraps(handler.function)
    async def operation(**values: Any) -> Any:
        result = await call(handler.function, **values)
        if isinstance(result, Reply):
            return fastapi.Response(result.body, result.status, result.headers)
        if isinstance(result, _NO_SUCCESS):
            raise TypeError(
                f"the handler returned {type(result).__name__}: finish the work before returning, "
                "and to fail, raise or return a response with the status"
            )
        return result

    parameters = {
        name: parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in handler.parameters.items()
    }
    parameters[handler.delivery_name] = inspect.Parameter(
        handler.delivery_name, inspect.Parameter.KEYWORD_ONLY, default=fastapi.Depends(hook)
    )
    operation.__dict__["__signature__"] = inspect.Signature([*parameters.values()])
    return operation


def _build(dependant: Dependant, **options: Any) -> RequestHandler:
    """Stands in for FastAPI's `get_request_handler`."""
    hook = next((it.call for it in dependant.dependencies if isinstance(it.call, _Webhook)), None)
    if hook is None:
        # Tracing libraries wrap the function before it gets here.
        if dependant.call and inspect.isfunction(function := inspect.unwrap(dependant.call)):
            _ordinary_operations.add(function)
        return _build_ordinary(dependant=dependant, **options)
    provider = options.get("dependency_overrides_provider")

    @functools.cache
    def split_at(guards: int) -> RequestHandler:
        """The first `guards` dependencies run for each request, and the rest for each event."""
        inner = copy.copy(dependant)
        inner.dependencies = dependant.dependencies[guards:]
        outer = get_dependant(
            path="", call=_receiving(hook, _build_ordinary(dependant=inner, **options))
        )
        outer.dependencies = dependant.dependencies[:guards]
        return _build_ordinary(dependant=outer, dependency_overrides_provider=provider)

    async def handle(request: fastapi.Request) -> fastapi.Response:
        overrides = getattr(provider, "dependency_overrides", {})
        guards = next(
            index
            for index, it in enumerate(dependant.dependencies)
            # Those with a name are the handler's own parameters, such as the delivery.
            if it.name is not None or _belongs_to_event(it, overrides)
        )
        return await split_at(guards)(request)

    return handle


_build_ordinary: Callable[..., RequestHandler] = fastapi.routing.get_request_handler
fastapi.routing.get_request_handler = _build  # type: ignore[assignment]


def _belongs_to_event(dependant: Dependant, overrides: Mapping[Any, Function]) -> bool:
    """Whether a dependency may be a transaction, or parses the body, which is not yet verified."""
    if getattr(dependant, "scope", None) == "lifespan":
        return False
    if overrides and dependant.call in overrides:
        dependant = get_dependant(path=dependant.path or "", call=overrides[dependant.call])
    return (
        bool(dependant.body_params)
        or _yields(dependant.call)
        or any(_belongs_to_event(it, overrides) for it in dependant.dependencies)
    )


def _yields(function: Any) -> bool:
    if isinstance(function, functools.partial):
        return _yields(function.func)
    return any(
        inspect.isgeneratorfunction(it) or inspect.isasyncgenfunction(it)
        for it in (function, inspect.unwrap(type(function).__call__))
    ) or (hasattr(function, "__wrapped__") and _yields(function.__wrapped__))


def _receiving(hook: _Webhook, handle_event: RequestHandler) -> RequestHandler:
    """Verifies a request, and runs `handle_event` as a whole route for each new event."""

    async def succeed(request: fastapi.Request) -> fastapi.Response:
        response = await handle_event(request)
        if not Reply(response.status_code).is_success:
            # Raised into the dependencies, so that what the retry will do again is rolled back.
            raise RuntimeError(f"the handler replied {response.status_code}")
        return response

    route = fastapi.routing.request_response(succeed)

    async def run_route(delivery: Delivery, scope: Scope, receive: Receive, send: Send) -> None:
        # Without the app's exception handlers, which could turn a failure into a 2xx.
        scope = {**scope, _DELIVERY: delivery, "starlette.exception_handlers": ({}, {})}
        await route(scope, receive, send)

    async def run(delivery: Delivery, _: Receive) -> App:
        return functools.partial(run_route, delivery)

    async def endpoint(request: fastapi.Request) -> fastapi.Response:
        receive = _receive_through(request)
        return _Recorded(await serve(hook.receiver, hook.url, request.scope, receive, run))

    return endpoint


def _receive_through(request: fastapi.Request) -> Receive:
    """Reads through the request, which has the body if a dependency has asked for it already."""
    chunks = request.stream()

    async def receive() -> Message:
        try:
            chunk = await anext(chunks, None)
        except ClientDisconnect:
            return {"type": "http.disconnect"}
        except RuntimeError as error:
            raise EOFError from error
        return {"type": "http.request", "body": chunk or b"", "more_body": chunk is not None}

    return receive


class _Recorded(fastapi.Response):
    def __init__(self, messages: list[Message]) -> None:
        start, *rest = messages
        super().__init__(b"".join(message.get("body", b"") for message in rest), start["status"])
        self.raw_headers = list(start["headers"])
