"""What is particular to an inbox in PostgreSQL."""

import asyncio
import os
import queue
import signal
import statistics
import time
from pathlib import Path

import psycopg
import pytest
from deliveries import SECRET, ignore, signed
from servers import Postgres, run, wait_for
from support import fork, patient, succeeds

from truehook import Inbox, Store, StoreError, Verifier

with_and_without_a_pooler = pytest.mark.parametrize("kind", ["postgres", "pgbouncer"])


def inbox_on(url: str, handler=ignore, workers: int = 0, **settings) -> Inbox:
    verifier, store = Verifier("openemail", SECRET), Store.open(patient(url))
    return Inbox(verifier, store, handler, scope="test", workers=workers, **settings)


def accept_all(inbox: Inbox, requests) -> list[str]:
    async def accept():
        return await asyncio.gather(*(inbox.accept_async(*request) for request in requests))

    return [str(response.error or response.outcome) for response in asyncio.run(accept())]


@with_and_without_a_pooler
def test_the_rules_of_every_inboxs_storage(store_url):
    command = "cargo test --quiet --locked --all-features --test store -- --ignored"
    env = {**os.environ, "TRUEHOOK_TEST_POSTGRES": store_url}
    output = run(*command.split(), env=env, cwd=Path(__file__).parents[2])
    assert "ok. 0 passed" not in output


def test_an_accepted_event_survives_a_crash_of_a_server_that_commits_lazily():
    lazy = ["--synchronous_commit=off", "--wal_writer_delay=10s", "--bgwriter_delay=10s"]
    with Postgres(*lazy) as server:
        server.ask("SET synchronous_commit = on; CREATE TABLE control (n int)")
        inbox = inbox_on(server.url)
        ordered = inbox_on(server.url, order_by=lambda _: "one")
        for id, accepting in [("e1", inbox), ("e2", ordered)]:
            writer = server.ask("SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'")
            os.kill(int(writer), signal.SIGSTOP)
            assert accepting.accept(*signed(id)).outcome == "stored"
            server.ask("INSERT INTO control VALUES (1)")
            os.kill(int(writer), signal.SIGKILL)
            server.process.send_signal(signal.SIGQUIT)
            server.process.wait()
            server.start()
            assert server.ask("SELECT count(*) FROM control") == "0"
            assert inbox.events()[0].id == id


def test_a_worker_in_another_process_is_woken_at_once(url, sql):
    runs = queue.Queue()
    accepting = inbox_on(url)
    working = inbox_on(f"{url}?application_name=worker", runs.put, workers=1)
    working.start()
    try:
        wait_for(lambda: sql("SELECT 1 FROM pg_stat_activity WHERE query ~ '^LISTEN'"))
        delays = []
        for number in range(15):
            time.sleep(0.02)
            assert accepting.accept(*signed(f"e{number}")).outcome == "stored"
            accepted = time.monotonic()
            runs.get(timeout=60)
            delays.append(time.monotonic() - accepted)
    finally:
        working.stop()
    # Polling alone would take about 0.2 s each time.
    assert statistics.median(delays) < 0.12


@pytest.mark.parametrize("kind", ["pgbouncer"])
def test_behind_a_pooler_workers_poll_and_leave_no_listener(store_url, proxy_to):
    proxy, runs = proxy_to(store_url), queue.Queue()
    working = inbox_on(f"{proxy.url}?sslmode=disable", runs.put, workers=1)
    working.start()
    try:
        wait_for(lambda: b"reset_val" in b"".join(proxy.requests()))
        assert inbox_on(store_url).accept(*signed()).outcome == "stored"
        assert runs.get(timeout=60).id == "e1"
    finally:
        working.stop()
    assert b"LISTEN" not in b"".join(proxy.requests())


@pytest.mark.parametrize("request_text", [b"nextval", b"WITH due", b"AS updated"])
def test_a_lost_answer_costs_no_event_and_no_attempt(url, proxy_to, request_text, caplog):
    proxy, runs = proxy_to(url), []
    inbox = inbox_on(f"{proxy.url}?sslmode=disable", runs.append, retries=[], lease=3600)
    assert inbox.drain() == 0
    proxy.lose_answer_to = request_text
    assert inbox.accept(*signed()).status == 200
    assert inbox.drain() == len(runs) == 1
    assert proxy.lose_answer_to is None
    assert [(event.state, event.attempts) for event in inbox.events()] == [("done", 1)]
    assert not caplog.text


def test_a_replay_whose_answer_is_lost_is_not_sent_again(url, proxy_to):
    proxy = proxy_to(url)
    inbox = inbox_on(f"{proxy.url}?sslmode=disable")
    assert accept_all(inbox, [signed("e1"), signed("e2")]) == ["stored"] * 2
    assert inbox.drain() == 2
    proxy.lose_answer_to = b"tries = 0"
    with pytest.raises(StoreError):
        inbox.replay(state="done", limit=1)
    wait_for(lambda: inbox.events(state="pending"))
    assert sorted(event.state for event in inbox.events()) == ["done", "pending"]


@pytest.mark.parametrize(("count", "seconds"), [(8, 0.3), (1, 0.7)])
def test_events_that_are_slower_to_take_than_the_timeout_still_run(url, sql, count, seconds):
    """The trigger stands for large bodies on a slow link."""
    requests = [signed(f"e{n}") for n in range(count)]
    assert accept_all(inbox_on(url), requests) == ["stored"] * count
    sql(f"""
        CREATE FUNCTION slowly() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep({seconds}); RETURN NEW; END';
        CREATE TRIGGER slowly BEFORE UPDATE ON truehook.truehook_events FOR EACH ROW
            WHEN (OLD.state = 'pending' AND NEW.state = 'running') EXECUTE FUNCTION slowly();
        SELECT 1
    """)
    store = Store.open(f"{url}?timeout=0.5")
    inbox = Inbox(Verifier("openemail", SECRET), store, ignore, scope="test")
    inbox.start()
    try:
        wait_for(lambda: len(inbox.events(state="done")) == count)
    finally:
        inbox.stop()


@with_and_without_a_pooler
def test_racing_processes_keep_each_entity_to_one_event_at_a_time(
    postgres, store_url, start, tmp_path
):
    """Each process accepts every event, in its own order, while all of them work."""
    name = store_url.rsplit("/")[-1]
    postgres.ask(f"ALTER DATABASE {name} SET default_transaction_isolation = serializable")
    together, log_start = fork.Barrier(4), len((postgres.directory / "log").read_text())

    def entity(delivery):
        return str(delivery.json()["n"] % 7) if delivery.json()["n"] < 300 else None

    def handler(delivery):
        busy = tmp_path / f"busy-{entity(delivery) or delivery.id}"
        busy.mkdir()
        (tmp_path / f"done-{delivery.id}").mkdir()
        time.sleep(0.001)
        busy.rmdir()

    def work(step):
        inbox = inbox_on(store_url, handler, workers=4, order_by=entity, retries=[], lease=300)
        together.wait()
        for first in range(0, 600, 50):
            numbers = [first + index * step % 50 for index in range(50)]
            # A later arrival occurred earlier, so it overtakes the entity's next event.
            requests = [
                signed(f"e{n}", n=n, createdAt=f"{2999 - n}-01-01T00:00:00Z") for n in numbers
            ]
            assert set(accept_all(inbox, requests)) <= {"stored", "duplicate"}
        wait_for(lambda: not inbox.events(state="pending", limit=1))
        assert inbox.stop()

    assert all(map(succeeds, [start(work, step) for step in [1, 3, 7, 49]]))
    events = inbox_on(store_url).events(limit=1000)
    assert [(event.state, event.attempts) for event in events] == [("done", 1)] * 600
    assert "deadlock" not in (postgres.directory / "log").read_text()[log_start:]


def test_stored_events_and_a_stuck_entitys_backlog_are_never_read(url, sql):
    """The planner is left believing that the table is empty."""
    inbox = inbox_on(url, order_by=lambda delivery: delivery.json().get("entity"))
    assert inbox.drain() == 0
    sql("ALTER TABLE truehook.truehook_events SET (autovacuum_enabled = off); ANALYZE")
    sql(
        "INSERT INTO truehook.truehook_events "
        "(number, occurred_at, received_at, due_at, is_ready, state, id, scope, provider, entity) "
        "SELECT -n, n, n, CASE WHEN n > 10001 THEN 0 ELSE 9e12 END, n = 10001, "
        "CASE WHEN n > 10000 THEN 'pending' ELSE 'done' END, sha256(n::text::bytea), "
        "'test', 'openemail', CASE WHEN n > 10000 THEN sha256('stuck') END "
        "FROM generate_series(1, 20000) AS n"
    )
    for entity in [{}, {"entity": "a"}]:
        requests = [signed(f"e{number}{len(entity)}", **entity) for number in range(10)]
        assert set(accept_all(inbox, requests)) == {"stored"}
    assert inbox.drain() == 20
    assert inbox.events(state="failed") == []

    # A server's process reports its counts when it ends.
    Store.open(patient(url)).close()
    ours = "datname = current_database() AND application_name = 'truehook'"
    wait_for(lambda: not sql(f"SELECT 1 FROM pg_stat_activity WHERE {ours}"))
    table = "WHERE relname = 'truehook_events'"
    rows_read = sql(
        f"SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes {table}) "
        f"FROM pg_stat_user_tables {table}"
    )
    assert 20 < int(rows_read) < 2000


def test_the_printed_grants_are_enough(sql, role):
    name, url = role
    sql(run("truehook", "schema", "--role", name))
    inbox = inbox_on(url, order_by=lambda _: "one")
    assert inbox.accept(*signed()).outcome == "stored"
    assert (inbox.drain(), inbox.replay(id="e1"), inbox.drain()) == (1, 1, 1)


@pytest.mark.parametrize("table", ["truehook_events", "truehook_bodies"])
def test_a_dropped_table_is_made_again(url, sql, table):
    runs = []
    inbox = inbox_on(url, runs.append)
    assert (inbox.accept(*signed("e1")).outcome, inbox.drain()) == ("stored", 1)
    sql(f"DROP TABLE truehook.{table}")
    assert (inbox.accept(*signed("e2")).outcome, inbox.drain()) == ("stored", 1)
    assert [run.json()["id"] for run in runs] == ["e1", "e2"]


def test_an_inbox_can_be_added_while_an_older_worker_holds_the_records(url, sql):
    sql((Path(__file__).with_name("released") / "0.1.0/postgres.sql").read_text())
    with psycopg.connect(url) as worker:
        worker.execute("UPDATE truehook_records SET done = true")
        assert inbox_on(url).accept(*signed("new")).outcome == "stored"
        # The older release had handled this one.
        assert inbox_on(url).accept(*signed()).outcome == "duplicate"
    assert sql("TABLE truehook_format") == "1"


def test_a_database_that_cannot_hold_all_text_is_refused(postgres):
    postgres.ask("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    response = inbox_on(postgres.url_of("latin")).accept(*signed())
    assert response.status == 503
    assert "encoding is UTF8" in str(response.error)
