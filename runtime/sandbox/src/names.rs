//! The names of a component's functions, which are stored beside it and are used only in messages.
//!
//! The format is one line for each function: the position of its core module, its index there, and its
//! demangled name, separated by spaces. Lines that make no sense are skipped.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::OnceLock;

use wasmparser::{KnownCustom, Name, Parser, Payload};

use crate::limits;
use crate::refusal::printable;

const NAME_BYTES_MAX: usize = 200;
const NAMES_MAX: usize = 2 * limits::FUNCTIONS.max as usize;
/// More than a valid component has.
const PAYLOADS_MAX: usize = 2 * (limits::SECTIONS.max + limits::FUNCTIONS.max) as usize;

/// Names by module and function. They are parsed when the first is needed, which is seldom.
pub(crate) struct Names {
    text: Vec<u8>,
    parsed: OnceLock<BTreeMap<(u32, u32), String>>,
}

impl Names {
    /// The given names, or else those that the component still carries.
    pub fn new(component: &[u8], names: &[u8]) -> Self {
        let text = if names.is_empty() { extract(component) } else { names.to_vec() };
        Self { text, parsed: OnceLock::new() }
    }

    /// The function's name, if it is known.
    pub fn get(&self, module: u32, function: u32) -> Option<&str> {
        let parsed = self.parsed.get_or_init(|| {
            self.text.split(|&byte| byte == b'\n').filter_map(parse_line).take(NAMES_MAX).collect()
        });
        parsed.get(&(module, function)).map(String::as_str)
    }

    /// How a sentence refers to the function.
    pub fn function(&self, module: u32, function: u32) -> String {
        match self.get(module, function) {
            Some(name) => format!("function `{name}`"),
            None => format!("function {function}"),
        }
    }
}

fn parse_line(line: &[u8]) -> Option<((u32, u32), String)> {
    let (module, rest) = str::from_utf8(line).ok()?.split_once(' ')?;
    let (function, name) = rest.split_once(' ')?;
    Some(((module.parse().ok()?, function.parse().ok()?), printable(name.trim_end(), NAME_BYTES_MAX + 16)))
}

/// Reads the name sections of a component's modules, as far as they can be read.
pub(crate) fn extract(component: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut modules = 0u32;
    let mut room = NAMES_MAX;
    for payload in Parser::new(0).parse_all(component).map_while(Result::ok).take(PAYLOADS_MAX) {
        match payload {
            Payload::ModuleSection { .. } => modules += 1,
            Payload::ComponentSection { .. } => break,
            Payload::CustomSection(section) if modules > 0 => {
                let KnownCustom::Name(subsections) = section.as_known() else { continue };
                for subsection in subsections.map_while(Result::ok) {
                    let Name::Function(names) = subsection else { continue };
                    for naming in names.into_iter().map_while(Result::ok).take(room) {
                        room -= 1;
                        // The alternate form leaves out the hashes, which depend on where the source was.
                        let demangled = rustc_demangle::demangle(naming.name);
                        let name = printable(format_args!("{demangled:#}"), NAME_BYTES_MAX);
                        _ = writeln!(text, "{} {} {name}", modules - 1, naming.index);
                    }
                }
            }
            _ => {}
        }
    }
    text
}
