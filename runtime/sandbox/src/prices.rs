//! What a guest's own work costs. These are metering rules: a change needs a new `METERING_VERSION`.
//!
//! The aim is that no unit of fuel buys more than about ten times what it does in plain arithmetic, as the
//! `fuel` benchmark measures. Imports are priced by the host.

use wasmtime::OperatorCost;

/// Making an instance, apart from its memory, tables, data and start function.
pub(crate) const INSTANCE: u64 = 20_000;
/// A page of memory, initial or grown. It pays for the system calls, the first touch and the reset.
pub(crate) const PAGE: u64 = 16_384;
/// An element of a table, initial or grown.
pub(crate) const TABLE_ELEMENT: u64 = 4;

/// The budget of `describe`.
pub(crate) const DESCRIBE_FUEL: u64 = 100_000_000;
/// A call of `game.log` from `describe`, where there is no game to price it, and a byte of its text.
pub(crate) const DESCRIBE_LOG: u64 = 200;
pub(crate) const DESCRIBE_LOG_BYTE: u64 = 4;

const DIVISION: u8 = 8;
/// An instruction that calls into wasmtime.
const RUNTIME_CALL: u8 = 16;

/// Wasmtime's prices (one an instruction, and one a byte or element of a bulk instruction), but for
/// what is much slower than that.
pub(crate) fn instructions() -> OperatorCost {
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
        RefFunc: 3 * RUNTIME_CALL,
        MemoryGrow: u8::MAX,
        TableGrow: u8::MAX,
        ..OperatorCost::new()
    }
}
