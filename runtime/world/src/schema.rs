//! What a table is, apart from its rows.

use serde::{Deserialize, Serialize};

use crate::{GridShape, Type};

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
    Grid,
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
            Self::Grid => "grid",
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
    /// Grids have one, and no other table has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grid: Option<GridShape>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<KeySchema>,
}

/// An index over one or more columns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct KeySchema {
    /// Positions among the table's columns.
    pub columns: Vec<usize>,
    /// Whether no two rows may have the same values in them.
    pub unique: bool,
    /// Whether a row is despawned with the one that the first of them refers to.
    pub cascade: bool,
}

impl KeySchema {
    /// The most keys that a table can have.
    pub const COUNT_MAX: usize = 8;
    /// The most cells in the columns of one key.
    pub const CELLS_MAX: usize = 16;

    /// The cells of its columns.
    pub fn width(&self, table: &TableSchema) -> usize {
        self.columns.iter().map(|column| table.columns[*column].ty.width()).sum()
    }

    /// About what it takes for each row.
    pub fn row_bytes(&self, table: &TableSchema) -> u64 {
        56 + 8 * self.width(table) as u64
    }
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
        })?;
        self.verify_grid()?;
        self.verify_keys()
    }

    fn verify_grid(&self) -> Result<(), String> {
        let is_unfit =
            |column: &ColumnSchema| column.index || column.position.is_some() || column.ty.is_heap();
        match (self.kind, self.grid) {
            (TableKind::Grid, Some(shape)) if !self.columns.iter().any(is_unfit) => shape.verify(),
            (TableKind::Grid, _) | (_, Some(_)) => Err("it is a grid only in part".into()),
            _ => Ok(()),
        }
    }

    /// The part of [`TableSchema::verify`] that is about keys. The columns have been verified.
    pub fn verify_keys(&self) -> Result<(), String> {
        if self.keys.len() > KeySchema::COUNT_MAX {
            return Err(format!(
                "it has {} keys, and the limit is {}",
                self.keys.len(),
                KeySchema::COUNT_MAX
            ));
        }
        self.keys.iter().try_for_each(|key| self.verify_key(key))
    }

    fn verify_key(&self, key: &KeySchema) -> Result<(), String> {
        let is_new = |(at, column): (usize, &usize)| {
            *column < self.columns.len() && !key.columns[..at].contains(column)
        };
        if !(1..=KeySchema::CELLS_MAX).contains(&key.columns.len())
            || !key.columns.iter().enumerate().all(is_new)
        {
            return Err(format!("a key has 1 to {} different columns of its table", KeySchema::CELLS_MAX));
        }
        let cause = match self.kind {
            _ if key.width(self) > KeySchema::CELLS_MAX => {
                format!("takes {} cells, and the limit is {}", key.width(self), KeySchema::CELLS_MAX)
            }
            _ if key.columns.iter().any(|column| self.columns[*column].ty.is_heap()) => {
                "has a column of no fixed size".into()
            }
            _ if key.cascade && !matches!(self.columns[key.columns[0]].ty, Type::Ref(_)) => {
                "cascades, and is not a reference".into()
            }
            TableKind::Entity => return Ok(()),
            TableKind::Prototype if !key.unique && !key.cascade => return Ok(()),
            TableKind::Prototype => "is unique or cascades, which only those of entities can".into(),
            _ => "is not of entities or prototypes".into(),
        };
        Err(format!("the key {} {cause}", self.key_label(key)))
    }

    /// How people name a key, such as `(owner, item)`. It is safe to print.
    pub fn key_label(&self, key: &KeySchema) -> String {
        let names: Vec<String> = key.columns.iter().map(|column| self.label(*column)).collect();
        format!("`({})`", names.join(", ").escape_debug())
    }

    /// Whether it has anything that version 1 of the save format lacks.
    pub fn needs_format_2(&self) -> bool {
        let is_new = |ty: &Type| {
            matches!(ty, Type::String | Type::Vec(_) | Type::Option(_) | Type::Array { .. } | Type::Union(_))
        };
        self.grid.is_some()
            || !self.keys.is_empty()
            || self.columns.iter().any(|column| column.ty.contains(&is_new))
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
