//! The sender's methods that queue deliveries and read their log.

use serde::Serialize;

use super::event::random_id;
use super::machine::Machine;
use super::{Attempt, DeliveryRecord, LogFilter, Notice, PublishOptions, Sender, real_time};
use crate::ConfigError;

impl Sender {
    /// Queues an event for each active endpoint that subscribes to it. It sends nothing.
    ///
    /// # Errors
    /// As [`publish_with`](Self::publish_with).
    pub fn publish(
        &self,
        event: &str,
        data: &(impl Serialize + ?Sized),
    ) -> Result<Vec<DeliveryRecord>, ConfigError> {
        let data = serde_json::value::to_raw_value(data)
            .map_err(|error| ConfigError::new(format!("`data` is not JSON: {error}")))?;
        self.publish_with(event, &PublishOptions { data: Some(data), ..PublishOptions::default() })
    }

    /// [`publish`](Self::publish), with an id or exact bytes. The same event and id again is the same delivery again.
    ///
    /// # Errors
    /// If the profile has no such event, or the content cannot be sent. Then nothing is queued.
    pub fn publish_with(
        &self,
        event: &str,
        options: &PublishOptions,
    ) -> Result<Vec<DeliveryRecord>, ConfigError> {
        let events = vec![(event, random_id()?)];
        self.update(|machine| machine.publish(events, options, real_time()))
    }

    /// Queues the events that one occurrence raises, such as OpenEmail's `reply`, each with the same data.
    ///
    /// # Errors
    /// If the profile has no such sequence, or the options hold an id or a body. Then nothing is queued.
    pub fn publish_sequence(
        &self,
        name: &str,
        options: &PublishOptions,
    ) -> Result<Vec<DeliveryRecord>, ConfigError> {
        if options.event_id.is_some() || options.body.is_some() {
            return Err(ConfigError::new(
                "each event of a sequence has its own id and body: give `data`",
            ));
        }
        let events = self.profile.sequence(name)?.iter().map(|event| Ok((&**event, random_id()?)));
        let events = events.collect::<Result<_, ConfigError>>()?;
        self.update(|machine| machine.publish(events, options, real_time()))
    }

    /// Queues a delivery again, with the same id and body and the next attempt number.
    ///
    /// # Errors
    /// If the id is unknown, the endpoint is stopped, or the delivery is pending and not an hour overdue.
    pub fn resend(&self, id: &str) -> Result<DeliveryRecord, ConfigError> {
        self.update(|machine| machine.resend(id))
    }

    /// A delivery as it now stands.
    ///
    /// # Errors
    /// If the id is unknown, or has left the log.
    pub fn delivery(&self, id: &str) -> Result<DeliveryRecord, ConfigError> {
        self.read(|machine| machine.delivery(id))
    }

    /// The log, newest first.
    pub fn deliveries(&self, filter: &LogFilter) -> Vec<DeliveryRecord> {
        self.read(|machine| machine.deliveries(filter))
    }

    /// An endpoint's latest attempts, newest first.
    ///
    /// # Errors
    /// If the id is unknown.
    pub fn recent_attempts(
        &self,
        endpoint_id: &str,
        limit: usize,
    ) -> Result<Vec<Attempt>, ConfigError> {
        self.read(|machine| machine.recent_attempts(endpoint_id, limit))
    }

    /// The deliveries that were given up, newest first, if the profile keeps such a list.
    pub fn dead_letters(&self) -> Vec<DeliveryRecord> {
        self.read(Machine::dead_letters)
    }

    /// What the provider would have sent by e-mail, oldest first.
    pub fn notices(&self) -> Vec<Notice> {
        self.read(|machine| machine.notices.clone())
    }
}
