//! Undoes a miscompilation of wide arithmetic by LLVM, up to version 22 (its issue 199910).
//!
//! A wide instruction has two results, and LLVM puts the upper one in a local. When one expression uses
//! both, it may emit the `local.get` for the upper one before the instruction, and so read whatever the
//! local held earlier. Products and sums of `Fx` then come out wrong, depending on the code around them.
//!
//! The mistake can be told for certain. LLVM's register allocator takes an operand to be read when its
//! instruction runs, so it never means a `local.get` to wait on the stack while that local is set.

use std::borrow::Cow;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, Function, Module};
use wasmparser::{
    FuncValidator, FunctionBody, Operator, Parser, ValType, ValidPayload, Validator, ValidatorResources,
    WasmFeatures,
};

use crate::Refusal;

/// Corrects a core module that LLVM made with wide arithmetic. One without the mistake is left as it is.
///
/// Use it only on LLVM's own output: in other code, the same instructions can be meant as they stand.
pub fn mend_llvm_output(module: &[u8]) -> Result<Cow<'_, [u8]>, Refusal> {
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let mut functions = Vec::new();
    for payload in Parser::new(0).parse_all(module) {
        if let ValidPayload::Func(function, body) = validator.payload(&payload?)? {
            functions.push(find_mistakes(function.into_validator(Default::default()), &body)?);
        }
    }
    if functions.iter().all(|function| function.patches.is_empty()) {
        return Ok(Cow::Borrowed(module));
    }
    let mut mended = Module::new();
    Mender(functions.into_iter()).parse_core_module(&mut mended, Parser::new(0), module).map_err(
        |error| {
            Refusal::new(format_args!("the module cannot be rewritten: {error}"), "report this to modstep")
        },
    )?;
    Ok(Cow::Owned(mended.finish()))
}

#[derive(Default)]
struct Mistakes {
    patches: Vec<Patch>,
    /// The types of the locals that the patches need, after the function's own.
    temporaries: Vec<ValType>,
}

/// Takes operands off the stack, and puts them back with the stale ones read anew.
struct Patch {
    /// The offset of the `local.set` that it follows.
    offset: usize,
    /// The local that has just been set.
    local: u32,
    /// From the top of the stack down: a temporary to keep the operand in, or `None` if it is stale.
    operands: Vec<Option<u32>>,
}

fn find_mistakes(
    mut validator: FuncValidator<ValidatorResources>,
    body: &FunctionBody<'_>,
) -> wasmparser::Result<Mistakes> {
    let mut mistakes = Mistakes::default();
    validator.read_locals(&mut body.get_binary_reader())?;
    // For each operand on the stack, the local that it was read from, if it was.
    let mut origins: Vec<Option<u32>> = Vec::new();
    let mut follows_wide = false;
    for operator in body.get_operators_reader()?.into_iter_with_offsets() {
        let (operator, offset) = operator?;
        let arity = operator.operator_arity(&validator.visitor(offset));
        validator.op(offset, &operator)?;
        let height = validator.operand_stack_height();
        origins.truncate(arity.map_or(0, |(_, results)| height.saturating_sub(results)) as usize);
        origins.resize(height as usize, None);
        match operator {
            Operator::LocalGet { local_index } => origins[height as usize - 1] = Some(local_index),
            Operator::LocalSet { local_index } if follows_wide => {
                let in_block = validator.get_control_frame(0).map_or(0, |frame| frame.height);
                mistakes.note(&validator, &origins[in_block..], local_index, offset);
            }
            _ => {}
        }
        follows_wide = matches!(
            operator,
            Operator::I64Add128 | Operator::I64Sub128 | Operator::I64MulWideS | Operator::I64MulWideU
        );
    }
    Ok(mistakes)
}

impl Mistakes {
    fn note(
        &mut self,
        validator: &FuncValidator<ValidatorResources>,
        origins: &[Option<u32>],
        local: u32,
        offset: usize,
    ) {
        let Some(deepest) = origins.iter().position(|&origin| origin == Some(local)) else { return };
        let operands = origins[deepest..].iter().rev().enumerate().map(|(depth, &origin)| {
            (origin != Some(local)).then(|| {
                // Only code that cannot be reached has operands of no type, and those fit any.
                self.temporaries.push(validator.get_operand_type(depth).flatten().unwrap_or(ValType::I64));
                validator.len_locals() + self.temporaries.len() as u32 - 1
            })
        });
        let operands = operands.collect();
        self.patches.push(Patch { offset, local, operands });
    }
}

/// Has the mistakes of each function in turn.
struct Mender(std::vec::IntoIter<Mistakes>);

impl Reencode for Mender {
    type Error = Infallible;

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: FunctionBody<'_>,
    ) -> Result<(), reencode::Error> {
        let Mistakes { patches, temporaries } = self.0.next().unwrap_or_default();
        let mut locals = Vec::new();
        for local in
            body.get_locals_reader()?.into_iter().chain(temporaries.into_iter().map(|ty| Ok((1, ty))))
        {
            let (count, ty) = local?;
            locals.push((count, self.val_type(ty)?));
        }
        let (mut function, mut patches) = (Function::new(locals), patches.into_iter().peekable());
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            function.instruction(&self.instruction(operator)?);
            let Some(Patch { local, operands, .. }) = patches.next_if(|patch| patch.offset == offset) else {
                continue;
            };
            let mut patch = function.instructions();
            for operand in &operands {
                match operand {
                    Some(temporary) => patch.local_set(*temporary),
                    None => patch.drop(),
                };
            }
            for operand in operands.iter().rev() {
                patch.local_get(operand.unwrap_or(local));
            }
        }
        code.function(&function);
        Ok(())
    }
}
