//! Where and how the page is served.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

/// Where and how the page is served.
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) address: SocketAddr,
    pub(crate) language: String,
    pub(crate) page_folder: Option<PathBuf>,
    pub(crate) plays: bool,
    pub(crate) preferences: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl Options {
    /// A page in English, at a free port on loopback.
    pub fn new() -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, 0).into(),
            language: "en".into(),
            page_folder: None,
            plays: false,
            preferences: None,
        }
    }

    /// Where to serve the page. Port 0 is any free one. Nothing is encrypted, so an address that other
    /// computers can reach gives a warning to the pack's [progress listener](modstep_game::Loader::on_progress).
    pub fn listen(mut self, address: SocketAddr) -> Self {
        self.address = address;
        self
    }

    /// The language of panels, notices and refusals, such as `pt-BR`.
    pub fn language(mut self, language: impl Into<String>) -> Self {
        self.language = language.into();
        self
    }

    /// Lets whoever has the URL play this peer's seat, and no other: send its commands, and pause the game as far as
    /// the rules allow. On the host it can also start the game and set its speed. This needs
    /// [`Inspector::before_poll`](crate::Inspector::before_poll).
    pub fn play(mut self, plays: bool) -> Self {
        self.plays = plays;
        self
    }

    /// Keeps the player's rebound keys, and the local state that mods want kept, in this file. It is made when there
    /// is first something to keep.
    pub fn preferences(mut self, file: impl Into<PathBuf>) -> Self {
        self.preferences = Some(file.into());
        self
    }

    /// Reads the page's own files from this folder at each request, so that they can be edited without a build.
    pub fn page_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.page_folder = Some(folder.into());
        self
    }
}
