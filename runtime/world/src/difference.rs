//! Where two tables of one schema differ, found by walking down their fingerprint trees.

use crate::{CHUNK_ROWS, Table, TableId, TableSchema, World, entity};

/// One part of one row that differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Difference {
    pub slot: u32,
    pub part: Part,
}

/// A part of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Whether it exists, its generation or its creator.
    Life,
    Sleep,
    Column(usize),
}

impl Part {
    pub fn label(self, schema: &TableSchema) -> String {
        match self {
            Self::Life => "(life)".into(),
            Self::Sleep => "(sleep)".into(),
            Self::Column(column) => schema.label(column),
        }
    }
}

impl World {
    /// One part of a row, as printable text.
    pub fn show(&self, table: TableId, slot: u32, part: Part) -> String {
        let table = &self[table];
        match part {
            Part::Life if table.is_grid() => match table.square_in(slot) {
                Some([x, y]) => format!("the block that starts at {x},{y}"),
                None => "untouched".into(),
            },
            Part::Sleep if table.is_grid() => match table.stored_row(slot).nth(1).map_or(0, |sleep| sleep[0])
            {
                ..0 => "asleep".into(),
                step => format!("awake, and last changed in step {step}"),
            },
            Part::Life if table.alive().contains(slot) => {
                format!("alive as {}, made by creator {}", entity::label(table.id(slot)), table.creator(slot))
            }
            Part::Life => format!("free after generation {}", entity::generation(table.id(slot))),
            Part::Sleep => match table.stored().nth(1).map_or(0, |sleep| sleep.cell(slot)) {
                0 => "awake".into(),
                ..0 => "asleep".into(),
                step => format!("asleep until step {step}"),
            },
            Part::Column(at) => {
                self.decode(&table.schema().columns[at].ty, table.column(at).get(slot)).to_string()
            }
        }
    }
}

impl Table {
    /// Every difference from a table of the same schema, by slot. Chunks with equal hashes are skipped.
    pub fn differences<'a>(&'a mut self, other: &'a mut Self) -> impl Iterator<Item = Difference> + 'a {
        let (our_chunks, their_chunks) = (self.chunk_hashes(), other.chunk_hashes());
        let ours = &*self;
        let theirs = &*other;
        let extent = self.extent().max(other.extent());
        let chunks =
            (0..extent.div_ceil(CHUNK_ROWS)).filter(move |at| our_chunks.get(*at) != their_chunks.get(*at));
        let slots = chunks
            .flat_map(move |chunk| (chunk * CHUNK_ROWS) as u32..extent.min((chunk + 1) * CHUNK_ROWS) as u32);
        slots.flat_map(move |slot| {
            let parts = [Part::Life, Part::Sleep].into_iter().chain((0..).map(Part::Column));
            let columns = parts.zip(ours.stored_row(slot).zip(theirs.stored_row(slot)));
            columns.filter(move |(_, (a, b))| a != b).map(move |(part, _)| Difference { slot, part })
        })
    }
}
