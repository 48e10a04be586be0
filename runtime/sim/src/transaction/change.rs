//! What each effect does to a row or a cell.

use modstep_core::{Fx, effect};
use modstep_world::{NearBlocks, Table};

/// A change to a whole row.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    Wake,
    Sleep(Option<u64>),
    Despawn,
    /// A block of a grid has changed. Its page stands in place of the slot.
    Block {
        near: NearBlocks,
        spreads: bool,
    },
}

impl Change {
    #[inline(always)]
    pub fn of(kind: u32, cells: &[i64]) -> Self {
        match kind {
            effect::DESPAWN => Self::Despawn,
            effect::SLEEP => Self::Sleep((cells[0] != 0).then(|| cells[0].max(0) as u64)),
            _ => Self::Wake,
        }
    }

    /// Applies it during step `now`.
    #[inline(always)]
    pub fn apply(self, table: &mut Table, slot: u32, now: u64, may_sleep: bool) {
        match self {
            Self::Wake => table.wake(slot),
            Self::Sleep(until) if may_sleep => table.sleep(slot, until, now),
            Self::Sleep(_) => {}
            Self::Despawn => table.despawn(slot),
            Self::Block { near, spreads } => table.note_change(slot as usize, near, spreads, now),
        }
    }
}

/// What a cell becomes through an `add` or a `multiply`.
#[inline]
pub(crate) fn combine(kind: u32, cell: i64, operand: i64) -> i64 {
    match kind {
        effect::ADD => cell.saturating_add(operand),
        _ => (Fx::from_bits(cell) * Fx::from_bits(operand)).to_bits(),
    }
}
