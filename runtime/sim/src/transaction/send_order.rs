//! The order in which a step's notices were sent, across their tables. It is for display, and no part of the world.

use modstep_world::{SendTime, Table};

use crate::program::System;

/// Tells the time within one transaction.
#[derive(Clone, Copy, Default)]
pub(crate) struct SendClock(SendTime);

impl SendClock {
    /// For a step's command that follows so many others.
    pub fn of_command(earlier_commands: u32) -> Self {
        Self(SendTime { transaction: earlier_commands.into(), message: 0 })
    }

    /// For a run of a system. Those come after all commands, and their ranks are in order even if they run side by side.
    pub fn of_system(system: &System) -> Self {
        Self(SendTime { transaction: (1 << 32) + system.rank as u64, message: 0 })
    }

    /// Notes that these rows have just been sent, in this order.
    pub fn stamp(&mut self, table: &mut Table, slots: &[u32]) {
        for &slot in slots {
            table.set_send_time(slot, self.0);
            self.0.message += 1;
        }
    }
}
