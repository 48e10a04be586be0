//! Compiled code on disk.
//!
//! An entry is native code, so it is used only if it is ours: a file that nobody else could have
//! written, whose checksum ties its contents to its key. Anything else is a miss, and gets replaced.

use std::fs::{self, File, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use modstep_core::METERING_VERSION;
use modstep_os::UnfinishedFile;
use sha2::{Digest, Sha256};
use wasmtime::Engine;

use crate::{abi, limits};

/// Raise this whenever `flatten` gives other code for the same component, or `abi` changes in more than its list
/// of imports.
const CODE_FORMAT: u32 = 9;
const EXTENSION: &str = "code";
const CHECKSUM_BYTES: usize = 32;
/// When the folder grows past this, the oldest entries are removed.
const FOLDER_BYTES_MAX: u64 = 1 << 30;

pub(crate) struct Cache {
    folder: PathBuf,
    /// Everything but the component that compiled code depends on.
    rules: Sha256,
    /// The metadata of a file that this process made, for comparing owners.
    own_file: Metadata,
}

/// Names the code of one component.
pub(crate) struct Key([u8; 32]);

impl Cache {
    pub fn open(folder: &Path, engine: &Engine) -> io::Result<Self> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let own_file = tempfile::tempfile_in(folder)?.metadata()?;

        let mut rules = Sha256Hasher(Sha256::new());
        engine.precompile_compatibility_hash().hash(&mut rules);
        (env!("CARGO_PKG_VERSION"), METERING_VERSION, limits::STACK_SLOTS, CODE_FORMAT).hash(&mut rules);
        // Code calls an import by its position.
        for import in &abi::HOST_FUNCTIONS {
            (import.name, import.parameters).hash(&mut rules);
        }
        // A hit skips validation, so the entry must have passed the same limits.
        for limit in limits::ALL {
            limit.max.hash(&mut rules);
        }
        Ok(Self { folder: folder.to_owned(), rules: rules.0, own_file })
    }

    pub fn key(&self, component: &[u8]) -> Key {
        Key(self.rules.clone().chain_update(component).finalize().into())
    }

    /// What [`Self::write`] was given for this key.
    pub fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let metadata = file.metadata().ok()?;
        if metadata.len() > FOLDER_BYTES_MAX || !is_private(&metadata, &self.own_file) {
            return None;
        }
        let mut code = Vec::new();
        file.read_to_end(&mut code).ok()?;
        let found = code.split_off(code.len().checked_sub(CHECKSUM_BYTES)?);
        (found == checksum(key, &code)).then_some(code)
    }

    pub fn write(&self, key: &Key, code: &[u8]) -> io::Result<()> {
        self.trim(FOLDER_BYTES_MAX.saturating_sub(code.len() as u64))?;
        let mut unfinished = UnfinishedFile::private(&self.path(key))?;
        unfinished.file().write_all(code)?;
        unfinished.file().write_all(&checksum(key, code))?;
        unfinished.replace()?;
        Ok(())
    }

    /// Removes the oldest entries until the rest fit.
    pub fn trim(&self, mut room_bytes: u64) -> io::Result<()> {
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?
            .filter_map(|entry| {
                let path = entry.ok()?.path();
                let is_entry = path.extension()? == EXTENSION && path.file_stem()?.len() == 64;
                let metadata = path.metadata().ok().filter(|_| is_entry)?;
                Some((metadata.modified().ok()?, metadata.len(), path))
            })
            .collect();
        entries.sort();
        for (_, bytes, path) in entries.into_iter().rev() {
            match room_bytes.checked_sub(bytes) {
                Some(left) => room_bytes = left,
                // Another process may be doing the same.
                None => _ = fs::remove_file(path),
            }
        }
        Ok(())
    }

    fn path(&self, key: &Key) -> PathBuf {
        let name: String = key.0.iter().map(|byte| format!("{byte:02x}")).collect();
        self.folder.join(name).with_extension(EXTENSION)
    }
}

fn checksum(key: &Key, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new().chain_update(key.0).chain_update(code).finalize().into()
}

#[cfg(unix)]
fn is_private(file: &Metadata, ours: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.uid() == ours.uid() && file.mode() & 0o022 == 0
}

/// Elsewhere, a user's cache folder is closed to others by the system.
#[cfg(not(unix))]
fn is_private(_file: &Metadata, _ours: &Metadata) -> bool {
    true
}

struct Sha256Hasher(Sha256);

impl Hasher for Sha256Hasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }
}
