//! Wasmtime's configuration, each line with its reason.

use std::num::NonZeroUsize;

use wasmtime::{Config, WasmBacktraceDetails, WasmFeatures};

use crate::{flatten, limits};

const MIB: usize = 1 << 20;

/// Twice what full logical stacks in all of a component's modules stand for.
const GUEST_STACK_BYTES: usize = 2 * limits::MODULES.max as usize * limits::STACK_SLOTS as usize * 16;

/// The native stack that a thread must have to run guests: theirs, and room for the host around it.
/// Only what is used is ever backed by memory.
pub const STACK_BYTES: usize = GUEST_STACK_BYTES + 4 * MIB;

/// The same for a thread on which a guest's import runs another guest, so many levels deep.
pub const fn nested_stack_bytes(levels: usize) -> usize {
    STACK_BYTES + levels * GUEST_STACK_BYTES
}

/// The address space of a memory whose accesses are checked, unless it outgrows that.
const SMALL_RESERVATION_BYTES: u64 = 16 * MIB as u64;

/// What executes a guest. All give the same results for the same fuel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// Native code.
    #[default]
    Cranelift,
    /// Native code that needs no signal handlers.
    CraneliftWithoutSignals,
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
    /// Like `Checked`, but a trap is a call and not a signal.
    Explicit,
}

impl Target {
    pub const ALL: [Self; 4] = [Self::Guarded, Self::Checked, Self::Pulley, Self::Explicit];

    pub fn name(self) -> &'static str {
        match self {
            Self::Guarded => "guarded",
            Self::Checked => "checked",
            Self::Pulley => "pulley",
            Self::Explicit => "explicit",
        }
    }

    pub fn config(self) -> wasmtime::Result<Config> {
        let mut config = Config::new();
        // The defaults allow all of Wasm 3.0, and grow with each release.
        config.wasm_features(WasmFeatures::all(), false).wasm_features(flatten::FEATURES, true);
        // Copy-on-write images exist only on some systems, and only for wasmtime's own memories.
        config.memory_init_cow(false);
        // Cranelift would move work out of a branch that a loop never takes, where no fuel pays for it.
        // Wasmtime turns this off for its own fuel too.
        #[allow(unsafe_code)]
        // SAFETY: the flag only turns an optimisation off.
        unsafe {
            config.cranelift_flag_set("enable_licm", "false");
        }
        // Wasmtime compares the two even when nothing is asynchronous.
        config.max_wasm_stack(GUEST_STACK_BYTES).async_stack_size(STACK_BYTES);
        // A backtrace names functions and no more, whatever the environment says.
        config.wasm_backtrace_max_frames(NonZeroUsize::new(16));
        config.wasm_backtrace_details(WasmBacktraceDetails::Disable).generate_address_map(false);
        if self != Self::Guarded {
            config
                .memory_reservation(SMALL_RESERVATION_BYTES)
                .memory_reservation_for_growth(SMALL_RESERVATION_BYTES);
        }
        match self {
            Self::Guarded => {}
            Self::Checked => _ = config.memory_guard_size(limits::PAGE_BYTES),
            Self::Explicit => {
                config.signals_based_traps(false).memory_guard_size(limits::PAGE_BYTES);
                #[allow(unsafe_code)]
                // SAFETY: every access is still checked. These guards against speculation work by causing a signal,
                // and a mod has no clock or thread with which it could observe speculation.
                unsafe {
                    config.cranelift_flag_set("enable_heap_access_spectre_mitigation", "false");
                    config.cranelift_flag_set("enable_table_access_spectre_mitigation", "false");
                }
            }
            Self::Pulley => _ = config.target(if usize::BITS == 64 { "pulley64" } else { "pulley32" })?,
        }
        Ok(config)
    }
}
