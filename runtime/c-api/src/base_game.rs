//! Mods that are built into a game in C.

use std::ffi::{c_char, c_void};

use modstep::NativeMod;

use crate::boundary::{UserData, array, modstep_free_callback, null, text};
use crate::handle::exclusive;
use crate::loader::{change, modstep_loader};
use crate::run::{Run, modstep_run};
use crate::status::{guard, modstep_status};

/// A file of a built-in mod, by the path that it would have in a mod's folder: "data/NAME.toml",
/// "locale/LANGUAGE.toml" or "assets/NAME".
#[repr(C)]
pub struct modstep_file {
    pub path: *const c_char,
    pub bytes: *const u8,
    pub length: usize,
}

/// Runs the system at this position in the mod's description, for some of its rows. It is called on the pack's
/// threads, and on several at once. It must compute the same on every computer: use no floats, no clock, and no state
/// outside the world.
pub type modstep_system_callback =
    Option<unsafe extern "C" fn(user_data: *mut c_void, system: u32, run: *mut modstep_run)>;

/// Adds tables and systems of the game's own, which load before a pack's mods and are scheduled like theirs. They are
/// neither sandboxed nor metered. `manifest` is the text of a mod.toml, and `description` is the TOML that
/// docs/formats/description.md specifies. Mistakes in those and in the files are reported when a pack is loaded.
///
/// It copies the texts and the files, and takes over `user_data`. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_loader_add_mod(
    loader: *mut modstep_loader,
    manifest: *const c_char,
    description: *const c_char,
    files: *const modstep_file,
    file_count: usize,
    callback: modstep_system_callback,
    user_data: *mut c_void,
    free_user_data: modstep_free_callback,
) -> modstep_status {
    guard(|| {
        let user_data = UserData::new(user_data, free_user_data);
        let callback = callback.ok_or_else(|| null("callback"))?;
        let manifest = text(manifest, "manifest")?;
        let description = text(description, "description")?;
        let mut native = NativeMod::from_description(manifest, description, move |system, imports| {
            callback(user_data.pointer(), system, Run::new(imports).as_handle());
        });
        for file in array(files, file_count, "files")? {
            native =
                native.file(text(file.path, "files.path")?, array(file.bytes, file.length, "files.bytes")?);
        }
        change(exclusive(loader, "loader")?, |loader| loader.native(native))
    })
}
