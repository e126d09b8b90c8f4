"""The request handler of a FastAPI route that is a webhook."""

import contextvars
import copy
import functools
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import fastapi
import fastapi.routing
from fastapi.dependencies.models import Dependant
from fastapi.dependencies.utils import get_dependant
from starlette.requests import ClientDisconnect

from truehook._adapter import SMALL_BODY, Answer, Webhook
from truehook._asgi import (
    REMEDY,
    App,
    Message,
    Receive,
    Recorded,
    Scope,
    Send,
    content_length,
    read,
    replay,
)
from truehook._async import call, finish
from truehook._errors import ReplyError
from truehook._handler import Handler
from truehook._monitoring import log
from truehook._native import Delivery, Reply, Response
from truehook._results import refuse_generator
from truehook._router import Router
from truehook._types import Function

RequestHandler: TypeAlias = Callable[[fastapi.Request], Awaitable[fastapi.Response]]

_NOT_RUN: Any = object()
_UNVERIFIED = (
    "nothing was verified, because FastAPI built this route without truehook: use FastAPI's own "
    "route class, or the adapter in truehook.asgi"
)


class Marker:
    """A dependency that marks a route as a webhook. It runs only where that went unnoticed."""

    operation: Function

    def __init__(self, hook: Webhook) -> None:
        self.hook = hook

    async def __call__(self) -> None:
        raise RuntimeError(_UNVERIFIED)

    @staticmethod
    def stand_in(handler: Handler) -> Function:
        """A function from which FastAPI reads what a routed handler takes and returns."""

        @functools.wraps(handler.function)
        async def stand_in(**values: Any) -> None:
            raise RuntimeError(_UNVERIFIED)

        stand_in.__dict__["__signature__"] = inspect.Signature(parameters_of(handler))
        return stand_in


def parameters_of(handler: Handler) -> list[inspect.Parameter]:
    """Those that FastAPI supplies."""
    return [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name, parameter in handler.parameters.items()
        if name != handler.delivery_name
    ]


@dataclass(slots=True)
class _Event:
    """One run of a handler. It reaches the path operation through a context variable."""

    handler: Handler
    delivery: Delivery
    result: Any = _NOT_RUN
    response: Recorded | None = None
    background: Any = None


_event: contextvars.ContextVar[_Event] = contextvars.ContextVar("truehook.event")


async def call_handler(values: dict[str, Any]) -> Any:
    event = _event.get()
    return await event.handler.call_async(event.delivery, values)


class Route:
    """Runs the guards for each request, and the rest of the route for each new event.

    Guards are the declared dependencies before the first that may be a transaction.
    """

    def __init__(
        self,
        marker: Marker,
        dependant: Dependant,
        build: Callable[..., RequestHandler],
        options: dict[str, Any],
    ) -> None:
        self._marker, self._hook = marker, marker.hook
        self._dependant, self._build, self._options = dependant, build, options
        self._provider = options.get("dependency_overrides_provider")
        # Those with a name are the handler's own parameters.
        self._declared = [it for it in dependant.dependencies if it.name is None]
        self._usual_guards = self._count_guards({})
        self._guarded = functools.cache(self._build_guarded)
        self._event_app = functools.cache(self._build_event_app)
        self._is_bare = dependant.call is marker.operation and options.get("status_code") is None

    async def handle(self, request: fastapi.Request) -> fastapi.Response:
        if not self._declared:
            return await self._receive(0, request)
        overrides = getattr(self._provider, "dependency_overrides", None)
        guards = self._count_guards(overrides) if overrides else self._usual_guards
        return await (self._guarded(guards)(request) if guards else self._receive(0, request))

    def _count_guards(self, overrides: Mapping[Any, Function]) -> int:
        if self._hook.inbox:  # Its handler runs later, outside the route.
            return len(self._declared)
        found = (at for at, it in enumerate(self._declared) if _belongs_to_event(it, overrides))
        return next(found, len(self._declared))

    def _build_guarded(self, guards: int) -> RequestHandler:
        async def endpoint(request: fastapi.Request, tasks: fastapi.BackgroundTasks) -> Any:
            return await self._receive(guards, request, tasks)

        outer = get_dependant(path="", call=endpoint)
        outer.dependencies = self._declared[:guards]
        # Only an inbox has guards that can read a body parameter.
        options = self._options if self._hook.inbox else {}
        options = options | {"dependency_overrides_provider": self._provider}
        return self._build(dependant=outer, **options)

    async def _receive(
        self, guards: int, request: fastapi.Request, *later: Callable[[], Awaitable[None]]
    ) -> fastapi.Response:
        scope, background = request.scope, [*later]
        body = await _read(self._hook, request)
        if isinstance(body, Response):
            return _Ready(Recorded.of(body), background)
        answer = Answer(Recorded.of)

        async def run(handler: Handler, delivery: Delivery) -> Any:
            answer.reset()
            result = _NOT_RUN
            if self._is_bare and guards == len(self._declared) and len(handler.parameters) == 1:
                # With nothing to solve, FastAPI is needed only to send a value.
                result = await handler.call_async(delivery, {})
                if result is None or isinstance(result, Reply):
                    return result
            event = _Event(handler, delivery, result)
            await self._run_event(guards, event, scope, body)
            if event.background:
                background.append(event.background)
            if own := event.response:
                return answer.keep(own, own.status, own.headers)
            return event.result if isinstance(event.result, Reply) else None

        query = scope["query_string"].decode(errors="replace")
        response = await self._hook.respond_async(
            request, body, scope["headers"], scope["method"], query, run, call
        )
        return _Ready(answer.choose(response), background)

    async def _run_event(self, guards: int, event: _Event, scope: Scope, body: bytes) -> None:
        # Without the app's exception handlers, which could turn a failure into a 2xx.
        scope = {**scope, "starlette.exception_handlers": ({}, {})}
        token = _event.set(event)
        try:
            await self._event_app(guards, event.handler)(scope, replay(body), _discard)
        except _Rollback:
            event.background = None
        finally:
            _event.reset(token)

    def _build_event_app(self, guards: int, handler: Handler) -> App:
        """A whole route for one handler, whose dependencies are closed when it returns."""
        dependant, options = copy.copy(self._dependant), self._options
        if isinstance(self._hook.function, Router):
            route = fastapi.routing.APIRoute(dependant.path or "/", self._marker.stand_in(handler))
            dependant = copy.copy(route.dependant)
            options = options | {
                "body_field": route.body_field or options.get("body_field"),
                "embed_body_fields": route._embed_body_fields,
                "response_field": route.response_field or options.get("response_field"),
            }
        own = [it for it in dependant.dependencies if it.name in handler.parameters]
        dependant.dependencies = [*self._declared[guards:], *own]
        dependant.response_param_name = dependant.response_param_name or "_truehook_response"
        dependant.call = self._endpoint(dependant.response_param_name, options)
        handle = self._build(dependant=dependant, **options)

        async def succeed(request: fastapi.Request) -> fastapi.Response:
            event, response = _event.get(), await handle(request)
            event.background = response.background
            if not isinstance(response, _Unsent):
                event.response, _ = await Recorded.of_starlette(response, request.scope)
            status = event.response.status if event.response else response.status_code
            if not Reply(status).is_success:
                raise _Rollback(f"the handler replied {status}")
            return _Unsent()

        return fastapi.routing.request_response(succeed)

    def _endpoint(self, response_name: str, options: Mapping[str, Any]) -> Function:
        """The route's function, with any decorators above `webhook`, under the handler rule."""
        operation: Function = self._dependant.call  # type: ignore[assignment]

        async def endpoint(**values: Any) -> Any:
            event, extras = _event.get(), values[response_name]
            if event.result is _NOT_RUN:
                event.result = await finish(operation(**values))
            result = event.result
            refuse_generator(result)
            if isinstance(result, fastapi.Response):
                return result
            if isinstance(result, Reply):
                return _Unsent(result.status)
            if result is not None and await _can_send(result, options.get("response_field")):
                return result
            status = extras.status_code or options.get("status_code")
            if status is None and not extras.headers:
                return _Unsent()
            response = fastapi.Response(status_code=status or 200)
            response.raw_headers += extras.raw_headers
            return response

        return endpoint


class _Rollback(ReplyError):
    """Raised in the dependencies, so that they undo what the retry will do again."""


class _Unsent(fastapi.Response):
    """Stands for an answer that the core makes."""

    def __init__(self, status: int = 200) -> None:
        self.status_code, self.raw_headers, self.background = status, [], None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        pass


class _Ready(fastapi.Response):
    def __init__(self, response: Recorded, later: list[Callable[[], Awaitable[None]]]) -> None:
        self.status_code, self.raw_headers, self.body = response
        self.background = None
        if later:
            self.background = fastapi.BackgroundTasks()
            for tasks in later:
                self.background.add_task(tasks)


async def _discard(message: Message) -> None:
    pass


async def _can_send(result: object, field: Any) -> bool:
    """A value that FastAPI cannot send is no failure: the handler's work is done."""
    try:
        await fastapi.routing.serialize_response(field=field, response_content=result)
    except Exception as error:
        what = f"FastAPI cannot send the {type(result).__name__} that the handler returned"
        log("warning", f"{what} ({type(error).__name__}), so the default response was sent", None)
        return False
    return True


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


async def _read(hook: Webhook, request: fastapi.Request) -> bytes | Response:
    """Reads through the request, which has the body if a dependency has asked for it already."""
    length = content_length(request.scope)
    if length is None or length > SMALL_BODY:
        large = await read(hook, request.scope, _receive_through(request))
        if isinstance(large, bytes):
            request._body = large  # So that a lookup can still read it.
        return large
    try:
        # Not through a subclass's method, which may decompress what was signed.
        body = await fastapi.Request.body(request)
    except ClientDisconnect:
        return hook.broken()
    except RuntimeError:
        return hook.consumed(REMEDY)
    return body if len(body) >= length else hook.consumed(REMEDY)


def _receive_through(request: fastapi.Request) -> Receive:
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
