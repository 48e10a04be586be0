//! From a component's bytes to code that can run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, OutOfMemory};

use crate::cache::Cache;
use crate::engine::{Backend, Target};
use crate::imports::{self, State};
use crate::limits::PAGE_BYTES;
use crate::names::Names;
use crate::{LoadError, Loaded, Refusal, instrument, validate};

/// How to make a [`Sandbox`]. None of it changes what a mod computes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub backend: Backend,
    /// How many threads run guests. There is room for two live instances each, and two more; running
    /// yet another is local trouble.
    pub workers: usize,
    /// Where compiled code is kept. If the folder cannot be used, mods are compiled at each load.
    pub cache_folder: Option<PathBuf>,
}

/// A compiler, its cache, and a pool of instances. A process can have several.
pub struct Sandbox {
    target: Target,
    /// Compiles, and runs the mods that the pool has no room for.
    plain: Linker<State>,
    /// All mods share a linker, whose imports are then more often in the cache.
    pooled: Option<Linker<State>>,
    /// Or why there is none.
    cache: Result<Cache, String>,
}

impl Sandbox {
    /// Sets address space aside for instances: plenty if it can, which makes code faster, or else little.
    pub fn new(options: Options) -> Result<Self, LoadError> {
        let slots =
            u32::try_from(options.workers.max(1)).unwrap_or(u32::MAX).saturating_add(1).saturating_mul(2);
        let small = |target: Target| (target, target.pooled_engine(slots).ok());
        let (target, pooled) = match options.backend {
            Backend::Pulley => small(Target::Pulley),
            // Holding a spare slot meanwhile proves that the pool leaves room for the rest of the process.
            Backend::Cranelift => (Target::Guarded.pooled_engine(1))
                .and_then(|_spare| Target::Guarded.pooled_engine(slots))
                .map_or_else(|_| small(Target::Checked), |engine| (Target::Guarded, Some(engine))),
        };
        Self::with(target, pooled, options.cache_folder.as_deref())
    }

    /// A sandbox that reserves no address space, and [precompiles](Self::precompile) for another whose
    /// [`target`](Self::target) this is. A child process under a memory limit needs that: with
    /// [`Self::new`] it might choose another target than its parent did.
    pub fn compiler(target: &str, cache_folder: &Path) -> Result<Self, LoadError> {
        let known = Target::ALL.into_iter().find(|known| known.name() == target);
        let target = known.ok_or_else(|| LoadError::Trouble(format!("there is no target {target:?}")))?;
        Self::with(target, None, Some(cache_folder))
    }

    pub(crate) fn with(
        target: Target,
        pooled: Option<Engine>,
        cache_folder: Option<&Path>,
    ) -> Result<Self, LoadError> {
        let engine = target.engine().map_err(|error| trouble("WebAssembly cannot run here", &error))?;
        let cache = cache_folder.ok_or_else(|| "there is no cache folder".to_owned()).and_then(|folder| {
            Cache::open(folder, &engine)
                .map_err(|error| format!("the cache folder {} cannot be used: {error}", folder.display()))
        });
        let link = |engine: Engine| {
            imports::linker(&engine).map_err(|error| trouble("imports cannot be defined", &error))
        };
        Ok(Self { target, plain: link(engine)?, pooled: pooled.map(link).transpose()?, cache })
    }

    /// One word for the kind of code that this sandbox runs.
    pub fn target(&self) -> &'static str {
        self.target.name()
    }

    /// Whether [`Self::load`] would find this component compiled.
    pub fn is_cached(&self, component: &[u8]) -> bool {
        self.cache.as_ref().is_ok_and(|cache| cache.read(&cache.key(component)).is_some())
    }

    /// Validates and compiles a component into the cache. The inner error says why that cannot hold it.
    pub fn precompile(&self, component: &[u8]) -> Result<Result<(), String>, LoadError> {
        let code = self.compile(component, &Names::new(component, &[]))?;
        Ok(self.cache.as_ref().map_err(String::clone).and_then(|cache| {
            let written = cache.write(&cache.key(component), &code);
            written.map_err(|error| format!("compiled code cannot be cached: {error}"))
        }))
    }

    /// Validates, instruments and compiles a component, unless the cache has the result.
    ///
    /// `names` may be empty, and `memory_bytes` is the mod's quota of that name.
    pub fn load(&self, component: &[u8], names: &[u8], memory_bytes: u64) -> Result<Loaded, LoadError> {
        let names = Names::new(component, names);
        let cache = self.cache.as_ref().ok().map(|cache| (cache, cache.key(component)));
        let cached = cache.as_ref().and_then(|(cache, key)| cache.read(key));
        let code = match cached {
            Some(code) => code,
            None => {
                let code = self.compile(component, &names)?;
                if let Some((cache, key)) = &cache {
                    // A full disk only makes the next start slower.
                    _ = cache.write(key, &code);
                }
                code
            }
        };
        // A pool rejects a memory that starts larger than its slots, which the check below explains.
        let pooled = self.pooled.as_ref().filter(|_| memory_bytes <= self.target.slot_bytes());
        let (component, linker) = match pooled.map(|linker| (deserialize(linker.engine(), &code), linker)) {
            Some((Ok(component), linker)) => (component, linker),
            _ => (deserialize(self.plain.engine(), &code)?, &self.plain),
        };
        check_memory(&component, memory_bytes)?;
        Loaded::new(&component, linker, names, memory_bytes)
            .map_err(|error| trouble("the mod cannot be linked", &error))
    }

    fn compile(&self, component: &[u8], names: &Names) -> Result<Vec<u8>, LoadError> {
        let survey = validate::survey(component, names).map_err(LoadError::Refused)?;
        let instrumented = instrument::instrument(component, &survey.modules)?;
        let rejected = |reason: &dyn std::fmt::Display| {
            let fix = "build the mod with other optimisation settings, and report this to modstep";
            Refusal::new(format_args!("the compiler cannot handle the code: {reason:#}"), fix).into()
        };
        match catch_unwind(AssertUnwindSafe(|| self.plain.engine().precompile_component(&instrumented))) {
            Ok(Ok(code)) => Ok(code),
            Ok(Err(error)) if error.is::<OutOfMemory>() => Err(trouble("the mod cannot be compiled", &error)),
            Ok(Err(error)) => Err(rejected(&error)),
            // Such as when it cannot start its threads.
            Err(_) => Err(LoadError::Trouble("the compiler crashed".to_owned())),
        }
    }
}

#[allow(unsafe_code)]
fn deserialize(engine: &Engine, code: &[u8]) -> Result<Component, LoadError> {
    // SAFETY: `code` is what `precompile_component` returned under the same configuration, either just
    // now or by way of the cache, which gives back only intact files that this user wrote.
    unsafe { Component::deserialize(engine, code) }
        .map_err(|error| trouble("compiled code cannot be loaded", &error))
}

fn check_memory(component: &Component, quota_bytes: u64) -> Result<(), Refusal> {
    let pages = component.resources_required().and_then(|needs| needs.max_initial_memory_size);
    let bytes = pages.unwrap_or(0) * PAGE_BYTES;
    if bytes <= quota_bytes {
        return Ok(());
    }
    Err(Refusal::new(
        format_args!(
            "the code starts with {bytes} bytes of memory, and its `memory_bytes` quota is {quota_bytes}"
        ),
        "link with a smaller stack and less static data, or ask for more `memory_bytes` in mod.toml",
    ))
}

fn trouble(what: &str, error: &wasmtime::Error) -> LoadError {
    LoadError::Trouble(format!("{what}: {error:#}"))
}
