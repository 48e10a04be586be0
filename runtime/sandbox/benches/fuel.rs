//! How much time a unit of fuel buys when it is spent on one kind of work, in fresh instances.

#[path = "../src/tests/mock.rs"]
mod mock;
#[path = "../src/tests/wat.rs"]
mod text;

use std::time::{Duration, Instant};

use modstep_core::Code;
use modstep_sandbox::{Options, STACK_BYTES, Sandbox, componentize};

const FUEL: u64 = 5_000_000;

const CONTEXT: &str = r#"(table 1000 funcref) (elem (i32.const 0) $leaf) (elem $spare func $leaf) (data $bytes "x")
    (global $sink (mut i64) (i64.const -1)) (func $leaf) (func $inner (call $leaf))"#;

/// Work that is repeated until the fuel is gone. `(local.get 0)` is zero, but the compiler cannot know.
const LOOPS: &[(&str, &str)] = &[
    ("multiplication", "(global.set $sink (i64.mul (global.get $sink) (global.get $sink)))"),
    ("division", "(global.set $sink (i64.div_u (i64.const -1) (i64.or (global.get $sink) (i64.const 3))))"),
    ("calls", "(call $inner)"),
    ("indirect calls", "(call_indirect (local.get 0))"),
    ("empty memory.copy", "(memory.copy (local.get 0) (local.get 0) (local.get 0))"),
    ("empty memory.grow", "(drop (memory.grow (local.get 0)))"),
    ("table.fill", "(table.fill (local.get 0) (ref.null func) (i32.const 1000))"),
    ("table.copy", "(table.copy (local.get 0) (i32.const 1) (i32.const 999))"),
    ("ref.func", "(table.set (local.get 0) (ref.func $leaf))"),
    ("elem.drop", "(elem.drop $spare)"),
];

/// Work that is done once in each instance.
const RUNS: &[(&str, &str)] = &[
    ("an empty run", ""),
    ("growing a page at a time", "(loop (br_if 0 (i32.lt_u (memory.grow (i32.const 1)) (i32.const 63))))"),
    (
        "touching 4 MiB",
        "(drop (memory.grow (i32.const 63)))
        (loop (i32.store (local.get 0) (i32.const 1))
          (br_if 0 (i32.lt_u (local.tee 0 (i32.add (local.get 0) (i32.const 4096))) (i32.const 4194304))))",
    ),
];

/// The compiler would compute this expression in every turn of the loop, were it not for the pins. The last of those
/// leaves as much to repeat as it can.
fn loop_invariant() -> String {
    let expression = format!("global.get $sink {}", "global.get $sink i64.mul ".repeat(65 * 150 + 64));
    format!("(local i64) {expression} local.set 1 (loop (i64.store (local.get 0) (local.get 1)) (br 0))")
}

/// System 0 links all cache lines of the memory into one scattered ring. System 1 follows it, for one unit a link.
fn ring(mebibytes: u32) -> String {
    let last_line = (mebibytes << 14) - 1;
    format!(
        r#"(memory (export "memory") {})
        (func (export "run") (param $system i32) (local $at i32)
          (if (local.get $system) (then (loop local.get $at {} local.set $at br 0)))
          (loop
            (i32.store (i32.shl (local.get $at) (i32.const 6))
              (i32.shl (i32.and (i32.add (i32.mul (local.get $at) (i32.const 1664525)) (i32.const 1013904223))
                (i32.const {last_line})) (i32.const 6)))
            (br_if 0 (i32.le_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (i32.const {last_line})))))"#,
        mebibytes * 16,
        "i32.load ".repeat(256),
    )
}

/// The sizes are the default `memory_bytes`, the most that a mod gets by asking, and the most that a pack can give.
fn measure_cache_misses(sandbox: &Sandbox) {
    for mebibytes in [4, 64, 1024] {
        let built = componentize(&wat::parse_str(text::module(&ring(mebibytes))).unwrap()).unwrap();
        let code = sandbox.load(&built.component, &[], u64::from(mebibytes) << 20).unwrap();
        let mut instance = code.instance();
        instance.run(0, &mut mock::Mock::new(1 << 40)).unwrap();
        let start = Instant::now();
        instance.run(1, &mut mock::Mock::new(FUEL)).unwrap_err();
        let time = start.elapsed();
        let name = format!("cache misses in {mebibytes} MiB");
        println!("{name:28} {:9.2} {:9}", time.as_nanos() as f64 / FUEL as f64, time.as_micros());
    }
}

fn main() {
    let sandbox = Sandbox::new(Options::default()).unwrap();
    let loops =
        LOOPS.iter().map(|&(name, body)| (name, CONTEXT, format!("(loop {} (br 0))", body.repeat(16))));
    let loops = loops.chain([("a value from before a loop", CONTEXT, loop_invariant())]);
    let runs = RUNS.iter().map(|&(name, body)| (name, "", body.to_owned()));
    let measure = || {
        println!("{:28} ns a unit  µs a run", "work");
        for (name, context, body) in loops.chain(runs) {
            let module = text::module(&format!(r#"{context} (func (export "run") (param i32) {body})"#));
            let built = componentize(&wat::parse_str(module).unwrap()).unwrap();
            let code = sandbox.load(&built.component, &[], 4 << 20).unwrap();
            let mut samples: Vec<(Duration, u64)> = (0..31)
                .map(|_| {
                    let (mut host, start) = (mock::Mock::new(FUEL), Instant::now());
                    _ = code.instance().run(0, &mut host);
                    (start.elapsed(), FUEL - host.fuel)
                })
                .collect();
            samples.sort();
            let (time, fuel) = samples[samples.len() / 2];
            println!("{name:28} {:9.2} {:9}", time.as_nanos() as f64 / fuel as f64, time.as_micros());
        }
        measure_cache_misses(&sandbox);
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, measure).unwrap();
    });
}
