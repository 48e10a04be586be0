//! Makes a mod's component from the output of another language's compiler.

use std::path::{Path, PathBuf};

use modstep_game::internal::refusals;
use modstep_mods::{Problems, read_file, write_atomically};

/// The size of the largest wasm file that is read.
pub const WASM_BYTES_MAX: u64 = 64 << 20;

/// Turns a core module that follows modstep's WIT into the files `mod.wasm` and `mod.names` in a mod's
/// folder. It returns the path of `mod.wasm`.
///
/// # Errors
///
/// If the module cannot be read, does not fit the WIT, or the files cannot be written.
pub fn componentize(module: impl AsRef<Path>, mod_folder: impl AsRef<Path>) -> Result<PathBuf, Problems> {
    let module = module.as_ref();
    let bytes = read_file(module, WASM_BYTES_MAX)?;
    let made = modstep_sandbox::componentize(&bytes).map_err(|refusal| refusals(module, [refusal]))?;
    let component = mod_folder.as_ref().join("mod.wasm");
    write_atomically(&component, &made.component)?;
    write_atomically(&mod_folder.as_ref().join("mod.names"), &made.names)?;
    Ok(component)
}
