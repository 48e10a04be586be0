//! Instrumenting keeps random modules valid, and their results unchanged.

use arbitrary::Unstructured;
use sha2::{Digest, Sha256};
use wasmparser::{ExternalKind, Parser, Payload, Validator};
use wasmtime::{Engine, Extern, Instance, Module, Store, Trap, Val, ValType};

use super::*;
use crate::names::Names;
use crate::{instrument, limits, validate};

/// Set `MODSTEP_RANDOM_MODULES` for more.
const MODULES: u32 = 120;

fn generate(seed: u32) -> Vec<u8> {
    let entropy: Vec<u8> =
        (0..256u32).flat_map(|block| Sha256::digest([seed, block].map(u32::to_le_bytes).concat())).collect();
    let config = wasm_smith::Config {
        allow_floats: false,
        saturating_float_to_int_enabled: false,
        exceptions_enabled: false,
        extended_const_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        custom_page_sizes_enabled: false,
        relaxed_simd_enabled: false,
        tail_call_enabled: false,
        threads_enabled: false,
        // With them it makes `externref`s, which mods may not have.
        reference_types_enabled: false,
        wide_arithmetic_enabled: true,
        disallow_traps: !seed.is_multiple_of(4),
        export_everything: true,
        generate_custom_sections: true,
        max_imports: 0,
        min_types: 1,
        max_types: 3,
        min_funcs: 6,
        max_funcs: 12,
        max_globals: (seed % 3 * 4) as usize,
        min_memories: 1,
        max_memories: 1,
        max_memory32_bytes: 1 << 18,
        memory_max_size_required: true,
        max_table_elements: 100,
        max_data_segments: 4,
        max_element_segments: 4,
        max_elements: 20,
        ..wasm_smith::Config::default()
    };
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&entropy)).unwrap();
    module.ensure_termination(300).unwrap();
    module.to_bytes()
}

/// A valid mod whose first core module is this one.
fn wrap(module: &[u8]) -> Vec<u8> {
    let memory = Parser::new(0).parse_all(module).find_map(|payload| match payload.unwrap() {
        Payload::ExportSection(exports) => {
            exports.into_iter().flatten().find(|export| export.kind == ExternalKind::Memory)
        }
        _ => None,
    });
    let memory: String = memory.unwrap().name.bytes().map(|byte| format!("\\{byte:02x}")).collect();
    let rest = assemble(&format!(
        r#"(component
          (core module $random)
          (core module $glue (func (export "describe") (result i32) i32.const 0) (func (export "run") (param i32)))
          (core instance $random (instantiate $random)) (core instance $glue (instantiate $glue))
          (func (export "describe") (result string)
            (canon lift (core func $glue "describe") (memory (core memory $random "{memory}"))))
          (func (export "run") (param "system" u32) (canon lift (core func $glue "run"))))"#
    ));
    let mut component = wasm_encoder::Component::new();
    component.section(&wasm_encoder::RawSection { id: 1, data: module });
    let placeholder = first_module(&rest).as_ptr_range().end.addr() - rest.as_ptr().addr();
    [component.as_slice(), &rest[placeholder..]].concat()
}

fn first_module(component: &[u8]) -> &[u8] {
    let range = Parser::new(0).parse_all(component).find_map(|payload| match payload.unwrap() {
        Payload::ModuleSection { unchecked_range, .. } => Some(unchecked_range),
        _ => None,
    });
    &component[range.unwrap()]
}

/// Calls every function, and then looks at every global and memory. Also gives the fuel burnt.
fn observe(engine: &Engine, module: &[u8]) -> (Vec<String>, u64) {
    let mut store = Store::new(engine, ());
    store.set_fuel(1 << 40).unwrap();
    let trap = |error: wasmtime::Error| error.downcast::<Trap>().unwrap().to_string();
    let instance = match Instance::new(&mut store, &Module::new(engine, module).unwrap(), &[]) {
        Ok(instance) => instance,
        Err(error) => return (vec![trap(error)], 0),
    };
    let mut exports: Vec<_> = instance.exports(&mut store).map(wasmtime::Export::into_extern).collect();
    exports.sort_by_key(|export| !matches!(export, Extern::Func(_)));
    let before = store.get_fuel().unwrap();
    let observations = exports.into_iter().zip(1..).map(|(export, n): (_, i32)| match export {
        Extern::Func(function) => {
            let ty = function.ty(&store);
            let argument = |ty| match ty {
                ValType::I32 => Val::I32(n),
                ValType::I64 => Val::I64(-i64::from(n)),
                _ => Val::V128((n as u128 * 0x0123_4567_89ab_cdef_0123).into()),
            };
            let arguments: Vec<_> = ty.params().map(argument).collect();
            let mut results = vec![Val::I32(0); ty.results().len()];
            function.call(&mut store, &arguments, &mut results).map_or_else(trap, |()| format!("{results:?}"))
        }
        Extern::Global(global) => format!("{:?}", global.get(&mut store)),
        Extern::Memory(memory) => format!("{:x}", Sha256::digest(memory.data(&store))),
        _ => String::new(),
    });
    (observations.collect(), before - store.get_fuel().unwrap())
}

#[test]
fn instrumenting_keeps_modules_valid_and_their_results_unchanged() {
    let modules = std::env::var("MODSTEP_RANDOM_MODULES").map_or(MODULES, |count| count.parse().unwrap());
    let (native, pulley) = (Target::Checked.engine().unwrap(), Target::Pulley.engine().unwrap());
    let mut counted = 0;
    on_guest_stack(|| {
        for seed in 0..modules {
            let original = generate(seed);
            let component = wrap(&original);
            let survey = validate::survey(&component, &Names::new(&[], &[]));
            let survey = survey.unwrap_or_else(|refusals| panic!("seed {seed}: {refusals:?}"));
            let instrumented = instrument::instrument(&component, &survey.modules).unwrap();
            Validator::new_with_features(limits::FEATURES).validate_all(&instrumented).unwrap();
            let (expected, fuel) = observe(&native, &original);
            let (found, counted_fuel) = observe(&native, first_module(&instrumented));
            assert_eq!(found, expected, "seed {seed}");
            assert_eq!(observe(&pulley, first_module(&instrumented)).0, expected, "seed {seed} on Pulley");
            counted += u32::from(counted_fuel > fuel);
        }
    });
    assert!(counted > modules / 4, "only {counted} modules ran a counted call");
}
