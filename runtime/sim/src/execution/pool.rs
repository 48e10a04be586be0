//! Buffers that are used again from run to run. For a small system, allocating them would cost more than the work.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A pool keeps at most this many values, and this many bytes in all. So one large run does not leave much
/// memory in use that no quota accounts for.
const VALUES_MAX: usize = 64;
const BYTES_MAX: usize = 8 << 20;

/// Buffers whose old content never matters to their next user.
pub(crate) trait Reusable: Default {
    /// About how much memory it holds.
    fn bytes(&self) -> usize;
}

/// Spare values, each with its size in bytes.
#[derive(Default)]
pub(crate) struct Pool<T>(Mutex<Vec<(T, usize)>>);

impl<T: Reusable> Pool<T> {
    pub fn take(&self) -> T {
        let spare = self.lock().pop();
        spare.map_or_else(T::default, |(value, _)| value)
    }

    pub fn put(&self, value: T) {
        let bytes = value.bytes();
        let mut spare = self.lock();
        let kept_bytes: usize = spare.iter().map(|(_, bytes)| bytes).sum();
        if spare.len() < VALUES_MAX && kept_bytes + bytes <= BYTES_MAX {
            spare.push((value, bytes));
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(T, usize)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
