//! A pack with all its mods: the files of a `.modpack`, and of an installed set.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use modstep_core::{METERING_VERSION, Quota};

use crate::archive::{self, EXPANSION_MAX, Files};
use crate::assemble::assemble;
use crate::disk::{self, MIB};
use crate::local::local_mods;
use crate::lock::LOCK_FILE;
use crate::pack_file::{ListedMod, PACK_FILE, PackFile};

use crate::package::{MANIFEST, PACKAGE_BYTES_MAX};

use crate::text::quote;
use crate::{
    Compare, Digest, LoadOptions, LoadedMod, Location, Lock, ModSet, Origin, Package, Problem, ProblemKind,
    Problems, difference,
};

pub(crate) const BUNDLE_BYTES_MAX: u64 = 2048 * MIB;

pub(crate) struct Bundle {
    /// The path under which messages show its files.
    pub root: PathBuf,
    pub files: Files,
    /// Its size as it arrived, which bounds what its mods may unpack to.
    packed_bytes: u64,
}

impl Bundle {
    pub fn new(root: PathBuf, files: Files) -> Self {
        Self { root, packed_bytes: files.values().map(|bytes| bytes.len() as u64).sum(), files }
    }

    /// Reads a `.modpack` file.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let bytes = disk::read(path, BUNDLE_BYTES_MAX)?;
        let files = archive::unpack(path, &bytes, BUNDLE_BYTES_MAX)?.files;
        Ok(Self { root: path.to_owned(), files, packed_bytes: bytes.len() as u64 })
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

    pub fn text(&self, path: &str) -> Result<Origin, Problem> {
        let file = self.root.join(path);
        let bytes = self.file(path)?;
        if bytes.len() as u64 > 4 * disk::TEXT_BYTES_MAX {
            return Err(disk::too_large(&file, 4 * disk::TEXT_BYTES_MAX));
        }
        disk::decode_text(file, bytes)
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
        // All mods share one limit. Otherwise archives inside an archive would multiply the allowed expansion.
        let bytes_left = Cell::new((self.packed_bytes * EXPANSION_MAX + 64 * MIB).min(BUNDLE_BYTES_MAX));
        let mods =
            local_mods(&pack, options, |wanted, path| self.read_mod(wanted, path, &lock, &bytes_left))?;
        let mut set = assemble(&pack, mods, options)?;
        if metering < METERING_VERSION {
            keep_quotas(&mut set, &lock);
        }

        // An installation's lock is what later installs are held to, so it must tell the truth about keys.
        let has_other_key =
            |one: &&LoadedMod| one.package.signer() != lock.keys.get(one.name()).map(String::as_str);
        if let Some(one) = set.all().find(has_other_key) {
            let message = format!(
                "this pack does not match its own pack.lock: `{}` has another signing key",
                one.name()
            );
            return Err(damaged(message, "it").in_file(&self.root).into());
        }
        lock.warn_of_placeholders(&set, options);
        // Built-in mods come with the game and not with the bundle, so they may differ from the lockfile.
        let mut ours = set.identity();
        let mut pinned = lock.identity;
        ours.mods.retain(|one| !one.native);
        pinned.mods.retain(|one| !one.native);
        let compare = if metering == METERING_VERSION { Compare::Lobby } else { Compare::Stored };
        let mismatches = difference(&ours, &pinned, compare).mismatches.into_iter().map(|mismatch| {
            let message = format!("this pack does not match its own pack.lock: {}", mismatch.message);
            damaged(message, "it").in_file(&self.root)
        });
        mismatches.collect::<Problems>().or_ok(set)
    }

    fn read_mod(
        &self,
        wanted: &ListedMod,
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
        let unpacked = archive::unpack(&file, bytes, bytes_left.get().min(PACKAGE_BYTES_MAX))?;
        bytes_left.update(|left| left - unpacked.files.values().map(|bytes| bytes.len() as u64).sum::<u64>());
        Ok(LoadedMod::new(Package::from_unpacked(&file, unpacked)?, Location::Archive(file)))
    }
}

/// A bundle that is not as it was exported. `subject` is how the fix refers to it.
fn damaged(message: String, subject: &str) -> Problem {
    Problem::of_kind(ProblemKind::Damaged, message)
        .with_fix("get a fresh copy of the pack, or export it again")
        .with_command_fix(|command| format!("make {subject} again with `{command} pack export`"))
}

/// Gives the mods the quotas that they were locked with, since newer metering rules may have other defaults.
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
