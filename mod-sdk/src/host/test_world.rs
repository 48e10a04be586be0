//! A small host for unit tests, which answers the calls of a detached context.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use modstep_core::{Failure, Host, effect, modifier};

use super::test_grid::GridColumn;
use crate::Fx;
use crate::table::any::Table;
use crate::table::{Kind, Layout};
use crate::values::append;

const FIRST_GENERATION: i64 = 1 << 32;

type Service = Box<dyn FnMut(&[i64]) -> Vec<i64>>;

thread_local! {
    pub static WORLD: RefCell<World> = RefCell::default();
}

/// Makes a call to this thread's test world. An error fails the test.
pub fn with<R>(call: impl FnOnce(&mut dyn Host) -> Result<R, Failure>) -> R {
    WORLD.with_borrow_mut(|world| call(world)).unwrap_or_else(|failure| match failure {
        Failure::Fault(_, reason) | Failure::Trouble(reason) => panic!("{reason}"),
    })
}

/// Answers the calls of a service, a function or a command in this thread's test world.
#[doc(hidden)]
pub fn stub(service: u64, answer: impl FnMut(&[i64]) -> Vec<i64> + 'static) {
    WORLD.with_borrow_mut(|world| world.services.insert(service, Box::new(answer)));
}

/// Adds a row to this thread's test world, and gives its entity.
pub fn insert<T: Table>(row: &T) -> i64 {
    let mut cells = vec![0; row.cell_count()];
    row.to_cells(&mut cells);
    WORLD.with_borrow_mut(|world| world.insert(T::ID, T::KIND, T::LAYOUT, cells))
}

/// Where a table's or a column's cells are.
#[derive(Clone)]
struct Source {
    table: u64,
    /// The table's columns before its own.
    before: &'static [Layout],
    columns: &'static [Layout],
    is_table: bool,
}

impl Source {
    /// Its part of a row.
    fn cells_in(&self, row: &[i64]) -> Range<usize> {
        let skip = |at: usize, column: &Layout| at + (column.measure)(&row[at..]);
        let start = self.before.iter().fold(0, skip);
        start..self.columns.iter().fold(start, skip)
    }
}

#[derive(Default)]
pub struct World {
    pub step: u64,
    pub mods: Vec<String>,
    pub names: BTreeMap<(u64, String), i64>,
    pub services: BTreeMap<u64, Service>,
    pub created: Vec<(u64, Vec<i64>)>,
    /// The cells of each effect that changes no column, by effect, table and target.
    pub effects: BTreeMap<(u32, u64, i64), Vec<Vec<i64>>>,
    pub lines: Vec<String>,
    pub viewer: i64,
    pub ui_input: Vec<i64>,
    pub ui_output: Vec<i64>,
    /// Each modifier as `stats.breakdown` lists it, by column, entity and name.
    modifiers: BTreeMap<(u64, i64, String), Vec<i64>>,
    pub grid_columns: BTreeMap<u64, GridColumn>,
    /// The tables that have been searched by a key. Effects reach the rows that were spawned in these.
    keyed: BTreeSet<u64>,
    sources: BTreeMap<u64, Source>,
    /// The column of each table's position.
    positions: BTreeMap<u64, u64>,
    tables: BTreeMap<u64, Vec<Vec<i64>>>,
    answer: Vec<i64>,
    fuel: u64,
}

impl World {
    pub fn declare_keyed(&mut self, table: u64, layout: &'static [Layout]) {
        self.declare(table, layout);
        self.keyed.insert(table);
    }

    /// Learns a table's columns.
    pub fn declare(&mut self, table: u64, layout: &'static [Layout]) {
        self.tables.entry(table).or_default();
        self.sources.insert(table, Source { table, before: &[], columns: layout, is_table: true });
        for (at, column) in layout.iter().enumerate() {
            let source = Source { table, before: &layout[..at], columns: &layout[at..=at], is_table: false };
            self.sources.insert(column.id, source);
            if column.is_position {
                self.positions.insert(table, column.id);
            }
        }
    }

    /// Adds a row. That of a singleton takes the place of the one that it has.
    pub fn insert(&mut self, table: u64, kind: Kind, layout: &'static [Layout], cells: Vec<i64>) -> i64 {
        self.declare(table, layout);
        let rows = self.tables.entry(table).or_default();
        if kind == Kind::Singleton {
            rows.clear();
        }
        rows.push(cells);
        FIRST_GENERATION + rows.len() as i64 - 1
    }

    pub fn has_rows(&self, table: u64) -> bool {
        self.tables.contains_key(&table)
    }

    /// Each entity with its cells of this source.
    fn rows(&self, source: u64) -> impl Iterator<Item = (i64, &[i64])> {
        self.sources.get(&source).into_iter().flat_map(|source| {
            (FIRST_GENERATION..).zip(self.tables[&source.table].iter().map(|row| &row[source.cells_in(row)]))
        })
    }

    /// An entity's row, and the part of it that is this source's.
    fn row(&mut self, source: u64, entity: i64) -> Option<(&mut Vec<i64>, Range<usize>)> {
        let source = self.sources.get(&source)?;
        let row = if entity < 0 && self.keyed.contains(&source.table) {
            &mut self.created.get_mut(!entity as usize).filter(|(table, _)| *table == source.table)?.1
        } else {
            let slot = usize::try_from(entity.checked_sub(FIRST_GENERATION)?).ok()?;
            self.tables.get_mut(&source.table)?.get_mut(slot)?
        };
        let cells = source.cells_in(row);
        Some((row, cells))
    }

    fn cells(&mut self, source: u64, entity: i64) -> Option<&mut [i64]> {
        self.row(source, entity).filter(|_| entity > 0).map(|(row, cells)| &mut row[cells])
    }

    fn answer(&mut self, cells: Vec<i64>) -> Result<&[i64], Failure> {
        self.answer = cells;
        Ok(&self.answer)
    }
}

fn no_rows<T>() -> Result<T, Failure> {
    Err(Failure::invalid_call("a detached context runs no loop: call the system's function"))
}

fn clamp(sum: i128) -> i64 {
    sum.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl Host for World {
    fn fuel(&mut self) -> &mut u64 {
        &mut self.fuel
    }

    fn next_tile(&mut self) -> Result<u32, Failure> {
        no_rows()
    }

    fn read(&mut self, _: u32) -> Result<&[i64], Failure> {
        no_rows()
    }

    fn write(&mut self, _: u32, _: &[i64]) -> Result<(), Failure> {
        no_rows()
    }

    fn next_row(&mut self, _: &[i64]) -> Result<&[i64], Failure> {
        no_rows()
    }

    fn get(&mut self, source: u64, entities: &[i64]) -> Result<&[i64], Failure> {
        // A table without rows has no known width, but then one zero for each entity says that it is dead.
        let columns = self.sources.get(&source).map_or(&[][..], |source| source.columns);
        let width: usize = columns.iter().map(|column| column.cells).sum();
        let mut answer = Vec::new();
        for &entity in entities {
            match self.cells(source, entity) {
                Some(cells) => answer.extend([&[entity], &*cells].concat()),
                None => answer.extend(vec![0; 1 + width]),
            }
        }
        self.answer(answer)
    }

    fn scan(&mut self, source: u64, start: u32, limit: u32) -> Result<&[i64], Failure> {
        let rows = self.rows(source).skip(start as usize).take(limit as usize);
        let answer = rows.flat_map(|(entity, cells)| [&[entity], cells].concat()).collect();
        self.answer(answer)
    }

    fn find(&mut self, column: u64, low: i64, high: i64, limit: u32) -> Result<&[i64], Failure> {
        let mut found: Vec<_> = self.rows(column).map(|(entity, cells)| (cells[0], entity)).collect();
        found.retain(|(value, _)| (low..=high).contains(value));
        found.sort_unstable();
        self.answer(found.into_iter().take(limit as usize).map(|(_, entity)| entity).collect())
    }

    fn within(&mut self, table: u64, [left, top, right, bottom]: [i64; 4]) -> Result<&[i64], Failure> {
        let mut found = Vec::new();
        for (entity, cells) in self.rows(table) {
            let Some(position) = self.positions.get(&table) else {
                return Err(Failure::invalid_call(
                    "to search a detached table by area, mark its position `#[position(1)]`, even in a dependency's table",
                ));
            };
            let at = self.sources[position].cells_in(cells).start;
            if (left..=right).contains(&cells[at]) && (top..=bottom).contains(&cells[at + 1]) {
                found.push(entity);
            }
        }
        self.answer(found)
    }

    fn sum(&mut self, source: u64, by: Option<u64>) -> Result<&[i64], Failure> {
        let counts = self.sources.get(&source).is_some_and(|source| source.is_table);
        let terms = self.rows(source).map(|(_, cells)| if counts { 1 } else { i128::from(cells[0]) });
        let answer = match by {
            None => vec![clamp(terms.chain(self.grid_columns.get(&source).map(GridColumn::sum)).sum())],
            Some(by) => {
                let mut groups = BTreeMap::new();
                for (term, (_, group)) in terms.zip(self.rows(by)).filter(|(_, (_, group))| group[0] != 0) {
                    *groups.entry(group[0]).or_insert(0) += term;
                }
                groups.into_iter().flat_map(|(group, sum)| [group, clamp(sum)]).collect()
            }
        };
        self.answer(answer)
    }

    fn named(&mut self, table: u64, name: &str) -> Result<i64, Failure> {
        Ok(self.names.get(&(table, name.into())).copied().unwrap_or(0))
    }

    fn prototype_name(&mut self, table: u64, prototype: i64) -> Result<&[i64], Failure> {
        let found = self.names.iter().find(|((of, _), id)| *of == table && **id == prototype);
        let mut cells = Vec::new();
        crate::__private::append(&found.map(|((_, name), _)| name.clone()).unwrap_or_default(), &mut cells);
        self.answer(cells)
    }

    fn add_prototype(
        &mut self,
        table: u64,
        original: i64,
        cells: &[i64],
        name: &str,
    ) -> Result<i64, Failure> {
        if self.names.contains_key(&(table, name.into())) {
            return Err(Failure::invalid_call(format!(
                "it added the prototype `{name}`, which exists already"
            )));
        }
        let cells = match original {
            0 => Some(cells.to_vec()),
            _ => self.cells(table, original).map(|cells| cells.to_vec()),
        };
        let cells =
            cells.ok_or_else(|| Failure::invalid_call("it copied a prototype that does not exist"))?;
        let rows = self.tables.entry(table).or_default();
        rows.push(cells);
        let id = FIRST_GENERATION + rows.len() as i64 - 1;
        self.names.insert((table, name.into()), id);
        Ok(id)
    }

    fn read_area(&mut self, column: u64, corner: [i64; 2], size: [u32; 2]) -> Result<&[i64], Failure> {
        self.answer(self.grid_columns[&column].read(corner, size))
    }

    fn change_area(
        &mut self,
        effect: u32,
        subject: u64,
        corner: [i64; 2],
        size: [u32; 2],
        cells: &[i64],
    ) -> Result<(), Failure> {
        if let Some(column) = self.grid_columns.get_mut(&subject) {
            column.change(effect, corner, size, cells);
        }
        Ok(())
    }

    /// It knows no keys, so it searches any columns, and gives rows in the order in which they were added.
    fn find_by_key(
        &mut self,
        table: u64,
        columns: &[i64],
        values: &[i64],
        limit: u32,
    ) -> Result<&[i64], Failure> {
        let spawned = self.created.iter().zip(0_i64..).filter(|((of, _), _)| *of == table);
        let rows = self.rows(table).chain(spawned.map(|((_, row), position)| (!position, &row[..])));
        let found = rows.filter(|(entity, row)| {
            let cells = columns.iter().flat_map(|id| &row[self.sources[&id.cast_unsigned()].cells_in(row)]);
            cells.eq(values) && !self.effects.contains_key(&(effect::DESPAWN, table, *entity))
        });
        let answer = found.take(limit as usize).flat_map(|(entity, row)| [&[entity], row].concat()).collect();
        self.answer(answer)
    }

    fn emit(&mut self, effect: u32, subject: u64, targets: &[i64], cells: &[i64]) -> Result<(), Failure> {
        // A detached context is serial, so it emits for one target at a time.
        let target = targets[0];
        if effect == effect::SEND {
            self.created.push((subject, cells.to_vec()));
        } else if effect > effect::MULTIPLY {
            self.effects.entry((effect, subject, target)).or_default().push(cells.to_vec());
        } else if let Some((row, place)) = self.row(subject, target) {
            let old = &mut row[place.start];
            match effect {
                effect::ADD => *old = old.saturating_add(cells[0]),
                effect::MULTIPLY => *old = (Fx::from_bits(*old) * Fx::from_bits(cells[0])).to_bits(),
                _ => drop(row.splice(place, cells.iter().copied())),
            }
        }
        Ok(())
    }

    fn spawn(&mut self, table: u64, cells: &[i64]) -> Result<i64, Failure> {
        self.created.push((table, cells.to_vec()));
        Ok(-(self.created.len() as i64))
    }

    fn refuse(&mut self, _: &str) -> Result<(), Failure> {
        no_rows()
    }

    fn step(&mut self) -> Result<u64, Failure> {
        Ok(self.step)
    }

    fn dice_key(&mut self) -> Result<u64, Failure> {
        no_rows()
    }

    fn has_mod(&mut self, name: &str) -> Result<bool, Failure> {
        Ok(self.mods.iter().any(|present| present == name))
    }

    fn call(&mut self, service: u64, arguments: &[i64]) -> Result<&[i64], Failure> {
        let Some(service) = self.services.get_mut(&service) else {
            return Err(Failure::invalid_call("a test must answer the service: call NAME::stub first"));
        };
        let answer = service(arguments);
        self.answer(answer)
    }

    fn viewer(&mut self) -> Result<i64, Failure> {
        Ok(self.viewer)
    }

    fn input(&mut self) -> Result<&[i64], Failure> {
        Ok(&self.ui_input)
    }

    fn output(&mut self, instructions: &[i64]) -> Result<(), Failure> {
        self.ui_output.extend_from_slice(instructions);
        Ok(())
    }

    fn call_function(&mut self, function: u64, arguments: &[i64]) -> Result<&[i64], Failure> {
        let answer = self.services.get_mut(&function).map(|stub| stub(arguments));
        self.answer(answer.unwrap_or_default())
    }

    fn run_command(&mut self, command: u64, cells: &[i64]) -> Result<&[i64], Failure> {
        let refusal = self.services.get_mut(&command).map(|stub| stub(cells)).unwrap_or_default();
        if refusal.is_empty() {
            self.created.push((command, cells.to_vec()));
        }
        self.answer(refusal)
    }

    fn modify(
        &mut self,
        column: u64,
        target: i64,
        kind: u32,
        amount: i64,
        until: i64,
        name: &str,
    ) -> Result<(), Failure> {
        let key = (column, target, name.to_owned());
        if kind == modifier::REMOVE {
            self.modifiers.remove(&key);
            return Ok(());
        }
        let mut cells = vec![kind.into(), amount, until];
        append(&String::new(), &mut cells);
        append(&key.2, &mut cells);
        self.modifiers.insert(key, cells);
        Ok(())
    }

    fn breakdown(&mut self, column: u64, target: i64) -> Result<&[i64], Failure> {
        let Some(&mut [value]) = self.cells(column, target) else { return Ok(&[]) };
        let modifiers =
            self.modifiers.iter().filter(|((stat, entity, _), _)| (*stat, *entity) == (column, target));
        let answer =
            [value, value].into_iter().chain(modifiers.flat_map(|(_, cells)| cells.clone())).collect();
        self.answer(answer)
    }

    fn log(&mut self, _: u8, text: &str) -> Result<(), Failure> {
        eprintln!("{text}");
        self.lines.push(text.into());
        Ok(())
    }
}
