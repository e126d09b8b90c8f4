//! What the stores outside this process share: their format and their sweeping.

use super::StoreError;

/// The version of the stored formats.
pub(super) const FORMAT: i32 = 1;

pub(super) fn check_format(found: i64) -> Result<(), StoreError> {
    if found == i64::from(FORMAT) {
        return Ok(());
    }
    if found < i64::from(FORMAT) {
        return Err(StoreError::new("the store holds data that truehook did not write"));
    }
    Err(StoreError::new(format!(
        "the store is in format {found}, and this release of truehook reads format {FORMAT}: upgrade truehook"
    )))
}

/// Decides when a connection removes expired records: on its first write, every so often, and for as long
/// as there is a backlog.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
#[derive(Default)]
pub(super) struct Sweeper {
    writes_to_skip: u32,
}

#[cfg(any(feature = "sqlite", feature = "postgres"))]
impl Sweeper {
    /// The most records to remove at once.
    pub(super) const BATCH: u32 = 256;

    pub(super) fn is_due(&mut self) -> bool {
        let due = self.writes_to_skip == 0;
        self.writes_to_skip = if due { Self::BATCH / 4 } else { self.writes_to_skip - 1 };
        due
    }

    pub(super) fn removed(&mut self, records: u64) {
        if records >= u64::from(Self::BATCH) {
            self.writes_to_skip = 0;
        }
    }
}
