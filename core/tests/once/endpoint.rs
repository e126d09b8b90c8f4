use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use axum::Router;
use truehook::axum::{Webhook, on_runtime};
use truehook::{Inbox, Receiver, Store, Tenant, Verifier};

use crate::{SECRET, memory, signed, verifier};

#[path = "../../../examples/rust/axum.rs"]
#[expect(dead_code, reason = "its main function")]
mod example;

const EVENT: &str = r#"{"id":"e1"}"#;
const PATIENCE: Duration = Duration::from_secs(60);

fn serve(app: Router) -> SocketAddr {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || runtime.block_on(axum::serve(listener, app).into_future()));
    address
}

/// Sends `body` with the signature of `signed_body`.
fn start(address: SocketAddr, signed_body: &str, body: &str, length: usize) -> TcpStream {
    let headers = signed("stripe", signed_body).headers;
    let headers: String = headers.iter().map(|(name, it)| format!("{name}: {it}\r\n")).collect();
    let head = "POST /hooks HTTP/1.1\r\nHost: a\r\nConnection: close";
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let request = format!("{head}\r\nContent-Length: {length}\r\n{headers}\r\n{body}");
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

fn answer(mut stream: TcpStream) -> String {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    format!("{} {}", &text[9..12], text.split_once("\r\n\r\n").unwrap().1)
}

fn post(address: SocketAddr, body: &str) -> String {
    answer(start(address, body, body, body.len()))
}

#[test]
fn the_example() {
    let directory = tempfile::tempdir().unwrap();
    let store = format!("sqlite:///{}/hooks.db", directory.path().display());
    let address = serve(example::app(SECRET, &store).unwrap());
    assert_eq!(post(address, EVENT), r#"200 handled "e1""#);
    assert_eq!(post(address, EVENT), "200 ");
    assert_eq!(post(address, "not JSON"), "500 failed");
    assert_eq!(answer(start(address, EVENT, "{}", 2)), "401 signature_mismatch");
    assert_eq!(answer(start(address, EVENT, "", 40_000_000)), "413 body_too_large");
}

#[test]
fn a_sender_that_hangs_up_does_not_cancel_the_handler() {
    let receiver = Receiver::new(verifier("stripe"), Store::open("memory:").unwrap(), "test");
    let ((report, reports), finish) = (mpsc::channel(), Arc::new(tokio::sync::Notify::new()));
    let may_finish = Arc::clone(&finish);
    let hooks = Webhook::new(receiver.unwrap()).route(move |_| {
        let (report, may_finish) = (report.clone(), Arc::clone(&may_finish));
        async move {
            report.send("began")?;
            may_finish.notified().await;
            Ok(report.send("ended")?)
        }
    });
    let address = serve(Router::new().route("/hooks", hooks));

    let impatient = start(address, EVENT, EVENT, EVENT.len());
    assert_eq!(reports.recv_timeout(PATIENCE), Ok("began"));
    drop(impatient);
    assert_eq!(post(address, EVENT), "503 in_progress");
    finish.notify_one();
    assert_eq!(reports.recv_timeout(PATIENCE), Ok("ended"));
    while post(address, EVENT) != "200 " {
        thread::sleep(Duration::from_millis(10));
    }
    assert!(reports.try_recv().is_err());
}

#[test]
fn a_panic_before_the_handlers_future_releases_the_event() {
    let receiver =
        Receiver::new(verifier("stripe"), Store::open("memory:").unwrap(), "test").unwrap();
    let hooks = Webhook::new(receiver).route(|delivery| {
        let amount: u64 = delivery.json().unwrap();
        async move { Ok(amount.to_string()) }
    });
    let address = serve(Router::new().route("/hooks", hooks));
    assert_eq!([post(address, EVENT), post(address, EVENT)], ["500 failed"; 2]);
}

#[test]
fn a_request_with_no_signature_is_refused_before_its_body_arrives() {
    let receiver = Receiver::new(verifier("github"), memory(), "test").unwrap();
    let address =
        serve(Router::new().route("/hooks", Webhook::new(receiver).route(|_| async { Ok(()) })));
    assert_eq!(answer(start(address, EVENT, "", 30_000_000)), "400 missing_header");
}

#[test]
fn a_tenant_is_looked_up_for_each_request() {
    let receiver =
        Receiver::new(Verifier::per_tenant("stripe").unwrap(), memory(), "test").unwrap();
    let answer = |found: Result<Option<&'static str>, &'static str>| {
        let hooks = Webhook::new(receiver.clone()).with_tenant(move |_| async move {
            Ok(found?.map(|secret| Tenant::new("shop-7", secret)).transpose()?)
        });
        let hooks = hooks.route(|event| async move { Ok(event.tenant().unwrap().to_owned()) });
        post(serve(Router::new().route("/hooks", hooks)), EVENT)
    };
    assert_eq!(answer(Ok(None)), answer(Ok(Some("whsec_demo_only_2"))));
    assert_eq!(answer(Err("no database")), "503 unavailable");
    assert_eq!(answer(Ok(Some(SECRET))), "200 shop-7");
}

#[test]
fn an_inbox_answers_before_its_async_handler_has_finished() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let ((report, reports), finish) = (mpsc::channel(), Arc::new(tokio::sync::Notify::new()));
    let (may_finish, entered) = (Arc::clone(&finish), runtime.enter());
    let handler = on_runtime(move |event| {
        let (report, may_finish) = (report.clone(), Arc::clone(&may_finish));
        async move {
            may_finish.notified().await;
            Ok(report.send(event.id().unwrap().into_owned())?)
        }
    });
    drop(entered);
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    let inbox = Inbox::new(verifier("stripe"), memory(), handler, "test").unwrap();
    let address = serve(Router::new().route("/hooks", Webhook::new(inbox.clone()).into_route()));
    assert_eq!([post(address, EVENT), post(address, EVENT)], ["200 "; 2]);
    finish.notify_one();
    assert_eq!(reports.recv_timeout(PATIENCE).unwrap(), "e1");
    assert!(inbox.stop(PATIENCE));
    assert!(reports.try_recv().is_err());
}

#[test]
fn a_handler_that_returns_nothing_sends_the_providers_default_response() {
    let scheme = truehook::Scheme::provider("stripe").unwrap();
    let mut spec: serde_json::Value = serde_json::from_str(scheme.as_json()).unwrap();
    spec["reply"] = serde_json::json!({"content_type": "text/plain", "body": "[accepted]"});
    let scheme = truehook::Scheme::from_json(&spec.to_string()).unwrap();
    let receiver = Receiver::new(Verifier::new(scheme, SECRET).unwrap(), memory(), "test");
    let hooks = Webhook::new(receiver.unwrap()).route(|_| async { Ok(()) });
    assert_eq!(post(serve(Router::new().route("/hooks", hooks)), EVENT), "200 [accepted]");
}
