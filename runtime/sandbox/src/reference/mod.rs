//! A second opinion for tests: wasmtime's own component runtime, with its own fuel and a new store for each instance.
//!
//! This is how release 0.1.0 ran mods. The sandbox must make the same calls of the host and charge the same fuel.
//! Only the words for a fault differ. The product never calls this, so it is not linked into it.

mod imports;
mod stack_counter;

use std::sync::{Arc, LazyLock};

use modstep_core::{Code, Failure, FaultKind, Host, Instance};
use wasmtime::component::{Component, InstancePre, Linker, TypedFunc};
use wasmtime::{Engine, OperatorCost, Result, Store};

use self::imports::State;
use crate::engine::Target;
use crate::failure::Stop;
use crate::names::Names;
use crate::prices::{self, DIVISION, FUNCTION_REFERENCE, GROWTH, RUNTIME_CALL};
use crate::{limits, validate};

static LINKER: LazyLock<Linker<State>> = LazyLock::new(|| {
    let mut config = Target::Guarded.config().expect("the configuration is valid");
    config.wasm_features(limits::FEATURES, true).consume_fuel(true).operator_cost(operator_cost());
    let linker = Engine::new(&config).and_then(|engine| imports::linker(&engine));
    linker.expect("the reference runtime can start")
});

/// Wasmtime's prices, except for the instructions that are much slower than the others.
fn operator_cost() -> OperatorCost {
    OperatorCost {
        I32DivS: DIVISION,
        I32DivU: DIVISION,
        I32RemS: DIVISION,
        I32RemU: DIVISION,
        I64DivS: DIVISION,
        I64DivU: DIVISION,
        I64RemS: DIVISION,
        I64RemU: DIVISION,
        MemoryCopy: RUNTIME_CALL,
        MemoryFill: RUNTIME_CALL,
        MemoryInit: RUNTIME_CALL,
        DataDrop: RUNTIME_CALL,
        TableCopy: RUNTIME_CALL,
        TableFill: RUNTIME_CALL,
        TableInit: RUNTIME_CALL,
        ElemDrop: RUNTIME_CALL,
        RefFunc: FUNCTION_REFERENCE,
        MemoryGrow: GROWTH,
        TableGrow: GROWTH,
        ..OperatorCost::new()
    }
}

/// Compiles a component for the reference runtime. `memory_bytes` is the mod's quota of that name.
///
/// # Panics
///
/// If the sandbox would refuse the component.
pub fn load(component: &[u8], memory_bytes: u64) -> Arc<dyn Code> {
    let survey = validate::survey(component, &Names::new(&[], &[])).expect("the component is valid");
    let counted = stack_counter::add(component, &survey.modules).expect("a valid component can be rewritten");
    let linked =
        Component::new(LINKER.engine(), counted).and_then(|component| LINKER.instantiate_pre(&component));
    Arc::new(Reference { linked: linked.expect("a valid component links"), memory_bytes })
}

struct Reference {
    linked: InstancePre<State>,
    memory_bytes: u64,
}

impl Code for Reference {
    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(Guest { code: self, started: None })
    }
}

struct Started {
    store: Store<State>,
    run: TypedFunc<(u32,), ()>,
}

impl Reference {
    fn start(&self, host: &mut dyn Host) -> Result<Started> {
        let fuel = host.fuel();
        *fuel = fuel.saturating_sub(prices::INSTANCE);
        let mut store = imports::store(self.linked.engine(), self.memory_bytes)?;
        store.set_hostcall_fuel(usize::MAX);
        let instance = imports::with_host(&mut store, host, |store| self.linked.instantiate(store))?;
        let run = instance.get_typed_func(&mut store, "run")?;
        Ok(Started { store, run })
    }
}

struct Guest<'a> {
    code: &'a Reference,
    started: Option<Started>,
}

impl Guest<'_> {
    fn try_run(&mut self, system: u32, host: &mut dyn Host) -> Result<()> {
        let Started { mut store, run } = self.started.take().map_or_else(|| self.code.start(host), Ok)?;
        imports::with_host(&mut store, host, |store| run.call(store, (system,)))?;
        self.started = Some(Started { store, run });
        Ok(())
    }
}

impl Instance for Guest<'_> {
    fn run(&mut self, system: u32, host: &mut dyn Host) -> Result<(), Failure> {
        self.try_run(system, host).map_err(|error| match error.downcast_ref::<Stop>() {
            Some(Stop::Host(failure)) => failure.clone(),
            _ => Failure::Fault(FaultKind::Crash, error.root_cause().to_string()),
        })
    }
}
