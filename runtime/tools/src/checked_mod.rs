//! One mod, loaded without a pack.

use std::fmt;
use std::path::Path;

use modstep_game::internal::{self, LoaderInternals, loaded_mod_info};
use modstep_game::{Loader, ModInfo, Progress};
use modstep_mods::{LoadedMod, Location, Package, Problem, ProblemKind, Problems};
use modstep_sim::{Description, Plan};
use modstep_world::suggestion;

use crate::componentize::WASM_BYTES_MAX;
use crate::declarations::declarations;
use crate::file_kind::FileKind;

/// A mod that is built, and has passed every check that needs no other mod.
#[derive(Clone)]
pub struct CheckedMod {
    pub(crate) loaded: LoadedMod,
    pub(crate) description: Description,
    /// The game's stages and services, which are shown as part of its first built-in mod.
    pub(crate) game: Option<Plan>,
}

impl CheckedMod {
    /// Loads a mod's folder, its `mod.toml`, a `.mod` file or a bare component. A source mod is built, if the
    /// loader builds sources.
    ///
    /// The name of one of the loader's built-in mods stands for that mod. To name a folder that is called
    /// the same, write `./` before it.
    ///
    /// # Errors
    ///
    /// Every problem that is found in the mod's manifest, data, texts and code.
    pub fn load(loader: &Loader, path_or_name: impl AsRef<Path>) -> Result<Self, Problems> {
        let path = path_or_name.as_ref();
        let mut game = None;
        let loaded = match built_in_position(loader, path) {
            Some(position) => {
                if position == 0 {
                    game = Some(internal::empty_plan(loader)?);
                }
                built_in_mods(loader)?.swap_remove(position)
            }
            None => {
                check_for_misspelt_name(loader, path)?;
                read_mod(loader, path)?
            }
        };
        for warning in loaded.package.warnings() {
            loader.tell(Progress::Warning(&warning));
        }
        let mut problems = loaded.package.check_files().err().unwrap_or_default();
        let description = problems.keep(internal::describe(loader, &loaded)).unwrap_or_default();
        let notices =
            description.notices().map(|(name, arguments)| (format!("{}.{name}", loaded.name()), arguments));
        for warning in loaded.package.locale_warnings(&notices.collect()) {
            loader.tell(Progress::Warning(&warning));
        }
        problems.or_ok(Self { loaded, description, game })
    }

    /// Its name, version and digest.
    pub fn info(&self) -> ModInfo {
        loaded_mod_info(&self.loaded)
    }

    /// The usual name of its `.mod` file: `NAME-VERSION.mod`.
    pub fn file_name(&self) -> String {
        self.loaded.package.file_name()
    }

    /// Writes its `.mod` file. The same mod gives the same bytes on every computer.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or [`ProblemKind::InvalidInput`] if the mod is built into the game, or
    /// [`ProblemKind::AlreadyExists`] if it would change a file that a repository's index has published.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Problems> {
        if self.is_built_in() {
            let message = format!("`{}` is built into the game, so it has no .mod file", self.loaded.name());
            let problem = Problem::new(message).with_kind(ProblemKind::InvalidInput);
            return Err(problem.with_fix(format!("to name a folder, write ./{}", self.loaded.name())).into());
        }
        Ok(modstep_mods::write_unpublished(&self.loaded.package, path.as_ref())?)
    }

    /// A Rust module that declares its tables, for a mod that depends on it. For the game's first built-in
    /// mod it declares the game's services too.
    pub fn rust_declarations(&self) -> String {
        declarations(self.loaded.name(), &self.description, self.game.as_ref())
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.loaded.location == Location::Native
    }
}

impl fmt::Debug for CheckedMod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CheckedMod").field(&self.info()).finish()
    }
}

/// The loader's built-in mods, in the order in which the game added them.
pub fn built_in_mods(loader: &Loader) -> Result<Vec<LoadedMod>, Problems> {
    modstep_mods::load_native_mods(&loader.load_options().natives)
}

/// The position of the built-in mod that has exactly this name.
pub fn built_in_position(loader: &Loader, name: &Path) -> Option<usize> {
    loader.load_options().natives.iter().position(|native| name.as_os_str() == native.name())
}

/// A plain word that is not the name of a file may be meant as the name of a built-in mod.
fn check_for_misspelt_name(loader: &Loader, path: &Path) -> Result<(), Problem> {
    let natives = loader.load_options().natives;
    let name = path.to_string_lossy();
    if natives.is_empty() || path.exists() || modstep_mods::check_mod_name(&name).is_err() {
        return Ok(());
    }
    Err(Problem::new(format!("there is no file, folder or built-in mod named `{name}`"))
        .with_kind(ProblemKind::NotFound)
        .with_fix(suggestion(&name, natives.iter().map(|native| native.name()))))
}

fn read_mod(loader: &Loader, path: &Path) -> Result<LoadedMod, Problems> {
    let path = match path.parent() {
        _ if !path.ends_with("mod.toml") => path,
        Some(folder) if folder != Path::new("") => folder,
        _ => Path::new("."),
    };
    let is_archive = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mod"));
    let package = if path.is_file() && !is_archive {
        read_bare_component(path)?
    } else {
        Package::load(path, &*loader.builder())?
    };
    Ok(LoadedMod::new(package, Location::Folder(path.to_owned())))
}

/// Reads a file that is not named `.mod` as the code of a mod that has no other files.
fn read_bare_component(path: &Path) -> Result<Package, Problems> {
    let bytes = modstep_mods::read_file(path, WASM_BYTES_MAX)?;
    if bytes.starts_with(b"PK") {
        return Package::from_archive(path, &bytes);
    }
    let refusal = |message: String, fix: &str| {
        Err(Problem::new(message).with_kind(ProblemKind::InvalidInput).in_file(path).with_fix(fix).into())
    };
    if path.extension().is_some_and(|extension| extension == "rs") {
        return refusal("this is source code, not wasm".into(), "name the mod's folder");
    }
    if let Some(kind) = FileKind::of(path) {
        let message = format!("this is {kind}, and a mod or a pack is needed here");
        return refusal(message, "name a mod's or a pack's folder, a .mod file or a .modpack");
    }
    modstep_sandbox::validate(&bytes, &[]).map_err(|found| internal::refusals(path, found))?;
    let manifest = "[mod]\nname = \"component\"\nversion = \"0.0.0\"\n";
    Package::from_files(path, [("mod.toml".into(), manifest.into()), ("mod.wasm".into(), bytes)].into())
}
