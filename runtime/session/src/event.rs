//! What happens in a session.

use std::fmt;
use std::net::SocketAddr;

use modstep_net as net;
use serde::Serialize;

use crate::PublicKey;
use modstep_game::{Command, Problems, Report, Snapshot, printable};

/// News from [`Session::poll`](crate::Session::poll). Text from other peers has been made printable.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A step has run. Until the next poll the world is as it left it, with its notices.
    #[non_exhaustive]
    Stepped {
        /// All of its commands, as a [`Recorder`](modstep_game::Recorder) takes them.
        commands: Vec<Command>,
        /// Its faults, log and refusals.
        report: Report,
    },
    /// Part of the world has arrived.
    #[non_exhaustive]
    Downloading {
        /// How much.
        bytes: u64,
        /// Of how much.
        total_bytes: u64,
    },
    /// The world has been replaced: on joining, or to put this peer right.
    Loaded,
    /// This peer is in the game, for the first time or again.
    Admitted(Member),
    /// A member has arrived, dropped, been replaced by the AI, or left.
    Presence(Member),
    /// A member is forgotten, and its seat is free.
    Removed(Member),
    /// This peer has lost the host, and looks for it or its successor.
    HostLost,
    /// This member now hosts.
    NewHost(Member),
    /// The lobby is over.
    Started,
    /// A member has paused the game.
    #[non_exhaustive]
    Paused {
        /// Its number.
        member: u32,
    },
    /// The pause is over.
    Resumed,
    /// The condition of the speed cap has begun or ceased to hold.
    SpeedCapped(bool),
    /// [`Session::rules`](crate::Session::rules) has changed.
    RulesChanged,
    /// A request of this peer's came to nothing.
    #[non_exhaustive]
    Denied {
        /// Why.
        reason: String,
    },
    /// This peer has not let someone in.
    #[non_exhaustive]
    TurnedAway {
        /// The name that it gave, if it got so far.
        name: String,
        /// Where it called from.
        address: SocketAddr,
        /// Why, with every difference between the two mod sets.
        reason: String,
    },
    /// This peer had the right world at a check.
    #[non_exhaustive]
    Agreed {
        /// How many steps had run.
        step: u64,
    },
    /// A check has failed, and the outliers are being put right. Its cause is not yet known.
    Desync(Desync),
    /// What this peer had at a failed check. Only the host, the outliers and one witness get it.
    #[non_exhaustive]
    Evidence {
        /// The world at the check.
        suspect: Snapshot,
        /// The world at the check before, if that is still held.
        agreed: Option<Snapshot>,
        /// The commands of each step between them.
        steps: Vec<Vec<Command>>,
    },
    /// The search for a desync's cause is over.
    Diagnosed(Desync),
    /// A turn of the log, for `Participant::recover`. A host sends it to nobody before the next poll.
    #[doc(hidden)]
    Turn(Vec<u8>),
    /// The last event: the game is over or this peer has left, or else why it cannot go on.
    Ended(Result<(), Problems>),
}

/// A player, an observer or a dedicated server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// They count up in the order of arrival.
    pub number: u32,
    /// What it calls itself. Only the key proves anything.
    pub name: String,
    /// The public half of its key.
    pub key: PublicKey,
    /// Its seat, if it is a player.
    pub seat: Option<u32>,
    /// Whether it is here.
    pub presence: Presence,
}

/// Whether a [`Member`] is here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Presence {
    /// It is.
    Present,
    /// It has dropped, and the game waits for it.
    Awaited,
    /// It has dropped, and the AI plays its seat.
    Away,
    /// It said goodbye, and the AI plays its seat.
    Left,
}

/// A failed check, and as much of its cause as is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Desync {
    /// How many steps had run at the check.
    pub step: u64,
    /// The names of those who were wrong, or of the first eight.
    pub outliers: Vec<String>,
    /// Whether the host was one of them.
    #[serde(rename = "host_wrong")]
    pub is_host_wrong: bool,
    /// The step that the two sides compute differently when they replay from the last agreed world. If
    /// there is none the fault does not repeat, and the place below is where they differed at the check.
    pub first_bad_step: Option<u64>,
    /// The first table that differs.
    pub table: Option<String>,
    /// The first chunk of it that differs.
    pub chunk: Option<u32>,
    /// The slot of the first row there that differs.
    pub row: Option<u32>,
    /// The entity in that row, as `slot:generation`.
    pub entity: Option<String>,
    /// What of it differs first: a column, `(life)` or `(sleep)`.
    pub column: Option<String>,
    /// The systems that have written there, as `mod.name`.
    pub systems: Vec<String>,
}

impl Member {
    pub(crate) fn of(number: u32, member: &net::Member) -> Self {
        let presence = match member.presence {
            net::Presence::Present => Presence::Present,
            net::Presence::Awaited => Presence::Awaited,
            net::Presence::Away => Presence::Away,
            net::Presence::Left => Presence::Left,
        };
        Self {
            number,
            name: printable(&member.name),
            key: PublicKey(member.key),
            seat: member.seat,
            presence,
        }
    }
}

impl Desync {
    pub(crate) fn of(desync: net::Desync) -> Self {
        let outliers = desync.outliers.iter().flatten().map(|name| printable(name)).collect();
        Self { step: desync.step, outliers, is_host_wrong: desync.is_host_wrong, ..Self::default() }
    }

    pub(crate) fn diagnosed(
        net::Diagnosis { desync, first_bad_step, location, entity }: net::Diagnosis,
    ) -> Self {
        let [table, entity, column] =
            [location.table, entity, location.column].map(|text| text.as_deref().map(printable));
        let systems = location.writers.iter().map(|name| printable(name)).collect();
        Self {
            first_bad_step,
            table,
            chunk: location.chunk,
            row: location.row,
            entity,
            column,
            systems,
            ..Self::of(desync)
        }
    }
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the world of {} differed at step {}", self.outliers.join(", "), self.step)?;
        let Some(table) = &self.table else { return Ok(()) };
        match self.first_bad_step {
            Some(step) => write!(f, "\n  first bad step: {step}")?,
            None => write!(f, "\n  first bad step: unknown, since a replay does not repeat the difference")?,
        }
        write!(f, "\n  table: {table}")?;
        let [chunk, row] = [self.chunk, self.row].map(|number| number.map(|number| number.to_string()));
        let systems = Some(self.systems.join(", ")).filter(|systems| !systems.is_empty());
        let places = [("chunk", &chunk), ("row", &row), ("entity", &self.entity), ("column", &self.column)];
        for (what, name) in places.into_iter().chain([("written by", &systems)]) {
            name.iter().try_for_each(|name| write!(f, "\n  {what}: {name}"))?;
        }
        Ok(())
    }
}
