//! The admin's bans, allow-list and waiting commands. They are outside the saves, so a rollback does not undo them.

use std::collections::BTreeSet;

use modstep_game::{Command, Problem, ProblemKind, Problems};
use modstep_session::{PublicKey, Session};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::folder::StateFolder;
use super::json_file::{read_json, write_json};
use super::layout::DECISIONS;

/// The most commands that may wait. It is well below what a session queues for one step.
const WAITING_MAX: usize = 256;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Decisions {
    pub enforces_allow_list: bool,
    #[serde(deserialize_with = "keys")]
    pub allowed: BTreeSet<PublicKey>,
    #[serde(deserialize_with = "keys")]
    pub banned: BTreeSet<PublicKey>,
    /// The host's commands that no step has taken yet. Giving one twice does no harm.
    pub waiting: Vec<Command>,
}

impl Decisions {
    /// If there is no file yet, the bans are `saved_bans`, those of the save that the game goes on from.
    pub fn read(state: &StateFolder, saved_bans: Vec<PublicKey>) -> Result<Self, Problem> {
        let path = state.path(DECISIONS);
        if let Some(decisions) = read_json(&path)? {
            return Ok(decisions);
        }
        let first = Self { banned: saved_bans.into_iter().collect(), ..Self::default() };
        // It is written at once, so that a later start can tell when it has been lost.
        write_json(&path, &first)?;
        Ok(first)
    }

    /// Applies a change only once it is on the disk.
    pub fn change(&mut self, state: &StateFolder, change: impl FnOnce(&mut Self)) -> Result<(), Problem> {
        let mut changed = self.clone();
        change(&mut changed);
        write_json(&state.path(DECISIONS), &changed).map(|()| *self = changed)
    }

    pub fn add_waiting(&mut self, state: &StateFolder, command: Command) -> Result<(), Problem> {
        if self.waiting.len() >= WAITING_MAX {
            let problem = Problem::new(format!("{WAITING_MAX} commands are waiting for a step already"));
            return Err(problem.with_kind(ProblemKind::Busy).with_fix("let the game go on first"));
        }
        self.change(state, |all| all.waiting.push(command))
    }

    /// Replaces the session's bans and allow-list with these.
    pub fn enforce(&self, session: &mut Session) -> Result<(), Problems> {
        let allowed = Vec::from_iter(self.allowed.iter().copied());
        session.allow_only(self.enforces_allow_list.then_some(&allowed));
        let in_force = BTreeSet::from_iter(session.bans());
        in_force.difference(&self.banned).try_for_each(|key| session.unban(*key))?;
        self.banned.difference(&in_force).try_for_each(|key| session.ban(*key))
    }
}

fn keys<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<PublicKey>, D::Error> {
    let parse = |text: &String| text.parse().map_err(|_| D::Error::custom("a key is not 64 hex digits"));
    Vec::deserialize(deserializer)?.iter().map(parse).collect()
}
