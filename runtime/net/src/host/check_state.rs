//! The host's record of fingerprint checks, resyncs and the search for a desync's cause.

use std::collections::BTreeMap;
use std::time::Duration;

use super::desync_search::DesyncSearch;
use crate::limits::{RESYNC_MEMORY_STEPS, RESYNCS_MAX};
use crate::transfer::Download;
use crate::{Game, LinkId, PublicKey};

/// How many verdicts are kept for clients that are behind.
const VERDICTS_KEPT: usize = 1024;

pub struct Checks<G: Game> {
    /// The checks that are not decided yet, by step.
    pub open: BTreeMap<u64, OpenCheck>,
    /// The right fingerprint at each decided check, by step.
    verdicts: BTreeMap<u64, u64>,
    resyncs: BTreeMap<PublicKey, Resyncs>,
    pub search: Option<DesyncSearch<G>>,
    pub repair: Option<Repair>,
    /// Until this time, a desync that concerns only observers is not investigated.
    pub next_observer_search: Duration,
}

pub struct OpenCheck {
    /// The host's fingerprint.
    pub own: u64,
    /// The fingerprints that clients have reported.
    pub reports: BTreeMap<LinkId, u64>,
}

/// The host's world was wrong, and it is downloading the world that the majority had at the check.
pub struct Repair {
    pub source: LinkId,
    pub step: u64,
    pub fingerprint: u64,
    pub download: Download,
    pub progressed: Duration,
}

/// How often one key has been resynced lately.
#[derive(Default)]
struct Resyncs {
    count: u32,
    last_step: u64,
}

impl<G: Game> Checks<G> {
    pub fn new() -> Self {
        Self {
            open: BTreeMap::new(),
            verdicts: BTreeMap::new(),
            resyncs: BTreeMap::new(),
            search: None,
            repair: None,
            next_observer_search: Duration::ZERO,
        }
    }

    pub fn open(&mut self, step: u64, fingerprint: u64) {
        self.open.insert(step, OpenCheck { own: fingerprint, reports: BTreeMap::new() });
    }

    pub fn verdict(&self, step: u64) -> Option<u64> {
        self.verdicts.get(&step).copied()
    }

    pub fn record_verdict(&mut self, step: u64, fingerprint: u64) {
        self.verdicts.insert(step, fingerprint);
        if self.verdicts.len() > VERDICTS_KEPT {
            self.verdicts.pop_first();
        }
    }

    pub fn is_repairing(&self) -> bool {
        self.repair.is_some()
    }

    pub fn is_settled(&self) -> bool {
        self.open.is_empty() && self.search.is_none() && self.repair.is_none()
    }

    pub fn handle_hashes(&mut self, link: LinkId, hashes: Vec<u64>) {
        if let Some(search) = &mut self.search {
            search.handle_hashes(link, hashes);
        }
    }

    /// Counts a resync. It returns false if the key has had too many.
    pub fn may_resync(&mut self, key: PublicKey, step: u64) -> bool {
        self.resyncs.retain(|_, resyncs| resyncs.last_step + RESYNC_MEMORY_STEPS > step);
        let resyncs = self.resyncs.entry(key).or_default();
        resyncs.count = resyncs.count.saturating_add(1);
        resyncs.last_step = step;
        resyncs.count <= RESYNCS_MAX
    }
}
