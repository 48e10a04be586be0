//! Adds the fuel count, the stack counter and the [pins](crate::pins) to one function.
//!
//! **Fuel.** The function keeps its fuel in a local, and stores it in a global only for calls and returns. It does
//! not subtract each instruction's price at once. At every point of the code, the true fuel is the local minus a
//! *pending* amount that is known here. Where paths join, the first one sets the pending amount, and only the others
//! need an instruction to match it. The count is therefore exact, at about one subtraction for each loop and each
//! side path.
//!
//! The fuel is checked at the start of a function, at the head of a loop and before a long bulk instruction. A check
//! that fails traps. It makes no call, which would force the loop's values out of their registers.
//!
//! **Stack.** Wasmtime limits the stack in native bytes, so runaway recursion would end at a depth that depends on
//! the CPU. A global counts slots instead. A function takes its frame's slots from it during each call that it makes,
//! and traps if there are too few. A call of a leaf is not counted, because it adds only one bounded frame.

use std::collections::{BTreeMap, BTreeSet};

use wasm_encoder::reencode::Reencode;
use wasm_encoder::{Function, ValType};
use wasmparser::Operator;

use super::analysis::Forwarder;
use super::core_module::all;
use super::instance::{Instance, Result, global, unexpected};
use super::snippets::{PIN_LOCALS, check_fuel, forget_owed, pin, trap, trap_if};
use crate::abi::TrapCause;
use crate::function::Frame;
use crate::pins::Pin;
use crate::prices;
use crate::validate::ModuleSurvey;

/// A bulk instruction whose length is a constant up to this needs no check of its own.
const UNCHECKED_LENGTH_MAX: u32 = 128;

/// The target of a branch.
enum Label {
    /// A branch to this returns.
    Function,
    /// Nothing is pending at the head of a loop.
    Loop,
    Block {
        /// The amount that is pending at its end, once a path has decided that.
        pending: Option<i64>,
        /// For an `if` whose `else` has not begun, the amount that is pending there.
        pending_at_else: Option<i64>,
    },
}

struct Meter<'a> {
    instance: &'a Instance<'a>,
    /// The frame of each function that the module defines.
    frames: &'a [Frame],
    forwarders: &'a BTreeMap<u32, Forwarder>,
    slots: i32,
    function: Function,
    fuel_local: u32,
    length_local: u32,
    labels: Vec<Label>,
    pending: i64,
    /// False after an unconditional branch. It only saves instructions: dead code may be given any amounts.
    falls_through: bool,
    checks: usize,
}

/// The instrumented body of the function with this position among those that the instance's module defines.
pub(super) fn instrument(
    mut instance: &Instance<'_>,
    survey: &ModuleSurvey,
    forwarders: &BTreeMap<u32, Forwarder>,
    defined: usize,
) -> Result<Function> {
    let frames = &survey.frames;
    let body = &instance.module.bodies[defined];
    let mut locals = Vec::new();
    let mut fuel_local = instance.module.signature(defined).params().len() as u32;
    for (count, ty) in all(body.get_locals_reader()?)? {
        locals.push((count, instance.val_type(ty)?));
        fuel_local += count;
    }
    locals.extend([(1, ValType::I64), (1, ValType::I32)]);
    let mut pins = survey.pins[defined].iter().enumerate().peekable();
    if pins.peek().is_some() {
        locals.extend(PIN_LOCALS.map(|ty| (1, ty)));
    }
    let mut meter = Meter {
        instance,
        frames,
        forwarders,
        slots: frames[defined].slots as i32,
        function: Function::new(locals),
        fuel_local,
        length_local: fuel_local + 1,
        labels: vec![Label::Function],
        pending: 0,
        falls_through: true,
        checks: 0,
    };

    let operators = all(body.get_operators_reader()?)?;
    meter.load_fuel();
    // Even a small leaf checks. Otherwise a recursion could call it thousands of times as it returns, unchecked.
    meter.check();
    meter.pending = prices::FUNCTION_ENTRY.into();

    let table_targets = branch_table_targets(&operators)?;
    let mut previous = &Operator::Nop;
    for (position, operator) in operators.iter().enumerate() {
        meter.pending += i64::from(prices::instruction(operator));
        if prices::is_priced_by_length(operator) {
            meter.charge_length(previous);
        }
        meter.translate(operator, table_targets.contains(&position))?;
        if let Some((number, Pin { ty, .. })) = pins.next_if(|(_, pin)| pin.position == position) {
            pin(&mut meter.function.instructions(), *ty, number, meter.length_local + 1);
        }
        previous = operator;
    }
    Ok(meter.function)
}

/// The positions of the blocks that a `br_table` can leave. All its targets must have the same pending amount.
fn branch_table_targets(operators: &[Operator<'_>]) -> Result<BTreeSet<usize>> {
    let mut targets = BTreeSet::new();
    let mut open = Vec::new();
    for (position, operator) in operators.iter().enumerate() {
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => open.push(position),
            Operator::End => _ = open.pop(),
            Operator::BrTable { targets: table } => {
                for depth in table.targets().chain([Ok(table.default())]) {
                    targets.extend(open.iter().rev().nth(depth? as usize));
                }
            }
            _ => {}
        }
    }
    Ok(targets)
}

impl Meter<'_> {
    fn translate(&mut self, operator: &Operator<'_>, is_table_target: bool) -> Result {
        let pending = is_table_target.then_some(0);
        match operator {
            Operator::Block { .. } => self.labels.push(Label::Block { pending, pending_at_else: None }),
            Operator::If { .. } => {
                self.labels.push(Label::Block { pending, pending_at_else: Some(self.pending) })
            }
            Operator::Loop { .. } => {
                self.set_pending(0);
                self.labels.push(Label::Loop);
                self.copy(operator)?;
                self.check();
                return Ok(());
            }
            Operator::Else => return self.begin_else(),
            Operator::End => self.prepare_end()?,
            Operator::BrIf { relative_depth } => self.prepare_branch(*relative_depth),
            Operator::Br { relative_depth } => {
                self.prepare_branch(*relative_depth);
                self.falls_through = false;
            }
            Operator::BrTable { targets } => {
                self.set_pending(0);
                let outermost = self.labels.len() as u32 - 1;
                if targets.default() == outermost || all(targets.targets())?.contains(&outermost) {
                    self.store_fuel();
                }
                self.falls_through = false;
            }
            Operator::Return => {
                self.store_fuel();
                self.falls_through = false;
            }
            Operator::Unreachable => {
                trap(&mut self.function.instructions(), TrapCause::Unreachable);
                self.falls_through = false;
                return Ok(());
            }
            Operator::MemoryGrow { .. } | Operator::TableGrow { .. } => {
                forget_owed(&mut self.function.instructions())
            }
            Operator::Call { .. } | Operator::CallIndirect { .. } => return self.call(operator),
            _ => {}
        }
        self.copy(operator)
    }

    fn copy(&mut self, operator: &Operator<'_>) -> Result {
        self.function.instruction(&self.instance.instruction(operator.clone())?);
        Ok(())
    }

    /// Changes the local so that this amount is pending.
    fn set_pending(&mut self, pending: i64) {
        let charge = self.pending - pending;
        if charge != 0 {
            let mut code = self.function.instructions();
            code.local_get(self.fuel_local).i64_const(charge).i64_sub().local_set(self.fuel_local);
        }
        self.pending = pending;
    }

    fn store_fuel(&mut self) {
        let mut code = self.function.instructions();
        code.local_get(self.fuel_local).i64_const(self.pending).i64_sub().global_set(global::FUEL);
    }

    fn load_fuel(&mut self) {
        self.function.instructions().global_get(global::FUEL).local_set(self.fuel_local);
        self.pending = 0;
    }

    fn check(&mut self) {
        self.set_pending(0);
        check_fuel(self.function.instructions().local_get(self.fuel_local), self.checks);
        self.checks += 1;
    }

    /// Makes the count right for arriving at a label. It also stays right if the branch is not taken.
    fn prepare_branch(&mut self, depth: u32) {
        let label = self.labels.len() - 1 - depth as usize;
        match &mut self.labels[label] {
            Label::Function => self.store_fuel(),
            Label::Loop => self.set_pending(0),
            Label::Block { pending, .. } => {
                let pending = *pending.get_or_insert(self.pending);
                self.set_pending(pending);
            }
        }
    }

    fn begin_else(&mut self) -> Result {
        if self.falls_through {
            self.prepare_branch(0);
        }
        let Some(Label::Block { pending_at_else, .. }) = self.labels.last_mut() else {
            return Err(unexpected("an `else` has no `if`"));
        };
        self.pending = pending_at_else.take().ok_or(unexpected("an `else` has no `if`"))?;
        self.falls_through = true;
        self.function.instructions().else_();
        Ok(())
    }

    fn prepare_end(&mut self) -> Result {
        if let Some(Label::Block { pending, pending_at_else: Some(at_else) }) = self.labels.last_mut() {
            // This `if` has no `else`. It needs one only if that path cannot set the amount.
            if *pending.get_or_insert(*at_else) != *at_else {
                self.begin_else()?;
            }
        }
        // The end of a loop joins no paths.
        if !matches!(self.labels.last(), Some(Label::Loop)) && self.falls_through {
            self.prepare_branch(0);
        }
        if let Some(Label::Block { pending, .. }) = self.labels.pop() {
            self.pending = pending.unwrap_or(0);
            self.falls_through = true;
        }
        Ok(())
    }

    /// Charges for the length on top of the stack, before the work is done. `previous` is the last instruction.
    fn charge_length(&mut self, previous: &Operator<'_>) {
        if let Operator::I32Const { value } = previous {
            self.pending += i64::from(value.cast_unsigned());
            if value.cast_unsigned() <= UNCHECKED_LENGTH_MAX {
                return;
            }
        } else {
            let mut code = self.function.instructions();
            code.local_tee(self.length_local).local_get(self.fuel_local);
            code.local_get(self.length_local).i64_extend_i32_u().i64_sub().local_set(self.fuel_local);
        }
        self.check();
    }

    fn call(&mut self, operator: &Operator<'_>) -> Result {
        let mut is_counted = true;
        let mut forwarder = None;
        if let Operator::Call { function_index } = *operator {
            // An import is always counted, because it can come back through `cabi_realloc` or another module.
            let defined = (function_index as usize).checked_sub(self.instance.imported_functions());
            is_counted = defined.is_none_or(|defined| !self.frames[defined].is_leaf);
            forwarder = self.forwarders.get(&self.instance.functions[function_index as usize]).copied();
        }
        let free_slots = global::FIRST_STACK + self.instance.position as u32;

        if is_counted {
            self.pending += i64::from(prices::STACK_PUSH);
            let code = &mut self.function.instructions();
            trap_if(code.global_get(free_slots).i32_const(self.slots).i32_lt_u(), TrapCause::StackOverflow);
            code.global_get(free_slots).i32_const(self.slots).i32_sub().global_set(free_slots);
        }
        match forwarder {
            Some(forwarder) => self.call_past(forwarder),
            None => {
                self.store_fuel();
                self.copy(operator)?;
                self.load_fuel();
            }
        }
        if is_counted {
            self.pending += i64::from(prices::STACK_POP);
            self.function
                .instructions()
                .global_get(free_slots)
                .i32_const(self.slots)
                .i32_add()
                .global_set(free_slots);
        }
        Ok(())
    }

    /// Calls a forwarder's target directly, for the same fuel as through the forwarder.
    fn call_past(&mut self, forwarder: Forwarder) {
        // It has an instruction for each parameter, one for the table index, and the call.
        let instructions = forwarder.parameters as i64 + 2;
        self.pending += i64::from(prices::FUNCTION_ENTRY + prices::STACK_PUSH) + instructions;
        self.store_fuel();
        self.function.instructions().call(forwarder.target);
        self.load_fuel();
        self.pending += i64::from(prices::STACK_POP);
    }
}
