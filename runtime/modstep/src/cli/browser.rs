//! Opening the page in a player's browser, and where that player's preferences are kept.

use std::path::PathBuf;

use crate::cli::options::command_name;
use crate::cli::terminal::Terminal;

/// The URL has been printed, so the command can go on without a browser.
pub fn open_page(url: &str, terminal: &Terminal) {
    if let Err(error) = open::that_detached(url) {
        terminal.warn(&format!("cannot open a browser: {error}; open the URL yourself"));
    }
}

/// The file that `--preferences` names, or else one in the user's folder of configuration, if there is one.
pub fn preferences_file(given: Option<&PathBuf>) -> Option<PathBuf> {
    given.cloned().or_else(|| Some(dirs::config_dir()?.join(command_name()).join("preferences.json")))
}
