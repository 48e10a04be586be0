//! A first look at a component: what it imports, and whether it is a plain wrapper of core modules.
//!
//! The component model can express much more than a mod needs, and some of that costs time exponential
//! in its size. So the wrapper is held to what `wit-component` emits for our world before a validator
//! sees it.

use wasmparser::{
    CanonicalFunction, ComponentAlias, ComponentDefinedType, ComponentExternalKind, ComponentType,
    ComponentTypeRef, Encoding, Instance, InstanceTypeDeclaration, Parser, Payload,
};

use crate::Refusal;
use crate::limits::{self, REWRAP};

pub(crate) const COMPONENT: &str = "the component";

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
    /// The first reason not to look any closer.
    pub refusal: Option<Refusal>,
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
        let mut in_module = false;
        for payload in Parser::new(0).parse_all(component) {
            let result = payload.map_err(Refusal::from).and_then(|payload| match payload {
                Payload::End(_) => {
                    in_module = false;
                    Ok(())
                }
                _ if in_module => Ok(()),
                Payload::Version { .. } | Payload::CustomSection(_) => Ok(()),
                Payload::ModuleSection { .. } => {
                    in_module = true;
                    outline.modules.push(false);
                    limits::MODULES.check(COMPONENT, outline.modules.len() as u64)
                }
                Payload::ComponentSection { .. } => Err(exotic("a nested component")),
                _ => outline.section(payload),
            });
            if let Err(refusal) = result {
                outline.refusal.get_or_insert(refusal);
                break;
            }
        }
        outline
    }

    fn section(&mut self, payload: Payload<'a>) -> Result<(), Refusal> {
        // Two bytes for the header, so that empty sections count too.
        self.wrapper_bytes += payload.as_section().map_or(0, |(_, range)| range.len() as u64 + 2);
        limits::WRAPPER_BYTES.check(COMPONENT, self.wrapper_bytes)?;
        match payload {
            Payload::ComponentTypeSection(types) => {
                for ty in types {
                    // Read on: the import that needs the type makes for a better message.
                    if !is_plain(&ty?) && self.refusal.is_none() {
                        self.refusal = Some(exotic("a type of a kind that the WIT does not use"));
                    }
                }
            }
            Payload::ComponentImportSection(imports) => {
                for import in imports {
                    let import = import?;
                    self.imports.push(import.name.name);
                    if !matches!(import.ty, ComponentTypeRef::Instance(_)) {
                        return Err(exotic("an import that is not an interface"));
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
                        _ => return Err(exotic("an alias of something other than a function or a type")),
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
                        return Err(exotic("two instances of one core module"));
                    }
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in exports {
                    match export?.kind {
                        ComponentExternalKind::Func => self.functions.push(false),
                        ComponentExternalKind::Type => {}
                        _ => return Err(exotic("an export that is not a function")),
                    }
                }
            }
            _ => return Err(exotic("a kind of section that a mod has no use for")),
        }
        Ok(())
    }

    fn canonical_function(&mut self, function: CanonicalFunction) -> Result<(), Refusal> {
        match function {
            CanonicalFunction::Lift { .. } => self.functions.push(false),
            CanonicalFunction::Lower { func_index, .. } => {
                // Wasmtime would join the two with an adapter that has no stack counter.
                if self.functions.get(func_index as usize) == Some(&false) {
                    return Err(exotic("a call of one of its own exports"));
                }
            }
            _ => return Err(exotic("a built-in function of the component model")),
        }
        self.canonical_functions += 1;
        limits::CANONICAL_FUNCTIONS.check(COMPONENT, self.canonical_functions)
    }
}

/// Whether a type is of a kind that cannot double in size with each definition.
fn is_plain(ty: &ComponentType<'_>) -> bool {
    use ComponentDefinedType::{List, Option, Primitive};
    match ty {
        ComponentType::Defined(Primitive(_) | List(_) | Option(_)) | ComponentType::Func(_) => true,
        ComponentType::Instance(declarations) => declarations.iter().all(|declaration| match declaration {
            InstanceTypeDeclaration::Type(ty) => !matches!(ty, ComponentType::Instance(_)) && is_plain(ty),
            InstanceTypeDeclaration::Alias(_) => true,
            InstanceTypeDeclaration::Export { ty, .. } => {
                matches!(
                    ty,
                    ComponentTypeRef::Func(_) | ComponentTypeRef::Type(wasmparser::TypeBounds::Eq(_))
                )
            }
            InstanceTypeDeclaration::CoreType(_) => false,
        }),
        _ => false,
    }
}

fn exotic(what: &str) -> Refusal {
    Refusal::new(format_args!("the component contains {what}, which mods may not"), REWRAP)
}
