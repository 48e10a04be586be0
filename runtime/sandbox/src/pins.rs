//! Chooses the values that a function must compute where its code says.
//!
//! Cranelift computes a pure expression where it is used: again in each branch, and again in each turn of a loop. A mod
//! could so pay once for a long expression and run it a million times, or have the compiler make a thousand copies of it.
//! A *pin* stores a value in the host's memory, where nothing reads it. That makes Cranelift compute the value on the spot,
//! and all later uses then share it. Pins cost no fuel, and change no result.
//!
//! A value's *weight* is at least the number of operations that a use of it could repeat. An operation is pinned if its
//! result would weigh more than a limit. Only pins are trusted, because the optimiser may remove any other use.

use wasmparser::{FuncValidator, Operator, ValType, ValidatorResources};

use crate::instruction::{Kind, kind};

/// A function gets the first of these limits under which it stays small enough. The first bounds the time that a
/// unit of fuel can buy.
const WEIGHTS_MAX: [u32; 4] = [64, 32, 8, 2];
/// The operations that the compiler may copy, for each instruction of the function.
const COPIES_AN_INSTRUCTION: usize = 2;
const SLOW_WEIGHT: u32 = 4;

/// The result of the instruction at this position in its function is to be pinned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pin {
    pub position: usize,
    pub ty: ValType,
}

#[derive(Clone, Copy)]
enum Effect {
    /// It computes one value from its operands, wherever the compiler likes.
    Pure {
        weight: u32,
        ty: ValType,
    },
    /// It stays in its place, so its results weigh nothing.
    Fixed,
    /// The same, but its results take much room on the native stack for the slots that it counts as. They get the
    /// greatest weight, so that the compiler cannot put off the operations that consume them.
    Bulky,
    Get(usize),
    Set(usize),
    /// `block`, `loop` or `if`.
    Open,
    Else,
    End,
    Branch,
}

struct Instruction {
    effect: Effect,
    /// The operands that it leaves on the stack, beneath its results.
    kept: usize,
    results: usize,
}

/// How values flow through one function.
#[derive(Default)]
pub(crate) struct Flow(Vec<Instruction>);

impl Flow {
    /// Adds the next instruction, which `validator` has just accepted, and which has this many results.
    pub fn add(
        &mut self,
        operator: &Operator<'_>,
        results: usize,
        validator: &FuncValidator<ValidatorResources>,
    ) {
        use Operator::*;
        let Kind { is_slow, is_fixed, .. } = kind(operator);
        // Only unreachable code has values of an unknown type.
        let ty = validator.get_operand_type(0).flatten().filter(|_| results == 1);
        let effect = match (operator, ty) {
            (LocalGet { local_index }, _) => Effect::Get(*local_index as usize),
            (LocalSet { local_index } | LocalTee { local_index }, _) => Effect::Set(*local_index as usize),
            (Block { .. } | Loop { .. } | If { .. }, _) => Effect::Open,
            (Else, _) => Effect::Else,
            (End, _) => Effect::End,
            (Br { .. } | BrIf { .. } | BrTable { .. } | Return | Unreachable, _) => Effect::Branch,
            (Call { .. } | CallIndirect { .. }, _) if results > 1 => Effect::Bulky,
            (Call { .. } | CallIndirect { .. } | GlobalGet { .. }, Some(ValType::V128)) => Effect::Bulky,
            (Call { .. } | CallIndirect { .. } | GlobalGet { .. }, _) => Effect::Fixed,
            (_, Some(ty)) if !is_fixed => Effect::Pure { weight: if is_slow { SLOW_WEIGHT } else { 1 }, ty },
            // These include the wide instructions, since Cranelift moves nothing that has two results.
            _ => Effect::Fixed,
        };
        let kept = (validator.operand_stack_height() as usize).saturating_sub(results);
        self.0.push(Instruction { effect, kept, results });
    }

    /// The pins of a function that has this many locals, in order.
    pub fn pins(&self, locals: usize) -> Vec<Pin> {
        let mut pins = Vec::new();
        for weight_max in WEIGHTS_MAX {
            let copies;
            (pins, copies) = self.pins_for(weight_max, locals);
            if copies <= COPIES_AN_INSTRUCTION * self.0.len() {
                break;
            }
        }
        pins
    }

    /// Also gives the most operations that the compiler could copy.
    fn pins_for(&self, weight_max: u32, locals: usize) -> (Vec<Pin>, usize) {
        let mut pins = Vec::new();
        let mut copies = 0;
        let mut stack: Vec<u32> = Vec::new();
        let mut locals = Locals::new(locals);
        // The first position of the basic block, and the last position at which each local was used.
        let mut block_start = 0;
        let mut last_uses = vec![None; locals.assignments.len()];
        for (position, &Instruction { effect, kept, results }) in self.0.iter().enumerate() {
            let operands = stack.get(kept..).unwrap_or_default();
            let (has_operands, inherited) = (!operands.is_empty(), operands.iter().sum::<u32>());
            let weight = match effect {
                Effect::Pure { weight, .. } if has_operands && weight + inherited <= weight_max => {
                    weight + inherited
                }
                Effect::Pure { ty, .. } => {
                    pins.extend(has_operands.then_some(Pin { position, ty }));
                    0
                }
                Effect::Fixed => 0,
                Effect::Bulky => weight_max,
                Effect::Get(local) => {
                    let weight = locals.weight(local);
                    if last_uses[local].replace(position) < Some(block_start) {
                        copies += weight as usize;
                    }
                    weight
                }
                Effect::Set(local) => {
                    last_uses[local] = Some(position);
                    let weight = operands.last().copied().unwrap_or(0);
                    locals.assign(local, weight);
                    weight
                }
                Effect::Open | Effect::Else | Effect::End | Effect::Branch => {
                    if matches!(effect, Effect::Else | Effect::End) {
                        locals.close_scope();
                    }
                    if matches!(effect, Effect::Open | Effect::Else) {
                        locals.open_scope();
                    }
                    block_start = position;
                    // A value that passes through a label could be any, and its next use is in another block.
                    copies += results * weight_max as usize;
                    weight_max
                }
            };
            stack.resize(kept, 0);
            stack.resize(kept + results, weight);
        }
        (pins, copies)
    }
}

/// The weights of the locals. A *scope* is the body of a block or a loop, or one arm of an `if`.
struct Locals {
    /// For each local, what each scope has assigned to it, from the outermost.
    assignments: Vec<Vec<Assignment>>,
    /// The numbers of the open scopes, which rise.
    scopes: Vec<usize>,
    scope_count: usize,
}

struct Assignment {
    scope: usize,
    /// Of the values that the local could hold now, while the scope is open.
    weight: u32,
    /// Of all that it has held in the scope, since a branch could have left with any of them.
    weight_max: u32,
}

impl Locals {
    fn new(count: usize) -> Self {
        let initial = |_| vec![Assignment { scope: 0, weight: 0, weight_max: 0 }];
        Self { assignments: (0..count).map(initial).collect(), scopes: vec![0], scope_count: 1 }
    }

    fn open_scope(&mut self) {
        self.scopes.push(self.scope_count);
        self.scope_count += 1;
    }

    fn close_scope(&mut self) {
        self.scopes.pop();
    }

    /// Later assignments need no thought. One that arrives by a loop makes the local a parameter of the loop's head,
    /// and that weighs nothing.
    fn weight(&mut self, local: usize) -> u32 {
        let assignments = &mut self.assignments[local];
        while let [.., outer, inner] = &mut assignments[..]
            && self.scopes.binary_search(&inner.scope).is_err()
        {
            outer.weight = outer.weight.max(inner.weight_max);
            outer.weight_max = outer.weight_max.max(inner.weight_max);
            assignments.pop();
        }
        assignments.last().map_or(0, |last| last.weight)
    }

    fn assign(&mut self, local: usize, weight: u32) {
        // This folds the closed scopes into the open ones.
        self.weight(local);
        let scope = self.scopes.last().copied().unwrap_or(0);
        let assignments = &mut self.assignments[local];
        let earlier = assignments.pop_if(|last| last.scope == scope).map_or(0, |last| last.weight_max);
        assignments.push(Assignment { scope, weight, weight_max: earlier.max(weight) });
    }
}
