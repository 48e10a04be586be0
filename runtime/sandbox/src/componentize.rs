//! Turns what a compiler built into the component that a mod ships.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, ReencodeComponent};
use wasm_encoder::{Component, Module};
use wasmparser::{CustomSectionReader, Encoding, Parser, Payload};
use wit_component::{ComponentEncoder, StringEncoding};

use crate::refusal::Refusal;
use crate::validate::validate;
use crate::world::{self, WORLD};
use crate::{names, outline};

/// A mod's code, and what people need to read messages about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Componentized {
    /// A valid component without custom sections, so it does not depend on where it was built.
    pub component: Vec<u8>,
    /// The names of its functions, as UTF-8 text. They change no outcome, and stay outside the digest.
    pub names: Vec<u8>,
}

/// Wraps a core module as a component, checks it, and takes its names out.
///
/// A module without a `component-type` section is taken to use our WIT's canonical names. What is
/// already a component is only checked and stripped. Of several refusals, the first is returned.
pub fn componentize(core_module: &[u8]) -> Result<Componentized, Refusal> {
    let wrapped;
    let component = match outline::encoding(core_module)? {
        Encoding::Component => core_module,
        Encoding::Module => {
            wrapped = wrap(core_module)?;
            &wrapped
        }
    };
    let names = names::extract(component);
    validate(component, &names).map_err(|mut refusals| refusals.swap_remove(0))?;
    Ok(Componentized { component: strip(component)?, names })
}

fn wrap(module: &[u8]) -> Result<Vec<u8>, Refusal> {
    let failed = |error| world::mismatch(format_args!("the module does not fit the WIT: {error:#}"));
    let has_world = check_links(module)?;
    let mut module = module.to_vec();
    if !has_world {
        wit_component::embed_component_metadata(&mut module, &WORLD.resolve, WORLD.id, StringEncoding::UTF8)
            .map_err(failed)?;
    }
    ComponentEncoder::default().module(&module).and_then(|mut encoder| encoder.encode()).map_err(failed)
}

/// Finds the usual mistakes, for which the encoder's messages are obscure, and tells whether the
/// module says which world it was built for.
fn check_links(module: &[u8]) -> Result<bool, Refusal> {
    // The encoder also knows the names that the component model's specification proposes.
    const STANDARD: &str = "cm32p2|";
    let mut has_world = false;
    let mut missing: Vec<_> = WORLD.export_names().collect();
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::CustomSection(section) => has_world |= section.name().starts_with("component-type"),
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    if !WORLD.offers(import.module) && !import.module.starts_with(STANDARD) {
                        return Err(world::unknown_import(import.module, Some(import.name)));
                    }
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let name = export?.name;
                    let name =
                        name.strip_prefix(STANDARD).and_then(|rest| rest.strip_prefix('|')).unwrap_or(name);
                    missing.retain(|&wanted| wanted != name);
                }
            }
            _ => {}
        }
    }
    missing.first().map_or(Ok(has_world), |name| Err(world::missing_export(name)))
}

/// The component without its custom sections.
fn strip(component: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut stripped = Component::new();
    Stripper.parse_component(&mut stripped, Parser::new(0), component).map_err(|error| {
        Refusal::new(format_args!("the component cannot be rewritten: {error}"), "build the mod again")
    })?;
    Ok(stripped.finish())
}

struct Stripper;

impl Reencode for Stripper {
    type Error = Infallible;

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: CustomSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        Ok(())
    }
}

impl ReencodeComponent for Stripper {
    fn parse_component_custom_section(
        &mut self,
        _: &mut Component,
        _: CustomSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        Ok(())
    }
}
