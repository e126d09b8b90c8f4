//! `truehook demo`

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, mpsc};

use serde_json::json;
use truehook::sender::{DeliveryRecord, EndpointOptions, Sender, SenderOptions};
use truehook::{Outcome, Receiver, Secret, Store, Verifier, generate_keys};

use super::receiving;
use super::send::{follow, timeline_row};
use crate::server::Server;
use crate::{Result, Verdict, output};

const PROVIDER: &str = "beepclock";

pub(crate) fn run(json: bool) -> Result<Verdict> {
    let say = |text: &str| if json { Ok(()) } else { text.split('\n').try_for_each(output::line) };
    let secret = generate_keys(PROVIDER, false)?.signing;
    let folder = tempfile::tempdir()?;
    let store = Store::open(&format!("sqlite:///{}", folder.path().join("hooks.db").display()))?;
    let receiver = Receiver::builder(Verifier::new(PROVIDER, &secret)?, Some(store));
    let receiver = receiver.scope("demo").logger(|_| {}).build()?;

    let runs = Arc::new(AtomicU32::new(0));
    let (answered, answers) = mpsc::channel();
    let counter = Arc::clone(&runs);
    let app = receiving::app(move |head, body| {
        let handler = |_: truehook::Delivery<&[u8]>| match counter.fetch_add(1, Ordering::Relaxed) {
            0 => Err("the database is down".into()),
            _ => Ok(()),
        };
        let response = body.map_or_else(
            |why| receiver.unread(why),
            |body| receiver.handle(body, &head.headers, handler),
        );
        _ = answered.send(response.clone());
        Some(response)
    });
    let server = Server::start(0, app)?;

    let answers = std::sync::Mutex::new(answers);
    let mut outcomes = Vec::new();
    let mut deliver = |sender: &Sender, pending: &DeliveryRecord| {
        follow(sender, pending, |attempt, record| {
            say(&timeline_row(attempt, record))?;
            let Some(response) = answers.lock().ok().and_then(|answers| answers.try_recv().ok())
            else {
                return Ok(());
            };
            outcomes.push(response.outcome);
            let why = response.error.map(|error| format!(": {error}")).unwrap_or_default();
            say(&format!("{:15}receiver   {}{why}", "", response.outcome.as_str()))
        })
    };
    let url = format!("{}/hooks", server.origin);
    let publish = |profile: serde_json::Value, secret: &str| -> Result<_> {
        let sender = Sender::new(profile, SenderOptions::default())?;
        let secret = Some(Secret::new(secret));
        sender.add_endpoint(&url, &EndpointOptions { secret, ..EndpointOptions::default() })?;
        let sent = sender.publish("timeEntry.created", &json!({ "hours": 2 }))?.remove(0);
        Ok((sender, sent))
    };

    say(&format!(
        "A BeepClock sender on a virtual clock, and a receiver with a SQLite store at {url}"
    ))?;
    say("\n1. The handler fails once, so the event is retried.")?;
    let (sender, sent) = publish(PROVIDER.into(), &secret)?;
    deliver(&sender, &sent)?;
    say("\n2. The same event is sent again. The handler does not run.")?;
    deliver(&sender, &sender.resend(&sent.id)?)?;
    say("\n3. Someone without the secret forges an event.")?;
    let (forger, forged) = publish(json!({ "extends": PROVIDER, "waits": [] }), "a guess")?;
    deliver(&forger, &forged)?;

    let runs = runs.load(Ordering::Relaxed);
    let expected = [Outcome::Failed, Outcome::Processed, Outcome::Duplicate, Outcome::Rejected];
    if json {
        let outcomes: Vec<_> = outcomes.iter().map(|outcome| outcome.as_str()).collect();
        output::json(json!({ "outcomes": outcomes, "handler_runs": runs }))?;
    }
    let processed = outcomes.iter().filter(|outcome| **outcome == Outcome::Processed).count();
    say(&format!(
        "\nRequests: {}. Handler runs: {runs}. Events processed: {processed}.",
        outcomes.len()
    ))?;
    Ok(if outcomes == expected { Verdict::Success } else { Verdict::Refused })
}
