//! The state machine. It does no I/O: times, ids and the results of requests are passed in.

mod attempts;
mod endpoints;
mod log;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(super) use attempts::{Exchange, Failure, Flight, Twin};

use super::destination::Destination;
use super::event::Message;
use super::formats::{optional_seconds, seconds, whole_millis};
use super::profile::Profile;
use super::{Attempt, DeliveryStatus, EndpointStatus, Faults, Notice, SenderOptions};
use crate::ConfigError;

pub(super) struct Machine {
    profile: Arc<Profile>,
    faults: Faults,
    concurrency: usize,
    epoch: Option<Duration>,
    pub(super) counters: Counters,
    /// By a serial number, and so oldest first; `entries` likewise.
    pub(super) slots: BTreeMap<u64, Slot>,
    pub(super) entries: BTreeMap<u64, Entry>,
    pub(super) notices: Vec<Notice>,
    /// The serial number of each delivery's id.
    serials: HashMap<String, u64>,
    /// What has changed since the last save; `None` if nothing is saved.
    pub(super) journal: Option<BTreeSet<Change>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Counters {
    #[serde(with = "seconds")]
    pub(super) now: Duration,
    /// Of the latest event, since the Unix epoch.
    #[serde(with = "whole_millis")]
    occurred_at: Duration,
    endpoints: u64,
    deliveries: u64,
}

/// An endpoint and its queue.
#[derive(Serialize, Deserialize)]
pub(super) struct Slot {
    destination: Destination,
    events: Vec<String>,
    status: EndpointStatus,
    reason: Option<String>,
    failures: u32,
    /// When each waiting delivery is due, and its serial number.
    #[serde(skip)]
    queue: BTreeSet<(Duration, u64)>,
    #[serde(skip)]
    in_flight: BTreeSet<u64>,
}

/// A delivery.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    slot: u64,
    endpoint_id: String,
    pub(super) message: Message,
    /// The index of the endpoint's secret at the time of publishing.
    secret: usize,
    status: DeliveryStatus,
    error: Option<String>,
    #[serde(with = "seconds")]
    created_at: Duration,
    /// Stays set during an attempt, so that a sender killed then makes it again.
    #[serde(with = "optional_seconds")]
    due: Option<Duration>,
    dead_letter: bool,
    #[serde(skip)]
    pub(super) attempts: Vec<Attempt>,
}

/// Something that was added, changed or removed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Counters,
    Slot(u64),
    Entry(u64),
    Attempt(u64, usize),
    Notice(usize),
}

impl Machine {
    pub(super) fn new(profile: Arc<Profile>, options: &SenderOptions) -> Self {
        Self {
            profile,
            faults: options.faults,
            concurrency: options.concurrency.unwrap_or(1),
            epoch: options.epoch,
            counters: Counters::default(),
            slots: BTreeMap::new(),
            entries: BTreeMap::new(),
            notices: Vec::new(),
            serials: HashMap::new(),
            journal: None,
        }
    }

    /// Rebuilds what the state file leaves out.
    pub(super) fn restore(&mut self) -> Result<(), ConfigError> {
        self.slots.values_mut().try_for_each(|slot| slot.destination.restore())?;
        for (serial, entry) in &self.entries {
            self.serials.insert(entry.message.delivery_id.clone(), *serial);
            if let Some((due, slot)) = entry.due.zip(self.slots.get_mut(&entry.slot)) {
                slot.queue.insert((due, *serial));
            }
        }
        self.journal = Some(BTreeSet::new());
        Ok(())
    }

    pub(super) fn now(&self) -> Duration {
        self.counters.now
    }

    /// When an attempt can next start, unless one under way ends first.
    pub(super) fn next_due(&self) -> Option<Duration> {
        let free = self.slots.values().filter(|slot| slot.in_flight.len() < self.concurrency);
        free.filter_map(|slot| Some(slot.queue.first()?.0)).min()
    }

    /// Moves the clock towards `target`, stopping at the next attempt.
    pub(super) fn approach(&mut self, target: Duration) {
        self.set_clock(self.next_due().map_or(target, |due| due.min(target)));
    }

    pub(super) fn set_clock(&mut self, time: Duration) {
        if time > self.counters.now {
            self.counters.now = time;
            self.changed(Change::Counters);
            self.forget_expired();
        }
    }

    /// The time that requests carry, since the Unix epoch.
    fn unix_time(&self, real: Duration) -> Duration {
        self.epoch.map_or(real, |epoch| epoch + self.now())
    }

    fn changed(&mut self, change: Change) {
        if let Some(journal) = &mut self.journal {
            journal.insert(change);
        }
    }

    fn entry_mut(&mut self, serial: u64) -> &mut Entry {
        self.changed(Change::Entry(serial));
        self.entries.get_mut(&serial).expect("a serial number in use")
    }

    fn slot_mut(&mut self, serial: u64) -> &mut Slot {
        self.changed(Change::Slot(serial));
        self.slots.get_mut(&serial).expect("a serial number in use")
    }

    /// Plans a delivery's next attempt, in place of any planned before.
    fn schedule(&mut self, serial: u64, due: Duration) {
        let entry = self.entry_mut(serial);
        (entry.status, entry.dead_letter) = (DeliveryStatus::Pending, false);
        let (slot, planned) = (entry.slot, entry.due.replace(due));
        if let Some(slot) = self.slots.get_mut(&slot) {
            planned.inspect(|planned| _ = slot.queue.remove(&(*planned, serial)));
            slot.queue.insert((due, serial));
        }
    }

    /// Ends a delivery: as failed if there is an error.
    fn settle(&mut self, serial: u64, error: Option<String>) {
        let entry = self.entry_mut(serial);
        entry.status =
            if error.is_some() { DeliveryStatus::Failed } else { DeliveryStatus::Succeeded };
        (entry.error, entry.due) = (error, None);
    }
}
