//! What is missing from a state folder or unsafe about it, though the server can start.

use std::path::Path;

use modstep_game::{Problem, ProblemKind};

use super::folder::StateFolder;
use super::layout::{ADMIN_KEY, DECISIONS, SERVER_KEY};

/// Call it before anything is made anew. `has_own_key` says that the server's key belongs in this folder.
pub fn audit(state: &StateFolder, has_own_key: bool) -> Vec<Problem> {
    let mut found = Vec::new();
    if let Some(record) = state.record() {
        let mut expect = |path: &Path, consequence: &str, fix: &str| {
            if !path.exists() {
                found.push(
                    Problem::new(format!("this is missing, so {consequence}"))
                        .with_kind(ProblemKind::NotFound)
                        .in_file(path)
                        .with_fix(fix),
                );
            }
        };
        let restore = "stop the server, and copy it from a backup";
        if has_own_key {
            expect(
                &state.path(SERVER_KEY),
                "the server has a new key, and its players must join again",
                restore,
            );
        }
        expect(&state.path(ADMIN_KEY), "the admin has a new key", "replace any copies of the old one");
        // Folders from the first release have this file only once the admin has decided something.
        if state.era(record.era).head().is_some() {
            expect(
                &state.path(DECISIONS),
                "the allow-list is off, and the bans are those of the last save",
                restore,
            );
        }
        if let Some(previous) = record.previous_era {
            expect(&state.era(previous).folder, "no rollback is possible", restore);
        }
    }
    if has_mode(&state.path(""), 0o022) {
        let problem = Problem::new("other users can change this folder, and so the game and its keys");
        found.push(problem.in_file(state.path("")).with_fix("run `chmod 700` on it"));
    }
    if has_own_key && has_mode(&state.path(SERVER_KEY), 0o077) {
        let problem =
            Problem::new("other users can read or change the server's key, and so pose as the server");
        found.push(problem.in_file(state.path(SERVER_KEY)).with_fix("run `chmod 600` on it"));
    }
    found
}

/// Whether any of these permission bits is set. Only Unix has them.
#[cfg_attr(not(unix), expect(unused_variables))]
fn has_mode(path: &Path, bits: u32) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::mode(&found) & bits != 0);
    #[cfg(not(unix))]
    false
}
