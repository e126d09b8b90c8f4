"""A webhook endpoint for Flask, and for Cloud Functions, which are built on it."""

from collections.abc import Callable
from typing import Any

import flask
from werkzeug.exceptions import ClientDisconnected

from truehook._adapter import Answer, Webhook, adapter
from truehook._body import BodyBuffer, declared_length
from truehook._handler import Handler
from truehook._native import Delivery, Reply, Response
from truehook._results import finish, unfinished

__all__ = ["webhook"]

_REMEDY = (
    "code that reads `request.form` or `request.stream` earlier, such as a CSRF check, must skip "
    "this view or call `request.get_data()` first"
)


@adapter
def webhook(hook: Webhook) -> Callable[..., flask.Response]:
    """Makes a view: `@webhook(receiver)`, `webhook(receiver, router)` or `webhook(inbox)`.

    A handler takes the delivery, and `request` and the route's variables if it names them. To set
    the answer, it returns a Reply or anything that a view can.
    """
    if hook.inbox:
        flask.request_started.connect(hook.inbox._workers.start_unless_stopped)
        hook.inbox._workers.as_reply = _status_reply

    # A MethodView passes itself first, and Cloud Functions the request.
    def view(first: object = None, /, **variables: object) -> flask.Response:
        request, answer = flask.request, Answer(_convert)
        body = _read(hook, request)
        if isinstance(body, Response):
            return _convert(body)

        def run(handler: Handler, delivery: Delivery) -> Any:
            answer.reset()
            offered = {"self": first, "request": request, **variables}
            return _reply(answer, _wait(handler.bind(delivery, offered)()))

        query = request.query_string.decode(errors="replace")
        return answer.choose(
            hook.respond(request, body, request.environ, request.method, query, run, _wait)
        )

    return hook.name(view)


def _wait(result: object) -> Any:
    if result is None or not unfinished(result):
        return result
    from truehook import _async

    try:
        finish_async = flask.current_app.ensure_sync(_async.finish)
    except RuntimeError:  # Flask lacks its `async` extra, which futures do not need.
        return finish(result, "without `pip install flask[async]`, the handler")
    return finish_async(result)


def _reply(answer: Answer[flask.Response], result: Any) -> Any:
    if result is None or isinstance(result, Reply):
        return result
    try:
        own = flask.make_response(result)
    except TypeError:
        # What Flask cannot send is no failure. A status beside it, as in `None, 503`, still counts.
        return _status_reply(result)
    own.make_sequence()  # A stream's work would otherwise follow the claim's end.
    return answer.keep(own, own.status_code)


def _status_reply(result: object) -> object:
    if isinstance(result, tuple) and len(result) > 1 and result[1] in range(100, 600):
        return Reply(result[1])
    return result


def _read(hook: Webhook, request: flask.Request) -> bytes | Response:
    if getattr(request, "_cached_data", None) is not None:
        return request.get_data()
    length = declared_length(request.environ.get("CONTENT_LENGTH"))
    limit = hook.screen(length, request.environ)
    if isinstance(limit, Response):
        return limit
    buffer = BodyBuffer(hook, length, limit, _REMEDY)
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
