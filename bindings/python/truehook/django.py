"""A webhook endpoint for Django."""

import contextlib
import functools
import io
from collections.abc import Callable, Iterator
from typing import Any

from django.db import connections, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.response import SimpleTemplateResponse
from django.views.decorators.csrf import csrf_exempt

from truehook._adapter import Answer, BodyBuffer, Function, Handler, check_receiver
from truehook._native import Delivery, Receiver, Reply, Response

__all__ = ["webhook"]

_REMEDY = "a middleware that reads `request.POST` or the stream must read `request.body` first"


def webhook(receiver: Receiver, *, url: str | None = None) -> Callable[[Function], Function]:
    """Turns a handler into a view. `url` is the public URL, for providers that sign it.

    The handler takes the delivery, and `request` and the route's named variables if it names them.
    It returns None, a Reply or an HttpResponse. The view is exempt from CSRF and login checks, and
    with ATOMIC_REQUESTS each event has a transaction of its own, committed before it counts.
    """
    check_receiver(receiver)

    def decorate(function: Function) -> Function:
        handler = Handler(function)

        def view(request: HttpRequest, **variables: object) -> HttpResponseBase:
            body, answer = _read(receiver, request), Answer[HttpResponseBase](_Converted)
            if isinstance(body, Response):
                return _Converted(body)

            def run(delivery: Delivery) -> Any:
                with _transactions(function) as aliases:
                    result = _note(answer, handler(delivery, request=request, **variables))
                    if not (result is None or (isinstance(result, Reply) and result.is_success)):
                        for alias in aliases:
                            transaction.set_rollback(True, alias)
                    else:
                        for alias in aliases:
                            _check_can_commit(alias)
                return result

            return answer.choose(receiver.handle(body, request.META, run, **_options(request, url)))

        async def async_view(request: HttpRequest, **variables: object) -> HttpResponseBase:
            body, answer = _read(receiver, request), Answer[HttpResponseBase](_Converted)
            if isinstance(body, Response):
                return _Converted(body)

            async def run(delivery: Delivery) -> Any:
                return _note(answer, await handler(delivery, request=request, **variables))

            options = _options(request, url)
            return answer.choose(await receiver.handle_async(body, request.META, run, **options))

        chosen: Function = functools.wraps(function)(async_view if handler.is_async else view)
        chosen.__dict__["login_required"] = False
        # Django refuses ATOMIC_REQUESTS on an async view, which beats silently going without.
        if not handler.is_async:
            chosen.__dict__["_non_atomic_requests"] = set(connections)
        return csrf_exempt(chosen)

    return decorate


@contextlib.contextmanager
def _transactions(function: Function) -> Iterator[list[str]]:
    """What ATOMIC_REQUESTS would open. Durable, so that an outer transaction is an error."""
    exempt = getattr(function, "_non_atomic_requests", ())
    aliases = [
        connection.alias
        for connection in connections.all()
        if connection.in_atomic_block
        or (connection.settings_dict["ATOMIC_REQUESTS"] and connection.alias not in exempt)
    ]
    with contextlib.ExitStack() as stack:
        for alias in aliases:
            stack.enter_context(transaction.atomic(alias, durable=True))
        yield aliases


def _check_can_commit(alias: str) -> None:
    """Django and PostgreSQL each turn the commit of a spoilt transaction into a silent rollback."""
    if transaction.get_rollback(alias):
        raise transaction.TransactionManagementError(
            "the handler returned, but its transaction is marked for rollback"
        )
    # PostgreSQL refuses a savepoint after an error that the handler caught.
    connections[alias].savepoint()


def _note(answer: Answer[HttpResponseBase], result: Any) -> Any:
    if isinstance(result, HttpResponseBase):
        if result.streaming:
            raise TypeError("a handler cannot stream: its work would follow the response")
        if isinstance(result, SimpleTemplateResponse):
            result.render()
        return answer.keep(result, result.status_code)
    return answer.plain(result)


def _options(request: HttpRequest, url: str | None) -> dict[str, Any]:
    return {"url": url, "query": request.META.get("QUERY_STRING", ""), "method": request.method}


def _read(receiver: Receiver, request: Any) -> bytes | Response:
    """Reads the stream, because `request.body` has a limit of its own, of 2.5 MB."""
    if hasattr(request, "_body"):
        return bytes(request.body)
    length = request.META.get("CONTENT_LENGTH")
    buffer = BodyBuffer(receiver, length, _REMEDY)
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
