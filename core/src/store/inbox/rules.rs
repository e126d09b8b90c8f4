//! What happens to an event after a run.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::storage::{Finish, Taken};
use super::{EventState, format};
use crate::store::{LeaseWarning, RecordId, Token};

/// The default waits before each retry, in seconds. They add up to about three days.
const DEFAULT_WAITS: [u64; 13] = {
    let (minute, hour) = (60, 3600);
    [
        5,
        30,
        2 * minute,
        10 * minute,
        30 * minute,
        hour,
        2 * hour,
        4 * hour,
        8 * hour,
        8 * hour,
        16 * hour,
        16 * hour,
        16 * hour,
    ]
};

/// How an inbox holds, retries and remembers its events.
#[derive(Clone)]
pub struct QueueTerms {
    /// How long a running event outlives its worker.
    pub lease: Duration,
    /// How long a lease is renewed, and how long recording a result is tried.
    pub max_runtime: Duration,
    /// How long a done event is kept.
    pub retention: Duration,
    /// The wait before each retry. By default they grow from seconds to hours, over about three days.
    pub retries: Option<Vec<Duration>>,
    /// See [`LeaseTerms::warn`](crate::store::LeaseTerms::warn).
    pub warn: Arc<dyn Fn(LeaseWarning) + Send + Sync>,
}

/// What becomes of an event after a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finished {
    /// It was handled.
    Done,
    /// It runs again after this wait.
    Retry(Duration),
    /// It is out of retries.
    Failed,
}

/// One take of one event.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub(crate) id: RecordId,
    pub(crate) token: Token,
    /// Its place among the runs since the last replay, from 1.
    pub(crate) tries: u32,
}

impl QueueTerms {
    pub(super) fn after_run(
        &self,
        run: Run,
        duration: Duration,
        result: Result<(), String>,
    ) -> (Finished, Finish) {
        let error = result.err().map(|error| format::error(&error));
        let finished = if error.is_none() { Finished::Done } else { self.after_failure(run) };
        let note = format::note(duration, error.clone());
        (finished, Finish { has_run: true, error, note, ..self.finish(run, finished) })
    }

    /// A run whose worker died has failed too. Its lease counts towards the wait. The jitter in longer waits
    /// parts an event that kills workers from the events that died with it.
    ///
    /// `None` if the event may run now.
    pub(crate) fn after_lapse(&self, taken: &Taken, run: Run) -> Option<Finish> {
        if !taken.has_lapsed {
            return None;
        }
        let finished = match self.after_failure(Run { tries: run.tries.saturating_sub(1), ..run }) {
            Finished::Retry(wait) if wait <= self.lease => return None,
            Finished::Retry(wait) => Finished::Retry(wait - self.lease),
            failed => failed,
        };
        Some(Finish { error: Some(format::LAPSED.to_owned()), ..self.finish(run, finished) })
    }

    /// Gives back an event that nobody started.
    pub(crate) fn unstarted(&self, run: Run) -> Finish {
        self.finish(run, Finished::Retry(Duration::ZERO))
    }

    fn after_failure(&self, run: Run) -> Finished {
        let index = run.tries.saturating_sub(1) as usize;
        // From 80% to 120%, so that events that failed together do not return together.
        let random = run.id.as_bytes()[0] ^ run.token.as_bytes()[0];
        let jitter = 0.8 + 0.4 * f64::from(random) / 255.0;
        let wait = match &self.retries {
            Some(waits) => waits.get(index).copied(),
            None => DEFAULT_WAITS.get(index).map(|it| Duration::from_secs(*it).mul_f64(jitter)),
        };
        wait.map_or(Finished::Failed, Finished::Retry)
    }

    fn finish(&self, Run { id, token, .. }: Run, finished: Finished) -> Finish {
        let (state, delay) = match finished {
            Finished::Done => (EventState::Done, self.retention),
            Finished::Retry(wait) => (EventState::Pending, wait.min(crate::store::CENTURY)),
            Finished::Failed => (EventState::Failed, Duration::ZERO),
        };
        let note = format::NOT_RUN.to_owned();
        Finish { id, token, state, delay, has_run: false, error: None, note }
    }
}

impl fmt::Debug for QueueTerms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueueTerms").field("retries", &self.retries).finish_non_exhaustive()
    }
}
