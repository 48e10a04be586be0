//! Checks a component without compiling it, in time linear in its size.

use wasmparser::{
    CompositeInnerType, ElementItems, Encoding, FuncToValidate, FuncValidatorAllocations, FunctionBody,
    Parser, Payload, ValidPayload, Validator, ValidatorResources, WasmFeatures, types::Types,
};

use crate::function::{Frame, Measure};
use crate::limits::{self, FEATURES, Limit};
use crate::names::Names;
use crate::outline::{self, COMPONENT, Outline};
use crate::pins::Pin;
use crate::refusal::Refusal;
use crate::world::{self, WORLD};

/// How many functions one kind of refusal names.
const NAMED_MAX: usize = 8;
const FLOAT_FIX: &str = "use `Fx` or integers: floats can differ between computers";

/// What is worth knowing about a valid component.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// Bytes of static data, which every fresh instance gets a copy of.
    pub data_bytes: u64,
    /// Bytes of code.
    pub code_bytes: u64,
    /// The memory that an instance starts with. It must fit the mod's `memory_bytes` quota.
    pub memory_bytes: u64,
    /// Things that are allowed, but should be changed.
    pub warnings: Vec<Refusal>,
}

/// Checks everything about a component that does not depend on a quota or on running it.
///
/// `names` comes from [`componentize`](crate::componentize), and may be empty.
pub fn validate(component: &[u8], names: &[u8]) -> Result<Facts, Vec<Refusal>> {
    Ok(survey(component, &Names::new(component, names))?.facts)
}

/// A valid component's facts, and what metering needs.
pub(crate) struct Survey {
    pub facts: Facts,
    pub modules: Vec<ModuleSurvey>,
}

#[derive(Default)]
pub(crate) struct ModuleSurvey {
    /// The sizes of index spaces, imports included.
    #[allow(dead_code, reason = "only the feature `reference` reads it")]
    pub globals: u32,
    #[allow(dead_code, reason = "only the feature `reference` reads it")]
    pub functions: u32,
    /// A frame for each function that the module defines.
    pub frames: Vec<Frame>,
    /// The pins of each of them.
    pub pins: Vec<Vec<Pin>>,
}

pub(crate) fn survey(component: &[u8], names: &Names) -> Result<Survey, Vec<Refusal>> {
    if outline::encoding(component).map_err(|refusal| vec![refusal])? == Encoding::Module {
        return Err(vec![Refusal::new(
            "the code is a core WebAssembly module, not a component",
            "wrap it with `modstep build`, or with `wasm-tools component new`",
        )]);
    }
    let Outline { imports, refusal, .. } = Outline::of(component);
    let unknown = imports.iter().filter(|import| !WORLD.offers(import));
    let mut refusals: Vec<_> = unknown.map(|import| world::unknown_import(import, None)).collect();
    if let Some(refusal) = refusal {
        // An unknown import is likely to be the cause, and is easier to act on.
        return Err(if refusals.is_empty() { vec![refusal] } else { refusals });
    }

    let mut surveyor = Surveyor::new(names);
    let types = surveyor.walk(component);
    refusals.extend(surveyor.floats_refusal());
    refusals.append(&mut surveyor.refusals);
    match types {
        Ok(types) => {
            WORLD.check_imports(&types, &imports, &mut refusals);
            WORLD.check_exports(&types, &mut refusals);
        }
        Err(refusal) => refusals.push(refusal),
    }
    // The walk admits floats so as to name their functions. This finds any that are outside one.
    if refusals.is_empty()
        && let Err(error) = Validator::new_with_features(FEATURES).validate_all(component)
    {
        refusals.push(Refusal::new(format_args!("the code declares a float: {error}"), FLOAT_FIX));
    }
    if refusals.is_empty() { Ok(surveyor.finish()) } else { Err(refusals) }
}

/// Totals over all of a component's modules.
#[derive(Default)]
struct Totals {
    types: u64,
    links: u64,
    memories: u64,
    tables: u64,
    globals: u64,
    segments: u64,
    elements: u64,
    work: u64,
}

fn add(total: &mut u64, amount: impl Into<u64>, limit: Limit) -> Result<(), Refusal> {
    *total = total.saturating_add(amount.into());
    limit.check(COMPONENT, *total)
}

struct Surveyor<'a> {
    names: &'a Names,
    facts: Facts,
    totals: Totals,
    modules: Vec<ModuleSurvey>,
    frames: Vec<Frame>,
    pins: Vec<Vec<Pin>>,
    allocations: FuncValidatorAllocations,
    /// The module, index and first float of each function that has one.
    floats: Vec<(u32, u32, &'static str)>,
    /// Refusals that do not end the walk.
    refusals: Vec<Refusal>,
}

impl<'a> Surveyor<'a> {
    fn new(names: &'a Names) -> Self {
        Self {
            names,
            facts: Facts::default(),
            totals: Totals::default(),
            modules: Vec::new(),
            frames: Vec::new(),
            pins: Vec::new(),
            allocations: FuncValidatorAllocations::default(),
            floats: Vec::new(),
            refusals: Vec::new(),
        }
    }

    fn walk(&mut self, component: &[u8]) -> Result<Types, Refusal> {
        let features = FEATURES | WasmFeatures::FLOATS | WasmFeatures::SATURATING_FLOAT_TO_INT;
        let mut validator = Validator::new_with_features(features);
        let mut parser = Parser::new(0);
        parser.set_features(features);
        let mut in_module = false;
        for payload in parser.parse_all(component) {
            let payload = payload?;
            self.count(&payload)?;
            match validator.payload(&payload)? {
                ValidPayload::Ok => {}
                ValidPayload::Parser(_) => in_module = true,
                ValidPayload::Func(function, body) => self.function(function, &body)?,
                ValidPayload::End(types) if in_module => {
                    in_module = false;
                    let types = types.as_ref();
                    self.modules.push(ModuleSurvey {
                        globals: types.global_count(),
                        functions: types.function_count(),
                        frames: std::mem::take(&mut self.frames),
                        pins: std::mem::take(&mut self.pins),
                    });
                }
                ValidPayload::End(types) => return Ok(types),
            }
        }
        Err(Refusal::new("the component is cut short", "get an undamaged copy"))
    }

    /// Checks a section against the limits before the validator spends time on it.
    fn count(&mut self, payload: &Payload<'_>) -> Result<(), Refusal> {
        let Self { totals, facts, .. } = self;
        match payload {
            Payload::TypeSection(types) => {
                add(&mut totals.types, types.count(), limits::TYPES)?;
                for group in types.clone() {
                    for ty in group?.types() {
                        if let CompositeInnerType::Func(ty) = &ty.composite_type.inner {
                            let values = ty.params().len() + ty.results().len();
                            limits::TYPE_VALUES.check(COMPONENT, values as u64)?;
                        }
                    }
                }
            }
            Payload::ImportSection(imports) => add(&mut totals.links, imports.count(), limits::LINKS)?,
            Payload::ExportSection(exports) => add(&mut totals.links, exports.count(), limits::LINKS)?,
            Payload::GlobalSection(globals) => add(&mut totals.globals, globals.count(), limits::GLOBALS)?,
            Payload::TableSection(tables) => {
                add(&mut totals.tables, tables.count(), limits::TABLES)?;
                for table in tables.clone() {
                    limits::TABLE_ELEMENTS.check(COMPONENT, table?.ty.initial)?;
                }
            }
            Payload::MemorySection(memories) => {
                add(&mut totals.memories, memories.count(), limits::MEMORIES)?;
                for memory in memories.clone() {
                    let bytes = memory?.initial.saturating_mul(limits::PAGE_BYTES);
                    add(&mut facts.memory_bytes, bytes, limits::MEMORY_BYTES)?;
                }
            }
            Payload::ElementSection(segments) => {
                add(&mut totals.segments, segments.count(), limits::SEGMENTS)?;
                for segment in segments.clone() {
                    let count = match segment?.items {
                        ElementItems::Functions(items) => items.count(),
                        ElementItems::Expressions(_, items) => items.count(),
                    };
                    add(&mut totals.elements, count, limits::SEGMENT_ELEMENTS)?;
                }
            }
            Payload::DataSection(segments) => {
                add(&mut totals.segments, segments.count(), limits::SEGMENTS)?;
                for segment in segments.clone() {
                    add(&mut facts.data_bytes, segment?.data.len() as u64, limits::DATA_BYTES)?;
                }
            }
            Payload::CodeSectionStart { size, .. } => add(&mut facts.code_bytes, *size, limits::CODE_BYTES)?,
            _ => {}
        }
        Ok(())
    }

    fn function(
        &mut self,
        function: FuncToValidate<ValidatorResources>,
        body: &FunctionBody<'_>,
    ) -> Result<(), Refusal> {
        let names = self.names;
        let module = self.modules.len() as u32;
        let index = function.index;
        let name = std::fmt::from_fn(|f| f.write_str(&names.function(module, index)));
        limits::BODY_BYTES.check(&name, body.range().len() as u64)?;
        let mut validator = function.into_validator(std::mem::take(&mut self.allocations));
        let measure = Measure::of(&mut validator, body).map_err(|error| Refusal::invalid(&name, &error))?;
        self.allocations = validator.into_allocations();
        self.floats.extend(measure.float.map(|float| (module, index, float)));
        self.frames.push(measure.frame());
        match measure.exceeded() {
            None => {
                add(&mut self.totals.work, measure.work(), limits::WORK)?;
                self.pins.push(measure.pins());
            }
            Some(_) if self.refusals.len() >= NAMED_MAX => {}
            Some((limit, amount)) => self.refusals.extend(limit.check(&name, amount).err()),
        }
        Ok(())
    }

    /// One refusal for all floats, since one `f64` in the source can pull in dozens of library functions.
    fn floats_refusal(&self) -> Option<Refusal> {
        let mut places: Vec<_> = (self.floats.iter().take(NAMED_MAX))
            .map(|&(module, index, float)| format!("{} ({float})", self.names.function(module, index)))
            .collect();
        if self.floats.len() > NAMED_MAX {
            places.push(format!("and {} more", self.floats.len() - NAMED_MAX));
        }
        (!places.is_empty())
            .then(|| Refusal::new(format_args!("the code uses floats in {}", places.join(", ")), FLOAT_FIX))
    }

    fn finish(self) -> Survey {
        let Self { mut facts, modules, .. } = self;
        if facts.data_bytes > limits::DATA_BYTES_ADVISED {
            facts.warnings.push(Refusal::new(
                format_args!(
                    "the code has {} KiB of static data, which is copied into each fresh instance",
                    facts.data_bytes.div_ceil(1024)
                ),
                "keep it under 64 KiB by moving large tables into the mod's data files",
            ));
        }
        Survey { facts, modules }
    }
}
