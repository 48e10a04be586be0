//! A pack with all its mods: the files of a `.modpack`, and of an installed set.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use modstep_core::{METERING_VERSION, Quota};

use crate::archive::{self, EXPANSION_MAX, Files};
use crate::assemble::assemble;
use crate::disk::{self, MIB};
use crate::local::{load_file, local_mods, read_pack_file};
use crate::lock::LOCK_FILE;
use crate::pack_file::{PACK_FILE, PackFile, Wanted};
use crate::pack_text::PackText;
use crate::package::{MANIFEST, PACKAGE_BYTES_MAX};
use crate::path_kind::is_modpack;
use crate::text::quote;
use crate::{
    Builder, Compare, Digest, Installation, LoadOptions, LoadedMod, Location, Lock, ModSet, Origin, Package,
    Problem, ProblemKind, Problems, difference,
};

pub(crate) const BUNDLE_BYTES_MAX: u64 = 2048 * MIB;

pub(crate) struct Bundle {
    /// What its files are under, for messages.
    pub root: PathBuf,
    pub files: Files,
    /// Its size as it arrived, which bounds what its mods may unpack to.
    packed_bytes: u64,
}

/// Writes the pack at `path`, with all its mods built or fetched, as one reproducible `.modpack`.
pub fn export_pack(
    path: &Path,
    to: &Path,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<ModSet, Problems> {
    let (bundle, set) = Bundle::make(path, options, builder)?;
    let bytes =
        archive::pack(&bundle.files.iter().map(|(path, bytes)| (&**path, &**bytes)).collect::<Vec<_>>())?;
    if bytes.len() as u64 > BUNDLE_BYTES_MAX {
        return Err(disk::too_large(to, BUNDLE_BYTES_MAX).into());
    }
    disk::write_atomically(to, &bytes)?;
    Ok(set)
}

impl Bundle {
    pub fn new(root: PathBuf, files: Files) -> Self {
        Self { root, packed_bytes: files.values().map(|bytes| bytes.len() as u64).sum(), files }
    }

    /// The bundle at `path`, if that is a `.modpack` or an installation.
    pub fn open(path: &Path) -> Result<Option<Self>, Problems> {
        if Installation::is_at(path) {
            Installation::new(path).current().map(Some)
        } else if is_modpack(path) {
            let bytes = disk::read(path, BUNDLE_BYTES_MAX)?;
            let files = archive::unpack(path, &bytes, BUNDLE_BYTES_MAX)?;
            Ok(Some(Self { root: path.to_owned(), files, packed_bytes: bytes.len() as u64 }))
        } else {
            Ok(None)
        }
    }

    /// Any pack as a bundle that loads, and has nothing in it that the pack does not name.
    pub fn make(
        path: &Path,
        options: &LoadOptions,
        builder: &dyn Builder,
    ) -> Result<(Self, ModSet), Problems> {
        if let Some(mut bundle) = Self::open(path)? {
            let set = bundle.load(options)?;
            let mods: BTreeSet<_> = set.all().filter_map(|one| one.location.path()).collect();
            let root = &bundle.root;
            bundle
                .files
                .retain(|path, _| path == PACK_FILE || path == LOCK_FILE || mods.contains(&*root.join(path)));
            return Ok((bundle, set));
        }
        let pack = read_pack_file(path)?;
        let set = load_file(&pack, &LoadOptions { overrides: Vec::new(), ..options.clone() }, builder)?;
        let (mut text, mut lock, mut files) = (PackText::parse(&pack.file)?, Lock::of(&set), Files::new());
        text.remove(&["pack"], "repositories");
        for one in set.all() {
            if one.location == Location::Native {
                text.remove(&["mods"], one.name());
                text.set(&["native"], one.name(), one.manifest().version.to_string());
                continue;
            }
            let (path, bytes) = (format!("mods/{}", one.package.file_name()), one.package.to_archive()?);
            text.set_path(one.name(), &path);
            lock.archives.insert(one.name().to_owned(), Digest::of(&bytes));
            files.insert(path, bytes);
        }
        files.insert(PACK_FILE.into(), text.to_string().into_bytes());
        files.insert(LOCK_FILE.into(), lock.to_text().into_bytes());
        let bundle = Self::new(path.to_owned(), files);
        bundle.load(&LoadOptions { listener: None, ..options.clone() })?;
        Ok((bundle, set))
    }

    fn file(&self, path: &str) -> Result<&[u8], Problem> {
        if let Some(bytes) = self.files.get(path) {
            return Ok(bytes);
        }
        let problem = if self.files.contains_key(MANIFEST) {
            Problem::invalid("this is a mod, not a pack")
                .with_fix("add it to a pack")
                .with_command_fix(|command| format!("add it to a pack with `{command} pack add`"))
        } else {
            damaged(format!("this pack lacks {}", quote(path)), "it")
        };
        Err(problem.in_file(&self.root))
    }

    fn text(&self, path: &str) -> Result<Origin, Problem> {
        let (file, bytes) = (self.root.join(path), self.file(path)?);
        if bytes.len() as u64 > 4 * disk::TEXT_BYTES_MAX {
            return Err(disk::too_large(&file, 4 * disk::TEXT_BYTES_MAX));
        }
        Origin::decode(file, bytes)
    }

    /// Loads it from its own files alone, whatever paths and repositories its `pack.toml` names.
    pub fn load(&self, options: &LoadOptions) -> Result<ModSet, Problems> {
        let pack = PackFile::parse(&self.text(PACK_FILE)?)?;
        let lock = Lock::parse(&self.text(LOCK_FILE)?)?;
        let metering = lock.identity.metering;
        if metering > METERING_VERSION {
            let rules =
                format!("it was made under metering rules {metering}, and this one has {METERING_VERSION}");
            let problem = Problem::needs_update(format!("this pack needs a newer modstep: {rules}"));
            return Err(problem.in_file(&self.root).into());
        }
        // Archives within an archive would otherwise multiply its expansion.
        let bytes_left = Cell::new((self.packed_bytes * EXPANSION_MAX + 64 * MIB).min(BUNDLE_BYTES_MAX));
        let mods =
            local_mods(&pack, options, |wanted, path| self.read_mod(wanted, path, &lock, &bytes_left))?;
        let mut set = assemble(&pack, mods, options)?;
        if metering < METERING_VERSION {
            keep_quotas(&mut set, &lock);
        }

        // The game's own mods are not the bundle's to pin.
        let [mut ours, mut pinned] = [set.identity(), lock.identity];
        [&mut ours, &mut pinned].into_iter().for_each(|identity| identity.mods.retain(|one| !one.native));
        let compare = if metering == METERING_VERSION { Compare::Lobby } else { Compare::Stored };
        let mismatches = difference(&ours, &pinned, compare).mismatches.into_iter().map(|mismatch| {
            let message = format!("this pack does not match its own pack.lock: {}", mismatch.message);
            damaged(message, "it").in_file(&self.root)
        });
        mismatches.collect::<Problems>().or_ok(set)
    }

    fn read_mod(
        &self,
        wanted: &Wanted,
        path: &Path,
        lock: &Lock,
        bytes_left: &Cell<u64>,
    ) -> Result<LoadedMod, Problems> {
        let file = self.root.join(path);
        let bytes = self.file(&path.to_string_lossy())?;
        if lock.archives.get(&wanted.name) != Some(&Digest::of(bytes)) {
            let message = format!("this is not the file of `{}` that pack.lock pins", wanted.name);
            return Err(damaged(message, "the pack").in_file(file).into());
        }
        let files = archive::unpack(&file, bytes, bytes_left.get().min(PACKAGE_BYTES_MAX))?;
        bytes_left.update(|left| left - files.values().map(|bytes| bytes.len() as u64).sum::<u64>());
        Ok(LoadedMod::new(Package::from_files(&file, files)?, Location::Archive(file)))
    }
}

/// A bundle that is not as it was exported. `subject` is how the fix refers to it.
fn damaged(message: String, subject: &str) -> Problem {
    Problem::of_kind(ProblemKind::Damaged, message)
        .with_fix("get a fresh copy of the pack, or export it again")
        .with_command_fix(|command| format!("make {subject} again with `{command} pack export`"))
}

/// Newer metering rules may have other defaults, and a bundle's mods keep what they had.
fn keep_quotas(set: &mut ModSet, lock: &Lock) {
    let pins: BTreeMap<_, _> = lock.all().map(|pin| (&*pin.name, &pin.quotas)).collect();
    for one in set.all_mut() {
        let Some(pinned) = pins.get(one.name()) else { continue };
        for quota in Quota::ALL {
            let bounds = quota.bounds();
            one.quotas[quota] =
                pinned.get(bounds.key).map_or(one.quotas[quota], |amount| bounds.max.min(*amount));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NoBuilder;

    #[test]
    fn a_bundle_from_older_rules_keeps_its_quotas_and_one_from_newer_is_refused() {
        let (folder, options) = (tempfile::tempdir().unwrap(), LoadOptions::default());
        std::fs::create_dir(folder.path().join("a")).unwrap();
        std::fs::write(folder.path().join("a/mod.toml"), "[mod]\nname = 'a'\nversion = '1.0.0'").unwrap();
        std::fs::write(folder.path().join(PACK_FILE), "[pack]\nname = 'p'\n[mods]\na = { path = 'a' }")
            .unwrap();
        let (mut bundle, set) = Bundle::make(folder.path(), &options, &NoBuilder).unwrap();
        let mut lock = Lock::parse(&bundle.text(LOCK_FILE).unwrap()).unwrap();
        lock.identity.mods[0].quotas.extend([("events".into(), 77), ("forgotten".into(), 1)]);
        let mut load = |metering| {
            lock.identity.metering = metering;
            bundle.files.insert(LOCK_FILE.into(), lock.to_text().into_bytes());
            bundle.load(&options).map_err(|problems| problems.render(false))
        };
        let older = load(METERING_VERSION - 1).unwrap();
        assert_eq!(older.mods[0].quotas[Quota::Events], 77);
        assert_eq!(older.mods[0].quotas[Quota::Rows], set.mods[0].quotas[Quota::Rows]);
        assert!(load(METERING_VERSION).unwrap_err().contains("does not match its own pack.lock"));
        assert!(load(METERING_VERSION + 1).unwrap_err().contains("needs a newer modstep"));
    }
}
