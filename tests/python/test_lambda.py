"""The AWS Lambda adapter and its example."""

import base64
import json
import runpy

import httpx
import pytest
from deliveries import EXAMPLES, SECRET, receiver_on, signed

import truehook.aws_lambda
from truehook import ConfigError, Inbox, Receiver, Reply, Signer, Store, Verifier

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
    body, headers = signed(version, "stripe")
    event = gateway_event(version, body, headers)
    changes = [{}, {"body": body.decode(), "isBase64Encoded": False}, {"body": None}]
    changes += [{"body": "%"}, {"body": {"id": version}}]
    statuses = [on_event(event | change, None)["statusCode"] for change in changes]
    assert statuses == [200, 200, 401, 400, 500]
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


def test_an_async_handler_keeps_its_loop_and_its_clients(serve):
    async def upstream(scope, receive, send):
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    client = httpx.AsyncClient(base_url=f"http://127.0.0.1:{serve(upstream)}", trust_env=False)

    @truehook.aws_lambda.webhook(receiver_on())
    async def on_event(delivery):
        (await client.get("/", timeout=60)).raise_for_status()

    events = [gateway_event("2.0", *signed(id)) for id in "abcd"]
    assert [on_event(event, None)["statusCode"] for event in events] == [200] * 4


@pytest.mark.parametrize("is_multi_value", [False, True])
def test_behind_a_load_balancer(is_multi_value):
    receiver = Receiver(Verifier("twilio", SECRET), None)
    reply = Reply(headers={"Content-Type": "text/xml"})
    on_event = truehook.aws_lambda.webhook(receiver, lambda _: reply, url=PUBLIC)
    request = Signer("twilio", SECRET).sign("a=1", url=f"{PUBLIC}?to=%2B15550100")
    event = gateway_event("1.0", request.body, request.headers, requestContext={"elb": {}})
    if is_multi_value:
        del event["headers"]
        event["multiValueQueryStringParameters"] = {"to": ["%2B15550100"]}
        headers = {"multiValueHeaders": {"Content-Type": ["text/xml"]}}
    else:
        del event["multiValueHeaders"]
        event["queryStringParameters"] = {"to": "%2B15550100"}
        headers = {"headers": {"Content-Type": "text/xml"}}
    expected = {"statusCode": 200, "body": "", "isBase64Encoded": False, **headers}
    assert on_event(event, None) == expected


def test_an_inbox_must_have_no_workers():
    seen = []
    parts = Verifier("openemail", SECRET), Store.open("memory:"), seen.append
    with pytest.raises(ConfigError, match="workers=0"):
        truehook.aws_lambda.webhook(Inbox(*parts, scope="a"))
    inbox = Inbox(*parts, scope="a", workers=0)
    result = truehook.aws_lambda.webhook(inbox)(gateway_event("2.0", *signed()), None)
    assert (result["statusCode"], inbox.drain(), len(seen)) == (200, 1, 1)


def test_a_failing_status_code_fails_an_inboxs_event():
    parts = Verifier("openemail", SECRET), Store.open("memory:"), lambda _: {"statusCode": 502}
    inbox = Inbox(*parts, scope="a", workers=0, retries=[])
    truehook.aws_lambda.webhook(inbox)(gateway_event("2.0", *signed()), None)
    assert (inbox.drain(), inbox.events()[0].error) == (1, "the handler replied 502")
