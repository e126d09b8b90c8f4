//! `Scheme`, `Tenant` and `Verifier`.

use truehook::{ConfigError, Tenant, Verifier, VerifyOptions};
use truehook_bridge::{
    Bytes, Finding, Provider, RequestOptions, SecretInput, Session, VerifierConfig,
};

use crate::delivery::{Event, covers};
use crate::handles::{self, Handle};
use crate::headers::Packed;
use crate::session::{self, Step};
use crate::wire::{Call, Error, Outcome, answer, done, parse};

wire! { Deserialize:
    pub(crate) struct NewVerifier {
        provider: Provider,
        /// Absent if each request comes with its tenant.
        secrets: Option<Vec<SecretInput>>,
        config: VerifierConfig,
    }

    /// It comes with each request, so that the engine keeps nothing for a tenant.
    pub(crate) struct TenantInput {
        name: String,
        secrets: Vec<SecretInput>,
    }

    /// What only some requests come with.
    #[derive(Default)]
    pub(crate) struct Options {
        request: RequestOptions,
        tenant: Option<TenantInput>,
    }

    /// A request, whose body is the call's.
    pub(crate) struct Offered {
        verifier: Handle,
        headers: String,
        now: f64,
        /// `Options`, as JSON.
        options: Option<String>,
    }
}

wire! { Serialize:
    pub(crate) struct SchemeFacts {
        name: String,
        json: String,
        has_id: bool,
        signs_url: bool,
        retries: bool,
        header_names: Vec<String>,
        covers: Vec<&'static str>,
    }

    pub(crate) struct VerifierFacts {
        handle: Handle,
        /// For calls that cannot wait, if it fetches keys: a key that is due for a refresh still serves.
        without_refresh: Option<Handle>,
        provider: String,
        header_names: Vec<String>,
        covers: Vec<&'static str>,
        wraps_payload: bool,
        fetches: bool,
        tolerance: Option<u64>,
        max_body: usize,
    }
}

pub(crate) fn providers((): (), _: &Call<'_>) -> Outcome<Vec<&'static str>> {
    done(truehook::providers().collect())
}

pub(crate) fn describe_scheme(provider: Provider, _: &Call<'_>) -> Outcome<SchemeFacts> {
    let scheme = provider.scheme()?;
    done(SchemeFacts {
        name: scheme.name().to_owned(),
        json: scheme.as_json().to_owned(),
        has_id: scheme.has_id(),
        signs_url: scheme.signs_url(),
        retries: scheme.retries(),
        header_names: scheme.header_names().to_vec(),
        covers: covers(&scheme),
    })
}

pub(crate) fn new(given: NewVerifier, _: &Call<'_>) -> Outcome<VerifierFacts> {
    let scheme = given.provider.scheme()?;
    let mut config = given.config;
    // WebAssembly has no client of its own, so the facade uses the host's.
    config.has_fetch |= cfg!(target_family = "wasm") && scheme.fetches_keys();
    let secrets = given.secrets.map(|secrets| secrets.into_iter().map(Into::into).collect());
    let verifier = config.build(scheme, secrets)?;
    let scheme = verifier.scheme();
    done(VerifierFacts {
        provider: scheme.name().to_owned(),
        header_names: scheme.header_names().to_vec(),
        covers: covers(scheme),
        wraps_payload: scheme.wraps_payload(),
        fetches: scheme.fetches_keys(),
        tolerance: verifier.tolerance().map(|tolerance| tolerance.as_secs()),
        max_body: verifier.max_body(),
        without_refresh: verifier.fetches_keys().then(|| handles::keep(verifier.without_refresh())),
        handle: handles::keep(verifier),
    })
}

pub(crate) fn check_tenant(tenant: TenantInput, _: &Call<'_>) -> Outcome<()> {
    done(tenant.build().map(drop)?)
}

impl TenantInput {
    fn build(self) -> Result<Tenant, ConfigError> {
        Tenant::new(self.name, self.secrets)
    }
}

/// A request's options, ready for the core.
pub(crate) struct Request {
    pub(crate) options: RequestOptions,
    pub(crate) tenant: Option<Tenant>,
}

impl Request {
    /// `options` is [`Options`] as JSON.
    #[inline]
    pub(crate) fn read(now: f64, options: Option<&str>) -> Result<Self, Error> {
        let Options { request, tenant } = options.map(parse).transpose()?.unwrap_or_default();
        let tenant = tenant.map(TenantInput::build).transpose()?;
        Ok(Self { options: RequestOptions { now: Some(now), ..request }, tenant })
    }

    #[inline]
    fn for_verifying(&self) -> Result<VerifyOptions<'_>, Error> {
        self.options.for_verifying(self.tenant.as_ref()).map_err(Error::wrong_type)
    }
}

/// Gives the index of the secret that matched. Nothing of the request stays on this side.
///
/// # Errors
/// An answer for the facade to read: the refusal, or else a tenant's `Event`, whose scheme may be a
/// variant that the facade cannot read by later.
#[inline]
pub fn verify(
    verifier: u32,
    body: &[u8],
    headers: &str,
    now: f64,
    options: Option<&str>,
) -> Result<u32, String> {
    let verifier = handles::get::<Verifier>(verifier);
    let request = Request::read(now, options).map_err(Error::into_answer)?;
    let options = request.for_verifying().map_err(Error::into_answer)?;
    match verifier.verify_picked(body, Packed(headers).fill(verifier.picker()), options) {
        Ok(delivery) if request.tenant.is_some() => Err(answer(Ok(Event::of(&delivery)))),
        Ok(delivery) => Ok(delivery.secret_index().try_into().unwrap_or(u32::MAX)),
        Err(truehook::Error::Refused(error)) if error.needs_fetch() => {
            Err(Error::NeedsFetch.into_answer())
        }
        Err(error) => Err(Error::from(error).into_answer()),
    }
}

pub(crate) fn verify_fetching(given: Offered, call: &Call<'_>) -> Outcome<Step> {
    let request = Request::read(given.now, given.options.as_deref())?;
    let verifier = handles::get::<Verifier>(given.verifier);
    let body = Bytes::copy_from_slice(call.body);
    let headers = Packed(&given.headers).fill(verifier.picker());
    session::run(Session::verify(&verifier, body, headers, request.for_verifying()?))
}

pub(crate) fn recognise(headers: String, call: &Call<'_>) -> Outcome<Vec<&'static str>> {
    done(truehook::recognise(call.body, &Packed(&headers)))
}

pub(crate) fn diagnose(given: Offered, call: &Call<'_>) -> Outcome<Vec<Finding>> {
    let request = Request::read(given.now, given.options.as_deref())?;
    let (verifier, headers) = (handles::get::<Verifier>(given.verifier), Packed(&given.headers));
    let findings = verifier.diagnose_with(call.body, &headers, request.for_verifying()?)?;
    done(findings.iter().map(Finding::from).collect())
}
