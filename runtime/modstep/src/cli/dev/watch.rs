//! Notices edits to a pack and its mods.
//!
//! It looks at the files several times a second. That needs nothing of the operating system, and works
//! with every editor's way of saving, and on shared folders too.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::{Pack, Problems};
use modstep_game::internal::PackInternals;

const INTERVAL: Duration = Duration::from_millis(100);
const EXTENSIONS: [&str; 5] = ["rs", "toml", "wasm", "mod", "modpack"];

/// Each file's time and size.
type Stamps = BTreeMap<PathBuf, (SystemTime, u64)>;

pub struct Watch {
    /// Files and folders.
    roots: BTreeSet<PathBuf>,
    seen: Stamps,
    /// When the last load began. A file that was not yet watched then counts as changed if it is newer.
    loaded_at: SystemTime,
}

impl Watch {
    pub fn new(path: &Path, pack: &Pack, loaded_at: SystemTime) -> Self {
        let mut watch = Self { roots: BTreeSet::new(), seen: Stamps::new(), loaded_at };
        watch.add([path.to_owned()]);
        watch.follow(&Ok(pack.clone()));
        watch
    }

    /// Watches whatever a load turned out to involve: a mod that does not build yet is named by its problems.
    pub fn follow(&mut self, load: &Result<Pack, Problems>) {
        let mod_of = |file: &Path| {
            file.ancestors().find(|folder| folder.join("mod.toml").is_file()).map(Path::to_owned)
        };
        let paths: Vec<_> = match load {
            Ok(pack) => {
                pack.mod_set().all().filter_map(|one| one.location.path().map(Path::to_owned)).collect()
            }
            Err(problems) => problems.iter().filter_map(|problem| mod_of(problem.file()?)).collect(),
        };
        self.add(paths);
    }

    fn add(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let (mut found, now) = (Stamps::new(), SystemTime::now());
        for path in paths.into_iter().filter_map(|path| path.canonicalize().ok()) {
            if !self.roots.iter().any(|root| path.starts_with(root)) {
                stamp(&path, false, &mut found);
                self.roots.insert(path);
            }
        }
        found.retain(|_, (time, _)| !(self.loaded_at..=now).contains(time));
        self.seen.append(&mut found);
    }

    /// Returns once something has changed and then kept still, as it has when an editor is done saving.
    pub fn wait_for_change(&mut self) {
        let mut last = self.seen.clone();
        loop {
            std::thread::sleep(INTERVAL);
            let (mut now, looked_at) = (Stamps::new(), SystemTime::now());
            self.roots.iter().for_each(|root| stamp(root, false, &mut now));
            if now == last && now != self.seen {
                (self.seen, self.loaded_at) = (now, looked_at);
                return;
            }
            last = now;
        }
    }
}

fn stamp(path: &Path, is_asset: bool, stamps: &mut Stamps) {
    let Ok(about) = fs::symlink_metadata(path) else { return };
    if about.is_dir() {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let name = entry.file_name();
            if !(name == "target" || name == "scenarios" || name.as_encoded_bytes().starts_with(b".")) {
                stamp(&entry.path(), is_asset || name == "assets", stamps);
            }
        }
    } else if is_asset
        || path
            .extension()
            .is_some_and(|found| EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)))
    {
        stamps.insert(path.to_owned(), (about.modified().unwrap_or(SystemTime::UNIX_EPOCH), about.len()));
    }
}
