//! One core module of a component, and where its items are in the flattened module.

use wasm_encoder::Instruction;
use wasm_encoder::reencode::{self, Reencode};
use wasmparser::{ConstExpr, DataKind, Element, ElementItems, ElementKind, Operator};

use super::core_module::CoreModule;
use crate::limits;

pub(super) type Error = reencode::Error<&'static str>;
pub(super) type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The error for something that validation should have refused.
pub(super) fn unexpected(what: &'static str) -> Error {
    Error::UserError(what)
}

/// The globals that flattening adds. They come before those of the mod.
pub(super) mod global {
    /// The fuel that is left. It is up to date only at calls and returns.
    pub const FUEL: u32 = 0;
    pub const TRAP_CAUSE: u32 = 1;
    /// Nonzero while `cabi_realloc` or a post-return function runs.
    pub const IMPORTS_FORBIDDEN: u32 = 2;
    /// The price of the last import, if that was a `get` of a copied column and nothing has grown since. Otherwise zero.
    pub const OWED: u32 = 3;
    /// The free slots of the first module's logical stack. Those of the other modules follow.
    pub const FIRST_STACK: u32 = 4;
    pub const COUNT: u32 = FIRST_STACK + super::limits::MODULES.max as u32;
}

/// The first data segment and the first element segment are empty. An instruction that names an active segment
/// gets this one instead, because WebAssembly drops active segments before any code runs.
pub(super) const EMPTY_SEGMENT: u32 = 0;

/// The value of a constant expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constant {
    I32(i32),
    I64(i64),
    V128(i128),
    Function(Option<u32>),
}

impl Constant {
    pub fn instruction(self) -> Instruction<'static> {
        match self {
            Self::I32(value) => Instruction::I32Const(value),
            Self::I64(value) => Instruction::I64Const(value),
            Self::V128(value) => Instruction::V128Const(value),
            Self::Function(Some(function)) => Instruction::RefFunc(function),
            Self::Function(None) => Instruction::RefNull(wasm_encoder::HeapType::FUNC),
        }
    }

    pub fn expression(self) -> wasm_encoder::ConstExpr {
        wasm_encoder::ConstExpr::extended([self.instruction()])
    }
}

/// A global of the flattened module.
#[derive(Clone, Copy)]
pub(super) struct Global {
    pub index: u32,
    pub initial: Constant,
}

pub(super) struct Instance<'a> {
    pub module: CoreModule<'a>,
    /// The module's position in the component.
    pub position: usize,
    /// For each index of the module, imports included, the item of the flattened module.
    pub functions: Vec<u32>,
    pub tables: Vec<u32>,
    pub globals: Vec<Global>,
    /// The indices in the flattened module of the module's first type and segments.
    pub first_type: u32,
    pub first_element: u32,
    pub first_data: u32,
}

impl Instance<'_> {
    pub fn imported_functions(&self) -> usize {
        self.functions.len() - self.module.bodies.len()
    }

    pub fn imported_tables(&self) -> usize {
        self.tables.len() - self.module.tables.len()
    }

    pub fn own_globals(&self) -> impl Iterator<Item = (&wasmparser::Global<'_>, &Global)> {
        self.module.globals.iter().zip(&self.globals[self.globals.len() - self.module.globals.len()..])
    }

    /// An expression can only read an immutable global, so its value is known here.
    pub fn evaluate(&self, expression: &ConstExpr<'_>) -> Result<Constant> {
        Ok(match expression.get_operators_reader().read()? {
            Operator::I32Const { value } => Constant::I32(value),
            Operator::I64Const { value } => Constant::I64(value),
            Operator::V128Const { value } => Constant::V128(value.i128()),
            Operator::RefNull { .. } => Constant::Function(None),
            Operator::RefFunc { function_index } => {
                Constant::Function(Some(self.functions[function_index as usize]))
            }
            Operator::GlobalGet { global_index } => self.globals[global_index as usize].initial,
            _ => return Err(unexpected("a constant expression is not a single constant")),
        })
    }

    pub fn offset(&self, expression: &ConstExpr<'_>) -> Result<u32> {
        match self.evaluate(expression)? {
            Constant::I32(offset) => Ok(offset.cast_unsigned()),
            _ => Err(unexpected("a segment's offset is not an i32")),
        }
    }

    /// The functions of an element segment.
    pub fn items(&self, segment: &Element<'_>) -> Result<Vec<Option<u32>>> {
        match segment.items.clone() {
            ElementItems::Functions(functions) => {
                functions.into_iter().map(|function| Ok(Some(self.functions[function? as usize]))).collect()
            }
            ElementItems::Expressions(_, expressions) => {
                let function = |expression: wasmparser::Result<_>| match self.evaluate(&expression?)? {
                    Constant::Function(function) => Ok(function),
                    _ => Err(unexpected("an element is not a function")),
                };
                expressions.into_iter().map(function).collect()
            }
        }
    }

    /// The flattened module's table and the offset in it, if the segment is active.
    pub fn destination(&self, segment: &Element<'_>) -> Result<Option<(u32, u32)>> {
        let ElementKind::Active { table_index, offset_expr } = &segment.kind else { return Ok(None) };
        Ok(Some((self.tables[table_index.unwrap_or(0) as usize], self.offset(offset_expr)?)))
    }
}

/// Translates the indices in the module's instructions. The memory's index is zero in both.
impl Reencode for &Instance<'_> {
    type Error = &'static str;

    fn function_index(&mut self, function: u32) -> Result<u32> {
        Ok(self.functions[function as usize])
    }

    fn table_index(&mut self, table: u32) -> Result<u32> {
        Ok(self.tables[table as usize])
    }

    fn global_index(&mut self, global: u32) -> Result<u32> {
        Ok(self.globals[global as usize].index)
    }

    fn type_index(&mut self, ty: u32) -> Result<u32> {
        Ok(self.first_type + ty)
    }

    fn element_index(&mut self, segment: u32) -> Result<u32> {
        let is_passive = matches!(self.module.elements[segment as usize].kind, ElementKind::Passive);
        Ok(if is_passive { self.first_element + segment } else { EMPTY_SEGMENT })
    }

    fn data_index(&mut self, segment: u32) -> Result<u32> {
        let is_passive = matches!(self.module.data[segment as usize].kind, DataKind::Passive);
        Ok(if is_passive { self.first_data + segment } else { EMPTY_SEGMENT })
    }
}
