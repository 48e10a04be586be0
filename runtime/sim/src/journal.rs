//! A transaction that changes the world in place, and can be taken back.

use modstep_core::{Failure, Fx, effect};
use modstep_world::{TableId, TableKind, World, entity};

use crate::Program;
use crate::builtin::{SEATS, SEATS_MAX};
use crate::program::{Bound, LinkedMod, Place, View, creator};

#[derive(Default)]
pub(crate) struct Journal {
    overwritten: Vec<(Place, u32)>,
    old_cells: Vec<i64>,
    spawned: Vec<TableId>,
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

    /// Spawns a row of defaults for a mod, through a view whose table is in the game.
    #[inline]
    pub fn spawn(
        &mut self,
        world: &mut World,
        program: &Program,
        view: &View,
        owner: usize,
    ) -> Result<i64, Failure> {
        let has_room = |table: &TableId| {
            world[*table].room() > 0 && (*table != SEATS || world[SEATS].extent() < SEATS_MAX)
        };
        let table =
            view.table.filter(has_room).ok_or_else(|| Failure::Fault(format!("`{}` is full", view.name)))?;
        self.spawned.push(table);
        let id = world[table].spawn(creator(owner));
        if let (TableKind::Command, Some(seat)) = (view.kind, program.tables[table.0].seat) {
            let commands = world.tables().iter().filter(|table| table.schema().kind == TableKind::Command);
            let sequence = commands.map(|table| table.arriving().len() as i64).sum();
            world[table].set(seat + 1, entity::slot(id), &[sequence]);
        }
        Ok(id)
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
        self.spawned.into_iter().rev().for_each(|table| world[table].undo_spawn());
    }
}

/// Gives a row that was just spawned through `view` the cells that the mod handed over.
pub(crate) fn fill(
    world: &mut World,
    program: &Program,
    linked: &LinkedMod,
    view: &View,
    id: i64,
    cells: &[i64],
) {
    let Some(table) = view.table else { return };
    let (slot, facts) = (entity::slot(id), &program.tables[table.0]);
    let (seat, mut cells) = cells.split_at(cells.len() - view.width);
    if let Some(column) = facts.seat {
        world[table].set(column, slot, seat);
    }
    for Bound { place, layout, is_locked, .. } in &linked.columns[view.columns.clone()] {
        let value;
        (value, cells) = cells.split_at(layout.width());
        if let Some(place) = place.filter(|_| !is_locked) {
            world[table].set(place.column, slot, value);
        }
    }
}
