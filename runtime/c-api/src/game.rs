//! Games that the caller steps.

use std::ffi::c_char;

use modstep::Game;

use crate::boundary::{optional_output, optional_text, output, text};
use crate::handle::{Handle, exclusive, free, shared};
use crate::inspector::{self, Inspector};
use crate::json;
use crate::pack::modstep_pack;
use crate::snapshot::modstep_snapshot;
use crate::status::{guard, modstep_status};
use crate::world::modstep_world;

/// A world that you step yourself, and the pack that moves it.
pub struct modstep_game;

pub(crate) struct LocalGame {
    inspector: Option<Inspector>,
    game: Game,
}

impl Handle for modstep_game {
    type Value = LocalGame;
}

/// Makes a new world, and runs the mods' setup systems. `report` may be NULL. It gets their faults and log, as from
/// modstep_game_step.
///
/// Free them with modstep_game_free and modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_start(
    pack: *const modstep_pack,
    seed: u64,
    game: *mut *mut modstep_game,
    report: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let handle = output(game, "game")?;
        let game = shared(pack, "pack")?.start(seed)?;
        if let Some(report) = optional_output(report) {
            report.set_json(&json::report(game.setup_report()))?;
        }
        handle.set_handle(LocalGame { inspector: None, game })
    })
}

/// Goes on with a saved game. MODSTEP_MOD_SET_MISMATCH means that the save needs modstep_snapshot_migrate.
///
/// Free it with modstep_game_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_resume(
    pack: *const modstep_pack,
    snapshot: *const modstep_snapshot,
    game: *mut *mut modstep_game,
) -> modstep_status {
    guard(|| {
        let handle = output(game, "game")?;
        let game = shared(pack, "pack")?.resume(shared(snapshot, "snapshot")?)?;
        handle.set_handle(LocalGame { inspector: None, game })
    })
}

/// Runs one step. `commands` is NULL, or the JSON {"seat", "command", "args"}, or a list of those. A command without a
/// seat is the host's. `report` may be NULL. It gets the JSON {"faults", "shortages", "log", "refusals"}.
///
/// A mod's fault and a refused command are no errors. MODSTEP_MOD_FAULT means that the game is paused until a step has
/// the host's `modstep.resume` or `modstep.suspend`.
///
/// Free the report with modstep_text_free. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_step(
    game: *mut modstep_game,
    commands: *const c_char,
    report: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let LocalGame { inspector, game } = exclusive(game, "game")?;
        let commands = optional_text(commands, "commands")?.map_or(Ok(Vec::new()), json::commands)?;
        let outcome = game.step(&commands)?;
        if let Some(inspector) = inspector {
            inspector.after_step(game, &commands, &outcome);
        }
        optional_output(report).map_or(Ok(()), |report| report.set_json(&json::report(&outcome)))
    })
}

/// Gives why a command would be refused now, as a locale key or plain text, or NULL if it would be carried out.
/// Nothing changes, so a button can use it to grey itself out.
///
/// Free it with modstep_text_free. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_try_command(
    game: *mut modstep_game,
    command: *const c_char,
    refusal: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let refusal = output(refusal, "refusal")?;
        let command = json::command(text(command, "command")?)?;
        refusal.set_optional_text(exclusive(game, "game")?.game.try_command(&command)?.as_deref())
    })
}

/// Gives a hash of the whole world. It costs as much as has changed since the last.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_fingerprint(
    game: *mut modstep_game,
    fingerprint: *mut u64,
) -> modstep_status {
    guard(|| output(fingerprint, "fingerprint")?.set(exclusive(game, "game")?.game.fingerprint().0))
}

/// Gives a hash, in hex, of all that the coming steps depend on but their commands. A game with its own netcode
/// compares it before the first step and after each load.
///
/// Free it with modstep_text_free. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_start_hash(
    game: *mut modstep_game,
    hash: *mut *mut c_char,
) -> modstep_status {
    guard(|| output(hash, "hash")?.set_text(&exclusive(game, "game")?.game.start_hash()))
}

/// Gives the game's world, for reading.
///
/// Borrowed until the next exclusive use of the game. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_world(
    game: *const modstep_game,
    world: *mut *const modstep_world,
) -> modstep_status {
    guard(|| output(world, "world")?.lend(&shared(game, "game")?.game))
}

/// Takes a snapshot, which is nearly free. Another thread can write it while the game goes on.
///
/// Free it with modstep_snapshot_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_snapshot(
    game: *const modstep_game,
    snapshot: *mut *mut modstep_snapshot,
) -> modstep_status {
    guard(|| output(snapshot, "snapshot")?.set_handle(shared(game, "game")?.game.snapshot()))
}

/// Serves a web page that shows the game, in place of any earlier one, until the game is freed. `options` is NULL, or
/// JSON with any of "listen" and "language". Whoever has the page's `url` can see the whole world.
///
/// Free the url with modstep_text_free. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_attach_inspector(
    game: *mut modstep_game,
    options: *const c_char,
    url: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let url = output(url, "url")?;
        let LocalGame { inspector, game } = exclusive(game, "game")?;
        url.set_text(inspector.insert(inspector::attach(game, options)?).url())
    })
}

/// Lets the inspector's page see the world, if there is one. Each step does so too. Call it in every frame, so that
/// the page also works while no steps run.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_update_inspector(game: *mut modstep_game) -> modstep_status {
    guard(|| {
        if let LocalGame { inspector: Some(inspector), game } = exclusive(game, "game")? {
            inspector.update(game);
        }
        Ok(())
    })
}

/// Frees a game. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_game_free(game: *mut modstep_game) {
    free(game);
}
