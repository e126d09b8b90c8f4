"""FastAPI's dependencies and results, behind a real server."""

import asyncio
import concurrent.futures
import functools
from typing import Annotated

import fastapi
import pytest
from deliveries import SECRET, ignore, never, receiver_on, send, signed
from fastapi import Depends
from fastapi.templating import Jinja2Templates
from fastapi.testclient import TestClient

import truehook.fastapi
from truehook import Delivery, Reply, Signer
from truehook.fastapi import webhook


def app_with(handler, *dependencies, on="route", receiver=None):
    def declared(place):
        return [Depends(it) for it in dependencies] if place == on else []

    app = fastapi.FastAPI(dependencies=declared("app"))
    router = fastapi.APIRouter(dependencies=declared("router"))
    route = (app if on in {"app", "route"} else router).post
    route("/hooks", dependencies=declared("route"))(webhook(receiver or receiver_on())(handler))
    app.include_router(router, dependencies=declared("inclusion"))
    return app


def transaction_in(log):
    def transaction():
        log.append("begin")
        try:
            yield
        except Exception:
            log.append("rollback")
            raise
        log.append("commit")

    return transaction


@pytest.mark.parametrize("declared_on", ["handler", "router"])
def test_retries_when_a_yield_dependency_fails_to_commit(serve, store_url, declared_on):
    committed, failures = [], [OSError("commit failed")]

    def session():
        return []

    def transaction(rows: Annotated[list, Depends(session)]):
        yield
        if rows and failures:
            raise failures.pop()
        committed.extend(rows)

    app, router = fastapi.FastAPI(), fastapi.APIRouter()
    wanted = Depends(transaction)

    @router.post("/{tenant}", status_code=201)
    @webhook(receiver_on(store_url))
    def work(
        delivery: Delivery,
        tenant: int,
        rows: Annotated[list, Depends(session)],
        _=wanted if declared_on == "handler" else None,
    ):
        rows.append((tenant, delivery.id))
        return {"ok": True}

    app.include_router(router, dependencies=[wanted] if declared_on == "router" else [])
    port = serve(app)
    answers = [send(port, *signed(), "/7") for _ in range(3)]
    assert answers == [(500, b"failed"), (201, b'{"ok":true}'), (200, b"")]
    assert committed == [(7, "e1")]
    assert "/{tenant}" in app.openapi()["paths"]


@pytest.mark.parametrize("on", ["route", "router", "inclusion", "app"])
def test_a_declared_yield_dependency_runs_once_and_only_for_a_new_event(serve, on):
    log, lock = [], asyncio.Lock()

    async def exclusive():
        assert not lock.locked()
        async with lock:
            yield

    app = app_with(lambda _: log.append("work"), exclusive, transaction_in(log), on=on)
    port, (body, headers) = serve(app), signed()
    assert [send(port, it, headers)[0] for it in [body, body, b"forged"]] == [200, 200, 503]
    assert log == ["begin", "work", "commit"]


def test_each_event_of_a_batch_has_its_own_transaction(serve):
    log, receiver = [], receiver_on(provider="line")
    app = app_with(lambda event: log.append(event.id), transaction_in(log), receiver=receiver)
    batch = Signer("line", SECRET).sign(
        '{"events":[{"webhookEventId":"a"},{"webhookEventId":"b"}]}'
    )
    assert send(serve(app), batch.body, batch.headers)[0] == 200
    assert log == ["begin", "a", "commit", "begin", "b", "commit"]


def test_an_override_that_yields_commits_before_the_event_counts(serve):
    def placeholder():
        pass

    def failing_commit():
        yield
        raise OSError("commit failed")

    app = app_with(ignore, placeholder)
    port = serve(app)
    assert send(port, *signed("before"))[0] == 200
    app.dependency_overrides[placeholder] = failing_commit
    assert [send(port, *signed())[0] for _ in range(2)] == [500, 500]


@pytest.mark.parametrize("reply", [Reply(503), fastapi.Response(status_code=409)])
def test_a_reply_that_asks_for_a_retry_rolls_back(serve, reply):
    log = []
    assert send(serve(app_with(lambda _: reply, transaction_in(log))), *signed())[0] == 500
    assert log == ["begin", "rollback"]


@pytest.mark.parametrize(("first", "status"), [(True, 403), (False, 500)])
def test_a_guard_keeps_its_place_and_its_handler_shut(serve, first, status):
    def guard():
        raise fastapi.HTTPException(403)

    log = []
    order = [guard, transaction_in(log)][:: 1 if first else -1]
    assert send(serve(app_with(lambda _: log.append("work"), *order)), *signed())[0] == status
    assert log == ([] if first else ["begin", "rollback"])


def test_a_body_is_parsed_only_once_it_is_verified(serve):
    seen = []

    def audit(event: dict):
        seen.append(event)

    port, (body, headers) = serve(app_with(ignore, audit)), signed()
    headers |= {"Content-Type": "application/json"}
    assert [send(port, it, headers)[0] for it in [b'{"id":"forged"}', body]] == [503, 200]
    assert seen == [{"id": "e1"}]


def test_a_handler_can_have_a_lifespan_dependency(serve):
    def pool():
        yield "pool"

    def work(delivery, pool: Annotated[str, Depends(pool, scope="lifespan")]):
        return pool

    assert send(serve(app_with(work), lifespan="on"), *signed()) == (200, b'"pool"')


def test_a_decorator_above_the_webhook_ends_before_the_event_counts(serve):
    endpoint = webhook(receiver_on())(ignore)

    @functools.wraps(endpoint)
    async def transactional(**values):
        await endpoint(**values)
        seen.append("commit")
        raise OSError("commit failed")

    app, seen = fastapi.FastAPI(), []
    app.post("/hooks")(transactional)
    port = serve(app)
    assert [send(port, *signed()) for _ in range(2)] == [(500, b"failed")] * 2
    assert seen == ["commit"] * 2


async def fail():
    raise OSError("the work failed")


async def returns_a_task(_):
    return asyncio.create_task(fail())


async def fails_in_the_background(_, tasks: fastapi.BackgroundTasks):
    tasks.add_task(fail)


@pytest.mark.parametrize(
    "handler",
    [
        returns_a_task,
        fails_in_the_background,
        lambda _: concurrent.futures.Future(),
        lambda _: fastapi.HTTPException(500),
        lambda _: fastapi.status.HTTP_500_INTERNAL_SERVER_ERROR,
        lambda _: ValueError("meant to be raised"),
    ],
)
def test_unfinished_or_failed_work_is_retried(serve, handler):
    port = serve(app_with(handler))
    assert [send(port, *signed())[0] for _ in range(2)] == [500, 500]


def test_decorators_in_the_wrong_order_are_an_error():
    app = fastapi.FastAPI()
    with pytest.raises(TypeError, match="below"):

        @webhook(receiver_on())
        @app.post("/hooks")
        def on_event(delivery):
            pass


def test_the_wrong_order_is_noticed_through_a_tracing_wrapper(monkeypatch):
    build = fastapi.routing.get_request_handler

    def as_sentry_does(dependant, **options):
        call = dependant.call
        dependant.call = functools.wraps(call)(lambda **values: call(**values))
        return build(dependant=dependant, **options)

    monkeypatch.setattr(fastapi.routing, "get_request_handler", as_sentry_does)
    test_decorators_in_the_wrong_order_are_an_error()


def test_a_template_is_answered_under_the_test_client(tmp_path):
    (tmp_path / "reply.xml").write_text("<Response>{{ id }}</Response>")

    def reply(delivery, request: fastapi.Request):
        return Jinja2Templates(tmp_path).TemplateResponse(request, "reply.xml", {"id": delivery.id})

    body, headers = signed()
    response = TestClient(app_with(reply)).post("/hooks", content=body, headers=headers)
    assert (response.status_code, response.text) == (200, "<Response>e1</Response>")


def test_the_handler_stays_shut_if_its_route_was_built_without_us(serve, monkeypatch, caplog):
    monkeypatch.setattr(fastapi.routing, "get_request_handler", truehook.fastapi._build_ordinary)
    assert send(serve(app_with(never)), *signed())[0] == 500
    assert "must not run" not in caplog.text
