use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, RwLock};
use std::thread::{self, ThreadId};
use std::time::Duration;

use truehook::Store;
use truehook::store::LeaseWarningKind::{NotRecorded, PastMaxRuntime, Retrying, TakenOver};
use truehook::store::{
    Action, Answer, Backend, ClaimState, Claimed, LeaseTerms, MemoryStore, RecordId, StoreError,
    Token, contract,
};

use crate::{LONG, Warnings, acquire, claim, ms, started, terms, wait_for};

/// A user's store that can fail or hang.
#[derive(Default)]
struct Faulty {
    records: Mutex<MemoryStore>,
    is_down: AtomicBool,
    /// Calls hang while this is locked for writing.
    gate: RwLock<()>,
    calls: AtomicUsize,
    threads: Mutex<HashSet<ThreadId>>,
}

struct Handle(Arc<Faulty>, Duration);

impl Faulty {
    fn new() -> Arc<Self> {
        Arc::default()
    }

    /// Each call gives what another process would have.
    fn store(self: &Arc<Self>, timeout: Duration) -> Store {
        Store::new(Handle(Arc::clone(self), timeout))
    }

    fn records(&self) -> Result<MutexGuard<'_, MemoryStore>, StoreError> {
        self.calls.fetch_add(1, SeqCst);
        self.threads.lock().unwrap().insert(thread::current().id());
        drop(self.gate.read());
        if self.is_down.load(SeqCst) {
            Err(StoreError::new("down"))
        } else {
            Ok(self.records.lock().unwrap())
        }
    }

    fn state(&self, key: &str) -> ClaimState {
        let (id, token) = (RecordId::new("s", key), Token::from_bytes([0; 16]));
        let records = self.records.lock().unwrap();
        let state = records.claim(&id, token, LONG).unwrap();
        records.release(&id, token).unwrap();
        state
    }
}

impl Backend for Handle {
    fn claim(
        &self,
        id: &RecordId,
        token: Token,
        lease: Duration,
    ) -> Result<ClaimState, StoreError> {
        self.0.records()?.claim(id, token, lease)
    }

    fn complete(&self, id: &RecordId, token: Token, keep: Duration) -> Result<bool, StoreError> {
        self.0.records()?.complete(id, token, keep)
    }

    fn release(&self, id: &RecordId, token: Token) -> Result<bool, StoreError> {
        self.0.records()?.release(id, token)
    }

    fn forget(&self, id: &RecordId) -> Result<bool, StoreError> {
        self.0.records()?.forget(id)
    }

    fn timeout(&self) -> Duration {
        self.1
    }
}

/// Waits without lending this thread to the store, as an event loop does.
fn from_another_thread<T>(mut pending: truehook::store::Pending<T>) -> T {
    pending.send();
    pending.wait()
}

#[test]
fn a_users_store_keeps_the_contract_through_the_driver() {
    contract::check(&Faulty::new().store(LONG)).unwrap();
}

#[test]
fn one_blocking_call_alone_runs_on_the_callers_thread() {
    let backend = Faulty::new();
    started(claim(&backend.store(LONG), "a", &terms(LONG))).complete().wait();
    assert_eq!(*backend.threads.lock().unwrap(), HashSet::from([thread::current().id()]));
    assert_eq!((backend.calls.load(SeqCst), backend.state("a")), (2, ClaimState::Done));
}

#[test]
fn a_burst_uses_a_bounded_number_of_threads() {
    let backend = Faulty::new();
    let (store, gate) = (backend.store(LONG), backend.gate.write().unwrap());
    let mut claims = acquire(&store, 0..2000, &terms(LONG));
    claims.send();
    wait_for(|| backend.calls.load(SeqCst) == 32);
    thread::sleep(ms(50));
    assert_eq!(backend.calls.load(SeqCst), 32);
    drop(gate);
    assert_eq!(claims.wait().into_iter().map(started).count(), 2000);
    assert!(backend.threads.lock().unwrap().len() <= 34);
}

#[test]
fn a_repeated_key_costs_one_call_and_is_acquired_once() {
    let backend = Faulty::new();
    let store = backend.store(LONG);
    let mut claims = acquire(&store, ["a"; 1000], &terms(LONG)).wait();
    let lease = started(claims.remove(0));
    assert!(claims.iter().all(|claimed| matches!(claimed, Ok(Claimed::InProgress))));
    assert_eq!(backend.calls.load(SeqCst), 1);

    lease.complete().wait();
    let repeats = acquire(&store, ["a"; 1000], &terms(LONG)).wait();
    assert!(repeats.iter().all(|claimed| matches!(claimed, Ok(Claimed::Done))));
    assert_eq!(backend.calls.load(SeqCst), 3);
}

#[test]
fn an_outage_starts_no_event_twice_and_loses_no_record() {
    let (backend, warnings) = (Faulty::new(), Warnings::default());
    let (store, terms) = (backend.store(LONG), warnings.terms(ms(60), LONG));
    let lease = started(claim(&store, "a", &terms));
    backend.is_down.store(true, SeqCst);
    wait_for(|| backend.state("a") == ClaimState::Acquired);
    assert!(matches!(claim(&store, "a", &terms), Ok(Claimed::InProgress)));

    lease.complete().wait();
    assert!(matches!(claim(&store, "a", &terms), Ok(Claimed::Done)));
    // Recording goes on without a handle on the store.
    drop(store);
    backend.is_down.store(false, SeqCst);
    wait_for(|| backend.state("a") == ClaimState::Done);
    wait_for(|| warnings.list().starts_with(&[Retrying(StoreError::new("down"))]));
}

#[test]
fn close_records_what_is_pending_or_says_that_it_could_not() {
    let (backend, warnings) = (Faulty::new(), Warnings::default());
    let (store, terms) = (backend.store(ms(300)), warnings.terms(LONG, LONG));
    let lease = started(claim(&store, "a", &terms));
    backend.is_down.store(true, SeqCst);
    lease.complete().wait();
    store.close().wait();
    wait_for(|| warnings.list().contains(&NotRecorded));

    backend.is_down.store(false, SeqCst);
    store.close().wait();
    assert_eq!(backend.state("a"), ClaimState::Done);
}

#[test]
fn a_claim_that_is_answered_too_late_is_released_and_delays_no_other_store() {
    let backend = Faulty::new();
    let (store, gate) = (backend.store(ms(1000)), backend.gate.write().unwrap());
    let mut late = acquire(&store, ["a"], &terms(LONG));
    late.send();
    wait_for(|| backend.calls.load(SeqCst) == 1);
    started(
        from_another_thread(acquire(&Faulty::new().store(LONG), ["a"], &terms(LONG))).remove(0),
    );
    assert_eq!(late.wait().remove(0).unwrap_err().to_string(), "custom store: timed out after 1 s");

    drop(gate);
    wait_for(|| backend.calls.load(SeqCst) == 2);
    wait_for(|| backend.state("a") == ClaimState::Acquired);
    started(claim(&store, "a", &terms(LONG)));
}

#[test]
fn a_lease_that_never_started_is_released_and_one_that_did_lapses() {
    let backend = Faulty::new();
    let store = backend.store(LONG);
    drop(acquire(&store, ["unstarted"], &terms(LONG)));
    wait_for(|| {
        backend.calls.load(SeqCst) == 2 && backend.state("unstarted") == ClaimState::Acquired
    });

    drop(started(claim(&store, "long", &terms(LONG))));
    drop(started(claim(&store, "short", &terms(ms(50)))));
    wait_for(|| backend.state("short") == ClaimState::Acquired);
    assert_eq!(backend.state("long"), ClaimState::InProgress);
}

#[test]
fn a_lease_ends_at_max_runtime_and_a_takeover_is_reported() {
    let (backend, warnings) = (Faulty::new(), Warnings::default());
    let store = backend.store(LONG);
    let slow = started(claim(&store, "a", &warnings.terms(ms(150), ms(400))));
    wait_for(|| backend.state("a") == ClaimState::Acquired && warnings.list() == [PastMaxRuntime]);
    assert!(!slow.start());

    let _retry = started(claim(&store, "a", &terms(LONG)));
    slow.complete().wait();
    wait_for(|| warnings.list() == [PastMaxRuntime, TakenOver]);
    assert!(matches!(claim(&store, "a", &terms(LONG)), Ok(Claimed::InProgress)));
}

#[test]
fn a_warning_that_hangs_and_then_panics_stops_no_renewal() {
    let (backend, warned) = (Faulty::new(), Arc::new(AtomicUsize::new(0)));
    let (count, watched) = (Arc::clone(&warned), Arc::clone(&backend));
    let warn = Arc::new(move |_| {
        // Only more renewals let it go on.
        let calls = watched.calls.load(SeqCst);
        wait_for(|| watched.calls.load(SeqCst) > calls + 3);
        count.fetch_add(1, SeqCst);
        std::panic::resume_unwind(Box::new(()))
    });
    let terms = Arc::new(LeaseTerms { lease: ms(60), max_runtime: LONG, retention: LONG, warn });
    let _lease = started(claim(&backend.store(LONG), "a", &terms));
    for outage in 1..=2 {
        backend.is_down.store(true, SeqCst);
        wait_for(|| warned.load(SeqCst) >= outage && backend.state("a") == ClaimState::Acquired);
        backend.is_down.store(false, SeqCst);
        wait_for(|| backend.state("a") == ClaimState::InProgress);
    }
}

#[test]
fn a_full_queue_refuses_at_once() {
    let (store, _host) = Store::hosted();
    let _waiting = acquire(&store, 0..40_000, &terms(LONG));
    let refusal = claim(&store, "a", &terms(LONG)).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "custom store: too many calls are waiting, so it is slow or down"
    );
}

#[test]
fn completions_go_before_claims_and_never_overtake_a_renewal() {
    let ((store, host), acquired) = (Store::hosted(), Ok(Answer::State(ClaimState::Acquired)));
    let claiming = acquire(&store, ["a"], &terms(ms(30)));
    host.answer(host.take()[0].0, acquired.clone());
    let lease = started(claiming.wait().remove(0));

    thread::sleep(host.next_wake().unwrap());
    let [(renewal, _)] = host.take()[..] else { panic!("no renewal") };
    let completing = lease.complete();
    assert_eq!(host.take(), []);

    let _new = acquire(&store, ["b"], &terms(LONG));
    host.answer(renewal, acquired);
    let [(first, completion), (_, claim)] = host.take()[..] else { panic!("not two operations") };
    assert!(matches!(
        (completion.action, claim.action),
        (Action::Complete { .. }, Action::Claim { .. })
    ));
    host.answer(first, Ok(Answer::Applied(true)));
    completing.wait();
}

#[test]
fn tenants_have_records_of_their_own() {
    assert_eq!(RecordId::for_tenant("s", None, "k"), RecordId::new("s", "k"));
    let ids =
        [("s", None, "tk"), ("s", Some(""), "tk"), ("s", Some("t"), "k"), ("st", Some(""), "k")];
    assert_eq!(
        HashSet::from(ids.map(|(scope, tenant, key)| RecordId::for_tenant(scope, tenant, key)))
            .len(),
        4
    );
}
