"""The Python side of the inbox: workers, event loops, signals, adapters and the stored events."""

import asyncio
import contextlib
import datetime
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import django.db
import fastapi
import frameworks
import pytest
from deliveries import EXAMPLES, SECRET, ignore, never, send, signed
from fastapi.testclient import TestClient
from servers import wait_for
from starlette.applications import Starlette

from truehook import ConfigError, Inbox, Router, Signer, Store, StoreError, Verifier


@pytest.fixture
def inbox_with():
    made = []

    def inbox_with(handler, url="memory:", provider="openemail", **settings):
        verifier, store = Verifier(provider, SECRET), Store.open(url)
        made.append(Inbox(verifier, store, handler, scope="test", **settings))
        return made[-1]

    yield inbox_with
    assert all(inbox.stop(60) for inbox in made)


@pytest.fixture(params=["sqlite", "postgres"])
def inbox_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/hooks.db"
    return request.getfixturevalue("postgres").new_database()


def test_failed_events_are_listed_and_replayed(inbox_with, inbox_url, caplog):
    is_fixed, seen = False, []

    def work(delivery):
        seen.append((delivery.id, delivery.headers.get("x-a"), delivery.headers.get("cookie")))
        if delivery.id == "bad" and not is_fixed:
            raise ValueError("a bug")

    inbox, began = inbox_with(work, inbox_url, workers=0, retries=[]), time.time()
    requests = [signed(id, type=f"type-{id}") for id in ["good", "bad", "good"]]
    answers = [inbox.accept(body, it | {"X-A": "1", "Cookie": "c"}) for body, it in requests]
    assert [it.outcome for it in answers] == ["stored", "stored", "duplicate"]
    assert (inbox.drain(), seen) == (2, [("good", "1", None), ("bad", "1", None)])
    assert "out of retries" in caplog.text and caplog.records[-1].exc_info[0] is ValueError

    [event] = inbox.events(state="failed")
    assert (event.id, event.event_type, event.state) == ("bad", "type-bad", "failed")
    assert (event.attempts, event.error, event.body) == (1, "ValueError: a bug", requests[1][0])
    assert began - 5 < event.received_at < time.time() + 5
    tomorrow = datetime.datetime.now() + datetime.timedelta(days=1)
    for filters, ids in [
        ({}, ["bad", "good"]),
        ({"limit": 1}, ["bad"]),
        ({"id": "good", "since": began - 5}, ["good"]),
        ({"event_type": "type-good"}, ["good"]),
        ({"since": tomorrow}, []),
        ({"tenant": "other"}, []),
    ]:
        assert [event.id for event in inbox.events(**filters)] == ids

    is_fixed = True
    assert (inbox.replay(state="failed"), inbox.drain()) == (1, 1)
    assert [event.state for event in inbox.events()] == ["done", "done"]


def test_wrong_arguments(inbox_with, redis):
    for settings, message in [({"workers": -1}, "workers"), ({"retries": [-1]}, "retries")]:
        with pytest.raises(ConfigError, match=message):
            inbox_with(ignore, **settings)
    with pytest.raises(ConfigError, match="Redis"):
        inbox_with(ignore, redis.url)
    with pytest.raises(ConfigError, match="failed"):
        inbox_with(ignore).events(state="broken")


@pytest.mark.parametrize("is_async", [False, True])
def test_accept_starts_the_workers_which_retry(inbox_with, inbox_url, is_async):
    runs = []

    def work(delivery):
        runs.append(delivery.id)
        if len(runs) < 3:
            raise OSError if len(runs) == 1 else SystemExit

    async def work_async(delivery):
        work(delivery)

    retries = [0.01, datetime.timedelta(milliseconds=10)]
    inbox = inbox_with(work_async if is_async else work, inbox_url, workers=1, retries=retries)
    assert inbox.accept(*signed()).status == 200
    [event] = wait_for(lambda: inbox.events(state="done"))
    assert (runs, event.attempts) == (["e1"] * 3, 3)


def test_stop_waits_for_the_handler_and_accept_does_not_undo_it(inbox_with):
    inside, finish = threading.Event(), threading.Event()
    inbox = inbox_with(lambda _: (inside.set(), finish.wait(60)))
    inbox.accept(*signed("a"))
    assert inside.wait(60) and not inbox.stop(0.01)
    inbox.accept(*signed("b"))
    finish.set()
    assert inbox.stop(60)
    assert [event.state for event in inbox.events()] == ["pending", "done"]
    assert inbox.drain() == 1
    inbox.accept(*signed("c"))
    inbox.start()
    wait_for(lambda: len(inbox.events(state="done")) == 3)


def test_async_handlers_run_on_the_applications_loop(inbox_with):
    events, loops = Router(), asyncio.Queue()

    @events.on("async")
    async def on_loop(delivery):
        loops.put_nowait(asyncio.get_running_loop())

    events.on("wrapped")(lambda delivery: on_loop(delivery))
    inbox = inbox_with(events)

    async def main():
        async with inbox.lifespan():
            for type in ["async", "wrapped"]:
                await inbox.accept_async(*signed(type, type=type))
                assert await loops.get() is asyncio.get_running_loop()
            assert (await inbox.accept_async(*signed("other"))).outcome == "ignored"
            with pytest.raises(ConfigError, match="await stop_async"):
                inbox.stop()
        await inbox.accept_async(*signed("late", type="async"))
        assert await inbox.drain_async() == 1

    asyncio.run(asyncio.wait_for(main(), 60))
    assert [event.state for event in inbox.events()] == ["done"] * 3


def test_workers_whose_loop_has_ended_are_started_again(inbox_with):
    async def work(delivery):
        pass

    inbox = inbox_with(work, retries=[0.01], lease=0.5)
    asyncio.run(inbox.accept_async(*signed("a")))
    inbox.accept(*signed("b"))
    wait_for(lambda: len(inbox.events(state="done")) == 2)


def test_one_entitys_events_never_overlap(inbox_with):
    running, overlaps = set(), []

    async def work(delivery):
        overlaps.append((entity := delivery.json()["of"]) in running)
        running.add(entity)
        await asyncio.sleep(0.005)
        running.discard(entity)

    inbox = inbox_with(work, order_by=lambda delivery: delivery.json()["of"])
    for number in range(30):
        inbox.accept(*signed(f"e{number}", of=number % 2))
    wait_for(lambda: len(inbox.events(state="done")) == 30)
    assert overlaps == [False] * 30


@pytest.mark.parametrize("framework", frameworks.SERVERS)
def test_every_adapter_answers_before_the_handler_ends(connect, inbox_with, framework):
    answered, seen = threading.Event(), []
    inbox = inbox_with(lambda it: seen.append((answered.wait(60), it.headers["x-a"])))
    post, (body, headers) = connect(framework, inbox), signed()
    statuses = [post(it, headers | {"X-A": "1"})[0] for it in [body, body, b"{}"]]
    answered.set()
    wait_for(lambda: inbox.events(state="done"))
    assert (statuses, seen) == ([200, 200, 503], [(True, "1")])


@pytest.mark.parametrize("host", ["starlette", "asgi"])
def test_workers_start_and_stop_with_the_application(inbox_with, host):
    inside = threading.Event()

    async def work(delivery):
        inside.set()
        await asyncio.sleep(0.2)

    inbox = inbox_with(work)
    inbox.stop()
    inbox.accept(*signed())
    if host == "starlette":
        app = Starlette(lifespan=inbox.lifespan)
    else:
        app = frameworks.application(host, frameworks.adapter(host)(inbox))
    with TestClient(app):
        assert inside.wait(60)
    assert [event.state for event in inbox.events()] == ["done"]


@pytest.mark.parametrize("is_on_router", [False, True])
def test_fastapis_workers_run_inside_the_applications_own_lifespan(inbox_with, is_on_router):
    log, inside = [], threading.Event()

    @contextlib.asynccontextmanager
    async def lifespan(app):
        await asyncio.sleep(0.1)
        log.append("opened")
        yield
        log.append("closed")

    async def work(delivery):
        log.append("began")
        inside.set()
        await asyncio.sleep(0.2)
        log.append("ended")

    inbox, app = inbox_with(work), fastapi.FastAPI(lifespan=lifespan)
    inbox.stop()
    inbox.accept(*signed())
    router = fastapi.APIRouter(lifespan=inbox.lifespan) if is_on_router else app
    router.post("/hooks")(frameworks.adapter("fastapi")(inbox))
    if is_on_router:
        app.include_router(router)
    with TestClient(app):
        assert inside.wait(60)
    assert log == ["opened", "began", "ended", "closed"]


@pytest.mark.parametrize("framework", ["flask", "django"])
def test_any_request_starts_the_workers(connect, inbox_with, framework, tmp_path):
    url = f"sqlite:///{tmp_path}/hooks.db"
    inbox_with(never, url, workers=0).accept(*signed())
    inbox = inbox_with(ignore, url)
    assert connect(framework, inbox)(None, {}, "/elsewhere", "GET")[0] == 404
    wait_for(lambda: inbox.events(state="done"))


def test_django_closes_a_workers_old_connections(inbox_with, django_project):
    inbox = inbox_with(lambda _: django.db.connection.ensure_connection(), workers=0)
    frameworks.adapter("django")(inbox)
    inbox.accept(*signed())
    assert (inbox.drain(), inbox.events()[0].state) == (1, "done")
    assert django.db.connection.connection is None


def test_fastapis_declared_dependencies_run_before_an_inbox(inbox_with):
    def audit(event: dict):
        seen.append(event)

    seen, (body, headers) = [], signed()
    app = fastapi.FastAPI(dependencies=[fastapi.Depends(audit)])
    app.post("/hooks")(frameworks.adapter("fastapi")(inbox_with(ignore)))
    headers |= {"Content-Type": "application/json"}
    assert TestClient(app).post("/hooks", content=body, headers=headers).status_code == 200
    assert seen == [{"id": "e1"}]


def test_flasks_failing_status_fails_the_event(connect, inbox_with):
    inbox = inbox_with(lambda _: ("busy", 503), workers=0, retries=[])
    assert connect("flask", inbox)(*signed())[0] == 200
    assert (inbox.drain(), inbox.events()[0].error) == (1, "the handler replied 503")


def test_a_save_that_lands_after_its_timeout_does_not_also_run_in_the_request(inbox_with, tmp_path):
    path, seen, statuses = tmp_path / "hooks.truehook.db", [], []
    inbox = inbox_with(lambda it: seen.append(it.id), f"sqlite:///{path}", "github", workers=0)
    inbox.events()

    def accept(id):
        request = Signer("github", SECRET).sign("{}", id=id, event_type="push")
        statuses.append(inbox.accept(request.body, request.headers).status)

    # The second save waits behind the first, and gets the lock half a second after its timeout.
    hold = f"import sqlite3, time; c = sqlite3.connect({str(path)!r}); c.execute('BEGIN IMMEDIATE')"
    command = [sys.executable, "-uc", f"{hold}; print(); time.sleep(3.5)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        first = threading.Thread(target=accept, args=["g1"])
        first.start()
        time.sleep(1)
        accept("g2")
        first.join()
    time.sleep(0.5)
    inbox.drain()
    assert (statuses, sorted(seen)) == ([200, 200], ["g1", "g2"])


def test_where_the_store_is_down(inbox_with):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url, seen = f"postgres://a@127.0.0.1:{closed.getsockname()[1]}/a?timeout=0.2", []

        async def work(delivery):
            seen.append(delivery.id)

        inbox = inbox_with(never, url, workers=0)
        assert inbox.accept(*signed()).status == 503
        for call in [inbox.drain, inbox.events]:
            with pytest.raises(StoreError):
                call()
        request = Signer("github", SECRET).sign("{}", id="g1", event_type="push")
        github = inbox_with(work, url, "github", workers=0)
        assert (github.accept(request.body, request.headers).status, seen) == (200, ["g1"])


@contextlib.contextmanager
def example(directory, seconds, *command):
    """Runs the example inbox, whose handler takes `seconds`."""
    (directory / "slow.py").write_text(
        "import asyncio, inbox_app\n"
        "async def deploy(repository):\n"
        "    print('began', flush=True)\n"
        f"    await asyncio.sleep({seconds})\n"
        "inbox_app.deploy, app, inbox = deploy, inbox_app.app, inbox_app.inbox\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = subprocess.Popen(
            [sys.executable, "-B", *(it.format(fd=listener.fileno()) for it in command)],
            env=os.environ | {"WEBHOOK_SECRET": SECRET, "PYTHONPATH": f"{EXAMPLES}{os.pathsep}."},
            cwd=directory,
            pass_fds=[listener.fileno()],
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            yield process, listener.getsockname()[1]
        finally:
            process.kill()
            process.communicate()


SERVER = ["-m", "uvicorn", "--fd", "{fd}", "--no-access-log", "slow:app"]
PUSH = Signer("github", SECRET).sign('{"repository": {"name": "a"}}', id="g1", event_type="push")


def stored(directory):
    store = Store.open(f"sqlite:///{directory}/hooks.db")
    return Inbox(Verifier("github", SECRET), store, never, scope="ci", workers=0)


@pytest.mark.parametrize("command", [SERVER, ["-c", "import slow; slow.inbox.work()"]])
def test_sigterm_lets_the_handler_finish(tmp_path, command):
    stored(tmp_path).accept(PUSH.body, PUSH.headers)
    with example(tmp_path, 1, *command) as (process, _):
        assert process.stdout.readline() == "began\n"
        process.terminate()
        assert process.wait(60) in {0, -signal.SIGTERM}
    assert [(it.state, it.attempts) for it in stored(tmp_path).events()] == [("done", 1)]


def test_a_normal_exit_lets_the_handler_finish(tmp_path):
    stored(tmp_path).accept(PUSH.body, PUSH.headers)
    script = "import slow\nslow.inbox.start()\nwhile slow.inbox.events(state='pending'): pass"
    with example(tmp_path, 1, "-c", script) as (process, _):
        assert process.wait(60) == 0
    assert [event.state for event in stored(tmp_path).events()] == ["done"]


def test_the_example_loses_nothing_when_it_is_killed_in_a_40_second_handler(tmp_path):
    with example(tmp_path, 40, *SERVER) as (process, port):
        assert send(port, PUSH.body, PUSH.headers, "/github")[0] == 200
        assert process.stdout.readline() == "began\n"
    with example(tmp_path, 0, *SERVER):
        [event] = wait_for(lambda: stored(tmp_path).events(state="done"), 120)
    assert (event.id, event.attempts) == ("g1", 2)
