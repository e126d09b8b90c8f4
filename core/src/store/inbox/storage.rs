//! What a database does for an inbox. It carries requests out, and decides nothing.
//!
//! Each request is one transaction, and may be repeated after a lost answer. Times are Unix milliseconds on
//! the database's clock. No text holds a NUL, and none but `envelope` and `history` is long.
//!
//! A row has the fields of [`NewRow`] and [`Row`], and also `tries` and `token`. Its `due_at` is when a pending
//! event may run, when a running event's lease ends, and when a done event is removed.
//!
//! **Entities.** A row is *ready* if it is running, or is pending and either has no entity or is its entity's
//! next. An entity has a next event only while none of its events is running: the pending one that is first
//! by `occurred_at` and then `number`, due or not. This holds after every request, and only ready rows should
//! be in the index that [`Take`] reads, so that a stuck entity's backlog costs nothing.

use std::sync::Arc;
use std::time::Duration;

use super::EventState;
use crate::store::{RecordId, Token};

pub(crate) enum InboxRequest {
    /// Adds pending rows, due now, and commits them to disk. Their ids are distinct, and they are in order of
    /// arrival. A row with the same id is kept instead, unless it is done and past its `due_at`.
    ///
    /// An id with a done record is left out: a receiver handled it before the application switched to an inbox.
    Save(Vec<NewRow>),
    Work(Work),
    /// The selected rows, highest `number` first.
    List {
        selection: Selection,
        with_content: bool,
    },
    /// Makes the selected rows that are not running pending and due now, with `tries` at 0.
    Replay(Selection),
    /// Removes the selected rows that are not running.
    Purge(Selection),
    /// Counts the selected rows, without `limit`, by state and by `received_at / bucket`.
    Count {
        selection: Selection,
        bucket: i64,
    },
}

pub(crate) enum InboxResponse {
    /// The ids of the rows that were added, in any order.
    Saved(Vec<RecordId>),
    Worked(Worked),
    Listed(Vec<Row>),
    /// The `number` of each row that was replayed or purged. `limit` counts those rows, highest first.
    Changed(Vec<i64>),
    Counted(Vec<Count>),
}

pub(crate) struct NewRow {
    pub(crate) id: RecordId,
    pub(crate) scope: Arc<str>,
    pub(crate) provider: Arc<str>,
    pub(crate) tenant: Option<String>,
    pub(crate) event_id: Option<String>,
    pub(crate) event_type: Option<String>,
    pub(crate) entity: Option<RecordId>,
    /// `None` stands for now.
    pub(crate) occurred_at: Option<i64>,
    pub(crate) content: Content,
}

/// The part of a row that never changes.
#[derive(Clone, Default)]
pub(crate) struct Content {
    pub(crate) envelope: String,
    pub(crate) body: Vec<u8>,
}

/// One worker process's turn. The parts are done in this order, and any of them may be empty.
pub(crate) struct Work {
    pub(crate) finish: Vec<Finish>,
    /// Each row that is running under its token gets a new lease, even if the old one has ended.
    pub(crate) renew: Vec<(RecordId, Token)>,
    pub(crate) lease: Duration,
    pub(crate) take: Option<Take>,
    /// Removes up to this many done rows, of any scope, that are past their `due_at`.
    pub(crate) sweep: u32,
}

/// Changes a row if it is running under this token. The row keeps the token.
#[derive(Clone)]
pub(crate) struct Finish {
    pub(crate) id: RecordId,
    pub(crate) token: Token,
    pub(crate) state: EventState,
    /// `due_at` becomes now plus this.
    pub(crate) delay: Duration,
    /// If false, `attempts` and `tries` go back by 1.
    pub(crate) has_run: bool,
    /// A done row's error becomes NULL. Otherwise `None` leaves the error as it is.
    pub(crate) error: Option<String>,
    /// Appended to `history`.
    pub(crate) note: String,
}

/// Takes up to `limit` ready rows that are due, earliest `due_at` first and then lowest `number`.
///
/// Each becomes running under `token` with a new lease. Its `attempts` and `tries` go up by 1, and a line feed
/// and the time are appended to its `history`.
///
/// A take that is repeated after a lost answer gives its earlier rows first, and counts their run once.
pub(crate) struct Take {
    pub(crate) scope: Arc<str>,
    pub(crate) provider: Arc<str>,
    pub(crate) token: Token,
    pub(crate) limit: u32,
}

#[derive(Default)]
pub(crate) struct Worked {
    /// The tokens and ids in `finish` and `renew` whose row is gone or has another token.
    pub(crate) lost: Vec<(RecordId, Token)>,
    pub(crate) taken: Vec<Taken>,
    /// If fewer than `limit` were taken: how long until the next of this scope's and provider's ready rows is due.
    pub(crate) next_due: Option<Duration>,
    pub(crate) swept: u32,
}

pub(crate) struct Taken {
    pub(crate) id: RecordId,
    pub(crate) event_id: Option<String>,
    pub(crate) event_type: Option<String>,
    /// All runs, with this one.
    pub(crate) attempts: u32,
    /// Runs since the last replay, with this one.
    pub(crate) tries: u32,
    /// Whether it was running under another token, whose lease had ended.
    pub(crate) has_lapsed: bool,
    pub(crate) content: Content,
}

/// Each field that is set must match.
#[derive(Clone)]
pub(crate) struct Selection {
    pub(crate) scope: Option<String>,
    pub(crate) provider: Option<String>,
    pub(crate) tenant: Option<String>,
    pub(crate) state: Option<EventState>,
    pub(crate) event_type: Option<String>,
    pub(crate) event_id: Option<String>,
    pub(crate) number: Option<i64>,
    /// `number < before`
    pub(crate) before: Option<i64>,
    /// `received_at >= since`
    pub(crate) since: Option<i64>,
    /// `received_at < until`
    pub(crate) until: Option<i64>,
    /// Plain text that `event_id`, `event_type`, `tenant`, `error` or the body's bytes contain.
    pub(crate) text: Option<String>,
    pub(crate) limit: i64,
}

#[derive(Clone)]
pub(crate) struct Row {
    /// Rises with each row that is added.
    pub(crate) number: i64,
    pub(crate) scope: String,
    pub(crate) provider: String,
    pub(crate) tenant: Option<String>,
    pub(crate) event_id: Option<String>,
    pub(crate) event_type: Option<String>,
    pub(crate) state: EventState,
    pub(crate) attempts: u32,
    pub(crate) error: Option<String>,
    pub(crate) received_at: i64,
    pub(crate) due_at: i64,
    /// Starts empty.
    pub(crate) history: String,
    pub(crate) content: Option<Content>,
}

/// One group of rows, in any order.
pub(crate) struct Count {
    pub(crate) state: EventState,
    /// `received_at / bucket`, rounded down.
    pub(crate) bucket: i64,
    pub(crate) rows: i64,
    pub(crate) with_error: i64,
}
