//! Verifying in one native call, and reading a delivery's values later.
//!
//! A delivery has no native half, which would cost a copy of the body and a second call to free it.
//! The host keeps the request, and hands it back when a value is first wanted.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{PoisonError, RwLock};

use truehook::binding::dangerously_reassemble;
use truehook::{ConfigError, Delivery, Verifier};

use crate::error::Result;
use crate::head::Head;
use crate::settings::{self, FfiScheme, FfiSecret};

/// uniffi counts borrowed bytes in an `i32`, and the head needs room too.
const LARGEST_BODY: usize = 1 << 30;

/// The live verifiers by number. A method call would first cross the boundary to clone its object's handle.
static VERIFIERS: RwLock<BTreeMap<i64, Verifier>> = RwLock::new(BTreeMap::new());

/// Gives the index of the secret that matched.
#[uniffi::export]
fn ffi_verify(verifier: i64, head: &[u8], body: &[u8]) -> Result<i32> {
    let verifier = VERIFIERS.read().unwrap_or_else(PoisonError::into_inner)[&verifier].clone();
    let head = Head::read(head)?;
    Ok(secret_index(&verifier.verify_with(body, &head, head.verify_options())?))
}

pub(crate) fn secret_index(delivery: &Delivery<impl AsRef<[u8]>>) -> i32 {
    delivery.secret_index().try_into().unwrap_or(i32::MAX)
}

#[derive(uniffi::Object)]
pub(crate) struct FfiVerifier {
    number: i64,
    pub(crate) inner: Verifier,
}

#[uniffi::export]
impl FfiVerifier {
    #[uniffi::constructor]
    fn new(
        scheme: &FfiScheme,
        secrets: Vec<FfiSecret>,
        tolerance: Option<f64>,
        ignore_timestamp: bool,
        max_body: Option<i64>,
    ) -> Result<Self> {
        static NEXT: AtomicI64 = AtomicI64::new(0);
        let mut inner = Verifier::new(&scheme.0, settings::secrets(secrets))?;
        if let Some(tolerance) = settings::duration("tolerance", tolerance)? {
            inner = inner.with_tolerance(tolerance);
        }
        if ignore_timestamp {
            inner = inner.dangerously_ignore_timestamp();
        }
        if let Some(max_body) = max_body {
            let max_body = usize::try_from(max_body).ok().filter(|bytes| *bytes <= LARGEST_BODY);
            let mistake = || ConfigError::new("maxBody must be between zero and 1 GiB, in bytes");
            inner = inner.with_max_body(max_body.ok_or_else(mistake)?);
        }
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        VERIFIERS.write().unwrap_or_else(PoisonError::into_inner).insert(number, inner.clone());
        Ok(Self { number, inner })
    }

    fn summary(&self) -> FfiSummary {
        let scheme = self.inner.scheme();
        let lengths = scheme.header_names().iter().map(|name| 1 << (name.len() % 64));
        FfiSummary {
            number: self.number,
            provider: scheme.name().to_owned(),
            tolerance: self.inner.tolerance().map(|tolerance| tolerance.as_secs()),
            max_body: self.inner.max_body() as u64,
            covers: scheme.covers().names().map(str::to_owned).collect(),
            name_lengths: lengths.fold(0, |all, length| all | length),
        }
    }

    /// The values of a request that `ffi_verify` has accepted.
    fn values(&self, head: &[u8], body: &[u8]) -> FfiValues {
        FfiValues::of(&self.reassemble(head, body))
    }

    /// The events of a request that `ffi_verify` has accepted, if it is a batch.
    fn batch(&self, head: &[u8], body: &[u8]) -> Option<Vec<FfiElement>> {
        let delivery = self.reassemble(head, body);
        let element = |event: Delivery<&[u8]>| FfiElement {
            body: event.body().to_vec(),
            values: FfiValues::of(&event),
        };
        delivery.is_batch().then(|| delivery.events().map(element).collect())
    }

    fn diagnose(&self, head: &[u8], body: &[u8]) -> Result<Vec<FfiFinding>> {
        let head = Head::read(head)?;
        let findings = self.inner.diagnose_with(body, &head, head.verify_options())?;
        let convert = |finding: &truehook::Finding| FfiFinding {
            cause: finding.cause().to_string(),
            proven: finding.proven(),
            message: finding.message().to_owned(),
            line: finding.to_string(),
        };
        Ok(findings.iter().map(convert).collect())
    }
}

impl FfiVerifier {
    /// The host knows the secret's index itself.
    fn reassemble<'a>(&self, head: &[u8], body: &'a [u8]) -> Delivery<&'a [u8]> {
        let head = Head::read(head).expect("verifying has read this head");
        dangerously_reassemble(&self.inner, body, self.inner.pick(&head), 0)
    }
}

impl Drop for FfiVerifier {
    fn drop(&mut self) {
        VERIFIERS.write().unwrap_or_else(PoisonError::into_inner).remove(&self.number);
    }
}

#[derive(uniffi::Record)]
struct FfiSummary {
    number: i64,
    provider: String,
    tolerance: Option<u64>,
    max_body: u64,
    covers: Vec<String>,
    /// A bit for each length, modulo 64, of a header name that the scheme reads. Others need no converting.
    name_lengths: u64,
}

#[derive(uniffi::Record)]
pub(crate) struct FfiValues {
    id: Option<String>,
    event_type: Option<String>,
    timestamp: Option<i64>,
    occurred_at: Option<f64>,
    attempt: Option<i32>,
    key: Option<String>,
}

impl FfiValues {
    pub(crate) fn of(delivery: &Delivery<impl AsRef<[u8]>>) -> Self {
        Self {
            id: delivery.id().map(String::from),
            event_type: delivery.event_type().map(String::from),
            timestamp: delivery.timestamp(),
            occurred_at: delivery.occurred_at(),
            attempt: delivery.attempt().and_then(|attempt| attempt.try_into().ok()),
            key: delivery.key(),
        }
    }
}

#[derive(uniffi::Record)]
struct FfiElement {
    body: Vec<u8>,
    values: FfiValues,
}

#[derive(uniffi::Record)]
struct FfiFinding {
    cause: String,
    proven: bool,
    message: String,
    line: String,
}
