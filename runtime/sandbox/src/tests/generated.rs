//! Generated modules give the same results for the same fuel as with wasmtime's own runtime and fuel.

use arbitrary::Unstructured;
use sha2::{Digest, Sha256};
use wasmparser::types::EntityType;
use wasmparser::{Parser, Payload, ValType, Validator};

use super::*;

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
        // Without the many vector instructions, more of the code is branches.
        simd_enabled: seed.is_multiple_of(2),
        allowed_instructions: match seed % 5 {
            0 | 1 => wasm_smith::InstructionKinds::new(&[Control, Variable, Parametric, NumericInt]),
            2 => wasm_smith::InstructionKinds::new(&[
                Control, Variable, Parametric, NumericInt, MemoryInt, Table,
            ]),
            _ => wasm_smith::InstructionKinds::all(),
        },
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
    use wasm_smith::InstructionKind::{Control, MemoryInt, NumericInt, Parametric, Table, Variable};
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&entropy)).unwrap();
    module.ensure_termination(300).unwrap();
    module.to_bytes()
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.bytes().map(|byte| format!("\\{byte:02x}")).collect::<String>())
}

/// Code that takes a value off the stack and reports it to the host.
fn report(ty: ValType) -> &'static str {
    match ty {
        ValType::I32 => "i64.extend_i32_u call $report ",
        ValType::I64 => "call $report ",
        _ => {
            "local.tee $vector i64x2.extract_lane 0 local.get $vector i64x2.extract_lane 1 call $report call $report "
        }
    }
}

/// A mod around a generated module, and its number of systems.
///
/// Each system calls one of the module's functions, and reports its results, the globals and a hash of the memory.
fn wrap(module: &[u8]) -> (Componentized, u32) {
    let types = Validator::new_with_features(crate::limits::FEATURES).validate_all(module).unwrap();
    let mut imports = String::new();
    let mut calls = String::new();
    let mut globals = String::new();
    let mut memory = String::new();
    let mut systems = 0;
    for (number, (name, ty)) in types.as_ref().core_exports().unwrap().enumerate() {
        let name = quoted(name);
        match ty {
            EntityType::Func(ty) => {
                let ty = types[ty].unwrap_func();
                let list = |types: &[ValType]| types.iter().map(|ty| format!("{ty} ")).collect::<String>();
                imports += &format!(
                    "(import \"g\" {name} (func $f{number} (param {}) (result {})))",
                    list(ty.params()),
                    list(ty.results())
                );
                let argument = |ty: &ValType| match ty {
                    ValType::V128 => format!("v128.const i64x2 {number} -77 "),
                    ty => format!("{ty}.const {} ", number % 3),
                };
                let arguments: String = ty.params().iter().map(argument).collect();
                let results: String = ty.results().iter().rev().map(|ty| report(*ty)).collect();
                calls += &format!(
                    "(if (i32.eq (local.get 0) (i32.const {systems})) (then {arguments} call $f{number} {results}))"
                );
                systems += 1;
            }
            EntityType::Global(ty) => {
                let content = ty.content_type;
                let declared = if ty.mutable { format!("(mut {content})") } else { content.to_string() };
                imports += &format!("(import \"g\" {name} (global $g{number} {declared}))");
                globals += &format!("global.get $g{number} {}", report(content));
            }
            EntityType::Memory(_) => memory = name,
            _ => {}
        }
    }
    let rest = assemble(&format!(
        r#"(component
          (core module $generated)
          (import "modstep:sim/tables@1.0.0" (instance $tables
            (export "named" (func (param "table" u64) (param "name" string) (result s64)))))
          (core instance $generated (instantiate $generated))
          (alias core export $generated {memory} (core memory $memory))
          (core func $named (canon lower (func $tables "named") (memory $memory)))
          (core module $main {imports}
            (import "g" {memory} (memory 0)) (import "host" "named" (func $named (param i64 i32 i32) (result i64)))
            (func $report (param i64) (drop (call $named (local.get 0) (i32.const 0) (i32.const 0))))
            (func (export "describe") (result i32) i32.const 0)
            (func (export "run") (param i32) (local $vector v128) (local $at i32) (local $hash i64)
              {calls} {globals}
              (local.set $at (i32.shl (memory.size) (i32.const 16)))
              (loop (if (local.get $at) (then
                (local.set $hash (i64.add (i64.mul (local.get $hash) (i64.const 31))
                  (i64.load (local.tee $at (i32.sub (local.get $at) (i32.const 8))))))
                (br 1))))
              (call $report (local.get $hash))))
          (core instance $main (instantiate $main (with "g" (instance $generated)) (with "host" (instance (export "named" (func $named))))))
          (func (export "describe") (result string) (canon lift (core func $main "describe") (memory $memory)))
          (func (export "run") (param "system" u32) (canon lift (core func $main "run"))))"#
    ));
    // The generated module takes the place of the empty one.
    let placeholder = Parser::new(0).parse_all(&rest).find_map(|payload| match payload.unwrap() {
        Payload::ModuleSection { unchecked_range, .. } => Some(unchecked_range),
        _ => None,
    });
    let mut start = wasm_encoder::Component::new();
    start.section(&wasm_encoder::RawSection { id: 1, data: module });
    let component = [start.as_slice(), &rest[placeholder.unwrap().end..]].concat();
    (Componentized { component, names: Vec::new() }, systems)
}

#[test]
fn generated_modules_give_the_reference_results_for_the_reference_fuel() {
    let modules = std::env::var("MODSTEP_RANDOM_MODULES").map_or(MODULES, |count| count.parse().unwrap());
    let mut finished = 0;
    for seed in 0..modules {
        eprintln!("seed {seed}");
        let (built, systems) = wrap(&generate(seed));
        let guest = Everywhere::of(&built, MEMORY_BYTES);
        let succeeding: Vec<u32> = (0..systems).filter(|system| guest.run(*system).result.is_ok()).collect();
        guest.run_with(&succeeding, &Mock::new(FUEL));
        finished += succeeding.len() as u32;
    }
    // A run that faults is charged all its fuel, and so would not test the count.
    assert!(finished > 3 * modules, "only {finished} runs finished");
}

/// Nested blocks, loops and branches of every kind, whose path depends on the system's number.
struct ControlFlow {
    dice: modstep_core::Dice,
    text: String,
}

impl ControlFlow {
    fn below(&mut self, count: u32) -> u32 {
        (self.dice.next_u64() % u64::from(count)) as u32
    }

    /// `depth` is the number of labels around, without the function's.
    fn statements(&mut self, depth: u32, callees: u32) {
        // Each evaluation takes two more bits of a sequence, which become zeros once it has ended.
        const CHOICE: &str = "(i32.and (i32.const 3) (i32.wrap_i64 (local.tee $bits (i64.shr_u (local.get $bits) (i64.const 2)))))";
        for _ in 0..self.below(5) {
            let targets = [(); 4].map(|()| self.below(depth + 1));
            let statement = match self.below(if depth < 5 { 14 } else { 9 }) {
                0 | 1 => format!("(br_if {} (i32.eq {CHOICE} (i32.const 1)))", targets[0]),
                2 => format!("(if (i32.eq {CHOICE} (i32.const 2)) (then (br {})))", targets[0] + 1),
                3 => format!(
                    "(block (br_table 0 {} {} {} {CHOICE}))",
                    targets[0] + 1,
                    targets[1] + 1,
                    targets[2]
                ),
                4 => format!("(if (i32.eq {CHOICE} (i32.const 3)) (then return (loop (br 0))))"),
                5 => "(drop (call $game.step))".to_owned(),
                6 => format!("(memory.fill (i32.const 0) (i32.const 0) {CHOICE})"),
                7 if callees > 0 => format!("(call $f{} (local.get $bits))", self.below(callees)),
                7 | 8 => "(drop (i32.div_u (i32.const 7) (i32.const 1)))".repeat(1 + targets[0] as usize),
                kind => {
                    let opening =
                        [" block ", " block ", " loop ", &format!("{CHOICE} if "), &format!("{CHOICE} if ")]
                            .map(String::from);
                    self.text += &opening[kind as usize - 9];
                    self.statements(depth + 1, callees);
                    if kind == 13 {
                        self.text += " else ";
                        self.statements(depth + 1, callees);
                    }
                    " end ".to_owned()
                }
            };
            self.text += &statement;
        }
    }
}

#[test]
fn every_path_through_generated_control_flow_costs_the_reference_fuel() {
    const FUNCTIONS: u32 = 8;
    let modules = std::env::var("MODSTEP_RANDOM_MODULES").map_or(MODULES, |count| count.parse().unwrap());
    for seed in 0..modules / 4 {
        let dice = modstep_core::DiceKey::new(0, 0, "control flow").dice("module", seed.into());
        let mut flow = ControlFlow { dice, text: String::new() };
        let mut calls = String::new();
        for function in 0..FUNCTIONS {
            flow.text += &format!("(func $f{function} (param $bits i64) ");
            flow.statements(0, function.min(3));
            flow.statements(0, function.min(3));
            flow.text += ")";
            calls += &format!(
                "(call $f{function} (i64.mul (i64.extend_i32_u (local.get 0)) (i64.const 0x9e3779b97f4a7c15)))"
            );
        }
        let guest = Everywhere::new(&format!(r#"{} (func (export "run") (param i32) {calls})"#, flow.text));
        let systems: Vec<u32> = (0..100).collect();
        assert_eq!(guest.run_with(&systems, &Mock::new(100 * FUEL)).result, Ok(()), "seed {seed}");
    }
}
