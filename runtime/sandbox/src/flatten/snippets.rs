//! Short sequences of instructions that several parts of a flattened module need.

use wasm_encoder::{BlockType, InstructionSink, MemArg, ValType};

use super::instance::global;
use crate::abi::{HOST_MEMORY, THRESHOLDS, TrapCause, pins};

/// The locals that [`pin`] needs.
pub(super) const PIN_LOCALS: [ValType; 4] = [ValType::I32, ValType::I64, ValType::V128, ValType::FUNCREF];

pub(super) fn trap(code: &mut InstructionSink<'_>, cause: TrapCause) {
    code.i32_const(cause as i32).global_set(global::TRAP_CAUSE).unreachable();
}

/// Takes an `i32` off the stack, and traps unless it is zero.
pub(super) fn trap_if(code: &mut InstructionSink<'_>, cause: TrapCause) {
    trap(code.if_(BlockType::Empty), cause);
    code.end();
}

/// Takes an amount of fuel off the stack, and traps if that is used up or the run is interrupted.
///
/// Each check of a function must have its own number. The compiler would otherwise reuse the threshold that an
/// earlier check loaded, and a loop would never see it change.
pub(super) fn check_fuel(code: &mut InstructionSink<'_>, number: usize) {
    let threshold = MemArg { offset: 8 * (number % THRESHOLDS) as u64, align: 3, memory_index: HOST_MEMORY };
    code.i32_const(0).i64_load(threshold).i64_le_s().if_(BlockType::Empty).unreachable().end();
}

/// [Pins](crate::pins) the value on top of the stack, and leaves it there. Each pin of a function has its own number.
pub(super) fn pin(code: &mut InstructionSink<'_>, ty: wasmparser::ValType, number: usize, first_local: u32) {
    let offset = pins::ADDRESS + number % pins::PLACES * pins::PLACE_BYTES;
    let place = MemArg { offset: offset as u64, align: 0, memory_index: HOST_MEMORY };
    let [int, long, vector, function] = [0, 1, 2, 3].map(|position| first_local + position);
    match ty {
        wasmparser::ValType::I32 => code.local_tee(int).i32_const(0).local_get(int).i32_store(place),
        wasmparser::ValType::I64 => code.local_tee(long).i32_const(0).local_get(long).i64_store(place),
        wasmparser::ValType::V128 => code.local_tee(vector).i32_const(0).local_get(vector).v128_store(place),
        // Floats have been refused.
        _ => code.local_tee(function).i32_const(0).local_get(function).ref_is_null().i32_store(place),
    };
}

/// Sends the next `get` to the host, which has fuel to settle.
pub(super) fn forget_owed(code: &mut InstructionSink<'_>) {
    code.i64_const(0).global_set(global::OWED);
}

/// Calls `cabi_realloc` or a post-return function, neither of which may call an import.
pub(super) fn call_without_imports(code: &mut InstructionSink<'_>, function: u32) {
    code.i32_const(1).global_set(global::IMPORTS_FORBIDDEN);
    code.call(function);
    code.i32_const(0).global_set(global::IMPORTS_FORBIDDEN);
}
