//! One of the two saves that are compared.

use modstep_game::Snapshot;
use modstep_game::internal::SnapshotInternals;
use modstep_mods::Problem;
use modstep_world::{Part, Table, TableId, TableKind, World, entity};

pub struct Side {
    pub world: World,
    /// The runtime and the mods, in the order in which the world numbers the creators of rows.
    creators: Vec<String>,
}

impl Side {
    pub fn of(snapshot: &Snapshot) -> Result<Self, Problem> {
        let mut creators = vec![modstep_sim::RUNTIME.to_owned()];
        creators.extend(snapshot.mods().into_iter().map(|one| one.name));
        Ok(Self { world: snapshot.restored()?.clone(), creators })
    }

    pub fn table_names(&self) -> Vec<String> {
        self.world.tables().iter().map(|table| table.schema().name.clone()).collect()
    }
}

/// One table of one save.
#[derive(Clone, Copy)]
pub struct SideTable<'a> {
    pub side: &'a Side,
    pub id: TableId,
}

impl<'a> SideTable<'a> {
    pub fn table(self) -> &'a Table {
        &self.side.world[self.id]
    }

    /// The mod that made the row in this slot, if that is alive.
    pub fn creator(self, slot: u32) -> Option<&'a str> {
        let table = self.table();
        if !table.alive().contains(slot) || table.is_grid() {
            return None;
        }
        self.side.creators.get(table.creator(slot)).map(String::as_str)
    }

    /// One part of a row, as text.
    pub fn show(self, slot: u32, part: Part) -> String {
        let table = self.table();
        if matches!(part, Part::Life) && !table.is_grid() {
            if let Some(name) = table.names().get(slot as usize) {
                return format!("the prototype {name}");
            } else if let Some(creator) = self.creator(slot) {
                return format!("alive as {}, made by {creator}", entity::label(table.id(slot)));
            } else if table.schema().kind == TableKind::Prototype {
                return "absent".into();
            }
        }
        self.side.world.show(self.id, slot, part)
    }
}
