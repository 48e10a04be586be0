//! The changes to grids that a work unit of a parallel system has buffered.

use std::ops::Range;

use modstep_core::{Failure, effect};
use modstep_world::{Layout, NearBlocks, TableId, WorldSlice};

use crate::Program;
use crate::ids::ModId;
use crate::program::LinkedMod;
use crate::transaction::area_change::AreaChange;
use crate::transaction::undo_log::UndoLog;

/// The order in which changes are applied, as the WIT specifies it.
const ORDER: [u32; 4] = [effect::SET, effect::MULTIPLY, effect::ADD, effect::WAKE];

#[derive(Default)]
pub(crate) struct GridOutput {
    /// Each change, its column's position in the [`LinkedMod`], and the positions of its operands.
    changes: Vec<(AreaChange, usize, Range<usize>)>,
    operands: Vec<i64>,
    pub written_blocks: Vec<WrittenBlock>,
}

/// A block that the system has changed through one of its parameters.
pub(crate) struct WrittenBlock {
    pub table: TableId,
    pub page: usize,
    pub near: NearBlocks,
    pub spreads: bool,
}

impl GridOutput {
    pub fn clear(&mut self) {
        self.changes.clear();
        self.operands.clear();
        self.written_blocks.clear();
    }

    pub fn bytes(&self) -> usize {
        size_of::<(AreaChange, usize, Range<usize>)>() * self.changes.capacity()
            + 8 * self.operands.capacity()
            + size_of::<WrittenBlock>() * self.written_blocks.capacity()
    }

    #[inline]
    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.written_blocks.is_empty()
    }

    pub fn push(&mut self, change: AreaChange, column: usize, operands: &[i64]) {
        let start = self.operands.len();
        self.operands.extend_from_slice(operands);
        self.changes.push((change, column, start..self.operands.len()));
    }

    /// Visits the values that are set, with their layout.
    pub fn visit_values(&mut self, linked: &LinkedMod, mut visit: impl FnMut(&Layout, &mut [i64])) {
        for (_, column, operands) in self.changes.iter().filter(|(change, ..)| change.kind == effect::SET) {
            visit(&linked.columns[*column].layout, &mut self.operands[operands.clone()]);
        }
    }

    pub fn add_blocks(
        &self,
        program: &Program,
        mod_id: ModId,
        is_limited: bool,
        world: &mut WorldSlice<'_>,
        undo_log: &mut UndoLog,
    ) -> Result<(), Failure> {
        self.changes.iter().try_for_each(|(change, _, operands)| {
            change.add_blocks(program, mod_id, is_limited, world, &self.operands[operands.clone()], undo_log)
        })
    }

    /// Applies the changes of all the units to those grids that `world` can write. Their own rows have been written.
    pub fn apply_all<'a>(outputs: impl Iterator<Item = &'a Self> + Clone, world: &mut WorldSlice<'_>) {
        let now = world.step;
        for block in outputs.clone().flat_map(|output| &output.written_blocks) {
            if world.can_write(block.table) {
                world[block.table].note_change(block.page, block.near, block.spreads, now);
            }
        }
        for kind in ORDER {
            for output in outputs.clone() {
                for (change, _, operands) in output.changes.iter().filter(|(change, ..)| change.kind == kind)
                {
                    if world.can_write(change.place.table) {
                        change.apply(
                            &mut world[change.place.table],
                            &output.operands[operands.clone()],
                            now,
                            None,
                        );
                    }
                }
            }
        }
    }
}
