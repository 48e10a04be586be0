//! Mods that try to desync the game or take it down, each beside one that behaves.
//!
//! A guest is either refused at load, or plays out alike on 1 and 8 threads, on Pulley and through the
//! command. `.ci/aarch64` adds a second kind of CPU.

/// Makes a test of each case.
macro_rules! cases {
    ($($name:ident: $check:expr;)*) => {
        $(#[test]
        fn $name() {
            $check;
        })*
    };
}

pub mod blame;
mod calls;
mod case;
mod cuts;
mod generated;
mod golden;
pub mod guest;
mod in_rust;
mod in_wat;
mod machines;
mod refused;
mod trace;
#[path = "../../runtime/sandbox/src/tests/wat.rs"]
mod wat_text;

/// A pack for each way in which machine code traps.
#[cfg(unix)]
pub fn trapping_packs() -> [case::Case; 6] {
    [
        "unreachable",
        "(loop (br 0))",
        "(call $vice)",
        "(i64.store (i32.const 65532) (i64.const -1))",
        "(drop (i64.div_s (i64.const 1) (i64.load (i32.const 64))))",
        "(call_indirect (i32.const 0))",
    ]
    .map(|vice| case::wat_with(guest::Place::Serial, vice, "(table 1 funcref)", ""))
}
