//! The parts of a `Delivery` that are read on first use.

use serde::{Deserialize, Serialize, Serializer};
use truehook::{Delivery, Verifier, binding};

use crate::handles::{self, Handle};
use crate::verifier::unpack;
use crate::wire::{Bytes, Fault, Progress, done};

/// The verifier, the headers and the secret's index of a verification that succeeded, and what to read.
#[derive(Deserialize)]
pub(crate) struct Read(Handle, String, usize, Part);

/// Apart, because a key can cost a hash of the body, and events a parse.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Part {
    Fields,
    Key,
    Events,
}

impl Read {
    pub(crate) fn run(self, body: &[u8]) -> Result<Progress, Fault> {
        let Self(verifier, headers, secret_index, part) = self;
        let verifier = handles::get::<Verifier>(verifier);
        let delivery = binding::dangerously_reassemble(
            &verifier,
            body,
            unpack(&verifier, &headers),
            secret_index,
        );
        match part {
            Part::Fields => done(fields(&delivery)),
            Part::Key => done(delivery.key()),
            Part::Events if !delivery.is_batch() => done(()),
            Part::Events => done(Batch(&delivery)),
        }
    }
}

/// Each event's place in the body, fields and key, written without keeping them all.
struct Batch<'a>(&'a Delivery<&'a [u8]>);

impl Serialize for Batch<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.events().map(|event| {
            let start = event.body().as_ptr().addr() - self.0.body().as_ptr().addr();
            (start, start + event.body().len(), fields(&event), event.key())
        }))
    }
}

/// The id, the event type, the timestamp, the time of the event and the attempt.
type Fields = (Option<String>, Option<String>, Option<i64>, Option<f64>, Option<u32>);

fn fields(delivery: &Delivery<&[u8]>) -> Fields {
    let (id, event_type) = (delivery.id().map(Into::into), delivery.event_type().map(Into::into));
    (id, event_type, delivery.timestamp(), delivery.occurred_at(), delivery.attempt())
}

/// A receiver's current event: the secret's index, and the parts of an event out of a batch.
#[derive(Serialize)]
pub(crate) struct Event(usize, Option<(Bytes, Fields, Option<String>)>);

impl Event {
    /// An event as long as its request is that request, whose parts the facade has.
    pub(crate) fn new(event: &Delivery<Vec<u8>>, request_length: usize) -> Self {
        let parts = || (Bytes(event.body().to_vec()), fields(&event.as_borrowed()), event.key());
        Self(event.secret_index(), (event.body().len() != request_length).then(parts))
    }
}
