//! Everything about a request but its body, in one buffer that Rust borrows.
//!
//! uniffi's own strings, options and maps each cost a native call and an allocation. A head is a run
//! of fields, each a little-endian `i32` length and that many bytes, with -1 for an absent one:
//! `now` (a little-endian `f64`), `url`, `method`, `query`, `scope`, then each header's name and value.

use truehook::receiver::HandleOptions;
use truehook::{ConfigError, Headers, VerifyOptions};

const BROKEN: &str = "the facade wrote a broken head";

pub(crate) struct Head<'a> {
    pub(crate) options: HandleOptions<'a>,
    headers: &'a [u8],
}

impl<'a> Head<'a> {
    pub(crate) fn read(mut bytes: &'a [u8]) -> Result<Self, ConfigError> {
        let now = field(&mut bytes).map(|now| f64::from_le_bytes(now.try_into().expect(BROKEN)));
        let now = crate::settings::now(now)?;
        let mut text = || field(&mut bytes).map(|text| str::from_utf8(text).expect(BROKEN));
        let options =
            HandleOptions { now, url: text(), method: text(), query: text(), scope: text() };
        Ok(Self { options, headers: bytes })
    }

    pub(crate) fn verify_options(&self) -> VerifyOptions<'a> {
        let HandleOptions { url, method, now, .. } = self.options;
        VerifyOptions { url, method, now }
    }
}

impl Headers for Head<'_> {
    fn for_each(&self, mut visit: impl FnMut(&[u8], &[u8])) {
        let mut rest = self.headers;
        while !rest.is_empty() {
            visit(field(&mut rest).unwrap_or_default(), field(&mut rest).unwrap_or_default());
        }
    }
}

fn field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk().expect(BROKEN);
    *bytes = rest;
    let length = usize::try_from(i32::from_le_bytes(*length)).ok()?;
    Some(bytes.split_off(..length).expect(BROKEN))
}
