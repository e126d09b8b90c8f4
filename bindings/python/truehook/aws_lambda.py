"""A webhook endpoint for AWS Lambda, behind API Gateway (payload 1.0 or 2.0) or a function URL."""

import base64
import functools
from collections.abc import Callable
from typing import Any, TypeAlias
from urllib.parse import quote, urlencode

from truehook._adapter import Answer, Function, Handler, check_receiver
from truehook._headers import ResponseHeaders
from truehook._native import Delivery, Receiver, Response

__all__ = ["webhook"]

Payload: TypeAlias = dict[str, Any]
LambdaHandler: TypeAlias = Callable[[Payload, Any], Payload]

_REMEDY = "use a Lambda proxy integration, which passes the body on as text"


def webhook(receiver: Receiver, *, url: str | None = None) -> Callable[[Function], LambdaHandler]:
    """Turns a handler into a Lambda's. `url` is the public URL, for providers that sign it.

    The handler takes the delivery, and `event` and `context` if it names them. It returns None, a
    Reply or a dict with a `statusCode`.
    """
    check_receiver(receiver)

    def decorate(function: Function) -> LambdaHandler:
        handler = Handler(function)

        @functools.wraps(function)
        def lambda_handler(event: Payload, context: Any) -> Payload:
            convert = functools.partial(_convert, event)
            body, answer = _read(receiver, event), Answer(convert)
            if isinstance(body, Response):
                return convert(body)

            def run(delivery: Delivery) -> Any:
                result = handler(delivery, event=event, context=context)
                if handler.is_async:
                    import asyncio  # Slow to import, and every cold start would pay.

                    result = asyncio.run(result)
                if isinstance(result, dict) and "statusCode" in result:
                    return answer.keep(result, int(result["statusCode"]))
                return answer.plain(result)

            headers = event.get("multiValueHeaders") or event.get("headers") or {}
            return answer.choose(
                receiver.handle(
                    body,
                    headers,
                    run,
                    url=url,
                    query=_query(event),
                    method=_method(event) or "",
                )
            )

        return lambda_handler

    return decorate


def _read(receiver: Receiver, event: Payload) -> bytes | str | Response:
    body = event.get("body")
    if _method(event) is None or not isinstance(body, str | None):
        return receiver._consumed(_REMEDY)
    try:
        return (
            base64.b64decode(body, validate=True)
            if body and event.get("isBase64Encoded")
            else body or ""
        )
    except ValueError:
        return receiver._broken()


def _method(event: Payload) -> str | None:
    http = (event.get("requestContext") or {}).get("http") or {}
    method: str | None = event.get("httpMethod") or http.get("method")
    return method


def _query(event: Payload) -> str:
    if "rawQueryString" in event:
        return str(event["rawQueryString"])
    # Payload 1.0 has only the decoded parameters.
    parameters = event.get("multiValueQueryStringParameters") or event.get("queryStringParameters")
    return urlencode(parameters or {}, doseq=True, quote_via=quote)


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
    if "httpMethod" in event:
        apart = [name for name in headers if len(headers.get_all(name)) > 1]
        more: Payload = {"multiValueHeaders": {name: headers.get_all(name) for name in apart}}
    else:
        apart = [name for name in headers if name.lower() == "set-cookie"]
        more = {"cookies": [cookie for name in apart for cookie in headers.get_all(name)]}
    rest = {name: headers[name] for name in headers if name not in apart}
    return {"headers": rest, **(more if apart else {})}
