//! A world as plain data: what a snapshot shares and a save holds.

use std::sync::Arc;

use crate::{Column, TableSchema};

#[derive(Clone, Debug)]
pub struct WorldImage {
    pub seed: u64,
    /// The number of the next step.
    pub step: u64,
    pub tables: Vec<TableImage>,
}

#[derive(Clone, Debug)]
pub struct TableImage {
    pub schema: Arc<TableSchema>,
    /// The name of each prototype, by slot.
    pub names: Arc<Vec<String>>,
    /// One more than the highest slot whose life cell is not zero.
    pub extent: u32,
    /// The most rows that each creator has had.
    pub peaks: Vec<u32>,
    /// A slot's generation times 2³², plus one more than its creator if it is occupied.
    pub life: Column,
    /// Zero while awake, -1 while asleep until woken, or else the step at which it wakes.
    pub sleep: Column,
    /// One for each of the schema's. A free slot holds the default.
    pub columns: Vec<Column>,
}

impl TableImage {
    /// Life, sleep, and then the schema's columns.
    pub fn stored(&self) -> impl Iterator<Item = &Column> {
        [&self.life, &self.sleep].into_iter().chain(&self.columns)
    }

    /// The column at this position of [`TableImage::stored`].
    pub fn stored_mut(&mut self, position: usize) -> &mut Column {
        match position {
            0 => &mut self.life,
            1 => &mut self.sleep,
            _ => &mut self.columns[position - 2],
        }
    }
}
