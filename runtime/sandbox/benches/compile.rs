//! How long the compiler takes over the worst components that the structural limits let through.
//!
//! Each shape is made as large as one function may be, and that function is repeated as often as a
//! component may hold it. Arguments select shapes by name.

#[path = "../src/tests/shapes.rs"]
mod shapes;
#[path = "../src/tests/wat.rs"]
mod text;

use std::time::Instant;

use modstep_sandbox::{Backend, Options, Sandbox, componentize, validate};

fn build(body: &str, copies: usize) -> Option<Vec<u8>> {
    let module = wat::parse_str(text::module(&shapes::fields(body, copies))).unwrap();
    componentize(&module).ok().map(|built| built.component)
}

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
    for (name, shape) in shapes::SHAPES {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        let size = largest(|size| build(&shape(size), 1).is_some());
        let body = shape(size);
        let copies = largest(|copies| build(&body, copies).is_some());
        let component = build(&body, copies).unwrap();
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
