//! Replaces the calls of the multiplication routine in one function.
//!
//! The routine stores its product in memory. Where a load must find that product, it takes the value from a local
//! instead. The replacement stores the product too, unless nothing else can read it.

use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{Encode, Function, InstructionSink, MemArg, ValType};
use wasmparser::{FuncValidator, FunctionBody, Operator, ValidatorResources};

use super::frame::FrameUses;
use super::values::{Operand, Value, Values};

/// How many products are remembered at a time.
const PRODUCTS_MAX: u32 = 8;
/// The locals that are added, counted from the first: an `i32`, four halves of factors, and then two halves of
/// each product.
const ADDRESS: u32 = 0;
const FACTORS: [u32; 4] = [1, 2, 3, 4];
const FIRST_PRODUCT: u32 = 5;

/// A product that is still in memory at this address, and also in two locals.
struct Product {
    base: u32,
    offset: u64,
    low_local: u32,
    /// The position of the call that made it.
    position: usize,
}

/// A replaced call, which has left its address on the stack and its product in two locals.
struct PendingStore {
    position: usize,
    address: Operand,
    low_local: u32,
}

#[derive(Default)]
struct Lowering {
    values: Values,
    /// The new code for each of the original instructions so far.
    code: Vec<Vec<u8>>,
    first_added_local: u32,
    added_locals: u32,
    products: Vec<Product>,
    stores: Vec<PendingStore>,
    frame: FrameUses,
}

pub(super) fn lower<R: Reencode>(
    rewriter: &mut R,
    import: u32,
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
) -> Result<Function, Error<R::Error>> {
    validator.read_locals(&mut body.get_binary_reader())?;
    let mut lowering = Lowering { first_added_local: validator.len_locals(), ..Lowering::default() };
    let (operators, offsets): (Vec<_>, Vec<_>) =
        body.get_operators_reader()?.into_iter_with_offsets().collect::<Result<_, _>>()?;
    for (position, (operator, offset)) in operators.iter().zip(offsets).enumerate() {
        // Code that cannot be reached may pop operands that nothing pushed.
        let is_reachable = validator.get_control_frame(0).is_some_and(|frame| !frame.unreachable);
        let arity = operator.operator_arity(&validator.visitor(offset));
        validator.op(offset, operator)?;

        // An instruction of unknown arity may take any operand.
        let stack = &lowering.values.stack;
        let taken = arity.map_or(stack.len(), |(operands, _)| operands as usize);
        let mut operands = stack[stack.len().saturating_sub(taken)..].to_vec();

        let mut code = Vec::new();
        let mut sink = InstructionSink::new(&mut code);
        if matches!(operator, Operator::Call { function_index } if *function_index == import) {
            if is_reachable {
                lowering.multiply(&mut sink);
                operands.clear();
            } else {
                sink.unreachable();
            }
        } else if let Some(local) = lowering.loaded_half(operator).filter(|_| is_reachable) {
            lowering.discard_top(&mut sink);
            sink.local_get(local);
            operands.clear();
        } else {
            if let Operator::End | Operator::Else = operator {
                // Only a product from before the block is there on every path.
                let start = lowering.values.innermost_block();
                lowering.products.retain(|product| product.position < start);
            } else if !keeps_products(operator) {
                lowering.products.clear();
            }
            rewriter.instruction(operator.clone())?.encode(&mut code);
        }
        lowering.code.push(code);

        let height = validator.operand_stack_height() as usize;
        let results = arity.map_or(height, |(_, results)| results as usize);
        lowering.values.apply(&operators, position, height, results);
        let result = lowering.values.stack.last().map(|top| top.value);
        lowering.frame.note(operator, &operands, result);
    }
    lowering.store_products();

    let mut locals = Vec::new();
    for local in body.get_locals_reader()? {
        let (count, ty) = local?;
        locals.push((count, rewriter.val_type(ty)?));
    }
    if lowering.added_locals > 0 {
        locals.extend([(1, ValType::I32), (lowering.added_locals - 1, ValType::I64)]);
    }
    let mut function = Function::new(locals);
    function.raw(lowering.code.concat());
    Ok(function)
}

impl Lowering {
    /// Emits the replacement of a call, whose five arguments are on the stack.
    fn multiply(&mut self, sink: &mut InstructionSink<'_>) {
        let arguments =
            self.values.stack.last_chunk::<5>().expect("the validator has checked the call").clone();
        let [address, left_low, left_high, right_low, right_high] = &arguments;
        let factors = FACTORS.map(|local| self.first_added_local + local);
        let low = self.remember_product(address.value);
        let high = low + 1;

        let is_signed = left_high.value.extends_sign_of(left_low.value)
            && right_high.value.extends_sign_of(right_low.value);
        let is_unsigned = left_high.value == Value::Constant(0) && right_high.value == Value::Constant(0);
        if is_signed || is_unsigned {
            self.discard_top(sink);
            if !self.delete(left_high) {
                sink.local_set(factors[2]).drop().local_get(factors[2]);
            }
            if is_signed {
                sink.i64_mul_wide_s();
            } else {
                sink.i64_mul_wide_u();
            }
        } else {
            let [left_low, left_high, right_low, right_high] = factors;
            sink.local_set(right_high).local_set(right_low).local_set(left_high);
            sink.local_tee(left_low).local_get(right_low).i64_mul_wide_u();
            sink.local_get(left_low).local_get(right_high).i64_mul().i64_add();
            sink.local_get(left_high).local_get(right_low).i64_mul().i64_add();
        }

        sink.local_set(high).local_set(low);
        self.stores.push(PendingStore {
            position: self.code.len(),
            address: address.clone(),
            low_local: low,
        });
    }

    /// Completes the replaced calls, now that all uses of the frame are known.
    fn store_products(&mut self) {
        for value in std::mem::take(&mut self.values.escaped) {
            self.frame.escape(value);
        }
        for PendingStore { position, address, low_local } in std::mem::take(&mut self.stores) {
            let offset = address.value.frame_offset();
            let is_unread = offset.is_some_and(|offset| self.frame.is_unread(offset..offset + 16));
            if is_unread && self.delete(&address) {
                continue;
            }
            let mut sink = InstructionSink::new(&mut self.code[position]);
            if is_unread {
                sink.drop();
                continue;
            }
            let address = self.first_added_local + ADDRESS;
            let at = |offset| MemArg { offset, align: 3, memory_index: 0 };
            sink.local_tee(address).local_get(low_local).i64_store(at(0));
            sink.local_get(address).local_get(low_local + 1).i64_store(at(8));
        }
    }

    /// Chooses the two locals for a product that is stored at `address`, and gives the first.
    fn remember_product(&mut self, address: Value) -> u32 {
        let address = address.address(0);
        self.products.retain(|product| {
            address
                .is_some_and(|(base, offset)| base == product.base && offset.abs_diff(product.offset) >= 16)
        });
        if self.products.len() == PRODUCTS_MAX as usize {
            self.products.remove(0);
        }
        let mut low_local = self.first_added_local + FIRST_PRODUCT;
        while self.products.iter().any(|product| product.low_local == low_local) {
            low_local += 2;
        }
        self.added_locals = self.added_locals.max(low_local + 2 - self.first_added_local);
        if let Some((base, offset)) = address {
            self.products.push(Product { base, offset, low_local, position: self.code.len() });
        }
        low_local
    }

    /// The local that holds what this instruction loads, if it loads half of a remembered product.
    fn loaded_half(&self, operator: &Operator<'_>) -> Option<u32> {
        let Operator::I64Load { memarg } = operator else { return None };
        let (base, offset) = self.values.stack.last()?.value.address(memarg.offset)?;
        let mut products = self.products.iter().filter(|product| product.base == base && memarg.memory == 0);
        products.find_map(|product| match offset.checked_sub(product.offset)? {
            0 => Some(product.low_local),
            8 => Some(product.low_local + 1),
            _ => None,
        })
    }

    /// Takes the top operand off the stack, at no cost if its instructions can be deleted.
    fn discard_top(&mut self, sink: &mut InstructionSink<'_>) {
        let top = self.values.stack.last().cloned();
        if !top.is_some_and(|top| self.delete(&top)) {
            sink.drop();
        }
    }

    /// Deletes the instructions that push an operand, if that is all that they do.
    fn delete(&mut self, operand: &Operand) -> bool {
        let Some(positions) = operand.code.clone() else { return false };
        self.code[positions].fill(Vec::new());
        true
    }
}

/// Whether an instruction is known neither to write to memory nor to join paths.
#[rustfmt::skip]
fn keeps_products(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(
        operator,
        LocalGet { .. } | LocalSet { .. } | LocalTee { .. } | GlobalGet { .. } | Select | Drop
        | Block { .. } | If { .. } | Br { .. } | BrIf { .. } | Return | Unreachable
        | I32Const { .. } | I64Const { .. } | I32Load { .. } | I64Load { .. }
        | I32Add | I32Sub | I32Mul | I32And | I32Or | I32Xor | I32Shl | I32ShrS | I32ShrU
        | I64Add | I64Sub | I64Mul | I64And | I64Or | I64Xor | I64Shl | I64ShrS | I64ShrU | I64Clz
        | I32Eqz | I32Eq | I32Ne | I32LtS | I32LtU | I32GtS | I32GtU | I32LeS | I32LeU | I32GeS | I32GeU
        | I64Eqz | I64Eq | I64Ne | I64LtS | I64LtU | I64GtS | I64GtU | I64LeS | I64LeU | I64GeS | I64GeU
        | I32WrapI64 | I64ExtendI32U | I64ExtendI32S | I64Extend32S
    )
}
