//! Turns a valid component into one core module that meters itself, and can reset itself.
//!
//! The component's core modules are merged, and each lowered import becomes an adapter that calls the host as a core
//! function. [`abi`](crate::abi) describes the result. The mod's code was validated before the counters and the
//! second memory existed, so it cannot name them.

mod adapters;
mod analysis;
mod core_module;
mod initialise;
mod instance;
mod mailed_row;
mod meter;
mod mirrored_get;
mod snippets;
mod wiring;

use std::collections::BTreeMap;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, DataCountSection, DataSection, ElementSection, Elements, EntityType, ExportKind,
    ExportSection, Function, FunctionSection, GlobalSection, GlobalType, ImportSection, MemoryType, Module,
    NameMap, NameSection, RefType, TableSection, TypeSection,
};
use wasmparser::ValType::{I32, I64};
use wasmparser::{ElementKind, FuncType, WasmFeatures};

use self::analysis::Analysis;
use self::instance::{Constant, Result, global, unexpected};
use self::wiring::Wiring;
use crate::abi::{self, HOST_FUNCTIONS, IMPORTED_FUNCTIONS, Needs};
use crate::limits;
use crate::refusal::Refusal;
use crate::validate::Survey;

/// The WebAssembly that a flattened mod uses.
pub(crate) const FEATURES: WasmFeatures =
    limits::FEATURES.difference(WasmFeatures::COMPONENT_MODEL).union(WasmFeatures::MULTI_MEMORY);

pub(crate) struct Flattened {
    pub module: Vec<u8>,
    pub needs: Needs,
}

/// `survey` must be that of this component.
pub(crate) fn flatten(component: &[u8], survey: &Survey) -> Result<Flattened, Refusal> {
    assemble(component, survey).map_err(|error| {
        Refusal::new(format_args!("the component cannot be rewritten: {error}"), "build the mod again")
    })
}

fn assemble(component: &[u8], survey: &Survey) -> Result<Flattened> {
    let wiring = Wiring::of(component)?;
    let analysis = Analysis::of(&wiring)?;
    let mut functions = Functions::default();
    functions.add_instances(&wiring, &analysis, survey)?;
    let imports = functions.add_imports(&wiring)?;
    let exports = functions.add_exports(&wiring, &analysis)?;

    let mut declarations = FunctionSection::new();
    let mut code = CodeSection::new();
    for (ty, body) in functions.bodies.values() {
        declarations.function(*ty);
        code.function(body);
    }
    let data = data(&wiring);
    let mut names = NameSection::new();
    names.functions(&functions.names);

    let mut module = Module::new();
    module.section(&functions.types).section(&imports).section(&declarations);
    module.section(&tables(&wiring)?).section(&globals(&wiring)?).section(&exports);
    module.section(&elements(&wiring, &analysis)?).section(&DataCountSection { count: data.len() });
    module.section(&code).section(&data).section(&names);

    let memory = wiring.instances.iter().find_map(|instance| instance.module.memories.first());
    let memory = memory.ok_or(unexpected("there is no memory"))?;
    let needs = Needs {
        initial_pages: memory.initial as u32,
        maximum_pages: memory.maximum.map(|pages| pages as u32),
        can_be_reset: analysis.can_be_reset,
    };
    Ok(Flattened { module: module.finish(), needs })
}

#[derive(Default)]
struct Functions {
    types: TypeSection,
    /// The type and the code of each function, by its index.
    bodies: BTreeMap<u32, (u32, Function)>,
    names: NameMap,
}

impl Functions {
    fn add_type(&mut self, ty: FuncType) -> Result<u32> {
        let ty = RoundtripReencoder.func_type(ty).map_err(|_| unexpected("a function type is unknown"))?;
        self.types.ty().func_type(&ty);
        Ok(self.types.len() - 1)
    }

    fn add(&mut self, index: u32, ty: FuncType, body: Function) -> Result {
        let ty = self.add_type(ty)?;
        self.bodies.insert(index, (ty, body));
        Ok(())
    }

    /// This must come first, because the instances' types have the first indices.
    fn add_instances(&mut self, wiring: &Wiring<'_>, analysis: &Analysis, survey: &Survey) -> Result {
        for instance in &wiring.instances {
            for ty in &instance.module.types {
                self.add_type(ty.clone())?;
            }
            let survey = &survey.modules[instance.position];
            for (defined, ty) in instance.module.function_types.iter().enumerate() {
                let original = instance.imported_functions() + defined;
                let body = meter::instrument(instance, survey, &analysis.forwarders, defined)?;
                self.bodies.insert(instance.functions[original], (instance.first_type + ty, body));
                self.names
                    .append(instance.functions[original], &abi::function_name(instance.position, original));
            }
        }
        Ok(())
    }

    fn add_imports(&mut self, wiring: &Wiring<'_>) -> Result<ImportSection> {
        let memory = |minimum, maximum| MemoryType {
            minimum,
            maximum,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        let mut imports = ImportSection::new();
        // One memory serves mods of every size in turn. The host gives it the size that each mod declares.
        imports.import("", "memory", memory(0, None));
        let host_pages = abi::HOST_MEMORY_PAGES.into();
        imports.import("", "host memory", memory(host_pages, Some(host_pages)));
        for import in &HOST_FUNCTIONS {
            let ty = self.add_type(adapters::host_signature(import))?;
            imports.import(import.interface, import.name, EntityType::Function(ty));
        }
        let helper = EntityType::Function(self.add_type(FuncType::new([I32, I32], []))?);
        imports.import("", "copy answer", helper);
        imports.import("", "take description", helper);

        for lowered in &wiring.lowered {
            let ty = adapters::guest_signature(&HOST_FUNCTIONS[lowered.import]);
            self.add(lowered.function, ty, adapters::adapter(lowered)?)?;
        }
        Ok(imports)
    }

    fn add_exports(&mut self, wiring: &Wiring<'_>, analysis: &Analysis) -> Result<ExportSection> {
        let lifted = |name| wiring.exports.get(name).copied().ok_or(unexpected("an export is missing"));
        let [initialiser, run, describe] =
            [0, 1, 2].map(|added| IMPORTED_FUNCTIONS + wiring.function_count + added);
        self.add(initialiser, FuncType::new([], []), initialise::initialiser(wiring, analysis)?)?;
        self.add(
            run,
            FuncType::new([I64, I32, I32], [I64]),
            initialise::run_export(lifted("run")?, initialiser),
        )?;
        self.add(
            describe,
            FuncType::new([I64], [I64]),
            initialise::describe_export(lifted("describe")?, initialiser),
        )?;

        let mut exports = ExportSection::new();
        exports.export(abi::RUN_EXPORT, ExportKind::Func, run);
        exports.export(abi::DESCRIBE_EXPORT, ExportKind::Func, describe);
        exports.export(abi::TRAP_CAUSE_EXPORT, ExportKind::Global, global::TRAP_CAUSE);
        Ok(exports)
    }
}

fn tables(wiring: &Wiring<'_>) -> Result<TableSection> {
    let mut section = TableSection::new();
    for mut instance in &wiring.instances {
        for table in &instance.module.tables {
            section.table(instance.table_type(*table)?);
        }
    }
    Ok(section)
}

fn globals(wiring: &Wiring<'_>) -> Result<GlobalSection> {
    let mut section = GlobalSection::new();
    for index in 0..global::COUNT {
        let (val_type, zero) = match index {
            global::FUEL | global::OWED => (wasm_encoder::ValType::I64, Constant::I64(0)),
            _ => (wasm_encoder::ValType::I32, Constant::I32(0)),
        };
        section.global(GlobalType { val_type, mutable: true, shared: false }, &zero.expression());
    }
    for instance in &wiring.instances {
        for (declared, global) in instance.own_globals() {
            section.global({ instance }.global_type(declared.ty)?, &global.initial.expression());
        }
    }
    Ok(section)
}

/// Active segments stay active only if the tables are constant. Otherwise the initialiser copies them.
fn elements(wiring: &Wiring<'_>, analysis: &Analysis) -> Result<ElementSection> {
    let mut section = ElementSection::new();
    section.passive(Elements::Functions(Vec::new().into()));
    for instance in &wiring.instances {
        for segment in &instance.module.elements {
            let items = instance.items(segment)?;
            let elements = match items.iter().copied().collect::<Option<Vec<u32>>>() {
                Some(functions) => Elements::Functions(functions.into()),
                None => {
                    let expressions = items.iter().map(|item| Constant::Function(*item).expression());
                    Elements::Expressions(RefType::FUNCREF, expressions.collect())
                }
            };
            match instance.destination(segment)? {
                Some((table, offset)) if analysis.has_constant_tables => {
                    section.active(Some(table), &Constant::I32(offset.cast_signed()).expression(), elements)
                }
                None if matches!(segment.kind, ElementKind::Declared) => section.declared(elements),
                _ => section.passive(elements),
            };
        }
    }
    section.declared(Elements::Functions(analysis.referenced_functions.iter().copied().collect()));
    Ok(section)
}

/// Every segment is passive, so that the initialiser can copy it again.
fn data(wiring: &Wiring<'_>) -> DataSection {
    let mut section = DataSection::new();
    section.passive([]);
    for segment in wiring.instances.iter().flat_map(|instance| &instance.module.data) {
        section.passive(segment.data.iter().copied());
    }
    section
}
