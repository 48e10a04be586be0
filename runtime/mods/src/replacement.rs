//! A pack's choice among the mods that replace one system.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{Entry, Node};
use crate::manifest::stand_ins;
use crate::pack_file::PackFile;
use crate::text::{is_name, quote, suggest};
use crate::{LoadOptions, LoadedMod, ModSet, Origin, Problem, Problems};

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

/// The pack's choices, under the names of the mods that stand in. One that names an absent mod only gets a warning, so
/// that removing a mod never leaves a pack that does not load.
pub(crate) fn in_effect(
    pack: &PackFile,
    mods: &[LoadedMod],
    options: &LoadOptions,
) -> Result<Vec<Replacement>, Problems> {
    let stand_ins = stand_ins(mods.iter().map(LoadedMod::manifest));
    let names = || mods.iter().map(LoadedMod::name);
    let find = |name: &str, origin: &Origin| {
        let actual = stand_ins.get(name).map_or(name, |provider| &provider.name);
        let found = names().find(|present| *present == actual);
        if found.is_none() && !pack.is_disabled(name) {
            let message =
                format!("`[replacements]` names {}, which is not a mod of the simulation", quote(name));
            options.warn(&Problem::invalid(message).at(origin).with_fix(suggest(name, names())).to_string());
        }
        found
    };
    let mut problems = Problems::new();
    let mut systems = BTreeSet::new();
    let mut choices = Vec::new();
    for Replacement { system, mod_name, origin } in &pack.replacements {
        let (owner, name) = system.split_once('.').unwrap_or_default();
        let Some((owner, mod_name)) = find(owner, origin).zip(find(mod_name, origin)) else { continue };
        let system = format!("{owner}.{name}");
        if !systems.insert(system.clone()) {
            let problem = Problem::invalid(format!("the replacement of `{system}` is chosen twice"));
            problems.push(problem.at(origin).with_fix("remove one of the lines"));
        }
        choices.push(Replacement { system, mod_name: mod_name.to_owned(), origin: origin.clone() });
    }
    problems.or_ok(choices)
}

impl ModSet {
    /// For each system whose replacement the pack chooses: the mod that it chooses.
    pub fn chosen_replacements(&self) -> BTreeMap<String, String> {
        self.replacements.iter().map(|choice| (choice.system.clone(), choice.mod_name.clone())).collect()
    }
}
