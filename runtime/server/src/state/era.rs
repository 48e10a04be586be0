//! The saves and logs of one unbroken stretch of a game. An upgrade or a restore begins another.

use std::fs;
use std::path::PathBuf;

use modstep_game::{Problem, Problems, Snapshot};
use modstep_session::internal::{attach_ledger, attached_ledger};

use serde::{Deserialize, Serialize};

use super::json_file::{read_json, write_json};
use super::layout::entries;

pub const SAVE: &str = "save";
pub const LOG: &str = "turns";

const HEAD: &str = "head.json";

/// The file that names an era's newest log, so that a start notices if that is gone.
#[derive(Serialize, Deserialize)]
struct Head {
    log: u64,
}

#[derive(Clone)]
pub struct Era {
    pub number: u64,
    pub(super) folder: PathBuf,
}

impl Era {
    /// A pack that is installed when this era is next played.
    pub fn pack(&self) -> PathBuf {
        self.folder.join("pack.modpack")
    }

    /// The world that it begins with, until a server has saved that as its own.
    pub(super) fn start(&self) -> PathBuf {
        self.folder.join("start.save")
    }

    /// Assigns a new game id, so that clients do not resend the commands of the era that they were in.
    pub fn write_start(&self, world: &Snapshot) -> Result<(), Problems> {
        let mut world = world.clone();
        if let Some(mut ledger) = attached_ledger(&world)? {
            ledger.game =
                getrandom::u64().map_err(|error| Problem::new(format!("there is no randomness: {error}")))?;
            attach_ledger(&mut world, &ledger);
        }
        world.write(self.start())
    }

    pub(super) fn file(&self, serial: u64, step: u64, extension: &str) -> PathBuf {
        self.folder.join(format!("{serial:08}-step-{step}.{extension}"))
    }

    /// Its saves or its logs with their serial numbers, the oldest first.
    pub(super) fn files(&self, extension: &str) -> Vec<(u64, PathBuf)> {
        let serial = |name: &str| {
            let (serial, step) = name.strip_suffix(extension)?.strip_suffix('.')?.split_once("-step-")?;
            step.parse::<u64>().and(serial.parse()).ok()
        };
        let files = entries(&self.folder).into_iter().filter_map(|(name, path)| Some((serial(&name)?, path)));
        let mut files: Vec<_> = files.collect();
        files.sort();
        files
    }

    /// Its newest save that is whole, or else the world that it begins with.
    pub fn newest_world(&self) -> Option<Snapshot> {
        let saves = self.files(SAVE).into_iter().rev().map(|(_, path)| path);
        saves.chain([self.start()]).find_map(|path| Snapshot::read(path).ok())
    }

    pub(super) fn write_head(&self, serial: u64) -> Result<(), Problem> {
        write_json(&self.folder.join(HEAD), &Head { log: serial })
    }

    /// The serial number of a log that is known to have been begun. A crash may leave it one too low.
    pub(super) fn head(&self) -> Option<u64> {
        read_json(&self.folder.join(HEAD)).ok().flatten().map(|Head { log }| log)
    }

    pub(super) fn next_serial(&self) -> u64 {
        let files = [SAVE, LOG].into_iter().flat_map(|extension| self.files(extension));
        files.map(|(serial, _)| serial).max().unwrap_or(0).saturating_add(1)
    }

    pub(super) fn has_been_played(&self) -> bool {
        !self.files(SAVE).is_empty()
    }

    /// Keeps the newest saves, and the logs that lead from the oldest of them to the present.
    pub(super) fn prune(&self, saves_kept: u64) {
        let saves = self.files(SAVE);
        let Some((oldest, _)) = saves.iter().rev().take(saves_kept as usize).next_back() else { return };
        let logs = self.files(LOG);
        let stale = saves.iter().chain(&logs).filter(|(serial, _)| serial < oldest).map(|(_, path)| path);
        for path in stale.chain([&self.start()]) {
            // A file that cannot be deleted now is tried again after the next save.
            _ = fs::remove_file(path);
        }
    }

    pub fn delete(self) {
        _ = fs::remove_dir_all(self.folder);
    }
}
