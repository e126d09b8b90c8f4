//! Why a request was refused, or why a call was wrong.
//!
//! Messages hold no secret, no expected signature and no text from the request, so they are safe to log.

use std::fmt;

/// Why [`Verifier::verify`](crate::Verifier::verify) gave no delivery.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The request is at fault.
    #[error(transparent)]
    Refused(#[from] VerificationError),
    /// The caller is at fault: the scheme signs the URL and none was given, say.
    #[error(transparent)]
    Config(#[from] ConfigError),
}

impl Error {
    /// The code of a refusal; `None` for the caller's own mistake.
    pub fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Refused(refusal) => Some(refusal.code),
            Self::Config(_) => None,
        }
    }
}

/// A refused request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct VerificationError {
    code: ErrorCode,
    message: String,
    seconds: Option<u64>,
}

impl VerificationError {
    /// The stable reason.
    pub fn code(&self) -> ErrorCode {
        self.code
    }

    /// For a time error, the seconds between the request's timestamp and the clock.
    pub fn seconds(&self) -> Option<u64> {
        self.seconds
    }

    /// The refusal of a body over `limit` bytes, for code that stops reading at the limit.
    #[cold]
    pub fn body_too_large(limit: usize) -> Self {
        Self::new(ErrorCode::BodyTooLarge, format!("the body is over the limit of {limit} bytes"))
    }

    #[cold]
    pub(crate) fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), seconds: None }
    }

    #[cold]
    pub(crate) fn outside_window(timestamp: i64, now: i64, tolerance: u64) -> Self {
        let (code, side) = if timestamp < now {
            (ErrorCode::TimestampTooOld, "behind")
        } else {
            (ErrorCode::TimestampTooNew, "ahead of")
        };
        let seconds = timestamp.abs_diff(now);
        let message = format!(
            "the signature is authentic, but its timestamp is {seconds} s {side} the clock, \
             and the window is {tolerance} s"
        );
        Self { code, message, seconds: Some(seconds) }
    }
}

/// The reason for a refusal. Its text is the same in every language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorCode {
    /// A header that the scheme needs is absent or empty.
    MissingHeader,
    /// A header cannot be read, contradicts itself or is over a limit.
    MalformedHeader,
    /// The scheme signs or stamps inside the body, and the body lacks that part.
    MalformedBody,
    /// No signature matches any secret.
    SignatureMismatch,
    /// The request is authentic, but older than the window.
    TimestampTooOld,
    /// The request is authentic, but further in the future than the window.
    TimestampTooNew,
    /// The body is over the verifier's limit, or is a Twilio form of too many fields.
    BodyTooLarge,
}

impl ErrorCode {
    /// The code as text, such as `signature_mismatch`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::MissingHeader => "missing_header",
            Self::MalformedHeader => "malformed_header",
            Self::MalformedBody => "malformed_body",
            Self::SignatureMismatch => "signature_mismatch",
            Self::TimestampTooOld => "timestamp_too_old",
            Self::TimestampTooNew => "timestamp_too_new",
            Self::BodyTooLarge => "body_too_large",
        }
    }
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A wrong set-up: an unknown provider, an unusable secret, a mistake in a scheme.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    /// An error with this message, which must hold no secret.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}
