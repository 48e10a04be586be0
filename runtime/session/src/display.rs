//! Lobbies and members as text for people.

use std::fmt;

use modstep_game::internal::columns;

use crate::{Lobby, Member};

/// Prints the name and the seat, as in `Ada (seat 0)`.
impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seat {
            Some(seat) => write!(f, "{} (seat {seat})", self.name),
            None => write!(f, "{} (no seat)", self.name),
        }
    }
}

/// Prints all that the host has said, in several lines.
impl fmt::Display for Lobby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |flag| if flag { "yes" } else { "no" };
        writeln!(f, "{}: step {}, modstep {}", self.pack_name(), self.step(), self.release())?;
        writeln!(
            f,
            "Players: {}. Started: {}. Password: {}. Shares its mods: {}.\n",
            self.players(),
            word(self.is_started()),
            word(self.has_password()),
            word(self.shares_mods()),
        )?;
        let rows: Vec<_> =
            self.mods().into_iter().map(|one| vec![one.name, one.version, one.digest]).collect();
        write!(f, "{}\nMod set: {}", columns(&rows, &[]), self.mod_set_hash())
    }
}
