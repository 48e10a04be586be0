//! Rewrites a valid component: drops its custom sections, and gives each module a logical stack.
//!
//! Wasmtime limits the stack in native bytes, so runaway recursion would end at a depth that depends
//! on the CPU. Here a global counts slots instead. A function takes its frame's slots from it for the
//! length of each call that it makes, and traps if there are too few. A call to a leaf is left alone,
//! as it adds one bounded frame at most.
//!
//! Whatever is added goes at the end of its index space. So no index changes, and the original, which
//! was validated without the counter, cannot name it.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, ReencodeComponent, utils};
use wasm_encoder::{
    BlockType, CodeSection, Component, ConstExpr, Function, FunctionSection, GlobalSection, GlobalType,
    Module, ModuleSection, NameMap, NameSection, SectionId, TypeSection, ValType,
};
use wasmparser::{CustomSectionReader, FunctionBody, Operator, Parser};

use crate::Refusal;
use crate::validate::ModuleSurvey;

/// The size of each module's logical stack. A slot stands for 16 native bytes, the largest value.
pub(crate) const STACK_SLOTS: u32 = 1 << 17;

/// The name of the function that traps when the logical stack is full. No other function has a name,
/// and each module is named by its position.
pub(crate) const OVERFLOW: &str = "stack overflow";

type Result<T = (), E = reencode::Error<Infallible>> = std::result::Result<T, E>;

/// The component without its custom sections.
pub(crate) fn strip(component: &[u8]) -> Result<Vec<u8>, Refusal> {
    Rewriter { modules: &[], position: 0 }.rewrite(component)
}

/// The component as it is compiled. `modules` is from its survey.
pub(crate) fn instrument(component: &[u8], modules: &[ModuleSurvey]) -> Result<Vec<u8>, Refusal> {
    Rewriter { modules, position: 0 }.rewrite(component)
}

struct Rewriter<'a> {
    modules: &'a [ModuleSurvey],
    position: usize,
}

impl Rewriter<'_> {
    fn rewrite(mut self, bytes: &[u8]) -> Result<Vec<u8>, Refusal> {
        let mut component = Component::new();
        match self.parse_component(&mut component, Parser::new(0), bytes) {
            Ok(()) => Ok(component.finish()),
            Err(error) => Err(Refusal::new(
                format_args!("the component cannot be rewritten: {error}"),
                "build the mod again",
            )),
        }
    }
}

impl Reencode for Rewriter<'_> {
    type Error = Infallible;

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader<'_>) -> Result {
        Ok(())
    }
}

impl ReencodeComponent for Rewriter<'_> {
    fn parse_component_custom_section(&mut self, _: &mut Component, _: CustomSectionReader<'_>) -> Result {
        Ok(())
    }

    fn parse_component_submodule(
        &mut self,
        component: &mut Component,
        parser: Parser,
        bytes: &[u8],
    ) -> Result {
        let mut module = Module::new();
        match self.modules.get(self.position) {
            Some(survey) if !survey.frames.is_empty() => {
                let mut counter = Counter { survey, bodies: 0, has_global: false };
                counter.parse_core_module(&mut module, parser, bytes)?;
                let (mut names, mut functions) = (NameSection::new(), NameMap::new());
                functions.append(survey.functions, OVERFLOW);
                names.module(&self.position.to_string());
                names.functions(&functions);
                module.section(&names);
            }
            _ => self.parse_core_module(&mut module, parser, bytes)?,
        }
        self.position += 1;
        component.section(&ModuleSection(&module));
        Ok(())
    }
}

/// Adds the stack counter to a module that defines functions, and so has the sections for them.
struct Counter<'a> {
    survey: &'a ModuleSurvey,
    bodies: usize,
    has_global: bool,
}

impl Counter<'_> {
    fn add_global(&mut self, globals: &mut GlobalSection) {
        let ty = GlobalType { val_type: ValType::I32, mutable: true, shared: false };
        globals.global(ty, &ConstExpr::i32_const(STACK_SLOTS as i32));
        self.has_global = true;
    }

    fn is_counted(&self, operator: &Operator<'_>) -> bool {
        let ModuleSurvey { functions, frames, .. } = self.survey;
        match operator {
            // An import can come back: through `cabi_realloc`, or through another module.
            Operator::Call { function_index } => (*function_index as usize)
                .checked_sub(*functions as usize - frames.len())
                .is_none_or(|defined| !frames[defined].is_leaf),
            Operator::CallIndirect { .. } => true,
            _ => false,
        }
    }
}

impl Reencode for Counter<'_> {
    type Error = Infallible;

    fn parse_custom_section(&mut self, _: &mut Module, _: CustomSectionReader<'_>) -> Result {
        Ok(())
    }

    fn parse_type_section(
        &mut self,
        types: &mut TypeSection,
        section: wasmparser::TypeSectionReader<'_>,
    ) -> Result {
        utils::parse_type_section(self, types, section)?;
        types.ty().function([], []);
        Ok(())
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        section: wasmparser::FunctionSectionReader<'_>,
    ) -> Result {
        utils::parse_function_section(self, functions, section)?;
        functions.function(self.survey.types);
        Ok(())
    }

    fn parse_global_section(
        &mut self,
        globals: &mut GlobalSection,
        section: wasmparser::GlobalSectionReader<'_>,
    ) -> Result {
        utils::parse_global_section(self, globals, section)?;
        self.add_global(globals);
        Ok(())
    }

    fn intersperse_section_hook(
        &mut self,
        module: &mut Module,
        _after: Option<SectionId>,
        before: Option<SectionId>,
    ) -> Result {
        use SectionId::{Code, DataCount, Element, Export, Start};
        if !self.has_global && matches!(before, Some(Export | Start | Element | DataCount | Code)) {
            let mut globals = GlobalSection::new();
            self.add_global(&mut globals);
            module.section(&globals);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: wasmparser::CodeSectionReader<'_>,
    ) -> Result {
        utils::parse_code_section(self, code, section)?;
        let mut overflow = Function::new([]);
        overflow.instructions().unreachable().end();
        code.function(&overflow);
        Ok(())
    }

    fn parse_function_body(&mut self, code: &mut CodeSection, body: FunctionBody<'_>) -> Result {
        let (free, overflow) = (self.survey.globals, self.survey.functions);
        let slots = self.survey.frames[self.bodies].slots as i32;
        self.bodies += 1;
        let mut function = self.new_function_with_parsed_locals(&body)?;
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let is_counted = self.is_counted(&operator);
            if is_counted {
                let mut before = function.instructions();
                before.global_get(free).i32_const(slots).i32_lt_u();
                before.if_(BlockType::Empty).call(overflow).unreachable().end();
                before.global_get(free).i32_const(slots).i32_sub().global_set(free);
            }
            function.instruction(&self.instruction(operator)?);
            if is_counted {
                function.instructions().global_get(free).i32_const(slots).i32_add().global_set(free);
            }
        }
        code.function(&function);
        Ok(())
    }
}
