//! The WIT's imports, for a built-in mod that is not written with the SDK.

use modstep_core::{Failure, FaultKind, Host};

/// The imports of `wit/modstep.wit`, which documents each, for one run of a system of a
/// [described mod](crate::NativeMod::from_description).
///
/// A call that breaks a rule gives the reason as its error. The run is then a fault and nothing that it did is kept,
/// so every later call gives the same error and the system should return.
pub struct Imports<'a> {
    host: &'a mut dyn Host,
    failure: Option<Failure>,
}

fn reason(failure: &Failure) -> String {
    match failure {
        Failure::Fault(_, reason) | Failure::Trouble(reason) => reason.clone(),
    }
}

impl Imports<'_> {
    /// Runs a system, and gives its first failure.
    pub(crate) fn run(host: &mut dyn Host, system: impl FnOnce(&mut Imports<'_>)) -> Result<(), Failure> {
        let mut imports = Imports { host, failure: None };
        // The host drops all that a failed run did, so no half-made change outlives the panic.
        if std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| system(&mut imports))).is_err() {
            imports.fail("panicked");
        }
        imports.failure.map_or(Ok(()), Err)
    }

    /// Makes the run a fault, as a panic does in the SDK, unless it already is one.
    pub fn fail(&mut self, reason: &str) {
        // The lines after the first would be read as a backtrace.
        self.failure.get_or_insert_with(|| Failure::Fault(FaultKind::Crash, reason.replace('\n', " ")));
    }
}

macro_rules! imports {
    ($($wit:literal fn $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        impl Imports<'_> {$(
            #[doc = concat!("The WIT's `", $wit, "`.\n\n# Errors\n\nThe run is a fault, for this reason.")]
            #[inline]
            pub fn $name(&mut self, $($parameter: $type),*) -> Result<$result, String> {
                if let Some(failure) = &self.failure {
                    return Err(reason(failure));
                }
                self.host.$name($($parameter),*).map_err(|failure| reason(self.failure.insert(failure)))
            }
        )*}
    };
}

imports! {
    "rows.next-tile" fn next_tile() -> u32;
    "rows.read" fn read(parameter: u32) -> &[i64];
    "rows.write" fn write(parameter: u32, cells: &[i64]) -> ();
    "rows.next-row" fn next_row(written: &[i64]) -> &[i64];
    "tables.get" fn get(source: u64, entities: &[i64]) -> &[i64];
    "tables.scan" fn scan(source: u64, start: u32, limit: u32) -> &[i64];
    "tables.find" fn find(column: u64, low: i64, high: i64, limit: u32) -> &[i64];
    "tables.within" fn within(table: u64, left_top_right_bottom: [i64; 4]) -> &[i64];
    "tables.sum" fn sum(source: u64, by: Option<u64>) -> &[i64];
    "tables.named" fn named(table: u64, name: &str) -> i64;
    "effects.emit" fn emit(effect: u32, subject: u64, targets: &[i64], cells: &[i64]) -> ();
    "effects.spawn" fn spawn(table: u64, cells: &[i64]) -> i64;
    "effects.refuse" fn refuse(reason: &str) -> ();
    "game.step" fn step() -> u64;
    "game.dice-key" fn dice_key() -> u64;
    "game.has-mod" fn has_mod(name: &str) -> bool;
    "game.call" fn call(service: u64, arguments: &[i64]) -> &[i64];
    "game.log" fn log(level: u8, text: &str) -> ();
    "ui.viewer" fn viewer() -> i64;
    "ui.local" fn local(local: u64) -> &[i64];
    "ui.input" fn input() -> &[i64];
    "ui.output" fn output(instructions: &[i64]) -> ();
    "calls.call-function" fn call_function(function: u64, arguments: &[i64]) -> &[i64];
    "calls.run-command" fn run_command(command: u64, cells: &[i64]) -> &[i64];
    "stats.modify" fn modify(column: u64, target: i64, kind: u32, amount: i64, until: i64, name: &str) -> ();
    "stats.breakdown" fn breakdown(column: u64, target: i64) -> &[i64];
    "grids.read-area" fn read_area(column: u64, left_top: [i64; 2], size: [u32; 2]) -> &[i64];
    "grids.change-area" fn change_area(effect: u32, subject: u64, left_top: [i64; 2], size: [u32; 2], cells: &[i64]) -> ();
    "keys.find-by-key" fn find_by_key(source: u64, columns: &[i64], values: &[i64], limit: u32) -> &[i64];
    "prototypes.name" fn prototype_name(table: u64, prototype: i64) -> &[i64];
    "prototypes.add" fn add_prototype(table: u64, original: i64, cells: &[i64], name: &str) -> i64;
}
