//! Wasmtime's configuration, each line with its reason.

use std::num::NonZeroUsize;

use modstep_core::Quota;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmBacktraceDetails, WasmFeatures};

use crate::instrument::STACK_SLOTS;
use crate::{limits, prices};

const MIB: usize = 1 << 20;

/// Twice what full logical stacks in all of a component's modules stand for.
const GUEST_STACK_BYTES: usize = 2 * limits::MODULES.max as usize * STACK_SLOTS as usize * 16;

/// The native stack that a thread must have to run guests: theirs, and room for the host around it.
/// Only what is used is ever backed by memory.
pub const STACK_BYTES: usize = GUEST_STACK_BYTES + 4 * MIB;

/// The address space of a memory whose accesses are checked, unless it outgrows that.
const SMALL_RESERVATION_BYTES: usize = 16 * MIB;

/// What executes a guest. Both give the same results for the same fuel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Native code.
    #[default]
    Cranelift,
    /// An interpreter: much slower, and a second opinion without a second computer.
    Pulley,
}

/// A kind of compiled code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// Native code without bounds checks, for which each memory reserves 4 GiB of address space.
    Guarded,
    /// Native code with bounds checks, for where address space is short.
    Checked,
    Pulley,
}

impl Target {
    pub const ALL: [Self; 3] = [Self::Guarded, Self::Checked, Self::Pulley];

    pub fn name(self) -> &'static str {
        match self {
            Self::Guarded => "guarded",
            Self::Checked => "checked",
            Self::Pulley => "pulley",
        }
    }

    /// The largest memory that a slot of this target's pool holds.
    pub fn slot_bytes(self) -> u64 {
        match self {
            Self::Guarded => Quota::MemoryBytes.bounds().max,
            Self::Checked | Self::Pulley => SMALL_RESERVATION_BYTES as u64,
        }
    }

    /// An engine that reserves nothing until it makes an instance.
    pub fn engine(self) -> wasmtime::Result<Engine> {
        Engine::new(&self.config()?)
    }

    /// An engine for the same code, with room set aside for this many instances at a time.
    pub fn pooled_engine(self, slots: u32) -> wasmtime::Result<Engine> {
        let (modules, tables) = (limits::MODULES.max as u32, limits::TABLES.max as u32);
        let mut pool = PoolingAllocationConfig::new();
        // Every slot holds the largest valid component, so that no mod can exhaust the pool.
        pool.total_component_instances(slots)
            .total_memories(slots)
            .total_core_instances(slots.saturating_mul(modules))
            .total_tables(slots.saturating_mul(tables))
            .max_core_instances_per_component(modules)
            .max_memories_per_component(1)
            .max_tables_per_component(tables)
            .max_tables_per_module(tables)
            .table_elements(limits::TABLE_ELEMENTS.max as usize)
            .max_memory_size(self.slot_bytes() as usize);
        // Clearing a few pages by hand is much cheaper than giving them back and faulting them in again.
        pool.linear_memory_keep_resident(MIB).table_keep_resident(64 << 10).pagemap_scan(Enabled::Auto);
        // A slot that was used is reused before a cold one, whichever mod used it.
        pool.max_unused_warm_slots(0);
        Engine::new(self.config()?.allocation_strategy(pool))
    }

    fn config(self) -> wasmtime::Result<Config> {
        let mut config = Config::new();
        // The defaults allow all of Wasm 3.0, and grow with each release.
        config.wasm_features(WasmFeatures::all(), false).wasm_features(limits::FEATURES, true);
        config.consume_fuel(true).operator_cost(prices::instructions());
        // Copy-on-write images exist only on some systems, and make instantiation's fuel differ.
        config.memory_init_cow(false);
        // Wasmtime compares the two even when nothing is asynchronous.
        config.max_wasm_stack(GUEST_STACK_BYTES).async_stack_size(STACK_BYTES);
        // A backtrace names functions and no more, whatever the environment says.
        config.wasm_backtrace_max_frames(NonZeroUsize::new(16));
        config.wasm_backtrace_details(WasmBacktraceDetails::Disable).generate_address_map(false);
        if self != Self::Guarded {
            let bytes = SMALL_RESERVATION_BYTES as u64;
            config.memory_reservation(bytes).memory_reservation_for_growth(bytes);
        }
        match self {
            Self::Guarded => {}
            Self::Checked => _ = config.memory_guard_size(limits::PAGE_BYTES),
            Self::Pulley => _ = config.target(if usize::BITS == 64 { "pulley64" } else { "pulley32" })?,
        }
        Ok(config)
    }
}
