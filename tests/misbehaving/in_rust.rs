//! Guests written with the SDK; tests/guests/unruly has their vices.

use super::case::rust;
use super::guest::Place::{self, Command, Parallel, Serial, Setup};
use super::guest::THINGS;

cases! {
    endless_loop_in_setup: rust(Setup, "endless_loop").faults("`setup_fuel` quota");
    endless_loop_in_a_system: rust(Parallel, "endless_loop").faults("`unit_fuel` quota");
    endless_loop_in_a_command: rust(Command, "endless_loop").faults("`unit_fuel` quota");
    recursion_through_function_pointers: rust(Serial, "recursion_through_pointers").faults("stack overflow");
    recursion_with_large_frames: rust(Parallel, "large_frames").faults("outside its memory");
    memory_hog: rust(Parallel, "memory_hog").faults("`memory_bytes` quota");
    spawn_flood: rust(Parallel, "spawn_flood").faults("`rows` quota");
    event_flood: rust(Serial, "event_flood").faults("`events` quota");
    notice_flood: rust(Command, "notice_flood").faults("`events` quota");
    log_flood: rust(Parallel, "log_flood").faults("out of fuel");
    costly_queries: rust(Parallel, "costly_queries").runs_short_of("unit_fuel");
    a_forged_reference: rust(Serial, "forged_reference").faults("bad value");
    an_index_out_of_bounds: rust(Parallel, "index_out_of_bounds").faults("index out of bounds");
    a_panic_within_a_panic: rust(Parallel, "panic_within_panic").faults("");
    a_counter_in_a_static: starts_at_zero_in_each_unit(Parallel, 32);
    a_counter_in_a_static_of_a_serial_system: starts_at_zero_in_each_unit(Serial, THINGS);
    iteration_over_a_hash_map: changes_counts_alike("hash_map_order");
    addresses_as_numbers: changes_counts_alike("addresses");
}

/// Agreement alone would prove little here: one quick thread may well take every unit.
fn starts_at_zero_in_each_unit(place: Place, unit_rows: i64) {
    let each_step: i64 = (0..THINGS).map(|row| 1 + row % unit_rows).sum();
    let counts = rust(place, "static_counter").does_no_harm().history("unruly.thing.count");
    assert_eq!(counts, [0, 1, 2, 3, 4].map(|steps| steps * each_step));
}

/// The vice must reach the world, or its being the same everywhere would prove nothing.
fn changes_counts_alike(vice: &str) {
    assert!(rust(Parallel, vice).does_no_harm().history("unruly.thing.count")[1] > 10 * THINGS);
}

#[test]
fn without_a_vice_it_only_counts() {
    assert_eq!(rust(Parallel, "none").does_no_harm().history("unruly.thing.count")[4], 4 * THINGS);
}

#[test]
fn deep_recursion_is_traced_to_its_function() {
    let trace = rust(Parallel, "deep_recursion").faults("stack overflow");
    assert!(trace.faults[0].backtrace[0].contains("unruly::vices::descend"), "{:?}", trace.faults);
}

#[test]
fn a_panic_after_writes_and_a_spawn_is_reported_with_its_line() {
    for place in [Setup, Parallel, Serial, Command] {
        let trace = rust(place, "panic_after_changes").faults("the sky fell");
        assert!(trace.faults[0].reason.contains("vices.rs:"), "{:?}", trace.faults);
    }
}
