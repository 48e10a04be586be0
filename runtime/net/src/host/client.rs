//! What the host knows about each peer that has asked to join.

use std::sync::Arc;
use std::time::Duration;

use super::round_trip::RoundTrip;
use crate::log::Feed;
use crate::transfer::Upload;
use crate::{Address, Pending, Player, PublicKey};

pub struct Client {
    pub key: PublicKey,
    pub name: String,
    pub seat: Option<u32>,
    pub address: Option<Address>,
    pub stage: Stage,
    /// Its member number, and the turn that admitted it. Until it is admitted, it only receives.
    pub admission: Option<(Player, u64)>,
    /// When it last made progress, or had nothing to do.
    pub progressed: Duration,
    /// When it last said that it was running a step.
    pub last_busy: Duration,
    /// When a step that was overdue last waited for it.
    pub last_waited_for: Option<Duration>,
    pub round_trip: RoundTrip,
    /// The host expects no fingerprint from it for this step or earlier.
    pub checked_step: u64,
}

pub enum Stage {
    /// It needs a save.
    Queued,
    Downloading(Arc<SharedSave>, Upload),
    Following(Feed),
}

/// A save that several joiners can download at once.
pub struct SharedSave {
    pub taken: Duration,
    /// The last turn that it includes.
    pub turn: u64,
    pub step: u64,
    /// The encoded message that announces it.
    pub header: Arc<[u8]>,
    pub bytes: Pending<Vec<u8>>,
}

/// The download of a mod by a peer that has not joined.
pub struct ModFetch {
    pub upload: Upload,
    pub progressed: Duration,
}

impl Client {
    pub fn feed(&self) -> Option<&Feed> {
        if let Stage::Following(feed) = &self.stage { Some(feed) } else { None }
    }

    /// It still needs the turns after this one.
    pub fn turn_needed(&self) -> Option<u64> {
        match &self.stage {
            Stage::Queued => None,
            Stage::Downloading(save, _) => Some(save.turn),
            Stage::Following(feed) => Some(feed.acknowledged),
        }
    }

    pub fn is_player(&self) -> bool {
        self.admission.is_some() && self.seat.is_some()
    }
}
