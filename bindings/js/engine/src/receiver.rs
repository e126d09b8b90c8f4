//! `Receiver`: its settings, and the start of each request.

use std::sync::Mutex;

use serde::Deserialize;
use truehook::Verifier;
use truehook::receiver::{HandleOptions, Handling, Rules, Settings, Unread};
use truehook::store::Token;

use crate::handles::{self, Handle};
use crate::handling::Stepped;
use crate::settings::{self, duration_or};
use crate::verifier::unpack;
use crate::wire::{Fault, Progress, done};

struct Receiver {
    rules: Rules,
    #[cfg(feature = "native")]
    threaded: Option<crate::session::Threaded>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct New {
    verifier: Handle,
    /// A store that this engine opened.
    #[cfg(feature = "native")]
    store: Option<Handle>,
    has_store: bool,
    has_key: bool,
    scope: Option<String>,
    lease: Option<f64>,
    max_runtime: Option<f64>,
    retention: Option<f64>,
    verify_token: Option<String>,
    diagnose: Option<bool>,
}

impl New {
    pub(crate) fn run(self) -> Result<Progress, Fault> {
        let default = Settings::default();
        let settings = Settings {
            has_store: self.has_store,
            has_key: self.has_key,
            scope: self.scope,
            lease: duration_or("lease", self.lease, default.lease)?,
            max_runtime: duration_or("maxRuntime", self.max_runtime, default.max_runtime)?,
            retention: duration_or("retention", self.retention, default.retention)?,
            verify_token: self.verify_token,
            diagnose: self.diagnose.unwrap_or(default.diagnose),
        };
        let rules = Rules::new(Verifier::clone(&handles::get(self.verifier)), settings)?;
        done(handles::keep(Receiver {
            #[cfg(feature = "native")]
            threaded: self
                .store
                .map(|store| crate::session::Threaded::new(&rules, store))
                .transpose()?,
            rules,
        }))
    }
}

/// Verifies a request. Gives the operation that advances it, and its handle.
///
/// It is written as a list, which JavaScript builds several times as fast as an object.
#[derive(Deserialize)]
pub(crate) struct Begin {
    receiver: Handle,
    headers: String,
    /// Every header, in place of the packed ones, for a receiver that diagnoses.
    pairs: Option<Vec<(String, String)>>,
    now: f64,
    url: Option<String>,
    query: Option<String>,
    method: Option<String>,
    scope: Option<String>,
}

impl Begin {
    pub(crate) fn run(self, body: &[u8]) -> Result<Progress, Fault> {
        let receiver = handles::get::<Receiver>(self.receiver);
        let rules = &receiver.rules;
        let options = HandleOptions {
            url: self.url.as_deref(),
            query: self.query.as_deref(),
            method: self.method.as_deref(),
            now: Some(settings::now(self.now)?),
            scope: self.scope.as_deref(),
        };
        let headers = match &self.pairs {
            Some(pairs) => rules.verifier().pick(pairs),
            None => unpack(rules.verifier(), &self.headers),
        };
        #[cfg(feature = "native")]
        if let Some(threaded) = &receiver.threaded {
            return done(("advanceSession", threaded.begin(body, headers, options)));
        }
        stepped(rules.begin(body.to_vec(), headers, options, Token::random()?), body.len())
    }
}

/// As [`Begin`], for a request whose body could not be read.
#[derive(Deserialize)]
pub(crate) struct BeginUnread(Handle, WireUnread);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum WireUnread {
    TooLarge,
    Broken,
    Consumed(String),
}

impl BeginUnread {
    pub(crate) fn run(self) -> Result<Progress, Fault> {
        let why = match &self.1 {
            WireUnread::TooLarge => Unread::TooLarge,
            WireUnread::Broken => Unread::Broken,
            WireUnread::Consumed(remedy) => Unread::Consumed(remedy),
        };
        stepped(handles::get::<Receiver>(self.0).rules.unread(why), 0)
    }
}

fn stepped(handling: Handling<Vec<u8>>, body_length: usize) -> Result<Progress, Fault> {
    done(("advance", handles::keep(Stepped(Mutex::new(handling), body_length))))
}
