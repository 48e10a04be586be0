//! What a guest's own work costs. These are metering rules: a change needs a new `METERING_VERSION`.
//!
//! The aim is that no unit of fuel buys more than about ten times what it does in plain arithmetic, as the
//! `fuel` benchmark measures. Cache misses are the exception, and only a cut bounds those. Imports are priced by the host.

use wasmparser::Operator;

/// A fresh instance, apart from its memory, tables, data and start function.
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

pub(crate) const FUNCTION_ENTRY: u8 = 1;
/// The stack counter's work before a counted call, and after it.
pub(crate) const STACK_PUSH: u8 = 8;
pub(crate) const STACK_POP: u8 = 4;

pub(crate) const DIVISION: u8 = 8;
/// An instruction that calls into wasmtime.
pub(crate) const RUNTIME_CALL: u8 = 16;
pub(crate) const FUNCTION_REFERENCE: u8 = 3 * RUNTIME_CALL;
pub(crate) const GROWTH: u8 = 255;

/// The fixed price of an instruction.
pub(crate) fn instruction(operator: &Operator<'_>) -> u8 {
    use Operator::*;
    match operator {
        Nop | Drop | Block { .. } | Loop { .. } | Else | End | Return | Unreachable => 0,
        I32DivS | I32DivU | I32RemS | I32RemU | I64DivS | I64DivU | I64RemS | I64RemU => DIVISION,
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } | DataDrop { .. } => RUNTIME_CALL,
        TableCopy { .. } | TableFill { .. } | TableInit { .. } | ElemDrop { .. } => RUNTIME_CALL,
        RefFunc { .. } => FUNCTION_REFERENCE,
        MemoryGrow { .. } | TableGrow { .. } => GROWTH,
        _ => 1,
    }
}

/// Whether an instruction's last operand is a number of bytes or elements, each of which costs one more unit.
pub(crate) fn is_priced_by_length(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(operator, MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. })
        || matches!(operator, TableCopy { .. } | TableFill { .. } | TableInit { .. } | TableGrow { .. })
}
