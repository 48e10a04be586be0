//! The start of the adapter of `get`, which answers from a [copy of the column](crate::mirror) if there is one.
//!
//! Whether there is one depends on timing, so the guest must see exactly the fuel that the host would have left it.
//! The host takes an import's price from the guest at the *next* import. This code therefore answers only right after
//! a `get` of the same price, and takes that one's price.

use std::mem::offset_of;

use wasm_encoder::{BlockType, InstructionSink, MemArg};

use super::instance::global;
use crate::abi::mirror::{DIRECTORY, ENTRIES, Entry, GENERATIONS, VALUES};
use crate::abi::{GUEST_MEMORY, HOST_MEMORY};
use crate::limits::PAGE_BYTES;

/// The adapter's parameters.
const SOURCE: u32 = 0;
const ENTITIES: u32 = 1;
const ENTITY_COUNT: u32 = 2;

fn in_host_memory(offset: usize, align: u32) -> MemArg {
    MemArg { offset: offset as u64, align, memory_index: HOST_MEMORY }
}

fn field(offset: usize, align: u32) -> MemArg {
    in_host_memory(DIRECTORY + offset, align)
}

/// Leaves the enclosing block unless the call is for one entity of a column in the directory. It puts the offset of
/// that entry in the local `address`.
fn find_entry(code: &mut InstructionSink<'_>, address: u32) {
    code.local_get(SOURCE).i32_wrap_i64().i32_const(ENTRIES as i32 - 1).i32_and();
    code.i32_const(size_of::<Entry>() as i32).i32_mul().local_tee(address);
    code.i64_load(field(offset_of!(Entry, source), 3)).local_get(SOURCE).i64_ne().br_if(0);
    code.local_get(ENTITY_COUNT).i32_const(1).i32_ne().br_if(0);
}

/// Follows a call that the host has answered.
pub(super) fn note_owed(code: &mut InstructionSink<'_>, address: u32) {
    find_entry(code.block(BlockType::Empty), address);
    code.local_get(address).i64_load(field(offset_of!(Entry, price), 3)).global_set(global::OWED).end();
}

/// Either leaves the enclosing block, so that the host is asked, or pays for the call and puts its answer in the
/// locals `first_cell` and the next one. It uses the `i32` local `address` as it likes.
pub(super) fn answer(code: &mut InstructionSink<'_>, address: u32, first_cell: u32) {
    let [entity, value] = [first_cell, first_cell + 1];
    find_entry(code, address);
    code.local_get(address).i64_load(field(offset_of!(Entry, price), 3));
    code.global_get(global::OWED).i64_ne().br_if(0);

    // The host explains a list that is not aligned or not inside the memory.
    code.local_get(ENTITIES).i32_const(7).i32_and().br_if(0);
    code.local_get(ENTITIES).i32_const(PAGE_BYTES as i32).i32_div_u();
    code.memory_size(GUEST_MEMORY).i32_ge_u().br_if(0);

    // The low half of an entity is its slot, and the high half its generation.
    code.local_get(ENTITIES).i64_load(MemArg { offset: 0, align: 3, memory_index: GUEST_MEMORY });
    code.local_tee(entity).i32_wrap_i64();
    code.local_get(address).i32_load(field(offset_of!(Entry, slots), 2)).i32_ge_u().br_if(0);

    // The fuel must pay for the last call, and then for this one.
    code.global_get(global::FUEL).global_get(global::OWED).i64_sub();
    code.local_tee(value).global_get(global::OWED).i64_le_s().br_if(0);

    // From here on, `address` is the number of the row.
    code.local_get(address).i32_load(field(offset_of!(Entry, first_row), 2));
    code.local_get(entity).i32_wrap_i64().i32_add().local_tee(address);
    code.i32_load8_u(in_host_memory(GENERATIONS, 0)).i32_eqz().br_if(0);
    code.local_get(address).i64_load8_u(in_host_memory(GENERATIONS, 0));
    code.local_get(entity).i64_const(32).i64_shr_u().i64_ne().br_if(0);

    code.local_get(value).global_set(global::FUEL);
    code.local_get(address).i32_const(3).i32_shl().i64_load(in_host_memory(VALUES, 3)).local_set(value);
}
