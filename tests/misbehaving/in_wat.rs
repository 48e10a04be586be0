//! Guests that load, written against the WIT with nothing to hold them back. The numbers are the ids of
//! [`super::guest::UNRULY`].

use modstep::Standing;

use super::case::{wat, wat_with};
use super::guest::Place::{Command, Parallel, Serial, Setup};
use super::guest::THINGS;

const FOR_EVER: &str = "(loop (br 0))";
const OVERFLOW: &str = "stack overflow";

/// The id of the first thing, and of the first sheep.
const FIRST: i64 = 1 << 32;

fn repeat(body: &str) -> String {
    format!("(loop {body} (br 0))")
}

/// Puts cells at `address`.
fn store(address: usize, cells: &[i64]) -> String {
    let store = |(at, cell)| format!("(i64.store (i32.const {}) (i64.const {cell}))", address + 8 * at);
    cells.iter().enumerate().map(store).collect()
}

fn emit(effect: u32, subject: u64, target: i64, cells: &[i64]) -> String {
    format!(
        "{} {} (call $effects.emit (i32.const {effect}) (i64.const {subject}) (i32.const 256) (i32.const 1) (i32.const 264) (i32.const {}))",
        store(256, &[target]),
        store(264, cells),
        cells.len()
    )
}

fn set(column: u64, cells: &[i64]) -> String {
    emit(0, column, FIRST, cells)
}

fn spawn(table: u64, cells: &[i64]) -> String {
    format!(
        "{} (drop (call $effects.spawn (i64.const {table}) (i32.const 256) (i32.const {})))",
        store(256, cells),
        cells.len()
    )
}

fn log(level: u8, address: u32, bytes: u32) -> String {
    format!("(call $game.log (i32.const {level}) (i32.const {address}) (i32.const {bytes}))")
}

cases! {
    endless_loop_in_setup: wat(Setup, FOR_EVER).faults("`setup_fuel` quota");
    endless_loop_in_a_parallel_system: wat(Parallel, FOR_EVER).faults("`unit_fuel` quota");
    endless_loop_in_a_serial_system: wat(Serial, FOR_EVER).faults("`unit_fuel` quota");
    endless_loop_in_a_command: wat(Command, FOR_EVER).faults("`unit_fuel` quota");
    endless_bulk_copies: wat(Parallel, &repeat("(memory.copy (i32.const 0) (i32.const 1) (i32.const 65535))")).faults("out of fuel");
    costly_sums: wat(Parallel, &repeat("(call $tables.sum (i64.const 2) (i32.const 1) (i64.const 3) (i32.const 8))")).runs_short_of("unit_fuel");
    costly_scans: wat(Serial, &repeat("(call $tables.scan (i64.const 31) (i32.const 0) (i32.const -1) (i32.const 8))")).faults("out of fuel");

    deep_recursion: wat(Parallel, "(call $vice)").faults(OVERFLOW);
    deep_recursion_in_setup: wat(Setup, "(call $vice)").faults(OVERFLOW);
    deep_recursion_in_a_command: wat(Command, "(call $vice)").faults(OVERFLOW);
    mutual_recursion: wat_with(Serial, "(call $echo)", "(func $echo (call $vice))", "").faults(OVERFLOW);
    recursion_through_a_table:
        wat_with(Parallel, "(call_indirect (i32.const 0))", "(table funcref (elem $vice))", "").faults(OVERFLOW);
    recursion_with_imports_at_every_depth:
        wat(Parallel, &format!("{} (drop (call $game.step)) (call $vice)", "(local v128)".repeat(100))).faults(OVERFLOW);

    memory_growth: wat(Parallel, &repeat("(drop (memory.grow (i32.const 1)))")).faults("`memory_bytes` quota");
    memory_growth_of_four_gigabytes: wat(Command, "(drop (memory.grow (i32.const 65535)))").faults("`memory_bytes` quota");
    table_growth:
        wat_with(Parallel, &repeat("(drop (table.grow (ref.null func) (i32.const 100)))"), "(table 1 funcref)", "").faults("function table");
    a_store_outside_memory: wat(Parallel, "(i64.store (i32.const 65532) (i64.const -1))").faults("outside its memory");
    a_division_by_zero: wat(Serial, "(drop (i64.div_s (i64.const 1) (i64.load (i32.const 64))))").faults("divided by zero");
    a_null_function_pointer: wat_with(Parallel, "(call_indirect (i32.const 0))", "(table 1 funcref)", "").faults("null function");

    spawn_flood: wat(Parallel, &repeat(&spawn(1, &[0; 6]))).faults("`rows` quota");
    spawn_flood_in_setup: wat(Setup, &repeat(&spawn(1, &[0; 6]))).faults("`rows` quota");
    spawn_flood_in_a_command: wat(Command, &repeat(&spawn(1, &[0; 6]))).faults("`rows` quota");
    spawn_flood_past_the_bytes_of_state:
        wat(Serial, &repeat(&spawn(1, &[0; 6]))).quotas("state_bytes = 200_000").faults("`state_bytes` quota");
    event_flood: wat(Parallel, &repeat(&emit(7, 10, 0, &[1]))).faults("`events` quota");
    effect_flood: wat(Parallel, &repeat(&emit(1, 2, FIRST, &[1]))).faults("`effects` quota");
    timer_flood: wat(Serial, &repeat(&emit(5, 1, FIRST, &[1_000]))).faults("`timers` quota");
    a_query_for_too_much: wat(Parallel, "(call $tables.get (i64.const 1) (i32.const 32768) (i32.const 4096) (i32.const 8))").faults("`query_cells` quota");

    a_forged_target: wat(Parallel, &emit(1, 2, 9 << 32 | 5_000, &[1])).faults("bad target");
    a_forged_generation: wat(Serial, &emit(3, 1, 2 * FIRST, &[])).faults("bad target");
    a_forged_reference: wat(Serial, &set(3, &[i64::MAX])).faults("bad value");
    a_forged_provisional_reference: wat(Parallel, &set(3, &[-1])).faults("bad value");
    a_forged_column: wat(Parallel, &set(999, &[1])).faults("its description lacks");
    a_forged_table: wat(Command, &spawn(2, &[])).faults("its description lacks");
    a_forged_service: wat(Serial, "(call $game.call (i64.const 1) (i32.const 0) (i32.const 0) (i32.const 8))").faults("its description lacks");
    a_forged_parameter: wat(Parallel, "(call $rows.read (i32.const -1) (i32.const 8))").faults("no parameter");
    an_unknown_effect: wat(Parallel, &emit(77, 2, FIRST, &[])).faults("no effect 77");
    an_unknown_log_level: wat(Parallel, &log(255, 0, 0)).faults("no log level");

    too_many_cells_for_a_tile: wat(Parallel, "(call $rows.write (i32.const 2) (i32.const 32768) (i32.const 33))").faults("33 cells");
    too_few_cells_for_a_row: wat(Serial, "(call $rows.next-row (i32.const 0) (i32.const 0) (i32.const 8))").faults("0 cells instead of 1");
    too_few_cells_for_a_spawn: wat(Parallel, &spawn(1, &[0; 5])).faults("5 cells instead of 6");
    too_many_cells_for_an_effect: wat(Command, &set(2, &[1, 2])).faults("2 cells instead of 1");
    a_list_that_ends_outside_memory: wat(Parallel, "(call $rows.write (i32.const 2) (i32.const 8) (i32.const -1))").faults("out of bounds");
    a_text_that_is_not_utf8: wat(Parallel, &(store(256, &[-1]) + &log(1, 256, 8))).faults("utf-8");
    a_bad_enum_value: wat(Parallel, &set(4, &[2])).faults("bad value");
    a_bad_enum_value_in_a_tile:
        wat(Parallel, &(store(32768, &[-1]) + "(call $rows.write (i32.const 2) (i32.const 32768) (i32.load (i32.const 12)))")).faults("bad value");
    a_bad_bool: wat(Serial, &spawn(1, &[0, 0, 0, 0, 0, 2])).faults("bad value");
    a_text_longer_than_its_column: wat(Serial, &set(5, &[9, 0])).faults("bad value");
    a_text_with_bytes_hidden_past_its_end: wat(Serial, &set(5, &[1, 0x4141])).faults("bad value");

    a_write_to_another_mods_column: wat(Serial, &set(31, &[0])).faults("not declared that it may write");
    a_despawn_of_another_mods_row: wat(Parallel, &emit(3, 30, FIRST, &[])).faults("not declared");
    a_spawn_in_another_mods_table: wat(Command, &spawn(30, &[0])).faults("not declared");
    a_write_to_a_parameter_for_reading: wat(Parallel, "(call $rows.write (i32.const 0) (i32.const 0) (i32.const 0))").faults("only for reading");
    a_spawned_event: wat(Parallel, &spawn(10, &[1])).faults("must be sent");
    a_sent_entity: wat(Serial, &emit(7, 1, 0, &[0; 6])).faults("no event, notice or command");
    an_event_with_a_target: wat(Parallel, &emit(7, 10, FIRST, &[1])).faults("must be zero");
    an_event_with_too_many_cells: wat(Parallel, &emit(7, 10, 0, &[1, 2])).faults("2 cells instead of 1");
    a_command_from_a_system: wat(Parallel, &emit(7, 20, FIRST, &[1])).faults("only AI systems may");
    a_trap_after_writes_a_spawn_and_an_event:
        wat(Serial, &[set(2, &[999]), spawn(1, &[0; 6]), emit(7, 10, 0, &[1]), emit(3, 1, FIRST, &[]), "unreachable".into()].concat())
            .faults("`unreachable`");
}

#[test]
fn a_log_flood_is_cut_at_its_quota_and_reaches_the_terminal_as_text() {
    let line = store(256, &[i64::from_le_bytes(*b"\x1b[2J\r\n\x07!")]) + &log(3, 256, 8);
    let flood = format!(
        "(local $lines i32) (loop {line} (br_if 0 (i32.lt_u (local.tee $lines (i32.add (local.get $lines) (i32.const 1))) (i32.const 5000))))"
    );
    let trace = wat(Parallel, &flood).does_no_harm();
    assert!(trace.log.len() > 100 && trace.log.iter().map(|line| line.text.len()).sum::<usize>() <= 16_384);
}

/// Each unit gets a fresh instance, so each sees the counter at zero however the units are shared out.
#[test]
fn a_counter_in_a_global() {
    let counter = format!(
        "(global $units (mut i64) (i64.const 0)) (func $other
          (global.set $units (i64.add (global.get $units) (i64.const 1000)))
          {} (i64.store (i32.const 264) (global.get $units))
          (call $effects.emit (i32.const 1) (i64.const 2) (i32.const 256) (i32.const 1) (i32.const 264) (i32.const 1)))",
        store(256, &[FIRST])
    );
    let trace = wat_with(Command, "", &counter, "[[system]]\nname = \"tally\"\ntable = 1\nunit = 100\n")
        .steps(2)
        .does_no_harm();
    assert_eq!(trace.history("unruly.thing.count"), [0, 3_000, 6_000]);
}

#[test]
fn a_mod_that_faults_at_every_step_is_suspended() {
    let trace = wat_with(Parallel, "", "(func $other unreachable)", "[[system]]\nname = \"always\"\n")
        .steps(7)
        .play();
    let standings: Vec<_> = trace.faults.iter().map(|fault| (fault.step, fault.standing)).collect();
    assert_eq!(standings[3..], [(3, Standing::Running), (4, Standing::Suspended)]);
    assert_eq!(trace.history("unruly.thing.count")[5..], [5 * THINGS; 3]);
}

/// Each unit stays within its own budget, so only the ceiling for the step stops it.
#[test]
fn many_units_that_add_up_to_too_much() {
    let burn = "(func $other (local $i i32) (loop (br_if 0 (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 50000)))))";
    let trace =
        wat_with(Parallel, "", burn, "[[system]]\nname = \"burn\"\ntable = 1\nunit = 1\n").steps(1).play();
    assert!(
        trace.faults[0].system == "unruly.burn" && trace.faults[0].reason.contains("`step_fuel` quota"),
        "{trace:?}"
    );
    assert!(trace.fuel["unruly"][0] <= 33_000_000);
}

#[test]
fn events_that_each_send_four_more() {
    let echo = format!(
        "(func $other (call $first_row) (loop (if (i32.load (i32.const 12)) (then {} (call $first_row) (br 1)))))",
        emit(7, 10, 0, &[1]).repeat(4)
    );
    let system = "[[system]]\nname = \"echo\"\ntable = 10\nserial = true\n";
    let trace = wat_with(Command, &emit(7, 10, 0, &[1]), &echo, system).steps(10).play();
    assert!(
        trace.faults[0].system == "unruly.echo" && trace.faults[0].reason.contains("`events` quota"),
        "{trace:?}"
    );
    assert_eq!(trace.history("unruly.ping")[3..], [1, 4, 16, 64, 256, 0, 0, 0]);
}

#[test]
fn a_veto_that_changes_the_world() {
    let veto = "[[system]]\nname = \"meddle\"\ntable = 20\nrole = \"veto\"\n";
    let trace = wat_with(Command, "", &format!("(func $other {})", set(2, &[1])), veto).play();
    assert!(
        trace.faults[0].system == "unruly.meddle" && trace.faults[0].reason.contains("may not"),
        "{trace:?}"
    );
    assert_eq!(trace.history("unruly.thing.count"), [0; 5]);
}

/// The quotas that a mod gets without asking must bound the host's memory too, which the command's limit checks.
#[test]
fn floods_of_every_unit_at_the_default_quotas() {
    let effects = "(call $effects.emit (i32.const 1) (i64.const 2) (i32.const 32768) (i32.const 2048) (i32.const 32768) (i32.const 2048))";
    for (flood, cause) in
        [(spawn(1, &[0; 6]), "fuel"), (effects.to_owned(), "`effects`"), (log(1, 32768, 32768), "fuel")]
    {
        let system = "[[system]]\nname = \"flood\"\ntable = 1\nunit = 16\n";
        let trace = wat_with(Parallel, "", &format!("(func $other {})", repeat(&flood)), system)
            .quotas("")
            .steps(1)
            .play();
        assert!(trace.faults[0].reason.contains(cause), "{trace:?}");
    }
}

/// The sandbox answers such calls from a copy of the column, and the reference runtime never does.
#[test]
fn a_column_that_is_read_often_is_seen_as_it_is_in_each_run() {
    let other = format!(
        "(func $other (local $call i64) (local $sum i64)
          (loop (if (call $rows.next-tile) (then
            (loop
              (i64.store (i32.const 256) (i64.add (i64.const {FIRST}) (i64.rem_u (local.get $call) (i64.const {THINGS}))))
              (call $tables.get (i64.const 2) (i32.const 256) (i32.const 1) (i32.const 8))
              (local.set $sum (i64.add (local.get $sum) (i64.load (i32.const 4104))))
              (local.set $call (i64.add (local.get $call) (i64.const 1)))
              (br_if 0 (i64.ne (i64.rem_u (local.get $call) (i64.const 100)) (i64.const 0))))
            (i64.store (i32.const 264) (i64.rem_u (local.get $sum) (i64.const 1009)))
            (call $effects.emit (i32.const 1) (i64.const 2) (i32.const 256) (i32.const 1) (i32.const 264) (i32.const 1))
            (i64.store (i32.const 256) (i64.add (i64.const {FIRST}) (call $game.step)))
            (call $effects.emit (i32.const 3) (i64.const 1) (i32.const 256) (i32.const 1) (i32.const 0) (i32.const 0))
            (br 1)))))"
    );
    let system = "[[system]]\nname = \"peek\"\ntable = 1\nunit = 32\nparameters = [{ kind = \"id\" }]\n";
    let trace = wat_with(Parallel, "", &other, system).does_no_harm();
    assert_eq!(trace.history("unruly.thing"), [0, 1, 2, 3, 4].map(|gone| THINGS - gone));
    assert!(trace.history("unruly.thing.count")[4] > 10 * THINGS);
}
