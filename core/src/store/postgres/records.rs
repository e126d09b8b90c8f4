//! A batch of store operations as one statement.
//!
//! Every operation is an upsert, taken in the order of the ids, so two batches cannot deadlock. Releasing and
//! forgetting therefore write a record that has expired, and leave the deleting to the sweep.

use std::collections::HashMap;
use std::fmt::Write;

use tokio_postgres::SimpleQueryRow;

use crate::store::milliseconds;
use crate::store::{Action, Answer, ClaimState, Operation};

/// Whether the record `old` lets an operation write `excluded`. A release expires at the epoch, and a forget
/// also has an empty token. Where there is no record, `old.expires_at` is null.
const ALLOWED: &str = "CASE WHEN old.expires_at > now()
    THEN excluded.token = '' OR (old.token = excluded.token AND (excluded.done OR NOT old.done))
    ELSE excluded.expires_at <> 'epoch' END";

/// Gives a row for each record that was written, and for each that was left alone and is done. The statement
/// quotes only hex digits and numbers.
pub(super) fn write_statement(sql: &mut String, schema: &str, operations: &[Operation]) {
    sql.push_str("WITH asked (id, token, done, lifetime) AS (VALUES ");
    for (index, Operation { id, action }) in operations.iter().enumerate() {
        let separator = if index == 0 { "" } else { "," };
        let (token, done, lifetime) = match *action {
            Action::Claim { token, lease } => (Some(token), false, milliseconds(lease)),
            Action::Complete { token, retention } => (Some(token), true, milliseconds(retention)),
            Action::Release { token } => (Some(token), false, -1),
            Action::Forget => (None, false, -1),
        };
        let token = token.map(|token| token.to_string()).unwrap_or_default();
        let _ = write!(sql, "{separator}('{id}','{token}',{done},{lifetime})");
    }
    let rows = "
        SELECT decode(id, 'hex') AS id, decode(token, 'hex') AS token, done,
            CASE WHEN lifetime < 0 THEN 'epoch' ELSE now() + lifetime * interval '1 ms' END AS expires_at
        FROM asked";
    let upsert = |rows: &str| {
        format!(
            "INSERT INTO {schema}.truehook_records AS old {rows} ORDER BY 1
            ON CONFLICT (id) DO UPDATE
            SET token = excluded.token, done = excluded.done, expires_at = excluded.expires_at
            WHERE {ALLOWED}
            RETURNING encode(id, 'hex'), true"
        )
    };
    if operations.iter().all(|operation| matches!(operation.action, Action::Complete { .. })) {
        let _ = write!(sql, ") {};", upsert(rows));
        return;
    }
    // Looking first spares a duplicate the lock and the commit. The upsert checks again, on the latest row.
    let _ = write!(
        sql,
        "), looked AS (
            SELECT excluded.*, {ALLOWED} AS allowed, old.done AND old.expires_at > now() AS is_done
            FROM ({rows}) AS excluded LEFT JOIN LATERAL (
                SELECT * FROM {schema}.truehook_records WHERE id = excluded.id LIMIT 1
            ) AS old ON true
        ), written AS ({})
        TABLE written UNION ALL SELECT encode(id, 'hex'), false FROM looked WHERE is_done AND NOT allowed;",
        upsert("SELECT id, token, done, expires_at FROM looked WHERE allowed"),
    );
}

/// Removes up to `limit` expired records. It waits for no lock, so it can follow the batch in its transaction.
pub(super) fn write_sweep(sql: &mut String, schema: &str, limit: usize) {
    let _ = write!(
        sql,
        "DELETE FROM {schema}.truehook_records WHERE id = ANY (ARRAY (
            SELECT id FROM {schema}.truehook_records WHERE expires_at <= now()
            ORDER BY expires_at LIMIT {limit} FOR UPDATE SKIP LOCKED
        ));"
    );
}

pub(super) fn answers(operations: &[Operation], rows: &[SimpleQueryRow]) -> Vec<Answer> {
    let written: HashMap<_, _> =
        rows.iter().map(|row| (row.get(0), row.get(1) == Some("t"))).collect();
    let answer = |Operation { id, action }: &Operation| {
        let written = written.get(&Some(id.to_string().as_str())).copied();
        match (action, written) {
            (Action::Claim { .. }, Some(true)) => Answer::State(ClaimState::Acquired),
            (Action::Claim { .. }, Some(false)) => Answer::State(ClaimState::Done),
            (Action::Claim { .. }, None) => Answer::State(ClaimState::InProgress),
            (_, written) => Answer::Applied(written == Some(true)),
        }
    };
    operations.iter().map(answer).collect()
}
