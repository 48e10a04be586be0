//! The requests that work without a server, since they are the way out when it cannot start or cannot play on.

use std::path::Path;

use modstep_game::{Problem, ProblemKind, Problems, Snapshot, printable};
use modstep_session::internal::attached_bans;
use serde_json::json;

use super::reply::Reply;
use super::request::{Request, check_mod_name, command_for_mod};
use crate::state::{Decisions, Era, StateFolder};

pub fn ask_stopped_server(folder: &Path, request: &Request) -> Result<Reply, Problems> {
    match request {
        Request::Rollback => switch(folder, |state| Ok(state.previous_era()?)),
        Request::Restore { save } => switch(folder, |state| state.prepare(&Snapshot::read(save)?)),
        Request::Suspend { name } => note_command(folder, "suspend", name),
        Request::Resume { name: Some(name) } => note_command(folder, "resume", name),
        _ => Err(Problem::new("the server is not running")
            .with_kind(ProblemKind::NotFound)
            .in_file(folder)
            .with_fix("start it")
            .with_command_fix(|command| format!("start it with `{command} serve`"))
            .into()),
    }
}

fn switch(
    folder: &Path,
    choose: impl FnOnce(&StateFolder) -> Result<Era, Problems>,
) -> Result<Reply, Problems> {
    let mut state = StateFolder::open(folder)?;
    let era = choose(&state)?;
    state.switch_to(&era)?;
    let text = format!("The server is not running. It goes on with era {} when it starts.", era.number);
    Ok(Reply::new(text, json!({ "era": era.number, "running": false })))
}

/// Leaves a command for the first step after the next start, which takes it before any system runs.
fn note_command(folder: &Path, verb: &str, name: &str) -> Result<Reply, Problems> {
    let state = StateFolder::open(folder)?;
    let save = state.record().and_then(|record| state.era(record.era).newest_world()).ok_or_else(|| {
        Problem::new("this state folder has no save that can be read, so its mods are not known")
            .with_kind(ProblemKind::NotFound)
            .in_file(folder)
            .with_fix("start the server, and see its log")
    })?;
    check_mod_name(name, &save.mods())?;
    let mut decisions = Decisions::read(&state, attached_bans(&save)?)?;
    decisions.add_waiting(&state, command_for_mod(verb, name))?;
    let text =
        format!("The server is not running. It will {verb} `{}` before its next step runs.", printable(name));
    Ok(Reply::new(text, json!({ "step": null, "running": false })))
}
