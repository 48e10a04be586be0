//! Loading a pack of any kind.

use std::path::Path;

use crate::bundle::Bundle;
use crate::configure::apply_overrides;
use crate::local::{load_file, read_pack_file};
use crate::path_kind::is_modpack;
use crate::{Builder, Installation, LoadOptions, ModSet, Problems, lone_mod};

/// Loads a `pack.toml`, a folder that holds one, a `.modpack` or an installation. If the game has built-in
/// mods, it also loads a mod's folder with those alone.
///
/// It honours a `pack.lock`, and writes nothing but the cache. Source mods are built last, so a
/// mistake in a manifest or the pack costs no compile.
pub fn load_pack(path: &Path, options: &LoadOptions, builder: &dyn Builder) -> Result<ModSet, Problems> {
    let Some(bundle) = open_bundle(path, options)? else {
        if !options.natives.is_empty() && lone_mod::is_lone_mod(path) {
            return lone_mod::load(path, options, builder);
        }
        return load_file(&mut read_pack_file(path)?, options, builder);
    };
    let mut set = bundle.load(options)?;
    apply_overrides(&mut set, options)?;
    Ok(set)
}

/// The bundle at `path`, if that is a `.modpack` or an installation.
pub(crate) fn open_bundle(path: &Path, options: &LoadOptions) -> Result<Option<Bundle>, Problems> {
    options.cancel.check()?;
    if Installation::is_at(path) {
        Installation::new(path).current(&options.cancel).map(Some)
    } else if is_modpack(path) {
        Bundle::read(path).map(Some)
    } else {
        Ok(None)
    }
}
