//! Claims and completions.

use rusqlite::{Connection, params};

use super::execute;
use crate::store::milliseconds;
use crate::store::stored::Sweeper;
use crate::store::{Action, Answer, ClaimState, Operation, StoreError, Token};

// In each statement ?1 is the id, ?2 the time in Unix milliseconds and ?3 the token.
const WRITE: &str = "
    INSERT INTO truehook_records VALUES (?1, ?3, ?4, ?2 + ?5)
    ON CONFLICT (id) DO UPDATE SET token = ?3, done = ?4, expires_at = ?2 + ?5
    WHERE expires_at <= ?2 OR (token = ?3 AND (?4 OR NOT done))";
const IS_DONE: &str = "SELECT 1 FROM truehook_records WHERE id = ?1 AND done";
const RELEASE: &str =
    "DELETE FROM truehook_records WHERE id = ?1 AND expires_at > ?2 AND token = ?3 AND NOT done";
const FORGET: &str = "DELETE FROM truehook_records WHERE id = ?1 AND expires_at > ?2";
const SWEEP: &str = "
    DELETE FROM truehook_records
    WHERE id IN (SELECT id FROM truehook_records WHERE expires_at <= ?1 LIMIT ?2)";

pub(super) fn apply(
    transaction: &Connection,
    operations: &[Operation],
    now: i64,
    sweeper: &mut Sweeper,
) -> rusqlite::Result<Vec<Result<Answer, StoreError>>> {
    let mut write = transaction.prepare_cached(WRITE)?;
    let mut apply = |Operation { id, action }: &Operation| {
        let id = id.as_bytes();
        let mut write = |token: Token, done: bool, lifetime| {
            if sweeper.is_due() {
                sweeper.removed(execute(transaction, SWEEP, params![now, Sweeper::BATCH])? as u64);
            }
            let values = params![id, now, token.as_bytes(), done, milliseconds(lifetime)];
            write.execute(values).map(|rows| rows > 0)
        };
        Ok(match *action {
            Action::Claim { token, lease } => Answer::State(if write(token, false, lease)? {
                ClaimState::Acquired
            } else if transaction.prepare_cached(IS_DONE)?.exists([id])? {
                ClaimState::Done
            } else {
                ClaimState::InProgress
            }),
            Action::Complete { token, retention } => {
                Answer::Applied(write(token, true, retention)?)
            }
            Action::Release { token } => Answer::Applied(
                execute(transaction, RELEASE, params![id, now, token.as_bytes()])? > 0,
            ),
            Action::Forget => Answer::Applied(execute(transaction, FORGET, params![id, now])? > 0),
        })
    };
    operations.iter().map(|operation| apply(operation).map(Ok)).collect()
}
