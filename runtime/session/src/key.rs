//! The keys that identify peers, and key files.

use std::fmt;
use std::io::Write;
use std::path::Path;
use std::str::FromStr;

use modstep_net::SecretKey;
use serde::{Serialize, Serializer};

use modstep_game::{Problem, ProblemKind, Problems};

use crate::problems::from_newer_release;

const KIND: &str = "modstep-secret-key-";
const VERSION: u32 = 1;

/// A peer's secret, and its token for a seat: whoever joins with the same key gets the seat back. It
/// never crosses the network, and is in no save.
#[derive(Clone)]
pub struct Key(pub(crate) SecretKey);

/// What others know a [`Key`] by. It prints and parses as 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PublicKey(pub(crate) modstep_net::PublicKey);

impl Key {
    /// Makes a random key.
    ///
    /// # Errors
    ///
    /// The operating system gives no random numbers.
    pub fn generate() -> Result<Self, Problems> {
        Ok(Self(SecretKey::generate().map_err(Problem::new)?))
    }

    /// Reads a key file. If there is none it makes one, which on Unix only its owner can read.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::Io`] or [`ProblemKind::NotAllowed`] if the file cannot be read or made.
    /// - [`ProblemKind::Damaged`] if it is not a key file.
    /// - [`ProblemKind::NewerFormat`] if a newer release wrote it.
    pub fn read_or_create(path: impl AsRef<Path>) -> Result<Self, Problems> {
        let path = path.as_ref();
        if !path.exists() {
            Self::generate()?.create(path).map_err(|error| {
                let problem = Problem::new(format!("cannot make the key file: {error}")).in_file(path);
                problem
                    .with_kind(error.kind().into())
                    .with_fix("name a file in a folder that you can write to")
            })?;
        }
        let file = modstep_mods::read_text(path)?;
        let words = file.text().trim().strip_prefix(KIND).and_then(|rest| rest.split_once(' '));
        let (version, digits) = words.unwrap_or_default();
        let problem = match (version.parse::<u32>(), from_hex(digits)) {
            (Ok(VERSION), Some(bytes)) => return Ok(Self(SecretKey(bytes))),
            (Ok(version), _) if version > VERSION => {
                from_newer_release("this key file is from a newer release")
            }
            _ => Problem::new("this is not a modstep key file")
                .with_kind(ProblemKind::Damaged)
                .with_fix("restore it, or name a file that does not exist to get a new key"),
        };
        Err(problem.in_file(path).into())
    }

    fn create(&self, path: &Path) -> std::io::Result<()> {
        let folder = modstep_os::parent(path);
        std::fs::create_dir_all(folder)?;
        let mut unfinished = modstep_os::UnfinishedFile::private(path)?;
        writeln!(
            unfinished.file(),
            "{KIND}{VERSION} {}",
            self.0.0.map(|byte| format!("{byte:02x}")).concat()
        )?;
        unfinished.file().sync_all()?;
        // If another process has made the file meanwhile, its key is used.
        if let Err(error) = unfinished.create_new()
            && !path.exists()
        {
            return Err(error);
        }
        modstep_os::sync_folder(folder)
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.public())
    }
}

fn from_hex(text: &str) -> Option<[u8; 32]> {
    let digits: Vec<u32> = text.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    (digits.len() == 64).then(|| std::array::from_fn(|at| (digits[2 * at] * 16 + digits[2 * at + 1]) as u8))
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("public", &self.public()).finish_non_exhaustive()
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl FromStr for PublicKey {
    type Err = Problems;

    fn from_str(text: &str) -> Result<Self, Problems> {
        let bytes = from_hex(text).ok_or_else(|| {
            Problem::new("a public key is 64 hex digits").with_kind(ProblemKind::InvalidInput)
        })?;
        Ok(Self(modstep_net::PublicKey(bytes)))
    }
}

impl Serialize for PublicKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
