//! A pack that is being changed. Nothing is written until the changed pack has loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use semver::Version;
use serde::Serialize;

use crate::assemble::{assemble, build_sources};
use crate::local::{local_mods, pack_file_of, read_from_disk};
use crate::pack_file::PackFile;
use crate::pack_text::PackText;
use crate::repository::Pin;
use crate::resolve::{Pins, select};
use crate::trust::{Occasion, check_keys};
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
    /// Its lockfile as it was read.
    pub lock: Option<Rc<Lock>>,
    path: PathBuf,
    has_byte_order_mark: bool,
    has_carriage_returns: bool,
}

impl Draft {
    pub fn open(path: &Path, options: &LoadOptions) -> Result<Self, Problems> {
        let mut draft = Self::without_lock(path)?;
        draft.lock = Lock::beside(&mut draft.original, options)?.map(Rc::new);
        Ok(draft)
    }

    /// The same for a change that can replace a lockfile which cannot be read.
    pub fn open_for_repair(path: &Path, options: &LoadOptions) -> Result<Self, Problems> {
        let mut draft = Self::without_lock(path)?;
        match Lock::beside(&mut draft.original, options) {
            Ok(lock) => draft.lock = lock.map(Rc::new),
            Err(problem) => options
                .warn(&format!("{}; the versions and keys that it pinned are forgotten", problem.message())),
        }
        Ok(draft)
    }

    fn without_lock(path: &Path) -> Result<Self, Problems> {
        let path = pack_file_of(path)?;
        let bytes = disk::read(&path, disk::TEXT_BYTES_MAX)?;
        let file = disk::decode_text(path.clone(), &bytes)?;
        Ok(Self {
            original: PackFile::parse(&file)?,
            text: PackText::parse(&file)?,
            lock: None,
            path,
            has_byte_order_mark: bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            has_carriage_returns: bytes.windows(2).any(|pair| pair == b"\r\n"),
        })
    }

    /// The pack as it now stands.
    pub fn pack(&self) -> Result<PackFile, Problems> {
        let pack = PackFile::parse(&Origin::new(&self.path, self.text.to_string()))?;
        Ok(PackFile { locked: self.original.locked.clone(), ..pack })
    }

    /// Removes every mention of a mod, and its pin.
    pub fn forget(&mut self, name: &str) {
        self.text.remove_mod(name);
        self.original.locked.remove(name);
    }

    pub fn enable(&mut self, name: &str) {
        self.text.set_enabled(name, true);
        let PackFile { mods, disabled, .. } = &mut self.original;
        mods.extend(disabled.extract_if(.., |one| one.name == name));
    }

    pub fn select(&self, pins: &Pins<'_>, options: &LoadOptions) -> Result<Vec<LoadedMod>, Problems> {
        let pack = self.pack()?;
        let mut local = local_mods(&pack, options, |wanted, path| read_from_disk(&pack, wanted, path))?;
        if let Some(lock) = &self.lock {
            lock.keep_spellings(&mut local);
        }
        // A load only warns of a pin that is another build than the pack asks for. A change corrects it.
        let mut pins = pins.clone();
        for wanted in &pack.mods {
            if pins.kept.get(&*wanted.name).is_some_and(|pin| !wanted.version.matches(pin.version)) {
                pins.kept.remove(&*wanted.name);
            }
        }
        select(&pack, local, &pins, options)
    }

    pub fn load(
        &self,
        mods: Vec<LoadedMod>,
        options: &LoadOptions,
        builder: &dyn Builder,
    ) -> Result<ModSet, Problems> {
        check_keys(&mods, self.lock.as_deref(), Occasion::Change, options)?;
        let mut set = assemble(&self.pack()?, mods, options)?;
        build_sources(set.all_mut(), builder)?;
        Ok(set)
    }

    /// Writes `pack.toml` and then its lock. A crash between the two leaves a lock that is merely out of date.
    pub fn save(self, set: ModSet, options: &LoadOptions) -> Result<Edited, Problems> {
        options.cancel.check()?;
        let old_lock = self.lock.as_deref();
        let lock = Lock::after(old_lock, &set, &self.pack()?);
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
