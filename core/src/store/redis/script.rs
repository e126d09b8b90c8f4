//! A store operation as a call of one Lua script, on one key. A batch is a pipeline of these, so it needs
//! no command that spans a cluster's slots.

use std::sync::LazyLock;
use std::time::Duration;

use redis::{Cmd, Script, Value, cmd, from_redis_value};

use super::failure;
use crate::store::milliseconds;
use crate::store::stored::{FORMAT, check_format};
use crate::store::{Action, Answer, Operation, RecordId, StoreError};

/// A record is `<format>:<running or done>:<token>`. The reply is its format, and the answer.
const SCRIPT: &str = "
local action, format, token, lifetime = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local record = redis.call('GET', KEYS[1])
local found = record and (string.match(record, '^%d+') or '0') or format
if found ~= format then return {found, ''} end
local running, done = format .. ':running:' .. token, format .. ':done:' .. token
local answer = 'no'
if action == 'claim' then
  if not record or record == running then
    redis.call('SET', KEYS[1], running, 'PX', lifetime)
    answer = 'acquired'
  else
    answer = string.find(record, ':done:', 1, true) and 'done' or 'in_progress'
  end
elseif action == 'complete' then
  if not record or record == running or record == done then
    redis.call('SET', KEYS[1], done, 'PX', lifetime)
    answer = 'yes'
  end
elseif record == running or (record and action == 'forget') then
  redis.call('DEL', KEYS[1])
  answer = 'yes'
end
return {format, answer}";

static DIGEST: LazyLock<String> = LazyLock::new(|| Script::new(SCRIPT).get_hash().to_owned());

pub(super) fn key(id: &RecordId) -> String {
    format!("truehook:{id}")
}

/// `with_source` sends the script itself, which the server then remembers.
pub(super) fn command(operation: &Operation, with_source: bool) -> Cmd {
    let (action, token, lifetime) = match operation.action {
        Action::Claim { token, lease } => ("claim", Some(token), lease),
        Action::Complete { token, retention } => ("complete", Some(token), retention),
        Action::Release { token } => ("release", Some(token), Duration::ZERO),
        Action::Forget => ("forget", None, Duration::ZERO),
    };
    let (name, script) = if with_source { ("EVAL", SCRIPT) } else { ("EVALSHA", DIGEST.as_str()) };
    let token = token.map(|token| token.to_string()).unwrap_or_default();
    let mut command = cmd(name);
    command.arg(script).arg(1).arg(key(&operation.id));
    command.arg(action).arg(FORMAT).arg(token).arg(milliseconds(lifetime));
    command
}

pub(super) fn answer(operation: &Operation, reply: Value) -> Result<Answer, StoreError> {
    let (format, answer): (i64, String) = from_redis_value(reply).map_err(failure)?;
    check_format(format)?;
    match operation.action {
        Action::Claim { .. } => answer.parse().map(Answer::State),
        _ => Ok(Answer::Applied(answer == "yes")),
    }
}
