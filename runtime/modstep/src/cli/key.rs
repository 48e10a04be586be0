//! `modstep key`.

use std::path::PathBuf;

use crate::Problems;
use crate::session::Key;
use clap::Args;
use serde_json::json;

use crate::cli::answer::Answer;

/// Print the public half of a player's key, which an admin needs for an allow-list or a lost seat
#[derive(Args)]
#[command(after_help = "Example:\n  modstep key ada.key")]
pub struct ShowKey {
    /// The file that `join --identity` takes; made if absent
    file: PathBuf,
}

impl ShowKey {
    pub fn run(self) -> Result<Answer, Problems> {
        let key = Key::read_or_create(&self.file)?.public();
        Ok(Answer::new(key.to_string(), json!({ "key": key })))
    }
}
