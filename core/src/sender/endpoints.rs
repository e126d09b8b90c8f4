//! The sender's methods for endpoints.

use super::event::random_id;
use super::machine::Machine;
use super::{Endpoint, EndpointChanges, EndpointOptions, Sender};
use crate::{ConfigError, Secret};

impl Sender {
    /// Adds an endpoint. The result shows its secret, as only a rotation does again.
    ///
    /// # Errors
    /// If the URL, a header, an event or the secret is refused, or the profile allows no more endpoints.
    pub fn add_endpoint(
        &self,
        url: &str,
        options: &EndpointOptions,
    ) -> Result<Endpoint, ConfigError> {
        let (url, id) = (self.transport.check_url(url)?, random_id()?);
        self.update(|machine| machine.add_endpoint(id, url, options))
    }

    /// Changes an endpoint's URL, subscription or custom headers.
    ///
    /// # Errors
    /// If the id is unknown or a change is refused. Then none is made.
    pub fn update_endpoint(
        &self,
        id: &str,
        changes: EndpointChanges,
    ) -> Result<Endpoint, ConfigError> {
        let url = changes.url.as_deref().map(|url| self.transport.check_url(url)).transpose()?;
        let changes = EndpointChanges { url: url.map(str::to_owned), ..changes };
        self.update(|machine| machine.update_endpoint(id, changes))
    }

    /// Removes an endpoint. Its pending deliveries fail, and its log stays.
    ///
    /// # Errors
    /// If the id is unknown.
    pub fn delete_endpoint(&self, id: &str) -> Result<(), ConfigError> {
        self.update(|machine| machine.delete_endpoint(id))
    }

    /// Signs from now on with `secret`, or else the endpoint's `next_secret`, or else a new one.
    ///
    /// # Errors
    /// If the id is unknown, the secret is unusable or the endpoint has no scheme.
    pub fn rotate_secret(&self, id: &str, secret: Option<Secret>) -> Result<Endpoint, ConfigError> {
        self.update(|machine| machine.rotate_secret(id, secret.as_ref()))
    }

    /// Stops an endpoint by hand. Its pending deliveries fail, and new events pass it by.
    ///
    /// # Errors
    /// If the id is unknown.
    pub fn pause(&self, id: &str) -> Result<Endpoint, ConfigError> {
        self.update(|machine| machine.pause(id))
    }

    /// Switches a stopped endpoint back on, for new events, and counts its failures afresh.
    ///
    /// # Errors
    /// If the id is unknown.
    pub fn resume(&self, id: &str) -> Result<Endpoint, ConfigError> {
        self.update(|machine| machine.resume(id))
    }

    /// An endpoint as it now stands.
    ///
    /// # Errors
    /// If the id is unknown.
    pub fn endpoint(&self, id: &str) -> Result<Endpoint, ConfigError> {
        self.read(|machine| machine.endpoint(id))
    }

    /// Every endpoint, oldest first.
    pub fn endpoints(&self) -> Vec<Endpoint> {
        self.read(Machine::endpoints)
    }
}
