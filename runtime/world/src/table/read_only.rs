//! How a table is shared with a [`ReadOnlyWorld`](crate::ReadOnlyWorld), or with a fork.

use super::Table;
use crate::generations::Generations;
use crate::index::Index;
use crate::key::Key;
use crate::timers::Timers;
use crate::{Bitset, Column};

impl Table {
    /// A copy for reading, with empty indexes. Copying them would take too long on the game's own thread.
    pub(crate) fn read_only(&self) -> Self {
        Self {
            indexes: self.schema.columns.iter().map(Index::for_column).collect(),
            keys: Key::all_of(&self.schema),
            ..self.share()
        }
    }

    /// The cells, and nothing that is derived from them to find rows.
    fn share(&self) -> Self {
        Self {
            schema: self.schema.clone(),
            names: self.names.clone(),
            extent: self.extent,
            life: self.life.share(),
            sleep: self.sleep.share(),
            columns: self.columns.iter().map(Column::share).collect(),
            holdings: self.holdings.clone(),
            arriving: Vec::new(),
            leaving: Vec::new(),
            send_times: self.send_times.clone(),
            slots_by_name: Default::default(),
            has_reused_slot: self.has_reused_slot,
            generations: Generations::default(),
            sleeps: self.sleeps,
            alive: self.alive.clone(),
            awake: self.awake.clone(),
            free: Bitset::default(),
            timers: Timers::default(),
            indexes: Vec::new(),
            keys: Vec::new(),
            blocks: self.blocks.clone(),
        }
    }

    /// A copy that shares the pages and the indexes. It has no timers, so nothing in it may be put to sleep.
    pub(crate) fn fork(&self) -> Self {
        Self {
            slots_by_name: self.slots_by_name.clone(),
            free: self.free.clone(),
            indexes: self.indexes.clone(),
            keys: self.keys.clone(),
            ..self.share()
        }
    }

    /// Builds the indexes that [`Table::read_only`] left empty, reusing those of `earlier` that are still
    /// correct.
    pub(crate) fn rebuild_indexes(&mut self, earlier: Option<Self>) {
        self.name_rows(self.names.clone());
        let mut earlier = earlier.filter(|old| old.schema == self.schema && is_same(&old.life, &self.life));
        for (position, (index, column)) in self.indexes.iter_mut().zip(&self.columns).enumerate() {
            let Some(fresh) = index else { continue };
            match earlier.as_mut().filter(|old| is_same(&old.columns[position], column)) {
                Some(old) => *index = old.indexes[position].take(),
                None => fresh.fill(column, self.alive.iter()),
            }
        }
        let has_same_keys = |old: &Self| {
            let mut columns = self.keys.iter().flat_map(|key| &key.schema.columns);
            columns.all(|column| is_same(&old.columns[*column], &self.columns[*column]))
        };
        match earlier.filter(has_same_keys) {
            Some(old) => self.keys = old.keys,
            None => self.fill_keys(),
        }
    }
}

/// A page that is shared is copied before it is written, so the same page holds the same cells.
fn is_same(old: &Column, new: &Column) -> bool {
    old.pages.len() == new.pages.len()
        && old.pages.iter().zip(&new.pages).all(|pages| match pages {
            (Some(old), Some(new)) => old.as_ptr() == new.as_ptr(),
            (old, new) => old.is_none() && new.is_none(),
        })
}
