//! A pack that is loaded and ready to play.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use modstep_mods::{LoadedMod, ModSet, Problem, Problems, Prototypes, Renames};
use modstep_sim::{Plan, Program, Simulation, Workers};
use serde::Serialize;

use crate::binding::Bindings;
use crate::plan::link_problems;
use crate::{Loader, Locale, data_stage, replacements};

/// A set of mods, compiled, linked and checked. Clones share it, and its threads.
#[derive(Clone)]
pub struct Pack(pub(crate) Arc<Loaded>);

#[derive(Clone)]
pub(crate) struct Loaded {
    pub loader: Loader,
    pub source: Option<PackSource>,
    pub mod_set: Arc<ModSet>,
    /// What its saves say of it.
    pub about: Arc<About>,
    /// This is kept because a migration links the mods again.
    pub plan: Plan,
    pub program: Arc<Program>,
    pub workers: Workers,
    /// Its singletons and prototypes, before any system has run.
    pub blank_world: modstep_world::World,
    /// What its prototypes were called in earlier versions.
    pub renames: Arc<Renames>,
    /// The structs that have been matched to the program's tables.
    pub bindings: Arc<Bindings>,
}

/// Where and when a pack's files were read.
#[derive(Clone, Debug)]
pub struct PackSource {
    /// The path that the loader was given.
    pub path: PathBuf,
    /// The time before the first file was read.
    pub load_started: SystemTime,
}

/// One mod of a [`Pack`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ModInfo {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The SHA-256 of all in it that can change the simulation, in hex.
    pub digest: String,
}

/// What a save says of its origin.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct About {
    /// The release of modstep.
    pub release: String,
    pub pack: String,
    pub mod_set: modstep_mods::Identity,
}

/// Describes a mod that a save or a peer names. The name is made printable, since it cannot be trusted.
pub fn mod_info(one: &modstep_mods::ModIdentity) -> ModInfo {
    ModInfo {
        name: crate::printable(&one.name),
        version: one.version.to_string(),
        digest: one.digest.to_string(),
    }
}

/// A table of the mods in load order, with the client mods after them.
pub fn mod_list(mods: &[ModInfo], client_mods: &[ModInfo]) -> String {
    let row =
        |place: String, one: &ModInfo| vec![place, one.name.clone(), one.version.clone(), one.digest.clone()];
    let mut rows: Vec<_> =
        mods.iter().enumerate().map(|(index, one)| row((index + 1).to_string(), one)).collect();
    rows.extend(client_mods.iter().map(|one| row("client".into(), one)));
    crate::text::columns(&rows, &[0])
}

/// Describes a mod that is loaded.
pub fn loaded_mod_info(one: &LoadedMod) -> ModInfo {
    ModInfo {
        name: one.name().to_owned(),
        version: one.package.manifest().version.to_string(),
        digest: one.package.digest().to_string(),
    }
}

impl Pack {
    pub(crate) fn new(
        loader: Loader,
        mod_set: Arc<ModSet>,
        source: Option<PackSource>,
    ) -> Result<Self, Problems> {
        let workers = Workers::new(loader.threads, modstep_sandbox::STACK_BYTES)
            .map_err(|trouble| Problem::new(trouble.0))?;
        let mut problems = Problems::new();
        let plan = problems.keep(loader.plan(&mod_set, &workers));
        let program =
            plan.as_ref().map(|plan| Program::link(plan).map_err(|errors| link_problems(&mod_set, errors)));
        let program = program.and_then(|program| problems.keep(program));
        if program.is_none() {
            problems.keep(data_stage::check_files_alone(&mod_set, plan.as_ref()));
        }
        let (Some(plan), Some(program)) = (plan, program.map(Arc::new)) else { return Err(problems) };
        // Stacks count towards some limits on memory even while unused, so only a pack with calls gets large ones.
        let workers = match program.call_depth() {
            0 => workers,
            depth => Workers::new(loader.threads, modstep_sandbox::nested_stack_bytes(depth))
                .map_err(|trouble| Problem::new(trouble.0))?,
        };
        replacements::check(&loader, &mod_set, &program)?;
        let data = data_stage::run(&mod_set, &program, &workers, &|progress| loader.tell(progress))?;
        let blank_world = data_stage::blank_world(&program, &data)?;
        let release = env!("CARGO_PKG_VERSION").into();
        let about = Arc::new(About { release, pack: mod_set.name.clone(), mod_set: mod_set.identity() });
        Ok(Self(Arc::new(Loaded {
            loader,
            source,
            mod_set,
            about,
            plan,
            program,
            workers,
            blank_world,
            renames: Arc::new(data.renames),
            bindings: Arc::default(),
        })))
    }

    /// The same mods under another loader, without reading them again.
    pub(crate) fn reload(&self, change: impl FnOnce(Loader) -> Loader) -> Result<Self, Problems> {
        Self::new(change(self.0.loader.clone()), self.0.mod_set.clone(), self.0.source.clone())
    }

    /// The same pack under other rules, such as those of an earlier release.
    pub(crate) fn relink(&self, change: impl FnOnce(&mut Plan)) -> Result<Self, Problems> {
        let mut loaded = Loaded::clone(&self.0);
        change(&mut loaded.plan);
        let program = Program::link(&loaded.plan).map_err(|errors| link_problems(&loaded.mod_set, errors))?;
        loaded.program = Arc::new(program);
        Ok(Self(Arc::new(loaded)))
    }

    pub(crate) fn simulate(&self, world: modstep_world::World) -> Simulation {
        let mut simulation =
            Simulation::new(self.0.program.clone(), world, self.0.workers.clone(), self.0.loader.may_sleep);
        if let Some(bytes) = self.0.loader.memory_limit {
            simulation.limit_memory(bytes);
        }
        simulation
    }

    /// The name in its `pack.toml`.
    pub fn name(&self) -> &str {
        &self.0.mod_set.name
    }

    /// The mod-set hash, in hex. It covers the mods, their order, their startup settings and their quotas.
    ///
    /// Peers that have the same one compute the same steps from the same world, which is why a
    /// session's host sends its world. They may still start different worlds from one seed, because runtime
    /// settings are outside it. To compare a whole start, use [`Game::start_hash`](crate::Game::start_hash).
    pub fn mod_set_hash(&self) -> String {
        self.0.mod_set.hash().to_string()
    }

    /// The simulation's mods, in load order.
    pub fn mods(&self) -> Vec<ModInfo> {
        self.0.mod_set.mods.iter().map(loaded_mod_info).collect()
    }

    /// The mods that only draw and show panels. They are outside the hash.
    pub fn client_mods(&self) -> Vec<ModInfo> {
        self.0.mod_set.clients.iter().map(loaded_mod_info).collect()
    }

    /// The pace that the pack is meant for, if it says. Without one, a step is a day.
    pub fn steps_per_second(&self) -> Option<u32> {
        self.0.mod_set.steps_per_second
    }

    /// The file at `path` within a mod's `assets` folder.
    pub fn asset(&self, mod_name: &str, path: &str) -> Option<&[u8]> {
        self.0.mod_set.asset(mod_name, path)
    }

    /// The mods' texts in a language such as `pt-BR`. English fills the gaps.
    ///
    /// # Errors
    ///
    /// A mod's locale file is wrong.
    pub fn locale(&self, language: &str) -> Result<Locale, Problems> {
        if let Some(warning) = self.0.mod_set.missing_language(language) {
            self.0.loader.tell(crate::Progress::Warning(&warning));
        }
        self.0.mod_set.locale(language).map(|translations| Locale::new(language, translations))
    }
}

/// The insides of a [`Pack`], for modstep's other crates.
#[doc(hidden)]
pub trait PackInternals: Sized {
    /// Compiles and links mods that are already read.
    fn from_mod_set(loader: Loader, mod_set: Arc<ModSet>) -> Result<Self, Problems>;
    /// The loader that loaded it.
    fn loader(&self) -> &Loader;
    /// Where it was loaded from, unless its mods were already read.
    fn source(&self) -> Option<&PackSource>;
    fn mod_set(&self) -> &ModSet;
    fn workers(&self) -> &Workers;
    fn program(&self) -> &Program;
    /// Its prototypes with their histories. A pack does not keep those, so this runs the data stage again.
    fn prototypes(&self) -> Result<Prototypes, Problems>;
    /// The same pack, whose steps before this one follow version 1 of the metering rules.
    fn with_metering_1_until(&self, step: u64) -> Result<Self, Problems>;
}

impl PackInternals for Pack {
    fn from_mod_set(loader: Loader, mod_set: Arc<ModSet>) -> Result<Self, Problems> {
        Self::new(loader, mod_set, None)
    }

    fn loader(&self) -> &Loader {
        &self.0.loader
    }

    fn source(&self) -> Option<&PackSource> {
        self.0.source.as_ref()
    }

    fn mod_set(&self) -> &ModSet {
        &self.0.mod_set
    }

    fn workers(&self) -> &Workers {
        &self.0.workers
    }

    fn program(&self) -> &Program {
        &self.0.program
    }

    fn prototypes(&self) -> Result<Prototypes, Problems> {
        let Loaded { mod_set, program, workers, .. } = &*self.0;
        Ok(data_stage::run(mod_set, program, workers, &|_| {})?.tables)
    }

    fn with_metering_1_until(&self, step: u64) -> Result<Self, Problems> {
        self.relink(|plan| plan.metering_1_until = step)
    }
}
