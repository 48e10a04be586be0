//! The state folder's small files, each of which says its format's version.

use std::path::Path;

use modstep_game::{Problem, ProblemKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
/// The fix for a file from a newer release.
pub const UPDATE: &str = "update modstep, or the game";

#[derive(Deserialize)]
struct Header {
    format: u32,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

/// `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Problem> {
    if matches!(path.try_exists(), Ok(false)) {
        return Ok(None);
    }
    let file = modstep_mods::read_text(path)?;
    let damaged = |error: serde_json::Error| {
        let problem = Problem::new(format!("this file was changed or damaged: {error}")).in_file(path);
        problem.with_kind(ProblemKind::Damaged).with_fix("fix it, or restore it from a backup")
    };
    let Header { format } = serde_json::from_str(file.text()).map_err(damaged)?;
    if format > FORMAT {
        return Err(newer(format, FORMAT, path));
    }
    serde_json::from_str(file.text()).map(Some).map_err(damaged)
}

pub fn write_json(path: &Path, content: &impl Serialize) -> Result<(), Problem> {
    let text = serde_json::to_string_pretty(&Versioned { format: FORMAT, content });
    let text = text.map_err(|error| Problem::new(error.to_string()).in_file(path))?;
    modstep_mods::write_atomically(path, (text + "\n").as_bytes())
}

pub fn newer(found: u32, known: u32, path: &Path) -> Problem {
    Problem::new(format!(
        "this file is from a newer release: its format is {found}, and this one reads up to {known}"
    ))
    .in_file(path)
    .with_kind(ProblemKind::NewerFormat)
    .with_fix(UPDATE)
}
