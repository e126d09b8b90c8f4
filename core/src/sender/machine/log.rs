//! Putting deliveries into the log, and reading it.

use std::cmp::Reverse;
use std::time::Duration;

use super::{Change, Entry, Machine, Slot};
use crate::ConfigError;
use crate::sender::destination::{Outgoing, Stamp};
use crate::sender::event::{Event, Message, TEST_EVENT};
use crate::sender::formats::whole_millis;
use crate::sender::{
    Attempt, DeliveryRecord, DeliveryStatus, EndpointStatus, LogFilter, PublishOptions,
};

/// How long past its planned attempt a pending delivery may be resent.
const OVERDUE: Duration = Duration::from_secs(3600);

impl Machine {
    /// Queues each of the events, given with a fresh id, for its subscribers; on an error, none.
    pub(in crate::sender) fn publish(
        &mut self,
        events: Vec<(&str, String)>,
        options: &PublishOptions,
        real_time: Duration,
    ) -> Result<Vec<DeliveryRecord>, ConfigError> {
        let now = self.unix_time(real_time);
        let mut occurred_at = self.counters.occurred_at;
        let mut messages = Vec::new();
        for (name, fresh_id) in events {
            self.profile.check_event(name)?;
            // No two events share a millisecond, so that receivers can order them.
            occurred_at = whole_millis::floor(now).max(occurred_at + Duration::from_millis(1));
            let mut event = Event::new(&self.profile, name, options, fresh_id, occurred_at)?;
            for (serial, slot) in self.slots.iter().filter(|(_, slot)| self.wants(slot, name)) {
                messages.push((*serial, self.address(&mut event, slot, now)?));
            }
        }
        self.counters.occurred_at = occurred_at;
        self.changed(Change::Counters);
        Ok(messages.into_iter().map(|(slot, message)| self.enqueue(slot, message)).collect())
    }

    fn wants(&self, slot: &Slot, event: &str) -> bool {
        let covers =
            |name: &String| name == event || name == "*" && self.profile.is_default_event(event);
        slot.status == EndpointStatus::Active && slot.events.iter().any(covers)
    }

    fn address(
        &self,
        event: &mut Event,
        slot: &Slot,
        now: Duration,
    ) -> Result<Message, ConfigError> {
        let destination = &slot.destination;
        let mut message = destination.message(&self.profile, event)?;
        if let Some(serial) = self.serials.get(&message.delivery_id) {
            let earlier = &self.entries[serial].message;
            event.occurred_at = earlier.occurred_at;
            message = destination.message(&self.profile, event)?;
            if (&message.event, &message.body) != (&earlier.event, &earlier.body) {
                return Err(ConfigError::new("another event was published with this `event_id`"));
            }
        }
        // A message that cannot be signed is refused now, and not at its first attempt.
        if destination.may_fail_to_sign(&message) {
            destination.request(
                &self.profile,
                &message,
                Stamp { attempt: 1, now, secret: None },
            )?;
        }
        Ok(message)
    }

    /// An event that is published again keeps its delivery, which is sent again unless it is pending.
    fn enqueue(&mut self, slot: u64, message: Message) -> DeliveryRecord {
        let now = self.now();
        if let Some(serial) = self.serials.get(&message.delivery_id).copied() {
            if self.entries[&serial].due.is_none() && !self.slots[&slot].in_flight.contains(&serial)
            {
                self.schedule(serial, now);
            }
            return self.entries[&serial].record();
        }
        self.counters.deliveries += 1;
        let serial = self.counters.deliveries;
        let destination = &self.slots[&slot].destination;
        self.serials.insert(message.delivery_id.clone(), serial);
        let entry = Entry {
            slot,
            endpoint_id: destination.id.clone(),
            message,
            secret: destination.current_secret(),
            status: DeliveryStatus::Pending,
            error: None,
            created_at: now,
            due: None,
            dead_letter: false,
            attempts: Vec::new(),
        };
        self.entries.insert(serial, entry);
        self.schedule(serial, now + self.faults.dice(serial, 1).hold());
        self.entries[&serial].record()
    }

    pub(in crate::sender) fn resend(&mut self, id: &str) -> Result<DeliveryRecord, ConfigError> {
        let serial = self.find_entry(id)?;
        let entry = &self.entries[&serial];
        let problem = match self.slots.get(&entry.slot) {
            None => "its endpoint was deleted",
            Some(slot) if slot.status != EndpointStatus::Active => "its endpoint is stopped",
            Some(slot) if slot.in_flight.contains(&serial) => "an attempt is under way",
            Some(_) if entry.due.is_some_and(|due| self.now() <= due + OVERDUE) => {
                "it is pending, and not more than an hour past its planned attempt"
            }
            Some(_) => {
                self.schedule(serial, self.now());
                return self.delivery(id);
            }
        };
        Err(ConfigError::new(format!("the delivery cannot be resent: {problem}")))
    }

    /// The request of a test event, and its delivery's id. It leaves no trace here.
    pub(in crate::sender) fn test_request(
        &self,
        endpoint_id: &str,
        fresh_id: String,
        real_time: Duration,
    ) -> Result<(Outgoing, String), ConfigError> {
        let destination = &self.slots[&self.find_slot(endpoint_id)?].destination;
        let (now, options) = (self.unix_time(real_time), PublishOptions::default());
        let event = Event::new(&self.profile, TEST_EVENT, &options, fresh_id.clone(), now)?;
        let message = event.message(&self.profile, destination.scheme(), fresh_id)?;
        let stamp = Stamp { attempt: 1, now, secret: None };
        Ok((destination.request(&self.profile, &message, stamp)?, message.delivery_id))
    }

    pub(in crate::sender) fn delivery(&self, id: &str) -> Result<DeliveryRecord, ConfigError> {
        Ok(self.entries[&self.find_entry(id)?].record())
    }

    pub(in crate::sender) fn deliveries(&self, filter: &LogFilter) -> Vec<DeliveryRecord> {
        (self.entries.values().rev())
            .filter(|entry| filter.status.is_none_or(|status| status == entry.status))
            .filter(|entry| filter.endpoint_id.as_ref().is_none_or(|id| *id == entry.endpoint_id))
            .take(filter.limit.unwrap_or(usize::MAX))
            .map(Entry::record)
            .collect()
    }

    pub(in crate::sender) fn dead_letters(&self) -> Vec<DeliveryRecord> {
        self.entries.values().rev().filter(|entry| entry.dead_letter).map(Entry::record).collect()
    }

    pub(in crate::sender) fn recent_attempts(
        &self,
        endpoint_id: &str,
        limit: usize,
    ) -> Result<Vec<Attempt>, ConfigError> {
        let slot = self.find_slot(endpoint_id)?;
        let entries = self.entries.values().filter(|entry| entry.slot == slot);
        let mut attempts: Vec<_> = entries.flat_map(|entry| &entry.attempts).rev().collect();
        attempts.sort_by_key(|attempt| Reverse(attempt.at));
        Ok(attempts.into_iter().take(limit).cloned().collect())
    }

    pub(super) fn forget_expired(&mut self) {
        let Some(oldest) = self.profile.log_retention.and_then(|kept| self.now().checked_sub(kept))
        else {
            return;
        };
        let expired: Vec<_> = (self.entries.iter())
            .take_while(|(_, entry)| entry.created_at < oldest)
            .filter(|(_, entry)| entry.due.is_none())
            .map(|(serial, entry)| (*serial, entry.message.delivery_id.clone()))
            .collect();
        for (serial, id) in expired {
            self.entries.remove(&serial);
            self.serials.remove(&id);
            self.changed(Change::Entry(serial));
        }
    }

    fn find_entry(&self, id: &str) -> Result<u64, ConfigError> {
        let found = self.serials.get(id).copied();
        found.ok_or_else(|| ConfigError::new("no delivery in the log has this id"))
    }
}

impl Entry {
    pub(in crate::sender) fn record(&self) -> DeliveryRecord {
        DeliveryRecord {
            id: self.message.delivery_id.clone(),
            endpoint_id: self.endpoint_id.clone(),
            event_id: self.message.event_id.clone(),
            wire_id: self.message.wire_id.clone(),
            event: self.message.event.clone(),
            status: self.status,
            error: self.error.clone(),
            body: self.message.body.clone(),
            created_at: self.created_at,
            next_attempt_at: self.due,
            dead_letter: self.dead_letter,
            attempts: self.attempts.clone(),
        }
    }
}
