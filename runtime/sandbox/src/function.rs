//! Validates one function, and measures what it asks of the compiler and of the stack.

use wasmparser::{
    BinaryReaderError, BlockType, CompositeInnerType, FrameKind, FuncValidator, FunctionBody, Operator,
    ValType, ValidatorResources, WasmModuleResources,
};

use crate::instruction::{Kind, kind};
use crate::limits::{self, Limit};
use crate::pins::{Flow, Pin};

/// What the stack counter needs to know about a function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// Its weight on the logical stack.
    pub slots: u32,
    /// Whether it calls nothing, and so is always the top of the stack.
    pub is_leaf: bool,
}

#[derive(Default)]
pub(crate) struct Measure {
    /// The first instruction or local that is a float.
    pub float: Option<&'static str>,
    /// Its parameters and results, which a trampoline copies if the host can call it.
    signature_values: u64,
    locals: u64,
    operands_max: u64,
    instructions: u64,
    slow_instructions: u64,
    calls: u64,
    /// Edges of the compiler's control-flow graph, roughly.
    branches: u64,
    loops: u64,
    loop_depth_max: u64,
    block_depth_max: u64,
    /// The parameters and results of all blocks, each of which is a variable to the compiler.
    block_values: u64,
    flow: Flow,
}

impl Measure {
    pub fn of(
        validator: &mut FuncValidator<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<Self, BinaryReaderError> {
        let mut reader = body.get_binary_reader();
        validator.read_locals(&mut reader)?;
        let mut measure = Self { locals: validator.len_locals().into(), ..Self::default() };
        if let Some(ty) = validator.resources().type_index_of_function(validator.index()) {
            measure.signature_values = block_values(validator.resources(), BlockType::FuncType(ty));
        }
        let mut operators = wasmparser::OperatorsReader::new(reader);
        let mut loop_depth = 0;
        while !operators.eof() && measure.operands_max <= limits::OPERANDS.max {
            let (operator, offset) = operators.read_with_offset()?;
            let in_loop = validator.get_control_frame(0).is_some_and(|frame| frame.kind == FrameKind::Loop);
            let results = operator.operator_arity(&*validator).map_or(0, |(_, results)| results);
            validator.op(offset, &operator)?;
            measure.flow.add(&operator, results as usize, validator);
            match operator {
                Operator::Loop { .. } => {
                    measure.loops += 1;
                    loop_depth += 1;
                    measure.loop_depth_max = measure.loop_depth_max.max(loop_depth);
                }
                Operator::End if in_loop => loop_depth -= 1,
                Operator::Call { .. } | Operator::CallIndirect { .. } => measure.calls += 1,
                _ => {}
            }
            if let Operator::Block { blockty } | Operator::Loop { blockty } | Operator::If { blockty } =
                operator
            {
                measure.block_values += block_values(validator.resources(), blockty);
                measure.block_depth_max =
                    measure.block_depth_max.max(validator.control_stack_height().into());
            }
            let Kind { float, is_slow, .. } = kind(&operator);
            measure.instructions += 1;
            measure.slow_instructions += u64::from(is_slow);
            measure.branches += branches(&operator);
            measure.operands_max = measure.operands_max.max(validator.operand_stack_height().into());
            measure.float = measure.float.or(float);
        }
        if measure.exceeded().is_none() {
            operators.finish()?;
            let mut locals = (0..validator.len_locals()).filter_map(|local| validator.get_local_type(local));
            if measure.float.is_none() && locals.any(|ty| matches!(ty, ValType::F32 | ValType::F64)) {
                measure.float = Some("a variable");
            }
        }
        Ok(measure)
    }

    /// The first limit that the function passes, and its amount.
    pub fn exceeded(&self) -> Option<(Limit, u64)> {
        [
            (limits::LOCALS, self.locals),
            (limits::OPERANDS, self.operands_max),
            (limits::LOOP_DEPTH, self.loop_depth_max),
            (limits::BLOCK_DEPTH, self.block_depth_max),
            (limits::LOOPS, self.loops),
            (limits::BRANCHES, self.branches),
            (limits::BRANCHES_BY_VARIABLES, self.branches * self.variables()),
        ]
        .into_iter()
        .find(|(limit, amount)| *amount > limit.max)
    }

    /// An estimate of the compiler's time, with the terms that grow faster than the function does.
    /// The `compile` benchmark shows what a unit stands for.
    pub fn work(&self) -> u64 {
        let Self { instructions, slow_instructions, branches, loops, .. } = *self;
        let straight = instructions * (128 + self.values()) / 64 + 12 * slow_instructions;
        let branching = branches * (20 + self.variables() / 2 + branches / 32 + loops / 8);
        100 + 20 * self.signature_values + straight + branching
    }

    /// The optimiser can keep more values alive than locals and operands hold, so instructions count too.
    pub fn frame(&self) -> Frame {
        let slots = 8 + self.values() + self.instructions / 4;
        Frame { slots: u32::try_from(slots).unwrap_or(u32::MAX), is_leaf: self.calls == 0 }
    }

    pub fn pins(&self) -> Vec<Pin> {
        self.flow.pins(self.locals as usize)
    }

    fn values(&self) -> u64 {
        self.locals + self.operands_max
    }

    /// The compiler keeps a table of these by branches. A block's values cost memory, but little time.
    fn variables(&self) -> u64 {
        self.values() + self.block_values / 16
    }
}

fn block_values(resources: &ValidatorResources, ty: BlockType) -> u64 {
    match ty {
        BlockType::Empty => 0,
        BlockType::Type(_) => 1,
        BlockType::FuncType(index) => match resources.sub_type_at(index).map(|ty| &ty.composite_type.inner) {
            Some(CompositeInnerType::Func(ty)) => (ty.params().len() + ty.results().len()) as u64,
            _ => 0,
        },
    }
}

/// How many edges an instruction adds, counting fuel checks and the stack counter.
fn branches(operator: &Operator<'_>) -> u64 {
    use Operator::*;
    match operator {
        Block { .. } | If { .. } | Else | Br { .. } | BrIf { .. } | Return => 1,
        BrTable { targets } => 1 + u64::from(targets.len()),
        Call { .. } | Loop { .. } | TableGet { .. } | RefFunc { .. } => 2,
        MemoryCopy { .. } | MemoryFill { .. } | MemoryInit { .. } | MemoryGrow { .. } => 2,
        CallIndirect { .. } => 4,
        TableCopy { .. } | TableFill { .. } | TableInit { .. } | TableGrow { .. } => 8,
        _ => 0,
    }
}
