//! Starts a new mod.

mod contents;
mod files;
mod sdk;

use std::fs;
use std::path::{Path, PathBuf};

use modstep_game::Loader;
use modstep_game::internal::empty_plan;
use modstep_mods::{LoadedMod, Problem, ProblemKind, Problems, RelationKind};

use crate::checked_mod::{CheckedMod, built_in_mods};
use contents::{Contents, Dependency};
use files::cannot_write;
pub use sdk::update_sdk;

/// Makes the folder of a new mod, with a scenario and a `pack.toml` that runs it.
///
/// A mod in Rust gets a copy of the SDK's sources, so it builds without modstep's source or the game's.
///
/// ```no_run
/// # fn start(loader: &modstep::Loader) -> Result<(), modstep::Problems> {
/// modstep::tools::NewMod::new("mods/storms").depend_on("harbour").create(loader)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct NewMod {
    folder: PathBuf,
    name: Option<String>,
    is_data_only: bool,
    dependencies: Vec<PathBuf>,
}

impl NewMod {
    /// A mod in Rust that is named after its folder. The folder may exist if it is empty.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), name: None, is_data_only: false, dependencies: Vec::new() }
    }

    /// Gives the mod another name than its folder's.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Whether the mod has only data files, and so needs no compiler.
    pub fn data_only(mut self, is_data_only: bool) -> Self {
        self.is_data_only = is_data_only;
        self
    }

    /// Adds a dependency: a mod's folder, a `.mod` file, or the name of a built-in mod. A mod in Rust gets a
    /// module with [its declarations](CheckedMod::rust_declarations).
    pub fn depend_on(mut self, path_or_name: impl Into<PathBuf>) -> Self {
        self.dependencies.push(path_or_name.into());
        self
    }

    /// Writes the files, and returns the mod's name. The loader loads the dependencies, and says what the game
    /// has built in.
    ///
    /// # Errors
    ///
    /// - [`ProblemKind::AlreadyExists`] if the folder is not empty.
    /// - [`ProblemKind::InvalidInput`] if the name is not valid, or if two of the mods have the same name.
    /// - [`ProblemKind::Unresolvable`] if a dependency requires a mod that was not given and is not built in.
    /// - Whatever keeps a dependency from loading, or a file from being written.
    pub fn create(&self, loader: &Loader) -> Result<String, Problems> {
        let is_empty = fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_none());
        if self.folder.exists() && !is_empty {
            let problem = Problem::new("this exists already, and is not an empty folder")
                .with_kind(ProblemKind::AlreadyExists)
                .in_file(&self.folder);
            return Err(problem.with_fix("name a new folder").into());
        }
        let built_in = built_in_mods(loader)?;
        let name = self.mod_name(&built_in)?;
        let mut dependencies = Vec::new();
        for path in &self.dependencies {
            dependencies.push(Dependency { checked: CheckedMod::load(loader, path)?, path: path.clone() });
        }
        check_dependencies(&name, &dependencies, &built_in)?;
        let stages = empty_plan(loader)?.stages;

        // The folder must exist before the paths from it to the dependencies can be worked out.
        fs::create_dir_all(&self.folder).map_err(cannot_write(&self.folder))?;
        let contents = Contents {
            name: &name,
            folder: &self.folder,
            is_data_only: self.is_data_only,
            dependencies: &dependencies,
            built_in: &built_in,
            stages: &stages,
        };
        contents.files().write(&self.folder)?;
        Ok(name)
    }

    fn mod_name(&self, built_in: &[LoadedMod]) -> Result<String, Problem> {
        let name = self.name.clone().unwrap_or_else(|| folder_name(&self.folder));
        let with_fix = |problem: Problem| {
            problem.with_fix("choose another name").with_command_fix(|_| "give another with --name".into())
        };
        modstep_mods::check_mod_name(&name).map_err(with_fix)?;
        if let Some(one) = built_in.iter().find(|one| one.name().eq_ignore_ascii_case(&name)) {
            let message = format!("the game has a built-in mod named `{}`", one.name());
            return Err(with_fix(Problem::new(message).with_kind(ProblemKind::InvalidInput)));
        }
        Ok(name)
    }
}

fn folder_name(folder: &Path) -> String {
    let folder = std::path::absolute(folder).unwrap_or_default();
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The new pack must load, so its mods need different names, and all the mods that they require.
fn check_dependencies(
    name: &str,
    dependencies: &[Dependency],
    built_in: &[LoadedMod],
) -> Result<(), Problem> {
    let given = |name: &str| {
        dependencies.iter().filter(|other| other.checked.loaded.name().eq_ignore_ascii_case(name)).count()
    };
    let is_built_in = |name: &str| built_in.iter().any(|one| one.name().eq_ignore_ascii_case(name));
    for Dependency { checked, path } in dependencies {
        let other = checked.loaded.name();
        let hides_built_in = is_built_in(other) && !checked.is_built_in();
        if other.eq_ignore_ascii_case(name) || given(other) > 1 || hides_built_in {
            return Err(Problem::new(format!("two of the mods would be named `{other}`"))
                .with_kind(ProblemKind::InvalidInput)
                .in_file(path)
                .with_fix("give each dependency once, and the new mod a name of its own")
                .with_command_fix(|_| {
                    "give each dependency once, and the new mod a --name of its own".into()
                }));
        }
        let relations = &checked.loaded.package.manifest().relations;
        let mut required = relations.iter().filter(|relation| relation.kind == RelationKind::Required);
        if let Some(missing) =
            required.find(|relation| given(&relation.name) == 0 && !is_built_in(&relation.name))
        {
            return Err(Problem::new(format!("`{other}` needs `{}`", missing.name))
                .with_kind(ProblemKind::Unresolvable)
                .in_file(path)
                .with_fix("add that mod as a dependency too")
                .with_command_fix(|_| "give that mod with --from too".into()));
        }
    }
    Ok(())
}
