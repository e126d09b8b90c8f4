use std::time::Duration;

use truehook::receiver::{Rules, Settings, Step};
use truehook::store::{Action, Answer, ClaimState, Token};
use truehook::{HandleOptions, Outcome, Receiver, Reply, SignOptions, Signed, Signer, Store};

use crate::{SECRET, signed, verifier};

fn receiver(provider: &str) -> Receiver {
    Receiver::new(verifier(provider), Store::open("memory:").unwrap(), "test").unwrap()
}

fn deliver(receiver: &Receiver, request: &Signed) -> (u16, Outcome) {
    let response = receiver.handle(&request.body, &request.headers, |_| Ok(()));
    (response.status, response.outcome)
}

#[test]
fn a_refusals_status_is_the_providers() {
    for (provider, status) in [("stripe", 401), ("openemail", 503)] {
        let (receiver, request) = (receiver(provider), signed(provider, "{}"));
        let late = HandleOptions { now: Some(1), ..HandleOptions::default() };
        let response = receiver.handle_with(b"{}", &request.headers, late, |_| Ok(()));
        assert_eq!((response.status, &*response.body), (status, &b"timestamp_too_new"[..]));
        let mut changed = request;
        changed.body.push(b' ');
        assert_eq!(deliver(&receiver, &changed), (status, Outcome::Rejected));
    }
}

#[test]
fn events_without_an_id() {
    let refused = Receiver::new(verifier("zoom"), Store::open("memory:").unwrap(), "test");
    assert!(refused.unwrap_err().to_string().contains("`key`"));

    let (slack, command) = (receiver("slack"), signed("slack", "command=%2Fdeploy"));
    assert_eq!([0, 1].map(|_| deliver(&slack, &command)), [(200, Outcome::Processed); 2]);

    let mut stripped = signed("github", "{}");
    stripped.headers.retain(|(name, _)| name != "X-GitHub-Delivery");
    assert_eq!(deliver(&receiver("github"), &stripped), (400, Outcome::Rejected));
}

#[test]
fn a_batch_goes_on_past_a_panic_and_succeeds_only_when_all_is_done() {
    let events = ["a", "b", "c", "a"].map(|id| format!(r#"{{"webhookEventId":"{id}"}}"#));
    let request = signed("line", &format!(r#"{{"events":[{}]}}"#, events.join(",")));
    let (receiver, mut runs) = (receiver("line"), String::new());
    let outcomes = [0, 1, 2].map(|attempt| {
        let response = receiver.handle(&request.body, &request.headers, |event| {
            runs += &event.id().unwrap();
            assert!(attempt > 0 || event.id().unwrap() != "b", "the handler's own panic");
            Ok(())
        });
        response.outcome
    });
    assert_eq!(outcomes, [Outcome::Failed, Outcome::Processed, Outcome::Duplicate]);
    assert_eq!(runs, "abcb");
    assert_eq!(deliver(&receiver, &signed("line", r#"{"events":[]}"#)).0, 200);
}

#[test]
fn a_registered_url_ignores_the_requests_query() {
    let url = Some("https://hooks.example/square?a=1");
    let options = SignOptions { url, ..SignOptions::default() };
    let request = Signer::new("square", SECRET).unwrap().sign_with(b"{}", options).unwrap();
    let options = HandleOptions { url, query: Some("a=1&proxy=2"), ..HandleOptions::default() };
    let response = receiver("square").handle_with(b"{}", &request.headers, options, |_| Ok(()));
    assert_eq!(response.outcome, Outcome::Processed);
}

#[test]
fn a_query_counts_as_it_came_or_as_the_public_url_spells_it() {
    const PUBLIC: &str = "https://hooks.example/sms?to=a+b&next=/c&n=1&n=2";
    let receiver = Receiver::builder(verifier("twilio"), None).build().unwrap();
    let status = |signed_url: &str, query| {
        let options = SignOptions { url: Some(signed_url), ..SignOptions::default() };
        let request = Signer::new("twilio", SECRET).unwrap().sign_with(b"a=1", options).unwrap();
        let options =
            HandleOptions { url: Some(PUBLIC), query: Some(query), ..HandleOptions::default() };
        receiver.handle_with(b"a=1", &request.headers, options, |_| Ok(())).status
    };
    let respelt = "n=1&n=2&next=%2Fc&to=a%20b";
    assert_eq!(status(PUBLIC, respelt), 200);
    assert_eq!(status(&format!("https://hooks.example/sms?{respelt}"), respelt), 200);
    for other in ["n=2&n=1&next=/c&to=a+b", "to=a+b&next=/c&n=1", "to=a+b&next=/c&n=1&n=2&x", "x"] {
        assert_eq!(status(PUBLIC, other), 401, "{other}");
    }
}

#[test]
fn a_reply_that_could_not_be_sent_is_a_failure() {
    let (receiver, request) = (receiver("stripe"), signed("stripe", r#"{"id":"e1"}"#));
    let answer = |name: &str, value: &str| {
        let reply = Reply::new(200).with_header(name, value);
        receiver.handle(&request.body, &request.headers, |_| Ok(reply.clone()))
    };
    for (name, value) in
        [("X-Job", "1\r\nSet-Cookie: a"), ("X-Job", "\0"), ("X Job", "1"), ("", "1")]
    {
        let response = answer(name, value);
        assert_eq!(response.status, 500);
        assert!(response.error.unwrap().to_string().contains("header"));
    }
    assert_eq!(answer("X-Job", "a\tb").outcome, Outcome::Processed);
}

#[test]
fn the_machine_renews_until_max_runtime_and_fails_an_unreported_handler() {
    let settings = Settings { scope: Some("test".into()), ..Settings::default() };
    let rules = Rules::new(verifier("stripe"), settings).unwrap();
    let request = signed("stripe", r#"{"id":"e1"}"#);
    let headers = rules.verifier().pick(&request.headers);
    let token = Token::from_bytes([1; 16]);
    let mut handling = rules.begin(request.body, headers, HandleOptions::default(), token);
    let acquired = || Ok(Answer::State(ClaimState::Acquired));

    let Step::Store(claim) = handling.step() else { panic!() };
    handling.stored(acquired());
    let Step::Handle(Some(mut renewal)) = handling.step() else { panic!() };
    assert_eq!(renewal.operation(), claim);
    assert!(renewal.report(acquired(), Duration::from_secs(899)).is_none());
    assert_eq!(renewal.delay(), Some(Duration::from_secs(5)));
    assert!(renewal.report(acquired(), Duration::from_secs(900)).is_some());
    assert_eq!(renewal.delay(), None);

    assert!(matches!(handling.step(), Step::Log(_)));
    let Step::Store(release) = handling.step() else { panic!() };
    assert!(matches!(release.action, Action::Release { .. }));
    handling.stored(Ok(Answer::Applied(true)));
    assert!(matches!(handling.step(), Step::Respond(response) if response.status == 500));
}
