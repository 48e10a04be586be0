//! What a table is, apart from its rows.

use serde::{Deserialize, Serialize};

use crate::Type;

/// A table's position in its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableId(pub usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TableKind {
    #[default]
    Entity,
    Singleton,
    Prototype,
    Event,
    Command,
    Notice,
}

impl TableKind {
    /// Whether its rows are messages, which last one step. Nothing can refer to one, so their slots
    /// keep no generation.
    pub fn is_message(self) -> bool {
        matches!(self, Self::Event | Self::Command | Self::Notice)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Entity => "entity",
            Self::Singleton => "singleton",
            Self::Prototype => "prototype",
            Self::Event => "event",
            Self::Command => "command",
            Self::Notice => "notice",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableSchema {
    /// `mod.table`.
    pub name: String,
    pub kind: TableKind,
    pub sleeps: bool,
    pub columns: Vec<ColumnSchema>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnSchema {
    /// The mod that declared or added it.
    pub owner: String,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: Type,
    pub default: Vec<i64>,
    /// The mods that may write it.
    #[serde(default)]
    pub writers: Vec<String>,
    #[serde(default)]
    pub watch: bool,
    #[serde(default)]
    pub index: bool,
    /// The side of a square of its grid, in whole units.
    #[serde(default)]
    pub position: Option<u32>,
    #[serde(default)]
    pub total: bool,
}

impl TableSchema {
    /// The most cells that one mod can give a row.
    pub const ROW_CELLS_MAX: usize = 1024;

    /// The mod that declared it.
    pub fn owner(&self) -> &str {
        self.name.split_once('.').map_or("", |(owner, _)| owner)
    }

    pub fn column(&self, owner: &str, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name && column.owner == owner)
    }

    /// How people name a column: `name`, or `mod.name` if another mod added it.
    pub fn label(&self, column: usize) -> String {
        let ColumnSchema { owner, name, .. } = &self.columns[column];
        if owner == self.owner() { name.clone() } else { format!("{owner}.{name}") }
    }

    /// Says why no table can have this schema, if that is so.
    pub fn verify(&self) -> Result<(), String> {
        self.columns.iter().try_for_each(|column| {
            column.ty.verify()?;
            let ColumnSchema { ty, default, index, position, .. } = column;
            let can_be_searched =
                position.map_or(!index || ty.is_one_cell(), |side| side > 0 && ty.is_point());
            let default_max = if ty.is_heap() { Type::WIDTH_MAX } else { ty.width() };
            if (ty.width()..=default_max).contains(&default.len()) && can_be_searched {
                Ok(())
            } else {
                Err(format!("column `{}` does not match its type", column.name.escape_debug()))
            }
        })
    }

    /// Whether it has anything that version 1 of the save format lacks.
    pub fn needs_format_2(&self) -> bool {
        let is_new = |ty: &Type| {
            matches!(ty, Type::String | Type::Vec(_) | Type::Option(_) | Type::Array { .. } | Type::Union(_))
        };
        self.columns.iter().any(|column| column.ty.contains(&is_new))
    }

    pub fn position_column(&self) -> Option<usize> {
        self.columns.iter().position(|column| column.position.is_some())
    }
}

impl ColumnSchema {
    /// A column of a verified type, whose default is zero.
    pub fn new(owner: &str, name: &str, ty: Type) -> Self {
        Self {
            owner: owner.to_owned(),
            name: name.to_owned(),
            default: vec![0; ty.width()],
            ty,
            writers: Vec::new(),
            watch: false,
            index: false,
            position: None,
            total: false,
        }
    }
}
