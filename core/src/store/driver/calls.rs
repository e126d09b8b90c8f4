//! Callers that wait for answers, each until its deadline.

use std::collections::BTreeMap;

use web_time::Instant;

use super::Effects;
use crate::store::StoreError;

/// Takes a call's results, in the order of its requests.
pub(crate) type Reply<T> = Box<dyn FnOnce(Vec<Result<T, StoreError>>) + Send>;

/// Where one result goes.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    call: u64,
    index: usize,
}

/// All calls in one list have the same timeout, so the oldest expires first.
pub(crate) struct Calls<T> {
    open: BTreeMap<u64, Call<T>>,
    /// Those that no longer expire.
    kept: BTreeMap<u64, Call<T>>,
    serial: u64,
}

struct Call<T> {
    deadline: Instant,
    results: Vec<Option<Result<T, StoreError>>>,
    missing: usize,
    reply: Reply<T>,
}

impl<T> Default for Calls<T> {
    fn default() -> Self {
        Self { open: BTreeMap::new(), kept: BTreeMap::new(), serial: 0 }
    }
}

impl<T: Send + 'static> Calls<T> {
    /// Starts a call that waits for `count` results, which is at least one.
    pub(crate) fn open(
        &mut self,
        count: usize,
        deadline: Instant,
        reply: Reply<T>,
    ) -> impl Iterator<Item = Slot> + use<T> {
        self.serial += 1;
        let (call, results) = (self.serial, (0..count).map(|_| None).collect());
        self.open.insert(call, Call { deadline, results, missing: count, reply });
        (0..count).map(move |index| Slot { call, index })
    }

    pub(crate) fn is_waiting(&self, slot: Slot) -> bool {
        self.open.contains_key(&slot.call) || self.kept.contains_key(&slot.call)
    }

    /// Lets a call wait past its deadline, until each of its slots is filled.
    pub(crate) fn keep(&mut self, slot: Slot) {
        self.kept.extend(self.open.remove_entry(&slot.call));
    }

    /// Does nothing if the call has expired.
    pub(crate) fn fill(
        &mut self,
        slot: Slot,
        result: Result<T, StoreError>,
        effects: &mut Effects,
    ) {
        let calls =
            if self.kept.contains_key(&slot.call) { &mut self.kept } else { &mut self.open };
        let Some(call) = calls.get_mut(&slot.call) else { return };
        call.results[slot.index] = Some(result);
        call.missing -= 1;
        if call.missing == 0
            && let Some(call) = calls.remove(&slot.call)
        {
            effects.reply(move || (call.reply)(call.results.into_iter().flatten().collect()));
        }
    }

    pub(crate) fn expire(&mut self, now: Instant, error: &StoreError, effects: &mut Effects) {
        while let Some(oldest) = self.open.first_entry().filter(|it| it.get().deadline <= now) {
            let (call, error) = (oldest.remove(), error.clone());
            let results = call.results.into_iter();
            let results = results.map(move |result| result.unwrap_or_else(|| Err(error.clone())));
            effects.reply(move || (call.reply)(results.collect()));
        }
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.open.first_key_value().map(|(_, call)| call.deadline)
    }
}
