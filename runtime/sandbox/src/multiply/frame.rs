//! Finds the parts of a function's stack frame that nothing reads, so that a product need not be stored there.
//!
//! The compiler gives each call of the multiplication routine a place of its own in the frame. Such a place is
//! unread if no remaining load names it, and no pointer to it or to anything beneath it is handed on.

use std::ops::Range;

use wasmparser::{MemArg, Operator};

use super::values::{Operand, STACK_POINTER, Value};

#[derive(Default)]
pub(super) struct FrameUses {
    /// The offsets that loads read.
    reads: Vec<Range<u64>>,
    /// The lowest offset whose address may be used in a way that is not followed here.
    lowest_escape: Option<u64>,
}

impl FrameUses {
    pub fn is_unread(&self, offsets: Range<u64>) -> bool {
        self.lowest_escape.is_none_or(|escape| offsets.end <= escape)
            && self.reads.iter().all(|read| read.end <= offsets.start || offsets.end <= read.start)
    }

    /// Notes what an instruction does with its operands. `result` is what is known about the value that it gives.
    pub fn note(&mut self, operator: &Operator<'_>, operands: &[Operand], result: Option<Value>) {
        use Operator::*;
        match (operator, operands) {
            (
                I32Load { memarg }
                | I64Load { memarg }
                | V128Load { memarg }
                | I32Load8U { memarg }
                | I32Load16U { memarg }
                | I64Load8U { memarg }
                | I64Load32U { memarg },
                [address],
            ) => self.read(address.value, memarg),
            (
                I32Store { .. }
                | I64Store { .. }
                | V128Store { .. }
                | I32Store8 { .. }
                | I32Store16 { .. }
                | I64Store8 { .. }
                | I64Store32 { .. },
                [_, stored],
            ) => self.escape(stored.value),
            // The sum is followed further.
            (I32Add, _) if result.is_some_and(|sum| sum.frame_offset().is_some()) => {}
            (GlobalSet { global_index: STACK_POINTER }, _) => {}
            // `Values::escaped` covers locals.
            (LocalSet { .. } | LocalTee { .. }, _) => {}
            _ => operands.iter().for_each(|operand| self.escape(operand.value)),
        }
    }

    pub fn escape(&mut self, value: Value) {
        if let Some(offset) = value.frame_offset() {
            self.lowest_escape = Some(self.lowest_escape.map_or(offset, |lowest| lowest.min(offset)));
        }
    }

    fn read(&mut self, address: Value, memarg: &MemArg) {
        if let Some(offset) = address.frame_offset() {
            let start = offset + memarg.offset;
            self.reads.push(start..start + (1 << memarg.max_align));
        }
    }
}
