//! From a component's bytes to code that can run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wasmtime::{Engine, Module, OutOfMemory};

use crate::abi::Needs;
use crate::cache::Cache;
use crate::engine::{Backend, Target};
use crate::limits::PAGE_BYTES;
use crate::loaded::Loaded;
use crate::names::Names;
use crate::pool::Pool;
use crate::refusal::{LoadError, Refusal};
use crate::{flatten, validate};

/// How to make a [`Sandbox`]. None of it changes what a mod computes.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub backend: Backend,
    /// How many threads run guests. Room is kept for two live instances each, and two more. Room for
    /// further instances is made when they first need it.
    pub workers: usize,
    /// Where compiled code is kept. If the folder cannot be used, mods are compiled at each load.
    pub cache_folder: Option<PathBuf>,
}

/// A compiler, its cache, and a pool of instances. A process can have several.
pub struct Sandbox {
    target: Target,
    pool: Arc<Pool>,
    /// The cache, or the reason why there is none.
    cache: Result<Cache, String>,
}

impl Sandbox {
    /// Reserves address space for instances: plenty if it can, which makes code faster, or else little.
    pub fn new(options: Options) -> Result<Self, LoadError> {
        let slots = options.workers.max(1).saturating_add(1).saturating_mul(2);
        let cache_folder = options.cache_folder.as_deref();
        let small_target = match options.backend {
            Backend::Pulley => Target::Pulley,
            Backend::CraneliftWithoutSignals => Target::Explicit,
            Backend::Cranelift => match new_pool(Target::Guarded, slots) {
                Ok(pool) if pool.fill().is_ok() => {
                    return Ok(Self::with(Target::Guarded, pool, cache_folder));
                }
                _ => Target::Checked,
            },
        };
        // Its slots are made when they are first needed.
        Ok(Self::with(small_target, new_pool(small_target, slots)?, cache_folder))
    }

    /// A sandbox that reserves no address space, and [precompiles](Self::precompile) for another whose
    /// [`target`](Self::target) this is. A child process under a memory limit needs that: with
    /// [`Self::new`] it might choose another target than its parent did.
    pub fn compiler(target: &str, cache_folder: &Path) -> Result<Self, LoadError> {
        let known = Target::ALL.into_iter().find(|known| known.name() == target);
        let target = known.ok_or_else(|| LoadError::Trouble(format!("there is no target {target:?}")))?;
        Ok(Self::with(target, new_pool(target, 0)?, Some(cache_folder)))
    }

    pub(crate) fn with(target: Target, pool: Pool, cache_folder: Option<&Path>) -> Self {
        let cache = cache_folder.ok_or_else(|| "there is no cache folder".to_owned()).and_then(|folder| {
            Cache::open(folder, pool.engine())
                .map_err(|error| format!("the cache folder {} cannot be used: {error}", folder.display()))
        });
        Self { target, pool: Arc::new(pool), cache }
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
        let compiled = self.compile(component, &Names::new(component, &[]))?;
        Ok(self.cache.as_ref().map_err(String::clone).and_then(|cache| {
            let written = cache.write(&cache.key(component), &compiled);
            written.map_err(|error| format!("compiled code cannot be cached: {error}"))
        }))
    }

    /// Validates, flattens and compiles a component, unless the cache has the result.
    ///
    /// `names` may be empty, and `memory_bytes` is the mod's quota of that name.
    pub fn load(&self, component: &[u8], names: &[u8], memory_bytes: u64) -> Result<Loaded, LoadError> {
        let names = Names::new(component, names);
        let cache = self.cache.as_ref().ok().map(|cache| (cache, cache.key(component)));
        let compiled = match cache.as_ref().and_then(|(cache, key)| cache.read(key)) {
            Some(compiled) => compiled,
            None => {
                let compiled = self.compile(component, &names)?;
                if let Some((cache, key)) = &cache {
                    // A full disk only makes the next start slower.
                    _ = cache.write(key, &compiled);
                }
                compiled
            }
        };
        let (module, needs) = deserialize(self.pool.engine(), &compiled)?;
        check_memory(needs, memory_bytes)?;
        Ok(Loaded::new(self.pool.clone(), module, needs, names, memory_bytes))
    }

    /// Gives wasmtime's code, followed by the mod's [`Needs`].
    fn compile(&self, component: &[u8], names: &Names) -> Result<Vec<u8>, LoadError> {
        let survey = validate::survey(component, names).map_err(LoadError::Refused)?;
        let flattened = flatten::flatten(component, &survey)?;
        let rejected = |reason: &dyn std::fmt::Display| {
            let fix = "build the mod with other optimisation settings, and report this to modstep";
            Refusal::new(format_args!("the compiler cannot handle the code: {reason:#}"), fix).into()
        };
        match catch_unwind(AssertUnwindSafe(|| self.pool.engine().precompile_module(&flattened.module))) {
            Ok(Ok(code)) => Ok([code, flattened.needs.to_bytes()].concat()),
            Ok(Err(error)) if error.is::<OutOfMemory>() => Err(trouble("the mod cannot be compiled", &error)),
            Ok(Err(error)) => Err(rejected(&error)),
            // It panics if it cannot start its threads, for example.
            Err(_) => Err(LoadError::Trouble("the compiler crashed".to_owned())),
        }
    }
}

fn new_pool(target: Target, slots: usize) -> Result<Pool, LoadError> {
    // Wasmtime's compiler panics if it cannot start its threads.
    let pool = catch_unwind(|| Pool::new(target.config()?, slots));
    let pool = pool.map_err(|_| LoadError::Trouble("the compiler crashed".to_owned()))?;
    pool.map_err(|error| trouble("WebAssembly cannot run here", &error))
}

#[allow(unsafe_code)]
fn deserialize(engine: &Engine, compiled: &[u8]) -> Result<(Module, Needs), LoadError> {
    let (code, needs) = compiled
        .split_last_chunk()
        .ok_or_else(|| LoadError::Trouble("compiled code is cut short".to_owned()))?;
    // SAFETY: `code` is what `precompile_module` returned under the same configuration, either just
    // now or by way of the cache, which gives back only intact files that this user wrote.
    let module = unsafe { Module::deserialize(engine, code) };
    Ok((module.map_err(|error| trouble("compiled code cannot be loaded", &error))?, Needs::from_bytes(needs)))
}

fn check_memory(needs: Needs, quota_bytes: u64) -> Result<(), Refusal> {
    let bytes = u64::from(needs.initial_pages) * PAGE_BYTES;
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
