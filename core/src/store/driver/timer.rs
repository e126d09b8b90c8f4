//! The two threads that all stores of a process share: one keeps time, and one delivers warnings.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Instant;

use super::{Driver, lock};
use crate::per_process::PerProcess;

/// Beyond this, warnings are dropped: a logger that hangs must not fill the memory.
const MAX_WARNINGS: usize = 10_000;

type Warning = Box<dyn FnOnce() + Send>;

static TIMER: PerProcess<Timer> = PerProcess::new();
static WARNINGS: PerProcess<Mutex<Warnings>> = PerProcess::new();

#[derive(Default)]
struct Timer {
    alarms: Mutex<Alarms>,
    changed: Condvar,
}

#[derive(Default)]
struct Alarms {
    /// The number tells equal times apart.
    due: BTreeMap<(Instant, u64), Weak<Driver>>,
    serial: u64,
    has_thread: bool,
}

#[derive(Default)]
struct Warnings {
    waiting: VecDeque<Warning>,
    has_thread: bool,
}

pub(super) fn tick_at(time: Instant, driver: &Arc<Driver>) {
    let timer = TIMER.get_or_init(Timer::default);
    let mut alarms = lock(&timer.alarms);
    if alarms.due.first_key_value().is_none_or(|((first, _), _)| time < *first) {
        timer.changed.notify_one();
    }
    alarms.serial += 1;
    let key = (time, alarms.serial);
    alarms.due.insert(key, Arc::downgrade(driver));
    alarms.has_thread = alarms.has_thread || spawn("truehook-timer", || timer.run());
}

impl Timer {
    fn run(&self) {
        loop {
            if let Some(driver) = self.next_due().upgrade() {
                driver.tick();
            }
        }
    }

    fn next_due(&self) -> Weak<Driver> {
        let mut alarms = lock(&self.alarms);
        loop {
            let now = Instant::now();
            alarms = match alarms.due.first_entry() {
                Some(first) if first.key().0 <= now => return first.remove(),
                Some(first) => {
                    let wait = first.key().0 - now;
                    self.changed
                        .wait_timeout(alarms, wait)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
                None => self.changed.wait(alarms).unwrap_or_else(PoisonError::into_inner),
            };
        }
    }
}

pub(super) fn warn(warning: Warning) {
    let shared = WARNINGS.get_or_init(Mutex::default);
    let next = || {
        let mut warnings = lock(shared);
        warnings.has_thread = !warnings.waiting.is_empty();
        warnings.waiting.pop_front()
    };
    let mut warnings = lock(shared);
    if warnings.waiting.len() < MAX_WARNINGS {
        warnings.waiting.push_back(warning);
    }
    warnings.has_thread = warnings.has_thread
        || spawn("truehook-log", move || std::iter::from_fn(next).for_each(|warn| warn()));
}

pub(super) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    thread::Builder::new().name(name.to_owned()).spawn(work).is_ok()
}
