//! What every store with an inbox must do.

use std::collections::HashSet;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;
use truehook::Store;
use truehook::store::EventState::{Done, Failed, Pending, Running};
use truehook::store::{
    EventFilter, EventQueue, EventState, Finished, Job, LeaseWarningKind, MemoryStore, NewEvent,
    QueueTerms, RecordId, StoredEvent, Token,
};

use crate::{LONG, Warnings, ms, wait_for};

macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {
        mod memory {
            $(#[test] fn $test() { super::$test(&super::Fixture::memory()) })*
        }
        mod sqlite {
            $(#[test] fn $test() { super::$test(&super::Fixture::sqlite()) })*
        }
        #[cfg(feature = "postgres")]
        mod postgres {
            $(#[test] #[ignore = "needs a server"] fn $test() { super::$test(&super::Fixture::postgres()) })*
        }
    };
}

on_every_store!(
    an_event_comes_back_exactly_and_once,
    failures_are_retried_then_kept_and_replayed,
    the_default_waits_start_at_seconds_with_jitter,
    a_lease_is_renewed_until_max_runtime,
    an_event_that_kills_its_worker_ends_as_failed,
    an_event_that_nobody_started_goes_back_uncounted,
    an_entity_runs_in_order_and_holds_up_no_other,
    replaying_and_purging_keep_an_entitys_order,
    workers_in_several_processes_share_events_and_keep_order,
    waiting_workers_wake_and_stop,
    done_events_go_and_failed_ones_stay,
    filters_select_and_stats_count,
    a_large_replay_and_purge_are_complete,
);

struct Fixture {
    store: Store,
    /// With a timeout to be appended. Memory has none.
    url: Option<String>,
    scope: String,
    warnings: Warnings,
    folder: Option<TempDir>,
}

impl Fixture {
    fn memory() -> Self {
        Self::new(None, None)
    }

    fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self::new(Some(format!("sqlite:///{}/hooks.db", folder.path().display())), Some(folder))
    }

    #[cfg(feature = "postgres")]
    fn postgres() -> Self {
        Self::new(Some(std::env::var("TRUEHOOK_TEST_POSTGRES").unwrap()), None)
    }

    fn new(url: Option<String>, folder: Option<TempDir>) -> Self {
        let url =
            url.map(|url| format!("{url}{}timeout=", if url.contains('?') { '&' } else { '?' }));
        let store =
            Store::open(&url.as_ref().map_or("memory:".into(), |url| format!("{url}30"))).unwrap();
        let scope = Token::random().unwrap().to_string();
        Self { store, url, scope, warnings: Warnings::default(), folder }
    }

    /// The store with a driver of its own, as another process would have it.
    fn process(&self, number: u32) -> Store {
        let open = |url| Store::open(&format!("{url}{}", 31 + number)).unwrap();
        self.url.as_ref().map_or_else(|| self.store.clone(), open)
    }

    fn terms(&self) -> QueueTerms {
        let (retries, warn) = (Some(vec![]), self.warnings.callback());
        QueueTerms { lease: LONG, max_runtime: LONG, retention: LONG, retries, warn }
    }

    fn queue(&self, terms: QueueTerms) -> EventQueue {
        self.store.queue(&self.scope, "github", terms).unwrap()
    }

    fn event(&self, id: impl ToString) -> NewEvent {
        let id = id.to_string();
        NewEvent {
            id: RecordId::new(&self.scope, &id),
            tenant: None,
            key: Some(id.clone()),
            event_id: Some(id),
            event_type: Some("push".into()),
            entity: None,
            occurred_at: None,
            headers: vec![],
            body: b"{}".to_vec(),
            details: "{}".into(),
        }
    }

    fn of_entity(&self, entity: &str, occurred_at: u32, id: impl ToString) -> NewEvent {
        NewEvent {
            entity: Some(entity.into()),
            occurred_at: Some(occurred_at.into()),
            ..self.event(id)
        }
    }

    fn all(&self) -> EventFilter {
        EventFilter { scope: Some(self.scope.clone()), ..EventFilter::default() }
    }

    fn with_id(&self, id: &str) -> EventFilter {
        EventFilter { id: Some(id.into()), ..self.all() }
    }

    fn get(&self, id: &str) -> StoredEvent {
        self.store.events(self.with_id(id)).wait().unwrap().remove(0)
    }

    fn ids(&self, filter: EventFilter) -> Vec<String> {
        self.store.events(filter).wait().unwrap().into_iter().filter_map(|event| event.id).collect()
    }

    fn status(&self, id: &str) -> (EventState, u32) {
        let event = self.get(id);
        (event.state, event.attempts)
    }
}

fn save(queue: &EventQueue, events: impl IntoIterator<Item = NewEvent>) -> Vec<bool> {
    queue.save(events.into_iter().collect(), false).wait().unwrap()
}

fn due(queue: &EventQueue) -> Option<Job> {
    queue.take(false).wait().unwrap()
}

fn next(queue: &EventQueue) -> Job {
    queue.take(true).wait().unwrap().unwrap()
}

fn id(job: &Job) -> String {
    job.event().event_id.clone().unwrap()
}

fn succeed(job: Job) -> String {
    let id = id(&job);
    assert_eq!(job.finish(Ok(())).wait(), Finished::Done);
    id
}

fn fail(job: Job, error: &str) -> Finished {
    job.finish(Err(error.into())).wait()
}

fn drain(queue: &EventQueue) -> Vec<String> {
    std::iter::from_fn(|| due(queue).map(succeed)).collect()
}

/// Holds the write lock of a fixture's SQLite file, as another process would, until it commits.
fn lock_file(it: &Fixture) -> rusqlite::Connection {
    let file = it.folder.as_ref().unwrap().path().join("hooks.truehook.db");
    let other = rusqlite::Connection::open(file).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    other
}

#[test]
fn an_event_that_ends_while_a_replay_waits_for_the_lock_is_left_done() {
    let it = Fixture::sqlite();
    let queue = it.queue(it.terms());
    save(&queue, [it.event("a")]);
    fail(next(&queue), "no");
    let other = lock_file(&it);
    other.execute_batch("UPDATE truehook_events SET state = 'done'").unwrap();
    let mut replayed = it.store.replay(EventFilter { state: Some(Failed), ..it.all() });
    replayed.send();
    thread::sleep(ms(200));
    other.execute_batch("COMMIT").unwrap();
    assert_eq!((replayed.wait().unwrap(), it.status("a")), (0, (Done, 1)));
}

#[test]
fn a_take_that_waits_past_a_lease_leaves_this_processs_own_event_alone() {
    let it = Fixture::sqlite();
    let queue = it.queue(QueueTerms { lease: ms(600), ..it.terms() });
    save(&queue, [it.event("a")]);
    let running = next(&queue);
    let (other, mut taken) = (lock_file(&it), queue.take(false));
    taken.send();
    thread::sleep(ms(800));
    other.execute_batch("COMMIT").unwrap();
    assert!(taken.wait().unwrap().is_none());
    succeed(running);
    assert_eq!(it.status("a"), (Done, 1));
}

#[test]
fn a_users_store_is_refused() {
    let (fixture, store) = (Fixture::memory(), Store::new(MemoryStore::new()));
    let refusal = store.queue("s", "github", fixture.terms()).unwrap_err().to_string();
    assert!(refusal.contains("needs a SQLite or PostgreSQL store"), "{refusal}");
    assert_eq!(store.events(fixture.all()).wait().unwrap_err().to_string(), refusal);
}

fn an_event_comes_back_exactly_and_once(it: &Fixture) {
    let (queue, odd) = (it.queue(it.terms()), format!("a\0'\"{}", "é".repeat(9000)));
    let event = NewEvent {
        tenant: Some(odd.clone()),
        event_type: Some(odd.clone()),
        entity: Some(odd.clone()),
        occurred_at: Some(1e300),
        headers: vec![(b"x-name".to_vec(), vec![0, 0xe9, 0xff])],
        body: (0..=255).cycle().take(100_000).collect(),
        ..it.event(&odd)
    };
    assert_eq!(save(&queue, [event.clone(), it.event("b"), event.clone()]), [true, true, false]);
    assert_eq!(save(&queue, [it.event("c"), event.clone()]), [true, false]);
    assert!(due(&it.store.queue(&it.scope, "stripe", it.terms()).unwrap()).is_none());
    assert!(
        due(&it.store.queue(&format!("{}-2", it.scope), "github", it.terms()).unwrap()).is_none()
    );

    let job = due(&queue).unwrap();
    let exact = |it: &NewEvent| {
        (it.id, it.tenant.clone(), it.key.clone(), it.headers.clone(), it.body.clone())
    };
    assert!(exact(job.event()) == exact(&event));
    assert_eq!((job.attempt(), it.status(&odd)), (1, (Running, 1)));
    assert_eq!(fail(job, &odd), Finished::Failed);
    let stored = it.get(&odd);
    assert!((stored.body, stored.headers) == (event.body, event.headers));

    assert_eq!(drain(&queue), ["b", "c"]);
    assert_eq!(save(&queue, [it.event("b"), it.event(&odd)]), [false, false]);
    assert_eq!((drain(&queue), it.warnings.list()), (vec![], vec![]));
}

fn failures_are_retried_then_kept_and_replayed(it: &Fixture) {
    let queue = it.queue(QueueTerms { retries: Some(vec![ms(30), LONG]), ..it.terms() });
    save(&queue, [it.event("a")]);
    assert_eq!(fail(next(&queue), "first\nline"), Finished::Retry(ms(30)));
    assert_eq!(fail(next(&queue), "second"), Finished::Retry(LONG));
    assert!(due(&queue).is_none());
    let waiting = it.get("a");
    assert_eq!((waiting.state, waiting.error.as_deref()), (Pending, Some("second")));
    assert!(waiting.due_at.unwrap() - waiting.received_at >= LONG.as_secs_f64());
    assert!(waiting.history[1].started_at - waiting.history[0].started_at >= 0.029);

    assert_eq!(it.store.replay(it.all()).wait(), Ok(1));
    assert_eq!(fail(next(&it.queue(it.terms())), "third"), Finished::Failed);
    assert!(due(&queue).is_none());
    assert_eq!(it.status("a"), (Failed, 3));

    assert_eq!(it.store.replay(EventFilter { state: Some(Failed), ..it.all() }).wait(), Ok(1));
    assert_eq!(fail(next(&queue), "fourth"), Finished::Retry(ms(30)));
    let job = next(&queue);
    assert_eq!(
        (job.attempt(), it.store.replay(it.all()).wait(), it.store.purge(it.all()).wait()),
        (5, Ok(0), Ok(0))
    );
    succeed(job);
    let done = it.get("a");
    assert_eq!((done.state, done.attempts, done.error), (Done, 5, None));
    let errors: Vec<_> = done.history.iter().map(|run| run.error.as_deref()).collect();
    assert_eq!(errors, [Some("first\nline"), Some("second"), Some("third"), Some("fourth"), None]);
}

fn the_default_waits_start_at_seconds_with_jitter(it: &Fixture) {
    let queue = it.queue(QueueTerms { retries: None, ..it.terms() });
    save(&queue, (0..20).map(|id| it.event(id)));
    let wait = |_| match fail(next(&queue), "no") {
        Finished::Retry(wait) => wait,
        other => panic!("{other:?}"),
    };
    let waits: HashSet<Duration> = (0..20).map(wait).collect();
    assert!(
        waits.len() > 5 && waits.iter().all(|wait| (3.9..6.1).contains(&wait.as_secs_f64())),
        "{waits:?}"
    );
}

fn a_lease_is_renewed_until_max_runtime(it: &Fixture) {
    let terms = QueueTerms {
        lease: ms(1500),
        max_runtime: ms(2000),
        retries: Some(vec![ms(0)]),
        ..it.terms()
    };
    let (queue, other) =
        (it.queue(terms.clone()), it.process(1).queue(&it.scope, "github", terms).unwrap());
    save(&queue, [it.event("a")]);
    let (slow, retry) = (next(&queue), next(&other));
    let history = it.get("a").history;
    assert!(history[1].started_at - history[0].started_at >= 2.0, "{history:?}");

    // The first worker cannot disturb its successor.
    fail(slow, "late");
    assert_eq!(it.status("a"), (Running, 2));
    succeed(retry);
    wait_for(|| {
        it.warnings.list() == [LeaseWarningKind::PastMaxRuntime, LeaseWarningKind::TakenOver]
    });
}

fn an_event_that_kills_its_worker_ends_as_failed(it: &Fixture) {
    let queue =
        it.queue(QueueTerms { lease: ms(300), retries: Some(vec![ms(0), ms(400)]), ..it.terms() });
    save(&queue, [it.event("a")]);
    for attempt in 1..=3 {
        let job = next(&queue);
        assert_eq!((id(&job), job.attempt()), ("a".into(), attempt));
    }
    wait_for(|| due(&queue).is_none() && it.status("a") == (Failed, 3));
    let event = it.get("a");
    assert!(event.error.as_ref().unwrap().contains("worker stopped"));
    assert!(event.history.len() == 3 && event.history.iter().all(|run| run.error == event.error));
    wait_for(|| it.warnings.list().contains(&LeaseWarningKind::OutOfRetries));
}

fn an_event_that_nobody_started_goes_back_uncounted(it: &Fixture) {
    let queue = it.queue(it.terms());
    save(&queue, [it.event("a")]);
    drop(next(&queue));
    it.store.close().wait();
    wait_for(|| it.status("a") == (Pending, 0));
    assert_eq!(it.get("a").history, []);
    assert_eq!(next(&queue).attempt(), 1);
}

fn an_entity_runs_in_order_and_holds_up_no_other(it: &Fixture) {
    let queue = it.queue(QueueTerms { retries: Some(vec![LONG]), ..it.terms() });
    save(&queue, [it.of_entity("x", 30, "x30"), it.of_entity("x", 20, "x20")]);
    save(&queue, [it.of_entity("x", 20, "x20-later"), it.of_entity("x", 10, "x10")]);
    let running = next(&queue);
    assert_eq!(id(&running), "x10");

    let other_tenant = NewEvent { tenant: Some("t".into()), ..it.of_entity("x", 99, "tenant") };
    save(
        &queue,
        [it.of_entity("x", 5, "x5"), it.of_entity("y", 99, "y"), other_tenant, it.event("free")],
    );
    assert_eq!(drain(&queue), ["y", "tenant", "free"]);

    // An earlier event passes one that waits for its retry. Later ones do not.
    assert_eq!(fail(running, "no"), Finished::Retry(LONG));
    assert_eq!(drain(&queue), ["x5"]);
    it.store.replay(it.with_id("x10")).wait().unwrap();
    assert_eq!(fail(next(&it.queue(it.terms())), "no"), Finished::Failed);
    assert_eq!(drain(&queue), ["x20", "x20-later", "x30"]);
}

fn replaying_and_purging_keep_an_entitys_order(it: &Fixture) {
    let queue = it.queue(it.terms());
    save(&queue, (1..=4).map(|time| it.of_entity("x", time, time)));
    assert_eq!(it.store.purge(it.with_id("1")).wait(), Ok(1));
    assert_eq!(succeed(next(&queue)), "2");
    let running = next(&queue);
    assert_eq!(it.store.replay(it.all()).wait(), Ok(2));
    assert!(due(&queue).is_none());
    assert_eq!(succeed(running), "3");
    assert_eq!(drain(&queue), ["2", "4"]);
    assert_eq!(it.store.replay(it.all()).wait(), Ok(3));
    assert_eq!(drain(&queue), ["2", "3", "4"]);
}

fn workers_in_several_processes_share_events_and_keep_order(it: &Fixture) {
    const EVENTS: u32 = 600;
    let queues =
        [0, 1, 2].map(|number| it.process(number).queue(&it.scope, "github", it.terms()).unwrap());
    let (running, handled) = (Mutex::new(HashSet::new()), Mutex::new(Vec::new()));
    let work = |queue: &EventQueue| {
        while let Some(job) = queue.take(true).wait().unwrap() {
            let number: u32 = id(&job).parse().unwrap();
            let was_alone = running.lock().unwrap().insert(number % 10);
            thread::yield_now();
            handled.lock().unwrap().push((number, was_alone));
            running.lock().unwrap().remove(&(number % 10));
            succeed(job);
        }
    };
    thread::scope(|scope| {
        for queue in queues.iter().cycle().take(12) {
            scope.spawn(|| work(queue));
        }
        for (first, queue) in (0..EVENTS).step_by(20).zip(queues.iter().cycle()) {
            save(queue, (first..first + 20).map(|id| it.of_entity(&(id % 10).to_string(), id, id)));
        }
        let outcome =
            scope.spawn(|| wait_for(|| handled.lock().unwrap().len() >= EVENTS as usize)).join();
        queues.iter().for_each(EventQueue::stop);
        outcome.unwrap();
    });
    let mut handled = handled.into_inner().unwrap();
    handled.sort_by_key(|(number, _)| number % 10);
    let in_order =
        (0..10).flat_map(|entity| (entity..EVENTS).step_by(10)).map(|number| (number, true));
    assert_eq!(handled, in_order.collect::<Vec<_>>());
}

fn waiting_workers_wake_and_stop(it: &Fixture) {
    let queue = it.queue(it.terms());
    for (name, store) in [("here", it.store.clone()), ("elsewhere", it.process(1))] {
        let mut waiting = queue.take(true);
        waiting.send();
        thread::sleep(ms(30));
        save(&store.queue(&it.scope, "github", it.terms()).unwrap(), [it.event(name)]);
        assert_eq!(succeed(waiting.wait().unwrap().unwrap()), name);
    }
    let mut waiting = queue.take(true);
    waiting.send();
    queue.stop();
    save(&queue, [it.event("a"), it.event("b")]);
    assert!(waiting.wait().unwrap().is_none() && queue.take(true).wait().unwrap().is_none());
    wait_for(|| due(&queue).map(succeed).is_some());
    queue.resume();
    assert_eq!(next(&queue).attempt(), 1);
}

fn done_events_go_and_failed_ones_stay(it: &Fixture) {
    let queue = it.queue(QueueTerms { retention: ms(1), ..it.terms() });
    save(&queue, ["failed", "done", "resent"].map(|id| it.event(id)));
    fail(next(&queue), "no");
    assert_eq!(drain(&queue), ["done", "resent"]);
    thread::sleep(ms(20));
    assert_eq!(save(&queue, [it.event("resent"), it.event("failed")]), [true, false]);
    assert_eq!(drain(&queue), ["resent"]);
    let mut idle = queue.take(true);
    idle.send();
    wait_for(|| it.ids(it.all()) == ["failed"]);
    queue.stop();
}

fn filters_select_and_stats_count(it: &Fixture) {
    let queue = it.queue(it.terms());
    save(&queue, [it.event("a"), NewEvent { body: b"\xff100% _x".to_vec(), ..it.event("b") }]);
    fail(next(&queue), "it broke");
    succeed(next(&queue));
    thread::sleep(ms(5));
    let issue = NewEvent { event_type: Some("issue".into()), ..it.event("c") };
    save(&queue, [issue, NewEvent { tenant: Some("shop".into()), ..it.event("d") }]);
    let _running = next(&queue);

    let (c, text) = (it.get("c"), |text: &str| Some(text.to_owned()));
    for (filter, expected) in [
        (it.all(), "dcba"),
        (EventFilter { state: Some(Failed), ..it.all() }, "a"),
        (EventFilter { provider: text("stripe"), ..it.all() }, ""),
        (EventFilter { tenant: text("shop"), ..it.all() }, "d"),
        (EventFilter { event_type: text("push"), limit: Some(2), ..it.all() }, "db"),
        (EventFilter { number: Some(c.number), ..EventFilter::default() }, "c"),
        (EventFilter { before: Some(c.number), ..it.all() }, "ba"),
        (EventFilter { since: Some(c.received_at), ..it.all() }, "dc"),
        (EventFilter { until: Some(c.received_at), ..it.all() }, "ba"),
        (EventFilter { text: text("broke"), ..it.all() }, "a"),
        (EventFilter { text: text("0% _"), ..it.all() }, "b"),
        (EventFilter { text: text("ssu"), ..it.all() }, "c"),
        (EventFilter { text: text("hop"), ..it.all() }, "d"),
        (EventFilter { text: text("%' OR 1=1 --"), ..it.all() }, ""),
        (EventFilter { limit: Some(0), ..it.all() }, ""),
    ] {
        assert_eq!(it.ids(filter.clone()).concat(), expected, "{filter:?}");
    }
    let bare = it.store.events(EventFilter { without_bodies: true, ..it.all() }).wait().unwrap();
    assert!(bare.len() == 4 && bare.iter().all(|event| event.body.is_empty()));

    let stats = it.store.stats(it.all(), ms(1)).wait().unwrap();
    assert_eq!((stats.pending, stats.running, stats.done, stats.failed), (1, 1, 1, 1));
    let buckets: Vec<_> =
        stats.buckets.iter().map(|it| (it.start, it.arrivals, it.failures)).collect();
    assert_eq!(buckets, [(it.get("a").received_at, 2, 1), (c.received_at, 2, 0)]);
}

fn a_large_replay_and_purge_are_complete(it: &Fixture) {
    save(&it.queue(it.terms()), (0..4500).map(|id| it.of_entity("x", 1, id)));
    assert_eq!(it.ids(it.all()).len(), 100);
    assert_eq!(it.store.replay(it.all()).wait(), Ok(4500));
    assert_eq!(it.store.purge(EventFilter { limit: Some(2500), ..it.all() }).wait(), Ok(2500));
    assert_eq!(it.ids(it.all())[0], "1999");
    assert_eq!(it.store.purge(it.all()).wait(), Ok(2000));
    assert_eq!(it.store.events(it.all()).wait(), Ok(vec![]));
}
