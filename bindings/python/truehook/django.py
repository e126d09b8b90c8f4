"""A webhook endpoint for Django."""

import contextlib
import functools
import io
from collections.abc import Iterator
from typing import Any

from asgiref.sync import async_to_sync, sync_to_async
from django.core.signals import request_started
from django.db import close_old_connections, connections, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import SimpleTemplateResponse

from truehook import _async
from truehook._adapter import Answer, Webhook, adapter
from truehook._body import BodyBuffer, declared_length
from truehook._handler import Handler
from truehook._native import Delivery, Reply, Response
from truehook._results import is_async, is_instance, refuse_generator, unfinished
from truehook._router import Router
from truehook._types import Function

__all__ = ["webhook"]

_REMEDY = "a middleware that reads `request.POST` or the stream must read `request.body` first"


@adapter
def webhook(hook: Webhook) -> Function:
    """Makes a view: `@webhook(receiver)`, `webhook(receiver, router)` or `webhook(inbox)`.

    A handler takes the delivery, and `request` and the route's named variables if it names them.
    To set the answer, it returns a Reply or an HttpResponse. The view is exempt from CSRF and login
    checks. With ATOMIC_REQUESTS, each event has its own transaction, committed before it counts.
    """
    function = hook.function
    if function and not isinstance(function, Router) and is_async(function):
        # Django refuses ATOMIC_REQUESTS on an async view, which beats silently going without.
        return _as_view(hook, _async_view(hook), is_atomic_itself=False)
    return make_view(hook)


def make_view(hook: Webhook) -> Function:
    if hook.inbox:
        hook.inbox._workers.around = _fresh_connections
        request_started.connect(hook.inbox._workers.start_unless_stopped)

    def view(*args: Any, **variables: object) -> HttpResponseBase:
        instance, request = _split(hook, args)
        body, answer = _read(hook, request), Answer[HttpResponseBase](_Converted)
        if isinstance(body, Response):
            return _Converted(body)

        def run(handler: Handler, delivery: Delivery) -> Any:
            answer.reset()
            call = handler.bind(delivery, {"self": instance, "request": request, **variables})
            with _transactions(handler.function) as aliases:
                result = _reply(answer, request, _wait(call()))
                for alias in aliases:
                    if isinstance(result, Reply) and not result.is_success:
                        transaction.set_rollback(True, alias)
                    else:
                        _check_can_commit(alias)
            return result

        meta, query = request.META, request.META.get("QUERY_STRING", "")
        return answer.choose(hook.respond(request, body, meta, request.method, query, run, _wait))

    return _as_view(hook, view, is_atomic_itself=True)


def _async_view(hook: Webhook) -> Function:
    async def view(*args: Any, **variables: object) -> HttpResponseBase:
        instance, request = _split(hook, args)
        body, answer = _read(hook, request), Answer[HttpResponseBase](_Converted)
        if isinstance(body, Response):
            return _Converted(body)

        async def run(handler: Handler, delivery: Delivery) -> Any:
            answer.reset()
            call = handler.bind(delivery, {"self": instance, "request": request, **variables})
            return _reply(answer, request, await _async.finish(call()))

        meta, query = request.META, request.META.get("QUERY_STRING", "")
        return answer.choose(
            await hook.respond_async(request, body, meta, request.method, query, run, _look_up)
        )

    return view


def _as_view(hook: Webhook, view: Function, *, is_atomic_itself: bool) -> Function:
    view = hook.name(view)
    # Not through the decorators, which before Django 5 would make an async view a plain one.
    view.__dict__.update(csrf_exempt=True, login_required=False)
    if is_atomic_itself:
        view.__dict__["_non_atomic_requests"] = _Everything()
    return _Method(view) if is_method(hook) else view


class _Everything(set[str]):
    """Every database's alias, known without reading the settings, which may not be loaded yet."""

    def __contains__(self, alias: object) -> bool:
        return True


class _Method:
    """A method of a class-based view. Django reads a view's exemptions from its `dispatch`."""

    def __init__(self, view: Function) -> None:
        functools.update_wrapper(self, view)
        self._view = view

    def __call__(self, *args: Any, **variables: object) -> Any:
        return self._view(*args, **variables)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._view.__get__(instance, owner)

    def __set_name__(self, owner: Any, name: str) -> None:
        view, inherited = self._view, owner.dispatch
        # What a decorator above has set, such as REST Framework's `action`.
        view.__dict__.update({k: v for k, v in vars(self).items() if v is not view})
        exempt = getattr(inherited, "_non_atomic_requests", ())

        @functools.wraps(inherited)
        def dispatch(instance: Any, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            method = getattr(instance, (request.method or "").lower(), None)
            with contextlib.ExitStack() as stack:
                # The class's other methods keep the transaction that Django would have opened.
                if not isinstance(getattr(method, "_non_atomic_requests", None), _Everything):
                    for alias in _atomic_aliases(exempt):
                        stack.enter_context(transaction.atomic(alias))
                return inherited(instance, request, *args, **kwargs)

        if is_async(view):
            dispatch = functools.wraps(inherited)(
                lambda *args, **kwargs: inherited(*args, **kwargs)
            )
        else:
            dispatch.__dict__["_non_atomic_requests"] = _Everything()
        dispatch.__dict__.update(csrf_exempt=True, login_required=False)
        owner.dispatch = dispatch
        setattr(owner, name, view)


def is_method(hook: Webhook) -> bool:
    return any(handler.is_method for handler in hook.handlers())


def _split(hook: Webhook, args: tuple[Any, ...]) -> tuple[object, Any]:
    """A view's instance, if it is a method, and its request."""
    return (args[0], args[1]) if len(args) > 1 and is_method(hook) else (None, args[0])


def _wait(result: object) -> Any:
    is_finished = result is None or not unfinished(result)
    return result if is_finished else async_to_sync(_async.finish)(result)


async def _look_up(lookup: Function, request: HttpRequest) -> Any:
    """On Django's thread for code that is not async, where the ORM may be used."""
    return await _async.finish(await sync_to_async(lookup)(request))


@contextlib.contextmanager
def _fresh_connections() -> Iterator[None]:
    """What Django does around a request, for an inbox's worker."""
    is_in_transaction = any(it.in_atomic_block for it in connections.all(initialized_only=True))
    if is_in_transaction:  # A test case, or a view, has called `drain`.
        yield
        return
    close_old_connections()
    try:
        yield
    finally:
        close_old_connections()


def _atomic_aliases(exempt: Any) -> list[str]:
    settings = connections.settings
    return [it for it in settings if settings[it]["ATOMIC_REQUESTS"] and it not in exempt]


@contextlib.contextmanager
def _transactions(function: Function) -> Iterator[list[str]]:
    """What ATOMIC_REQUESTS would open. An outer transaction would commit too late."""
    aliases = _atomic_aliases(getattr(function, "_non_atomic_requests", ()))
    aliases += [it.alias for it in connections.all() if it.in_atomic_block]
    aliases = list(dict.fromkeys(aliases))
    with contextlib.ExitStack() as stack:
        for alias in aliases:
            try:
                stack.enter_context(transaction.atomic(alias, durable=True))
            except RuntimeError:
                raise transaction.TransactionManagementError(
                    "the view is inside a transaction, which would commit after the event is "
                    "recorded: put @transaction.atomic below @webhook, and use "
                    "truehook.rest_framework's @webhook in place of @api_view"
                ) from None
        yield aliases


def _check_can_commit(alias: str) -> None:
    """Django and PostgreSQL each turn the commit of a spoilt transaction into a silent rollback."""
    if transaction.get_rollback(alias):
        raise transaction.TransactionManagementError(
            "the handler returned, but its transaction is marked for rollback"
        )
    # PostgreSQL refuses a savepoint after an error that the handler caught.
    connections[alias].savepoint()


def _reply(answer: Answer[HttpResponseBase], request: Any, result: Any) -> Any:
    if not isinstance(result, HttpResponseBase):
        refuse_generator(result)  # Here, so that the transaction is rolled back.
        return result
    if result.streaming:
        raise TypeError("a handler cannot stream: its work would follow the response")
    if is_instance(result, "rest_framework.response", "Response"):
        from truehook.rest_framework import choose_renderer

        choose_renderer(request, result)
    if isinstance(result, SimpleTemplateResponse):
        result.render()
    return answer.keep(result, result.status_code)


def _read(hook: Webhook, request: Any) -> bytes | Response:
    """Reads the stream, because `request.body` has a limit of its own, of 2.5 MB."""
    request = getattr(request, "_request", request)  # Inside Django REST Framework's.
    if hasattr(request, "_body"):
        return bytes(request.body)
    length = declared_length(request.META.get("CONTENT_LENGTH"))
    limit = hook.screen(length, request.META)
    if isinstance(limit, Response):
        return limit
    buffer = BodyBuffer(hook, length, limit, _REMEDY)
    if request._read_started:
        return buffer.consumed()
    # Django reads a chunked WSGI request as empty.
    is_chunked = not length and request.META.get("wsgi.input_terminated")
    try:
        buffer.read(request.META["wsgi.input"].read if is_chunked else request.read)
    except OSError:
        return buffer.broken()
    body = buffer.result(may_have_hung_up=True)
    if isinstance(body, bytes):
        request._body, request._stream = body, io.BytesIO(body)
    return body


class _Converted(HttpResponse):
    """Django keeps one value for each header, but its servers send whatever `items` gives."""

    def __init__(self, response: Response) -> None:
        super().__init__(response.body, status=response.status)
        self._earlier: list[tuple[str, str]] = []
        headers = response.headers
        for name in headers:
            for index, value in enumerate(headers.get_all(name)):
                if index:
                    self._earlier.append((name, self[name]))
                self[name] = value  # Django checks and encodes it.

    def items(self) -> list[tuple[str, str]]:
        return [*self._earlier, *super().items()]
