//! Asking a host what it plays, and taking its mods.

use std::ffi::c_char;

use modstep::CancelToken;
use modstep::manager::ModSet;
use modstep::session::Lobby;
use serde_json::json;

use crate::boundary::{optional_text, output, text, value};
use crate::handle::{Handle, free, shared};
use crate::pack::modstep_pack;
use crate::status::{guard, modstep_status};
use crate::transport::{modstep_endpoint, modstep_peer_id};

/// A host's description of its game. Anyone may ask for it, without joining and without the password.
pub struct modstep_lobby;

impl Handle for modstep_lobby {
    type Value = Lobby;
}

/// Asks the host at "host:port" over TCP. It blocks until the answer is in, or 10 seconds have passed in silence.
///
/// Free it with modstep_lobby_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_lobby_ask(
    address: *const c_char,
    lobby: *mut *mut modstep_lobby,
) -> modstep_status {
    guard(|| output(lobby, "lobby")?.set_handle(Lobby::ask(text(address, "address")?)?))
}

/// The same, over the game's own transport.
///
/// Free it with modstep_lobby_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_lobby_ask_over(
    endpoint: *const modstep_endpoint,
    host: *const modstep_peer_id,
    lobby: *mut *mut modstep_lobby,
) -> modstep_status {
    guard(|| {
        let lobby = output(lobby, "lobby")?;
        let host = value(host, "host")?.into();
        lobby.set_handle(Lobby::ask_over(shared(endpoint, "endpoint")?, host, &CancelToken::new())?)
    })
}

/// Gives the JSON {"pack", "release", "mod_set_hash", "mods", "step", "players", "started", "has_password",
/// "shares_mods"}.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_lobby_info(
    lobby: *const modstep_lobby,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let lobby = shared(lobby, "lobby")?;
        output(json, "json")?.set_json(&json!({
            "pack": lobby.pack_name(),
            "release": lobby.release(),
            "mod_set_hash": lobby.mod_set_hash(),
            "mods": lobby.mods(),
            "step": lobby.step(),
            "players": lobby.players(),
            "started": lobby.is_started(),
            "has_password": lobby.has_password(),
            "shares_mods": lobby.shares_mods(),
        }))
    })
}

/// Gives how a pack's mods differ from the host's, as modstep_pack_diff does.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_lobby_diff(
    lobby: *const modstep_lobby,
    pack: *const modstep_pack,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let comparison = ModSet::from(shared(pack, "pack")?).diff(&shared(lobby, "lobby")?.into());
        output(json, "json")?.set_json(&comparison)
    })
}

/// Makes a pack with the host's mods, and fetches from the host those that `pack` and the cache lack. It blocks, and
/// the pack's loader reports the progress. `password` may be NULL. The host chooses what then runs in the sandbox, and
/// with which quotas, so ask the player first.
///
/// Free it with modstep_pack_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_lobby_sync(
    lobby: *const modstep_lobby,
    pack: *const modstep_pack,
    password: *const c_char,
    synced: *mut *mut modstep_pack,
) -> modstep_status {
    guard(|| {
        let synced = output(synced, "synced")?;
        let password = optional_text(password, "password")?;
        synced.set_handle(shared(lobby, "lobby")?.sync(shared(pack, "pack")?, password)?)
    })
}

/// Frees a lobby. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_lobby_free(lobby: *mut modstep_lobby) {
    free(lobby);
}
