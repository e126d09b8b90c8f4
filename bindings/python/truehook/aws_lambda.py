"""A webhook endpoint for AWS Lambda, behind API Gateway, a load balancer or a function URL."""

import base64
import functools
import os
import threading
from collections.abc import Callable
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

from truehook._adapter import Answer, Webhook, adapter
from truehook._errors import ConfigError
from truehook._handler import Handler
from truehook._headers import ResponseHeaders
from truehook._native import Delivery, Reply, Response
from truehook._results import unfinished

__all__ = ["webhook"]

Payload: TypeAlias = dict[str, Any]

_REMEDY = "use a Lambda proxy integration, which passes the body on as text"
_FROZEN = (
    "Lambda freezes a function once it has responded, which would stop an inbox's workers midway: "
    "give the inbox workers=0, and call inbox.drain() from a scheduled function"
)


@adapter
def webhook(hook: Webhook) -> Callable[[Payload, Any], Payload]:
    """Makes a function: `@webhook(receiver)`, `webhook(receiver, router)` or `webhook(inbox)`.

    A handler takes the delivery, and `event` and `context` if it names them. To set the answer, it
    returns a Reply or a dict with a `statusCode`. A function given as `tenant`, `scope` or `url`
    takes the event. An inbox must have `workers=0`.
    """
    if hook.inbox:
        if hook.inbox._workers.count:
            raise ConfigError(_FROZEN)
        hook.inbox._workers.as_reply = _status_reply

    def lambda_handler(event: Payload, context: Any) -> Payload:
        convert = functools.partial(_convert, event)
        body, answer = _read(hook, event), Answer(convert)
        if isinstance(body, Response):
            return convert(body)

        def run(handler: Handler, delivery: Delivery) -> Any:
            answer.reset()
            result = _wait(handler.bind(delivery, {"event": event, "context": context})())
            if (status := _status(result)) is not None:
                return answer.keep(result, status, result.get("headers"))
            return result

        headers = event.get("multiValueHeaders") or event.get("headers") or {}
        method, query = _method(event) or "", _query(event)
        return answer.choose(hook.respond(event, body, headers, method, query, run, _wait))

    return hook.name(lambda_handler)


def _status(result: object) -> int | None:
    if isinstance(result, dict) and "statusCode" in result:
        return int(result["statusCode"])
    return None


def _status_reply(result: object) -> object:
    return result if (status := _status(result)) is None else Reply(status)


def _wait(result: object) -> Any:
    if result is None or not unfinished(result):
        return result
    from truehook._async import finish

    loop, lock = _loop(os.getpid())
    with lock:
        return loop.run_until_complete(finish(result))


@functools.cache
def _loop(process: int) -> tuple[Any, threading.Lock]:
    """One for the process, since a client at module level keeps connections on its first loop."""
    import asyncio  # Slow to import, and every cold start would pay.

    return asyncio.new_event_loop(), threading.Lock()


def _read(hook: Webhook, event: Payload) -> bytes | str | Response:
    body = event.get("body")
    if _method(event) is None or not isinstance(body, str | None):
        return hook.consumed(_REMEDY)
    if not (body and event.get("isBase64Encoded")):
        return body or ""
    try:
        return base64.b64decode(body, validate=True)
    except ValueError:
        return hook.broken()


def _method(event: Payload) -> str | None:
    http = (event.get("requestContext") or {}).get("http") or {}
    method: str | None = event.get("httpMethod") or http.get("method")
    return method


def _is_from_load_balancer(event: Payload) -> bool:
    return "elb" in (event.get("requestContext") or {})


def _query(event: Payload) -> str:
    if "rawQueryString" in event:
        return str(event["rawQueryString"])
    parameters = event.get("multiValueQueryStringParameters") or event.get("queryStringParameters")
    # A REST API decodes the parameters, and a load balancer does not.
    encode: Any = (lambda text, *_: text) if _is_from_load_balancer(event) else quote
    return urlencode(parameters or {}, doseq=True, quote_via=encode)


def _convert(event: Payload, response: Response) -> Payload:
    try:
        body, is_encoded = response.body.decode(), False
    except UnicodeDecodeError:
        body, is_encoded = base64.b64encode(response.body).decode(), True
    return {
        "statusCode": response.status,
        **_header_fields(event, response.headers),
        "body": body,
        "isBase64Encoded": is_encoded,
    }


def _header_fields(event: Payload, headers: ResponseHeaders) -> Payload:
    """Payload 1.0 has a field for repeated headers. 2.0 joins them, and has one for cookies."""
    if _is_from_load_balancer(event):
        # It reads only the field that its requests have.
        if "multiValueHeaders" in event:
            return {"multiValueHeaders": {name: headers.get_all(name) for name in headers}}
        return {"headers": {name: headers[name] for name in headers}}
    if "httpMethod" in event:
        apart = [name for name in headers if len(headers.get_all(name)) > 1]
        more: Payload = {"multiValueHeaders": {name: headers.get_all(name) for name in apart}}
    else:
        apart = [name for name in headers if name.lower() == "set-cookie"]
        more = {"cookies": [cookie for name in apart for cookie in headers.get_all(name)]}
    rest = {name: headers[name] for name in headers if name not in apart}
    return {"headers": rest, **(more if apart else {})}
