//! Prototypes while the data stage is still adding and deleting them.
//!
//! A name keeps its slot and its id whether its prototype exists or not. So a reference to one that is deleted, or that
//! a later mod defines, reads as not alive, and still has its name when a data system writes it back.

use std::sync::Arc;

use super::Table;
use crate::{entity, target};

impl Table {
    /// The slot of a name. A new name gets a new slot, whose row is not alive.
    pub fn reserve_name(&mut self, name: &str) -> u32 {
        if let Some(slot) = self.slots_by_name.get(name) {
            return *slot;
        }
        let slot = self.extent;
        self.extent += 1;
        self.life.set(slot, &[entity::id(0, 1)]);
        Arc::make_mut(&mut self.slots_by_name).insert(name.to_owned(), slot);
        Arc::make_mut(&mut self.names).push(name.to_owned());
        slot
    }

    /// Spawns a row in a reserved slot that has none. It comes alive at the boundary.
    pub fn spawn_reserved(&mut self, slot: u32, creator: usize) {
        self.free.remove(slot);
        self.life.set(slot, &[entity::id(creator as u32 + 1, 1) | i64::from(target::ARRIVING)]);
        self.arriving.push(slot);
        self.holding_mut(creator).rows += 1;
    }
}
