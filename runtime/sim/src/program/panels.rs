//! A program's panels and local state, and what the ids in their output mean.

use modstep_core::Value;
use modstep_world::{Layout, TableId, TableKind, Tables, Type, World};

use super::{Item, Listing};
use crate::ids::{ModId, SystemId};
use crate::{Command, PanelKind, Program};

/// A system of the role `panel`.
#[derive(Clone, Debug)]
pub struct PanelOutline {
    pub system_id: SystemId,
    pub mod_id: ModId,
    /// `mod.name`.
    pub name: String,
    pub kind: PanelKind,
    pub table: Option<TableId>,
    /// Its default keys, or nothing.
    pub keys: String,
    pub starts_open: bool,
    /// Whether a tool stays in hand after a pick.
    pub repeats: bool,
}

/// A record of which each viewer has a value of its own. It is no part of the world.
#[derive(Clone, Debug)]
pub struct LocalOutline {
    pub mod_id: ModId,
    pub(crate) id: u64,
    /// `mod.name`.
    pub name: String,
    pub ty: Type,
    pub layout: Layout,
    pub default: Vec<i64>,
    pub is_kept: bool,
}

impl Program {
    /// In load order, without those whose table is absent.
    pub fn panels(&self) -> &[PanelOutline] {
        &self.panels
    }

    /// In load order.
    pub fn locals(&self) -> &[LocalOutline] {
        &self.locals
    }

    pub fn mod_name(&self, mod_id: ModId) -> &str {
        &self.mods[mod_id].spec.name
    }

    /// The position in [`Program::locals`] of the local state that a mod knows by this id.
    pub fn find_local(&self, mod_id: ModId, id: u64) -> Result<usize, String> {
        let first = self.locals.partition_point(|local| local.mod_id < mod_id);
        let mut own = self.locals[first..].iter().take_while(|local| local.mod_id == mod_id);
        let found = own.position(|local| local.id == id);
        found.map(|position| first + position).ok_or_else(|| {
            format!("it named local state, {id}, that its description lacks (is it in `export!`?)")
        })
    }

    /// The table that a mod knows by this id, or `None` if its owner is absent.
    pub fn listed_table(&self, mod_id: ModId, id: u64) -> Result<Option<TableId>, String> {
        Ok(self.listing(mod_id, id)?.table)
    }

    /// The command that a panel gave as cells, or `None` if its owner is absent. It has no seat yet.
    pub fn listed_command(
        &self,
        mod_id: ModId,
        id: u64,
        mut cells: &[i64],
        world: &World,
    ) -> Result<Option<Command>, String> {
        let listing = self.listing(mod_id, id)?;
        let Some(table) = listing.table else { return Ok(None) };
        if listing.kind != TableKind::Command {
            return Err(format!("it sent `{}`, which is no command", listing.name));
        }
        world
            .check_value(&listing.layout, cells)
            .map_err(|cause| format!("it gave `{}` a bad value: {cause}", listing.name))?;
        let mut arguments = Vec::new();
        for column in &self.mods[mod_id].columns[listing.columns.clone()] {
            let value;
            (value, cells) = cells.split_at(column.layout.measure(cells));
            if let Some(place) = column.place {
                arguments.push((world[table].schema().label(place.column), world.decode(&column.ty, value)));
            }
        }
        Ok(Some(Command { seat: None, name: listing.name.clone(), arguments: Value::Record(arguments) }))
    }

    fn listing(&self, mod_id: ModId, id: u64) -> Result<&Listing, String> {
        let linked = &self.mods[mod_id];
        match linked.item(id) {
            Some(Item::Listing(listing)) => Ok(&linked.listings[listing]),
            _ => Err(format!("it named a table, {id}, that its description lacks (is it in `export!`?)")),
        }
    }
}
