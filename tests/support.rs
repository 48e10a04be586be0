//! What the tests share: scratch folders, the command, and packs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use modstep::Loader;
use modstep_game::internal::LoaderInternals;
use serde_json::Value;

/// A path within the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn example_pack(name: &str) -> PathBuf {
    repository("example-mods/packs").join(name)
}

/// Compiled code is shared between tests, and kept out of the user's own cache.
pub fn cache_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")
}

/// A target folder that keeps the SDK's dependencies from one run to the next. Each test needs its own, because
/// a build's flags name its workspace, and so cargo would compile the SDK again whenever two tests took turns.
pub fn target_folder(test: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("targets").join(test)
}

pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to) } else { _ = std::fs::copy(from, to).unwrap() }
    }
}

pub fn loader() -> Loader {
    Loader::new().build_sources(true).cache_folder(cache_folder())
}

/// A folder that is removed when the test ends.
pub struct Scratch {
    folder: tempfile::TempDir,
    /// The command that it runs.
    program: PathBuf,
}

/// How a run of the command ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self::with_program(env!("CARGO_BIN_EXE_modstep").into())
    }

    /// A folder in which one of the examples stands in for `modstep`.
    pub fn with_example(name: &str) -> Self {
        let file = format!("examples/{name}{}", std::env::consts::EXE_SUFFIX);
        let program = Path::new(env!("CARGO_BIN_EXE_modstep")).with_file_name(file);
        assert!(
            program.exists(),
            "a plain `cargo test` builds the examples; with `--test all`, build them first"
        );
        Self::with_program(program)
    }

    fn with_program(program: PathBuf) -> Self {
        Self { folder: tempfile::Builder::new().prefix("modstep test é").tempdir().unwrap(), program }
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Makes a `.modpack` here, so that the command has nothing to build.
    pub fn export(&self, pack: &Path, to: &str) {
        modstep_mods::export_pack(pack, &self.path(to), &loader().load_options(), &*loader().builder())
            .unwrap();
    }

    /// The command, to be run in this folder.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(self.folder.path()).env("MODSTEP_CACHE", cache_folder());
        command.env("XDG_CONFIG_HOME", self.path("config"));
        command
    }

    /// Runs the command in this folder.
    pub fn modstep(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Ran {
        Ran::of(self.command().args(arguments))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            status: output.status.code().unwrap_or_else(|| panic!("it was killed: {stderr}")),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    /// It ended with status 1, and said each of these.
    #[track_caller]
    pub fn refuses(self, mentions: &[&str]) -> Self {
        assert_eq!(self.status, 1, "{}{}", self.stdout, self.stderr);
        mentions
            .iter()
            .for_each(|text| assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr));
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}
