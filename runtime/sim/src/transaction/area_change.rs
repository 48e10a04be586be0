//! A change to a rectangle of a grid, and the blocks that it needs.

use modstep_core::{Failure, FaultKind, Quota, effect};
use modstep_world::{Area, Block, NearBlocks, PAGE_ROWS, Table, TableId, Tables, WorldSlice};

use crate::Program;
use crate::ids::ModId;
use crate::metering::{check_room, state_bytes};
use crate::program::ColumnId;
use crate::transaction::change::{Change, combine};
use crate::transaction::undo_log::UndoLog;

/// One call of `change-area`, without its operands.
#[derive(Clone, Copy)]
pub(crate) struct AreaChange {
    pub kind: u32,
    /// The column is of no meaning for a wake.
    pub place: ColumnId,
    pub area: Area,
    /// How many cells are between one square's operand and the next one's. It is zero if they share one.
    pub stride: usize,
    /// Whether the blocks beside a changed square must be added.
    pub spreads: bool,
}

impl AreaChange {
    /// The blocks that it touches.
    pub fn blocks(&self, table: &Table) -> impl Iterator<Item = Block> + use<> {
        self.area.intersection(table.bounds()).blocks()
    }

    /// Whether it needs a block that does not exist. One in which every square would keep its default can stay so.
    pub fn needs(&self, table: &Table, block: Block, operands: &[i64]) -> bool {
        if table.page_of(block).is_some() {
            return false;
        } else if self.kind == effect::WAKE {
            return true;
        }
        let default = table.column(self.place.column).default_value();
        self.squares(table, block).any(|square| self.result(square, default, operands, &mut [0]) != default)
    }

    /// Adds the blocks that it needs for a run of a mod, or fails if there is no room for them.
    pub fn add_blocks(
        &self,
        program: &Program,
        mod_id: ModId,
        is_limited: bool,
        world: &mut WorldSlice<'_>,
        operands: &[i64],
        undo_log: &mut UndoLog,
    ) -> Result<(), Failure> {
        let table = self.place.table;
        for block in self.blocks(&world[table]) {
            if self.needs(&world[table], block, operands) {
                check_room_for_blocks(program, table, 1, world, is_limited)?;
                undo_log.add_block(world, table, block);
                check_room(program, mod_id, world)?;
            }
        }
        Ok(())
    }

    /// Makes the change in the blocks that exist. Without an undo log it is final.
    pub fn apply(&self, table: &mut Table, operands: &[i64], now: u64, mut undo_log: Option<&mut UndoLog>) {
        for block in self.blocks(table) {
            let Some(page) = table.page_of(block) else { continue };
            let near = match self.kind {
                effect::WAKE => NearBlocks::OWN,
                _ => self.change_block(table, block, page, operands, undo_log.as_deref_mut()),
            };
            let spreads = self.spreads;
            match &mut undo_log {
                _ if near.is_empty() => {}
                Some(undo_log) => {
                    undo_log.defer(self.place.table, page as u32, Change::Block { near, spreads })
                }
                None => table.note_change(page, near, spreads, now),
            }
        }
    }

    /// Returns the blocks that can see a changed square.
    fn change_block(
        &self,
        table: &mut Table,
        block: Block,
        page: usize,
        operands: &[i64],
        mut undo_log: Option<&mut UndoLog>,
    ) -> NearBlocks {
        let mut near = NearBlocks::default();
        let mut number = [0];
        for square in self.squares(table, block) {
            let row = block.area().position(square);
            let slot = (page * PAGE_ROWS + row) as u32;
            let old = table.column(self.place.column).get(slot);
            let new = self.result(square, old, operands, &mut number);
            if new != old {
                near.add_row(row);
                match &mut undo_log {
                    Some(undo_log) => undo_log.set(table, self.place, slot, new, false),
                    None => _ = table.set(self.place.column, slot, new),
                }
            }
        }
        near
    }

    fn squares(&self, table: &Table, block: Block) -> impl Iterator<Item = [i64; 2]> + use<> {
        block.area().intersection(self.area).intersection(table.bounds()).squares()
    }

    /// What a square's value becomes. The result of arithmetic is put in `number`.
    #[inline]
    fn result<'a>(
        &self,
        square: [i64; 2],
        old: &[i64],
        operands: &'a [i64],
        number: &'a mut [i64; 1],
    ) -> &'a [i64] {
        let start = if self.stride == 0 { 0 } else { self.area.position(square) * self.stride };
        let operand = &operands[start..][..old.len()];
        if self.kind == effect::SET {
            return operand;
        }
        number[0] = combine(self.kind, old[0], operand[0]);
        number
    }
}

/// Fails unless a grid can have so many more blocks. For a run that `is_limited`, the quota that the mod set states applies.
pub(crate) fn check_room_for_blocks(
    program: &Program,
    table: TableId,
    blocks: u64,
    world: &impl Tables,
    is_limited: bool,
) -> Result<(), Failure> {
    let linked = &program.tables[table.0];
    let Some(grid) = &linked.grid else { return Ok(()) };
    let owner = &program.mods[grid.owner];
    let square_bytes =
        owner.slot_bytes.iter().find(|(other, _)| *other == table).map_or(0, |(_, bytes)| *bytes);
    let squares = blocks.saturating_mul(PAGE_ROWS as u64);
    let bytes = state_bytes(program, grid.owner, world).saturating_add(squares.saturating_mul(square_bytes));
    let name = &linked.schema.name;
    let bytes_max = if is_limited { owner.spec.quotas[Quota::StateBytes] } else { grid.bytes_max };
    let reason = if bytes > bytes_max {
        format!(
            "`{name}` cannot grow, because `{}` has a `state_bytes` quota of {bytes_max}",
            owner.spec.name
        )
    } else if squares > world[table].room() as u64 {
        format!("`{name}` is full")
    } else {
        return Ok(());
    };
    Err(Failure::Fault(FaultKind::QuotaExceeded, reason))
}
