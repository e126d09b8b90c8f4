"""The adapters and their examples, behind real servers."""

import asyncio
import contextlib
import http.client
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import django
import django.conf
import django.core.wsgi
import django.db
import django.http
import django.urls
import fastapi
import flask
import pytest
from deliveries import SECRET, exchange, ignore, never, receiver_on, send, signed
from servers import PASSWORD, wait_for

import truehook.asgi
import truehook.aws_lambda
import truehook.django
import truehook.fastapi
import truehook.flask
from truehook import Delivery, Receiver, Reply, Signer, Verifier

EXAMPLES = Path(__file__).parents[2] / "examples/python"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
PUBLIC = "https://hooks.example/sms"
urlpatterns = []


@pytest.mark.parametrize("name", ["fastapi", "starlette", "flask", "django"])
def test_example(name, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port, fd = listener.getsockname()[1], listener.fileno()
        command = f"uvicorn --fd {fd} --no-access-log"
        if name in {"flask", "django"}:
            command = f"gunicorn --bind fd://{fd} --preload --workers 2"
        server = subprocess.Popen(
            [sys.executable, "-Bm", *command.split(), f"{name}_app:app"],
            env=os.environ
            | {"WEBHOOK_SECRET": SECRET, "PYTHONPATH": str(EXAMPLES), "HOME": str(tmp_path)},
            cwd=tmp_path,
            pass_fds=[fd],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
    try:
        body, headers = signed(text="😀")
        assert [send(port, body, headers)[0] for _ in range(4)] == [200] * 4
        assert send(port, body + b" ", headers) == (503, b"signature_mismatch")
        assert send(port, body, {}) == (400, b"missing_header")
        assert send(port, *signed("large", pad="x" * 3_000_000))[0] == 200
        body, headers = signed("chunked")
        assert send(port, iter([body[:5], body[5:]]), headers)[0] == 200
        # Answered although the body never comes.
        assert send(port, None, headers | {"Content-Length": "40000000"}) == (
            413,
            b"body_too_large",
        )
    finally:
        server.terminate()
        output, log = server.communicate(timeout=60)
    assert output.splitlines() == ["handled e1", "handled large", "handled chunked"]
    assert "rejected a request for openemail (signature_mismatch)" in log


@pytest.fixture(scope="session")
def django_project(tmp_path_factory):
    name = tmp_path_factory.mktemp("django") / "app.db"
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": name, "ATOMIC_REQUESTS": True}
    django.conf.settings.configure(
        ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], DATABASES={"default": database}
    )
    return django.core.wsgi.get_wsgi_application()


@pytest.fixture
def endpoint(serve, django_project):
    """Serves `work(delivery)` at /hooks, after `before(request)`."""

    def endpoint(framework, receiver, work, url=None, before=lambda request: None):
        view = getattr(truehook, framework).webhook(receiver, url=url)(work)
        if framework == "asgi":
            return serve(view)
        if framework == "fastapi":

            async def early(request: fastapi.Request):
                if reading := before(request):
                    await reading

            app = fastapi.FastAPI(dependencies=[fastapi.Depends(early)])
            app.api_route("/hooks", methods=["GET", "POST"])(view)
            return serve(app)
        if framework == "flask":
            app = flask.Flask(__name__)
            app.before_request(lambda: before(flask.request) and None)
            app.route("/hooks", methods=["GET", "POST"])(view)
            return serve(app, wsgi=True)

        def outer(request):
            before(request)
            return view(request)

        outer.__dict__.update(view.__dict__)
        urlpatterns[:] = [django.urls.path("hooks", outer)]
        django.urls.clear_url_caches()
        return serve(django_project, wsgi=True)

    return endpoint


every_framework = pytest.mark.parametrize("framework", ["asgi", "fastapi", "flask", "django"])


@every_framework
def test_a_frameworks_own_response_is_judged_by_its_status(endpoint, framework):
    make = {"flask": flask.Response, "django": django.http.HttpResponse}.get(framework)
    statuses = [202, 410]

    def work(delivery, request: fastapi.Request):
        text, status = request.method, statuses.pop()
        return make(text, status=status) if make else fastapi.Response(text, status)

    port = endpoint(framework, receiver_on(), work)
    answers = [send(port, *signed()) for _ in range(3)]
    assert answers == [(500, b"failed"), (202, b"POST"), (200, b"")]


def failing_stream():
    raise OSError("the work failed")
    yield


@pytest.mark.parametrize(
    ("framework", "result"),
    [
        ("flask", lambda: failing_stream()),
        ("django", lambda: django.http.StreamingHttpResponse(failing_stream())),
        ("fastapi", lambda: fastapi.responses.StreamingResponse(failing_stream())),
        ("fastapi", lambda: False),
        ("fastapi", lambda: ({"error": 1}, 500)),
        ("asgi", lambda: next(iter([]))),
    ],
)
def test_a_result_that_hides_a_failure_is_retried(endpoint, framework, result):
    port = endpoint(framework, receiver_on(), lambda _: result())
    assert [send(port, *signed())[0] for _ in range(2)] == [500, 500]


@every_framework
def test_a_reply_keeps_its_repeated_headers(endpoint, framework):
    cookies = ["a=1; Expires=Wed, 21 Oct 2037 07:28:00 GMT", "b=2; Partitioned", "a=3; Path=/x"]
    headers = [*zip(["Set-Cookie", "Set-Cookie", "set-cookie"], cookies, strict=True)]
    port = endpoint(framework, receiver_on(), lambda _: Reply(202, "ok", headers))
    status, body, received = exchange(port, *signed())
    assert (status, body, received.get_all("Set-Cookie")) == (202, b"ok", cookies)


@pytest.mark.parametrize("framework", ["asgi", "fastapi", "flask"])
def test_an_object_with_an_async_call_is_awaited(endpoint, framework):
    class Work:
        async def __call__(self, delivery):
            return Reply(202)

    assert send(endpoint(framework, receiver_on(), Work()), *signed())[0] == 202


@pytest.mark.parametrize("framework", ["asgi", "fastapi"])
def test_a_handler_that_exits_does_not_end_the_server(endpoint, framework):
    port = endpoint(framework, receiver_on(), never)
    assert [send(port, *signed())[0] for _ in range(2)] == [500, 500]


@pytest.mark.parametrize("framework", ["asgi", "fastapi", "flask", "django", "aws_lambda"])
@pytest.mark.parametrize("mistake", [ignore, Verifier("stripe", SECRET)])
def test_webhook_needs_a_receiver(framework, mistake):
    with pytest.raises(TypeError, match=r"@webhook\(receiver\)"):
        getattr(truehook, framework).webhook(mistake)


@every_framework
def test_the_delivery_is_found_by_its_annotation(endpoint, framework):
    def work(request: fastapi.Request, event: Delivery):
        return Reply(200, f"{request.method} {event.id}")

    assert send(endpoint(framework, receiver_on(), work), *signed()) == (200, b"POST e1")


@pytest.mark.parametrize("handler", [lambda: None, lambda request: None])
def test_an_ordinary_view_is_no_handler(handler):
    with pytest.raises(TypeError, match="must take the delivery"):
        truehook.django.webhook(receiver_on())(handler)


@every_framework
def test_a_header_that_is_not_ascii(endpoint, framework):
    port = endpoint(framework, Receiver(Verifier("gitlab", "sécret"), None), lambda _: None)
    assert send(port, b"{}", {"X-Gitlab-Token": "sécret".encode()})[0] == 200


@every_framework
def test_the_public_url_takes_the_requests_query(endpoint, framework):
    receiver = Receiver(Verifier("twilio", SECRET), None)
    request = Signer("twilio", SECRET).sign("Body=hi", url=f"{PUBLIC}?a=b%20c")
    port = endpoint(framework, receiver, lambda _: None, url=f"{PUBLIC}#rc=3")
    assert send(port, request.body, request.headers | FORM, "/hooks?a=b%20c")[0] == 200
    assert send(port, request.body, request.headers | FORM, "/hooks?a=x")[0] == 401
    port = endpoint(framework, receiver, never)
    forwarded = {"Host": "hooks.example", "X-Forwarded-Proto": "https"}
    assert send(port, request.body, request.headers | forwarded, "/hooks?a=b%20c")[0] == 500


@every_framework
def test_a_handshake_by_get(endpoint, framework):
    port = endpoint(framework, Receiver(Verifier("meta", SECRET), None, verify_token="t"), never)
    path = "/hooks?hub.mode=subscribe&hub.verify_token=t&hub.challenge=1234"
    assert send(port, None, {}, path, "GET") == (200, b"1234")


@every_framework
def test_an_endless_body_is_cut_off(endpoint, framework):
    port = endpoint(framework, Receiver(Verifier("github", SECRET, max_body=10), None), never)
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
        client.sendall(b"POST /hooks HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n")
        client.sendall(b"11000\r\n" + b"x" * 0x11000 + b"\r\n")
        assert b" 413 " in client.recv(100)


async def drain(request):
    async for _ in request.stream():
        pass


@pytest.mark.parametrize(
    ("framework", "before", "status"),
    [
        ("flask", lambda request: request.form, 500),
        ("flask", lambda request: request.stream.read(2), 500),
        ("flask", lambda request: request.get_data() and request.form, 200),
        ("django", lambda request: request.read(2), 500),
        ("django", lambda request: request.POST, 200),
        ("fastapi", drain, 500),
        ("fastapi", lambda request: request.body(), 200),
    ],
)
def test_a_body_read_earlier_is_never_a_mismatch(endpoint, framework, before, status, caplog):
    request = Signer("openemail", SECRET).sign("a=1&b=2")
    port = endpoint(framework, receiver_on(), lambda _: None, before=before)
    assert send(port, request.body, request.headers | FORM)[0] == status
    assert ("body was consumed" in caplog.text) == (status == 500)


def behind_middleware(framework, before):
    """An app whose ASGI middleware hands on the `receive` that `before` gives."""
    app = view = getattr(truehook, framework).webhook(receiver_on())(ignore)
    if framework == "fastapi":
        app = fastapi.FastAPI()
        app.post("/hooks")(view)

    async def middleware(scope, receive, send):
        await app(scope, await before(fastapi.Request(scope, receive)), send)

    return middleware


async def drained(request):
    await request.body()
    return request.receive


async def partly_drained(request):
    rest = (await request.body())[2:]
    return lambda: asyncio.sleep(0, {"type": "http.request", "body": rest})


@pytest.mark.parametrize("framework", ["asgi", "fastapi"])
@pytest.mark.parametrize("before", [drained, partly_drained])
def test_middleware_that_drains_receive(serve, framework, before, caplog, monkeypatch):
    monkeypatch.setattr(truehook.asgi, "_PATIENCE", 0.1)
    assert send(serve(behind_middleware(framework, before)), *signed()) == (500, b"failed")
    assert "body was consumed" in caplog.text


def test_a_drained_receive_is_named_when_the_sender_gives_up_first(serve, caplog, monkeypatch):
    async def before(request):
        await request.body()
        arrived.append(True)
        return request.receive

    monkeypatch.setattr(truehook.asgi, "_PATIENCE", 600)
    arrived, port = [], serve(behind_middleware("asgi", before))
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as impatient:
        impatient.request("POST", "/hooks", *signed())
        wait_for(lambda: arrived)
    wait_for(lambda: "truehook" in caplog.text)
    assert "body was consumed" in caplog.text


def test_a_blocked_event_loop_is_not_taken_for_a_drained_receive(serve, monkeypatch):
    async def before(request):
        body = await request.body()

        async def late():
            time.sleep(0.4)
            for _ in range(3):
                await asyncio.sleep(0)
            return {"type": "http.request", "body": body}

        return late

    monkeypatch.setattr(truehook.asgi, "_PATIENCE", 0.1)
    assert send(serve(behind_middleware("asgi", before)), *signed())[0] == 200


def test_a_handler_outlasts_three_leases_and_its_sender(endpoint, store_url):
    runs = []

    async def slow(delivery):
        runs.append("began")
        await asyncio.sleep(3.2)
        runs.append("ended")

    port = endpoint("fastapi", receiver_on(store_url, lease=1), slow)
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as impatient:
        impatient.request("POST", "/hooks", *signed())
        wait_for(lambda: runs)
    while (answer := send(port, *signed()))[0] != 200:
        assert answer == (503, b"in_progress")
        time.sleep(0.1)
    assert runs == ["began", "ended"]


def test_django_retries_when_atomic_requests_does_not_commit(endpoint, store_url):
    def sql(statement):
        with django.db.connection.cursor() as cursor:
            return cursor.execute(statement).fetchall()

    sql("DROP TABLE IF EXISTS item")
    sql("CREATE TABLE item (id PRIMARY KEY, up REFERENCES item DEFERRABLE INITIALLY DEFERRED)")
    attempts = iter(["fails at commit", "is rolled back", "replies 500", "works"])

    def work(delivery):
        attempt = next(attempts)
        parent = 9 if attempt == "fails at commit" else "NULL"
        sql(f"INSERT INTO item VALUES ('{attempt}', {parent})")
        django.db.transaction.set_rollback(attempt == "is rolled back")
        return django.http.HttpResponse(status=500 if attempt == "replies 500" else 200)

    port = endpoint("django", receiver_on(store_url), work)
    assert [send(port, *signed())[0] for _ in range(5)] == [500, 500, 500, 200, 200]
    assert sql("SELECT id FROM item") == [("works",)]


def test_django_retries_when_postgresql_will_not_commit(endpoint, postgres, monkeypatch):
    connections = django.db.connections
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "postgres"}
    database |= {
        "PASSWORD": PASSWORD,
        "HOST": "127.0.0.1",
        "PORT": postgres.port,
        "TIME_ZONE": "GMT",
    }
    monkeypatch.setitem(connections.settings, "pg", connections.settings["default"] | database)
    postgres.ask("CREATE TABLE payment (id text)")
    statements = ["SELECT 1", "SELECT 1 / 0"]

    def work(delivery):
        with connections["pg"].cursor() as cursor:
            cursor.execute("INSERT INTO payment VALUES (%s)", [delivery.id])
            with contextlib.suppress(django.db.DataError):
                cursor.execute(statements.pop())

    port = endpoint("django", receiver_on(), work)
    assert [send(port, *signed())[0] for _ in range(2)] == [500, 200]
    assert postgres.ask("SELECT id FROM payment") == "e1"
