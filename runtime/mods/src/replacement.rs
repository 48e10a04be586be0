//! A pack's choice among the mods that replace one system.

use crate::document::{Entry, Node};
use crate::text::{is_name, quote};
use crate::{Origin, Problems};

/// One line of `[replacements]` in a `pack.toml`.
#[derive(Clone, Debug)]
pub struct Replacement {
    /// The system that is replaced, as `mod.name`.
    pub system: String,
    /// The mod whose system runs in its place.
    pub mod_name: String,
    /// Where it is written.
    pub origin: Origin,
}

impl Replacement {
    pub(crate) fn read_all(pack: &Node, problems: &mut Problems) -> Vec<Self> {
        let mut found = Vec::new();
        for entry in pack.section("replacements", problems) {
            if !entry.value.is_table() {
                found.extend(Self::read(entry.key.clone(), entry, problems));
                continue;
            }
            // Without quotes, TOML reads `realm.grow` as a table.
            for inner in entry.value.entries(problems) {
                found.extend(Self::read(format!("{}.{}", entry.key, inner.key), inner, problems));
            }
        }
        found
    }

    fn read(system: String, entry: &Entry, problems: &mut Problems) -> Option<Self> {
        if !system.split_once('.').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
            let problem = entry.problem(format!("{} does not name a system", quote(&system)));
            problems.push(problem.with_fix("write it like `\"realm.grow\" = \"trade\"`"));
            return None;
        }
        Some(Self { system, mod_name: entry.value.text(problems)?.to_owned(), origin: entry.origin.clone() })
    }
}
