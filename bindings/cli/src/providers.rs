//! `truehook providers`

use crate::{Result, Verdict, output};

pub(crate) fn run(json: bool) -> Result<Verdict> {
    match json {
        true => output::json(truehook::providers().collect())?,
        false => truehook::providers().try_for_each(output::line)?,
    }
    Ok(Verdict::Success)
}
