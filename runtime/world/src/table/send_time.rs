//! When in its step each notice was sent. It is not saved or fingerprinted, and no mod can read it.

use super::Table;

/// Orders the notices of one step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SendTime {
    pub transaction: u64,
    pub message: u64,
}

impl Table {
    /// It is the same for all rows of a world that has just been loaded.
    pub fn send_time(&self, slot: u32) -> SendTime {
        self.send_times.get(slot as usize).copied().unwrap_or_default()
    }

    pub fn set_send_time(&mut self, slot: u32, time: SendTime) {
        let slot = slot as usize;
        if slot >= self.send_times.len() {
            self.send_times.resize(slot + 1, SendTime::default());
        }
        self.send_times[slot] = time;
    }
}
