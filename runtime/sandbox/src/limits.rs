//! What a component may contain. docs/security.md has the same table.
//!
//! The limits keep the compiler's time and memory, an instance's size and the native stack bounded. They
//! follow from the component's bytes alone, so every computer refuses the same mods.

use std::fmt::Display;

use modstep_core::Quota;
use wasmparser::WasmFeatures;

use crate::refusal::Refusal;

/// The WebAssembly that mods may use. Without `GC_TYPES`, the only references are to functions.
pub(crate) const FEATURES: WasmFeatures = WasmFeatures::MUTABLE_GLOBAL
    .union(WasmFeatures::SIGN_EXTENSION)
    .union(WasmFeatures::MULTI_VALUE)
    .union(WasmFeatures::BULK_MEMORY)
    .union(WasmFeatures::REFERENCE_TYPES)
    .union(WasmFeatures::SIMD)
    .union(WasmFeatures::WIDE_ARITHMETIC)
    .union(WasmFeatures::COMPONENT_MODEL);

pub(crate) const PAGE_BYTES: u64 = 64 * KIB;
/// The size of each module's logical stack. A slot stands for 16 native bytes, the largest value.
pub(crate) const STACK_SLOTS: u32 = 1 << 17;
/// Static data is copied into every fresh instance, so more than this earns a warning.
pub(crate) const DATA_BYTES_ADVISED: u64 = 64 * KIB;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// The most of something that is allowed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub max: u64,
    /// What is counted, in the plural.
    pub what: &'static str,
    fix: &'static str,
}

impl Limit {
    /// Refuses `owner` if it has more than the limit allows.
    pub fn check(self, owner: impl Display, amount: u64) -> Result<(), Refusal> {
        let Self { max, what, fix } = self;
        if amount <= max {
            return Ok(());
        }
        Err(Refusal::new(format_args!("{owner} has {amount} {what}, and the limit is {max}"), fix))
    }
}

const SHRINK: &str = "build with optimisation, drop dependencies, or split the mod in two";
const SPLIT: &str = "split the function, or mark what it calls `#[inline(never)]`";
const MOVE_DATA: &str = "move the data into the mod's data files";
pub(crate) const REWRAP: &str = "make the component from one core module, as `modstep build` does";

macro_rules! limits {
    ($($name:ident = $max:expr, $what:literal, $fix:expr;)*) => {
        $(pub(crate) const $name: Limit = Limit { max: $max, what: $what, fix: $fix };)*
        pub(crate) const ALL: &[Limit] = &[$($name),*];
    };
}

limits! {
    FILE_BYTES = 64 * MIB, "bytes", "build without debug information";
    WRAPPER_BYTES = 16 * KIB, "bytes of sections outside its core modules", REWRAP;
    SECTIONS = 1_024, "sections", REWRAP;
    MODULES = 4, "core modules", REWRAP;
    CANONICAL_FUNCTIONS = 64, "lifted and lowered functions", REWRAP;
    MEMORIES = 1, "memories", REWRAP;
    MEMORY_BYTES = Quota::MemoryBytes.bounds().max, "bytes of initial memory", "link with a smaller stack and heap";
    TABLES = 4, "tables", REWRAP;
    TABLE_ELEMENTS = 8_192, "elements in one table", SHRINK;
    SEGMENTS = 128, "data and element segments", "let the linker merge its segments";
    SEGMENT_ELEMENTS = 8_192, "elements in segments", SHRINK;
    DATA_BYTES = 4 * MIB, "bytes of static data", MOVE_DATA;
    GLOBALS = 256, "globals", "keep variables in memory";
    LINKS = 512, "core imports and exports", "export only what the WIT names";
    TYPES = 512, "function types", SHRINK;
    TYPE_VALUES = 64, "parameters and results in one function type", "pass a pointer to a struct";
    FUNCTIONS = 8_192, "functions", SHRINK;
    CODE_BYTES = 2 * MIB, "bytes of code", SHRINK;
    WORK = 3_000_000, "units of compiler work", SHRINK;
    BODY_BYTES = 128 * KIB, "bytes of code in one function", SPLIT;
    LOCALS = 2_048, "locals", SPLIT;
    OPERANDS = 1_024, "operands on its stack", SPLIT;
    LOOPS = 512, "loops", SPLIT;
    LOOP_DEPTH = 32, "levels of nested loops", SPLIT;
    BLOCK_DEPTH = 2_048, "levels of nested blocks", SPLIT;
    BRANCHES = 8_192, "branches and calls", SPLIT;
    BRANCHES_BY_VARIABLES = 1_000_000, "branches times variables", SPLIT;
}
