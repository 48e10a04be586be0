//! A compiled mod, and its instances.

use modstep_core::{Code, Failure, Host, Instance};
use wasmtime::Store;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker, TypedFunc};

use crate::describe::{self, Describer};
use crate::failure::{Phase, explain};
use crate::imports::{self, State};
use crate::names::Names;
use crate::{STACK_BYTES, prices};

/// A mod that is ready to run. It keeps its sandbox's pool alive.
///
/// Its instances must be run on threads with a stack of [`STACK_BYTES`]. A run that fails leaves its
/// host no fuel. A fault's first line is the cause, and any further lines are a backtrace.
pub struct Loaded {
    linked: InstancePre<State>,
    describe: ComponentExportIndex,
    run: ComponentExportIndex,
    names: Names,
    memory_bytes: u64,
}

impl Loaded {
    pub(crate) fn new(
        component: &Component,
        linker: &Linker<State>,
        names: Names,
        memory_bytes: u64,
    ) -> wasmtime::Result<Self> {
        let linked = linker.instantiate_pre(component)?;
        let export = |name| {
            component.get_export_index(None, name).ok_or_else(|| wasmtime::format_err!("`{name}` is missing"))
        };
        Ok(Self { linked, describe: export("describe")?, run: export("run")?, names, memory_bytes })
    }

    /// Asks a fresh instance for the mod's description, on a thread of its own.
    pub fn describe(&self) -> Result<String, Failure> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().name("modstep-describe".into()).stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || {
                let mut host = Describer::new();
                self.describe_to(&mut host).map_err(|failure| host.explain(failure))
            });
            let thread =
                thread.map_err(|error| Failure::Trouble(format!("a thread cannot start: {error}")))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn describe_to(&self, host: &mut dyn Host) -> Result<String, Failure> {
        let (mut store, function) = self.start::<(), (String,)>(&self.describe, host)?;
        store.set_hostcall_fuel(describe::BYTES_MAX);
        // A `String` is copied out before the guest's post-return function frees it; a `WasmStr` is not.
        match imports::with_host(&mut store, host, |store| function.call(store, ())) {
            Ok((description,)) => Ok(description),
            Err(error) if describe::is_too_long(&error) => Err(describe::too_long()),
            Err(error) => Err(explain(&error, Phase::Calling, &self.names)),
        }
    }

    /// Makes an instance at the host's expense, and looks an export up.
    fn start<P, R>(
        &self,
        export: &ComponentExportIndex,
        host: &mut dyn Host,
    ) -> Result<Started<P, R>, Failure>
    where
        P: wasmtime::component::ComponentNamedList + wasmtime::component::Lower,
        R: wasmtime::component::ComponentNamedList + wasmtime::component::Lift,
    {
        let fuel = host.fuel();
        *fuel = fuel.saturating_sub(prices::INSTANCE);
        let started = imports::store(self.linked.engine(), self.memory_bytes).and_then(|mut store| {
            // Lists are not copied and the host prices them, so only the memory bounds an import's two.
            store.set_hostcall_fuel(
                usize::try_from(self.memory_bytes).unwrap_or(usize::MAX).saturating_mul(2),
            );
            let instance = imports::with_host(&mut store, host, |store| self.linked.instantiate(store))?;
            let function = instance.get_typed_func(&mut store, export)?;
            Ok((store, function))
        });
        started.map_err(|error| explain(&error, Phase::Instantiating, &self.names))
    }
}

type Started<P, R> = (Store<State>, TypedFunc<P, R>);

impl std::fmt::Debug for Loaded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Loaded").field("memory_bytes", &self.memory_bytes).finish_non_exhaustive()
    }
}

impl Code for Loaded {
    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(Guest { code: self, started: None })
    }
}

/// An instance, which takes no room in the pool before its first run or after a failed one.
struct Guest<'a> {
    code: &'a Loaded,
    started: Option<Started<(u32,), ()>>,
}

impl Instance for Guest<'_> {
    fn memory_bytes(&self) -> u64 {
        self.started.as_ref().map_or(0, |(store, _)| store.data().limiter.memory_bytes)
    }

    fn run(&mut self, system: u32, host: &mut dyn Host) -> Result<(), Failure> {
        let (store, run) = match &mut self.started {
            Some(started) => started,
            empty => empty.insert(self.code.start(&self.code.run, host)?),
        };
        imports::with_host(store, host, |store| run.call(store, (system,))).map_err(|error| {
            self.started = None;
            explain(&error, Phase::Calling, &self.code.names)
        })
    }
}
