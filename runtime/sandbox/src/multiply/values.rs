//! Tracks what is certain about the values in a function, such as that one is the sign of another.

use std::collections::BTreeMap;
use std::ops::Range;

use wasmparser::Operator;

/// The global in which `wasm-ld` keeps the stack pointer.
pub(super) const STACK_POINTER: u32 = 0;
/// The number of the unknown value that is the address of the function's stack frame.
const FRAME: u32 = 0;

/// A value at run time. Two equal `Value`s are the same number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// Nothing is known but which value it is.
    Unknown(u32),
    Constant(i64),
    /// That unknown `i64`, shifted right by 63 with its sign.
    SignOf(u32),
    /// That unknown `i32`, plus a constant.
    Sum(u32, u32),
}

impl Value {
    /// Whether this is the high half of `low` when that is extended to 128 bits with its sign.
    pub fn extends_sign_of(self, low: Self) -> bool {
        match (low, self) {
            (Self::Unknown(low), Self::SignOf(source)) => low == source,
            (Self::Constant(low), Self::Constant(high)) => high == low >> 63,
            _ => false,
        }
    }

    /// Where in the function's stack frame this address is, if it is known to be there.
    pub fn frame_offset(self) -> Option<u64> {
        self.address(0).filter(|(base, _)| *base == FRAME).map(|(_, offset)| offset)
    }

    /// The unknown base and the offset of this address plus `offset`.
    pub fn address(self, offset: u64) -> Option<(u32, u64)> {
        match self {
            Self::Unknown(base) => Some((base, offset)),
            // A negative constant relies on wrapping, which an instruction's offset does not do.
            Self::Sum(base, added) if added.cast_signed() >= 0 => Some((base, u64::from(added) + offset)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub value: Value,
    /// The positions of the instructions that push it, if they do nothing else and so can be deleted.
    pub code: Option<Range<usize>>,
}

#[derive(Default)]
pub(super) struct Values {
    pub stack: Vec<Operand>,
    locals: BTreeMap<u32, Value>,
    /// The position of each block that is open.
    blocks: Vec<usize>,
    unknowns: u32,
    /// The values that were put in a local, and may have been read from there as unknown ones.
    pub escaped: Vec<Value>,
}

impl Values {
    fn unknown(&mut self) -> Value {
        self.unknowns += 1;
        Value::Unknown(self.unknowns)
    }

    /// The position of the innermost block that is open.
    pub fn innermost_block(&self) -> usize {
        self.blocks.last().copied().unwrap_or(0)
    }

    /// Follows the instruction at `position`, which leaves `height` operands, of which `results` are new.
    pub fn apply(&mut self, operators: &[Operator<'_>], position: usize, height: usize, results: usize) {
        let known = Self::find_frame(operators, position).or_else(|| self.evaluate(operators, position));
        self.follow_control(operators, position);
        self.stack.truncate(height.saturating_sub(results));
        while self.stack.len() < height {
            let value = self.unknown();
            self.stack.push(Operand { value, code: None });
        }
        if let (Some(known), Some(top)) = (known, self.stack.last_mut()) {
            *top = known;
        }
    }

    /// Recognises the subtraction with which a function takes its frame from the stack.
    fn find_frame(operators: &[Operator<'_>], position: usize) -> Option<Operand> {
        use Operator::{GlobalGet, I32Const, I32Sub};
        let is_prologue = matches!(
            operators[..=position],
            [GlobalGet { global_index: STACK_POINTER }, I32Const { value: 1.. }, I32Sub]
        );
        is_prologue.then_some(Operand { value: Value::Unknown(FRAME), code: None })
    }

    /// Notes a write to a local, and gives the instruction's result if anything is known about it.
    fn evaluate(&mut self, operators: &[Operator<'_>], position: usize) -> Option<Operand> {
        let operator = &operators[position];
        let alone = Some(position..position + 1);
        match *operator {
            Operator::I32Const { value } => {
                Some(Operand { value: Value::Constant(value.into()), code: alone })
            }
            Operator::I64Const { value } => Some(Operand { value: Value::Constant(value), code: alone }),
            Operator::LocalGet { local_index } => {
                let unknown = self.unknown();
                Some(Operand { value: *self.locals.entry(local_index).or_insert(unknown), code: alone })
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let value = self.stack.last().map(|top| top.value).unwrap_or_else(|| self.unknown());
                self.locals.insert(local_index, value);
                // A local is never forgotten if it is written only once, outside all blocks.
                if value.frame_offset().is_some()
                    && !(self.blocks.is_empty() && count_writes(operators, local_index) == 1)
                {
                    self.escaped.push(value);
                }
                matches!(operator, Operator::LocalTee { .. }).then_some(Operand { value, code: None })
            }
            Operator::I64ShrS | Operator::I32Add => {
                let [left, right] = self.stack.last_chunk()?;
                let value = match (operator, left.value, right.value) {
                    (Operator::I64ShrS, Value::Unknown(source), Value::Constant(63)) => Value::SignOf(source),
                    (Operator::I32Add, Value::Unknown(base), Value::Constant(added)) => {
                        Value::Sum(base, added as u32)
                    }
                    (Operator::I32Add, Value::Sum(base, earlier), Value::Constant(added)) => {
                        Value::Sum(base, earlier.wrapping_add(added as u32))
                    }
                    _ => return None,
                };
                let code = match (&left.code, &right.code) {
                    (Some(left), Some(right)) if left.end == right.start && right.end == position => {
                        Some(left.start..position + 1)
                    }
                    _ => None,
                };
                Some(Operand { value, code })
            }
            _ => None,
        }
    }

    /// Where paths join, forgets every local that any of them could have written.
    fn follow_control(&mut self, operators: &[Operator<'_>], position: usize) {
        let joined = match operators[position] {
            Operator::Block { .. } | Operator::If { .. } => {
                self.blocks.push(position);
                return;
            }
            Operator::Loop { .. } => {
                self.blocks.push(position);
                position..end_of_block(operators, position)
            }
            Operator::Else => self.innermost_block()..position,
            Operator::End => self.blocks.pop().unwrap_or(0)..position,
            _ => return,
        };
        for operator in &operators[joined] {
            if let Operator::LocalSet { local_index } | Operator::LocalTee { local_index } = operator {
                self.locals.remove(local_index);
            }
        }
    }
}

fn count_writes(operators: &[Operator<'_>], local: u32) -> usize {
    let is_write = |operator: &&Operator<'_>| matches!(operator, Operator::LocalSet { local_index } | Operator::LocalTee { local_index } if *local_index == local);
    operators.iter().filter(is_write).count()
}

/// The position of the `end` of the block that starts at `start`.
fn end_of_block(operators: &[Operator<'_>], start: usize) -> usize {
    let mut depth = 0;
    for (position, operator) in operators.iter().enumerate().skip(start) {
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => depth += 1,
            Operator::End if depth == 1 => return position,
            Operator::End => depth -= 1,
            _ => {}
        }
    }
    operators.len()
}
