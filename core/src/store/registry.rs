//! The stores of this process, so that one URL has one driver and all can be closed at exit.

use std::sync::{Arc, Mutex, Weak};

use super::driver::{Driver, lock};
use crate::per_process::PerProcess;

static DRIVERS: PerProcess<Mutex<Vec<Weak<Driver>>>> = PerProcess::new();

/// A driver, for as long as the application has its store.
pub(super) struct Registered(pub(super) Arc<Driver>);

impl Registered {
    pub(super) fn new(driver: Arc<Driver>, needs_closing: bool) -> Self {
        if needs_closing {
            let mut drivers = lock(DRIVERS.get_or_init(Mutex::default));
            drivers.retain(|driver| driver.strong_count() > 0);
            drivers.push(Arc::downgrade(&driver));
        }
        Self(driver)
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        self.0.retire();
    }
}

/// Records what is pending in every store of this process. It blocks for at most the longest `timeout`.
pub fn close_all() {
    let drivers = lock(DRIVERS.get_or_init(Mutex::default)).clone();
    let close = |driver: Arc<Driver>| {
        let closed = driver.close();
        driver.send();
        closed
    };
    let closing: Vec<_> = drivers.iter().filter_map(Weak::upgrade).map(close).collect();
    closing.into_iter().for_each(super::Pending::wait);
}

/// The store that is open under `key`, or else a new one. A key may hold a password, so only its digest is kept.
#[cfg(any(feature = "sqlite", feature = "redis", feature = "postgres"))]
pub(super) fn shared<E: super::driver::Executor + 'static>(
    key: &str,
    open: impl FnOnce() -> Result<E, crate::ConfigError>,
) -> Result<super::Store, crate::ConfigError> {
    use std::collections::HashMap;

    use super::{Inner, RecordId, Store};

    static STORES: PerProcess<Mutex<HashMap<RecordId, Weak<Inner>>>> = PerProcess::new();

    let (stores, key) = (STORES.get_or_init(Mutex::default), RecordId::new("", key));
    if let Some(store) = lock(stores).get(&key).and_then(Weak::upgrade) {
        return Ok(Store(store));
    }
    let new = Store::on(open()?);
    let mut stores = lock(stores);
    stores.retain(|_, store| store.strong_count() > 0);
    // Another thread may have opened it meanwhile.
    let first = stores.entry(key).or_insert_with(|| Arc::downgrade(&new.0)).upgrade();
    drop(stores);
    Ok(first.map_or(new, Store))
}
