//! The sections of one valid core module.

use wasmparser::{
    Data, Element, Export, FuncType, FunctionBody, Global, Import, MemoryType, Payload, TableType,
};

#[derive(Default)]
pub(super) struct CoreModule<'a> {
    pub types: Vec<FuncType>,
    pub imports: Vec<Import<'a>>,
    /// The type of each function that the module defines.
    pub function_types: Vec<u32>,
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<Global<'a>>,
    pub exports: Vec<Export<'a>>,
    pub start: Option<u32>,
    pub elements: Vec<Element<'a>>,
    pub data: Vec<Data<'a>>,
    pub bodies: Vec<FunctionBody<'a>>,
}

impl<'a> CoreModule<'a> {
    /// Takes payloads up to the end of the module.
    pub fn read(
        payloads: &mut impl Iterator<Item = wasmparser::Result<Payload<'a>>>,
    ) -> wasmparser::Result<Self> {
        let mut module = Self::default();
        for payload in payloads {
            match payload? {
                Payload::TypeSection(types) => module.types = all(types.into_iter_err_on_gc_types())?,
                Payload::ImportSection(imports) => module.imports = all(imports.into_imports())?,
                Payload::FunctionSection(functions) => module.function_types = all(functions)?,
                Payload::TableSection(tables) => {
                    module.tables = all(tables)?.iter().map(|table| table.ty).collect()
                }
                Payload::MemorySection(memories) => module.memories = all(memories)?,
                Payload::GlobalSection(globals) => module.globals = all(globals)?,
                Payload::ExportSection(exports) => module.exports = all(exports)?,
                Payload::StartSection { func, .. } => module.start = Some(func),
                Payload::ElementSection(elements) => module.elements = all(elements)?,
                Payload::DataSection(data) => module.data = all(data)?,
                Payload::CodeSectionEntry(body) => module.bodies.push(body),
                Payload::End(_) => break,
                _ => {}
            }
        }
        Ok(module)
    }

    /// The type of the function with this position among those that the module defines.
    pub fn signature(&self, defined: usize) -> &FuncType {
        &self.types[self.function_types[defined] as usize]
    }
}

pub(super) fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> wasmparser::Result<Vec<T>> {
    items.into_iter().collect()
}
