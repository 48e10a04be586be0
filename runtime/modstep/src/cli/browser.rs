//! Opening the page in a player's browser.

use crate::cli::terminal::Terminal;

/// The URL has been printed, so the command can go on without a browser.
pub fn open_page(url: &str, terminal: &Terminal) {
    if let Err(error) = open::that_detached(url) {
        terminal.warn(&format!("cannot open a browser: {error}; open the URL yourself"));
    }
}
