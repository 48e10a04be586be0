//! `modstep diff`.

use std::path::PathBuf;

use clap::Args;
use modstep::Problems;

use crate::terminal::{Answer, Terminal};

/// Show how two packs differ, and what to do about it
#[derive(Args)]
#[command(after_help = "Example:\n  modstep diff my-pack server.modpack")]
pub struct Diff {
    /// A pack or a lockfile
    a: PathBuf,
    /// Another, which the first is to match
    b: PathBuf,
}

impl Diff {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        crate::pack::diff(&self.a, &self.b, terminal)
    }
}
