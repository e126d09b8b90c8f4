//! Addresses off this machine go only to `AddressRules`, which opens no socket, with a fake resolver.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::sync::{Arc, Mutex};

use serde_json::json;
use truehook::ConfigError;
use truehook::sender::Targets::{self, Loopback, Private, Public};
use truehook::sender::{AddressRules, ErrorType, Sender, SenderOptions};

use crate::support::*;

fn judge(targets: Targets, url: &str, addresses: &[&str]) -> Result<(), ConfigError> {
    let addresses: Vec<IpAddr> = addresses.iter().map(|text| text.parse().unwrap()).collect();
    AddressRules::new(targets, false).check(url, &move |_: &str| io::Result::Ok(addresses.clone()))
}

#[test]
fn each_range_is_allowed_by_its_own_setting_only() {
    let ranges: [(&[Targets], &str); 4] = [
        (&[Loopback, Private], "127.0.0.1 127.255.255.255 ::1"),
        (
            &[Private],
            "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.1 fc00:: fdff::1",
        ),
        (
            &[Public],
            "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 \
             192.169.0.0 198.20.0.0 223.255.255.255 2001:200:: 2a00::1",
        ),
        (
            &[],
            "0.0.0.0 0.1.2.3 100.64.0.0 100.127.255.255 169.254.0.1 192.0.0.1 192.0.2.1 192.88.99.1 \
             198.18.0.0 198.19.255.255 198.51.100.1 203.0.113.1 224.0.0.1 239.255.255.255 240.0.0.1 \
             255.255.255.255 :: ::7f00:1 64:ff9b::7f00:1 100::1 2001::1 2001:db8::1 2002:7f00:1:: \
             3fff::1 5f00::1 fd00:ec2::1 fe80::1 fec0::1 ff02::1",
        ),
    ];
    for (allowing, addresses) in ranges {
        for address in addresses.split(' ') {
            let forms = match address.contains(':') {
                true => vec![address.to_owned()],
                false => vec![address.to_owned(), format!("::ffff:{address}")],
            };
            for (form, targets) in
                forms.iter().flat_map(|f| [Loopback, Private, Public].map(|t| (f, t)))
            {
                let host = if form.contains(':') { format!("[{form}]") } else { form.clone() };
                let literal = judge(targets, &format!("https://{host}/"), &[]).is_ok();
                let named = judge(targets, "https://hooks.test/", &[form]).is_ok();
                assert_eq!(
                    [literal, named],
                    [allowing.contains(&targets); 2],
                    "{form} {targets:?}"
                );
            }
        }
    }
}

#[test]
fn every_spelling_of_a_literal_is_judged_as_its_address() {
    for host in [
        "2130706433",
        "0x7f000001",
        "017700000001",
        "0177.0.0.1",
        "0x7f.1",
        "127.1",
        "127.0.0.1.",
        "%31%32%37.0.0.1",
        "１２７。０。０。１",
        "[0:0:0:0:0:0:0:1]",
        "[::FFFF:7f00:1]",
    ] {
        // The resolver would let a name through.
        assert_refused(
            judge(Public, &format!("https://{host}/"), &["1.0.0.0"]),
            "a loopback address",
        );
    }
}

#[test]
fn names_are_judged_by_all_their_addresses() {
    judge(Public, "https://localhost/", &["1.0.0.0", "2a00::1"]).unwrap();
    let mixed = judge(Public, "https://hooks.test/", &["1.0.0.0", "10.0.0.1", "2a00::1"]);
    assert_refused(
        mixed,
        "resolves to 10.0.0.1, a private address: targets=\"private\" would allow it",
    );
    assert_refused(
        judge(Loopback, "http://localhost/", &["::1", "1.0.0.0"]),
        "targets=\"public\" would",
    );
    assert_refused(judge(Public, "https://hooks.test/", &[]), "does not resolve");
    let failing = |_: &str| Err(io::Error::other("no such host"));
    assert_refused(
        AddressRules::new(Public, false).check("https://hooks.test/", &failing),
        "does not resolve",
    );
}

#[test]
fn a_url_is_https_absolute_short_and_free_of_credentials() {
    let longest = format!("{:a<2048}", "https://hooks.test/");
    judge(Public, &longest, &["1.0.0.0"]).unwrap();
    for (url, words) in [
        (&*format!("{longest}a"), "longer than 2048"),
        ("http://hooks.test/", "must be https"),
        ("ftp://hooks.test/", "must start with http"),
        ("localhost:8000/hooks", "must start with http"),
        ("/hooks", "must be absolute"),
        ("https://0.0.0.0:8000/", "use 127.0.0.1"),
        ("https://", "must be absolute"),
        ("https://user:hunter2@hooks.test/", "user:password@"),
        ("https://user@hooks.test/", "user:password@"),
        ("https://hooks.test/a\r\nb", "control character"),
    ] {
        let message = judge(Public, url, &["1.0.0.0"]).unwrap_err().to_string();
        assert!(message.contains(words) && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn allow_private_targets_lifts_only_the_providers_own_rules() {
    let check =
        |targets| AddressRules::new(targets, true).check("http://10.0.0.1/", &|_: &str| Ok(vec![]));
    check(Public).unwrap();
    assert_refused(check(Loopback), "a private address");

    let server = Server::always(200);
    let profile = json!({ "extends": "seatmap", "allow_private_targets": true });
    let sender = sender_with(profile, json!({ "targets": "public" }));
    add(&sender, &server.url);
    assert_eq!(deliver(&sender).error, None);
}

#[test]
fn a_url_is_checked_when_it_is_saved() {
    let server = Server::always(200);
    let public = sender_with("beepclock", json!({ "targets": "public" }));
    let url = server.url.replace("http", "https");
    assert_refused(add_with(&public, &url, json!({})), "targets=\"loopback\" would allow it");
    assert!(public.endpoints().is_empty());

    let sender = sender("beepclock");
    let id = add(&sender, &format!("\u{feff} {}\r\n", server.url)).id;
    let url = server.url.replace("//", "//user:password@");
    assert_refused(sender.update_endpoint(&id, options(json!({ "url": url }))), "user:password@");
    assert_eq!(sender.endpoint(&id).unwrap().url, server.url);
}

#[test]
fn it_is_checked_again_at_every_connection() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    for (profile, attempts) in [("seatmap", 1), ("beepclock", 7), ("openemail", 5)] {
        for (origin, words) in [
            ("https://127.0.0.1", "127.0.0.1 is a loopback"),
            ("https://[::ffff:127.0.0.1]", "is a loopback"),
            ("https://localhost", "localhost resolves to 127.0.0.1"),
            ("http://localhost", "must be https"),
        ] {
            // Saved under one setting and sent under another, the URL passes only the first check.
            let folder = tempfile::tempdir().unwrap();
            let open = |targets| {
                let resolver = |_: &str| Ok(vec![IpAddr::from([127, 0, 0, 1])]);
                let settings =
                    options(json!({ "state": folder.path().join("s.db"), "timeout": 5 }));
                let settings =
                    SenderOptions { targets, resolver: Some(Arc::new(resolver)), ..settings };
                Sender::new(profile, settings).unwrap()
            };
            add(&open(Loopback), &format!("{origin}:{port}/"));
            let record = deliver(&open(Public));
            let errors: Vec<_> = record.attempts.iter().map(|attempt| attempt.error_type).collect();
            assert_eq!(errors, vec![Some(ErrorType::TargetNotAllowed); attempts]);
            assert!(record.error.unwrap().contains(words));
        }
    }
    assert!(listener.accept().is_err(), "no connection was made");
}

#[test]
#[cfg(target_os = "linux")]
fn the_connection_goes_to_the_address_that_was_checked() {
    let first = Server::always(500);
    let second = Server::on(TcpListener::bind(("127.0.0.2", first.port)).unwrap(), |_| 200);
    // One answer for saving, and one for each connection.
    let answers = Mutex::new(vec![vec![1], vec![1], vec![], vec![2]].into_iter());
    let resolver = move |_: &str| {
        let last_bytes = answers.lock().unwrap().next().unwrap_or_default();
        Ok(last_bytes.into_iter().map(|last| IpAddr::from([127, 0, 0, last])).collect())
    };
    let settings = SenderOptions { resolver: Some(Arc::new(resolver)), ..SenderOptions::default() };
    let sender = Sender::new("beepclock", settings).unwrap();
    add(&sender, &format!("http://localhost:{}/", first.port));
    let results: Vec<_> =
        deliver(&sender).attempts.iter().map(|attempt| attempt.result()).collect();
    assert_eq!(results, ["HTTP 500", "the host localhost does not resolve", "HTTP 200"]);
    assert_eq!((first.requests().len(), second.requests().len()), (1, 1));
}
