//! A compact copy of the generations of a table's living rows.
//!
//! Every use of a reference checks its generation. In the life column that is a cache miss in a large table.
//! This copy takes one byte a row, so it stays in the cache eight times as long.

use crate::entity;

/// For each slot: the generation of its living row. Zero means that the life column must be read, because
/// the row is not alive or its generation does not fit in a byte.
#[derive(Clone, Debug, Default)]
pub(crate) struct Generations(Vec<u8>);

impl Generations {
    #[inline]
    pub fn get(&self, slot: u32) -> u8 {
        self.0.get(slot as usize).copied().unwrap_or(0)
    }

    pub fn copy_to(&self, generations: &mut [u8]) {
        let (known, rest) = generations.split_at_mut(self.0.len().min(generations.len()));
        known.copy_from_slice(&self.0[..known.len()]);
        rest.fill(0);
    }

    /// Whether the entity is known to be alive. If not, it may still be.
    #[inline]
    pub fn confirms(&self, id: i64) -> bool {
        let known = self.get(entity::slot(id));
        (known != 0) & (u32::from(known) == entity::generation(id))
    }

    pub fn set_alive(&mut self, slot: u32, generation: u32) {
        let slot = slot as usize;
        if slot >= self.0.len() {
            self.0.resize(slot + 1, 0);
        }
        self.0[slot] = u8::try_from(generation).unwrap_or(0);
    }

    pub fn set_gone(&mut self, slot: u32) {
        if let Some(known) = self.0.get_mut(slot as usize) {
            *known = 0;
        }
    }
}
