//! `pack.lock`: a pack's exact mods, and all else that its hash covers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use modstep_core::Quota;
use semver::Version;
use serde::Deserialize;
use toml_edit::{Key, Value};

use crate::document::{check_name, with_stack_for};
use crate::pack_file::PackFile;
use crate::{
    Digest, FaultIdentity, Identity, LoadOptions, LoadedMod, Location, ModIdentity, ModSet, Origin, Problem,
    ProblemKind, Problems, SettingIdentity, disk,
};

pub(crate) const LOCK_FILE: &str = "pack.lock";
const FORMAT: u32 = 1;

/// What a `pack.lock` holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    /// The simulation's mods and rules.
    pub identity: Identity,
    pub(crate) clients: Vec<ModIdentity>,
    /// The hash of each `.mod` file from a repository, which pins translations and assets too.
    pub(crate) archives: BTreeMap<String, Digest>,
    /// The public key of each signed mod.
    pub(crate) keys: BTreeMap<String, String>,
    /// The mods that have left the set while some are disabled, by name. Their pins wait for their return.
    pub(crate) dormant: Vec<ModIdentity>,
}

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Deserialize)]
struct Stored {
    format: u32,
    hash: Digest,
    metering: u32,
    faults: FaultIdentity,
    #[serde(default)]
    replacements: BTreeMap<String, String>,
    quotas: BTreeMap<String, u64>,
    #[serde(default, rename = "mod")]
    mods: Vec<StoredMod>,
    #[serde(default)]
    disabled: Vec<StoredMod>,
}

#[derive(Deserialize)]
struct StoredMod {
    name: String,
    version: Version,
    digest: Digest,
    sha256: Option<Digest>,
    key: Option<String>,
    #[serde(default)]
    client: bool,
    #[serde(default)]
    native: bool,
    #[serde(default)]
    files: BTreeMap<String, Digest>,
    #[serde(default)]
    settings: BTreeMap<String, SettingIdentity>,
    #[serde(default)]
    quotas: BTreeMap<String, u64>,
}

/// Refuses a file that a later release wrote in a way that this one cannot read.
pub(crate) fn check_format(found: u32, known: u32, file: &Path) -> Result<(), Problem> {
    if found <= known {
        return Ok(());
    }
    let message =
        format!("this file needs a newer modstep: it has format {found}, and this one reads {known}");
    Err(Problem::needs_update(message).in_file(file))
}

fn default_quotas() -> BTreeMap<&'static str, u64> {
    Quota::ALL.map(|quota| (quota.bounds().key, quota.bounds().default)).into()
}

impl Lock {
    /// The lock that pins `set`.
    pub fn of(set: &ModSet) -> Self {
        let archives = set.all().filter_map(|one| match one.location {
            Location::Repository { sha256, .. } => Some((one.name().to_owned(), sha256)),
            _ => None,
        });
        let clients = set.clients.iter().map(ModIdentity::of).collect();
        let keys =
            set.all().filter_map(|one| Some((one.name().to_owned(), one.package.signer()?.to_owned())));
        Self {
            clients,
            archives: archives.collect(),
            keys: keys.collect(),
            ..Self::of_identity(set.identity())
        }
    }

    pub(crate) fn of_identity(identity: Identity) -> Self {
        Self {
            identity,
            clients: Vec::new(),
            archives: BTreeMap::new(),
            keys: BTreeMap::new(),
            dormant: Vec::new(),
        }
    }

    /// The lock that follows `old`. While `pack` has disabled mods, it keeps the pins of those that have left.
    pub(crate) fn after(old: Option<&Self>, set: &ModSet, pack: &PackFile) -> Self {
        let mut lock = Self::of(set);
        let Some(old) = old.filter(|_| !pack.disabled.is_empty()) else { return lock };
        let present: BTreeSet<&str> = set.all().map(LoadedMod::name).collect();
        let is_dormant =
            |one: &&ModIdentity| !present.contains(&*one.name) && pack.locked.contains(&one.name);
        for one in old.remembered().filter(is_dormant) {
            lock.archives.extend(old.archives.get(&one.name).map(|&sha256| (one.name.clone(), sha256)));
            lock.keys.extend(old.keys.get(&one.name).map(|key| (one.name.clone(), key.clone())));
            lock.dormant.push(one.clone());
        }
        lock.dormant.sort_by(|left, right| left.name.cmp(&right.name));
        lock
    }

    /// Reads a lockfile.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        Self::parse(&disk::decode_text(path.to_owned(), &disk::read(path, 4 * disk::TEXT_BYTES_MAX)?)?)
    }

    /// `pack.lock` for `pack.toml`, and likewise for a pack file of any other name.
    pub(crate) fn path_for(pack: &PackFile) -> PathBuf {
        pack.file.file().with_extension("lock")
    }

    /// Reads the pack's lockfile if it has one, and tells the pack which mods that knows.
    pub(crate) fn beside(pack: &mut PackFile, options: &LoadOptions) -> Result<Option<Self>, Problem> {
        let path = Self::path_for(pack);
        if !path.exists() {
            if let Some(name) = disk::misnamed(&path) {
                options.warn(&format!(
                    "`{name}` is ignored, so the pack is not locked; rename it to {}",
                    path.display()
                ));
            }
            return Ok(None);
        }
        let lock = Self::read(&path)?;
        pack.locked = lock.remembered().map(|one| one.name.clone()).collect();
        Ok(Some(lock))
    }

    pub(crate) fn parse(file: &Origin) -> Result<Self, Problem> {
        with_stack_for(file, || Self::parse_here(file))?
    }

    fn parse_here(file: &Origin) -> Result<Self, Problem> {
        let damaged = |cause: &str| {
            Problem::of_kind(ProblemKind::Damaged, format!("the lockfile is damaged: {cause}"))
                .in_file(file.file())
                .with_fix("restore it, or update all mods to choose their versions afresh")
                .with_command_fix(|command| {
                    format!("restore it, or let `{command} pack update` choose all versions afresh")
                })
        };
        let stored = toml::from_str::<Stored>(file.text());
        // A later format may not parse as this one. Read its number alone, so that it is not called damaged.
        let format = match &stored {
            Ok(stored) => stored.format,
            Err(_) => toml::from_str(file.text()).map_or(FORMAT, |Header { format }| format),
        };
        check_format(format, FORMAT, file.file())?;
        let stored =
            stored.map_err(|error| damaged(error.message()).at(&file.span(error.span().unwrap_or(0..0))))?;
        if stored.quotas.len() > 4 * Quota::ALL.len() {
            return Err(damaged("it has too many quotas"));
        }
        let identity = Identity {
            metering: stored.metering,
            faults: stored.faults,
            mods: Vec::new(),
            replacements: stored.replacements,
        };
        let mut lock = Self::of_identity(identity);
        let enabled = stored.mods.into_iter().map(|one| (one, false));
        for (one, is_dormant) in enabled.chain(stored.disabled.into_iter().map(|one| (one, true))) {
            let StoredMod { name, version, digest, sha256, key, client, native, files, settings, quotas } =
                one;
            lock.keys.extend(key.map(|key| (name.clone(), key)));
            check_name(&name, "mod").map_err(|problem| damaged(problem.message()))?;
            if let Some(sha256) = sha256 {
                lock.archives.insert(name.clone(), sha256);
            }
            let quotas = stored.quotas.clone().into_iter().chain(quotas).collect();
            let list = if is_dormant {
                &mut lock.dormant
            } else if client {
                &mut lock.clients
            } else {
                &mut lock.identity.mods
            };
            list.push(ModIdentity { name, version, native, digest, files, settings, quotas });
        }
        if lock.identity.hash() != stored.hash {
            return Err(damaged("its `hash` does not follow from its versions, digests and settings"));
        }
        Ok(lock)
    }

    /// The file's text. It is laid out here and not by a serialiser, so that it is the same in every release.
    pub(crate) fn to_text(&self) -> String {
        let Identity { metering, faults, mods, replacements } = &self.identity;
        let mut lines = vec![
            "# Written by `modstep pack`. Keep it beside pack.toml, and do not edit it.".to_owned(),
            format!("format = {FORMAT}"),
            format!("hash = \"{}\"", self.identity.hash()),
            format!("metering = {metering}"),
            "\n[faults]".to_owned(),
            format!("strikes = {}", faults.strikes),
            format!("window_steps = {}", faults.window_steps),
            format!("action = {}", Value::from(&faults.action)),
        ];
        if !faults.essential.is_empty() {
            lines.push(format!("essential = {}", Value::from_iter(&faults.essential)));
        }
        if !replacements.is_empty() {
            lines.push("\n[replacements]".to_owned());
        }
        for (system, mod_name) in replacements {
            lines.push(format!("{} = {}", Key::new(system), Value::from(mod_name)));
        }
        lines.push("\n[quotas]".to_owned());
        lines.extend(default_quotas().iter().map(|(key, amount)| format!("{key} = {amount}")));
        lines.extend(mods.iter().flat_map(|one| self.lines_of_mod("mod", one, false)));
        lines.extend(self.clients.iter().flat_map(|one| self.lines_of_mod("mod", one, true)));
        lines.extend(self.dormant.iter().flat_map(|one| self.lines_of_mod("disabled", one, false)));
        lines.join("\n") + "\n"
    }

    fn lines_of_mod(&self, heading: &str, one: &ModIdentity, is_client: bool) -> Vec<String> {
        let mut lines = vec![
            format!("\n[[{heading}]]"),
            format!("name = \"{}\"", one.name),
            format!("version = \"{}\"", one.version),
        ];
        if is_client {
            lines.push("client = true".to_owned());
        }
        if one.native {
            lines.push("native = true".to_owned());
        }
        lines.push(format!("digest = \"{}\"", one.digest));
        if let Some(sha256) = self.archives.get(&one.name) {
            lines.push(format!("sha256 = \"{sha256}\""));
        }
        if let Some(key) = self.keys.get(&one.name) {
            lines.push(format!("key = {}", Value::from(key)));
        }
        for (path, digest) in &one.files {
            lines.push(format!("files.{} = \"{digest}\"", Key::new(path)));
        }
        for (name, SettingIdentity { cell, text }) in &one.settings {
            lines.push(format!("settings.{name} = {{ cell = {cell}, text = {} }}", Value::from(text)));
        }
        let defaults = default_quotas();
        for (key, amount) in &one.quotas {
            if defaults.get(key.as_str()) != Some(amount) {
                lines.push(format!("quotas.{key} = {amount}"));
            }
        }
        lines
    }

    /// The simulation's mods, then the client mods.
    pub(crate) fn all(&self) -> impl Iterator<Item = &ModIdentity> {
        self.identity.mods.iter().chain(&self.clients)
    }

    /// All its mods, and then the dormant ones.
    pub(crate) fn remembered(&self) -> impl Iterator<Item = &ModIdentity> {
        self.all().chain(&self.dormant)
    }

    /// Warns if a placeholder in `set` lacks files that this lock pins. Returns whether one does.
    pub(crate) fn warn_of_placeholders(&self, set: &ModSet, options: &LoadOptions) -> bool {
        let lacks_files = |one: &&LoadedMod| {
            let is_pin_of_it = |pin: &&ModIdentity| pin.native && pin.name == one.name();
            let pin = self.all().find(is_pin_of_it);
            options.is_placeholder(one)
                && pin.is_some_and(|pin| pin.files.len() > one.package.file_digests().len())
        };
        let Some(one) = set.all().find(lacks_files) else { return false };
        options.warn(&format!(
            "`{}` is built into a game, which has its settings and files, so the game gets another hash for this pack",
            one.name()
        ));
        true
    }

    /// Gives accented file names the Unicode form that is pinned, so that their mods keep their digests.
    pub(crate) fn keep_spellings(&self, mods: &mut [LoadedMod]) {
        let pins: BTreeMap<_, _> = self.remembered().map(|pin| (&*pin.name, pin)).collect();
        for one in mods {
            if let Some(pin) = pins.get(one.name()) {
                one.package.keep_spelling_of(&pin.files);
            }
        }
    }

    /// Refuses a `.mod` file that changed under its version. A folder may change, since its author works in it.
    pub(crate) fn check_archives(&self, mods: &[LoadedMod]) -> Result<(), Problems> {
        let pins: BTreeMap<_, _> = self.all().map(|pin| (&*pin.name, pin)).collect();
        let changed = mods.iter().filter_map(|one| {
            let (Location::Archive(file), Some(pin)) = (&one.location, pins.get(one.name())) else {
                return None;
            };
            let digest = one.package.digest();
            (pin.version == one.manifest().version && pin.digest != digest).then(|| {
                let label = one.manifest().label();
                let found = digest.short();
                let pinned = pin.digest.short();
                Problem::of_kind(
                    ProblemKind::ModSetMismatch,
                    format!("{label} has the digest {found}, but pack.lock pins {pinned}"),
                )
                .in_file(file)
                .with_fix("restore the file, or lock the pack again to accept it")
                .with_command_fix(|command| {
                    format!("restore the file, or accept it with `{command} pack lock`")
                })
            })
        });
        changed.collect::<Problems>().or_ok(())
    }
}
