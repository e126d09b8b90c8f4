//! The inbox over its store. What each store does with events is tested beside the stores.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use truehook::receiver::InboxBuilder;
use truehook::store::{EventFilter, EventState};
use truehook::{HandleOptions, Inbox, Outcome, Receiver, Router, Signer, Store, Tenant, Verifier};

use crate::{Collected, SECRET, memory, signed, verifier};

const PATIENCE: Duration = Duration::from_secs(60);

fn by_hand(provider: &str, store: Store) -> InboxBuilder {
    Inbox::builder(verifier(provider), store).scope("test").workers(0)
}

fn accept(inbox: &Inbox, body: &str) -> Outcome {
    let request = signed(inbox.verifier().scheme().name(), body);
    inbox.accept(&request.body, &request.headers).outcome
}

#[test]
fn an_inbox_skips_what_the_receiver_before_it_handled() {
    let (store, request) = (memory(), signed("stripe", r#"{"id":"e1"}"#));
    let receiver = Receiver::new(verifier("stripe"), store.clone(), "test").unwrap();
    receiver.handle(&request.body, &request.headers, |_| Ok(()));

    let inbox = by_hand("stripe", store).build(|_| Ok(())).unwrap();
    assert_eq!(accept(&inbox, r#"{"id":"e1"}"#), Outcome::Duplicate);
    assert_eq!(accept(&inbox, r#"{"id":"e2"}"#), Outcome::Stored);
}

#[test]
fn an_event_that_is_out_of_retries_is_logged_kept_and_replayed() {
    let (log, reports, is_fixed) =
        (Collected::default(), Collected::default(), Arc::new(AtomicBool::new(false)));
    let works = Arc::clone(&is_fixed);
    let inbox = by_hand("stripe", memory()).retries([Duration::ZERO]).logger(log.logger());
    let handler = move |_| if works.load(Ordering::Relaxed) { Ok(()) } else { Err("a bug".into()) };
    let inbox = inbox.observer(reports.observer()).build(handler).unwrap();

    assert_eq!(
        [0, 1].map(|_| accept(&inbox, r#"{"id":"e1"}"#)),
        [Outcome::Stored, Outcome::Duplicate]
    );
    assert_eq!(inbox.drain().unwrap(), 2);
    let last = log.take().pop().unwrap();
    assert!(
        last.contains("out of retries") && last.contains("e1") && last.contains("a bug"),
        "{last}"
    );

    let failed = EventFilter { state: Some(EventState::Failed), ..EventFilter::default() };
    let [event] = &inbox.events(failed.clone()).unwrap()[..] else { panic!() };
    assert_eq!((event.attempts, event.error.as_deref()), (2, Some("a bug")));
    for everything in [
        EventFilter::default(),
        EventFilter { text: Some(String::new()), without_bodies: true, ..EventFilter::default() },
        EventFilter { scope: Some("test".into()), ..EventFilter::default() },
    ] {
        assert!(inbox.replay(everything).unwrap_err().to_string().contains("needs a filter"));
    }
    is_fixed.store(true, Ordering::Relaxed);
    assert_eq!((inbox.replay(failed).unwrap(), inbox.drain().unwrap()), (1, 1));
    assert_eq!(
        reports.take(),
        ["stored e1", "duplicate e1", "failed e1", "failed e1", "processed e1"]
    );
}

#[test]
fn a_secret_in_the_body_is_not_stored() {
    let stored = |scheme: truehook::Scheme, body: &str| {
        let inbox = Inbox::builder(Verifier::new(scheme, "hunter2").unwrap(), memory());
        let inbox = inbox.scope("test").workers(0).build(|_| Ok(())).unwrap();
        let no_headers: &[(&str, &str)] = &[];
        assert_eq!(inbox.accept(body.as_bytes(), no_headers).outcome, Outcome::Stored);
        let event = inbox.events(EventFilter::default()).unwrap().remove(0);
        String::from_utf8(event.body).unwrap()
    };
    let graph = truehook::Scheme::provider("microsoft-graph").unwrap();
    let body = r#"{"value":[{"clientState": "hunter\u0032","changeType":"created"}]}"#;
    assert_eq!(stored(graph, body), r#"{"clientState": "","changeType":"created"}"#);
    let form = r#"{"name": "form", "signature": {"from": "form:token", "encoding": "text"},
        "keys": [{"algorithm": "token"}], "without_id": "run"}"#;
    let form = truehook::Scheme::from_json(form).unwrap();
    assert_eq!(stored(form, "a=1&token=hunter%32&b=2"), "a=1&token=&b=2");
}

#[test]
fn a_stored_event_comes_back_whole_without_its_credentials_or_its_secret() {
    let (store, seen) = (memory(), Collected::default());
    let inbox = |lines: Collected| {
        let inbox = Inbox::builder(Verifier::per_tenant("github").unwrap(), store.clone());
        let traces = lines.clone();
        let inbox = inbox.scope("ci").workers(0).key(|_| Ok(Some("own".to_owned())));
        let inbox = inbox
            .observer(move |report| traces.add(format!("{:?} {:?}", report.run, report.trace)));
        let handler = move |event: truehook::Delivery<_>| {
            let headers = (event.header("x-shop"), event.header("authorization"));
            lines.add(format!(
                "{:?} {:?} {:?} {headers:?}",
                event.scope(),
                event.tenant(),
                event.key()
            ));
            Ok(())
        };
        inbox.build(handler).unwrap()
    };
    let mut request = Signer::new("github", SECRET).unwrap().sign("{}").unwrap();
    request
        .headers
        .extend([("X-Shop", "7"), ("Authorization", "x")].map(|(a, b)| (a.into(), b.into())));
    let tenant = Tenant::new("shop-7", SECRET).unwrap();
    let options =
        HandleOptions { tenant: Some(&tenant), trace: Some("00-1"), ..HandleOptions::default() };
    let response =
        inbox(Collected::default()).accept_with(&request.body, &request.headers, options);
    assert_eq!(response.outcome, Outcome::Stored);

    assert_eq!(inbox(seen.clone()).drain().unwrap(), 1);
    let event = r#"Some("ci") Some("shop-7") Some("own") (Some("7"), None)"#;
    assert_eq!(seen.take(), [event, r#"Some(1) Some("00-1")"#]);
}

#[test]
fn inboxes_of_two_providers_may_share_a_scope() {
    let store = memory();
    let [stripe, openemail] =
        ["stripe", "openemail"].map(|name| by_hand(name, store.clone()).build(|_| Ok(())).unwrap());
    assert_eq!(accept(&stripe, r#"{"id":"e1"}"#), Outcome::Stored);
    assert!(openemail.events(EventFilter::default()).unwrap().is_empty());
    assert_eq!((openemail.drain().unwrap(), stripe.drain().unwrap()), (0, 1));
}

#[test]
fn a_batch_is_split_and_only_routed_events_are_stored() {
    let seen = Collected::default();
    let ids = seen.clone();
    let router = Router::new().on(&["message"], move |event| {
        ids.add(event.id().unwrap());
        Ok(())
    });
    let inbox = by_hand("line", memory()).build_routed(router.unwrap()).unwrap();
    let event = |(id, kind)| format!(r#"{{"webhookEventId":"{id}","type":"{kind}"}}"#);
    let events = [("a", "message"), ("b", "follow"), ("c", "message")].map(event).join(",");
    assert_eq!(accept(&inbox, &format!(r#"{{"events":[{events}]}}"#)), Outcome::Stored);
    assert_eq!((inbox.drain().unwrap(), seen.take()), (2, vec!["a".to_owned(), "c".to_owned()]));
}

#[test]
fn events_with_no_id_or_no_entity_are_all_kept() {
    let log = Collected::default();
    let inbox =
        by_hand("slack", memory()).order_by(|_| Err("no such field".into())).logger(log.logger());
    let inbox = inbox.build(|_| Ok(())).unwrap();
    assert_eq!([0, 1].map(|_| accept(&inbox, "command=%2Fdeploy")), [Outcome::Stored; 2]);
    assert_eq!(inbox.drain().unwrap(), 2);
    assert!(log.take()[0].contains("no such field"));
}

#[test]
fn accepting_starts_the_workers_and_stopping_waits_for_a_running_event() {
    let ((began, beginnings), (finish, may_finish)) = (mpsc::channel(), mpsc::channel());
    let may_finish = std::sync::Mutex::new(may_finish);
    let handler = move |_| {
        began.send(())?;
        Ok(may_finish.lock().unwrap().recv()?)
    };
    let inbox = Inbox::new(verifier("stripe"), memory(), handler, "test").unwrap();
    accept(&inbox, r#"{"id":"e1"}"#);
    beginnings.recv_timeout(PATIENCE).unwrap();
    assert!(!inbox.stop(Duration::from_millis(10)));

    accept(&inbox, r#"{"id":"e2"}"#);
    assert!(beginnings.recv_timeout(Duration::from_millis(100)).is_err());
    inbox.start();
    beginnings.recv_timeout(PATIENCE).unwrap();
    [(); 2].into_iter().for_each(|()| finish.send(()).unwrap());
    assert!(inbox.stop(PATIENCE));
}
