//! `modstep lobby`.

use std::path::PathBuf;

use crate::{Problems, session};
use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;
use modstep_game::internal::columns;

/// Ask a host for its mod set, without joining
#[derive(Args)]
#[command(after_help = "Example:\n  modstep lobby localhost:7777")]
pub struct Lobby {
    /// The host, as NAME:PORT
    #[arg(value_name = "ADDR")]
    address: String,
    /// Also say how this pack differs, and fail if it does
    pack: Option<PathBuf>,
}

impl Lobby {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let lobby = session::Lobby::ask(&self.address)?;
        let pack = self.pack.map(|path| terminal.loader().load(path)).transpose()?;
        let rows: Vec<_> =
            lobby.mods().into_iter().map(|one| vec![one.name, one.version, one.digest]).collect();
        let word = |flag| if flag { "yes" } else { "no" };
        let text = format!(
            "{}: step {}, modstep {}\nPlayers: {}. Started: {}. Password: {}. Shares its mods: {}.\n\n{}\nMod set: {}",
            lobby.pack_name(),
            lobby.step(),
            lobby.release(),
            lobby.players(),
            word(lobby.is_started()),
            word(lobby.has_password()),
            word(lobby.shares_mods()),
            columns(&rows, &[]),
            lobby.mod_set_hash()
        );
        let json = json!({
            "pack": lobby.pack_name(),
            "release": lobby.release(),
            "mod_set": lobby.mod_set_hash(),
            "mods": lobby.mods(),
            "step": lobby.step(),
            "players": lobby.players(),
            "started": lobby.is_started(),
            "password": lobby.has_password(),
            "shares_mods": lobby.shares_mods(),
        });
        let difference = pack.and_then(|pack| lobby.compare(&pack).err());
        Ok(Answer::new(text, json).failing(difference.unwrap_or_default()))
    }
}
