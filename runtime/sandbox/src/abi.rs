//! The interface between a flattened mod and the host. It is private to this crate, and mods never see it.
//!
//! A flattened mod is one core module. It imports two memories, the [`HOST_FUNCTIONS`] and two helpers, always
//! all of them and in that order. Each host function takes the guest's fuel first and returns the new amount first.

use wasmparser::ValType::{self, I32, I64};

/// The memory that the mod's own code uses.
pub(crate) const GUEST_MEMORY: u32 = 0;
/// The memory that only the host and the code added by flattening use. It holds the thresholds, the [`mailbox`], the
/// places of [`pins`], and then the [`mirror`]s.
pub(crate) const HOST_MEMORY: u32 = 1;
pub(crate) const HOST_MEMORY_PAGES: u32 = 64;
/// A fuel check stops the run if the fuel is at or below its 64-bit threshold. They are all zero, unless another
/// thread has raised them to interrupt the run.
pub(crate) const THRESHOLDS: usize = 8_192;

/// Where a function's row and results are in the [`HOST_MEMORY`].
pub(crate) mod mailbox {
    use super::{INLINE_CELLS, THRESHOLDS};

    pub const ADDRESS: usize = 8 * THRESHOLDS;

    #[repr(C, align(64))]
    pub struct Content {
        /// A [`Stage`].
        pub stage: u32,
        pub length: u32,
        pub cells: [i64; INLINE_CELLS],
    }

    #[derive(Clone, Copy)]
    pub enum Stage {
        /// Every call of `next-row` goes to the host.
        Closed,
        HoldsRow,
        AwaitsResults,
        HoldsResults,
    }
}

/// Where [pinned](crate::pins) values are stored in the [`HOST_MEMORY`]. Nothing reads them.
pub(crate) mod pins {
    use super::mailbox;

    pub const ADDRESS: usize = mailbox::ADDRESS + size_of::<mailbox::Content>();
    /// A function's pins take turns with these, because the compiler drops a store that the next one overwrites.
    pub const PLACES: usize = 256;
    pub const PLACE_BYTES: usize = 16;
}

/// Where the copies of columns are in the [`HOST_MEMORY`].
pub(crate) mod mirror {
    use super::{HOST_MEMORY_PAGES, pins};
    use crate::limits::PAGE_BYTES;

    pub const DIRECTORY: usize = pins::ADDRESS + pins::PLACES * pins::PLACE_BYTES;
    pub const ENTRIES: usize = 64;
    /// A cell for each row of each copy.
    pub const VALUES: usize = DIRECTORY + ENTRIES * size_of::<Entry>();
    /// A byte for each row: the generation of its entity, or zero if the host must be asked.
    pub const GENERATIONS: usize = VALUES + 8 * ROWS_MAX;
    pub const ROWS_MAX: usize = (HOST_MEMORY_PAGES as usize * PAGE_BYTES as usize - VALUES) / 9;

    /// One column's copy. An entry that is not in use has no slots.
    #[derive(Clone, Copy, Default)]
    #[repr(C)]
    pub struct Entry {
        pub source: u64,
        /// The fuel for one call.
        pub price: u64,
        pub first_row: u32,
        pub slots: u32,
    }

    /// The only place in the directory that this column can have.
    #[inline(always)]
    pub fn entry_position(source: u64) -> usize {
        source as usize % ENTRIES
    }
}

/// `(fuel: i64, is_fresh: i32, system: i32) -> i64`. If `is_fresh`, it first initialises the instance.
pub(crate) const RUN_EXPORT: &str = "run";
/// `(fuel: i64) -> i64`. It initialises the instance, and hands its description to [`TAKE_DESCRIPTION`].
pub(crate) const DESCRIBE_EXPORT: &str = "describe";
/// A global that holds a [`TrapCause`].
pub(crate) const TRAP_CAUSE_EXPORT: &str = "trap cause";

/// The helper `(cells: i32, result: i32)`, which copies the last answer to `cells`, and its place to `result`.
pub(crate) const COPY_ANSWER: u32 = HOST_FUNCTIONS.len() as u32;
/// The helper `(result: i32, encoding: i32)`, which copies the text whose place is at `result`.
pub(crate) const TAKE_DESCRIPTION: u32 = COPY_ANSWER + 1;
pub(crate) const IMPORTED_FUNCTIONS: u32 = TAKE_DESCRIPTION + 1;

/// An answer of up to this many cells travels in the results of its call, and so needs no [`COPY_ANSWER`].
pub(crate) const INLINE_CELLS: usize = 4;

/// Why a flattened mod executed `unreachable`. A fuel check sets no cause, which keeps it to two instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TrapCause {
    FuelCheck,
    /// The instruction was in the mod's own code.
    Unreachable,
    StackOverflow,
    /// `cabi_realloc` or a post-return function called an import.
    ForbiddenImport,
}

impl TrapCause {
    pub fn from_number(number: i32) -> Option<Self> {
        let all = [Self::FuelCheck, Self::Unreachable, Self::StackOverflow, Self::ForbiddenImport];
        all.into_iter().find(|cause| *cause as i32 == number)
    }
}

/// The component model's `string-encoding` option.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TextEncoding {
    #[default]
    Utf8,
    Utf16,
    Latin1OrUtf16,
}

impl TextEncoding {
    pub fn from_number(number: u32) -> Self {
        let others = [Self::Utf16, Self::Latin1OrUtf16];
        others.into_iter().find(|encoding| *encoding as u32 == number).unwrap_or(Self::Utf8)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Nothing,
    Number(ValType),
    /// The host returns the number of cells and the first [`INLINE_CELLS`] of them.
    Cells,
}

/// One import of the WIT.
#[derive(Debug)]
pub(crate) struct HostFunction {
    pub interface: &'static str,
    pub name: &'static str,
    /// Its parameters in the canonical ABI, without the address for a list that it returns.
    pub parameters: &'static [ValType],
    /// Whether the last two parameters are a text. The host then also gets a [`TextEncoding`].
    pub takes_text: bool,
    pub answer: Answer,
}

impl HostFunction {
    const fn new(
        interface: &'static str,
        name: &'static str,
        parameters: &'static [ValType],
        answer: Answer,
    ) -> Self {
        Self { interface, name, parameters, takes_text: false, answer }
    }

    const fn with_text(self) -> Self {
        Self { takes_text: true, ..self }
    }
}

/// The positions of `next-row` and `get` among the [`HOST_FUNCTIONS`].
pub(crate) const NEXT_ROW: usize = 3;
pub(crate) const GET: usize = 4;

pub(crate) const HOST_FUNCTIONS: [HostFunction; 31] = {
    use Answer::{Cells, Nothing, Number};
    [
        HostFunction::new("rows", "next-tile", &[], Number(I32)),
        HostFunction::new("rows", "read", &[I32], Cells),
        HostFunction::new("rows", "write", &[I32, I32, I32], Nothing),
        HostFunction::new("rows", "next-row", &[I32, I32], Cells),
        HostFunction::new("tables", "get", &[I64, I32, I32], Cells),
        HostFunction::new("tables", "scan", &[I64, I32, I32], Cells),
        HostFunction::new("tables", "find", &[I64, I64, I64, I32], Cells),
        HostFunction::new("tables", "within", &[I64, I64, I64, I64, I64], Cells),
        HostFunction::new("tables", "sum", &[I64, I32, I64], Cells),
        HostFunction::new("tables", "named", &[I64, I32, I32], Number(I64)).with_text(),
        HostFunction::new("effects", "emit", &[I32, I64, I32, I32, I32, I32], Nothing),
        HostFunction::new("effects", "spawn", &[I64, I32, I32], Number(I64)),
        HostFunction::new("effects", "refuse", &[I32, I32], Nothing).with_text(),
        HostFunction::new("game", "step", &[], Number(I64)),
        HostFunction::new("game", "dice-key", &[], Number(I64)),
        HostFunction::new("game", "has-mod", &[I32, I32], Number(I32)).with_text(),
        HostFunction::new("game", "call", &[I64, I32, I32], Cells),
        HostFunction::new("game", "log", &[I32, I32, I32], Nothing).with_text(),
        HostFunction::new("ui", "viewer", &[], Number(I64)),
        HostFunction::new("ui", "local", &[I64], Cells),
        HostFunction::new("ui", "input", &[], Cells),
        HostFunction::new("ui", "output", &[I32, I32], Nothing),
        HostFunction::new("calls", "call-function", &[I64, I32, I32], Cells),
        HostFunction::new("calls", "run-command", &[I64, I32, I32], Cells),
        HostFunction::new("stats", "modify", &[I64, I64, I32, I64, I64, I32, I32], Nothing).with_text(),
        HostFunction::new("stats", "breakdown", &[I64, I64], Cells),
        HostFunction::new("prototypes", "name", &[I64, I64], Cells),
        HostFunction::new("prototypes", "add", &[I64, I64, I32, I32, I32, I32], Number(I64)).with_text(),
        HostFunction::new("grids", "read-area", &[I64, I64, I64, I32, I32], Cells),
        HostFunction::new("grids", "change-area", &[I32, I64, I64, I64, I32, I32, I32, I32], Nothing),
        HostFunction::new("keys", "find-by-key", &[I64, I32, I32, I32, I32, I32], Cells),
    ]
};

/// What the host must know about a flattened mod, beyond its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Needs {
    pub initial_pages: u32,
    /// The maximum that the mod itself declares for its memory.
    pub maximum_pages: Option<u32>,
    /// False if the mod can grow a table or drop a segment, neither of which can be undone.
    pub can_be_reset: bool,
}

impl Needs {
    pub const BYTES: usize = 12;

    pub fn to_bytes(self) -> Vec<u8> {
        let words = [self.initial_pages, self.maximum_pages.unwrap_or(u32::MAX), self.can_be_reset.into()];
        words.map(u32::to_le_bytes).concat()
    }

    pub fn from_bytes(bytes: &[u8; Self::BYTES]) -> Self {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        Self {
            initial_pages: word(0),
            maximum_pages: Some(word(1)).filter(|pages| *pages != u32::MAX),
            can_be_reset: word(2) != 0,
        }
    }
}

/// The name that a function of the mod has in the flattened module, from which a backtrace finds its origin.
/// The functions that flattening adds have no name.
pub(crate) fn function_name(module: usize, function: usize) -> String {
    format!("{module} {function}")
}

/// The module's position and the function's index, from a [`function_name`].
pub(crate) fn function_origin(name: &str) -> Option<(u32, u32)> {
    let (module, function) = name.split_once(' ')?;
    Some((module.parse().ok()?, function.parse().ok()?))
}
