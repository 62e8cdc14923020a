//! Notices a pass that doesn't return. A thread cannot be stopped, so all it can do is say so.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::mir::Function;

#[derive(Default)]
pub struct Watchdog {
    running: Mutex<Vec<(ThreadId, Instant, Function)>>,
}

impl Watchdog {
    pub(super) fn watch<T>(&self, input: &Function, work: impl FnOnce() -> T) -> T {
        let thread = thread::current().id();
        let input = input.clone();
        self.running().push((thread, Instant::now(), input));
        let result = work();
        self.running().retain(|entry| entry.0 != thread);
        result
    }

    /// An input that has been worked on for longer than the limit.
    pub fn overdue(&self, limit: Duration) -> Option<Function> {
        self.running().iter().find(|entry| entry.1.elapsed() > limit).map(|entry| entry.2.clone())
    }

    fn running(&self) -> MutexGuard<'_, Vec<(ThreadId, Instant, Function)>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
