//! `[[rename]]`: the name that a save's prototype has in the present data.

use std::collections::BTreeMap;

use semver::Version;

use super::prototype::Author;
use crate::Problem;

/// The renames of a mod set, by `mod.table`.
#[derive(Clone, Debug, Default)]
pub struct Renames(BTreeMap<String, TableRenames>);

#[derive(Clone, Debug, Default)]
struct TableRenames {
    /// In load order.
    all: Vec<Rename>,
    /// For each old name: the position of the rename that counts, which is the last mod's newest one.
    latest: BTreeMap<String, usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Rename {
    pub author: Author,
    /// The place of its mod in the load order.
    pub rank: usize,
    pub from: String,
    pub to: String,
    /// The version of its mod that made it.
    pub version: Option<Version>,
}

/// Whether a mod at `version` has what `target` brought. 2.0.0-rc.1 has what 2.0.0 has, though it sorts before it.
pub(super) fn includes(version: &Version, target: &Version) -> bool {
    match target.pre.is_empty() {
        true => Version::new(version.major, version.minor, version.patch) >= *target,
        false => version >= target,
    }
}

impl Renames {
    /// The mods must come in load order.
    pub(super) fn add(&mut self, table: &str, rename: Rename) -> Result<(), Problem> {
        let TableRenames { all, latest } = self.0.entry(table.to_owned()).or_default();
        let earlier = latest
            .get(&rename.from)
            .map(|position| &all[*position])
            .filter(|other| other.rank == rename.rank);
        if let Some(other) = earlier.filter(|other| other.version == rename.version && other.to != rename.to)
        {
            let message = format!(
                "`{table}.{}` is already renamed to `{}`, {}",
                other.from,
                other.to,
                other.author.whereabouts()
            );
            let fix = "keep one of them, or give each the `version` that made it";
            return Err(Problem::invalid(message).at(&rename.author.origin).with_fix(fix));
        }
        if earlier.is_none_or(|other| other.version < rename.version) {
            latest.insert(rename.from.clone(), all.len());
        }
        all.push(rename);
        Ok(())
    }

    /// The tables that have any.
    pub fn tables(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn of(&self, table: &str, name: &str) -> Option<&Rename> {
        let TableRenames { all, latest } = self.0.get(table)?;
        Some(&all[*latest.get(name)?])
    }

    pub(super) fn in_table(&self, table: &str) -> &[Rename] {
        self.0.get(table).map_or(&[], |renames| &renames.all)
    }

    /// What each of a save's names leads to. Where that is no prototype, it is the last name on the way.
    ///
    /// `exists` says whether the present data has a name. `saved_version` gives the version that a mod has in the save.
    pub fn resolve<'a>(
        &'a self,
        table: &str,
        names: impl IntoIterator<Item = &'a str>,
        exists: &dyn Fn(&str) -> bool,
        saved_version: &dyn Fn(&str) -> Option<Version>,
    ) -> Vec<&'a str> {
        let due = self.due_since(table, saved_version);
        // Each name on the way is followed once, with and without the renames that are due, so a long chain is linear.
        let mut ends: BTreeMap<(&str, bool), &str> = BTreeMap::new();
        let mut resolved = Vec::new();
        for name in names {
            let mut state = (name, false);
            let mut trail = Vec::new();
            let end = loop {
                if let Some(end) = ends.get(&state) {
                    break *end;
                }
                let (name, has_caught_up) = state;
                // This entry ends a chain that goes in a circle.
                ends.insert(state, name);
                trail.push(state);
                state = match (due.get(name), self.of(table, name)) {
                    (Some(new), _) if !has_caught_up => (*new, true),
                    (_, Some(rename)) if !exists(name) => (&rename.to, has_caught_up),
                    _ => break name,
                };
            };
            ends.extend(trail.into_iter().map(|state| (state, end)));
            resolved.push(end);
        }
        resolved
    }

    /// What the renames with a version that is newer than the save add up to. Those of one version happen at once, so
    /// two prototypes can swap their names.
    fn due_since(
        &self,
        table: &str,
        saved_version: &dyn Fn(&str) -> Option<Version>,
    ) -> BTreeMap<&str, &str> {
        let is_due = |rename: &&Rename| {
            let Some(version) = &rename.version else { return false };
            saved_version(&rename.author.by).is_none_or(|saved| !includes(&saved, version))
        };
        let mut due: Vec<&Rename> = self.in_table(table).iter().filter(is_due).collect();
        due.sort_by_key(|rename| (rename.rank, &rename.version));
        let mut combined: BTreeMap<&str, &str> = BTreeMap::new();
        for release in due.chunk_by(|a, b| a.rank == b.rank && a.version == b.version).rev() {
            let last_name = |rename: &&'_ Rename| combined.get(&*rename.to).copied();
            let ends: Vec<_> = release.iter().map(last_name).collect();
            for (rename, end) in release.iter().zip(ends) {
                combined.insert(&rename.from, end.unwrap_or(&rename.to));
            }
        }
        combined
    }
}
