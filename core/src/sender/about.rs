//! What is known of each provider, in words: for `truehook providers NAME` and docs/providers.md.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::catalogue::{self, scheme_field};
use super::describe_duration;
use super::profile::Profile;
use crate::crypto::Algorithm;
use crate::scheme::{Layout, Source, WithoutId};
use crate::{ConfigError, Scheme};

/// A handler may well take longer than this, or be down for longer than that.
const SHORT_DEADLINE: Duration = Duration::from_secs(5);
const SHORT_SCHEDULE: Duration = Duration::from_secs(3600);

const UNKNOWN: &str = "unknown";

/// The `about` part of a provider's file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct About {
    title: String,
    aliases: Vec<String>,
    /// What to pass as the secret, and where it is found.
    secret: String,
    /// The official SDKs that the differential tests run.
    pypi: Option<String>,
    npm: Option<String>,
    /// Whether a published known answer has been checked.
    vector: bool,
    /// The provider's own documentation or code that the scheme follows.
    source: Option<String>,
    third_party: Option<String>,
    /// Whether no source defines the signature in full.
    assumed: bool,
    /// Where the retries and the timeout come from.
    delivery: Option<String>,
    /// Whether the provider acts on the body of some answers, which an inbox cannot give.
    answer_matters: bool,
    notes: Option<String>,
}

/// A provider, described for people. The texts are Markdown.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProviderInfo {
    /// The name to give to a verifier.
    pub name: &'static str,
    /// The name that the provider goes by.
    pub title: String,
    /// Other names that lead to this one.
    pub aliases: Vec<String>,
    /// Labels and a word or two, for a table. Empty if the provider signs nothing.
    pub summary: Vec<(&'static str, String)>,
    /// Labels and sentences: the secret, the signature, the retries, the evidence.
    pub facts: Vec<(&'static str, String)>,
    /// Assumptions, and what a user must know.
    pub notes: Option<String>,
}

/// Every provider that has a file, in alphabetical order, with those that sign nothing.
pub fn known_providers() -> impl Iterator<Item = &'static str> {
    catalogue::names()
}

/// Describes a provider, by its name or an alias.
///
/// # Errors
/// If none has this name.
pub fn describe_provider(name: &str) -> Result<ProviderInfo, ConfigError> {
    let file = catalogue::find(name)?;
    let about: About = super::formats::read("`about`", Value::from(file.about()))?;
    let (summary, facts) = if file.signs() {
        let scheme = Scheme::provider(file.name)?;
        let profile = Profile::new(file.name.into(), &[])?;
        let provider = Provider {
            name: file.name,
            layout: scheme.layout(),
            scheme: &scheme,
            profile,
            about: &about,
        };
        (provider.summary(), provider.facts())
    } else {
        (Vec::new(), vec![("Signature", "none".to_owned())])
    };
    let About { title, aliases, notes, .. } = about;
    Ok(ProviderInfo { name: file.name, title, aliases, summary, facts, notes })
}

struct Provider<'a> {
    name: &'static str,
    scheme: &'a Scheme,
    layout: &'a Layout,
    profile: Profile,
    about: &'a About,
}

impl Provider<'_> {
    fn summary(&self) -> Vec<(&'static str, String)> {
        let signed: Vec<_> = self
            .layout
            .covers
            .names()
            .filter(|part| ["body", "timestamp"].contains(part))
            .collect();
        let signed = match signed.join(", ").replace("timestamp", "time") {
            _ if self.layout.is_token() => "nothing".to_owned(),
            _ if !self.layout.covers.body && is_jwt(self.name) => "**not the body**".to_owned(),
            _ if !self.layout.covers.body => "**some fields**".to_owned(),
            parts => parts,
        };
        let key = match self.layout.without_id {
            _ if self.scheme.has_id() => "id",
            Some(WithoutId::Digest) => "digest",
            _ => "none",
        };
        let retries = match self.schedule_length() {
            _ if !self.scheme.retries() && self.profile.max_retries() > 0 => {
                "not always".to_owned()
            }
            _ if !self.scheme.retries() => "never".to_owned(),
            length => length.map_or_else(|| "?".to_owned(), roughly),
        };
        vec![
            ("Signs", signed),
            ("Key", key.to_owned()),
            ("Retries", retries),
            ("Timeout", self.deadline().map_or_else(|| "?".to_owned(), describe_duration)),
            ("Inbox", self.inbox_reason().map_or("", |_| "yes").to_owned()),
            ("Evidence", self.evidence_level().to_owned()),
        ]
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let facts = [
            ("Secret", Some(self.about.secret.clone())),
            ("Signature", Some(signature(self.layout, self.name))),
            ("Key", Some(self.key())),
            ("Retries", self.retries()),
            (
                "Timeout",
                Some(self.deadline().map_or_else(|| UNKNOWN.to_owned(), describe_duration)),
            ),
            ("Responses", self.responses()),
            ("Inbox", self.inbox()),
            ("Evidence", Some(self.evidence())),
        ];
        facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }

    fn key(&self) -> String {
        let layout = self.layout;
        let sources: Vec<_> =
            layout.id.iter().chain(&layout.key_adds).map(|it| place(layout, it)).collect();
        let otherwise = match layout.without_id {
            Some(WithoutId::Digest) => "the event's digest",
            _ => "none, so every delivery runs",
        };
        let each = if layout.batch.is_some() { ", for each event of a batch" } else { "" };
        let digested: Vec<_> = layout.key_digest.iter().map(|it| place(layout, it)).collect();
        let mut id = sources.join(" + ");
        if !digested.is_empty() {
            id += &format!(" + the digest of {}", digested.join(" and "));
        }
        match id {
            id if id.is_empty() => [otherwise, each].concat(),
            id if layout.optional_id => format!("{id}; without that, {otherwise}"),
            id => id + each,
        }
    }

    fn schedule_length(&self) -> Option<Duration> {
        let waits = (1..=self.profile.max_retries()).filter_map(|it| self.profile.wait_after(it));
        self.profile.published.then(|| waits.sum())
    }

    fn deadline(&self) -> Option<Duration> {
        self.profile.timeout_published.then_some(self.profile.timeout)
    }

    fn retries(&self) -> Option<String> {
        let count = self.profile.max_retries();
        let schedule = match self.schedule_length() {
            None => format!("schedule {UNKNOWN}"),
            Some(_) if count == 0 => "none".to_owned(),
            Some(length) if self.profile.approximate => format!("for about {}", roughly(length)),
            Some(length) if length < Duration::from_secs(1) => format!("{count}, at once"),
            Some(length) => format!("{count}, over {}", roughly(length)),
        };
        let list = |field| {
            let statuses = scheme_field(self.name, field)?;
            let statuses: Vec<_> = statuses.as_array()?.iter().map(Value::to_string).collect();
            Some(statuses.join(", ").replace('"', ""))
        };
        let parts = [
            Some(schedule),
            (!self.scheme.retries() && count > 0).then(|| "do not count on them".to_owned()),
            list("retry_statuses").map(|statuses| format!("only after {statuses}")),
            list("final_statuses").map(|statuses| format!("not after {statuses}")),
            list("unretried_events").map(|events| format!("never for the event `{events}`")),
        ];
        sentence(parts)
    }

    fn responses(&self) -> Option<String> {
        let layout = self.layout;
        let reply = layout.answers.reply.as_ref().map(|reply| match &*reply.body {
            "" => format!("{} by default", reply.status.unwrap_or(200)),
            body => format!("`{body}` by default"),
        });
        let refusal = Some(self.scheme.refusal_status()).filter(|status| *status != 401);
        let failure = Some(self.scheme.retry_status(500)).filter(|status| *status != 500);
        let mut methods: Vec<_> =
            layout.handshakes.iter().map(|it| it.method.as_deref().unwrap_or("POST")).collect();
        methods.dedup();
        sentence([
            reply,
            layout.sends_probes.then(|| "an empty 401 to any bad signature".to_owned()),
            refusal.map(|status| format!("{status} to a wrong signature")),
            failure.map(|status| format!("{status} when the handler fails")),
            (!methods.is_empty()).then(|| format!("its handshake, by {}", methods.join(" or "))),
            layout
                .handshakes
                .iter()
                .any(|it| it.verify_token.is_some())
                .then(|| "set `verify_token`".to_owned()),
            (layout.handshakes.iter().any(|it| it.hashes_token()))
                .then(|| "set `verify_token`, and pass `url`".to_owned()),
        ])
    }

    fn inbox_reason(&self) -> Option<&'static str> {
        if !self.scheme.retries() {
            Some("a failed event may never come again")
        } else if !self.layout.unretried_events.is_empty() {
            Some("some events are sent only once")
        } else if self.schedule_length().is_some_and(|length| length < SHORT_SCHEDULE) {
            Some("its retries end within an hour")
        } else {
            self.deadline().filter(|it| *it <= SHORT_DEADLINE).map(|_| "its timeout is short")
        }
    }

    fn inbox(&self) -> Option<String> {
        sentence([
            self.inbox_reason().map(|reason| format!("use one, as {reason}")),
            self.about
                .answer_matters
                .then(|| "a request that needs a reply needs a `Receiver`".to_owned()),
        ])
    }

    fn evidence_level(&self) -> &'static str {
        let about = self.about;
        if about.assumed {
            "**assumed**"
        } else if about.pypi.is_some() || about.npm.is_some() {
            "SDK"
        } else if about.source.is_some() {
            "its own"
        } else {
            "third parties"
        }
    }

    fn evidence(&self) -> String {
        let about = self.about;
        let only = if self.evidence_level() == "third parties" { " alone" } else { "" };
        let parts = [
            about.pypi.as_ref().map(|package| format!("tested against `{package}` (PyPI)")),
            about.npm.as_ref().map(|package| format!("tested against `{package}` (npm)")),
            about.source.clone(),
            about.third_party.as_ref().map(|sources| format!("third parties{only}: {sources}")),
            about.vector.then(|| "a published example verifies".to_owned()),
            about.delivery.as_ref().map(|source| format!("delivery facts from {source}")),
        ];
        sentence(parts).unwrap_or_default()
    }
}

fn is_jwt(name: &str) -> bool {
    scheme_field(name, "jwt").is_some()
}

fn signature(layout: &Layout, name: &str) -> String {
    let mut algorithms: Vec<_> = layout.keys.iter().map(|rule| algorithm(rule.algorithm)).collect();
    algorithms.dedup();
    let (algorithms, place) = (algorithms.join(" or "), place(layout, &layout.signature.from));
    let mut text = if is_jwt(name) {
        format!("a JWT ({algorithms}) in {place}")
    } else {
        format!("{algorithms} in {place}")
    };
    match scheme_field(name, "message").as_ref().and_then(Value::as_str) {
        Some(message) if message.len() < 90 => {
            text += &format!(", over `{}`", message.replace('\n', r"\n"))
        }
        Some(_) if layout.covers.body => text += ", over the body and other values",
        Some(_) => text += ", over some fields",
        None => {}
    }
    if layout.timestamp.is_some() {
        text +=
            &format!(", with a tolerance of {}", roughly(Duration::from_secs(layout.tolerance)));
    }
    text
}

fn algorithm(algorithm: Algorithm) -> &'static str {
    match algorithm {
        Algorithm::HmacSha1 => "HMAC-SHA1",
        Algorithm::HmacSha256 => "HMAC-SHA256",
        Algorithm::HmacSha512 => "HMAC-SHA512",
        Algorithm::Sha1Suffix => "SHA-1",
        Algorithm::Sha256Suffix => "SHA-256",
        Algorithm::Ed25519 => "Ed25519",
        Algorithm::EcdsaP256 => "ECDSA P-256",
        Algorithm::EcdsaP256Sha1 => "ECDSA P-256 with SHA-1",
        Algorithm::HmacSha384 => "HMAC-SHA384",
        Algorithm::EcdsaP384 => "ECDSA P-384",
        Algorithm::EcdsaP521 => "ECDSA P-521",
        Algorithm::RsaSha1 => "RSA with SHA-1",
        Algorithm::RsaSha256 => "RSA with SHA-256",
        Algorithm::RsaSha384 => "RSA with SHA-384",
        Algorithm::RsaSha512 => "RSA with SHA-512",
        Algorithm::RsaDoubleSha256 => "RSA with SHA-256 applied twice",
        Algorithm::Token => "the secret itself",
    }
}

/// A header by its name, and a member of the body by its path after a dot.
fn place(layout: &Layout, source: &Source) -> String {
    let places = &layout.places;
    match source {
        Source::Header(slots) => format!("`{}`", places.headers.as_slice()[slots[0]]),
        Source::Json(slots)
            if places.form_name(slots[0]).is_none() && !places.paths[slots[0]].is_empty() =>
        {
            format!("`.{}`", places.paths[slots[0]].join(".").replace(".[]", "[]"))
        }
        _ => places.describe(source),
    }
}

fn sentence<const N: usize>(parts: [Option<String>; N]) -> Option<String> {
    parts.into_iter().flatten().reduce(|earlier, part| format!("{earlier}; {part}"))
}

/// In one unit.
fn roughly(duration: Duration) -> String {
    let seconds = duration.as_secs();
    let (unit, name) = match seconds {
        0..120 => (1, "s"),
        120..7200 => (60, "min"),
        7200..165_600 => (3600, "h"),
        _ => (86_400, "days"),
    };
    format!("{} {name}", (seconds + unit / 2) / unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Otherwise every retry of a dead worker's event would find it still claimed.
    #[test]
    fn a_provider_counts_as_retrying_only_if_its_retries_outlast_the_lease() {
        // The application's own app sends an Apple transaction, and decides how to retry it.
        let webhooks = crate::providers().filter(|name| *name != "apple-transaction");
        for name in webhooks.filter(|name| Scheme::provider(name).unwrap().retries()) {
            let profile = Profile::new(name.into(), &[]).unwrap();
            let waits = (1..=profile.max_retries()).filter_map(|it| profile.wait_after(it));
            assert!(waits.sum::<Duration>() > crate::store::DEFAULT_LEASE, "{name}");
        }
    }
}
