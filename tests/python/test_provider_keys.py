"""Providers that sign with their own keys. Keys come from a fake `fetch`, or a loopback server."""

import asyncio
import base64
import functools
import gc
import http.server
import json
import multiprocessing
import os
import runpy
import ssl
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import frameworks
import httpx
import pytest
from deliveries import EXAMPLES, never

import truehook._async
from truehook import (
    ConfigError,
    Inbox,
    Receiver,
    Scheme,
    Signer,
    Store,
    VerificationError,
    Verifier,
    generate_keys,
)

FETCHING = ["aws-sns", "google-play", "google-pubsub", "paypal", "plaid"]
keys_of = functools.cache(generate_keys)


def facts(provider):
    return json.loads(keys_of(provider).verifying)


def signed(provider="paypal", **event):
    request = Signer(provider, keys_of(provider).signing).sign(json.dumps(event or {"id": "e1"}))
    return request.body, request.headers


def served(provider="paypal"):
    return facts(provider)["serves"].encode()


def verifier_with(fetch, provider="paypal"):
    """As in production, but for its `fetch`."""
    expect = facts(provider)["expect"]
    credentials = {"client_id": "c1", "secret": "demo-only"} if provider == "plaid" else None
    return Verifier(provider, expect=expect, credentials=credentials, fetch=fetch)


def verify_async(verifier, *request):
    return asyncio.run(verifier.verify_async(*request))


both_ways = pytest.mark.parametrize("verify", [Verifier.verify, verify_async])


@both_ways
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("provider", FETCHING)
def test_a_key_is_fetched_once(provider, is_async, verify):
    requests = []

    def fetch(request):
        requests.append(request)
        return served(provider)

    async def fetch_async(request):
        await asyncio.sleep(0)
        return fetch(request)

    verifier = verifier_with(fetch_async if is_async else fetch, provider)
    assert [verify(verifier, *signed(provider)).provider for _ in "ab"] == [provider] * 2
    [request] = requests
    assert request.url.startswith("https://")
    assert request.method == ("POST" if provider == "plaid" else "GET")


def test_credentials_go_to_fetch_and_into_no_text():
    requests, secret = [], "demo-only-plaid-secret"
    verifier = Verifier(
        "plaid",
        expect={"environment": "sandbox"},
        credentials={"client_id": "c1", "secret": secret},
        fetch=lambda request: requests.append(request) or b"{}",
    )
    with pytest.raises(VerificationError) as caught:
        verifier.verify(*signed("plaid"))
    [request] = requests
    assert request.url == "https://sandbox.plaid.com/webhook_verification_key/get"
    assert httpx.Headers(request.headers)["content-type"] == "application/json"
    assert json.loads(request.body).items() >= {"client_id": "c1", "secret": secret}.items()
    assert secret not in f"{request!r} {verifier!r} {caught.value!r}"


def broken(request):
    raise OSError("no route")


@both_ways
@pytest.mark.parametrize(
    ("fetch", "cause"), [(broken, "no route"), (lambda _: httpx.Response(200), "Response")]
)
def test_a_failed_fetch_is_key_unavailable(fetch, cause, verify):
    with pytest.raises(VerificationError) as caught:
        verify(verifier_with(fetch), *signed())
    assert caught.value.code == "key_unavailable" and cause in str(caught.value)
    # A client's exception can hold the request's credentials.
    assert caught.value.__cause__ is caught.value.__context__ is None


def test_a_receiver_responds_503_while_the_key_is_unavailable(caplog):
    response = Receiver(verifier_with(broken), None).handle(*signed(), never)
    assert (response.status, response.outcome) == (503, "unavailable")
    assert response.error.code == "key_unavailable"
    assert "no route" in caplog.text


@both_ways
def test_an_async_fetch_has_a_deadline(monkeypatch, verify):
    monkeypatch.setattr(truehook._async, "FETCH_TIMEOUT", 0.01)
    with pytest.raises(VerificationError, match="took more than"):
        verify(verifier_with(lambda _: asyncio.sleep(600)), *signed())


def test_an_interrupt_in_fetch_reaches_the_caller():
    def interrupted(request):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        verifier_with(interrupted).verify(*signed())


def test_threads_share_one_fetch():
    calls, together = [], threading.Barrier(8)

    def fetch(request):
        calls.append(request)
        threading.Event().wait(0.1)
        return served()

    def handle(request):
        together.wait(60)
        return receiver.handle(*request, lambda _: None).outcome

    receiver = Receiver(verifier_with(fetch), None)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(handle, [signed()] * 8)) == ["processed"] * 8
    assert len(calls) == 1


def test_a_child_does_not_wait_for_its_parents_fetch():
    parent, started, released = os.getpid(), threading.Event(), threading.Event()

    def fetch(request):
        if os.getpid() == parent:
            started.set()
            released.wait(60)
        return served()

    verifier, request = verifier_with(fetch), signed()
    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(verifier.verify, *request)
        started.wait(60)
        child = multiprocessing.get_context("fork").Process(target=verifier.verify, args=request)
        child.start()
        child.join(8)  # A request waits 12 s for another's fetch.
        status = child.exitcode
        released.set()
        assert (status, fetching.result().id) == (0, "e1")


def test_cancelling_one_request_does_not_fail_those_that_wait_for_its_fetch():
    async def main():
        started, released, calls = asyncio.Event(), asyncio.Event(), []

        async def fetch(request):
            calls.append(started.set())
            await released.wait()
            return served()

        verifier = verifier_with(fetch)
        first, second = (asyncio.create_task(verifier.verify_async(*signed())) for _ in "ab")
        await started.wait()
        first.cancel()
        await asyncio.sleep(0)
        released.set()
        assert ((await second).id, len(calls)) == ("e1", 1)

    asyncio.run(main())


@pytest.mark.parametrize("kind", ["receiver", "inbox"])
@pytest.mark.parametrize("framework", frameworks.SERVERS)
def test_a_server_responds_to_others_while_a_key_is_fetched(connect, framework, kind):
    started, released, seen = threading.Event(), threading.Event(), []

    def fetch(request):
        started.set()
        assert released.wait(60)
        return served()

    def handler(delivery):
        seen.append(delivery.id)

    parts = verifier_with(fetch), Store.open("memory:")
    if kind == "inbox":
        post = connect(framework, inbox := Inbox(*parts, handler, scope="a", workers=0))
    else:
        post = connect(framework, Receiver(*parts, scope="a"), handler)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(post, *signed())
        assert started.wait(60)
        assert (post(b"{}", {})[0], waiting.done()) == (400, False)
        released.set()
        assert waiting.result()[0] == 200
    if kind == "inbox":
        inbox.drain()
    assert seen == ["e1"]


def test_gevent_runs_other_greenlets_while_a_key_is_fetched():
    script = """
from gevent import monkey; monkey.patch_all()
import gevent, json, sys
from truehook import Verifier
facts, body, headers = json.load(sys.stdin)
fetch = lambda request: print("fetched") or gevent.sleep(0.05) or facts["serves"]
verifier = Verifier("paypal", expect=facts["expect"], fetch=fetch)
print(*(it.get().id for it in [gevent.spawn(verifier.verify, body, headers) for _ in "ab"]))
"""
    body, headers = signed()
    given = json.dumps([facts("paypal"), body.decode(), headers])
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=given.encode(), timeout=60
    )
    assert printed.split() == [b"fetched", b"e1", b"e1"]


@pytest.fixture
def key_server(tmp_path, monkeypatch):
    """Serves Pub/Sub's test key over TLS, once it is released. The built-in client trusts it."""
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    extensions = ["subjectAltName=DNS:localhost", "basicConstraints=critical,CA:FALSE"]
    options = [*(f"-addext={it}" for it in extensions), f"-keyout={key}", f"-out={certificate}"]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("NO_PROXY", "localhost")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.set()
            assert server.released.wait(60)
            self.send_response(200)
            self.send_header("Content-Length", len(served("google-pubsub")))
            self.end_headers()
            self.wfile.write(served("google-pubsub"))

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.asked, server.released = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_the_built_in_client_leaves_the_event_loop_and_the_gil_free(key_server):
    scheme = json.loads(Scheme.provider("google-pubsub").to_json())
    scheme["fetch"]["urls"] = [f"https://localhost:{key_server.server_port}/keys"]
    scheme, expect = Scheme.from_json(json.dumps(scheme)), facts("google-pubsub")["expect"]
    request = signed("google-pubsub")

    async def main():
        verifying = asyncio.create_task(Verifier(scheme, expect=expect).verify_async(*request))
        assert await asyncio.to_thread(key_server.asked.wait, 60)
        key_server.released.set()
        return await verifying

    assert asyncio.run(main()).provider == "google-pubsub"
    # These block, and the server needs the GIL to respond.
    assert Verifier(scheme, expect=expect).verify(*request).provider == "google-pubsub"
    receiver = Receiver(Verifier(scheme, expect=expect), None)
    assert receiver.handle(*request, lambda _: None).outcome == "processed"


def test_message_is_what_was_published():
    def delivery(provider, **event):
        return Verifier(provider, keys_of(provider).verifying).verify(*signed(provider, **event))

    sns = delivery("aws-sns", Type="Notification", MessageId="m1", Message="é\n")
    assert (sns.message, sns.json()["MessageId"]) == ("é\n".encode(), "m1")
    data = base64.b64encode(b"\xff\x00").decode()
    assert delivery("google-pubsub", message={"data": data}).message == b"\xff\x00"
    assert delivery("paypal").message is None


def test_an_sns_subscription_is_confirmed_through_fetch():
    urls, topic = [], facts("aws-sns")["expect"]["topic_arn"]
    url = f"https://sns.{topic.split(':')[3]}.amazonaws.com/?Action=ConfirmSubscription&Token=t"
    event = {"Type": "SubscriptionConfirmation", "MessageId": "m", "Message": "a", "Token": "t"}
    verifier = verifier_with(lambda it: urls.append(it.url) or served("aws-sns"), "aws-sns")
    request = signed("aws-sns", **event, SubscribeURL=url)
    response = asyncio.run(Receiver(verifier, None).handle_async(*request, never))
    assert (response.status, response.outcome, urls[1:]) == (200, "handshake", [url])


def test_one_apple_transaction_needs_its_root_and_its_app():
    provider, (token, _) = "apple-transaction", signed("apple-transaction", transactionId="7")
    expect, roots = facts(provider)["expect"], facts(provider)["roots"]
    for given in [roots, [root.encode() for root in roots]]:
        delivery = Verifier(provider, expect=expect, roots=given).verify(token.decode(), {})
        assert delivery.json()["transactionId"] == "7"
    for code, options in {
        "signature_mismatch": {"expect": expect},
        "wrong_recipient": {"expect": expect | {"bundle_id": ["a.b", "c.d"]}, "roots": roots},
    }.items():
        with pytest.raises(VerificationError) as caught:
            Verifier(provider, **options).verify(token, {})
        assert caught.value.code == code


PLAID = {"expect": {"environment": "sandbox"}}


@pytest.mark.parametrize(
    ("provider", "options", "error", "text"),
    [
        ("paypal", {}, ConfigError, "webhook_id"),
        ("paypal", {"expect": {"webhook_id": None}}, ConfigError, "webhook_id"),
        ("paypal", {"expect": "1JE"}, TypeError, "expect must be a dict"),
        ("paypal", {"expect": {"webhook_id": 1.5}}, TypeError, "`webhook_id` in expect"),
        ("paypal", {"expect": {"webhook_id": "a"}, "fetch": "a"}, TypeError, "fetch must be a"),
        ("plaid", PLAID, ConfigError, "client_id"),
        (
            "plaid",
            PLAID | {"credentials": {"client_id": "a", "secret": None}},
            ConfigError,
            "secret",
        ),
        ("apple-transaction", {"roots": []}, ConfigError, "roots is empty"),
        ("stripe", {}, ConfigError, "secret"),
    ],
)
def test_a_wrong_configuration_names_its_cause(provider, options, error, text):
    with pytest.raises(error, match=text):
        Verifier(provider, **options)


def test_a_verifier_whose_fetch_refers_to_it_is_collected():
    class Client:
        def fetch(self, request):
            return b""

    client = Client()
    client.verifier, alive = verifier_with(client.fetch), weakref.ref(client)
    del client
    gc.collect()
    assert alive() is None


def test_the_sender_signs_for_the_recipient_that_it_is_given(webhook_sender, serve):
    mine, theirs = ({"bundle_id": it, "environment": "Sandbox"} for it in ["my.app", "their.app"])
    keys = generate_keys("apple-app-store", expect=mine)
    receiver = Receiver(Verifier("apple-app-store", keys.verifying), None)
    url = f"http://127.0.0.1:{serve(frameworks.adapter('asgi')(receiver, lambda _: None))}"
    sender = webhook_sender("apple-app-store", timeout=60)
    endpoint = sender.add_endpoint(url, secret=keys.signing, expect=theirs)
    sender.publish("DID_RENEW")
    sender.advance(0)
    [attempt] = sender.recent_attempts(endpoint.id)
    assert (attempt.status_code, attempt.response.body) == (401, b"wrong_recipient")
    assert sender.check(url, secret=keys.signing, expect=mine).passed


def test_the_subscriptions_example(webhook_sender, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = EXAMPLES / "subscriptions.py"
    assert len(example.read_text().splitlines()) < 30
    production = runpy.run_path(example)
    apple = generate_keys("apple-app-store", expect=production["APPLE"])
    play = generate_keys("google-play", expect=production["PLAY"])
    monkeypatch.setenv("APPLE_TEST_KEYS", apple.verifying)
    monkeypatch.setenv("PLAY_TEST_KEYS", play.verifying)
    app = runpy.run_path(example)["app"]

    def statuses(app, path, provider, keys, event):
        sender = webhook_sender(provider, faults={"duplicate": 1}, timeout=60)
        sender.add_app(app, path, secret=keys.signing)
        [sent] = sender.publish(event)
        sender.advance(0)
        return [attempt.status_code for attempt in sender.delivery(sent.id).attempts]

    assert statuses(app, "/apple", "apple-app-store", apple, "DID_RENEW") == [200, 200]
    assert statuses(app, "/play", "google-play", play, "SUBSCRIPTION_RENEWED") == [200, 200]
    [(first, _), (second, _)] = map(str.split, capsys.readouterr().out.splitlines())
    assert (first, second) == ("DID_RENEW", "SUBSCRIPTION_RENEWED")
    # Apple alone, since Google's verifier would fetch its real keys.
    assert {*statuses(production["app"], "/apple", "apple-app-store", apple, "DID_RENEW")} == {401}
