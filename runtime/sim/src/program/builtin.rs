//! The runtime's own tables. The runtime keeps its state in tables so that it is saved and fingerprinted too.

use modstep_world::{ColumnSchema, TableId, TableKind, TableSchema, Tables, Type};
use serde::Serialize;

use crate::ids::ModId;

/// The name under which the runtime owns tables and takes commands.
pub const RUNTIME: &str = "modstep";
/// The creator of the rows that no mod spawned.
pub(crate) const RUNTIME_CREATOR: usize = 0;

/// The table with a row for each player's seat. Per-seat settings and mods add columns to it.
pub const SEATS: TableId = TableId(0);
/// The number of seats is limited, because each AI system visits all of them.
pub(crate) const SEATS_MAX: usize = 4096;
pub const ATTENDED: usize = 0;

/// One row, with a column for each runtime setting.
pub(crate) const SETTINGS: TableId = TableId(1);

/// A row for each of the simulation's mods, in load order.
pub(crate) const MODS: TableId = TableId(2);
pub(crate) const STANDING: usize = 0;
pub(crate) const FAULTS: usize = 1;
pub(crate) const STRIKES: usize = 2;
pub(crate) const LAST_FAULT: usize = 3;

/// The table with a row for each entity that a system skips, because it made that system fault.
pub(crate) const QUARANTINE: TableId = TableId(3);
pub(crate) const SYSTEM: usize = 0;
pub(crate) const ENTITY: usize = 1;

/// Whether a mod's systems run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
    /// Its systems run.
    Running,
    /// Its systems do not run until the host resumes the mod.
    Suspended,
    /// Its systems do not run, and the game waits for the host to suspend or resume the mod.
    Pausing,
}

impl Standing {
    /// A client mod has no row in the table of mods, so it always counts as running.
    #[inline]
    pub(crate) fn of(world: &impl Tables, mod_id: ModId) -> Self {
        match world[MODS].column(STANDING).cell(mod_id.slot()) {
            0 => Self::Running,
            1 => Self::Suspended,
            _ => Self::Pausing,
        }
    }
}

pub(crate) fn schemas() -> [TableSchema; 4] {
    let table = |name: &str, kind, columns: &[(&str, Type)]| TableSchema {
        name: format!("{RUNTIME}.{name}"),
        kind,
        sleeps: false,
        columns: columns.iter().map(|(name, ty)| ColumnSchema::new(RUNTIME, name, ty.clone())).collect(),
        ..TableSchema::default()
    };
    let standing = Type::Enum(["running", "suspended", "pausing"].map(String::from).to_vec().into());
    [
        table("seat", TableKind::Entity, &[("attended", Type::Bool)]),
        table("settings", TableKind::Singleton, &[]),
        table(
            "mod",
            TableKind::Prototype,
            &[
                ("standing", standing),
                ("faults", Type::Int),
                ("strikes", Type::Int),
                ("last_fault", Type::Int),
            ],
        ),
        table("quarantine", TableKind::Entity, &[("system", Type::Text(136)), ("entity", Type::Int)]),
    ]
}

/// The columns that the runtime appends to a table of this kind: the seat that sent a command or receives a
/// notice, and a command's sequence number.
pub(crate) fn message_columns(kind: TableKind) -> Vec<ColumnSchema> {
    let seat = ColumnSchema::new(RUNTIME, "seat", Type::Ref(format!("{RUNTIME}.seat")));
    match kind {
        TableKind::Notice => vec![seat],
        TableKind::Command => vec![seat, ColumnSchema::new(RUNTIME, "sequence", Type::Int)],
        _ => Vec::new(),
    }
}
