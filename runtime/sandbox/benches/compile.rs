//! How long the compiler takes over the worst components that the structural limits let through.
//!
//! Each shape is made as large as one function may be, and that function is repeated as often as a
//! component may hold it. Arguments select shapes by name; the peak memory is a shape's own only if
//! it runs alone.

#[path = "../src/tests/shapes.rs"]
mod shapes;
#[path = "../src/tests/wat.rs"]
mod text;

use std::time::Instant;

use modstep_sandbox::{Backend, Options, Sandbox, componentize, validate};

fn build(fields: &str) -> Option<Vec<u8>> {
    componentize(&wat::parse_str(text::module(fields)).unwrap()).ok().map(|built| built.component)
}

/// The fields of modules whose weight is outside their functions' bodies.
const MODULES: &[shapes::Shape] = &[
    ("elements", |n| format!("(table 8192 funcref) (func $f) (elem (i32.const 0) func {})", "$f ".repeat(n))),
    ("elements out of bounds", |n| {
        format!("(table 1 funcref) (func $f) (elem (i32.const 0) func {})", "$f ".repeat(n))
    }),
    ("element expressions", |n| {
        format!(
            "(table 8192 funcref) (func $f) (elem (i32.const 0) funcref {})",
            "(ref.func $f) (ref.null func)".repeat(n)
        )
    }),
    ("passive elements", |n| format!("(func $f) (elem func {})", "$f ".repeat(n))),
    ("wide function pointers", |n| {
        let all: String = (0..n).map(|function| format!("{function} ")).collect();
        let functions = "(func (type $wide))".repeat(n);
        format!("(type $wide (func {})) {functions} (table funcref (elem {all}))", "(param v128)".repeat(64))
    }),
];

/// Nearly the largest number that passes, given that 1 does.
fn largest(passes: impl Fn(usize) -> bool) -> usize {
    let mut low = 1;
    while passes(low * 2) {
        low *= 2;
    }
    let mut high = low * 2;
    while high - low > 1 + low / 50 {
        let middle = low.midpoint(high);
        *(if passes(middle) { &mut low } else { &mut high }) = middle;
    }
    low
}

/// The CPU time of all threads where the system tells it, or else the time since `start`.
fn seconds(start: Instant) -> f64 {
    let ticks = std::fs::read_to_string("/proc/self/stat").ok().map(|stat| {
        stat.rsplit(") ")
            .next()
            .unwrap()
            .split(' ')
            .skip(11)
            .take(2)
            .map(|n| n.parse::<f64>().unwrap())
            .sum::<f64>()
    });
    ticks.map_or_else(|| start.elapsed().as_secs_f64(), |ticks| ticks / 100.0)
}

/// The most memory that the process has had since the last call, where the system tells it.
fn peak_mib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    std::fs::write("/proc/self/clear_refs", "5").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? / 1024)
}

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let sandbox =
        Sandbox::new(Options { backend: Backend::Cranelift, workers: 1, cache_folder: None }).unwrap();
    let start = Instant::now();
    println!("{:28}   size  copies    KiB  check s  compile s  peak MiB", "shape");
    let functions = shapes::SHAPES.iter().chain(shapes::SHARED_EXPRESSIONS);
    let all = functions.map(|shape| (shape, true)).chain(MODULES.iter().map(|shape| (shape, false)));
    for ((name, shape), is_function) in all {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        let sized = |size, copies| {
            build(&if is_function { shapes::fields(&shape(size), copies) } else { shape(size) })
        };
        let size = largest(|size| sized(size, 1).is_some());
        let copies = if is_function { largest(|copies| sized(size, copies).is_some()) } else { 1 };
        let component = sized(size, copies).unwrap();
        peak_mib();
        let before = seconds(start);
        validate(&component, &[]).unwrap();
        let checked = seconds(start);
        sandbox.load(&component, &[], 1 << 20).unwrap();
        let (check, compile) = (checked - before, seconds(start) - checked);
        let (kib, peak) = (component.len() / 1024, peak_mib().map(|mib| mib.to_string()).unwrap_or_default());
        println!("{name:28} {size:6} {copies:7} {kib:6} {check:8.2} {compile:10.2} {peak:>9}");
    }
}
