//! An inbox's flow for a request: save its events, and only then answer.

use serde::{Deserialize, Serialize};

use super::events::{Event, Events, is_retried};
use super::report::{Origin, Reporter};
use super::session::Step;
use super::{Failure, Outcome, Response};
use crate::ConfigError;
use crate::store::{EventQueue, NewEvent, RecordId};
use crate::verify::Saved;

/// What is stored with an event beyond its columns. Later releases must be able to read it.
#[derive(Serialize, Deserialize)]
pub(super) struct Details {
    pub(super) delivery: Saved,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) trace: Option<String>,
}

/// Saves each event. A 2xx means that they are all on disk.
pub(super) async fn accept(mut events: Events, queue: &EventQueue, has_order_by: bool) -> Response {
    while let Some(group) = events.next_group().await {
        let (mut saving, mut rows) = (Vec::new(), Vec::new());
        for event in group {
            let entity = if has_order_by { entity(&events.reporter, &event).await } else { None };
            match row(&events.reporter.origin, &event, entity) {
                Ok(row) => {
                    saving.push(event);
                    rows.push(row);
                }
                Err(error) => {
                    events.fail("could not save", &event.delivery, Failure::Config(error))
                }
            }
        }
        // After an error these run at once, so a save that landed late would run them twice.
        let has_unretried = saving.iter().any(|event| !is_retried(&event.delivery));
        match queue.save(rows, has_unretried).await {
            Ok(are_new) => {
                for (event, is_new) in saving.iter().zip(are_new) {
                    let outcome = if is_new { Outcome::Stored } else { Outcome::Duplicate };
                    events.settle(&event.delivery, Response::accepted(outcome));
                }
            }
            Err(error) => events.store_failed("save", saving, error).await,
        }
    }
    events.into_response()
}

/// An event whose entity cannot be named is saved without one: refusing it could lose it.
async fn entity(reporter: &Reporter, event: &Event) -> Option<String> {
    reporter.host.name(Step::Order(event.delivery.clone())).await.unwrap_or_else(|failure| {
        reporter.log_failure(
            "order_by failed, so there is no order for",
            &event.delivery,
            &failure,
        );
        None
    })
}

fn row(origin: &Origin, event: &Event, entity: Option<String>) -> Result<NewEvent, ConfigError> {
    let delivery = &event.delivery;
    let details = Details { delivery: delivery.saved(), trace: origin.trace.clone() };
    let owned = |(name, value): (&[u8], &[u8])| (name.to_vec(), value.to_vec());
    Ok(NewEvent {
        // With no key, no repeat can be recognised, so each delivery is an event of its own.
        id: event
            .record
            .map_or_else(|| crate::crypto::random::bytes().map(RecordId::from_bytes), Ok)?,
        tenant: delivery.tenant().map(str::to_owned),
        key: delivery.key(),
        event_id: delivery.id().map(String::from),
        event_type: delivery.event_type().map(String::from),
        entity,
        occurred_at: delivery.occurred_at(),
        headers: delivery.headers().map(owned).collect(),
        body: delivery.request().body_without_secret(),
        details: serde_json::to_string(&details).expect("the details have only text keys"),
    })
}
