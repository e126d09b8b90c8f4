//! What an inbox keeps, as applications see it.

use std::str::FromStr;

use crate::ConfigError;
use crate::error::named_enum;
use crate::store::RecordId;

named_enum! {
    /// Where a stored event stands.
    pub enum EventState {
        /// Waiting for its first run, or for a retry.
        Pending = "pending",
        /// A worker holds it.
        Running = "running",
        /// Handled. It is removed after `retention`.
        Done = "done",
        /// Out of retries. It stays until it is replayed or purged.
        Failed = "failed",
    }
}

impl FromStr for EventState {
    type Err = ConfigError;

    fn from_str(text: &str) -> Result<Self, ConfigError> {
        let state = Self::ALL.iter().copied().find(|state| state.as_str() == text);
        state.ok_or_else(|| {
            let problem = format!("state must be pending, running, done or failed, not {text:?}");
            ConfigError::new(problem).with_setting("state")
        })
    }
}

/// An event to save.
#[derive(Clone, Debug)]
pub struct NewEvent {
    /// An event with the same id is a duplicate.
    pub id: RecordId,
    /// The tenant that it was sent to.
    pub tenant: Option<String>,
    /// The key that `id` was made from.
    pub key: Option<String>,
    /// The provider's id for it.
    pub event_id: Option<String>,
    /// The provider's type for it.
    pub event_type: Option<String>,
    /// Events of one entity, scope and tenant run one at a time, in order.
    pub entity: Option<String>,
    /// Its place in that order, in Unix seconds. By default, the time of arrival.
    pub occurred_at: Option<f64>,
    /// Without credentials.
    pub headers: Vec<(Vec<u8>, Vec<u8>)>,
    /// As it was sent.
    pub body: Vec<u8>,
    /// Whatever else is needed to run it.
    pub details: String,
}

/// An event in an inbox. Times are Unix seconds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredEvent {
    /// Unique in the store, and higher for a later arrival. [`EventFilter::number`] selects by it.
    pub number: u64,
    /// The scope of the inbox that accepted it.
    pub scope: String,
    /// The provider's name.
    pub provider: String,
    /// The tenant that it was sent to.
    pub tenant: Option<String>,
    /// The provider's id for it.
    pub id: Option<String>,
    /// The provider's type for it.
    pub event_type: Option<String>,
    /// Where it stands.
    pub state: EventState,
    /// How many times it has been run, counting a run under way.
    pub attempts: u32,
    /// Why its last run failed. `None` once it is done.
    pub error: Option<String>,
    /// When it was saved.
    pub received_at: f64,
    /// When a pending event may next run.
    pub due_at: Option<f64>,
    /// Its runs, oldest first.
    pub history: Vec<EventAttempt>,
    /// Without credentials. Empty with [`EventFilter::without_bodies`].
    pub headers: Vec<(Vec<u8>, Vec<u8>)>,
    /// As it was sent. Empty with [`EventFilter::without_bodies`].
    pub body: Vec<u8>,
    /// What else is needed to run it, as JSON. Empty with [`EventFilter::without_bodies`].
    pub details: String,
}

/// One run of an event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EventAttempt {
    /// In Unix seconds.
    pub started_at: f64,
    /// In seconds. `None` if it is under way, or its worker died.
    pub duration: Option<f64>,
    /// Why it failed.
    pub error: Option<String>,
}

/// Selects the events that match every field that is set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EventFilter {
    /// The scope of the inbox that accepted them.
    pub scope: Option<String>,
    /// The provider's name.
    pub provider: Option<String>,
    /// The tenant's name.
    pub tenant: Option<String>,
    /// Where they stand.
    pub state: Option<EventState>,
    /// The provider's type, exactly.
    pub event_type: Option<String>,
    /// The provider's id.
    pub id: Option<String>,
    /// One event's [`number`](StoredEvent::number).
    pub number: Option<u64>,
    /// Those with a lower number: the next page of a list.
    pub before: Option<u64>,
    /// Received at or after this time, in Unix seconds.
    pub since: Option<f64>,
    /// Received before this time, in Unix seconds.
    pub until: Option<f64>,
    /// Part of the id, the type, the tenant, the error or the body, in the same letter case.
    pub text: Option<String>,
    /// At most this many, newest first. A list holds 100 by default; other calls take all.
    pub limit: Option<u64>,
    /// Leaves bodies and headers out of a list.
    pub without_bodies: bool,
}

impl EventFilter {
    /// Whether it matches every event of an inbox, whose scope and provider are fixed.
    pub(crate) fn selects_all(&self) -> bool {
        let text = self.text.clone().filter(|text| !text.is_empty());
        Self { scope: None, provider: None, without_bodies: false, text, ..self.clone() }
            == Self::default()
    }
}

/// How many events there are.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "one count for each state")]
pub struct EventStats {
    pub pending: u64,
    pub running: u64,
    pub done: u64,
    pub failed: u64,
    /// By time of arrival, oldest first. Periods with no event are left out.
    pub buckets: Vec<EventBucket>,
}

/// The events that arrived in one period.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EventBucket {
    /// In Unix seconds: a multiple of the period's length.
    pub start: f64,
    /// How many arrived.
    pub arrivals: u64,
    /// How many of those failed on their last run, whether or not they will be retried.
    pub failures: u64,
}
