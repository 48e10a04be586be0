//! Buffers that are used again from run to run. For a small system, allocating them would cost more than the work.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A pool keeps at most this many values, of at most this many bytes each. So one large run does not leave
/// much memory in use that no quota accounts for.
const VALUES_MAX: usize = 32;
const BYTES_MAX: usize = 1 << 20;

/// Buffers whose old content never matters to their next user.
pub(crate) trait Reusable: Default {
    /// About how much memory it holds.
    fn bytes(&self) -> usize;
}

#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<T>>);

impl<T: Reusable> Pool<T> {
    pub fn take(&self) -> T {
        let spare = self.lock().pop();
        spare.unwrap_or_default()
    }

    pub fn put(&self, value: T) {
        if value.bytes() <= BYTES_MAX {
            let mut spare = self.lock();
            if spare.len() < VALUES_MAX {
                spare.push(value);
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
