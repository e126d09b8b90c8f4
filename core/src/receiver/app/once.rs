//! Running work once for a key, with no request.

use super::hooks::{Hooks, without_panic};
use crate::Store;
use crate::receiver::host::{self, Input, Settings, Step};
use crate::receiver::{Failure, HandlerError, Outcome};

impl Store {
    /// Runs `work` unless this key has been handled, or is being handled elsewhere. Its claim is renewed
    /// meanwhile. Gives `Processed`, `Duplicate` or `InProgress`.
    ///
    /// ```
    /// use truehook::{Outcome, Store};
    ///
    /// let store = Store::open("memory:")?;
    /// assert_eq!(store.once("billing", "invoice-7", || Ok(()))?, Outcome::Processed);
    /// assert_eq!(store.once("billing", "invoice-7", || Ok(()))?, Outcome::Duplicate);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `work` fails, which releases the key; if the store cannot be reached; or if the scope or key is empty.
    pub fn once(
        &self,
        scope: &str,
        key: &str,
        work: impl FnOnce() -> Result<(), HandlerError>,
    ) -> Result<Outcome, Failure> {
        let settings = Settings { scope: Some(scope.to_owned()), ..Settings::default() };
        let mut session =
            host::once(self, key, &settings, Hooks::default().logger).map_err(Failure::Config)?;
        let mut step = session.advance_blocking(Input::Resume);
        if matches!(step, Step::Work) {
            let result = without_panic(work);
            step =
                session.advance_blocking(result.map_or_else(Input::Failed, |()| Input::Returned));
        }
        let Step::Respond(response) = step else { unreachable!("`once` ends with its outcome") };
        response.error.map_or(Ok(response.outcome), Err)
    }
}
