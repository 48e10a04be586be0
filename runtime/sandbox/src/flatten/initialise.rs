//! The function that makes an instance fresh, and the exports that call it.
//!
//! It does what instantiating the component's modules would do, in the same order. It overwrites every global and
//! table that a run can change, so it also resets an instance that was used. The host has zeroed the memory.

use wasm_encoder::{BlockType, Function, HeapType, InstructionSink, ValType};
use wasmparser::{ConstExpr, DataKind, ElementItems, ElementKind, Operator};

use super::analysis::Analysis;
use super::instance::{Instance, Result, global};
use super::snippets::{call_without_imports, check_fuel, forget_owed};
use super::wiring::{Lifted, Wiring};
use crate::abi::{GUEST_MEMORY, TAKE_DESCRIPTION, TrapCause};
use crate::limits::STACK_SLOTS;
use crate::prices;

/// `() -> ()`
pub(super) fn initialiser(wiring: &Wiring<'_>, analysis: &Analysis) -> Result<Function> {
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    code.i32_const(TrapCause::FuelCheck as i32).global_set(global::TRAP_CAUSE);
    code.i32_const(0).global_set(global::IMPORTS_FORBIDDEN);
    for free_slots in global::FIRST_STACK..global::COUNT {
        code.i32_const(STACK_SLOTS as i32).global_set(free_slots);
    }
    for (number, instance) in wiring.instances.iter().enumerate() {
        let code = &mut function.instructions();
        code.global_get(global::FUEL).i64_const(price(instance)? as i64).i64_sub().global_set(global::FUEL);
        check_fuel(code.global_get(global::FUEL), number);

        for (_, global) in instance.own_globals().filter(|(declared, _)| declared.ty.mutable) {
            function.instruction(&global.initial.instruction()).instructions().global_set(global.index);
        }
        let code = &mut function.instructions();
        if !analysis.has_constant_tables {
            fill_tables(code, instance)?;
        }
        copy_data(code, instance)?;
        if let Some(start) = instance.module.start {
            code.call(instance.functions[start as usize]);
        }
    }
    function.instructions().end();
    Ok(function)
}

fn fill_tables(code: &mut InstructionSink<'_>, instance: &Instance<'_>) -> Result {
    for &table in &instance.tables[instance.imported_tables()..] {
        code.i32_const(0).ref_null(HeapType::FUNC).table_size(table).table_fill(table);
    }
    for (index, segment) in (instance.first_element..).zip(&instance.module.elements) {
        if let Some((table, offset)) = instance.destination(segment)? {
            let length = length(&segment.items) as i32;
            code.i32_const(offset.cast_signed()).i32_const(0).i32_const(length).table_init(table, index);
        }
    }
    Ok(())
}

fn copy_data(code: &mut InstructionSink<'_>, instance: &Instance<'_>) -> Result {
    for (index, segment) in (instance.first_data..).zip(&instance.module.data) {
        if let DataKind::Active { offset_expr, .. } = &segment.kind {
            code.i32_const(instance.offset(offset_expr)?.cast_signed()).i32_const(0);
            code.i32_const(segment.data.len() as i32).memory_init(GUEST_MEMORY, index);
        }
    }
    Ok(())
}

fn length(items: &ElementItems<'_>) -> u64 {
    match items {
        ElementItems::Functions(functions) => functions.count().into(),
        ElementItems::Expressions(_, expressions) => expressions.count().into(),
    }
}

/// Whether an expression is a plain number, and not a reference or the value of a global.
fn is_literal(expression: &ConstExpr<'_>) -> Result<bool> {
    let operator = expression.get_operators_reader().read()?;
    Ok(matches!(operator, Operator::I32Const { .. } | Operator::I64Const { .. } | Operator::V128Const { .. }))
}

/// The fuel for one module of a fresh instance, up to the first instruction of its start function.
fn price(instance: &Instance<'_>) -> Result<u64> {
    let module = &instance.module;
    let pages: u64 = module.memories.iter().map(|memory| memory.initial).sum();
    let table_elements: u64 = module.tables.iter().map(|table| table.initial).sum();
    Ok(pages * prices::PAGE + table_elements * prices::TABLE_ELEMENT + start_up_price(instance)?)
}

/// What wasmtime charges for its own start-up code, which the metering rules were made with.
///
/// That is one for each expression, byte and element that it cannot prepare while compiling, and one if there is any.
/// It charges the sum so far only at a long element segment, a data segment or a start function. The rest is free.
fn start_up_price(instance: &Instance<'_>) -> Result<u64> {
    const SHORT_SEGMENT_MAX: u64 = 128;
    let module = &instance.module;
    let expressions = |items: &ElementItems<'_>| match items {
        ElementItems::Functions(_) => None,
        ElementItems::Expressions(..) => Some(length(items)),
    };
    let mut work = 0;
    let mut charged = 0;

    for global in &module.globals {
        work += u64::from(!is_literal(&global.init_expr)?);
    }
    let mut has_passive_elements = false;
    for segment in module.elements.iter().filter(|segment| matches!(segment.kind, ElementKind::Passive)) {
        has_passive_elements = true;
        work += expressions(&segment.items).unwrap_or(0);
    }
    // The first active segments are prepared, up to one that is not a plain list for one of the module's own tables.
    let mut is_prepared = true;
    for segment in &module.elements {
        let ElementKind::Active { table_index, offset_expr } = &segment.kind else { continue };
        let is_own_table = table_index.unwrap_or(0) as usize >= instance.imported_tables();
        is_prepared &= is_own_table && is_literal(offset_expr)? && expressions(&segment.items).is_none();
        if !is_prepared {
            work += 1 + length(&segment.items);
            if length(&segment.items) > SHORT_SEGMENT_MAX {
                charged = work;
            }
            work += expressions(&segment.items).unwrap_or(0);
        }
    }
    for segment in module.data.iter().filter(|segment| matches!(segment.kind, DataKind::Active { .. })) {
        work += 1 + segment.data.len() as u64;
        charged = work;
    }
    if module.start.is_some() {
        work += 1;
        charged = work;
    }
    Ok(charged + u64::from(work > 0 || has_passive_elements))
}

/// The body of [`RUN_EXPORT`](crate::abi::RUN_EXPORT).
pub(super) fn run_export(run: Lifted, initialiser: u32) -> Function {
    let [fuel, is_fresh, system] = [0, 1, 2];
    let mut function = Function::new([]);
    let code = &mut function.instructions();
    code.local_get(fuel).global_set(global::FUEL);
    forget_owed(code);
    code.local_get(is_fresh).if_(BlockType::Empty).call(initialiser).end();
    code.local_get(system).call(run.function);
    if let Some(post_return) = run.options.post_return {
        call_without_imports(code, post_return);
    }
    code.global_get(global::FUEL).end();
    function
}

/// The body of [`DESCRIBE_EXPORT`](crate::abi::DESCRIBE_EXPORT).
pub(super) fn describe_export(describe: Lifted, initialiser: u32) -> Function {
    let [fuel, result] = [0, 1];
    let mut function = Function::new([(1, ValType::I32)]);
    let code = &mut function.instructions();
    code.local_get(fuel).global_set(global::FUEL).call(initialiser);
    code.call(describe.function).local_tee(result);
    code.i32_const(describe.options.encoding as i32).call(TAKE_DESCRIPTION);
    if let Some(post_return) = describe.options.post_return {
        call_without_imports(code.local_get(result), post_return);
    }
    code.global_get(global::FUEL).end();
    function
}
