//! Tells the kinds of file that modstep reads from one another.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use modstep_sim::{replay, save};

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Save,
    Replay,
    Mod,
    Modpack,
    Key,
    /// A manifest, a pack, data, a lockfile or the like.
    Definition,
}

impl FileKind {
    /// The name counts too, so that a file whose first bytes are damaged gets the right message.
    pub fn of(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        if path.is_dir() {
            return None;
        } else if path.is_file() {
            _ = File::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
        }
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        Some(match &*extension {
            _ if start.starts_with(&save::FORMAT.signature) => Self::Save,
            _ if start.starts_with(&replay::FORMAT.signature) => Self::Replay,
            _ if start.starts_with(b"modstep-secret-key-") => Self::Key,
            "save" => Self::Save,
            "replay" => Self::Replay,
            "mod" => Self::Mod,
            "modpack" => Self::Modpack,
            "toml" | "lock" => Self::Definition,
            _ if path.ends_with("installation.json") => Self::Definition,
            _ => return None,
        })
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

pub fn is_save(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Save)
}

pub fn is_replay(path: &Path) -> bool {
    FileKind::of(path) == Some(FileKind::Replay)
}
