//! A mod without a pack, which is loaded as if a pack listed only that mod beside the game's built-in mods.

use std::path::Path;

use crate::assemble::{assemble, build_sources};
use crate::configure::apply_overrides;
use crate::pack_file::{PACK_FILE, PackFile};
use crate::package::MANIFEST;
use crate::{Builder, LoadOptions, LoadedMod, Location, ModSet, Package, Problems, disk, native};

/// Whether `path` is a mod's folder that has no `pack.toml`.
pub(crate) fn is_lone_mod(path: &Path) -> bool {
    path.join(MANIFEST).exists() && !path.join(PACK_FILE).exists()
}

pub(crate) fn load(folder: &Path, options: &LoadOptions, builder: &dyn Builder) -> Result<ModSet, Problems> {
    let location = if Package::is_source(folder) { Location::Source } else { Location::Folder };
    let mut set =
        assemble_lone_mod(LoadedMod::new(Package::read(folder)?, location(folder.into())), options)?;
    build_sources(set.all_mut(), builder)?;
    Ok(set)
}

/// The set of the game's built-in mods and one other, which gives the set its name. It builds nothing.
pub fn assemble_lone_mod(one: LoadedMod, options: &LoadOptions) -> Result<ModSet, Problems> {
    let text = format!("[pack]\nname = {:?}\n", one.name());
    let pack = PackFile::parse(&disk::decode_text(PACK_FILE.into(), text.as_bytes())?)?;
    let mut mods = native::load_all(&options.natives)?;
    mods.push(one);
    let mut set = assemble(&pack, mods, options)?;
    apply_overrides(&mut set, options)?;
    Ok(set)
}
