//! `modstep lobby`.

use std::path::PathBuf;

use crate::{Problems, session};
use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::terminal::Terminal;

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
        Ok(Answer::new(lobby.to_string(), json).failing(difference.unwrap_or_default()))
    }
}
