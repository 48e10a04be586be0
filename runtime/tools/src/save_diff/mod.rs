//! Compares two saves.

mod side;
mod table;

use std::fmt;

use modstep_game::internal::{SnapshotInternals, columns};
use modstep_game::{Fingerprint, Snapshot};
use modstep_mods::{Compare, Difference, Problems, printable};
use serde::Serialize;

use side::Side;
use table::TableDifference;

/// How two saves differ: in their mods, and in the rows and values of each table.
///
/// It prints as text for people, which calls the first save "here" and the second "there". It serializes as
/// the object that the command `diff` prints with `--json`.
#[derive(Clone, Debug, Serialize)]
pub struct SaveDiff {
    #[serde(skip)]
    names: [String; 2],
    same: bool,
    steps: [u64; 2],
    seeds: [String; 2],
    fingerprints: [Fingerprint; 2],
    #[serde(rename = "differences")]
    mod_set: Difference,
    tables: Vec<TableDifference>,
}

impl SaveDiff {
    /// Compares two saves. It counts every value that differs, and keeps the first `values_max` of each table.
    ///
    /// # Errors
    ///
    /// The error of [`Snapshot::world`] for either save.
    pub fn new(here: &Snapshot, there: &Snapshot, values_max: usize) -> Result<Self, Problems> {
        let saves = [here, there];
        let mod_set = modstep_mods::difference(here.identity(), there.identity(), Compare::Save);
        let has_same_mods = mod_set.is_empty();
        let mut sides = [Side::of(here)?, Side::of(there)?];
        let mut names = sides[0].table_names();
        names.extend(sides[1].table_names().into_iter().filter(|name| sides[0].world.find(name).is_none()));
        let tables =
            names.into_iter().filter_map(|name| table::compare(name, &mut sides, has_same_mods, values_max));
        Ok(Self {
            names: saves.map(|save| printable(save.made_by()[0])),
            same: has_same_mods && here.fingerprint() == there.fingerprint(),
            tables: tables.collect(),
            steps: saves.map(Snapshot::step),
            seeds: sides.map(|side| side.world.seed.to_string()),
            fingerprints: saves.map(Snapshot::fingerprint),
            mod_set,
        })
    }

    /// Names the saves in the text, for example by their files. Otherwise it gives the names of their packs.
    #[must_use]
    pub fn with_names(mut self, here: &str, there: &str) -> Self {
        self.names = [here, there].map(printable);
        self
    }

    /// Whether the saves have the same mods and the same world.
    pub fn is_same(&self) -> bool {
        self.same
    }
}

impl fmt::Display for SaveDiff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { names, steps, seeds, fingerprints, .. } = self;
        if self.same {
            return write!(f, "The same world: step {}, fingerprint {}", steps[0], fingerprints[0]);
        }
        let headings = [(0, "here"), (1, "there")].map(|(side, word)| {
            let facts =
                format!("seed {}, step {}, fingerprint {}", seeds[side], steps[side], fingerprints[side]);
            vec![word.into(), names[side].clone(), facts]
        });
        let mut text = columns(&headings, &[]);
        for mismatch in &self.mod_set.mismatches {
            text += &format!("- {}\n", mismatch.message);
        }
        for table in &self.tables {
            text += &table.to_string();
        }
        f.write_str(text.trim_end())
    }
}
