//! Follows a valid component's instantiations and aliases, to learn which item each import and export stands for.

use std::collections::BTreeMap;

use wasmparser::{
    CanonicalFunction, CanonicalOption, ComponentAlias, ComponentExternalKind, ExternalKind, Parser, Payload,
};

use super::core_module::{CoreModule, all};
use super::instance::{EMPTY_SEGMENT, Global, Instance, Result, global, unexpected};
use crate::abi::{HOST_FUNCTIONS, IMPORTED_FUNCTIONS, TextEncoding};
use crate::world;

/// The canonical options of a lifted or lowered function. A component has only one memory, so that needs no field.
#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    pub encoding: TextEncoding,
    pub realloc: Option<u32>,
    pub post_return: Option<u32>,
}

/// An import of the WIT as the mod's core code calls it.
pub(super) struct Lowered {
    /// Its index in the flattened module.
    pub function: u32,
    /// Its position in [`HOST_FUNCTIONS`].
    pub import: usize,
    pub options: Options,
}

/// A core function that the component exports.
#[derive(Clone, Copy)]
pub(super) struct Lifted {
    pub function: u32,
    pub options: Options,
}

/// A component, with every index resolved to one of the flattened module.
#[derive(Default)]
pub(super) struct Wiring<'a> {
    /// In the order in which they are instantiated.
    pub instances: Vec<Instance<'a>>,
    pub lowered: Vec<Lowered>,
    pub exports: BTreeMap<&'a str, Lifted>,
    /// How many functions the instances and the lowered imports have in all.
    pub function_count: u32,
}

#[derive(Clone, Copy)]
enum CoreItem {
    Function(u32),
    Table(u32),
    Memory,
    Global(Global),
}

#[derive(Clone, Copy)]
enum ComponentFunction {
    Import(usize),
    Lifted(Lifted),
}

/// The index spaces of the component.
#[derive(Default)]
struct Resolver<'a> {
    wiring: Wiring<'a>,
    /// A module is taken out when it is instantiated, which happens at most once.
    modules: Vec<Option<CoreModule<'a>>>,
    interfaces: Vec<&'a str>,
    functions: Vec<ComponentFunction>,
    core_instances: Vec<BTreeMap<&'a str, CoreItem>>,
    core_functions: Vec<u32>,
    core_tables: Vec<u32>,
    core_globals: Vec<Global>,
}

impl<'a> Wiring<'a> {
    pub fn of(component: &'a [u8]) -> Result<Self> {
        let mut resolver = Resolver::default();
        let mut payloads = Parser::new(0).parse_all(component);
        while let Some(payload) = payloads.next() {
            match payload? {
                Payload::ModuleSection { .. } => {
                    resolver.modules.push(Some(CoreModule::read(&mut payloads)?))
                }
                payload => resolver.section(payload)?,
            }
        }
        Ok(resolver.wiring)
    }

    /// The sum of a count over the instances so far.
    fn total(&self, count: impl Fn(&CoreModule<'a>) -> usize) -> u32 {
        self.instances.iter().map(|instance| count(&instance.module) as u32).sum()
    }

    fn add_function(&mut self) -> u32 {
        self.function_count += 1;
        IMPORTED_FUNCTIONS + self.function_count - 1
    }
}

impl<'a> Resolver<'a> {
    fn section(&mut self, payload: Payload<'a>) -> Result {
        match payload {
            Payload::ComponentImportSection(imports) => {
                self.interfaces.extend(all(imports)?.iter().map(|import| import.name.name));
            }
            Payload::ComponentAliasSection(aliases) => {
                for alias in aliases {
                    self.alias(alias?)?;
                }
            }
            Payload::ComponentCanonicalSection(functions) => {
                for function in functions {
                    self.canonical_function(function?)?;
                }
            }
            Payload::InstanceSection(instances) => {
                for instance in instances {
                    let exports = self.core_instance(instance?)?;
                    self.core_instances.push(exports);
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in all(exports)?.iter().filter(|export| export.kind == ComponentExternalKind::Func)
                {
                    let function = self.functions[export.index as usize];
                    self.functions.push(function);
                    if let ComponentFunction::Lifted(lifted) = function {
                        self.wiring.exports.insert(export.name.name, lifted);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn alias(&mut self, alias: ComponentAlias<'a>) -> Result {
        match alias {
            ComponentAlias::InstanceExport { kind: ComponentExternalKind::Func, instance_index, name } => {
                let interface = world::interface_name(self.interfaces[instance_index as usize]);
                let import = HOST_FUNCTIONS
                    .iter()
                    .position(|host| Some(host.interface) == interface && host.name == name);
                self.functions
                    .push(ComponentFunction::Import(import.ok_or(unexpected("an import is unknown"))?));
            }
            ComponentAlias::CoreInstanceExport { instance_index, name, .. } => {
                match self.export_of(instance_index, name)? {
                    CoreItem::Function(function) => self.core_functions.push(function),
                    CoreItem::Table(table) => self.core_tables.push(table),
                    CoreItem::Global(global) => self.core_globals.push(global),
                    CoreItem::Memory => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn export_of(&self, instance: u32, name: &str) -> Result<CoreItem> {
        self.core_instances[instance as usize]
            .get(name)
            .copied()
            .ok_or(unexpected("a core export is missing"))
    }

    fn canonical_function(&mut self, function: CanonicalFunction) -> Result {
        match function {
            CanonicalFunction::Lift { core_func_index, options, .. } => {
                let function = self.core_functions[core_func_index as usize];
                self.functions
                    .push(ComponentFunction::Lifted(Lifted { function, options: self.options(&options)? }));
            }
            CanonicalFunction::Lower { func_index, options } => {
                let ComponentFunction::Import(import) = self.functions[func_index as usize] else {
                    return Err(unexpected("an export is lowered"));
                };
                let function = self.wiring.add_function();
                self.wiring.lowered.push(Lowered { function, import, options: self.options(&options)? });
                self.core_functions.push(function);
            }
            _ => return Err(unexpected("there is a built-in function")),
        }
        Ok(())
    }

    fn options(&self, list: &[CanonicalOption]) -> Result<Options> {
        let mut options = Options::default();
        for option in list {
            match *option {
                CanonicalOption::UTF8 | CanonicalOption::Memory(_) => {}
                CanonicalOption::UTF16 => options.encoding = TextEncoding::Utf16,
                CanonicalOption::CompactUTF16 => options.encoding = TextEncoding::Latin1OrUtf16,
                CanonicalOption::Realloc(index) => {
                    options.realloc = Some(self.core_functions[index as usize])
                }
                CanonicalOption::PostReturn(index) => {
                    options.post_return = Some(self.core_functions[index as usize])
                }
                _ => return Err(unexpected("a canonical option is unknown")),
            }
        }
        Ok(options)
    }

    /// Gives the instance's exports.
    fn core_instance(&mut self, instance: wasmparser::Instance<'a>) -> Result<BTreeMap<&'a str, CoreItem>> {
        match instance {
            wasmparser::Instance::FromExports(exports) => {
                export_items(&exports, &self.core_functions, &self.core_tables, &self.core_globals)
            }
            wasmparser::Instance::Instantiate { module_index, args } => {
                let instance = self.instantiate(module_index as usize, &args)?;
                let exports = export_items(
                    &instance.module.exports,
                    &instance.functions,
                    &instance.tables,
                    &instance.globals,
                );
                self.wiring.instances.push(instance);
                exports
            }
        }
    }

    fn instantiate(
        &mut self,
        position: usize,
        arguments: &[wasmparser::InstantiationArg<'_>],
    ) -> Result<Instance<'a>> {
        let mut instance = Instance {
            module: self.modules[position].take().ok_or(unexpected("a module is instantiated twice"))?,
            position,
            functions: Vec::new(),
            tables: Vec::new(),
            globals: Vec::new(),
            first_type: self.wiring.total(|module| module.types.len()),
            first_element: EMPTY_SEGMENT + 1 + self.wiring.total(|module| module.elements.len()),
            first_data: EMPTY_SEGMENT + 1 + self.wiring.total(|module| module.data.len()),
        };
        for import in &instance.module.imports {
            let source = arguments.iter().find(|argument| argument.name == import.module);
            match self.export_of(source.ok_or(unexpected("a core import is missing"))?.index, import.name)? {
                CoreItem::Function(function) => instance.functions.push(function),
                CoreItem::Table(table) => instance.tables.push(table),
                CoreItem::Global(global) => instance.globals.push(global),
                CoreItem::Memory => {}
            }
        }
        instance.functions.extend(instance.module.bodies.iter().map(|_| self.wiring.add_function()));
        let first_table = self.wiring.total(|module| module.tables.len());
        instance.tables.extend((first_table..).take(instance.module.tables.len()));
        let first_global = global::COUNT + self.wiring.total(|module| module.globals.len());
        for (index, global) in (first_global..).zip(&instance.module.globals) {
            let initial = instance.evaluate(&global.init_expr)?;
            instance.globals.push(Global { index, initial });
        }
        Ok(instance)
    }
}

fn export_items<'a>(
    exports: &[wasmparser::Export<'a>],
    functions: &[u32],
    tables: &[u32],
    globals: &[Global],
) -> Result<BTreeMap<&'a str, CoreItem>> {
    let item = |export: &wasmparser::Export<'_>| match export.kind {
        ExternalKind::Func => Ok(CoreItem::Function(functions[export.index as usize])),
        ExternalKind::Table => Ok(CoreItem::Table(tables[export.index as usize])),
        ExternalKind::Global => Ok(CoreItem::Global(globals[export.index as usize])),
        ExternalKind::Memory => Ok(CoreItem::Memory),
        _ => Err(unexpected("a core export is of an unknown kind")),
    };
    exports.iter().map(|export| Ok((export.name, item(export)?))).collect()
}
