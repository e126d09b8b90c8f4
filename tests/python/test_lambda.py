"""The AWS Lambda adapter and its example."""

import base64
import json
import runpy
from pathlib import Path

import pytest
from deliveries import SECRET, receiver_on, signed

import truehook.aws_lambda
from truehook import Receiver, Reply, Signer, Verifier

EXAMPLES = Path(__file__).parents[2] / "examples/python"
PUBLIC = "https://hooks.example/sms"


def gateway_event(version, body, headers, **more):
    event = {"body": base64.b64encode(body).decode(), "isBase64Encoded": True, **more}
    if version == "2.0":
        lower = {name.lower(): value for name, value in headers.items()}
        return event | {"headers": lower, "requestContext": {"http": {"method": "POST"}}}
    lists = {name: [value] for name, value in headers.items()}
    return event | {"httpMethod": "POST", "headers": headers, "multiValueHeaders": lists}


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_lambda_example(version, redis, monkeypatch, capsys):
    monkeypatch.setenv("WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("STORE_URL", redis.url)
    on_event = runpy.run_path(EXAMPLES / "lambda_function.py")["on_event"]
    body, headers = signed(version)
    event = gateway_event(version, body, headers)
    changes = [{}, {"body": body.decode(), "isBase64Encoded": False}, {"body": None}]
    changes += [{"body": "%"}, {"body": {"id": version}}]
    statuses = [on_event(event | change, None)["statusCode"] for change in changes]
    assert statuses == [200, 200, 503, 400, 500]
    assert capsys.readouterr().out == f"handled {version}\n"


@pytest.mark.parametrize(
    ("version", "query"),
    [
        ("1.0", {"multiValueQueryStringParameters": {"a": ["1"]}}),
        ("2.0", {"rawQueryString": "a=1"}),
    ],
)
def test_lambda_signed_url_and_own_reply(version, query):
    @truehook.aws_lambda.webhook(Receiver(Verifier("twilio", SECRET), None), url=PUBLIC)
    async def on_event(delivery, context):
        return {"statusCode": 201, "body": context}

    request = Signer("twilio", SECRET).sign("a=1", url=f"{PUBLIC}?a=1")
    event = gateway_event(version, request.body, request.headers, **query)
    assert on_event(event, "context") == {"statusCode": 201, "body": "context"}


def test_lambda_1_0_takes_the_spelling_of_a_query_from_the_public_url():
    url = f"{PUBLIC}?next=/a:b&name=a%20b"
    receiver = Receiver(Verifier("twilio", SECRET), None)
    on_event = truehook.aws_lambda.webhook(receiver, url=url)(lambda _: None)
    request = Signer("twilio", SECRET).sign("a=1", url=url)
    query = {"multiValueQueryStringParameters": {"name": ["a b"], "next": ["/a:b"]}}
    event = gateway_event("1.0", request.body, request.headers, **query)
    assert on_event(event, None)["statusCode"] == 200


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        (
            "1.0",
            {
                "headers": {"X-A": "b"},
                "multiValueHeaders": {"Set-Cookie": ["a=1", "b=2"], "Vary": ["a", "b"]},
            },
        ),
        ("2.0", {"headers": {"X-A": "b", "Vary": "a, b"}, "cookies": ["a=1", "b=2"]}),
    ],
)
def test_lambda_keeps_repeated_headers(version, expected):
    reply = Reply(
        headers={"Set-Cookie": "a=1", "set-cookie": "b=2", "Vary": ["a", "b"], "X-A": "b"}
    )
    on_event = truehook.aws_lambda.webhook(receiver_on())(lambda _: reply)
    answer = json.loads(json.dumps(on_event(gateway_event(version, *signed()), None)))
    assert answer == {"statusCode": 200, "body": "", "isBase64Encoded": False, **expected}
