//! Gives each module of a component its logical stack, as plain instructions that wasmtime then charges fuel for.
//!
//! Whatever is added goes at the end of its index space, so no index changes.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, ReencodeComponent, utils};
use wasm_encoder::{
    BlockType, CodeSection, Component, ConstExpr, GlobalSection, GlobalType, Module, ModuleSection,
    SectionId, ValType,
};
use wasmparser::{CustomSectionReader, FunctionBody, Operator, Parser};

use crate::limits::STACK_SLOTS;
use crate::validate::ModuleSurvey;

type Result<T = (), E = reencode::Error<Infallible>> = std::result::Result<T, E>;

/// `modules` is from the component's survey.
pub(super) fn add(component: &[u8], modules: &[ModuleSurvey]) -> Result<Vec<u8>> {
    let mut counted = Component::new();
    Rewriter { modules, position: 0 }.parse_component(&mut counted, Parser::new(0), component)?;
    Ok(counted.finish())
}

struct Rewriter<'a> {
    modules: &'a [ModuleSurvey],
    position: usize,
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
        let survey = &self.modules[self.position];
        if survey.frames.is_empty() {
            self.parse_core_module(&mut module, parser, bytes)?;
        } else {
            Counter { survey, bodies: 0, has_global: false }.parse_core_module(&mut module, parser, bytes)?;
        }
        self.position += 1;
        component.section(&ModuleSection(&module));
        Ok(())
    }
}

/// Adds the stack counter to a module that defines functions.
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

    fn parse_function_body(&mut self, code: &mut CodeSection, body: FunctionBody<'_>) -> Result {
        let free = self.survey.globals;
        let slots = self.survey.frames[self.bodies].slots as i32;
        self.bodies += 1;
        let mut function = self.new_function_with_parsed_locals(&body)?;
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let is_counted = self.is_counted(&operator);
            if is_counted {
                let mut before = function.instructions();
                before.global_get(free).i32_const(slots).i32_lt_u();
                before.if_(BlockType::Empty).unreachable().end();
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
