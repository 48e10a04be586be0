//! A pack that is being changed. Nothing is written until the changed pack has loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Serialize;

use crate::assemble::{assemble, build_sources};
use crate::local::{local_mods, pack_file_of, read_from_disk};
use crate::pack_file::PackFile;
use crate::pack_text::PackText;
use crate::repository::Pin;
use crate::resolve::{Pins, select};
use crate::{Builder, LoadOptions, LoadedMod, Lock, ModSet, Origin, Problems, disk};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The outcome of a change to a pack.
#[derive(Debug)]
pub struct Edited {
    /// The pack as it is now.
    pub set: ModSet,
    /// The mods that came, went or changed since it was last locked, by name.
    pub updates: Vec<Update>,
}

/// A mod that came, went or changed. With the same version on both sides, its content changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Update {
    /// The mod.
    pub name: String,
    /// Its version before.
    pub from: Option<Version>,
    /// Its version now.
    pub to: Option<Version>,
}

pub(super) struct Draft {
    /// The pack as it was read.
    pub original: PackFile,
    pub text: PackText,
    path: PathBuf,
    has_byte_order_mark: bool,
    has_carriage_returns: bool,
}

impl Draft {
    pub fn open(path: &Path) -> Result<Self, Problems> {
        let path = pack_file_of(path)?;
        let bytes = disk::read(&path, disk::TEXT_BYTES_MAX)?;
        let file = disk::decode_text(path.clone(), &bytes)?;
        Ok(Self {
            original: PackFile::parse(&file)?,
            text: PackText::parse(&file)?,
            path,
            has_byte_order_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            has_carriage_returns: bytes.windows(2).any(|pair| pair == b"\r\n"),
        })
    }

    /// The pack as it now stands.
    pub fn pack(&self) -> Result<PackFile, Problems> {
        PackFile::parse(&Origin::new(&self.path, self.text.to_string()))
    }

    pub fn select(&self, pins: &Pins<'_>, options: &LoadOptions) -> Result<Vec<LoadedMod>, Problems> {
        let pack = self.pack()?;
        let local = local_mods(&pack, options, |wanted, path| read_from_disk(&pack, wanted, path))?;
        select(&pack, local, pins, options)
    }

    pub fn load(
        &self,
        mods: Vec<LoadedMod>,
        options: &LoadOptions,
        builder: &dyn Builder,
    ) -> Result<ModSet, Problems> {
        let mut set = assemble(&self.pack()?, mods, options)?;
        build_sources(set.all_mut(), builder)?;
        Ok(set)
    }

    /// Writes `pack.toml` and then its lock. A crash between the two leaves a lock that is merely out of date.
    pub fn save(
        self,
        set: ModSet,
        old_lock: Option<&Lock>,
        options: &LoadOptions,
    ) -> Result<Edited, Problems> {
        options.cancel.check()?;
        if let Some(old_lock) = old_lock {
            old_lock.warn_of_placeholders(&set, options);
        }
        let mut text = self.text.to_string();
        if text != self.original.file.text() {
            if self.has_carriage_returns {
                text = text.replace('\n', "\r\n");
            }
            if self.has_byte_order_mark {
                text.insert_str(0, BYTE_ORDER_MARK);
            }
            disk::write_atomically(&self.path, text.as_bytes())?;
        }
        let lock = Lock::of(&set);
        if old_lock != Some(&lock) {
            disk::write_atomically(&Lock::path_for(&self.original), lock.to_text().as_bytes())?;
        }
        Ok(Edited { updates: updates(old_lock, &lock), set })
    }
}

/// The mods that differ between two lockfiles, in order of name.
pub(super) fn updates(old: Option<&Lock>, new: &Lock) -> Vec<Update> {
    let old = old.map(pinned_mods).unwrap_or_default();
    let new = pinned_mods(new);
    let names: BTreeSet<&str> = old.keys().chain(new.keys()).copied().collect();
    let changed = names.into_iter().filter(|name| old.get(name) != new.get(name));
    let update = |name: &str| Update {
        name: name.to_owned(),
        from: old.get(name).map(|pin| pin.version.clone()),
        to: new.get(name).map(|pin| pin.version.clone()),
    };
    changed.map(update).collect()
}

fn pinned_mods(lock: &Lock) -> BTreeMap<&str, Pin<'_>> {
    lock.all().map(|one| (&*one.name, Pin::of(one, lock))).collect()
}
