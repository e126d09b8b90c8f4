"""A webhook endpoint for Flask."""

import functools
from collections.abc import Callable
from typing import Any

import flask
from werkzeug.exceptions import ClientDisconnected

from truehook._adapter import Answer, BodyBuffer, Function, Handler, check_receiver
from truehook._native import Delivery, Receiver, Reply, Response

__all__ = ["webhook"]

View = Callable[..., flask.Response]

_REMEDY = (
    "code that reads `request.form` or `request.stream` earlier, such as a CSRF check, must skip "
    "this view or call `request.get_data()` first"
)


def webhook(receiver: Receiver, *, url: str | None = None) -> Callable[[Function], View]:
    """Turns a handler into a view. `url` is the public URL, for providers that sign it.

    The handler takes the delivery, and `request` and the route's variables if it names them. It
    returns None, a Reply or anything that a view can.
    """
    check_receiver(receiver)

    def decorate(function: Function) -> View:
        handler = Handler(function)

        @functools.wraps(function)
        def view(**variables: object) -> flask.Response:
            request, answer = flask.request, Answer(_convert)
            body = _read(receiver, request)
            if isinstance(body, Response):
                return _convert(body)

            def run(delivery: Delivery) -> Any:
                call = handler.call_async if handler.is_async else handler
                offered = {"request": request, **variables}
                result = flask.current_app.ensure_sync(call)(delivery, **offered)
                if result is None or isinstance(result, Reply):
                    return answer.plain(result)
                own = flask.make_response(result)
                own.make_sequence()  # A stream's work would otherwise follow the claim's end.
                return answer.keep(own, own.status_code)

            query = request.query_string.decode(errors="replace")
            return answer.choose(
                receiver.handle(
                    body, request.environ, run, url=url, query=query, method=request.method
                )
            )

        return view

    return decorate


def _read(receiver: Receiver, request: flask.Request) -> bytes | Response:
    if getattr(request, "_cached_data", None) is not None:
        return request.get_data()
    buffer = BodyBuffer(receiver, request.headers.get("Content-Length"), _REMEDY)
    is_untouched = "stream" not in request.__dict__
    try:
        buffer.read(lambda size: request.stream.read(size))
    except (ClientDisconnected, OSError):
        return buffer.broken()
    body = buffer.result(may_have_hung_up=is_untouched)
    if body == b"" and request.form:  # A chunked form, with no length to fall short of.
        return buffer.consumed()
    if isinstance(body, bytes):
        request._cached_data = body  # So that the handler can still use `request.form`.
    return body


def _convert(response: Response) -> flask.Response:
    return flask.Response(response.body, response.status, response.headers)
