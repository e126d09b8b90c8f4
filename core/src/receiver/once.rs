//! Running any work once for a key, outside a request: in a queue's worker, say.

use std::sync::Arc;

use super::log::{Logger, quoted};
use super::session::{Session, Step};
use super::settings::Settings;
use super::{Failure, Outcome, Response};
use crate::ConfigError;
use crate::store::{Claimed, RecordId, Store, check_key, check_scope};

/// A session that claims the key, asks for [`Step::Work`] while it renews the claim, and records the result.
/// Its response has the outcome, and the work's or the store's error, which is not logged.
///
/// # Errors
/// If the scope or the key is empty, or a duration is zero.
pub fn once(
    store: &Store,
    key: &str,
    settings: &Settings,
    logger: Logger,
) -> Result<Session, ConfigError> {
    let scope = settings.scope.as_deref().unwrap_or_default();
    check_scope(scope)?;
    check_key(key)?;
    let terms = Arc::new(settings.lease_terms(logger)?);
    let name = format!("event {} in scope {}", quoted(key), quoted(scope));
    let (store, wanted) = (store.clone(), vec![(RecordId::new(scope, key), name)]);
    Ok(Session::new(|host| async move {
        Step::Respond(match store.acquire(wanted, &terms).await.remove(0) {
            Ok(Claimed::Acquired(lease)) if !lease.start() => {
                lease.release().await;
                Response::retry_later(Outcome::InProgress, terms.lease)
            }
            Ok(Claimed::Acquired(lease)) => match host.run(Step::Work).await {
                Ok(_) => {
                    lease.complete().await;
                    Response::accepted(Outcome::Processed)
                }
                Err(failure) => {
                    lease.release().await;
                    Response::failed(failure)
                }
            },
            Ok(Claimed::Done) => Response::accepted(Outcome::Duplicate),
            Ok(Claimed::InProgress) => Response::retry_later(Outcome::InProgress, terms.lease),
            Err(error) => Response::retry_later(Outcome::Unavailable, terms.lease)
                .because(Failure::Store(error)),
        })
    }))
}
