//! Putting repaired requests to the real verifier, within a budget.

use super::Case;
use crate::limits::{MAX_DIAGNOSIS_BYTES, MAX_DIAGNOSIS_CURVE_OPERATIONS, MAX_DIAGNOSIS_TRIALS};
use crate::request::{Request, signatures};
use crate::verify::Authentic;

/// What is left to spend.
pub(super) struct Trials {
    trials: usize,
    bytes: usize,
    curve_operations: usize,
    /// Whether a repair went untried. No later one is tried either.
    pub(super) exhausted: bool,
}

impl Trials {
    pub(super) fn new() -> Self {
        Self {
            trials: MAX_DIAGNOSIS_TRIALS,
            bytes: MAX_DIAGNOSIS_BYTES,
            curve_operations: MAX_DIAGNOSIS_CURVE_OPERATIONS,
            exhausted: false,
        }
    }

    /// Judges the signature, if the budget covers the most that this can cost.
    pub(super) fn judge(&mut self, case: Case<'_>) -> Option<Authentic> {
        if self.exhausted {
            return None;
        }
        case.read(|request| self.judge_request(&case, &request))
    }

    fn judge_request(&mut self, case: &Case<'_>, request: &Request<'_>) -> Option<Authentic> {
        let spellings = case.layout().url.most_spellings();
        let (shared, public) = case.verifier.keys().counts();
        let curve_operations = match public {
            0 if case.verifier.scheme().needs_secret() => 0,
            // A fetched key, or a chain of three certificates.
            0 => 3,
            _ => spellings * public * signatures::offered(request).map_or(1, |all| all.len()),
        };
        let passes = (spellings * shared + curve_operations).max(1);
        let size = case.body.len() + case.options.url.map_or(0, str::len) + case.headers.size();
        self.spend(size.saturating_mul(passes), curve_operations)?;
        case.verifier.authenticate(request, &case.options).ok()
    }

    /// Whether half of some limit is spent.
    pub(super) fn is_half_spent(&self) -> bool {
        self.exhausted
            || self.trials < MAX_DIAGNOSIS_TRIALS / 2
            || self.bytes < MAX_DIAGNOSIS_BYTES / 2
            || self.curve_operations < MAX_DIAGNOSIS_CURVE_OPERATIONS / 2
    }

    /// Pays for one trial, or for work that led to none.
    pub(super) fn spend(&mut self, bytes: usize, curve_operations: usize) -> Option<()> {
        self.exhausted |=
            self.trials == 0 || bytes > self.bytes || curve_operations > self.curve_operations;
        (!self.exhausted).then(|| {
            self.trials -= 1;
            self.bytes -= bytes;
            self.curve_operations -= curve_operations;
        })
    }
}
