//! Guests in WAT against a mock host. They are unit tests so that wasmtime is linked into one binary.

mod bombs;
mod cache;
mod calls;
mod generated;
mod growth;
mod interrupts;
mod mailbox;
mod mirrors;
mod mock;
mod multiply;
mod pins;
mod refusals;
mod reset;
mod second_opinion;
mod shapes;
mod stack;
mod trouble;
mod wat;

use std::sync::{Arc, LazyLock};

use modstep_core::{Code, Failure};

use self::mock::{Hooks, Mock};
use crate::engine::Target;
use crate::pool::Pool;
use crate::{Componentized, Loaded, Refusal, STACK_BYTES, Sandbox, componentize, reference};

const MEMORY_BYTES: u64 = 4 << 20;
const FUEL: u64 = 10_000_000;

/// One sandbox for each target, which the tests share.
static SANDBOXES: LazyLock<[Sandbox; 4]> = LazyLock::new(|| Target::ALL.map(|target| sandbox(target, 8)));

fn sandbox(target: Target, slots: usize) -> Sandbox {
    Sandbox::with(target, Pool::new(target.config().unwrap(), slots).unwrap(), None)
}

fn assemble(text: &str) -> Vec<u8> {
    ::wat::parse_str(text).unwrap()
}

/// The component of a module with these fields; see [`wat::module`].
fn build(fields: &str) -> Componentized {
    componentize(&assemble(&wat::module(fields))).unwrap()
}

fn refusal(fields: &str) -> Refusal {
    componentize(&assemble(&wat::module(fields))).unwrap_err()
}

fn load(sandbox: &Sandbox, built: &Componentized) -> Loaded {
    sandbox.load(&built.component, &built.names, MEMORY_BYTES).unwrap()
}

fn on_guest_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

/// All that a run can be observed to do.
#[derive(Debug, PartialEq, Eq)]
struct Outcome {
    result: Result<(), Failure>,
    host: Mock,
}

impl Outcome {
    #[track_caller]
    fn fault(&self) -> &str {
        match &self.result {
            Err(Failure::Fault(_, reason)) => reason,
            other => panic!("expected a fault, got {other:?}"),
        }
    }

    #[track_caller]
    fn cause(&self) -> &str {
        self.fault().lines().next().unwrap()
    }

    /// The fuel that a successful run took of [`FUEL`].
    #[track_caller]
    fn cost(&self) -> u64 {
        assert_eq!(self.result, Ok(()));
        FUEL - self.host.fuel
    }
}

/// A guest loaded for every target, and for the reference runtime.
struct Everywhere {
    targets: [Loaded; 4],
    reference: Arc<dyn Code>,
}

impl Everywhere {
    fn new(fields: &str) -> Self {
        Self::of(&build(fields), MEMORY_BYTES)
    }

    fn of(built: &Componentized, memory_bytes: u64) -> Self {
        Self::on(&SANDBOXES, built, memory_bytes)
    }

    fn on(sandboxes: &[Sandbox; 4], built: &Componentized, memory_bytes: u64) -> Self {
        let load = |sandbox: &Sandbox| sandbox.load(&built.component, &built.names, memory_bytes).unwrap();
        Self {
            targets: sandboxes.each_ref().map(load),
            reference: reference::load(&built.component, memory_bytes),
        }
    }

    fn run(&self, system: u32) -> Outcome {
        self.run_with(&[system], &Mock::new(FUEL))
    }

    /// Runs systems in one instance until one fails, and checks that all targets agree to the last unit of fuel.
    fn run_with(&self, systems: &[u32], host: &Mock) -> Outcome {
        let [first, others @ ..] = self.targets.each_ref().map(|code| run(code, systems, host.clone()));
        for other in others {
            assert_eq!(first, other);
        }
        let reference = run(&*self.reference, systems, host.clone());
        assert_eq!(first.host, reference.host, "against the reference runtime");
        assert_eq!(first.result.is_ok(), reference.result.is_ok(), "{first:?} against {reference:?}");
        first
    }

    fn describe(&self) -> Result<String, Failure> {
        let [first, others @ ..] = self.targets.each_ref().map(Loaded::describe);
        assert!(others.iter().all(|other| *other == first));
        first
    }
}

fn run(code: &dyn Code, systems: &[u32], mut host: Mock) -> Outcome {
    on_guest_stack(|| {
        let mut instance = code.instance();
        let result = systems.iter().try_for_each(|&system| instance.run(system, &mut host));
        Outcome { result, host }
    })
}

#[track_caller]
fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}
