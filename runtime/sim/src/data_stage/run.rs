//! One run of a data system, and what it changed.

use std::collections::BTreeSet;

use modstep_core::{Failure, Value};
use modstep_world::{Bitset, TableId, TableKind};

use super::Draft;
use crate::LogLine;
use crate::execution::call::{Access, Run, Scratch};
use crate::execution::selection::Selection;
use crate::execution::totals::RunTotals;
use crate::ids::SystemId;
use crate::metering::Allowance;
use crate::program::{ColumnId, LinkedMod, Subject};
use crate::transaction::undo_log::{AddedPrototype, UndoLog};

/// One thing that a data system did to the prototype `name` of `table`.
pub enum DataEdit<'a> {
    Add { table: &'a str, name: &'a str, original: Option<&'a str>, fields: Vec<(String, Value)> },
    Set { table: &'a str, name: &'a str, field: String, value: Value },
    Delete { table: &'a str, name: &'a str },
}

/// What a data system has done.
#[derive(Default)]
pub struct DataOutcome {
    system_id: Option<SystemId>,
    added: Vec<AddedPrototype>,
    changed: BTreeSet<(TableId, u32, usize)>,
    deleted: Vec<(TableId, u32)>,
}

/// Why a data system did not finish.
pub struct DataFault {
    pub failure: Failure,
    /// The full name of the prototype that it was running for.
    pub prototype: Option<String>,
}

impl Draft {
    /// Runs a data system. It needs the stack of one of the pack's threads. After a fault the draft is of no more use.
    pub fn run(&mut self, system_id: SystemId, log: &mut Vec<LogLine>) -> Result<DataOutcome, DataFault> {
        let Self { context, world, spent, .. } = self;
        let system = &context.program.systems[system_id];
        // The rows are those that exist now, so a system never runs for what it adds.
        let rows = match system.subject {
            Subject::Absent => return Ok(DataOutcome::default()),
            Subject::Nothing => Bitset::from_iter([0]),
            Subject::Table(table) => world[table].alive().clone(),
        };
        let linked = with_data_permissions(&context.program.mods[system.mod_id]);
        let allowance = Allowance::for_setup(&linked.quotas, &spent[system.mod_id]);
        let Some((run, code)) = context.run(system_id, allowance, &world.slice()) else {
            return Ok(DataOutcome::default());
        };
        let run = Run { linked: &linked, allowance, ..run };
        let selection = Selection { set: &rows, slice: None, excluded: &[] };
        let Scratch { mut units, mut tiles, mut buffers, mut outcome, mut undo_log, .. } = Scratch::default();
        let mut totals = RunTotals::default();
        run.units(&selection, &mut units);
        let result = units.iter().try_for_each(|unit| {
            let mut rest = run;
            rest.allowance.spend(&totals.usage);
            run.tiles(&world.slice(), &selection, unit, &mut tiles);
            let access = Access::Exclusive(world.slice_mut(), &mut undo_log);
            rest.call(&mut *code.instance(), access, tiles.tiles(), &mut buffers, &mut outcome);
            totals.count(&run, &mut outcome)
        });
        let result =
            result.and_then(|()| run.check_unique_keys(&world.slice(), &totals.calls).map_err(Into::into));
        totals.note_log(&run, 0, log);
        spent[system.mod_id].add_all(&totals.usage);
        if let Err(failed) = result {
            let table = system.subject.table().map(|table| &world[table]);
            let culprit = table.zip(failed.suspects.first());
            let prototype = culprit
                .map(|(table, slot)| format!("{}.{}", table.schema().name, table.names()[*slot as usize]));
            return Err(DataFault { failure: failed.failure, prototype });
        }
        Ok(self.commit(system_id, &mut undo_log))
    }

    fn commit(&mut self, system_id: SystemId, undo_log: &mut UndoLog) -> DataOutcome {
        let overwritten = undo_log.overwritten().filter(|(place, _)| self.is_of_prototypes(place.table));
        let changed = overwritten.map(|(ColumnId { table, column }, slot)| (table, slot, column)).collect();
        let added = std::mem::take(&mut undo_log.added_prototypes);
        undo_log.commit(&mut self.world.slice_mut(), true, &self.context.stat_changes);
        let mut deleted = Vec::new();
        for table in (0..self.world.tables().len()).map(TableId) {
            if self.is_of_prototypes(table) {
                deleted.extend(self.world[table].leaving().iter().map(|slot| (table, *slot)));
            }
        }
        DataOutcome { system_id: Some(system_id), added, changed, deleted }
    }

    /// Tells `take` what a run has done, until that returns false. The draft must be updated before the next run.
    pub fn report(&mut self, outcome: DataOutcome, mut take: impl FnMut(DataEdit<'_>) -> bool) {
        let DataOutcome { system_id: Some(system_id), added, mut changed, deleted } = outcome else { return };
        let Self { context, world, .. } = &*self;
        let linked = &context.program.mods[context.program.systems[system_id].mod_id];
        let names =
            |table: TableId, slot: u32| (&*world[table].schema().name, &*world[table].names()[slot as usize]);
        let field = |table: TableId, slot: u32, column: usize| {
            let schema = world[table].schema();
            (
                schema.label(column),
                world.decode(&schema.columns[column].ty, world[table].column(column).get(slot)),
            )
        };
        let mut goes_on = true;
        for &AddedPrototype { table, slot, listing, original } in &added {
            let listed = &linked.columns[linked.listings[listing].columns.clone()];
            let schema = world[table].schema();
            let is_given = |&column: &usize| match original {
                Some(_) => {
                    context.program.tables[table.0].required[column]
                        || !world[table].column(column).holds(slot, &schema.columns[column].default)
                }
                None => listed.iter().any(|bound| bound.place == Some(ColumnId { table, column })),
            };
            let given: Vec<usize> = (0..schema.columns.len()).filter(is_given).collect();
            // A value that the same run changed again is in the history once, as the run left it.
            for &column in given.iter().filter(|_| original.is_none()) {
                changed.remove(&(table, slot, column));
            }
            let fields = given.into_iter().filter(|column| !changed.contains(&(table, slot, *column)));
            let fields = fields.map(|column| field(table, slot, column)).collect();
            let original = original.map(|source| names(table, source).1);
            let (table, name) = names(table, slot);
            goes_on = take(DataEdit::Add { table, name, original, fields });
            if !goes_on {
                break;
            }
        }
        let sets = changed.into_iter().map(|(table, slot, column)| {
            let (field, value) = field(table, slot, column);
            let (table, name) = names(table, slot);
            DataEdit::Set { table, name, field, value }
        });
        let deletions = deleted.into_iter().map(|(table, slot)| names(table, slot));
        let deletions = deletions.map(|(table, name)| DataEdit::Delete { table, name });
        for edit in sets.chain(deletions) {
            if !goes_on {
                break;
            }
            goes_on = take(edit);
        }
        self.settle();
    }
}

/// A mod as its data systems are linked: they may change any prototype that it lists, as a patch may, and nothing else.
fn with_data_permissions(linked: &LinkedMod) -> LinkedMod {
    let mut linked = linked.clone();
    for listing in &mut linked.listings {
        let is_open = listing.kind == TableKind::Prototype;
        listing.may_spawn = false;
        listing.may_sleep = false;
        listing.may_despawn = is_open;
        for column in &mut linked.columns[listing.columns.clone()] {
            column.writable = is_open;
            column.is_locked = false;
            column.heap_payer = None;
        }
    }
    linked
}
