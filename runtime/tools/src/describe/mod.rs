//! Descriptions of mods, packs, saves and their parts. Each child module makes the text and the data of one kind.

mod one_mod;
mod pack;
mod prototype;
mod saves;
mod sections;

use std::fmt;
use std::path::Path;

use modstep_game::internal::columns;
use modstep_game::{Loader, Pack, Replay, Snapshot, Table};
use modstep_mods::{Problem, ProblemKind, Problems, printable};
use serde::{Serialize, Serializer};

use crate::checked_mod::{CheckedMod, built_in_position};
use crate::file_kind::FileKind;
use crate::json::RowData;

/// What is in a mod, a pack, a save, a replay, a prototype or a row.
///
/// It prints as text for people, in which all that came from a mod or a file is safe to show. With
/// `serde_json` it serializes as the object that the command `inspect` prints with `--json`.
#[derive(Clone, Debug)]
pub struct Description {
    text: String,
    data: Data,
    problems: Problems,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Data {
    Mod(Box<one_mod::ModData>),
    Pack(pack::PackData),
    Prototype(prototype::PrototypeData),
    Save(saves::SaveData),
    Replay(saves::ReplayData),
    Row(RowData),
}

impl Description {
    fn new(text: String, data: Data) -> Self {
        Self { text, data, problems: Problems::new() }
    }

    /// Describes a save, a replay, a pack, or anything that [`CheckedMod::load`] takes.
    ///
    /// A folder that is both a mod and a pack is described as the mod. Name its `pack.toml` for the pack.
    ///
    /// # Errors
    ///
    /// The reasons why it cannot be read or loaded.
    pub fn of_path(loader: &Loader, path: impl AsRef<Path>) -> Result<Self, Problems> {
        let path = path.as_ref();
        if built_in_position(loader, path).is_none() {
            match FileKind::of(path) {
                Some(FileKind::Save) => return Self::of_save(&Snapshot::read(path)?),
                Some(FileKind::Replay) => {
                    let mut problems = Problems::new();
                    let (text, data) = saves::describe_replay(Replay::open(path)?, &mut problems)?;
                    return Ok(Self { text, data: Data::Replay(data), problems });
                }
                _ if modstep_mods::is_pack(path) && !path.join("mod.toml").exists() => {
                    return Ok(Self::of_pack(&loader.load(path)?));
                }
                _ => {}
            }
        }
        let (text, data) = one_mod::describe(&CheckedMod::load(loader, path)?);
        Ok(Self::new(text, Data::Mod(data.into())))
    }

    /// Describes a pack's mods, settings, quotas, tables and systems.
    pub fn of_pack(pack: &Pack) -> Self {
        let (text, data) = pack::describe(pack);
        Self::new(text, Data::Pack(data))
    }

    /// Describes the prototype `mod.table.name`: its values, and each change that a mod made to them.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::NotFound`] if the pack has no such prototype.
    pub fn of_prototype(pack: &Pack, name: &str) -> Result<Self, Problems> {
        let (text, data) = prototype::describe(pack, name)?;
        Ok(Self::new(text, Data::Prototype(data)))
    }

    /// Describes a save's origin, mods, attachments and tables.
    ///
    /// # Errors
    ///
    /// The error of [`Snapshot::world`].
    pub fn of_save(save: &Snapshot) -> Result<Self, Problems> {
        let (text, data) = saves::describe_save(save)?;
        Ok(Self::new(text, Data::Save(data)))
    }

    /// Describes the row that [`Table::row`] finds under this name.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::NotFound`] if the table has no such row.
    pub fn of_row(table: Table<'_>, name: &str) -> Result<Self, Problems> {
        let row = table.row(name).ok_or_else(|| {
            let fix = "give a slot, slot:generation or a prototype's name";
            Problem::new(printable(&format!("`{}` has no living row `{name}`", table.name())))
                .with_kind(ProblemKind::NotFound)
                .with_fix(fix)
                .with_command_fix(|_| format!("{fix}; without --entity, all are listed"))
        })?;
        let state = if row.is_asleep() { ", asleep" } else { "" };
        let title = printable(&format!("{} {}{state}", table.name(), row.id()));
        let names = table.columns();
        let values = names.iter().zip(row.values());
        let lines: Vec<_> = values.map(|(name, value)| vec![printable(name), value.to_string()]).collect();
        let text = format!("{title}\n{}", columns(&lines, &[]));
        Ok(Self::new(text, Data::Row(RowData::new(row, &names))))
    }

    /// Any damage that was found part of the way through a replay. The description covers the steps before it.
    pub fn problems(&self) -> &Problems {
        &self.problems
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text.trim_end())
    }
}

impl Serialize for Description {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.data.serialize(serializer)
    }
}
