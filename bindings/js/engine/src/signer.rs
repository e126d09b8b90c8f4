//! `Signer`, and keys for tests.

use serde::Deserialize;
use truehook::{SignOptions, Signer};

use crate::handles::{self, Handle};
use crate::settings::{self, Provider, Secret};
use crate::wire::{Bytes, Fault, Progress, done};

#[derive(Deserialize)]
pub(crate) struct New(Provider, Vec<Secret>);

impl New {
    pub(crate) fn run(self) -> Result<Progress, Fault> {
        let signer = Signer::new(self.0.scheme()?, self.1)?;
        let scheme = signer.scheme().clone();
        done((handles::keep(signer), scheme.name()))
    }
}

/// Written as a list.
#[derive(Deserialize)]
pub(crate) struct Sign {
    signer: Handle,
    id: Option<String>,
    event_type: Option<String>,
    url: Option<String>,
    method: Option<String>,
    now: f64,
    headers: Vec<(String, String)>,
}

impl Sign {
    pub(crate) fn run(self, body: &[u8]) -> Result<Progress, Fault> {
        let options = SignOptions {
            id: self.id.as_deref(),
            event_type: self.event_type.as_deref(),
            url: self.url.as_deref(),
            method: self.method.as_deref(),
            now: Some(settings::now(self.now)?),
            headers: &self.headers,
            attempt: None,
        };
        let signed = handles::get::<Signer>(self.signer).sign_with(body, options)?;
        let changed_body = (signed.body != body).then_some(Bytes(signed.body));
        done((changed_body, &signed.headers, &signed.url))
    }
}

/// The provider, and whether to make a key pair.
#[derive(Deserialize)]
pub(crate) struct GenerateKeys(Provider, bool);

impl GenerateKeys {
    pub(crate) fn run(self) -> Result<Progress, Fault> {
        let keys = truehook::generate_keys(self.0.scheme()?, self.1)?;
        done((&keys.signing, &keys.verifying))
    }
}
