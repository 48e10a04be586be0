//! A transaction that changes the world in place, and can be taken back.

use modstep_core::{Failure, Fx, effect};
use modstep_world::{TableId, TableKind, World};

use crate::Program;
use crate::builtin::{SEATS, SEATS_MAX};
use crate::program::{Bound, LinkedMod, Place, View, creator};

#[derive(Default)]
pub(crate) struct Journal {
    overwritten: Vec<(Place, u32)>,
    old_cells: Vec<i64>,
    /// A table, and how many rows.
    spawned: Vec<(TableId, usize)>,
    /// These wait for the commit: nothing in the transaction can observe them.
    deferred: Vec<(TableId, u32, Change)>,
}

/// A change to a whole row.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    Wake,
    Sleep(Option<u64>),
    Despawn,
}

impl Change {
    pub fn of(kind: u32, cells: &[i64]) -> Self {
        match kind {
            effect::DESPAWN => Self::Despawn,
            effect::SLEEP => Self::Sleep((cells[0] != 0).then(|| cells[0].max(0) as u64)),
            _ => Self::Wake,
        }
    }

    pub fn apply(self, world: &mut World, table: TableId, slot: u32, may_sleep: bool) {
        let now = world.step;
        match self {
            Self::Wake => world[table].wake(slot),
            Self::Sleep(until) if may_sleep => world[table].sleep(slot, until, now),
            Self::Sleep(_) => {}
            Self::Despawn => world[table].despawn(slot),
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

impl Journal {
    /// Stores a value. A change wakes the row if `wakes`.
    #[inline]
    pub fn set(&mut self, world: &mut World, place: Place, slot: u32, value: &[i64], wakes: bool) {
        let table = &mut world[place.table];
        let column = table.column(place.column);
        if !column.holds(slot, value) {
            column.append(slot, &mut self.old_cells);
            self.overwritten.push((place, slot));
            table.set(place.column, slot, value);
            if wakes {
                self.defer(place.table, slot, Change::Wake);
            }
        }
    }

    pub fn defer(&mut self, table: TableId, slot: u32, change: Change) {
        self.deferred.push((table, slot, change));
    }

    /// Spawns rows of defaults for a mod, through a view whose table is in the game. Appends their slots.
    #[inline]
    pub fn spawn(
        &mut self,
        world: &mut World,
        view: &View,
        owner: usize,
        count: usize,
        slots: &mut Vec<u32>,
    ) -> Result<(), Failure> {
        let has_room = |table: &TableId| {
            world[*table].room() >= count && (*table != SEATS || world[SEATS].extent() + count <= SEATS_MAX)
        };
        let table =
            view.table.filter(has_room).ok_or_else(|| Failure::Fault(format!("`{}` is full", view.name)))?;
        match self.spawned.last_mut() {
            Some((last, rows)) if *last == table => *rows += count,
            _ => self.spawned.push((table, count)),
        }
        slots.extend_from_slice(world[table].spawn_many(creator(owner), count));
        Ok(())
    }

    pub fn commit(self, world: &mut World, may_sleep: bool) {
        self.deferred
            .into_iter()
            .for_each(|(table, slot, change)| change.apply(world, table, slot, may_sleep));
    }

    pub fn roll_back(self, world: &mut World) {
        let mut old_cells = &self.old_cells[..];
        for (place, slot) in self.overwritten.into_iter().rev() {
            let (table, value) = (&mut world[place.table], old_cells);
            old_cells = &value[..value.len() - table.column(place.column).width()];
            table.set(place.column, slot, &value[old_cells.len()..]);
        }
        self.spawned.into_iter().rev().for_each(|(table, rows)| world[table].undo_spawns(rows));
    }
}

/// Gives rows that were just spawned through `view` the cells that the mod handed over.
pub(crate) fn fill(world: &mut World, linked: &LinkedMod, view: &View, slots: &[u32], mut cells: &[i64]) {
    for Bound { place, layout, is_locked, .. } in &linked.columns[view.columns.clone()] {
        if let Some(place) = place.filter(|_| !is_locked) {
            world[place.table].fill(place.column, slots, cells, view.width);
        }
        cells = &cells[layout.width()..];
    }
}

/// Gives notices or commands their seats, and commands their places in the step's sequence.
pub(crate) fn address(world: &mut World, program: &Program, view: &View, slots: &[u32], seats: &[i64]) {
    let Some((table, column)) = view.table.and_then(|table| Some((table, program.tables[table.0].seat?)))
    else {
        return;
    };
    world[table].fill(column, slots, seats, 1);
    if view.kind == TableKind::Command {
        let commands = world.tables().iter().filter(|table| table.schema().kind == TableKind::Command);
        let sent: i64 = commands.map(|table| table.arriving().len() as i64).sum();
        let sequence: Vec<i64> = (sent + 1 - slots.len() as i64..=sent).collect();
        world[table].fill(column + 1, slots, &sequence, 1);
    }
}
