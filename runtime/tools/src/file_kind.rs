//! Tells the kinds of file that modstep reads from one another.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use modstep_sim::{replay, save};

/// A kind of file that modstep reads. It prints as a noun, such as "a save".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileKind {
    /// A saved game.
    Save,
    /// A recorded game.
    Replay,
    /// A built mod: a `.mod` file.
    Mod,
    /// A pack with all its mods: a `.modpack` file.
    Modpack,
    /// The secret key of a player, a server or an author.
    Key,
    /// A text file that defines a mod, a pack or a server, such as a manifest, a data file or a lockfile.
    Definition,
}

impl FileKind {
    /// Judges a file by its first bytes, or else by its name, so a damaged or missing file has a kind too.
    /// It is `None` for a folder, and for a file of any other kind.
    pub fn of(path: impl AsRef<Path>) -> Option<Self> {
        let path = path.as_ref();
        if path.is_dir() { None } else { Self::by_content(path).or_else(|| Self::by_name(path)) }
    }

    fn by_content(path: &Path) -> Option<Self> {
        // Opening a pipe could wait for ever.
        if !path.is_file() {
            return None;
        }
        let mut start = Vec::new();
        File::open(path).ok()?.take(32).read_to_end(&mut start).ok()?;
        if start.starts_with(&save::FORMAT.signature) {
            Some(Self::Save)
        } else if start.starts_with(&replay::FORMAT.signature) {
            Some(Self::Replay)
        } else {
            (start.starts_with(b"modstep-secret-key-") || start.starts_with(b"untrusted comment: "))
                .then_some(Self::Key)
        }
    }

    fn by_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_string_lossy().to_lowercase().as_str() {
            "save" => Some(Self::Save),
            "replay" => Some(Self::Replay),
            "mod" => Some(Self::Mod),
            "modpack" => Some(Self::Modpack),
            "toml" | "lock" => Some(Self::Definition),
            _ => path.ends_with("installation.json").then_some(Self::Definition),
        }
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Save => "a save",
            Self::Replay => "a replay",
            Self::Mod => "a mod",
            Self::Modpack => "a .modpack",
            Self::Key => "a secret key",
            Self::Definition => "a part of a mod, a pack or a server",
        })
    }
}
