//! A first look at a component: what it imports, and whether it is a plain wrapper of core modules.
//!
//! The component model can express much more than a mod needs, and some of that costs time exponential
//! in its size. So the wrapper is limited to what `wit-component` emits for our world before a validator
//! sees it.

use wasmparser::{
    BinaryReader, CanonicalFunction, ComponentAlias, ComponentDefinedType, ComponentExternalKind,
    ComponentType, ComponentTypeRef, Encoding, Instance, InstanceTypeDeclaration, Parser, Payload,
    TypeBounds,
};

use crate::limits::{self, REWRAP};
use crate::refusal::Refusal;

pub(crate) const COMPONENT: &str = "the component";

/// The first bytes of the two kinds of type that hold other types.
const COMPONENT_TYPE: u8 = 0x41;
const INSTANCE_TYPE: u8 = 0x42;

/// What kind of WebAssembly these bytes claim to be.
pub(crate) fn encoding(bytes: &[u8]) -> Result<Encoding, Refusal> {
    limits::FILE_BYTES.check("the code", bytes.len() as u64)?;
    if Parser::is_core_wasm(bytes) {
        Ok(Encoding::Module)
    } else if Parser::is_component(bytes) {
        Ok(Encoding::Component)
    } else {
        Err(Refusal::new(
            "the code is not WebAssembly: it does not begin as a module or a component does",
            "use the binary that `modstep build` makes",
        ))
    }
}

#[derive(Default)]
pub(crate) struct Outline<'a> {
    /// The names of the component's imports.
    pub imports: Vec<&'a str>,
    /// The first reason to refuse it without validating it.
    pub refusal: Option<Refusal>,
    is_in_module: bool,
    sections: u64,
    core_functions: u64,
    wrapper_bytes: u64,
    canonical_functions: u64,
    /// For each core module, whether it has been instantiated.
    modules: Vec<bool>,
    /// For each component function, whether it is an import.
    functions: Vec<bool>,
}

impl<'a> Outline<'a> {
    pub fn of(component: &'a [u8]) -> Self {
        let mut outline = Self::default();
        let mut payloads = Parser::new(0).parse_all(component);
        if let Err(refusal) = payloads.try_for_each(|payload| outline.payload(component, payload?)) {
            outline.refusal.get_or_insert(refusal);
        }
        outline
    }

    fn payload(&mut self, component: &'a [u8], payload: Payload<'a>) -> Result<(), Refusal> {
        self.sections += u64::from(payload.as_section().is_some());
        limits::SECTIONS.check(COMPONENT, self.sections)?;
        match payload {
            Payload::End(_) => self.is_in_module = false,
            Payload::FunctionSection(functions) if self.is_in_module => {
                self.core_functions += u64::from(functions.count());
                limits::FUNCTIONS.check(COMPONENT, self.core_functions)?;
            }
            _ if self.is_in_module => {}
            Payload::Version { .. } | Payload::CustomSection(_) => {}
            Payload::ModuleSection { .. } => {
                self.is_in_module = true;
                self.modules.push(false);
                limits::MODULES.check(COMPONENT, self.modules.len() as u64)?;
            }
            Payload::ComponentSection { .. } => return Err(forbidden("a nested component")),
            _ => self.section(component, payload)?,
        }
        Ok(())
    }

    fn section(&mut self, component: &'a [u8], payload: Payload<'a>) -> Result<(), Refusal> {
        self.wrapper_bytes += payload.as_section().map_or(0, |(_, range)| range.len() as u64);
        limits::WRAPPER_BYTES.check(COMPONENT, self.wrapper_bytes)?;
        match payload {
            Payload::ComponentTypeSection(types) => {
                // Read on: the import that needs the type makes for a better message.
                if !are_plain(BinaryReader::new(&component[types.range()], types.range().start))? {
                    self.refusal.get_or_insert(forbidden("a type of a kind that the WIT does not use"));
                }
            }
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    let import = import?;
                    self.imports.push(import.name.name);
                    if !matches!(import.ty, ComponentTypeRef::Instance(_)) {
                        return Err(forbidden("an import that is not an interface"));
                    }
                }
            }
            Payload::ComponentAliasSection(aliases) => {
                for alias in aliases {
                    match alias? {
                        ComponentAlias::InstanceExport { kind: ComponentExternalKind::Func, .. } => {
                            self.functions.push(true);
                        }
                        ComponentAlias::InstanceExport { kind: ComponentExternalKind::Type, .. }
                        | ComponentAlias::CoreInstanceExport { .. } => {}
                        _ => return Err(forbidden("an alias of something other than a function or a type")),
                    }
                }
            }
            Payload::ComponentCanonicalSection(functions) => {
                for function in functions {
                    self.canonical_function(function?)?;
                }
            }
            Payload::InstanceSection(instances) => {
                for instance in instances {
                    // With one instance a module, what the modules declare is what gets allocated.
                    if let Instance::Instantiate { module_index, .. } = instance?
                        && let Some(instantiated) = self.modules.get_mut(module_index as usize)
                        && std::mem::replace(instantiated, true)
                    {
                        return Err(forbidden("two instances of one core module"));
                    }
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    match export?.kind {
                        ComponentExternalKind::Func => self.functions.push(false),
                        ComponentExternalKind::Type => {}
                        _ => return Err(forbidden("an export that is not a function")),
                    }
                }
            }
            _ => return Err(forbidden("a kind of section that a mod has no use for")),
        }
        Ok(())
    }

    fn canonical_function(&mut self, function: CanonicalFunction) -> Result<(), Refusal> {
        match function {
            CanonicalFunction::Lift { .. } => self.functions.push(false),
            CanonicalFunction::Lower { func_index, .. } => {
                // Wasmtime would join the two with an adapter that has no stack counter.
                if self.functions.get(func_index as usize) == Some(&false) {
                    return Err(forbidden("a call of one of its own exports"));
                }
            }
            _ => return Err(forbidden("a built-in function of the component model")),
        }
        self.canonical_functions += 1;
        limits::CANONICAL_FUNCTIONS.check(COMPONENT, self.canonical_functions)
    }
}

/// Whether a section's types are of kinds that can neither nest nor double in size with each definition.
///
/// Wasmparser reads nested types by recursion without a bound, so it is given none that could nest.
fn are_plain(mut section: BinaryReader<'_>) -> wasmparser::Result<bool> {
    const CORE_TYPE: u8 = 0x00;
    const TYPE: u8 = 0x01;
    for _ in 0..section.read_var_u32()? {
        if section.clone().read_u8()? != INSTANCE_TYPE {
            if read_plain_type(&mut section)? {
                continue;
            }
            return Ok(false);
        }
        section.read_u8()?;
        for _ in 0..section.read_var_u32()? {
            let is_plain = match section.clone().read_u8()? {
                CORE_TYPE => false,
                TYPE => section.read_u8().and_then(|_| read_plain_type(&mut section))?,
                _ => matches!(
                    section.read()?,
                    InstanceTypeDeclaration::Alias(_)
                        | InstanceTypeDeclaration::Export {
                            ty: ComponentTypeRef::Func(_) | ComponentTypeRef::Type(TypeBounds::Eq(_)),
                            ..
                        }
                ),
            };
            if !is_plain {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Reads a function type or a value type, and tells whether it is of a kind that the WIT uses.
fn read_plain_type(reader: &mut BinaryReader<'_>) -> wasmparser::Result<bool> {
    use ComponentDefinedType::{List, Option, Primitive};
    Ok(![COMPONENT_TYPE, INSTANCE_TYPE].contains(&reader.clone().read_u8()?)
        && matches!(
            reader.read()?,
            ComponentType::Defined(Primitive(_) | List(_) | Option(_)) | ComponentType::Func(_)
        ))
}

fn forbidden(what: &str) -> Refusal {
    Refusal::new(format_args!("the component contains {what}, which mods may not"), REWRAP)
}
