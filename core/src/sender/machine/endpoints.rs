//! Adding, changing and stopping endpoints.

use std::collections::BTreeSet;
use std::mem;

use super::{Change, Machine, Slot};
use crate::sender::destination::Destination;
use crate::sender::{Endpoint, EndpointChanges, EndpointOptions, EndpointStatus, Notice, headers};
use crate::{ConfigError, Secret};

/// BeepClock's wording.
const STOPPED: &str = "Webhook is disabled or deleted.";

impl Machine {
    /// The URL has passed the address rules.
    pub(in crate::sender) fn add_endpoint(
        &mut self,
        id: String,
        url: &str,
        options: &EndpointOptions,
    ) -> Result<Endpoint, ConfigError> {
        if let Some(limit) = self.profile.max_endpoints.filter(|limit| self.slots.len() >= *limit) {
            let provider = self.profile.title();
            return Err(ConfigError::new(format!("{provider} allows at most {limit} endpoints")));
        }
        let (destination, secret) = Destination::new(&self.profile, id, url, options)?;
        if self.faults.rotate_secret > 0.0 && !destination.has_next_secret() {
            return Err(ConfigError::new(
                "`faults.rotate_secret` needs each endpoint's `next_secret`, to rotate to",
            ));
        }
        let slot = Slot {
            destination,
            events: self.subscription(options.events.as_deref().unwrap_or_default())?,
            status: EndpointStatus::Active,
            reason: None,
            failures: 0,
            queue: BTreeSet::new(),
            in_flight: BTreeSet::new(),
        };
        let endpoint = Endpoint { secret, ..slot.record() };
        self.counters.endpoints += 1;
        self.slots.insert(self.counters.endpoints, slot);
        self.changed(Change::Slot(self.counters.endpoints));
        self.changed(Change::Counters);
        Ok(endpoint)
    }

    /// A new URL has passed the address rules.
    pub(in crate::sender) fn update_endpoint(
        &mut self,
        id: &str,
        changes: EndpointChanges,
    ) -> Result<Endpoint, ConfigError> {
        let serial = self.find_slot(id)?;
        let events = changes.events.map(|events| self.subscription(&events)).transpose()?;
        if let Some(custom) = &changes.headers {
            headers::check_custom(custom, &self.profile, self.slots[&serial].destination.scheme())?;
        }
        let slot = self.slot_mut(serial);
        let Destination { url, headers, .. } = &mut slot.destination;
        *url = changes.url.unwrap_or_else(|| mem::take(url));
        *headers = changes.headers.unwrap_or_else(|| mem::take(headers));
        slot.events = events.unwrap_or_else(|| mem::take(&mut slot.events));
        Ok(slot.record())
    }

    pub(in crate::sender) fn delete_endpoint(&mut self, id: &str) -> Result<(), ConfigError> {
        self.pause(id)?;
        self.slots.remove(&self.find_slot(id)?);
        Ok(())
    }

    pub(in crate::sender) fn rotate_secret(
        &mut self,
        id: &str,
        secret: Option<&Secret>,
    ) -> Result<Endpoint, ConfigError> {
        let slot = self.slot_mut(self.find_slot(id)?);
        Ok(Endpoint { secret: slot.destination.rotate(secret)?, ..slot.record() })
    }

    pub(in crate::sender) fn pause(&mut self, id: &str) -> Result<Endpoint, ConfigError> {
        self.stop(self.find_slot(id)?, EndpointStatus::Paused, "paused by hand".to_owned());
        self.endpoint(id)
    }

    pub(in crate::sender) fn resume(&mut self, id: &str) -> Result<Endpoint, ConfigError> {
        let slot = self.slot_mut(self.find_slot(id)?);
        if slot.status != EndpointStatus::Active {
            (slot.status, slot.reason, slot.failures) = (EndpointStatus::Active, None, 0);
        }
        Ok(slot.record())
    }

    pub(in crate::sender) fn endpoint(&self, id: &str) -> Result<Endpoint, ConfigError> {
        Ok(self.slots[&self.find_slot(id)?].record())
    }

    pub(in crate::sender) fn endpoints(&self) -> Vec<Endpoint> {
        self.slots.values().map(Slot::record).collect()
    }

    pub(super) fn disable(&mut self, serial: u64, reason: String, last_result: String) {
        let Destination { id, url, .. } = &self.slots[&serial].destination;
        let link = format!("truehook://endpoints/{id}");
        let message = format!(
            "The endpoint {url} was switched off: {reason}. The last attempt's result: {last_result}. \
             Nothing is queued while it is off. Switch it back on at {link}"
        );
        let (at, endpoint_id) = (self.now(), id.clone());
        self.changed(Change::Notice(self.notices.len()));
        self.stop(serial, EndpointStatus::Disabled, reason.clone());
        self.notices.push(Notice { at, endpoint_id, reason, last_result, link, message });
    }

    fn stop(&mut self, serial: u64, status: EndpointStatus, reason: String) {
        let slot = self.slot_mut(serial);
        (slot.status, slot.reason) = (status, Some(reason));
        let waiting = mem::take(&mut slot.queue).into_iter().map(|(_, delivery)| delivery);
        for delivery in waiting.chain(slot.in_flight.clone()) {
            // An attempt can outlast an earlier stop, and its delivery's time in the log.
            if self.entries.contains_key(&delivery) {
                self.settle(delivery, Some(STOPPED.to_owned()));
            }
        }
    }

    pub(super) fn find_slot(&self, id: &str) -> Result<u64, ConfigError> {
        let found = self.slots.iter().find(|(_, slot)| slot.destination.id == id);
        found.map(|(serial, _)| *serial).ok_or_else(|| ConfigError::new("no endpoint has this id"))
    }

    fn subscription(&self, events: &[String]) -> Result<Vec<String>, ConfigError> {
        let mut named = events.iter().filter(|event| *event != "*");
        named.try_for_each(|event| self.profile.check_event(event))?;
        Ok(if events.is_empty() { vec!["*".to_owned()] } else { events.to_vec() })
    }
}

impl Slot {
    fn record(&self) -> Endpoint {
        Endpoint {
            id: self.destination.id.clone(),
            url: self.destination.url.clone(),
            events: self.events.clone(),
            header_names: self.destination.headers.keys().cloned().collect(),
            status: self.status,
            reason: self.reason.clone(),
            consecutive_failures: self.failures,
            secret: None,
        }
    }
}
