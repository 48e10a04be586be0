//! Snapshots and saves.

use std::ffi::c_char;

use modstep::manager::ModSet;
use modstep::{MigrateOptions, Snapshot};
use serde::Deserialize;
use serde_json::json;

use crate::boundary::{array, invalid, optional_output, output, text};
use crate::handle::{Handle, exclusive, free, shared};
use crate::json;
use crate::pack::modstep_pack;
use crate::status::{guard, modstep_status};
use crate::world::not_found;

/// A world between two steps, and the mod set that made it: a save, in memory.
pub struct modstep_snapshot;

impl Handle for modstep_snapshot {
    type Value = Snapshot;
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "options in curly brackets")]
struct MigrationOptions {
    #[serde(default)]
    accept_losses: bool,
    #[serde(default)]
    settings_from_pack: Vec<String>,
}

/// Reads a save, and checks all of it.
///
/// Free it with modstep_snapshot_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_read(
    path: *const c_char,
    snapshot: *mut *mut modstep_snapshot,
) -> modstep_status {
    guard(|| output(snapshot, "snapshot")?.set_handle(Snapshot::read(text(path, "path")?)?))
}

/// The same, for a save in memory. The bytes need not be trusted.
///
/// Free it with modstep_snapshot_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_from_bytes(
    bytes: *const u8,
    length: usize,
    snapshot: *mut *mut modstep_snapshot,
) -> modstep_status {
    guard(|| output(snapshot, "snapshot")?.set_handle(Snapshot::from_bytes(array(bytes, length, "bytes")?)?))
}

/// Writes a save, and returns when it is on the disk. After an error or a crash, the file is wholly the old one or
/// wholly the new.
///
/// Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_write(
    snapshot: *const modstep_snapshot,
    path: *const c_char,
) -> modstep_status {
    guard(|| shared(snapshot, "snapshot")?.write(text(path, "path")?))
}

/// Gives the bytes that modstep_snapshot_write would write.
///
/// Free them with modstep_bytes_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_to_bytes(
    snapshot: *const modstep_snapshot,
    bytes: *mut *mut u8,
    length: *mut usize,
) -> modstep_status {
    guard(|| {
        let bytes = output(bytes, "bytes")?;
        let length = output(length, "length")?;
        let save = shared(snapshot, "snapshot")?.to_bytes()?.into_boxed_slice();
        length.set(save.len())?;
        bytes.set(Box::into_raw(save).cast())
    })
}

/// Gives the JSON {"step", "fingerprint", "mod_set_hash", "mods", "attachments"}. It may have to hash the whole world.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_info(
    snapshot: *const modstep_snapshot,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let snapshot = shared(snapshot, "snapshot")?;
        output(json, "json")?.set_json(&json!({
            "step": snapshot.step(),
            "fingerprint": snapshot.fingerprint(),
            "mod_set_hash": snapshot.mod_set_hash(),
            "mods": snapshot.mods(),
            "attachments": snapshot.attachments().map(|(name, _)| name).collect::<Vec<_>>(),
        }))
    })
}

/// Gives how a pack's mods differ from a save's, as modstep_pack_diff does. Only what would stop the save from being
/// resumed counts.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_diff(
    snapshot: *const modstep_snapshot,
    pack: *const modstep_pack,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let comparison = ModSet::from(shared(pack, "pack")?).diff(&shared(snapshot, "snapshot")?.into());
        output(json, "json")?.set_json(&comparison)
    })
}

/// Moves a save to a pack with other mods. `options` is NULL, or JSON with any of "accept_losses" and
/// "settings_from_pack". `summary` may be NULL. It gets the JSON {"changes", "systems", "losses"}.
///
/// Free them with modstep_snapshot_free and modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_migrate(
    snapshot: *const modstep_snapshot,
    pack: *const modstep_pack,
    options: *const c_char,
    migrated: *mut *mut modstep_snapshot,
    summary: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let migrated = output(migrated, "migrated")?;
        let MigrationOptions { accept_losses, settings_from_pack } = json::options(options)?;
        let options = MigrateOptions::new().accept_losses(accept_losses);
        let options = settings_from_pack.into_iter().fold(options, MigrateOptions::setting_from_pack);
        let migration = shared(pack, "pack")?.migrate(shared(snapshot, "snapshot")?, &options)?;
        if let Some(summary) = optional_output(summary) {
            summary.set_json(&json!({
                "changes": migration.changes,
                "systems": migration.systems,
                "losses": migration.losses,
            }))?;
        }
        migrated.set_handle(migration.snapshot)
    })
}

/// Keeps a copy of bytes of your own in the save, in place of any of that name. They are outside the world and its
/// fingerprint. The name must not begin with "modstep.".
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_attach(
    snapshot: *mut modstep_snapshot,
    name: *const c_char,
    bytes: *const u8,
    length: usize,
) -> modstep_status {
    guard(|| {
        let name = text(name, "name")?;
        if name.starts_with("modstep.") {
            return Err(invalid("the names of attachments that begin with `modstep.` are taken").into());
        }
        let bytes = array(bytes, length, "bytes")?.to_vec();
        exclusive(snapshot, "snapshot")?.attach(name, bytes);
        Ok(())
    })
}

/// Gives the bytes that were attached under this name, or MODSTEP_NOT_FOUND.
///
/// Borrowed until the next exclusive use of the snapshot. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_attachment(
    snapshot: *const modstep_snapshot,
    name: *const c_char,
    bytes: *mut *const u8,
    length: *mut usize,
) -> modstep_status {
    guard(|| {
        let bytes = output(bytes, "bytes")?;
        let length = output(length, "length")?;
        let name = text(name, "name")?;
        let attachment = shared(snapshot, "snapshot")?.attachment(name).ok_or_else(|| {
            not_found(&format!("the save has no attachment `{name}`"), "modstep_snapshot_info lists them")
        })?;
        bytes.set(attachment.as_ptr())?;
        length.set(attachment.len())
    })
}

/// Frees a snapshot. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_snapshot_free(snapshot: *mut modstep_snapshot) {
    free(snapshot);
}
