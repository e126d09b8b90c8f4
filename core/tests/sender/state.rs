use std::fs;
use std::path::Path;

use serde_json::json;
use truehook::sender::{LogFilter, Sender};

use crate::support::*;

fn open(profile: &str, path: &Path) -> Result<Sender, truehook::ConfigError> {
    Sender::new(profile, options(json!({ "state": path, "timeout": 60 })))
}

#[test]
fn a_restart_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sender.db");
    let (failing, gone) = (Server::always(503), Server::always(410));
    let everything = |sender: &Sender| {
        let log = sender.deliveries(&LogFilter::default());
        let attempts = log.iter().flat_map(|record| &record.attempts);
        let requests: Vec<_> = attempts.map(|a| (a.request.clone(), a.response.clone())).collect();
        let records: Vec<_> =
            log.iter().map(|r| (r.id.clone(), r.status, r.next_attempt_at, times(r))).collect();
        (sender.now(), sender.endpoints(), sender.notices(), records, requests)
    };

    let sender = open("openemail", &path).unwrap();
    let settings =
        json!({ "secret": { "exact": "AAEC" }, "headers": { "Authorization": "Bearer a" } });
    add_with(&sender, &failing.url, settings).unwrap();
    add(&sender, &gone.url);
    sender.delete_endpoint(&add(&sender, &gone.url).id).unwrap();
    let sent = publish(&sender);
    sender.advance(secs(100)).unwrap();
    let before = everything(&sender);
    drop(sender);

    let sender = open("openemail", &path).unwrap();
    assert_eq!(everything(&sender), before);
    assert_ne!(deliver(&sender).id, sent.id);
    assert_eq!(times(&sender.delivery(&sent.id).unwrap()), [0.0, 60.0, 360.0, 1860.0, 9060.0]);
    let verifier =
        truehook::Verifier::new("openemail", truehook::Secret::exact([0, 1, 2])).unwrap();
    for request in failing.requests() {
        verifier.verify(&request.body, &request.headers).unwrap();
        assert_eq!(request.header("Authorization"), Some("Bearer a"));
    }
}

#[test]
fn what_leaves_the_log_leaves_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sender.db");
    let sender = open("beepclock", &path).unwrap();
    add(&sender, &Server::always(200).url);
    deliver(&sender);
    sender.advance(secs(31 * 86_400)).unwrap();
    sender.close();
    assert!(open("beepclock", &path).unwrap().deliveries(&LogFilter::default()).is_empty());
}

#[test]
#[cfg(unix)]
fn only_the_owner_can_read_it() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let existing = folder.path().join("existing.db");
    fs::write(&existing, "").unwrap();
    fs::set_permissions(&existing, PermissionsExt::from_mode(0o666)).unwrap();
    let senders =
        [existing, folder.path().join("new.db")].map(|path| open("beepclock", &path).unwrap());
    senders.iter().for_each(|sender| drop(add(sender, &Server::always(200).url)));
    let files = fs::read_dir(&folder).unwrap();
    let modes: Vec<_> =
        files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 4], "each file and its write-ahead log");
}

#[test]
fn a_file_that_is_not_this_senders_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let first = open("beepclock", &path("used.db")).unwrap();
    assert_refused(open("beepclock", &path("used.db")), "another sender has it open");
    first.close();
    assert_refused(open("openemail", &path("used.db")), "belongs to the profile \"beepclock\"");
    assert_refused(open("beepclock", &path("missing/a.db")), "missing");

    let run =
        |name, sql| rusqlite::Connection::open(path(name)).unwrap().execute_batch(sql).unwrap();
    run("used.db", "PRAGMA user_version = 2");
    run("other.db", "CREATE TABLE orders (id)");
    fs::write(path("notes.txt"), "These are notes, and no database.").unwrap();
    for (name, words) in [
        ("used.db", "a newer release"),
        ("other.db", "some other database"),
        ("notes.txt", "not a database"),
    ] {
        let before = fs::read(path(name)).unwrap();
        assert_refused(open("beepclock", &path(name)), words);
        assert_eq!(fs::read(path(name)).unwrap(), before);
    }
}

#[test]
fn an_events_time_survives_a_restart_to_the_millisecond() {
    let folder = tempfile::tempdir().unwrap();
    let settings = json!({ "state": folder.path().join("sender.db"), "epoch": 1_800_000_000 });
    let open = || sender_with("openemail", settings.clone());
    add(&open(), &closed_port().0);
    let publish = |number: usize| publish_id(&open(), &format!("e{number}")).remove(0).body;
    let bodies: Vec<_> = (0..5).map(publish).collect();
    for (number, body) in bodies.iter().enumerate() {
        let event: serde_json::Value = serde_json::from_slice(body).unwrap();
        assert_eq!(event["createdAt"], format!("2027-01-15T08:00:00.00{number}Z"));
        assert_eq!(publish(number), *body);
    }
}
