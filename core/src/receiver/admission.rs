//! From a request to a verified delivery, a handshake's answer or a refusal.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use web_time::Instant;

use super::endpoint::{Policy, Shared};
use super::log::Level;
use super::report::{Origin, Reporter};
use super::session::Session;
use super::signed_url::signed_url;
use super::{Failure, HandlerError, Outcome, Reply, Response};
use crate::text::url;
use crate::verify::handshake::{self, HandshakeAnswer};
use crate::{
    ConfigError, Delivery, Error, ErrorCode, Finding, HeaderPicker, Scheme, Tenant,
    VerificationError, Verifier, VerifyOptions,
};

/// What a receiver may need to know beyond the body and the headers.
// Not `Debug`: a query can hold the verify token.
#[derive(Clone, Copy, Default)]
pub struct HandleOptions<'a> {
    /// The endpoint's public URL, for schemes that sign it. It never comes from the request's headers.
    pub url: Option<&'a str>,
    /// The request's raw query string, without the `?`. It replaces the query of `url`, unless the
    /// provider signs the URL as it was registered.
    pub query: Option<&'a str>,
    /// The request's method, if it is not `POST`.
    pub method: Option<&'a str>,
    /// The time in Unix seconds, in place of the system clock's.
    pub now: Option<i64>,
    /// Replaces a receiver's scope.
    pub scope: Option<&'a str>,
    /// Whose request this is, for [`Verifier::per_tenant`]. With none, the request is refused.
    pub tenant: Option<&'a Tenant>,
    /// A W3C `traceparent` for the request. Reports carry it, also those of an inbox's later work.
    pub trace: Option<&'a str>,
}

impl<'a> HandleOptions<'a> {
    fn for_verifying(&self, url: Option<&'a str>) -> VerifyOptions<'a> {
        VerifyOptions { url, method: self.method, now: self.now, tenant: self.tenant }
    }
}

/// Why an adapter has no body to offer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Unread<'a> {
    /// It is over [`Verifier::max_body`].
    TooLarge,
    /// It broke off, or its transport encoding is wrong.
    Broken,
    /// The application read it first. The text says how to fix that in this framework.
    Consumed(&'a str),
}

impl Unread<'_> {
    pub(super) fn into_error(self, verifier: &Verifier) -> Error {
        match self {
            Self::TooLarge => VerificationError::body_too_large(verifier.max_body()).into(),
            Self::Broken => {
                let problem = "the body could not be read in full";
                VerificationError::new(ErrorCode::MalformedBody, problem).into()
            }
            Self::Consumed(remedy) => ConfigError::new(format!(
                "the request's body was consumed before it could be verified: {remedy}"
            ))
            .into(),
        }
    }
}

/// Why a request has no events to handle.
pub(super) enum Refusal {
    Handshake(HandshakeAnswer),
    /// With its diagnosis, if the settings ask for one.
    Invalid(Error, Vec<Finding>),
    LookupFailed(HandlerError),
}

pub(super) fn origin(shared: &Shared, options: &HandleOptions<'_>) -> Origin {
    Origin {
        scope: options.scope.or(shared.settings.scope.as_deref()).map(Arc::from),
        tenant: options.tenant.map(|tenant| tenant.name().to_owned()),
        trace: options.trace.map(str::to_owned),
        run: None,
        started: Instant::now(),
    }
}

pub(super) fn admit(
    shared: &Shared,
    verifier: &Verifier,
    body: Bytes,
    headers: HeaderPicker<'_>,
    options: &HandleOptions<'_>,
) -> Result<Delivery<Bytes>, Refusal> {
    if let Some(scope) = options.scope {
        check_own_scope(shared, scope).map_err(Error::from)?;
    }
    let verifier = verifier.for_tenant(options.tenant).map_err(Error::from)?;
    let passes =
        |url: &str| verifier.is_authentic(&body, &headers, options.for_verifying(Some(url)));
    let url = signed_url(verifier.scheme(), options, passes);
    let verify = options.for_verifying(url.as_deref());
    // Beforehand, because verifying takes the headers. A wrong call is reported by verifying.
    let diagnose = || verifier.diagnose_with(&body, &headers, verify).unwrap_or_default();
    let findings = if shared.settings.diagnose { diagnose() } else { Vec::new() };

    let handshakes = handshake::Context {
        verifier: &verifier,
        verify_token: shared.settings.verify_token.as_deref(),
        method: options.method.unwrap_or("POST"),
        query: options.query.or(options.url.map(url::query)).unwrap_or_default(),
        #[cfg(feature = "provider-keys")]
        url: options.url,
    };
    if let Some(answer) = handshakes.answer_unverified(&body, &headers)? {
        return Err(Refusal::Handshake(answer));
    }
    let delivery = verifier.verify_picked(body, headers, verify);
    let delivery = delivery.map_err(|error| Refusal::Invalid(error, findings))?;
    if let Some(answer) = handshakes.answer_verified(&delivery)? {
        return Err(Refusal::Handshake(answer));
    }
    if shared.has_store() && !shared.settings.has_key {
        delivery.check_id_header().map_err(Error::from)?;
    }
    Ok(delivery)
}

fn check_own_scope(shared: &Shared, scope: &str) -> Result<(), ConfigError> {
    match shared.policy {
        Policy::Run(None) => Ok(()),
        Policy::Run(Some(_)) => crate::store::check_scope(scope),
        Policy::Save(..) => Err(ConfigError::new(
            "an inbox has one scope, which cannot change for a request: use a tenant to separate events",
        )),
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Invalid(error, Vec::new())
    }
}

impl Refusal {
    /// A session that logs, reports and answers.
    pub(super) fn answer(self, shared: &Arc<Shared>, origin: Origin) -> Session {
        Session::answered(|host| {
            let reporter = Reporter { shared: Arc::clone(shared), host: host.clone(), origin };
            self.respond(&reporter)
        })
    }

    /// Logs and reports, and gives the response.
    pub(super) fn respond(self, reporter: &Reporter) -> Response {
        let response =
            self.log_and_respond(reporter).for_provider(reporter.shared.verifier.scheme());
        reporter.report(None, &response);
        response
    }

    fn log_and_respond(self, reporter: &Reporter) -> Response {
        let Shared { verifier, settings, refusal_lines, error_lines, .. } = &*reporter.shared;
        let name = verifier.scheme().name();
        let (response, what, findings) = match self {
            Self::Handshake(HandshakeAnswer { status, headers, body, warning, .. }) => {
                if let Some(warning) = warning {
                    reporter.log(Level::Warn, &warning, None);
                }
                return Response::new(Outcome::Handshake, Reply { status, headers, body });
            }
            Self::Invalid(Error::Refused(refusal), findings) => {
                let code = refusal.code();
                let response = response_to(code, verifier.scheme(), settings.lease);
                let verb = match response.outcome {
                    Outcome::Rejected => "rejected",
                    _ => "could not verify",
                };
                let what = format!("{verb} a request for {name} ({code})");
                (response.because(Failure::Refused(refusal)), what, findings)
            }
            Self::Invalid(Error::Config(error), _) => {
                let what = format!("could not verify a request for {name}");
                (Response::failed(Failure::Config(error)), what, Vec::new())
            }
            Self::LookupFailed(error) => {
                let response = Response::retry_later(Outcome::Unavailable, settings.lease);
                let what = format!("could not look up the tenant of a request for {name}");
                (response.because(Failure::Handler(error.into())), what, Vec::new())
            }
        };
        let (level, throttle) = if response.outcome == Outcome::Rejected {
            (Level::Warn, refusal_lines)
        } else {
            (Level::Error, error_lines)
        };
        // Anyone can cause these lines. Only a developer who asked for diagnoses gets them all.
        let note =
            if settings.diagnose { Some(String::new()) } else { throttle.admit(Instant::now()) };
        if let Some(note) = note {
            reporter.log(level, &(what + &note), response.error.as_ref());
        }
        for finding in findings {
            reporter.log(Level::Warn, &format!("diagnosis: {finding}"), None);
        }
        response
    }
}

fn response_to(code: ErrorCode, scheme: &Scheme, lease: Duration) -> Response {
    let status = match code {
        ErrorCode::KeyUnavailable => {
            let response = Response::retry_later(Outcome::Unavailable, lease);
            return Response { body: code.as_str().into(), ..response };
        }
        ErrorCode::BodyTooLarge => 413,
        ErrorCode::MissingHeader | ErrorCode::MalformedHeader | ErrorCode::MalformedBody => 400,
        ErrorCode::SignatureMismatch
        | ErrorCode::TimestampTooOld
        | ErrorCode::TimestampTooNew
        | ErrorCode::WrongRecipient => scheme.refusal_status(),
    };
    let reply = if scheme.layout().sends_probes && status != 413 {
        Reply::new(401)
    } else {
        Reply::text(status, code.as_str())
    };
    Response::new(Outcome::Rejected, reply)
}
