//! What happens in a session.

use std::fmt;
use std::net::SocketAddr;

use modstep_net as net;
use serde::Serialize;

use crate::{PeerId, PublicKey};
use modstep_game::{Command, Problems, Report, Snapshot, printable};

/// An event from [`Session::poll`](crate::Session::poll). Text from other peers has been made printable.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// A step has run. Until the next poll the world is as it left it, with its notices.
    #[non_exhaustive]
    Stepped {
        /// All of its commands, as a [`Recorder`](modstep_game::Recorder) takes them. The host's cuts are the
        /// last of them, on the host too.
        commands: Vec<Command>,
        /// Its faults, log and refusals.
        report: Report,
    },
    /// Part of the world has arrived.
    #[non_exhaustive]
    Downloading {
        /// The bytes that have arrived.
        bytes: u64,
        /// The size of the whole download.
        total_bytes: u64,
    },
    /// The world has been replaced: on joining, or to repair a desync.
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
    /// The game has started.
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
    /// The host has adapted the delay, which is now this many steps.
    DelayChanged(u32),
    /// A command or request of this peer's was not carried out.
    #[non_exhaustive]
    Denied {
        /// Why.
        reason: String,
    },
    /// This peer has refused a joiner.
    #[non_exhaustive]
    TurnedAway {
        /// The joiner's name. It is empty if the joiner was refused before it gave one.
        name: String,
        /// Where it connected from over TCP. Over a game's transport this is `0.0.0.0:0`.
        address: SocketAddr,
        /// Its id, if it connected over a game's transport.
        peer: Option<PeerId>,
        /// Why, with every difference between the two mod sets.
        reason: String,
    },
    /// This peer had the right world at a check.
    #[non_exhaustive]
    Agreed {
        /// How many steps had run.
        step: u64,
    },
    /// A check has failed, and the peers with a wrong world are being sent the right one. Its cause is not yet known.
    Desync(Desync),
    /// What this peer had at a failed check. Only the host, the peers with a wrong world, and one peer with the right
    /// world get this event.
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
    /// The last event. It is `Ok` if the game is over or this peer has left. Otherwise the kind says why this peer
    /// cannot go on:
    ///
    /// | [`ProblemKind`](modstep_game::ProblemKind) | Cause |
    /// |---|---|
    /// | `ModSetMismatch` | The host has other mods or another release. [`Lobby::sync`](crate::Lobby::sync) fetches its mods. |
    /// | `RefusedByHost` | A wrong password, a ban, a kick, a taken seat, a full game and the like |
    /// | `Network` | No host could be reached in time |
    /// | `Desync` | This peer's world kept differing from the others' |
    /// | `Other` | This computer could not run a step, or could not load the host's world |
    Ended(Result<(), Problems>),
}

/// A player, an observer or a dedicated server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Its number. Numbers count up in the order of arrival.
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
    /// It is connected.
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
        Self {
            first_bad_step,
            table: location.table.as_deref().map(printable),
            chunk: location.chunk,
            row: location.row,
            entity: entity.as_deref().map(printable),
            column: location.column.as_deref().map(printable),
            systems: location.writers.iter().map(|name| printable(name)).collect(),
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
        let details = [
            ("chunk", self.chunk.map(|chunk| chunk.to_string())),
            ("row", self.row.map(|row| row.to_string())),
            ("entity", self.entity.clone()),
            ("column", self.column.clone()),
            ("written by", (!self.systems.is_empty()).then(|| self.systems.join(", "))),
        ];
        for (label, value) in details {
            if let Some(value) = value {
                write!(f, "\n  {label}: {value}")?;
            }
        }
        Ok(())
    }
}
