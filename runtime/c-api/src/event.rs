//! A session's events, as a kind and as JSON.

use modstep::Command;
use modstep::session::{Desync, Event, Member};
use serde::Serialize;

use crate::json::{self, ReportJson};

/// What a poll has found. The JSON tells the other events apart.
#[repr(i32)]
#[derive(Clone, Copy)]
pub enum modstep_event {
    /// Nothing has happened.
    MODSTEP_EVENT_NONE = 0,
    /// A step has run. Until the next poll the world is as it left it, with its notices.
    MODSTEP_EVENT_STEPPED = 1,
    /// The world has been replaced: on joining, or to repair a desync.
    MODSTEP_EVENT_LOADED = 2,
    /// This peer is in the game, for the first time or again.
    MODSTEP_EVENT_ADMITTED = 3,
    /// The game is over, or this peer has left.
    MODSTEP_EVENT_ENDED = 4,
    /// Something else, such as a player's arrival, a pause or a desync.
    MODSTEP_EVENT_OTHER = 5,
}

impl modstep_event {
    pub(crate) fn of(event: Option<&Event>) -> Self {
        match event {
            None => Self::MODSTEP_EVENT_NONE,
            Some(Event::Stepped { .. }) => Self::MODSTEP_EVENT_STEPPED,
            Some(Event::Loaded) => Self::MODSTEP_EVENT_LOADED,
            Some(Event::Admitted(_)) => Self::MODSTEP_EVENT_ADMITTED,
            Some(Event::Ended(_)) => Self::MODSTEP_EVENT_ENDED,
            Some(_) => Self::MODSTEP_EVENT_OTHER,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum EventJson<'a> {
    Stepped { commands: &'a [Command], report: ReportJson<'a> },
    Downloading { bytes: u64, total_bytes: u64 },
    Loaded,
    Admitted { member: &'a Member },
    Presence { member: &'a Member },
    Removed { member: &'a Member },
    HostLost,
    NewHost { member: &'a Member },
    Started,
    Paused { by: u32 },
    Resumed,
    SpeedCapped { capped: bool },
    RulesChanged,
    DelayChanged { steps: u32 },
    Denied { reason: &'a str },
    TurnedAway { name: &'a str, reason: &'a str },
    Agreed { step: u64 },
    Desync { desync: &'a Desync },
    Diagnosed { desync: &'a Desync },
    Ended,
    Other,
}

impl<'a> From<&'a Event> for EventJson<'a> {
    fn from(event: &'a Event) -> Self {
        match event {
            Event::Stepped { commands, report, .. } => {
                Self::Stepped { commands, report: json::report(report) }
            }
            &Event::Downloading { bytes, total_bytes, .. } => Self::Downloading { bytes, total_bytes },
            Event::Loaded => Self::Loaded,
            Event::Admitted(member) => Self::Admitted { member },
            Event::Presence(member) => Self::Presence { member },
            Event::Removed(member) => Self::Removed { member },
            Event::HostLost => Self::HostLost,
            Event::NewHost(member) => Self::NewHost { member },
            Event::Started => Self::Started,
            &Event::Paused { member, .. } => Self::Paused { by: member },
            Event::Resumed => Self::Resumed,
            &Event::SpeedCapped(capped) => Self::SpeedCapped { capped },
            Event::RulesChanged => Self::RulesChanged,
            &Event::DelayChanged(steps) => Self::DelayChanged { steps },
            Event::Denied { reason, .. } => Self::Denied { reason },
            Event::TurnedAway { name, reason, .. } => Self::TurnedAway { name, reason },
            &Event::Agreed { step, .. } => Self::Agreed { step },
            Event::Desync(desync) => Self::Desync { desync },
            Event::Diagnosed(desync) => Self::Diagnosed { desync },
            Event::Ended(_) => Self::Ended,
            _ => Self::Other,
        }
    }
}
