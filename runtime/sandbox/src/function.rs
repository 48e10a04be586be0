//! Validates one function, and measures what it asks of the compiler and of the stack.

use wasmparser::{
    BinaryReaderError, FrameKind, FuncValidator, FunctionBody, Operator, ValType, ValidatorResources,
};

use crate::limits::{self, Limit};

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
    locals: u64,
    operands_max: u64,
    instructions: u64,
    calls: u64,
    /// Edges of the compiler's control-flow graph, roughly.
    branches: u64,
    loops: u64,
    loop_depth_max: u64,
}

impl Measure {
    pub fn of(
        validator: &mut FuncValidator<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<Self, BinaryReaderError> {
        let mut reader = body.get_binary_reader();
        validator.read_locals(&mut reader)?;
        let mut measure = Self { locals: validator.len_locals().into(), ..Self::default() };
        let mut operators = wasmparser::OperatorsReader::new(reader);
        let mut loop_depth = 0;
        while !operators.eof() && measure.operands_max <= limits::OPERANDS.max {
            let (operator, offset) = operators.read_with_offset()?;
            let in_loop = validator.get_control_frame(0).is_some_and(|frame| frame.kind == FrameKind::Loop);
            validator.op(offset, &operator)?;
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
            measure.instructions += 1;
            measure.branches += branches(&operator);
            measure.operands_max = measure.operands_max.max(validator.operand_stack_height().into());
            measure.float = measure.float.or_else(|| float_name(&operator));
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
            (limits::LOOPS, self.loops),
            (limits::BRANCHES, self.branches),
            (limits::BRANCHES_BY_VALUES, self.branches * self.values()),
        ]
        .into_iter()
        .find(|(limit, amount)| *amount > limit.max)
    }

    /// An estimate of the compiler's time, with the terms that grow faster than the function does.
    pub fn work(&self) -> u64 {
        100 + self.instructions
            + self.branches * (20 + self.values() / 4 + self.branches / 256 + self.loops / 8)
    }

    /// The optimiser can keep more values alive than locals and operands hold, so instructions count too.
    pub fn frame(&self) -> Frame {
        let slots = 8 + self.values() + self.instructions / 4;
        Frame { slots: u32::try_from(slots).unwrap_or(u32::MAX), is_leaf: self.calls == 0 }
    }

    fn values(&self) -> u64 {
        self.locals + self.operands_max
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

/// Whether an instruction's name mentions a float type, as that of every float instruction does.
const fn mentions_float(name: &str) -> bool {
    let mut rest = name.as_bytes();
    while let [_, tail @ ..] = rest {
        if let [b'F', b'3', b'2', ..] | [b'F', b'6', b'4', ..] = rest {
            return true;
        }
        rest = tail;
    }
    false
}

macro_rules! define_float_name {
    ($(@$proposal:ident $op:ident $({ $($field:tt)* })? => $visit:ident ($($arity:tt)*))*) => {
        fn float_name(operator: &Operator<'_>) -> Option<&'static str> {
            match operator {
                $(Operator::$op { .. } => const {
                    if mentions_float(stringify!($op)) { Some(stringify!($op)) } else { None }
                },)*
                _ => None,
            }
        }
    };
}
wasmparser::for_each_operator!(define_float_name);
